//! Which subtrees the finder should search next: proof-number search over the workers' own.
//!
//! The cluster's threads are shared out from the root down. A move's part goes by the work that
//! it has had, since a best-first search spends most where proof numbers rise slowest, and is
//! tilted towards the attacker's small numbers and the defender's large ones. A vertex that is due
//! more than one thread keeps one and passes the rest down; the others take turns on the workers
//! that hold their tables.

use std::collections::{BTreeMap, BinaryHeap};

use deepmate_model::{Contradiction, Distance};

use crate::{
    graph::{Graph, Vertex, VertexId},
    message::{TaskKind, WorkerId},
    priority::Priority,
    requests::TaskRequest,
    stats::{FinderStats, HOPELESS},
};

const THREADS_TO_SPLIT: f64 = 1.5;
/// The powers of a move's proof number in its part of the threads. The finder's numbers are
/// strongly compressed, so a small lead among attacks means much.
const ATTACK_TILT: i32 = -8;
const DEFENCE_TILT: i32 = 1;
/// In parts of a grain: the shortest task, and the work that an untried move is credited with.
const TURNS_PER_GRAIN: u64 = 8;
const CREDIT: f64 = 0.1;
/// A worker keeps leaves that are due up to this many times its threads; the rest go to anyone.
const OVERLOAD: f64 = 1.5;

/// A vertex that is to be searched, and the threads that it is due.
struct Claim {
    share: f64,
    vertex: VertexId,
    depth: Distance,
    home: Option<WorkerId>,
}

/// What the finder may use.
#[derive(Clone, Copy)]
pub(crate) struct Allotment<'a> {
    pub threads: usize,
    /// A worker's part of them; 0 if it takes no tasks.
    pub threads_of: &'a dyn Fn(WorkerId) -> f64,
    pub grain: u64,
}

/// Whether a vertex that is due this many threads is to be split.
fn passes_down(share: f64, depth: Distance) -> bool {
    share > THREADS_TO_SPLIT && depth >= 2
}

impl Allotment<'_> {
    /// The searches that may still lead to a mate within `depth`, the most deserving first.
    pub fn requests(
        self,
        graph: &mut Graph,
        root: VertexId,
        depth: Distance,
    ) -> Result<Vec<TaskRequest>, Contradiction> {
        let mut loads = BTreeMap::new();
        let mut turns = Vec::new();
        for Claim { share, vertex, depth, home } in self.claims(graph, root, depth)? {
            let FinderStats { spent, is_split, .. } = graph[vertex].finder;
            let part = share.min(1.0);
            let budget = ((self.grain as f64 * part) as u64).max(self.grain / TURNS_PER_GRAIN);
            let (load, threads) =
                (loads.entry(home).or_insert(0.0), home.map_or(0.0, self.threads_of));
            let stays = threads > 0.0 && *load + part <= (threads * OVERLOAD).max(1.0);
            *load += if stays { part } else { 0.0 };
            let request = TaskRequest {
                home: home.filter(|_| stays),
                rates_moves: !is_split && graph.has_room() && passes_down(share, depth),
                ..TaskRequest::new(vertex, TaskKind::Find, depth, budget)
            };
            turns.push((spent.saturating_add(budget) as f64 / share, request));
        }
        turns.sort_by(|a, b| a.0.total_cmp(&b.0));
        let first_turn = turns.first().map_or(1.0, |first| first.0);
        // A task whose turn is far off is only for idle workers.
        let prioritise = |(turn, request): (f64, TaskRequest)| {
            let lateness = if request.vertex == root { 1 } else { (turn / first_turn) as u64 | 1 };
            TaskRequest { priority: Priority::of_level(lateness.ilog2() as u8), ..request }
        };
        Ok(turns.into_iter().map(prioritise).collect())
    }

    /// Shares the threads out, and splits what is due. The largest claims come first.
    fn claims(
        self,
        graph: &mut Graph,
        root: VertexId,
        depth: Distance,
    ) -> Result<Vec<Claim>, Contradiction> {
        graph.start_walk();
        // Shares are positive, so their bits sort as they do.
        let mut heap = BinaryHeap::from([((self.threads as f64).to_bits(), root, depth, None)]);
        let mut claims = Vec::new();
        while let Some((share, vertex, depth, home)) = heap.pop() {
            let share = f64::from_bits(share);
            if matches!(proof_number(&graph[vertex], depth), 0 | HOPELESS)
                || !graph.first_visit(vertex)
            {
                continue;
            }
            let stats = graph[vertex].finder;
            let home = stats.home.or(home);
            let is_ripe = stats.has_rated_moves && stats.spent >= self.grain / 2;
            let is_restricted = graph[vertex].is_restricted;
            let is_due = is_restricted || passes_down(share, depth);
            if !(is_due && (stats.is_split || is_ripe && graph.has_room())) {
                claims.push(Claim { share, vertex, depth, home });
                continue;
            }
            if !stats.is_split {
                graph[vertex].finder.is_split = true;
                graph.expand(vertex)?;
            }
            // Where most moves transpose, one table beats many, so the vertex's own search goes on.
            let kept = if is_restricted { 0.0 } else { 1.0 };
            claims.extend((!is_restricted).then_some(Claim { share: kept, vertex, depth, home }));
            let below = graph[vertex].node.depth_below(depth);
            let parts = parts(graph, vertex, below, self.grain as f64 * CREDIT).into_iter();
            heap.extend(
                parts.map(|(part, child)| (((share - kept) * part).to_bits(), child, below, home)),
            );
        }
        Ok(claims)
    }
}

/// The open children of a split vertex, each with its part of the threads.
fn parts(graph: &Graph, id: VertexId, depth: Distance, credit: f64) -> Vec<(f64, VertexId)> {
    let tilt = if graph[id].node.attacker_to_move() { ATTACK_TILT } else { DEFENCE_TILT };

    let weigh = |&(_, child): &(_, VertexId)| match proof_number(&graph[child], depth) {
        0 | HOPELESS => None,
        number => {
            let work = graph[child].finder.spent as f64 + credit;
            Some((work * (number as f64).powi(tilt), child))
        }
    };
    let mut weights: Vec<_> = graph[id].edges.iter().filter_map(weigh).collect();
    let total: f64 = weights.iter().map(|(weight, _)| weight).sum();
    weights.iter_mut().for_each(|(weight, _)| *weight /= total);
    weights
}

/// 0 if there is a mate within `depth`, and [`HOPELESS`] if the finder sees no way to one.
pub(crate) fn proof_number(vertex: &Vertex, depth: Distance) -> u64 {
    match vertex.interval.decides(depth) {
        Some(true) => 0,
        Some(false) => HOPELESS,
        None if vertex.finder.given_up >= depth => HOPELESS,
        None => vertex.finder.proof_number.max(1),
    }
}
