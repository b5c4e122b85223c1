//! Which subtrees the finder should search next: proof-number search over the workers' own.
//!
//! The cluster's threads are shared out from the root down: among the attacker's moves by how
//! small their proof numbers are, and among the defences by how large. A leaf that is due more
//! than one thread is split; the others take turns on the workers that hold their tables.

use std::collections::{BTreeMap, BinaryHeap};

use deepmate_model::{Contradiction, Distance};

use crate::{
    agenda::Want,
    graph::{Graph, VertexId},
    message::{Kind, Searched, WorkerId},
};

const HOPELESS: u64 = u64::MAX;
const THREADS_TO_SPLIT: f64 = 1.5;

/// The finder's work on one vertex.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Prospect {
    pub is_split: bool,
    pub home: Option<WorkerId>,
    /// The last finite one; 0 if there has been none.
    proof_number: u64,
    /// The finder sees no mate within this depth.
    given_up: Distance,
    spent: u64,
}

impl Prospect {
    pub fn record(&mut self, searched: &Searched, work: u64) {
        self.spent = self.spent.saturating_add(work.max(1));
        match searched.proof_number {
            HOPELESS => self.given_up = self.given_up.max(searched.depth),
            // The search for a shorter mate starts afresh.
            0 => (self.proof_number, self.spent) = (0, 0),
            number => self.proof_number = number,
        }
    }

    /// Takes a guess from the parent's worker, unless the vertex has a number of its own.
    pub fn hear(&mut self, proof_number: u64) {
        if self.spent == 0 && proof_number != 0 {
            self.proof_number = proof_number.min(HOPELESS - 1);
        }
    }
}

pub(crate) struct FinderWalk<'a> {
    graph: &'a mut Graph,
    numbers: BTreeMap<VertexId, u64>,
}

/// What the finder may use.
#[derive(Clone, Copy)]
pub(crate) struct Means {
    pub threads: usize,
    pub grain: u64,
    pub root_only: bool,
}

impl<'a> FinderWalk<'a> {
    pub fn new(graph: &'a mut Graph) -> Self {
        FinderWalk { graph, numbers: BTreeMap::new() }
    }

    /// A vertex is rated at the first depth that it is met at, which is enough for a guess.
    pub fn proof_number(&mut self, id: VertexId, depth: Distance) -> u64 {
        let vertex = &self.graph[id];
        match vertex.interval.decides(depth) {
            Some(true) => return 0,
            Some(false) => return HOPELESS,
            None if vertex.prospect.given_up >= depth => return HOPELESS,
            None if !vertex.prospect.is_split => return vertex.prospect.proof_number.max(1),
            None => {}
        }
        if let Some(&number) = self.numbers.get(&id) {
            return number;
        }
        // No mate is reached by coming back here.
        self.numbers.insert(id, HOPELESS);
        let (attacks, below) = (vertex.node.attacker_to_move(), vertex.node.depth_below(depth));
        let edges = vertex.edges.clone();
        let numbers = edges.into_iter().map(|(_, child)| self.proof_number(child, below));
        let number = if attacks { numbers.min() } else { numbers.reduce(u64::saturating_add) };
        let number = number.unwrap_or(HOPELESS).max(1);
        self.numbers.insert(id, number);
        number
    }

    /// The leaves that may still lead to a mate within `depth`, the most deserving first.
    pub fn wants(
        &mut self,
        root: VertexId,
        depth: Distance,
        means: Means,
    ) -> Result<Vec<Want>, Contradiction> {
        self.graph.start_walk();
        // Shares are positive, so their bits sort as they do.
        let mut heap = BinaryHeap::from([((means.threads as f64).to_bits(), root, depth, None)]);
        let mut leaves = Vec::new();
        while let Some((share, id, depth, home)) = heap.pop() {
            let share = f64::from_bits(share);
            if matches!(self.proof_number(id, depth), 0 | HOPELESS) || !self.graph.first_visit(id) {
                continue;
            }
            let prospect = self.graph[id].prospect;
            let home = prospect.home.or(home);
            let may_split = (!means.root_only || id == root) && depth >= 2 && self.graph.has_room();
            let is_ripe = prospect.spent >= means.grain / 2;
            let is_large = may_split && share > THREADS_TO_SPLIT;
            if !prospect.is_split && is_large && is_ripe {
                self.graph[id].prospect.is_split = true;
                self.graph.expand(id)?;
            }
            if self.graph[id].prospect.is_split {
                let below = self.graph[id].node.depth_below(depth);
                let shares = self.shares(id, below).into_iter();
                heap.extend(
                    shares.map(|(part, child)| ((share * part).to_bits(), child, below, home)),
                );
            } else {
                let turn = prospect.spent.saturating_add(means.grain) as f64 / share;
                let want = Want::new(id, Kind::Find, depth, means.grain);
                leaves.push((turn, Want { home, rates_moves: is_large, ..want }));
            }
        }
        leaves.sort_by(|a, b| a.0.total_cmp(&b.0));
        let want = |(place, (_, want)): (usize, (f64, Want))| Want {
            rank: (place / means.threads).min(usize::from(u8::MAX - 1)) as u8,
            ..want
        };
        Ok(leaves.into_iter().enumerate().map(want).collect())
    }

    /// The open children of a split vertex, each with its part of the threads.
    fn shares(&mut self, id: VertexId, depth: Distance) -> Vec<(f64, VertexId)> {
        let power = if self.graph[id].node.attacker_to_move() { -2.0 } else { 1.0 };
        let edges = self.graph[id].edges.clone();
        let weigh = |(_, child)| match self.proof_number(child, depth) {
            0 | HOPELESS => None,
            number => Some(((number as f64).powf(power), child)),
        };
        let mut weights: Vec<_> = edges.into_iter().filter_map(weigh).collect();
        let total: f64 = weights.iter().map(|(weight, _)| weight).sum();
        weights.iter_mut().for_each(|(weight, _)| *weight /= total);
        weights
    }
}
