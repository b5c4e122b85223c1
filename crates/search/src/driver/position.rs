//! One problem on this machine's threads: both sides, their lines, and the other keys.

use deepmate_board::Move;
use deepmate_model::{
    Answer, Distance, Interval, MAX_MATE, Node, Problem, Verdict,
    driver::{MOVER, Side, Stage, add_keys, backed_up, first_moves, is_open},
    hint::{Hint, HintProgress},
};

use super::{context::Context, distance::DistanceSearch, hint::HintSearch};
use crate::{control::Stopped, tables::intervals::narrowed};

/// An easier problem names no mate beyond its limit, which would depend on the problems before it.
const EASY_WORK: u64 = 100_000;

/// One side's attempt to mate: a search at the root, or one below each allowed first move.
struct PositionSearch {
    root: Node,
    first_moves: Vec<Move>,
    searches: Vec<DistanceSearch>,
    /// The interval that the line was made for.
    shown: Interval,
    line: Vec<Move>,
    /// Of the best mate beyond the limit.
    longer: Vec<Move>,
}

impl PositionSearch {
    fn new(problem: &Problem, root: Node) -> PositionSearch {
        let first_moves = problem.first_moves.clone();
        let searches = if first_moves.is_empty() || root.is_drawn() {
            vec![DistanceSearch::new(root.clone())]
        } else {
            first_moves.iter().map(|&m| DistanceSearch::new(root.child(m))).collect()
        };
        let (line, longer) = Default::default();
        PositionSearch { root, first_moves, searches, shown: Interval::UNKNOWN, line, longer }
    }

    fn is_split(&self) -> bool {
        self.searches[0].node.position.turn() != self.root.position.turn()
    }

    fn interval(&self) -> Interval {
        if self.is_split() {
            backed_up(&self.root, self.searches.iter().map(|search| search.interval))
        } else {
            self.searches[0].interval
        }
    }

    /// The interval as far as there is a line to show for it.
    fn shown_interval(&self) -> Interval {
        Interval { at_most: self.shown.at_most, ..self.interval() }
    }

    fn spent(&self) -> u64 {
        self.searches.iter().map(|search| search.spent()).sum()
    }

    fn side(&self, horizon: Distance) -> Side {
        let proof_numbers = self.searches.iter().map(|search| search.proof_number);
        Side {
            interval: self.shown_interval(),
            is_open: is_open(self.interval(), horizon),
            spent: self.spent(),
            proof_number: proof_numbers.min().unwrap_or(u64::MAX),
        }
    }

    fn advance(&mut self, context: &mut Context, horizon: Distance) -> Result<(), Stopped> {
        let mut horizon = horizon.min(self.interval().at_most - 1);
        if self.is_split() {
            horizon = self.root.depth_below(horizon);
        }
        let open = self.searches.iter_mut().filter(|search| search.is_open(horizon));
        open.min_by_key(|search| search.spent()).ok_or(Stopped)?.advance(context, horizon)
    }

    /// Takes in what other searches have found.
    fn catch_up(&mut self, context: &Context) {
        for search in &mut self.searches {
            search.learn(context.peek(&search.node, MAX_MATE));
        }
    }

    /// Makes a new line if the attacker, who is on move, has a better mate beyond the horizon.
    /// Says whether it has.
    fn update_longer(&mut self, context: &mut Context, horizon: Distance) -> Result<bool, Stopped> {
        let (mate, is_split) = (self.interval().at_most, self.is_split());
        let is_news = self.longer.is_empty() || 2 * usize::from(mate) < self.longer.len();
        if mate <= horizon || mate > MAX_MATE || !is_news || self.spent() < EASY_WORK {
            return Ok(false);
        }
        let searches = self.searches.iter_mut().enumerate();
        let (index, search) = searches.min_by_key(|it| it.1.interval.at_most).ok_or(Stopped)?;
        let mut line =
            context.line(&search.node, Interval::mate_within(search.interval.at_most))?;
        let length = (line.len() + usize::from(!is_split)) as Distance / 2;
        search.interval = narrowed(search.interval, Interval::mate_within(length));
        line.splice(..0, self.first_moves.get(index).copied().filter(|_| is_split));
        self.longer = line;
        // The line may have shown that the mate is within the horizon after all.
        self.update_line(context, horizon)?;
        Ok(true)
    }

    /// Makes a new line if there is a better mate, or if the mate has become exact.
    fn update_line(&mut self, context: &mut Context, horizon: Distance) -> Result<(), Stopped> {
        let interval = self.interval();
        let is_news =
            interval.at_most < self.shown.at_most || interval.is_exact() && !self.shown.is_exact();
        if interval.at_most > horizon || !is_news {
            return Ok(());
        }
        let (is_split, attacks) = (self.is_split(), self.root.attacker_to_move());
        // A line may show that its bound was loose, and then another first move may be the main one.
        loop {
            let searches = self.searches.iter_mut().enumerate();
            let main = match attacks {
                true => searches.min_by_key(|(_, search)| search.interval.at_most),
                false => searches.max_by_key(|(_, search)| search.interval.at_most),
            };
            let (index, search) = main.ok_or(Stopped)?;
            let bound = search.interval.at_most;
            let mut line = context.line(&search.node, search.interval)?;
            let length = (line.len() + usize::from(search.node.attacker_to_move())) as Distance / 2;
            search.interval = narrowed(search.interval, Interval::mate_within(length));
            if length == bound || attacks || !is_split {
                if is_split {
                    line.insert(0, self.first_moves[index]);
                }
                (self.line, self.shown) = (line, self.interval());
                return Ok(());
            }
        }
    }
}

impl Context<'_> {
    /// With how far the hint is proven, if there is a hint and no mate.
    pub fn solve(&mut self, problem: &Problem, hint: &Hint) -> (Answer, Option<HintProgress>) {
        let [mover, opponent] = [problem.mover(), !problem.mover()].map(|side| problem.root(side));
        // A short mate takes little longer than the table's first answer.
        self.resources.view(&mover).prefetch(&mover.position);
        let mut sides =
            [PositionSearch::new(problem, mover), PositionSearch::new(problem, opponent)];
        let mut answer = self.answer(problem, &sides);
        let mut hinted = None;
        if answer.verdict != Verdict::GameOver {
            if !hint.lines.is_empty() {
                // The small tables would lose the end of the line.
                self.resources.grow();
                hinted = Some(HintSearch::new(self, problem, hint));
            }
            // When stopped, the answer so far stands.
            let _ = self.close_in(problem, &mut sides, hinted.as_mut(), &mut answer);
        }
        let progress =
            hinted.filter(|_| answer.mate().is_none()).map(|hinted| hinted.progress(self));
        (Answer { nodes: self.nodes, ..answer }, progress)
    }

    fn answer(&self, problem: &Problem, [mover, opponent]: &[PositionSearch; 2]) -> Answer {
        let line = if mover.line.is_empty() { &opponent.line } else { &mover.line };
        let answer =
            Answer::new(problem, mover.shown_interval(), opponent.shown_interval(), line.clone());
        let longer = if line.is_empty() { mover.longer.clone() } else { Vec::new() };
        Answer { nodes: self.nodes, longer, ..answer }
    }

    fn close_in(
        &mut self,
        problem: &Problem,
        sides: &mut [PositionSearch; 2],
        mut hinted: Option<&mut HintSearch>,
        answer: &mut Answer,
    ) -> Result<(), Stopped> {
        let horizon = problem.horizon();
        // A first move that mates at once is known before any search.
        sides[0].update_line(self, horizon)?;
        loop {
            let shown = &sides[usize::from(!sides[1].line.is_empty())];
            let spent = sides.iter().map(PositionSearch::spent).sum::<u64>();
            let proving: u64 = shown.searches.iter().map(|search| search.proving).sum();
            self.control.report_load(self.most_threads, proving as f64 / spent.max(1) as f64);
            if shown.shown_interval() != answer.interval {
                *answer = self.answer(problem, sides);
                self.control.report(answer);
            }
            if sides[MOVER].update_longer(self, horizon)? {
                *answer = self.answer(problem, sides);
                self.control.report(answer);
            }
            let side = match Stage::of(problem, sides.each_ref().map(|side| side.side(horizon))) {
                Stage::Sides(next, _) => &mut sides[next],
                Stage::Keys(within) => {
                    self.find_keys(problem, &sides[MOVER].root, within, answer);
                    return Ok(());
                }
                Stage::Done => return Ok(()),
            };
            hinted = hinted.filter(|hinted| !hinted.is_met_by(answer.interval.at_most));
            if let Some(hinted) = &mut hinted
                && hinted.advance(self, spent)?
            {
                for side in sides.iter_mut() {
                    side.catch_up(self);
                    side.update_line(self, horizon)?;
                }
            } else {
                side.advance(self, horizon)?;
                side.update_line(self, horizon)?;
            }
        }
    }

    /// One first move after the other, so that the table stays warm.
    fn find_keys(&mut self, problem: &Problem, root: &Node, within: Distance, answer: &mut Answer) {
        let main = answer.keys[0].first;
        let close = |first| {
            let mut search = DistanceSearch::new(root.child(first));
            while search.is_open(within) && search.advance(self, within).is_ok() {}
            (first, search.interval)
        };
        let others = first_moves(problem).into_iter().filter(|&first| first != main);
        add_keys(problem, answer, others.map(close));
    }
}
