//! What is done with one vertex: it becomes a task, or is split and passes its question on.

use std::cmp::Reverse;

use deepmate_model::{Contradiction, Distance, effort::next_depth};

use super::choice::Choice;
use crate::{
    graph::{Graph, VertexId},
    message::{TaskKind, WorkerId},
    priority::{DUE_LEVELS, Priority},
    requests::TaskRequest,
    settings::{LONGEST_TURN, splitting_cost},
    stats::Growth,
};

/// A due task's level is the depths by which it is ahead of the root. Spare tasks have further
/// levels: the less likely to be needed, the later.
const AHEAD_LEVELS: usize = DUE_LEVELS as usize;
const LAST_LEVEL: usize = AHEAD_LEVELS + 7;

/// A short look at a defence costs this part of a task.
const TRIALS_PER_GRAIN: u64 = 16;

/// A task goes on to a further depth only within this part of its budget.
const DEEPENING_SHARE: u64 = 100;

/// A plan stands until the grain has changed this many times over, or the growth this many.
const GRAIN_DRIFT: f64 = 1.25;
const GROWTH_DRIFT: f64 = 1.1;

/// What all vertices of one plan go by.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub root: VertexId,
    /// The root's present depth, and the greatest that can matter.
    pub depth: Distance,
    pub reach: Distance,
    /// Whether a mate is known, so that there is probably none within the reach.
    pub has_mate: bool,
    pub grain: u64,
    pub growth: Growth,
    pub threads: usize,
}

impl Terms {
    pub(super) fn is_close_to(self, other: Terms) -> bool {
        let ratio = |a: f64, b: f64| a.max(b) / a.min(b);
        let exact = |it: Terms| (it.depth, it.reach, it.has_mate, it.threads);
        exact(self) == exact(other)
            && ratio(self.grain.max(1) as f64, other.grain.max(1) as f64) <= GRAIN_DRIFT
            && ratio(self.growth.factor(), other.growth.factor()) <= GROWTH_DRIFT
    }
}

/// What a parent asks of a vertex.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Visit {
    pub vertex: VertexId,
    level: usize,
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
    /// At or below a defence that is behind its parent's depth, or that follows a mated favourite.
    is_behind: bool,
    /// The favourite of a straggler: alone it would be as long a task.
    is_straggler: bool,
}

impl Visit {
    pub fn of_root(Terms { root: vertex, depth, reach, .. }: Terms) -> Visit {
        Visit { vertex, depth, reach, ..Visit::default() }
    }

    /// Of a transposition's visits the least counts. One that came round a cycle is greater than
    /// the one that began it.
    fn order(&self) -> impl Ord + use<> {
        let demand = Reverse((self.reach, self.depth, self.is_behind, self.estimate));
        (self.level, self.moves, self.is_trial, demand, self.home, self.is_straggler)
    }
}

pub(super) struct Visitor<'a> {
    pub graph: &'a mut Graph,
    pub terms: Terms,
    /// The open leaves, with those that its splits have added.
    pub leaves: usize,
    /// Whether a vertex is out with a worker, and so not to be split on a mere forecast.
    pub is_out: &'a dyn Fn(VertexId) -> bool,
}

impl Visitor<'_> {
    /// The task of a vertex that has these visits. If it is split, its own go to `below` instead.
    pub fn visit(
        &mut self,
        visits: impl Iterator<Item = Visit>,
        below: &mut Vec<Visit>,
    ) -> Result<Option<TaskRequest>, Contradiction> {
        let open = visits.filter_map(|visit| self.narrowed(visit));
        let Some(visit) = open.min_by_key(Visit::order) else { return Ok(None) };
        let id = visit.vertex;
        let (stats, at_least) = (self.graph[id].prover, self.graph[id].interval.at_least);
        let inherited = visit.estimate.filter(|_| at_least == visit.depth);
        let next = self.next_depth(at_least, visit);
        let estimate = stats.estimate(next, self.terms.growth).or(inherited);
        let visit = Visit { estimate, home: stats.home.or(visit.home), ..visit };
        if !stats.is_split {
            if !self.splits(visit) {
                return Ok(Some(self.request(visit)));
            }
            self.graph[id].prover.is_split = true;
            self.graph.expand(id)?;
            if self.graph[id].node.attacker_to_move() {
                self.leaves += self.graph[id].edges.len();
            }
        }
        let depth = self.graph[id].interval.at_least;
        let from = Visit { depth, is_trial: false, is_straggler: false, ..visit };
        if self.graph[id].node.attacker_to_move() {
            self.push_attacks(from, below);
        } else {
            self.push_defences(from, below);
        }
        Ok(None)
    }

    /// The visit as far as its vertex leaves it open, unless that is too far ahead of the root.
    fn narrowed(&self, visit: Visit) -> Option<Visit> {
        let known = self.graph[visit.vertex].interval;
        let reach = visit.reach.min(known.at_most.saturating_sub(1));
        if known.is_exact() || known.at_least > reach {
            return None;
        }
        let ahead = usize::from((known.at_least + visit.moves).saturating_sub(self.terms.depth));
        let (depth, level) = (visit.depth.clamp(known.at_least, reach), visit.level.max(ahead));
        (ahead < AHEAD_LEVELS).then_some(Visit { depth, reach, level, ..visit })
    }

    /// The depth of a leaf's task. One that is behind the root catches up at once, and not by a
    /// round trip for each depth.
    fn task_depth(&self, visit: Visit) -> Distance {
        let of_root = self.terms.depth.saturating_sub(visit.moves);
        let depth = self.next_depth(of_root.clamp(visit.depth, visit.reach), visit);
        if visit.is_trial { visit.depth } else { depth }
    }

    fn next_depth(&self, at_least: Distance, visit: Visit) -> Distance {
        if self.terms.has_mate { next_depth(at_least, visit.reach) } else { at_least }
    }

    fn splits(&self, visit: Visit) -> bool {
        let (id, vertex) = (visit.vertex, &self.graph[visit.vertex]);
        if !self.graph.has_room() || vertex.interval.at_least < 2 || visit.is_trial {
            return false;
        }
        let (is_root, attacks) = (id == self.terms.root, vertex.node.attacker_to_move());
        // A defender's node is split only after a worker has named the best defence.
        let is_ready = attacks || vertex.prover.spent > 0;
        if is_ready && (vertex.prover.is_straggler || visit.is_straggler) {
            return true;
        }
        // Until the root is split, all workers but one wait.
        let goal = if is_root && attacks { visit.reach } else { self.task_depth(visit) };
        let has_overrun = vertex.prover.has_overrun(goal, self.terms.growth, self.terms.grain);
        if (self.is_out)(id) {
            return has_overrun && !is_root;
        }
        has_overrun || is_ready && visit.estimate > Some(self.splitting_cost())
    }

    fn splitting_cost(&self) -> u64 {
        splitting_cost(self.terms.grain, self.leaves, self.terms.threads)
    }

    fn request(&self, visit: Visit) -> TaskRequest {
        let Visit { vertex: id, reach, home, level, .. } = visit;
        let priority = Priority::of_level(level as u8);
        let (stats, at_least) = (self.graph[id].prover, self.graph[id].interval.at_least);
        let first_cost = visit.estimate.unwrap_or(self.terms.grain / 4);
        let budget = if visit.is_trial {
            self.terms.grain / TRIALS_PER_GRAIN
        } else {
            first_cost.max(self.terms.grain).saturating_mul(2)
        };
        // A task that is foreseen to be large must come back to be split, or all others wait for it.
        let most = self.splitting_cost().saturating_mul(2).min(LONGEST_TURN);
        // What cannot be split must not be cut short for ever.
        let budget = if self.graph.has_room() { budget.min(most) } else { budget };
        let depth = self.task_depth(visit);
        let guess = if depth > self.next_depth(at_least, visit) { budget / 2 } else { 0 };
        let last_cost = stats.estimate(depth, self.terms.growth).unwrap_or(guess);
        let is_urgent = !priority.is_spare() && (visit.is_behind || stats.was_cut_short());
        TaskRequest {
            reach,
            estimate: first_cost.max(last_cost).min(budget),
            deepening: if id == self.terms.root { budget } else { budget / DEEPENING_SHARE },
            priority: if is_urgent { Priority::URGENT } else { priority },
            home,
            ..TaskRequest::new(id, TaskKind::Prove, depth, budget)
        }
    }

    fn push_attacks(&self, from: Visit, below: &mut Vec<Visit>) {
        let edges = &self.graph[from.vertex].edges;
        below.extend(edges.iter().map(|&(_, vertex)| Visit {
            vertex,
            moves: from.moves + 1,
            depth: from.depth - 1,
            reach: from.reach - 1,
            estimate: from.estimate.map(|whole| whole / edges.len() as u64),
            ..from
        }));
    }

    /// The favourite defence, and at later levels those that may be needed too.
    fn push_defences(&self, from: Visit, below: &mut Vec<Visit>) {
        let graph = &*self.graph;
        let Visit { vertex, depth, reach, .. } = from;
        let Terms { grain, growth, .. } = self.terms;
        let choice = Choice { graph, vertex, depth, reach, grain, growth };
        let open = choice.open_defences();
        let Some((&favourite, others)) = open.split_first() else { return };
        let is_in_doubt = graph[favourite].interval.at_least < depth;
        // Each favourite that was mated makes it likelier that all are.
        let failures = choice.failures();
        let from = Visit { is_behind: from.is_behind || is_in_doubt || failures > 0, ..from };
        let spares = if is_in_doubt || failures >= 2 { others.len() } else { failures };
        for (place, &vertex) in others.iter().enumerate() {
            if is_in_doubt && !graph[vertex].prover.has_had(0) {
                below.push(Visit { vertex, is_trial: true, ..from });
            } else if place < spares {
                let later = (from.level + 1).max(AHEAD_LEVELS) + (place + 1).ilog2() as usize;
                below.push(Visit { vertex, level: later.min(LAST_LEVEL), ..from });
            }
        }
        let is_straggler = graph[vertex].prover.is_straggler && !from.is_behind;
        below.push(Visit { vertex: favourite, is_straggler, ..from });
    }
}
