//! Which subtrees the prover should search next.
//!
//! Every vertex deepens by itself: its question is whether there is a mate in `at_least`. All of
//! the attacker's moves are searched at once, since all must fail; of the defences only the
//! favourite is, since one is enough. A subtree that is done with the root's depth goes on to the
//! next, so no worker waits for an iteration to end. A surprise, such as a favourite that is mated,
//! takes many round trips to clear up, so its tasks go first, while there is other work to do.

use std::cmp::Reverse;

use deepmate_board::Move;
use deepmate_model::{Contradiction, Distance};

use crate::{
    agenda::Want,
    graph::{Graph, VertexId},
    message::{Kind, Searched, WorkerId},
    settings::LONGEST_TURN,
};

/// How many depths a subtree may be ahead of the root.
const LOOKAHEAD: usize = 3;

/// A surprise has the first rank, and the other tasks follow by how far ahead they are.
const SURPRISE_RANK: u8 = 0;

/// The rank of the tasks that may turn out needless, and are only for idle workers.
pub(crate) const SPARE_RANK: u8 = LOOKAHEAD as u8 + 2;

/// A short look at a defence costs this part of a task.
const TRIALS_PER_GRAIN: u64 = 16;

/// A task goes on to a further depth only within this part of its budget.
const THRIFT: u64 = 12;

/// The prover's work on one vertex.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effort {
    pub is_split: bool,
    pub home: Option<WorkerId>,
    /// The last depth that was searched, and its nodes.
    depth: Distance,
    nodes: u64,
    is_finished: bool,
    pub spent: u64,
}

/// By how much a search grows from one depth to the next, as this position has shown so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Growth {
    before: u64,
    after: u64,
}

impl Growth {
    fn factor(self) -> f64 {
        const PRIOR_NODES: f64 = 1e5;
        let factor = (self.after as f64 + 6.0 * PRIOR_NODES) / (self.before as f64 + PRIOR_NODES);
        factor.clamp(1.2, 20.0)
    }

    /// What it takes to search these leaves to their reach. The root's depth would not tell, since
    /// most of them are ahead of it.
    pub fn work_left(self, wants: &[Want]) -> f64 {
        let to_reach = |want: &Want| {
            let depths = want.reach.saturating_sub(want.depth);
            want.estimate as f64 * self.factor().powi(depths.into())
        };
        wants.iter().filter(|want| want.rank < SPARE_RANK).map(to_reach).sum()
    }
}

impl Effort {
    pub fn record(&mut self, searched: &Searched, nodes: u64, growth: &mut Growth) {
        self.spent = self.spent.saturating_add(nodes.max(1));
        if searched.depth < self.depth {
            return;
        }
        if self.is_finished && searched.depth == self.depth + 1 {
            growth.before = growth.before.saturating_add(self.nodes);
            growth.after = growth.after.saturating_add(searched.depth_nodes);
        }
        let earlier = if searched.depth == self.depth { self.nodes } else { 0 };
        self.nodes = earlier.saturating_add(searched.depth_nodes).max(1);
        self.depth = searched.depth;
        self.is_finished = searched.interval.decides(searched.depth).is_some();
    }

    fn was_cut_short(&self) -> bool {
        self.spent > 0 && !self.is_finished
    }

    fn estimate(&self, depth: Distance, growth: Growth) -> Option<u64> {
        let nodes = self.nodes as f64 * if self.is_finished { 1.0 } else { 2.0 };
        let further = i32::from(depth) - i32::from(self.depth);
        (self.spent > 0).then(|| (nodes * growth.factor().powi(further)) as u64)
    }
}

/// How the walk came to a vertex.
#[derive(Clone, Copy)]
struct Visit {
    vertex: VertexId,
    /// The attacker's moves from the root.
    moves: Distance,
    /// The depth that the parent asks for, and the greatest that can matter.
    depth: Distance,
    reach: Distance,
    /// The parent's guess at the cost, and its worker.
    estimate: Option<u64>,
    home: Option<WorkerId>,
    /// A defence that is only to be given a short look.
    is_trial: bool,
    /// At or below a defence that is behind its parent's depth.
    is_behind: bool,
}

pub(crate) struct ProverWalk<'a> {
    pub graph: &'a mut Graph,
    pub root: VertexId,
    pub grain: u64,
    pub growth: Growth,
    pub root_only: bool,
    /// Whether a vertex is out with a worker, and so not to be split.
    pub is_out: &'a dyn Fn(VertexId) -> bool,
}

impl ProverWalk<'_> {
    /// The open leaves below the root, running or not, for mates within `reach`.
    pub fn wants(&mut self, reach: Distance) -> Result<Vec<Want>, Contradiction> {
        self.graph.start_walk();
        let depth = self.graph[self.root].interval.at_least;
        let start = Visit {
            vertex: self.root,
            moves: 0,
            depth,
            reach,
            estimate: None,
            home: None,
            is_trial: false,
            is_behind: false,
        };
        // By rank; a transposition counts where it is least ahead of the root.
        let mut stacks = vec![Vec::new(); usize::from(SPARE_RANK) + 1];
        stacks[1].push(start);
        let mut wants = Vec::new();
        for rank in 0..stacks.len() {
            while let Some(visit) = stacks[rank].pop() {
                let known = self.graph[visit.vertex].interval;
                let reach = visit.reach.min(known.at_most.saturating_sub(1));
                if known.is_exact() || known.at_least > reach {
                    continue;
                }
                let ahead = usize::from((known.at_least + visit.moves).saturating_sub(depth));
                if ahead >= rank {
                    stacks[1..][..=LOOKAHEAD]
                        .get_mut(ahead)
                        .into_iter()
                        .for_each(|stack| stack.push(visit));
                } else if self.graph.first_visit(visit.vertex) {
                    let depth = visit.depth.clamp(known.at_least, reach);
                    let visit = Visit { depth, reach, ..visit };
                    let mut spare = Vec::new();
                    wants.extend(self.visit(visit, rank as u8, &mut stacks[rank], &mut spare)?);
                    stacks[usize::from(SPARE_RANK)].append(&mut spare);
                }
            }
        }
        Ok(wants)
    }

    fn visit(
        &mut self,
        visit: Visit,
        rank: u8,
        stack: &mut Vec<Visit>,
        spare: &mut Vec<Visit>,
    ) -> Result<Option<Want>, Contradiction> {
        let id = visit.vertex;
        let (effort, at_least) = (self.graph[id].effort, self.graph[id].interval.at_least);
        let attacks = self.graph[id].node.attacker_to_move();
        let own = effort.estimate(at_least, self.growth);
        let estimate = own.or(visit.estimate.filter(|_| at_least == visit.depth));
        let home = effort.home.or(visit.home);
        let is_root = id == self.root;
        let may_split = !self.root_only || is_root;
        // A defender's node is split only after a worker has named the best defence.
        let is_large = if attacks { estimate } else { own }.is_some_and(|cost| cost > self.grain);
        let splits = is_large && may_split && at_least >= 2 && !visit.is_trial;
        if !effort.is_split && splits && self.graph.has_room() && !(self.is_out)(id) {
            self.graph[id].effort.is_split = true;
            self.graph.expand(id)?;
        }
        if !self.graph[id].effort.is_split {
            let estimate = estimate.unwrap_or(self.grain / 4);
            let budget = if visit.is_trial {
                self.grain / TRIALS_PER_GRAIN
            } else {
                estimate.max(self.grain).saturating_mul(2)
            };
            // What cannot be split must not be cut short for ever.
            let budget =
                if may_split && self.graph.has_room() { budget.min(LONGEST_TURN) } else { budget };
            let thrift = if is_root { budget } else { budget / THRIFT };
            let is_surprise = rank < SPARE_RANK && (visit.is_behind || effort.was_cut_short());
            let rank = if is_surprise { SURPRISE_RANK } else { rank };
            let Visit { depth, reach, .. } = visit;
            let want = Want::new(id, Kind::Prove, depth, budget);
            return Ok(Some(Want {
                reach,
                estimate: estimate.min(budget),
                thrift,
                rank,
                home,
                ..want
            }));
        }
        let depth = self.graph[id].interval.at_least;
        let below = Visit { depth, estimate, home, is_trial: false, ..visit };
        if attacks {
            self.push_attacks(below, stack);
        } else {
            self.push_defences(below, stack, spare);
        }
        Ok(None)
    }

    fn push_attacks(&self, from: Visit, stack: &mut Vec<Visit>) {
        let edges = &self.graph[from.vertex].edges;
        stack.extend(edges.iter().map(|&(_, vertex)| Visit {
            vertex,
            moves: from.moves + 1,
            depth: from.depth - 1,
            reach: from.reach - 1,
            estimate: from.estimate.map(|whole| whole / edges.len() as u64),
            ..from
        }));
    }

    /// The favourite defence is pushed to `stack`, and those that may be needed too to `spare`.
    fn push_defences(&self, from: Visit, stack: &mut Vec<Visit>, spare: &mut Vec<Visit>) {
        let (graph, parent) = (&*self.graph, &self.graph[from.vertex]);
        let (mut open, mated): (Vec<_>, Vec<_>) =
            parent.edges.iter().partition(|&&(_, id)| graph[id].interval.at_most > from.depth);
        let promise = |&(m, id): &(Move, VertexId)| {
            let child = &graph[id];
            let is_forcing = child.node.position.is_check() || parent.node.position.is_capture(m);
            let is_begun = child.effort.is_split;
            Reverse((child.interval.at_least, is_begun, Some(m) == parent.best, is_forcing))
        };
        open.sort_by_cached_key(promise);
        let Some((&(_, favourite), others)) = open.split_first() else { return };
        let is_in_doubt = graph[favourite].interval.at_least < from.depth;
        let from = Visit { is_behind: from.is_behind || is_in_doubt, ..from };
        let has_had =
            |id: VertexId, nodes| graph[id].effort.is_split || graph[id].effort.spent > nodes;
        // Each favourite that was mated makes it likelier that all are.
        let failures = mated.iter().filter(|&&(_, id)| has_had(id, self.grain / 8)).count();
        for (place, &(_, vertex)) in others.iter().enumerate() {
            if is_in_doubt && !has_had(vertex, 0) {
                stack.push(Visit { vertex, is_trial: true, ..from });
            } else if place < failures {
                spare.push(Visit { vertex, ..from });
            }
        }
        stack.push(Visit { vertex: favourite, ..from });
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Color, Game, Position, Rules};
    use deepmate_model::{Interval, Node};

    use super::*;

    fn ranks(graph: &mut Graph, root: VertexId) -> Vec<(VertexId, u8)> {
        let (grain, growth) = (1000, Growth::default());
        let mut walk =
            ProverWalk { graph, root, grain, growth, root_only: false, is_out: &|_| false };
        walk.wants(9).unwrap().iter().map(|want| (want.vertex, want.rank)).collect()
    }

    fn split(graph: &mut Graph, id: VertexId) -> Vec<VertexId> {
        graph[id].effort.is_split = true;
        graph.expand(id).unwrap();
        graph[id].edges.iter().map(|edge| edge.1).collect()
    }

    #[test]
    fn surprises_go_before_the_root_depth_and_that_before_the_next() {
        let mut graph = Graph::default();
        let game = Game::from(Position::initial());
        let root = graph.intern(Node::root(&game, Rules::Problem, Color::White));
        graph.narrow(root, Interval::no_mate_within(4)).unwrap();
        let attacks = split(&mut graph, root);
        let [cut_short, ahead, without_favourite, plain, ..] = attacks[..] else { unreachable!() };
        graph[cut_short].effort = Effort { depth: 4, nodes: 10, spent: 10, ..Effort::default() };
        graph.narrow(ahead, Interval::no_mate_within(4)).unwrap();
        let defences = split(&mut graph, without_favourite);
        let ranks = ranks(&mut graph, root);
        for want in [(cut_short, 0), (defences[0], 0), (defences[7], 0), (plain, 1), (ahead, 2)] {
            assert!(ranks.contains(&want), "{want:?} in {ranks:?}");
        }
    }
}
