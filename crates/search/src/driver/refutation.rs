//! Reading the defender's strategy out of the table, and searching again where that has lost it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use deepmate_board::Move;
use deepmate_model::{
    Distance, Interval, MAX_MATE, Method, NEVER, Node,
    effort::GRAPH_DEPTH,
    refutation::{Defences, Refutations, Unrefuted, attacked, is_hopeless},
};

use super::{context::Context, distance::DistanceSearch, threads::side_by_side};
use crate::control::Stopped;

/// With so many open positions for each thread, a thread takes positions of its own.
const WORTH_SHARING: usize = 4;
const BATCH_PER_THREAD: usize = 512;
/// A search within fewer moves is over before threads have started.
const PARALLEL_DEPTH: Distance = 6;

/// Whether a position needs no further refutation.
pub(crate) type IsCovered<'a> = &'a (dyn Fn(&Node, Distance) -> bool + Sync);

impl From<Stopped> for Unrefuted {
    fn from(_: Stopped) -> Unrefuted {
        Unrefuted::Stopped
    }
}

impl Context<'_> {
    /// Refutes all that is open.
    pub fn complete(&mut self, all: &mut Refutations) -> Result<(), Unrefuted> {
        let threads = self.most_threads;
        loop {
            // Only this context has the graphs, which deep bounds may rest on.
            let is_wide = threads > 1 && all.open() >= WORTH_SHARING * threads;
            let most = |within| {
                if is_wide && within < GRAPH_DEPTH { BATCH_PER_THREAD * threads } else { 1 }
            };
            let Some((within, nodes)) = all.take(most) else { return Ok(()) };
            let is_covered = |node: &Node, within| all.covers(node, within);
            self.most_threads = if within > PARALLEL_DEPTH { threads } else { 1 };
            let found = match &nodes[..] {
                [node] => vec![(0, self.refute(node, within, &is_covered))],
                _ => self.refute_each(&nodes, within, &is_covered, threads),
            };
            for (index, defences) in found {
                all.add(&nodes[index], within, defences?)?;
            }
        }
    }

    /// The results with their places, in order.
    fn refute_each(
        &self,
        nodes: &[Node],
        within: Distance,
        is_covered: IsCovered,
        threads: usize,
    ) -> Vec<(usize, Result<Defences, Unrefuted>)> {
        let (next, resources, control) = (AtomicUsize::new(0), self.resources, self.control);
        let work = |_| {
            let mut context = Context::new(resources, control);
            context.most_threads = 1;
            let places = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let refute =
                |index| Some((index, context.refute(nodes.get(index)?, within, is_covered)));
            Vec::from_iter(places.map_while(refute))
        };
        let mut found = side_by_side(threads.min(nodes.len()), work).concat();
        found.sort_unstable_by_key(|&(index, _)| index);
        found
    }

    /// The defences of a position with no mate `within` so many moves.
    pub fn refute(
        &mut self,
        node: &Node,
        within: Distance,
        is_covered: IsCovered,
    ) -> Result<Defences, Unrefuted> {
        self.check()?;
        let (attacked, within) = attacked(node, within);
        let defence = |node| (!is_hopeless(node)).then(|| self.defence(node, within, is_covered));
        attacked.iter().map(defence).map(Option::transpose).collect()
    }

    fn defence(
        &mut self,
        node: &Node,
        within: Distance,
        is_covered: IsCovered,
    ) -> Result<Move, Unrefuted> {
        if let Some(m) = self.known_defence(node, within, is_covered) {
            return Ok(m);
        } else if !self.has_no_mate(node, within)? {
            return Err(Unrefuted::NoDefence);
        } else if let Some(m) = self.known_defence(node, within, is_covered) {
            return Ok(m);
        }
        for m in self.likely_first(node, within) {
            if self.has_no_mate(&node.child(m), within)? {
                return Ok(m);
            }
        }
        Err(Unrefuted::NoDefence)
    }

    /// One that adds nothing to the strategy is best. The one that the prover chose is next.
    fn known_defence(&self, node: &Node, within: Distance, is_covered: IsCovered) -> Option<Move> {
        let moves = self.likely_first(node, within);
        let is_free = |m: &&Move| {
            let child = node.child(**m);
            is_covered(&child, within)
                || child.is_drawn()
                || child.position.cannot_mate(node.attacker)
        };
        let holds = |m: &&Move| {
            rules_out(self.peek(&node.child(**m), within.min(MAX_MATE)).interval, within)
        };
        moves.iter().find(is_free).or_else(|| moves.iter().find(holds)).copied()
    }

    /// The table's move may be the longest defence of a mate, so it is never taken on trust.
    fn likely_first(&self, node: &Node, within: Distance) -> Vec<Move> {
        let (best, mut moves) =
            (self.peek(node, within.min(MAX_MATE)).best, node.position.legal_moves().to_vec());
        moves.sort_by_key(|&m| (Some(m) != best, !node.position.is_capture(m)));
        moves
    }

    fn has_no_mate(&mut self, node: &Node, within: Distance) -> Result<bool, Stopped> {
        if within < GRAPH_DEPTH {
            let found = self.search(node, within, Method::Prove, u64::MAX);
            return found.interval.decides(within).map(|mates| !mates).ok_or(Stopped);
        }
        let found = DistanceSearch::new(node.clone()).until_mate(self, within)?;
        Ok(rules_out(found.interval, within))
    }
}

fn rules_out(known: Interval, within: Distance) -> bool {
    known.at_least > within || known.at_least == NEVER
}
