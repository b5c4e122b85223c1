//! Solves lines of `FEN stip "h#3";` from standard input, without the rest of deepmate.
//!
//! Arguments: the seconds for each problem, and the threads. For each line it prints the line,
//! the number of solutions, whether they are all, the nodes, the seconds and the solutions.

use std::{
    error::Error,
    time::{Duration, Instant},
};

use deepmate_board::{Board, Position};
use deepmate_stipulations::{Request, solve};

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |index, default: &str| std::env::args().nth(index).unwrap_or(default.into());
    let time = Duration::from_secs_f64(argument(1, "10").parse()?);
    for line in std::io::stdin().lines() {
        let line = line?;
        let (fen, rest) = line.split_once(" stip \"").ok_or("a line has no stipulation")?;
        let stipulation = rest.split('"').next().unwrap_or_default().parse()?;
        let position = Position::from_fen(fen, Board::Standard)?;
        let mut request = Request::new(position, stipulation);
        request.threads = argument(2, "1").parse()?;
        let started = Instant::now();
        let report = solve(&request, &|_| started.elapsed() > time)?;
        let seconds = started.elapsed().as_secs_f64();
        let lines: Vec<_> =
            report.analysis.solutions().iter().map(|it| position.uci_line(it).join(" ")).collect();
        let (count, complete, nodes) = (lines.len(), report.analysis.complete, report.nodes);
        println!("{line}\t{count}\t{complete}\t{nodes}\t{seconds:.4}\t{}", lines.join(","));
    }
    Ok(())
}
