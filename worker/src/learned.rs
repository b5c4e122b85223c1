//! What workers pass to each other between their turns on a root, and between the tasks of a proof.

use deepmate_model::{Node, effort::RootPart};
use deepmate_proto::examples::{examples_from, examples_to};
use deepmate_scheduler::{Learned, LongProof, Searched};
use deepmate_search::Solver;

/// Most weights have not changed, so the quickest level does well.
const LEVEL: i32 = 1;
const MOST_WEIGHT_BYTES: usize = 4 << 20;

/// It only steers, so what cannot be read is left out.
pub(crate) fn take_in(solver: &Solver, root: &Node, learned: &Learned) {
    if !learned.weights.is_empty()
        && let Ok(changes) = zstd::bulk::decompress(&learned.weights, MOST_WEIGHT_BYTES)
    {
        solver.adopt_weights(root, &bytemuck::pod_collect_to_vec(&changes));
    }
    solver.add_examples(root, 0, examples_from(&learned.examples, root.position.board()));
}

pub(crate) fn take_new(solver: &Solver, root: &Node, part: RootPart) -> Learned {
    let compress =
        |changes: Vec<i16>| zstd::bulk::compress(bytemuck::cast_slice(&changes), LEVEL).ok();
    Learned {
        examples: examples_to(&solver.take_new_examples(root, part.copies)),
        weights: solver.take_new_weights(root).and_then(compress).unwrap_or_default(),
    }
}

/// Runs a task of the prover. In a long proof it learns from the others' examples, and reports its own.
pub(crate) fn with_trials(
    solver: &Solver,
    node: &Node,
    long_proof: Option<&LongProof>,
    prove: impl FnOnce() -> Searched,
) -> Searched {
    let Some(LongProof { root, learned }) = long_proof else { return prove() };
    solver.add_trials(*root, node, examples_from(&learned.examples, node.position.board()));
    let mut searched = prove();
    searched.learned.examples = examples_to(&solver.take_new_trials(*root));
    searched
}
