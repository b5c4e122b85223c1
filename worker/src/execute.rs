//! Doing one task.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use deepmate_model::{Distance, Interval, Method, Node, Outcome, Task};
use deepmate_scheduler::{
    Assignment, Finding, Glimpse, Kind, MOST_PROOF_STEPS, Report, Searched, TaskId,
};
use deepmate_search::{Control, Solver};

/// A proof is read with about one poll a step, so this many show that it is too large.
const MOST_PROOF_POLLS: u64 = 2 * MOST_PROOF_STEPS as u64;

const EASY_NODES: u64 = 5_000;

/// Runs a task until it is done, its budget is spent or the control stops it. The control sees
/// the nodes of the whole task.
pub fn execute(solver: &Solver, task: &Assignment, control: &dyn Control) -> Report {
    let mut run = Run { solver, task, control, nodes: 0 };
    let finding = match task.id.kind {
        Kind::Prove => Finding::Searched(run.prove()),
        Kind::Find => Finding::Searched(run.find()),
        Kind::Survey => Finding::Searched(run.survey()),
        Kind::Line => run.line(),
        Kind::Proof => run.proof(),
    };
    Report { id: task.id, nodes: run.nodes, finding }
}

struct Run<'a> {
    solver: &'a Solver,
    task: &'a Assignment,
    control: &'a dyn Control,
    nodes: u64,
}

/// The control of one call to the solver.
struct Meter<'a> {
    outer: &'a dyn Control,
    earlier: u64,
    budget: u64,
    most_polls: u64,
    polls: AtomicU64,
    nodes: AtomicU64,
}

impl Control for Meter<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.nodes.fetch_max(nodes, Relaxed);
        self.outer.should_stop(self.earlier + nodes)
            || self.earlier + nodes >= self.budget
            || self.polls.fetch_add(1, Relaxed) >= self.most_polls
    }

    fn depth_cap(&self) -> Distance {
        if self.budget == u64::MAX { deepmate_model::MAX_MATE } else { self.outer.depth_cap() }
    }
}

impl<'a> Run<'a> {
    fn meter(&self, budget: u64, most_polls: u64) -> Meter<'a> {
        let (polls, nodes) = Default::default();
        Meter { outer: self.control, earlier: self.nodes, budget, most_polls, polls, nodes }
    }

    fn search(&mut self, node: &Node, depth: Distance, method: Method, budget: u64) -> Outcome {
        let task = Task { node: node.clone(), depth, method };
        let outcome = self.solver.run(&task, &self.meter(budget.min(u64::MAX - 1), u64::MAX));
        self.nodes += outcome.nodes;
        outcome
    }

    /// Deepens from what is known to the task's depth, and on towards its reach while that is cheap.
    fn prove(&mut self) -> Searched {
        let Assignment { node, known, budget, thrift, id, .. } = self.task;
        let mut depth = known.at_least.min(id.depth);
        loop {
            let outcome = self.search(node, depth, Method::Prove, *budget);
            let next = outcome.interval.at_least;
            let is_wanted = next <= id.depth || self.nodes < *thrift;
            let goes_on = next > depth && next <= self.control.depth_cap() && is_wanted;
            if !goes_on || self.nodes >= *budget || self.control.should_stop(self.nodes) {
                let Outcome { interval, best, nodes: depth_nodes, .. } = outcome;
                let glimpses = self.glimpses(interval, depth);
                return Searched { interval, best, proof_number: 0, depth, depth_nodes, glimpses };
            }
            depth = next;
        }
    }

    /// What the table says of the moves below the task, as far as the coordinator cannot infer it.
    fn glimpses(&self, known: Interval, depth: Distance) -> Vec<Glimpse> {
        let node = &self.task.node;
        let below = node.depth_below(depth);
        let mut glimpses = self.look_below(node, known, below);
        // An unfinished defender's node stopped in the middle of its most stubborn defence.
        let open = glimpses.iter().filter(|glimpse| glimpse.interval.decides(depth).is_none());
        if !node.attacker_to_move()
            && known.decides(depth).is_none()
            && let Some(&Glimpse { first, interval, .. }) = open.max_by_key(|g| g.interval.at_least)
        {
            let deeper = self.look_below(&node.child(first), interval, depth.saturating_sub(1));
            glimpses.extend(deeper.into_iter().map(|g| Glimpse {
                first,
                second: Some(g.first),
                ..g
            }));
        }
        glimpses
    }

    fn look_below(&self, node: &Node, known: Interval, depth: Distance) -> Vec<Glimpse> {
        let look = |first| {
            let interval = self.solver.lookup(&node.child(first), depth);
            let is_news = interval.mate().is_some() || interval.at_least >= known.at_least.max(2);
            is_news.then_some(Glimpse { first, second: None, interval, proof_number: 0, nodes: 0 })
        };
        node.position.legal_moves().into_iter().filter_map(look).collect()
    }

    fn find(&mut self) -> Searched {
        let Assignment { node, budget, id, .. } = self.task;
        let cap = self.control.depth_cap();
        let Outcome { interval, best, mut proof_number, nodes } =
            self.search(node, id.depth, Method::Find, *budget);
        let depth = id.depth.min(self.control.depth_cap());
        if depth < cap.min(id.depth) && interval.decides(depth).is_none() {
            // The number may be of either depth.
            proof_number = proof_number.min(u64::MAX - 1);
        }
        let mut glimpses = self.look_below(node, interval, node.depth_below(depth));
        if !matches!(proof_number, 0 | u64::MAX) && self.task.rates_moves {
            glimpses = self.rate_moves(depth);
        }
        Searched { interval, best, proof_number, depth, depth_nodes: nodes, glimpses }
    }

    /// Asks the finder, for a moment each, what it thinks of the moves of a node that will be split.
    fn rate_moves(&mut self, depth: Distance) -> Vec<Glimpse> {
        let node = &self.task.node;
        let effort = self.solver.effort(node, depth);
        let rate = |first| {
            let Outcome { interval, proof_number, .. } =
                self.search(&node.child(first), node.depth_below(depth), Method::Find, 0);
            let nodes =
                effort.iter().find(|tried| tried.0 == first).map_or(0, |tried| tried.1 as u64);
            Glimpse { first, second: None, interval, proof_number, nodes }
        };
        node.position.legal_moves().into_iter().map(rate).collect()
    }

    fn survey(&mut self) -> Searched {
        let Assignment { node, budget, id: TaskId { depth, .. }, .. } = self.task;
        // Nodes are seen below only when the control is polled, which an easy mate does not wait for.
        self.search(node, *depth, Method::Prove, EASY_NODES.min(*budget));
        let meter = self.meter(*budget, u64::MAX);
        let found = self.solver.distance(node, *depth, &meter);
        let interval = found.unwrap_or_else(|| self.solver.lookup(node, *depth));
        self.nodes += meter.nodes.into_inner().max(1);
        let (depth, glimpses) = (*depth, Vec::new());
        Searched { interval, best: None, proof_number: 0, depth, depth_nodes: 0, glimpses }
    }

    fn line(&mut self) -> Finding {
        let Assignment { node, known, .. } = self.task;
        let meter = self.meter(u64::MAX, u64::MAX);
        let line = self.solver.line(node, *known, &meter);
        self.nodes = meter.nodes.into_inner();
        match line {
            Some(moves) => Finding::Line { moves, is_best_play: known.is_exact() },
            None => self.failure(),
        }
    }

    fn proof(&mut self) -> Finding {
        let meter = self.meter(u64::MAX, MOST_PROOF_POLLS);
        let strategy = self.solver.strategy(&self.task.node, self.task.id.depth, &meter);
        self.nodes = meter.nodes.into_inner();
        match strategy {
            Some(strategy) if strategy.steps().len() <= MOST_PROOF_STEPS => {
                Finding::Proof(strategy.steps().collect())
            }
            None if meter.polls.into_inner() <= MOST_PROOF_POLLS => self.failure(),
            _ => Finding::ProofTooLarge,
        }
    }

    fn failure(&self) -> Finding {
        if self.control.should_stop(self.nodes) { Finding::Nothing } else { Finding::NoSuchMate }
    }
}
