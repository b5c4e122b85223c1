//! Which subtrees the prover should search next.
//!
//! Every vertex deepens by itself: its question is whether there is a mate in `at_least`. All of
//! the attacker's moves are searched at once, since all must fail; of the defences only the
//! favourite is, since one is enough. A subtree that is done with the root's depth goes on to the
//! next, so no worker waits for an iteration to end. A favourite that is mated, or a task that overran,
//! takes many round trips to clear up, so those tasks are urgent, while there is other work to do.

mod choice;
mod stats;

use deepmate_model::{Contradiction, Distance};

use self::choice::Choice;
pub(crate) use self::stats::{Growth, ProverStats};
use crate::{
    graph::{Graph, VertexId},
    message::{Kind, WorkerId},
    priority::{DUE_LEVELS, Priority},
    requests::TaskRequest,
    settings::{LONGEST_TURN, splitting_cost},
};

/// A due task's level is the depths by which it is ahead of the root. Spare tasks have further
/// levels: the less likely to be needed, the later.
const AHEAD_LEVELS: usize = DUE_LEVELS as usize;
const LAST_LEVEL: usize = AHEAD_LEVELS + 7;

/// A short look at a defence costs this part of a task.
const TRIALS_PER_GRAIN: u64 = 16;

/// A task goes on to a further depth only within this part of its budget.
const THRIFT: u64 = 100;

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
    /// At or below a defence that is behind its parent's depth, or that follows a mated favourite.
    is_behind: bool,
}

pub(crate) struct ProverWalk<'a> {
    pub graph: &'a mut Graph,
    pub root: VertexId,
    pub grain: u64,
    pub threads: usize,
    /// Those of the last walk, and those that this one has added.
    pub leaves: usize,
    pub growth: Growth,
    pub root_only: bool,
    /// Whether a vertex is out with a worker, and so not to be split on a mere forecast.
    pub is_out: &'a dyn Fn(VertexId) -> bool,
}

impl ProverWalk<'_> {
    /// The open leaves below the root, running or not, for mates within `reach`.
    pub fn requests(&mut self, reach: Distance) -> Result<Vec<TaskRequest>, Contradiction> {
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
        // By level; a transposition counts where it is least ahead of the root.
        let mut stacks = vec![Vec::new(); LAST_LEVEL + 1];
        stacks[0].push(start);
        let mut requests = Vec::new();
        for level in 0..stacks.len() {
            while let Some(visit) = stacks[level].pop() {
                let known = self.graph[visit.vertex].interval;
                let reach = visit.reach.min(known.at_most.saturating_sub(1));
                if known.is_exact() || known.at_least > reach {
                    continue;
                }
                let ahead = usize::from((known.at_least + visit.moves).saturating_sub(depth));
                if ahead > level.min(AHEAD_LEVELS - 1) {
                    stacks[..AHEAD_LEVELS]
                        .get_mut(ahead)
                        .into_iter()
                        .for_each(|stack| stack.push(visit));
                } else if self.graph.first_visit(visit.vertex) {
                    let depth = visit.depth.clamp(known.at_least, reach);
                    let visit = Visit { depth, reach, ..visit };
                    let mut spare = Vec::new();
                    requests.extend(self.visit(
                        visit,
                        Priority::of_level(level as u8),
                        &mut stacks[level],
                        &mut spare,
                    )?);
                    for (place, visit) in spare {
                        let later = (level + 1).max(AHEAD_LEVELS) + (place + 1).ilog2() as usize;
                        stacks[later.min(LAST_LEVEL)].push(visit);
                    }
                }
            }
        }
        Ok(requests)
    }

    fn visit(
        &mut self,
        visit: Visit,
        priority: Priority,
        stack: &mut Vec<Visit>,
        spare: &mut Vec<(usize, Visit)>,
    ) -> Result<Option<TaskRequest>, Contradiction> {
        let id = visit.vertex;
        let (stats, at_least) = (self.graph[id].prover, self.graph[id].interval.at_least);
        let inherited = visit.estimate.filter(|_| at_least == visit.depth);
        let estimate = stats.estimate(at_least, self.growth).or(inherited);
        let visit = Visit { estimate, home: stats.home.or(visit.home), ..visit };
        if !stats.is_split {
            if !self.splits(visit) {
                return Ok(Some(self.request(visit, priority)));
            }
            self.graph[id].prover.is_split = true;
            self.graph.expand(id)?;
            if self.graph[id].node.attacker_to_move() {
                self.leaves += self.graph[id].edges.len();
            }
        }
        let below = Visit { depth: self.graph[id].interval.at_least, is_trial: false, ..visit };
        if self.graph[id].node.attacker_to_move() {
            self.push_attacks(below, stack);
        } else {
            self.push_defences(below, stack, spare);
        }
        Ok(None)
    }

    /// The depth of a leaf's task. One that is behind the root catches up at once, and not by a
    /// round trip for each depth.
    fn task_depth(&self, visit: Visit) -> Distance {
        let of_root = self.graph[self.root].interval.at_least.saturating_sub(visit.moves);
        if visit.is_trial { visit.depth } else { of_root.clamp(visit.depth, visit.reach) }
    }

    fn may_split(&self, id: VertexId) -> bool {
        (!self.root_only || id == self.root) && self.graph.has_room()
    }

    fn splits(&self, visit: Visit) -> bool {
        let (id, vertex) = (visit.vertex, &self.graph[visit.vertex]);
        if !self.may_split(id) || vertex.interval.at_least < 2 || visit.is_trial {
            return false;
        }
        let (is_root, attacks) = (id == self.root, vertex.node.attacker_to_move());
        // Until the root is split, all workers but one wait.
        let goal = if is_root && attacks { visit.reach } else { self.task_depth(visit) };
        let has_overrun = vertex.prover.has_overrun(goal, self.growth, self.grain);
        if (self.is_out)(id) {
            return has_overrun && !is_root;
        }
        // A defender's node is split only after a worker has named the best defence.
        let cost = visit.estimate.filter(|_| attacks || vertex.prover.spent > 0);
        has_overrun || cost > Some(self.splitting_cost())
    }

    fn splitting_cost(&self) -> u64 {
        splitting_cost(self.grain, self.leaves, self.threads)
    }

    fn request(&self, visit: Visit, priority: Priority) -> TaskRequest {
        let Visit { vertex: id, reach, home, .. } = visit;
        let (stats, at_least) = (self.graph[id].prover, self.graph[id].interval.at_least);
        let first_cost = visit.estimate.unwrap_or(self.grain / 4);
        let budget = if visit.is_trial {
            self.grain / TRIALS_PER_GRAIN
        } else {
            first_cost.max(self.grain).saturating_mul(2)
        };
        // A task that is foreseen to be large must come back to be split, or all others wait for it.
        let most = self.splitting_cost().saturating_mul(2).min(LONGEST_TURN);
        // What cannot be split must not be cut short for ever.
        let budget = if self.may_split(id) { budget.min(most) } else { budget };
        let depth = self.task_depth(visit);
        let guess = if depth > at_least { budget / 2 } else { 0 };
        let last_cost = stats.estimate(depth, self.growth).unwrap_or(guess);
        let is_urgent = !priority.is_spare() && (visit.is_behind || stats.was_cut_short());
        TaskRequest {
            reach,
            estimate: first_cost.max(last_cost).min(budget),
            thrift: if id == self.root { budget } else { budget / THRIFT },
            priority: if is_urgent { Priority::Urgent } else { priority },
            home,
            ..TaskRequest::new(id, Kind::Prove, depth, budget)
        }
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

    /// The favourite defence is pushed to `stack`, and those that may be needed too to `spare`,
    /// with their places.
    fn push_defences(&self, from: Visit, stack: &mut Vec<Visit>, spare: &mut Vec<(usize, Visit)>) {
        let graph = &*self.graph;
        let Visit { vertex, depth, reach, .. } = from;
        let choice = Choice { graph, vertex, depth, reach, grain: self.grain, growth: self.growth };
        let open = choice.open_defences();
        let Some((&favourite, others)) = open.split_first() else { return };
        let is_in_doubt = graph[favourite].interval.at_least < depth;
        // Each favourite that was mated makes it likelier that all are.
        let failures = choice.failures();
        let from = Visit { is_behind: from.is_behind || is_in_doubt || failures > 0, ..from };
        let spares = if is_in_doubt || failures >= 2 { others.len() } else { failures };
        for (place, &vertex) in others.iter().enumerate() {
            if is_in_doubt && !graph[vertex].prover.has_had(0) {
                stack.push(Visit { vertex, is_trial: true, ..from });
            } else if place < spares {
                spare.push((place, Visit { vertex, ..from }));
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

    fn requests(graph: &mut Graph, root: VertexId) -> Vec<TaskRequest> {
        let (grain, growth) = (1000, Growth::default());
        let (root_only, is_out) = (false, &|_| false);
        let mut walk =
            ProverWalk { graph, root, grain, threads: 1, leaves: 0, growth, root_only, is_out };
        walk.requests(9).unwrap()
    }

    fn start(graph: &mut Graph, no_mate_within: Distance) -> VertexId {
        let game = Game::from(Position::initial());
        let root = graph.intern(Node::root(&game, Rules::Problem, Color::White));
        graph.narrow(root, Interval::no_mate_within(no_mate_within)).unwrap();
        root
    }

    fn split(graph: &mut Graph, id: VertexId) -> Vec<VertexId> {
        graph[id].prover.is_split = true;
        graph.expand(id).unwrap();
        graph[id].edges.iter().map(|edge| edge.1).collect()
    }

    #[test]
    fn a_task_below_a_new_favourite_goes_to_the_roots_depth_and_is_expected_to_cost_that() {
        let mut graph = Graph::default();
        let root = start(&mut graph, 6);
        let attack = split(&mut graph, root)[0];
        let favourite = split(&mut graph, attack)[0];
        graph.narrow(favourite, Interval::no_mate_within(3)).unwrap();
        let leaf = split(&mut graph, favourite)[0];
        let request =
            requests(&mut graph, root).into_iter().find(|request| request.vertex == leaf).unwrap();
        assert_eq!((graph[leaf].interval.at_least, request.depth, request.estimate), (3, 5, 1000));
    }

    #[test]
    fn urgent_tasks_go_before_the_root_depth_and_that_before_the_next() {
        let mut graph = Graph::default();
        let root = start(&mut graph, 4);
        let attacks = split(&mut graph, root);
        let [cut_short, ahead, without_favourite, plain, ..] = attacks[..] else { unreachable!() };
        graph[cut_short].prover.spent = 10;
        graph.narrow(ahead, Interval::no_mate_within(4)).unwrap();
        let defences = split(&mut graph, without_favourite);
        let ranks: Vec<_> =
            requests(&mut graph, root).iter().map(|w| (w.vertex, w.priority.rank())).collect();
        for request in [(cut_short, 0), (defences[0], 0), (defences[7], 0), (plain, 1), (ahead, 2)]
        {
            assert!(ranks.contains(&request), "{request:?} in {ranks:?}");
        }
    }
}
