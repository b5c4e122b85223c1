//! The search for direct mates, as the composer's test asks it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use deepmate_model::{
    Distance, Interval, Node,
    composer::{Halt, Oracle},
};

use crate::{control::Control, solver::Solver};

/// Shows a control the nodes of many searches as one rising count, and holds each to a budget.
struct Tally<'a> {
    control: &'a dyn Control,
    before: AtomicU64,
    latest: AtomicU64,
    budget: u64,
    is_over_budget: AtomicBool,
}

impl Control for Tally<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.latest.fetch_max(nodes, Relaxed);
        let is_stopped = self.control.should_stop(self.before.load(Relaxed) + nodes);
        if !is_stopped && nodes > self.budget {
            self.is_over_budget.store(true, Relaxed);
        }
        is_stopped || nodes > self.budget
    }
}

pub(crate) struct MateOracle<'a> {
    solver: &'a Solver,
    threads: usize,
    control: Tally<'a>,
}

impl<'a> MateOracle<'a> {
    pub fn new(solver: &'a Solver, threads: usize, control: &'a dyn Control) -> MateOracle<'a> {
        let (before, latest, is_over_budget) = Default::default();
        let control = Tally { control, before, latest, budget: u64::MAX, is_over_budget };
        MateOracle { solver, threads, control }
    }
}

impl Oracle for MateOracle<'_> {
    fn length(&mut self, node: &Node, within: Distance) -> Result<Option<Distance>, Halt> {
        if within == 0 {
            return Ok((!node.attacker_to_move() && node.position.is_checkmate()).then_some(0));
        }
        self.control.before.fetch_add(self.control.latest.swap(0, Relaxed) + 1, Relaxed);
        self.control.is_over_budget.store(false, Relaxed);
        match self.solver.distance_on(self.threads, node, within, &self.control) {
            Some(interval) => Ok(interval.mate().filter(|&mate| mate <= within)),
            None if self.control.is_over_budget.load(Relaxed) => Err(Halt::OverBudget),
            None => Err(Halt::Stopped),
        }
    }

    fn succeeds(&mut self, node: &Node, length: Distance) -> Result<bool, Halt> {
        if length > 1 && self.known(node, length - 1).at_most < length {
            return Ok(true);
        }
        Ok(self.length(node, length - 1)?.is_some())
    }

    fn known(&self, node: &Node, within: Distance) -> Interval {
        self.solver.lookup(node, within)
    }

    fn set_budget(&mut self, nodes: u64) {
        self.control.budget = nodes;
    }
}
