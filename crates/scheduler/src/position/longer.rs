//! The mover's mates beyond the limit. Nobody has asked for them, so their lines and proofs get
//! little time, and no verdict waits for them.

use std::time::Duration;

use deepmate_model::{Answer, Contradiction, driver::MOVER};

use super::{
    MateSearch,
    mates::{Mates, Standing},
};
use crate::{
    clock::{Clock, Mode},
    priority::Priority,
    settings::Settings,
    submission::{Conclusion, Evidence},
};

/// Their tasks are out for no more than this part of a position's time...
const SHARE: u32 = 10;
/// ...but a stopped position always waits this long, since a worker may have a turn to finish first.
const LAST_CALL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Longer {
    pub mates: Mates,
    /// Whether the last plan has asked for a line or a proof, and for how long all plans have.
    pub is_asking: bool,
    asked_for: Duration,
}

impl Longer {
    pub fn resume(stored: Option<&Answer>) -> Longer {
        Longer { mates: Mates::resume(stored), ..Longer::default() }
    }
}

impl MateSearch {
    /// Asks for what the best one lacks. Returns whether one is on its way through the checker.
    pub(super) fn pursue_longer(&mut self, settings: &Settings) -> Result<bool, Contradiction> {
        let (mover, is_searching) = (&self.searches[MOVER], !self.open.is_empty());
        let has_verdict = !is_searching && !mover.is_open(&self.graph);
        let (root, least_work) = (mover.root, settings.smallest_grain);
        if has_verdict || self.nodes < least_work || self.graph[root].interval.mate().is_none() {
            return Ok(false);
        }
        let (side, work) = (MOVER, self.charged());
        let standing = Standing { side, root, work, least_work, is_searching, wants_shorter: true };
        let missing = self.longer.mates.advance(&mut self.graph, &self.lines, standing)?;
        if self.has_time_for_longer() {
            for (id, kind, depth) in missing {
                self.ask(id, kind, depth, Priority::SPARE);
            }
        }
        Ok(self.longer.mates.awaits_announcement())
    }

    fn has_time_for_longer(&self) -> bool {
        let Clock { elapsed, overtime, .. } = self.clock;
        match self.mode {
            Mode::Stopped => overtime <= LAST_CALL.max(elapsed / SHARE),
            _ if self.longer.is_asking => self.longer.asked_for <= elapsed / SHARE,
            // So a try that was cut short has twice the time when it comes again.
            _ => self.longer.asked_for <= elapsed / SHARE / 2,
        }
    }

    /// Counts the time that has passed, and ends the tasks that have had their share.
    pub fn charge_longer(&mut self, time: Duration) {
        if self.longer.is_asking {
            self.longer.asked_for += time;
            self.graph.needs_plan |= !self.has_time_for_longer();
        }
    }

    /// One whose whole proof has come in since the last call. Its answer says nothing else.
    pub fn take_longer(&mut self) -> Option<Conclusion> {
        let (mate, evidence @ Evidence::Whole(_)) = self.longer.mates.take_news()? else {
            return None;
        };
        Some(
            self.interim(
                Answer { longer: mate.line, ..Answer::unsearched(&self.problem) },
                evidence,
            ),
        )
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Color, Position, Rules};
    use deepmate_model::{Interval, Problem, Verdict};

    use super::*;
    use crate::{
        JobRules, Order, PositionId, Ready, Report, Scheduler, Searched, Submission, TaskId,
        TaskKind, TaskResult,
    };

    const FOUND: Duration = Duration::from_secs(10);

    fn problem() -> Problem {
        Problem { limit: Some(5), ..Problem::new(Position::initial(), Rules::Problem) }
    }

    fn report(scheduler: &mut Scheduler, attacker: Color, interval: Interval, nodes: u64) {
        let (position, node) = (PositionId { job: 1, index: 0 }, problem().root(attacker).key());
        let id = TaskId { position, node, kind: TaskKind::Root, depth: 5 };
        let result = TaskResult::Searched(Searched::of(interval));
        scheduler.report(0, Report { id, nodes, result });
    }

    /// The depths of the lines that are asked for, and of those that are cancelled.
    fn lines(ready: Ready) -> (Vec<u16>, Vec<u16>) {
        let (mut asked, mut cancelled) = (Vec::new(), Vec::new());
        for (_, order) in ready.orders {
            match order {
                Order::Assign(task) if task.id.kind == TaskKind::Line => asked.push(task.id.depth),
                Order::Cancel(id) if id.kind == TaskKind::Line => cancelled.push(id.depth),
                _ => {}
            }
        }
        (asked, cancelled)
    }

    /// A search for a mate in 5 that has just found one in 8, and whether it asks for that line.
    fn found_after(nodes: u64) -> (Scheduler, bool) {
        let settings = Settings { lease: 100 * FOUND, ..Settings::default() };
        let mut scheduler = Scheduler::new(settings, Duration::ZERO);
        scheduler.join(0, 1, Duration::ZERO);
        let submission = Submission { has_first_try: false, ..Submission::new(0, problem()) };
        scheduler.add(1, JobRules { time: None, grace: 10 * FOUND }, vec![submission]);
        scheduler.advance(Duration::ZERO);
        report(&mut scheduler, Color::White, Interval::mate_within(8), nodes);
        let is_asked = lines(scheduler.advance(FOUND)).0 == [8];
        (scheduler, is_asked)
    }

    #[test]
    fn only_a_hard_problem_asks_for_a_longer_mate() {
        assert_eq!([1000, 1 << 20].map(|nodes| found_after(nodes).1), [false, true]);
    }

    #[test]
    fn a_line_that_takes_long_is_put_off_and_then_given_up() {
        let (mut scheduler, _) = found_after(1 << 20);
        let mut at = |seconds| {
            report(&mut scheduler, Color::White, Interval::UNKNOWN, 1);
            lines(scheduler.advance(Duration::from_secs(seconds)))
        };
        let (none, line) = (Vec::new, || vec![8]);
        assert_eq!(
            [11, 12, 39, 40].map(&mut at),
            [(none(), none()), (none(), line()), (none(), none()), (line(), none())]
        );
        scheduler.stop(1);
        let mut has_ended =
            |seconds| !scheduler.advance(Duration::from_secs(seconds)).conclusions.is_empty();
        assert_eq!([41, 45].map(&mut has_ended), [false, true]);
    }

    #[test]
    fn a_mate_within_the_limit_does_not_wait() {
        let (mut scheduler, _) = found_after(1 << 20);
        report(&mut scheduler, Color::White, Interval::mate_within(5), 1);
        assert_eq!(lines(scheduler.advance(FOUND)).1, [8]);
        assert_eq!(lines(scheduler.advance(FOUND)).0, [5]);
    }

    #[test]
    fn the_verdict_no_mate_does_not_wait() {
        let (mut scheduler, _) = found_after(1 << 20);
        for attacker in [Color::White, Color::Black] {
            report(&mut scheduler, attacker, Interval::no_mate_within(5), 1);
        }
        let (answer, _) = scheduler.advance(FOUND).conclusions.remove(0).outcome.unwrap();
        assert_eq!((answer.verdict, answer.longer_mate()), (Verdict::NoMate, None));
    }
}
