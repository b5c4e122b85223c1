//! The search below one legal move, in turns.

use deepmate_board::{Move, Position, Rules};
use deepmate_model::{
    Distance, Goal, Interval, MAX_MATE, Problem, Test, Verdict,
    driver::is_open,
    effort::RootPart,
    hint::Hint,
    stipulation::{Genre, Stipulation},
};
use deepmate_search::{ResumableSearch, Turn};

use super::place::Place;
use crate::{
    error::{Error, ErrorKind, Result},
    monitor::Monitor,
};

/// In nodes.
const SHORTEST_TURN: u64 = 5_000;

pub(super) struct Branch {
    pub m: Move,
    /// The move itself is counted, unless it is a defence.
    pub interval: Interval,
    work: u64,
    search: Option<ResumableSearch>,
}

impl Branch {
    /// With what is known without a search.
    pub fn new(place: &Place, m: Move) -> Branch {
        let is_defence = place.is_defenders_turn();
        let is_reached = |it: Stipulation| it.aim().is_reached(&place.position().play(m));
        let interval = match place.stipulation {
            None => counted(place, place.node().child(m).at_a_glance()),
            Some(it) if !it.has_defence() => {
                let rest = if place.is_expected(m) { &place.expected[..] } else { &[m] };
                let solves =
                    |rest: &[Move]| it.is_solved_by(&place.root, &[&place.played, rest].concat());
                match [&[m], rest].into_iter().find(|rest| solves(rest)) {
                    Some(rest) => Interval::mate_within(rest.len() as Distance),
                    None => Interval::no_mate_within(1),
                }
            }
            Some(it) if is_defence && it.genre() != Genre::Direct && is_reached(it) => {
                Interval::exactly(0)
            }
            Some(_) => Interval::no_mate_within(0),
        };
        Branch { m, interval, work: 0, search: None }
    }

    /// A mate is sought at any length, and the solution of another stipulation only in time.
    pub fn is_open(&self, place: &Place) -> bool {
        match place.stipulation {
            None => is_open(self.interval, MAX_MATE),
            Some(_) => self.interval.decides(place.left).is_none(),
        }
    }

    /// The branch with the least has the next turn.
    pub fn weighted_work(&self, place: &Place) -> u64 {
        let weight = match self.interval.decides(place.left) {
            None if place.is_expected(self.m) => 1,
            None => 16,
            Some(_) => 256,
        };
        (self.work + SHORTEST_TURN) * weight
    }

    /// Takes a turn in a direct mate, and returns its nodes.
    pub fn search_mate(
        &mut self,
        place: &Place,
        solver: &deepmate_search::Solver,
        monitor: &Monitor,
    ) -> u64 {
        let is_decided = self.interval.decides(place.left).is_some();
        let horizon = if is_decided { MAX_MATE } else { place.node().depth_below(place.left) };
        let search = self.search.get_or_insert_with(|| {
            let lines = place.is_expected(self.m).then(|| place.expected[1..].to_vec());
            ResumableSearch::new(place.node().child(self.m), Hint { lines: Vec::from_iter(lines) })
        });
        let budget = SHORTEST_TURN.max(self.work / 4);
        let turn = Turn { horizon, at_least: 0, budget, part: RootPart::default(), threads: 1 };
        let turn = solver.advance(search, turn, monitor);
        self.interval = counted(place, turn.outcome.interval);
        self.work += turn.work.max(SHORTEST_TURN);
        turn.outcome.nodes.max(1)
    }

    /// The same under another stipulation. Each turn begins anew, on the table of those before it.
    pub fn search_solution(
        &mut self,
        place: &Place,
        solver: &deepmate_stipulations::Solver,
        monitor: &Monitor,
    ) -> Result<u64> {
        let (problem, start) = self.question(place);
        let answer = solver.solve(&problem, &start, 1, &monitor.capped(SHORTEST_TURN + self.work));
        if let Some(refusal) = answer.warnings.first() {
            return Err(Error::new(ErrorKind::Resources, refusal));
        }
        let length = answer.stipulated().and_then(|found| {
            let of_line =
                found.lines.first().map(|line| (line.len() - place.played.len()) as Distance);
            found.keys.first().map(|key| key.length()).or(of_line)
        });
        if let Some(length) = length {
            self.interval.at_most = length;
        } else if answer.verdict == Verdict::NoSolution {
            self.interval.at_least = place.left + 1;
        }
        self.work += answer.nodes.max(1);
        Ok(answer.nodes.max(1))
    }

    /// The problem that is solved if the move succeeds, and the moves that its solution begins with.
    fn question(&self, place: &Place) -> (Problem, Vec<Move>) {
        let problem = |position: Position, stipulation: Option<Stipulation>| Problem {
            stipulation,
            goal: Goal::Any,
            test: Test { stops_at_shortest: true, ..Test::default() },
            ..Problem::new(position, Rules::Problem)
        };
        let (now, rest) = (*place.position(), place.stipulation.map(|it| it.within(place.left)));
        match place.help_play() {
            Some(whole) => {
                (problem(place.root, Some(whole)), [&place.played[..], &[self.m]].concat())
            }
            None if place.is_defenders_turn() => (problem(now.play(self.m), rest), Vec::new()),
            None => (problem(now, rest), vec![self.m]),
        }
    }
}

/// The bounds of a move, from those of the position after it.
fn counted(place: &Place, after: Interval) -> Interval {
    if place.is_defenders_turn() { after } else { after.plus_one() }
}
