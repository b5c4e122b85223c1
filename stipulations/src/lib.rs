//! Helpmates, selfmates, reflexmates, stalemates and series movers, with orthodox men.
//!
//! ```
//! use deepmate_board::{Board, Position};
//! use deepmate_stipulations::{Request, solve};
//!
//! let position = Position::from_fen("k7/8/1K6/8/8/8/8/2R5 b - -", Board::Standard)?;
//! let report = solve(&Request::new(position, "h=1".parse()?), &|_nodes| false)?;
//! assert!(report.complete && report.solutions.is_empty());
//! let report = solve(&Request::new(position, "h#2".parse()?), &|_nodes| false)?;
//! assert_eq!(position.uci_line(&report.solutions[0])[0], "a8b8");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every search is exhaustive, and has no draw rules, as in problem chess.

mod budget;
mod duel;
mod help;
mod kernels;
mod mating_net;
mod request;
mod stipulation;
mod table;

pub use request::{MOST_SOLUTIONS, Report, Request, Verdict};
pub use stipulation::{Aim, Kind, Stipulation, StipulationError};

use budget::Budget;
use deepmate_board::{Geometry, WithGeometry};

/// Finds every solution. Each thread calls `should_stop` a few thousand times a second, with the
/// nodes searched so far. The only error is that the table's memory cannot be reserved.
pub fn solve(
    request: &Request,
    should_stop: &(dyn Fn(u64) -> bool + Sync),
) -> std::io::Result<Report> {
    struct Solve<'a>(&'a Request, &'a Budget<'a>);

    impl WithGeometry for Solve<'_> {
        type Output = std::io::Result<Report>;

        fn run<G: Geometry>(self) -> Self::Output {
            match self.0.stipulation.has_defence() {
                true => duel::solve::<G>(self.0, self.1),
                false => help::solve::<G>(self.0, self.1),
            }
        }
    }

    let budget = Budget::new(should_stop);
    let report = request.position.board().dispatch(Solve(request, &budget))?;
    Ok(Report { nodes: budget.nodes(), ..report })
}
