//! The search of one node in turns, for a worker that reports between them.

use deepmate_model::{
    Distance, GraphProgress, Interval, MAX_MATE, Node, Outcome,
    effort::{FINDER_NODE_COST, RootPart},
    hint::Hint,
};

use super::{
    context::Context,
    distance::{DistanceSearch, Part},
    hint::HintSearch,
    resources::MAX_THREADS,
};
use crate::{control::Stopped, lock::read};

/// A turn ends at a new lower bound, or at a mate beyond its horizon, once it has had this part of
/// its budget.
const SHORTEST_TURN: u64 = 8;

/// A new mate is reported at once, unless a little more work may show that it is the shortest.
const EASY_WORK: u64 = 100_000;

/// All that local mode keeps of a node from one slice to the next.
pub struct ResumableSearch {
    search: DistanceSearch,
    /// Until the first turn.
    hint: Hint,
    hinted: Option<HintSearch>,
}

#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// No longer mate matters.
    pub horizon: Distance,
    /// Others say that no mate is shorter. That only spares the prover the earlier depths.
    pub at_least: Distance,
    /// In the prover's nodes.
    pub budget: u64,
    pub part: RootPart,
    pub threads: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct TurnOutcome {
    pub outcome: Outcome,
    /// In the prover's nodes, and the prover's part of that.
    pub work: u64,
    pub proving: u64,
    /// Neither a selective search nor the hint leads to a mate within this depth.
    pub given_up: Distance,
    pub graph: GraphProgress,
}

impl ResumableSearch {
    /// The hint's lines start at the node, and are for its attacker.
    pub fn new(node: Node, hint: Hint) -> ResumableSearch {
        ResumableSearch { search: DistanceSearch::new(node), hint, hinted: None }
    }

    pub fn node(&self) -> &Node {
        &self.search.node
    }

    pub fn is_open(&self, horizon: Distance) -> bool {
        self.search.is_open(horizon)
    }

    pub(crate) fn advance(&mut self, context: &mut Context, turn: Turn) -> TurnOutcome {
        let Turn { at_least: first_depth, budget: longest_slice, part: root, .. } = turn;
        self.search.part = Part { first_depth, longest_slice, root };
        context.most_threads = turn.threads.clamp(1, MAX_THREADS);
        context.part = root;
        if !self.hint.lines.is_empty() {
            let (root, hint) = (self.search.node.clone(), std::mem::take(&mut self.hint));
            self.hinted = Some(HintSearch::at(context, root, turn.horizon, &hint));
        }
        let (mut work, earlier_proving) = (0, self.search.proving);
        let given_up = self.take_turn(context, turn, &mut work).unwrap_or(0);
        let DistanceSearch { interval, best, .. } = self.search;
        let proof_number = self.search.plain_proof_number().unwrap_or(0);
        let outcome = Outcome { interval, best, proof_number, nodes: context.nodes };
        let graph = context.graph(&self.search.node).map(read);
        TurnOutcome {
            outcome,
            work: work.max(context.nodes),
            proving: self.search.proving - earlier_proving,
            given_up,
            graph: graph.map(|graph| graph.progress()).unwrap_or_default(),
        }
    }

    /// Returns the depth within which it has given up.
    fn take_turn(
        &mut self,
        context: &mut Context,
        turn: Turn,
        work: &mut u64,
    ) -> Result<Distance, Stopped> {
        let ResumableSearch { search, hinted, .. } = self;
        let start = search.interval.at_least.max(turn.at_least);
        let earlier_mate = search.interval.at_most;
        loop {
            let horizon = turn.horizon.min(context.control.depth_cap());
            search.learn(context.peek(&search.node, horizon));
            let Interval { at_least, at_most } = search.interval;
            if at_least.max(turn.at_least) > MAX_MATE {
                return search.close_graph(context).map(|()| MAX_MATE);
            }
            let budget = match (at_most <= horizon, at_least > start || at_most < earlier_mate) {
                (true, _) => EASY_WORK.min(turn.budget / SHORTEST_TURN),
                (_, true) => turn.budget / SHORTEST_TURN,
                _ => turn.budget,
            };
            if !search.is_open(horizon) || *work >= budget.max(1) {
                return Ok(0);
            }
            let horizon = horizon.min(at_most - 1);
            hinted.take_if(|hinted| hinted.is_met_by(horizon + 1));
            let has_work = !turn.part.is_selective || search.may_find(horizon);
            let allowance = if has_work { search.spent() } else { u64::MAX / 2 };
            let (nodes, spent) = (context.nodes, search.spent());
            if let Some(hinted) = hinted
                && hinted.advance(context, allowance)?
            {
                *work += (context.nodes - nodes).max(1) * FINDER_NODE_COST;
            } else if has_work {
                search.advance(context, horizon)?;
                *work += search.spent() - spent;
            } else {
                return Ok(horizon);
            }
        }
    }
}
