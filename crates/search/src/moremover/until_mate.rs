//! Ending the search for a moremover's verdict where its test can take over.

use std::sync::atomic::{AtomicU16, AtomicU64, Ordering::Relaxed};

use deepmate_model::{Answer, Distance, NEVER, Problem};

use crate::control::Control;

/// An easy problem is solved whole within so many nodes.
const EASY_NODES: u64 = 200_000;

/// Stops a search when it has the stipulated mate, or has taken as long again without a shorter one.
pub(crate) struct UntilMate<'a> {
    problem: &'a Problem,
    control: &'a dyn Control,
    mate: AtomicU16,
    last_node: AtomicU64,
}

impl<'a> UntilMate<'a> {
    pub fn new(problem: &'a Problem, control: &'a dyn Control) -> UntilMate<'a> {
        UntilMate { problem, control, mate: NEVER.into(), last_node: u64::MAX.into() }
    }
}

impl Control for UntilMate<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.control.should_stop(nodes) || nodes >= self.last_node.load(Relaxed)
    }

    fn depth_cap(&self) -> Distance {
        self.control.depth_cap()
    }

    fn report(&self, answer: &Answer) {
        let mate = answer.interval.at_most;
        if answer.begins_backward_test(self.problem) && self.mate.swap(mate, Relaxed) > mate {
            let nodes = if self.problem.limit == Some(mate) { 0 } else { 2 * answer.nodes };
            self.last_node.store(nodes.max(EASY_NODES), Relaxed);
        }
        self.control.report(answer);
    }

    fn report_load(&self, threads: usize, provers_share: f64) {
        self.control.report_load(threads, provers_share);
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Position, Rules};

    use super::*;

    struct Threads(AtomicU64);

    impl Control for Threads {
        fn should_stop(&self, _: u64) -> bool {
            false
        }

        fn report_load(&self, threads: usize, _: f64) {
            self.0.store(threads as u64, Relaxed);
        }
    }

    #[test]
    fn the_load_reaches_the_caller_for_its_forecast() {
        let (problem, seen) =
            (Problem::new(Position::initial(), Rules::Problem), Threads(0.into()));
        UntilMate::new(&problem, &seen).report_load(3, 0.5);
        assert_eq!(seen.0.into_inner(), 3);
    }
}
