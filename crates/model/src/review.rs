//! What is still to be searched once a problem has its verdict: the audit of its solution, the
//! draws that may spoil its mate, and the composer's test. This sets those parts up as open, so
//! that an answer is true and can be shown at any moment. The searches then fill them in.

use std::{cmp::Reverse, sync::Arc};

use deepmate_board::{Ending, FIFTY_MOVES, Move, Position, Rules};

use crate::{
    analysis::{Analysis, Attack, Cut, Play, Stage},
    answer::{Answer, KeyMove, Review, Verdict},
    audit::{Audited, Judgement},
    interval::{Distance, Interval},
    problem::{Goal, Problem},
    stipulation::Stipulation,
};

/// A line whose fifty-move counter stays below this has room to spare.
const SAFE_COUNTER: u8 = 60;

impl Answer {
    /// With nothing known.
    pub fn unsearched(problem: &Problem) -> Answer {
        let open = Interval::no_mate_within(0);
        match problem.stipulation {
            Some(_) => Answer::of_solutions(problem, Vec::new(), Vec::new(), false),
            None => Answer::new(problem, open, open, Vec::new()),
        }
    }

    /// Under another stipulation than direct mate: with keys or with lines, in any order.
    pub fn of_solutions(
        problem: &Problem,
        mut keys: Vec<Attack>,
        mut lines: Vec<Vec<Move>>,
        complete: bool,
    ) -> Answer {
        let stipulation = problem.stipulation.expect("the problem is no direct mate");
        let order = |m: Move| (m.from(), m.to(), m.to_bits());
        keys.sort_by_key(|key| (key.length(), order(key.m)));
        keys.dedup_by_key(|key| key.m);
        lines.sort_by_cached_key(|line| {
            (line.len(), Vec::from_iter(line.iter().copied().map(order)))
        });
        lines.dedup();
        let complete = complete && keys.len() + lines.len() <= problem.most_solutions();
        keys.truncate(problem.most_solutions());
        lines.truncate(problem.most_solutions());

        let (test, has_defence) = (problem.test, stipulation.has_defence());
        let has_test = has_defence || test.has_tree && test.set_play;
        let mut answer = Answer::bare(Verdict::Unknown, Interval::UNKNOWN);
        answer.review = if has_test { Review::Test } else { Review::Done };
        let stage = if has_defence { Stage::MainLine } else { Stage::SetPlay };
        answer.set_analysis(Arc::new(Analysis {
            keys,
            lines,
            complete,
            post_key: test.is_key_played.then(Play::default),
            is_key_played: test.is_key_played,
            stage: if complete { stage } else { Stage::Solutions },
            cut: (has_test || !complete).then_some(Cut::Stopped),
            ..Analysis::new(problem, stipulation)
        }));
        answer
    }

    /// For a direct mate whose search is over. What `early` has judged of the solution stays, and so
    /// does a test that has begun.
    pub fn begin_review(&mut self, problem: &Problem, early: Option<Audited>) {
        self.audit = self.open_audit(problem, early);
        self.analysis = self.analysis.take().or_else(|| self.open_test(problem).map(Into::into));
        self.review = match &self.analysis {
            _ if self.audit.is_some() => Review::Audit,
            _ if self.may_be_spoiled(problem) => Review::Draws,
            Some(_) if problem.test.has_tree => Review::Test,
            _ => Review::Done,
        };
    }

    /// Whether it has the mate from which a moremover's test goes backwards.
    pub fn begins_backward_test(&self, problem: &Problem) -> bool {
        let is_lost = problem.stated.map(|stated| stated.is_lost);
        let has_mate = match self.verdict {
            Verdict::Mate => is_lost != Some(true),
            Verdict::Mated => is_lost != Some(false),
            _ => false,
        };
        has_mate && problem.is_tested_backwards()
    }

    /// Takes the test of a moremover, with what that has proven of the mate, the keys and the solution.
    /// No mate is shorter than `at_least`.
    pub fn set_backward_test(
        &mut self,
        problem: &Problem,
        test: Arc<Analysis>,
        at_least: Distance,
    ) {
        let mut line = Vec::new();
        let quickest =
            test.keys.iter().rev().max_by_key(|key| (Reverse(key.length()), key.is_main));
        quickest.inspect(|key| key.main_line(&mut line));
        test.post_key.as_ref().inspect(|play| play.main_line(&mut line));
        let at_most = line.len().div_ceil(2) as Distance;
        let is_best_play = at_least == at_most
            && test.follow(&line).iter().all(|(ply, choice)| *ply == 0 || choice.is_exact());
        let is_mate = line.iter().fold(*test.root(), |it, &m| it.play(m)).is_checkmate();
        // The line of a shortest mate is best play.
        if is_mate && at_most <= self.interval.at_most && (is_best_play || !self.is_shortest()) {
            let at_least = self.interval.at_least.max(at_least).min(at_most - 1);
            let at_least = if is_best_play { at_most } else { at_least };
            (self.interval, self.pv) = (Interval { at_least, at_most }, line);
        }
        if self.verdict == Verdict::Mate {
            let others = test.keys.iter().filter(|key| key.m != self.pv[0]);
            let others = others.map(|key| KeyMove { first: key.m, interval: key.distance });
            let main = KeyMove { first: self.pv[0], interval: self.interval };
            self.keys = [main].into_iter().chain(others).collect();
            self.all_keys |= test.complete;
        }
        self.is_stopped = !self.is_shortest() || self.verdict == Verdict::Mate && !self.all_keys;
        let is_of_test = |audit: &&mut Audited| audit.is_defence_first() == test.post_key.is_some();
        for audit in self.audit.iter_mut().filter(is_of_test) {
            for (ply, choice) in test.follow(problem.solution_moves()) {
                let ply = &mut audit.plies[ply];
                ply.judgement = choice.judgement(ply.played).unwrap_or(ply.judgement);
            }
        }
        self.analysis = Some(test);
    }

    /// What is known of the mate by the side that an audit is of.
    pub fn interval_for(&self, audit: &Audited) -> Interval {
        let is_same_side = audit.is_defence_first() == (self.verdict == Verdict::Mated);
        if is_same_side { self.interval } else { Interval::UNKNOWN }
    }

    fn open_audit(&self, problem: &Problem, early: Option<Audited>) -> Option<Audited> {
        let position = problem.game.position();
        let Some(solution) = &problem.solution else {
            // With no solution to hold against it, a puzzle can still have a second key.
            let has_key = problem.is_strict && self.verdict == Verdict::Mate;
            return has_key.then(|| Audited::open(position, problem.mover(), &self.pv[..1]));
        };
        let plies = solution.moves.len();
        let is_long_enough = self.mate().is_some_and(|mate| usize::from(mate) <= plies.div_ceil(2));
        let should_mate = self.verdict == Verdict::Mate && (plies == 1 || is_long_enough);
        // Most of a puzzle site's puzzles only win material, and get no audit.
        let mover = (should_mate || solution.illegal.is_some()).then(|| problem.mover());
        let attacker = problem.intended_attacker().or(mover)?;
        let mut audit = early.unwrap_or_else(|| Audited::open(position, attacker, &solution.moves));
        // An early audit knew only the line's length, and the answer's may be greater.
        let horizon = self.interval_for(&audit).mate().or(problem.limit).unwrap_or(0);
        for ply in &mut audit.plies {
            if matches!(ply.judgement, Judgement::NoMate { within } if within < horizon) {
                ply.judgement = Judgement::Open;
            }
        }
        audit.ends_early &= !solution.may_stop_early;
        audit.illegal.clone_from(&solution.illegal);
        Some(audit)
    }

    /// The keys with the answer's line, and nothing beside that tested.
    fn open_test(&self, problem: &Problem) -> Option<Analysis> {
        if problem.goal != Goal::AllKeys || self.verdict == Verdict::GameOver {
            return None;
        }
        let is_key_played = problem.stated.is_some_and(|stated| stated.is_lost);
        let is_mated = self.verdict == Verdict::Mated;
        let new = |moves| Analysis::new(problem, Stipulation::direct_mate(moves));
        let mut analysis = if is_key_played || is_mated && problem.stated.is_none() {
            let moves = if is_key_played { Some(problem.horizon()) } else { problem.limit };
            let post_key = Some(Play::default());
            Analysis { post_key, is_key_played, complete: true, ..new(moves.or(self.mate())? + 1) }
        } else {
            let keys = self.keys.iter().take(problem.test.most_solutions);
            let keys = keys.map(|key| Attack::within(key.first, key.interval));
            let keys: Vec<_> = keys.collect();
            let has_all = self.all_keys && keys.len() == self.keys.len();
            let complete = match self.verdict {
                Verdict::Mate => has_all && keys.iter().all(|key| key.distance.is_exact()),
                verdict => verdict != Verdict::Unknown,
            };
            Analysis { keys, complete, ..new(problem.limit.or(self.mate().filter(|_| !is_mated))?) }
        };
        let has_line = self.is_shortest() && is_mated == analysis.post_key.is_some()
            || self.begins_backward_test(problem);
        analysis.plant(if has_line { &self.pv } else { &[] }, self.is_shortest());
        let has_tree = problem.test.has_tree;
        analysis.stage = if has_line && has_tree { Stage::Variations } else { Stage::MainLine };
        analysis.cut = (has_tree || !analysis.complete).then_some(Cut::Stopped);
        Some(analysis)
    }

    /// Whether a search under the other rules could give another answer.
    pub fn may_be_spoiled(&self, problem: &Problem) -> bool {
        let longest = self.mate().unwrap_or(self.interval.at_least.min(problem.horizon()));
        let is_drawn = || {
            let ending = problem.game.ending(problem.rules);
            matches!(ending, Some(Ending::SeventyFiveMoves | Ending::FivefoldRepetition))
        };
        problem.is_draw_in_reach(longest)
            && (self.verdict != Verdict::GameOver || is_drawn())
            && !self.is_far_from_claim(problem)
    }

    /// Whether only its length brings a mate within reach of the fifty-move rule. A second search
    /// would take as long as the first, and could hardly prove a draw.
    fn is_far_from_claim(&self, problem: &Problem) -> bool {
        let mut position = *problem.game.position();
        let is_fresh = position.counter() == 0;
        let stays_low = |&m| {
            position = position.play(m);
            position.counter() < SAFE_COUNTER
        };
        self.pv.len() > FIFTY_MOVES.into() && is_fresh && self.pv.iter().all(stays_low)
    }
}

/// Lets the last defence of a problem's shortest mate parry the threat, if one does, since that is
/// the line which a problemist would print.
pub fn prefer_parry(start: &Position, rules: Rules, line: &mut [Move]) {
    let (Rules::Problem, [earlier @ .., defence, threat]) = (rules, line) else { return };
    let before = earlier.iter().fold(*start, |position, &m| position.play(m));
    let mates = |position: &Position, m| position.play(m).is_checkmate();
    let works = |position: Position| position.is_legal(*threat) && mates(&position, *threat);
    if !before.is_check()
        && works(before.pass())
        && let Some(parry) = before.legal_moves().into_iter().find(|&m| !works(before.play(m)))
        && let after = before.play(parry)
        && let Some(mate) = after.legal_moves().into_iter().find(|&m| mates(&after, m))
    {
        (*defence, *threat) = (parry, mate);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a line that has, four times over, so many rounds of the knights and a move of two pawns.
    fn is_far(rounds: usize) -> bool {
        let problem = Problem::new(Position::initial(), Rules::Problem);
        let mut game = problem.game.clone();
        for pawns in [["a3", "a6"], ["b3", "b6"], ["c3", "c6"], ["d3", "d6"]] {
            let knights = ["Nf3", "Nf6", "Ng1", "Ng8"].repeat(rounds);
            knights.iter().chain(&pawns).for_each(|text| _ = game.push_text(text).unwrap());
        }
        let (mate, line) = (Interval::mate_within(200), game.moves().to_vec());
        Answer::new(&problem, mate, Interval::UNKNOWN, line).is_far_from_claim(&problem)
    }

    #[test]
    fn only_a_long_line_that_often_resets_the_counter_goes_without_a_second_search() {
        assert_eq!([5, 6, 14, 15].map(is_far), [false, true, true, false]);
    }
}
