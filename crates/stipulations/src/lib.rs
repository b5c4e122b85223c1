//! Helpmates, selfmates, reflexmates, stalemates and series movers, with orthodox men.
//!
//! ```
//! use deepmate_board::{Board, Position};
//! use deepmate_stipulations::{Request, solve};
//!
//! let position = Position::from_fen("k7/8/1K6/8/8/8/8/2R5 b - -", Board::Standard)?;
//! let report = solve(&Request::new(position, "h=1".parse()?), &|_nodes| false)?;
//! assert!(report.analysis.complete && report.analysis.lines.is_empty());
//! let report = solve(&Request::new(position, "h#2".parse()?), &|_nodes| false)?;
//! assert_eq!(position.uci_line(&report.analysis.lines[0])[0], "a8b8");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every search is exhaustive, and has no draw rules, as in problem chess.

mod budget;
mod duel;
mod help;
mod kernels;
mod mating_net;
mod memory;
mod request;
mod table;

use std::io;

use budget::Budget;
use deepmate_board::{Geometry, WithGeometry};
use deepmate_model::analysis::{Analysis, Oracle};
pub use request::{MOST_SOLUTIONS, Request};

#[derive(Clone, Debug)]
pub struct Report {
    pub analysis: Analysis,
    pub nodes: u64,
}

/// Works out the variations of a problem with a defence, on the search that found its keys.
pub type Grow<'a> = &'a mut dyn FnMut(&mut dyn Oracle, &mut Analysis);

/// Finds every solution. Each thread calls `should_stop` a few thousand times a second, with the
/// nodes searched so far. The only error is that the table's memory cannot be reserved.
pub fn solve(request: &Request, should_stop: &(dyn Fn(u64) -> bool + Sync)) -> io::Result<Report> {
    solve_and_grow(request, should_stop, &mut |_, _| {})
}

/// The same, and then calls `grow` if the problem has a defence.
pub fn solve_and_grow(
    request: &Request,
    should_stop: &(dyn Fn(u64) -> bool + Sync),
    grow: Grow,
) -> io::Result<Report> {
    struct Solve<'a>(&'a Request, &'a Budget<'a>, Grow<'a>);

    impl WithGeometry for Solve<'_> {
        type Output = io::Result<Analysis>;

        fn run<G: Geometry>(self) -> Self::Output {
            match self.0.stipulation.has_defence() {
                true => duel::solve::<G>(self.0, self.1, self.2),
                false => help::solve::<G>(self.0, self.1),
            }
        }
    }

    let budget = Budget::new(should_stop);
    let analysis = request.position.board().dispatch(Solve(request, &budget, grow))?;
    Ok(Report { analysis, nodes: budget.nodes() })
}
