//! Lessons from the positions on which a graph search has spent work in vain. Most of those lie far
//! from any proof, where no walk along one comes.

use deepmate_lab::suite::KnownMate;
use deepmate_model::MAX_MATE;
use deepmate_search::{Solver, lab::Explored};
use fastrand::Rng;

use crate::{
    lesson::{Label, Lesson},
    walk::Walker,
};

/// A position is drawn by this power of the work below it: more work makes its failure surer.
const WORK_POWER: f32 = 0.6;
/// At most one failed position in this many is drawn.
const THINNING: usize = 4;
const MOST_ATTACKS: usize = 4;

pub fn failures(
    solver: &Solver,
    problem: usize,
    known: &KnownMate,
    graph: &[Explored],
    count: usize,
    rng: &mut Rng,
) -> Vec<Lesson> {
    let mut drawn = draw(graph, count, rng);
    drawn.retain(|vertex| solver.lookup(&known.node(vertex.position), MAX_MATE).mate().is_none());
    let mut own_rng = rng.fork();
    let mut walker = Walker::new(solver, problem, &mut own_rng);
    let lesson = |&Explored { position, attacks, ref children, .. }: &Explored| {
        let (mated, open): (Vec<_>, Vec<_>) =
            children.iter().partition(|&&(_, child)| graph[child].mate.is_some());
        let mut failed = Vec::new();
        if attacks {
            failed = rng.choose_multiple(open.iter().map(|&&(m, _)| m), MOST_ATTACKS);
            // The network must not forget why the others were never tried.
            let other = rng.choice(position.legal_moves()).filter(|m| !failed.contains(m));
            failed.extend(other);
        } else {
            failed.extend(open.iter().max_by_key(|edge| graph[edge.1].cost).map(|edge| edge.0));
        }
        let mut moves: Vec<_> = failed.into_iter().map(|m| (m, Label::NoMate)).collect();
        for &(m, child) in mated {
            let size = walker.size(&known.node(graph[child].position), MAX_MATE);
            moves.extend(size.map(|size| (m, Label::Mate(size))));
        }
        Lesson { problem, position, attacks, depth: MAX_MATE, moves }
    };
    drawn.into_iter().map(lesson).filter(|lesson| !lesson.moves.is_empty()).collect()
}

/// Without replacement: each waits for a random time, the shorter the more weight it has.
fn draw<'a>(graph: &'a [Explored], count: usize, rng: &mut Rng) -> Vec<&'a Explored> {
    let mut waits: Vec<_> = (graph.iter().zip(work_below(graph)))
        .filter(|(vertex, work)| vertex.mate.is_none() && *work > 1)
        .map(|(vertex, work)| (-(1.0 - rng.f32()).ln() / (work as f32).powf(WORK_POWER), vertex))
        .collect();
    waits.sort_by(|a, b| a.0.total_cmp(&b.0));
    waits.truncate(count.min(waits.len() / THINNING));
    waits.into_iter().map(|(_, vertex)| vertex).collect()
}

/// For each vertex, itself and the vertices that count below it. Each counts below its oldest parent.
fn work_below(graph: &[Explored]) -> Vec<usize> {
    let mut parents = vec![None; graph.len()];
    for (id, vertex) in graph.iter().enumerate() {
        for &(_, child) in vertex.children.iter().filter(|&&(_, child)| child > id) {
            parents[child].get_or_insert(id);
        }
    }
    let mut work = vec![1; graph.len()];
    for (id, parent) in parents.into_iter().enumerate().rev() {
        if let Some(parent) = parent {
            work[parent] += work[id];
        }
    }
    work
}

#[cfg(test)]
mod tests {
    use deepmate_board::Position;

    use super::*;

    #[test]
    fn a_transposition_counts_once_and_a_cycle_not_at_all() {
        let position = Position::initial();
        let m = position.legal_moves()[0];
        let graph = [&[1, 2][..], &[3], &[3, 4], &[0], &[]].map(|children| Explored {
            position,
            attacks: true,
            mate: None,
            cost: 0,
            children: children.iter().map(|&child| (m, child)).collect(),
        });
        assert_eq!(work_below(&graph), [5, 2, 2, 1, 1]);
    }
}
