//! A fixed amount of search, whose node count is the solver's fingerprint.

use deepmate_board::{Board, Position, Rules};
use deepmate_model::{NodeLimit, Problem};
use deepmate_search::Solver;

use crate::{
    error::{Error, ErrorKind, Result},
    threads::on_own_stack,
};

const HASH_MB: usize = 32;
const NODES_EACH: u64 = 500_000;

/// Searches so many fixed positions on one thread. Returns the mates that it found and the nodes,
/// which are the same on every run.
pub fn bench(positions: usize) -> Result<(usize, u64)> {
    let solver =
        Solver::new(HASH_MB, 1).map_err(|error| Error::new(ErrorKind::Resources, error))?;
    // Knuth's generator, spelled out so that no library's update changes the positions.
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    on_own_stack(|| {
        (0..positions).fold((0, 0), |(mates, nodes), index| {
            let position = Position::random(Board::Standard, 3 + index % 14, &mut below);
            let answer =
                solver.solve(&Problem::new(position, Rules::Problem), &NodeLimit(NODES_EACH));
            (mates + usize::from(answer.mate().is_some()), nodes + answer.nodes)
        })
    })
}
