//! What a graph can teach: where its latest work was in vain, and where it has long mates.

use std::sync::atomic::Ordering::Relaxed;

use deepmate_board::Position;
use deepmate_model::{
    Distance, MAX_MATE,
    example::{Example, Label},
};
use fastrand::Rng;

use super::{search::GraphSearch, store::Graph, vertex::VertexId};
use crate::{
    cost::{exp, log, scaled},
    weighted::sample,
};

/// At most one failed position in this many is drawn.
const THINNING: usize = 4;
/// A position is drawn by this power of the work below it, in hundredths.
const FAILURES_POWER: i32 = 30;
const SIDE_LINES_POWER: i32 = 70;
const MOST_ATTACKS: usize = 4;
/// A shorter mate is the kernels' work.
const LEAST_MATE: Distance = 5;
/// A position with less work below it is no side line worth a search of its own.
const SIDE_LINE_WORK: u32 = 200;

/// A position with the attacker on move, where a mate within this length would help.
#[derive(Clone, Copy)]
pub(crate) struct SideLine {
    pub position: Position,
    pub within: Distance,
    /// Whether the length is one less than that of a known mate. If not, it allows for detours.
    pub is_shortening: bool,
}

/// For each vertex, the new vertices that count below it.
pub(crate) struct RecentWork<'a> {
    graph: &'a Graph,
    work: Vec<u32>,
}

impl GraphSearch {
    pub fn unexamined(&self) -> usize {
        self.graph.len() - self.examined.load(Relaxed)
    }

    /// Of the vertices since the last call. Each counts below its oldest parent.
    pub fn take_recent_work(&self) -> RecentWork<'_> {
        let (graph, count) = (&self.graph, self.graph.len());
        let examined = self.examined.swap(count, Relaxed);
        let mut parents = vec![VertexId::MAX; count];
        for id in (0..count as VertexId).rev() {
            // Other threads may be adding to the graph.
            let younger =
                graph.children(id).filter(|&child| child > id && (child as usize) < count);
            younger.for_each(|child| parents[child as usize] = id);
        }
        let mut work: Vec<u32> = (0..count).map(|id| (id >= examined).into()).collect();
        for (id, parent) in parents.into_iter().enumerate().rev() {
            let below = work[id];
            work.get_mut(parent as usize).into_iter().for_each(|work| *work += below);
        }
        RecentWork { graph, work }
    }

    /// Positions with a mate, the longer ones more often.
    pub fn draw_mates(&self, count: usize, rng: &mut Rng) -> Vec<Position> {
        let graph = &self.graph;
        let is_long = |&id: &VertexId| (LEAST_MATE..=MAX_MATE).contains(&graph[id].mate().within());
        let weigh = |id| (id, f32::from(graph[id].mate().moves).powi(3));
        let mates: Vec<_> = graph.ids().filter(is_long).map(weigh).collect();
        sample(rng, &mates, count).into_iter().map(|id| graph.position(id)).collect()
    }
}

impl RecentWork<'_> {
    fn draw(
        &self,
        count: usize,
        power: i32,
        rng: &mut Rng,
        is_fit: impl Fn(VertexId, u32) -> bool,
    ) -> Vec<VertexId> {
        let fit =
            self.graph.ids().zip(&self.work).filter(|&(id, &work)| work > 1 && is_fit(id, work));
        let weighted: Vec<_> =
            fit.map(|(id, &work)| (id, exp(scaled(log(work as f32), power)))).collect();
        let mut drawn = sample(rng, &weighted, count.min(weighted.len().div_ceil(THINNING)));
        drawn.dedup();
        drawn
    }

    /// Most failures lie far from any proof, where no walk along one comes. `size` is that of a
    /// proof of a mate of some length.
    pub fn failures(
        &self,
        count: usize,
        size: impl Fn(Distance) -> i16,
        rng: &mut Rng,
    ) -> Vec<Example> {
        let graph = self.graph;
        let drawn = self.draw(count, FAILURES_POWER, rng, |id, _| !graph[id].mate().is_proven());
        let example = |id| {
            let (position, attacks) = (graph.position(id), graph[id].attacks());
            let followed =
                graph.edges(id).filter_map(|edge| Some((edge.m()?, &graph[edge.child()?])));
            let (mated, open): (Vec<_>, Vec<_>) =
                followed.partition(|edge| edge.1.mate().is_proven());
            let mut failed = Vec::new();
            if attacks {
                failed = rng.choose_multiple(open.iter().map(|edge| edge.0), MOST_ATTACKS);
                // The network must not forget why the others were never tried.
                failed.extend(rng.choice(position.legal_moves()).filter(|m| !failed.contains(m)));
            } else {
                failed.extend(open.iter().max_by_key(|edge| edge.1.cost()).map(|edge| edge.0));
            }
            let mates =
                mated.iter().map(|(m, child)| (*m, Label::Mate(size(child.mate().within()))));
            let moves = failed.into_iter().map(|m| (m, Label::NoMate)).chain(mates).collect();
            Example { position, attacks, depth: MAX_MATE, moves }
        };
        drawn.into_iter().map(example).filter(|example| !example.moves.is_empty()).collect()
    }

    pub fn side_lines(&self, count: usize, rng: &mut Rng) -> Vec<SideLine> {
        let graph = self.graph;
        let is_fit = |id, work| {
            let vertex = &graph[id];
            work >= SIDE_LINE_WORK
                && vertex.attacks()
                && vertex.is_open()
                && Distance::from(vertex.wanted()) >= LEAST_MATE
        };
        let side_line = |id| SideLine {
            position: graph.position(id),
            within: MAX_MATE.min(graph[id].wanted().into()),
            is_shortening: graph[id].mate().is_proven(),
        };
        self.draw(count, SIDE_LINES_POWER, rng, is_fit).into_iter().map(side_line).collect()
    }
}
