//! Solves lines of `FEN stip "h#3";` from standard input, without the rest of deepmate.
//!
//! Arguments: the seconds for each problem, and the threads. For each line it prints the line,
//! the number of solutions, whether they are all, the nodes, the seconds and the solutions.

use std::{
    error::Error,
    time::{Duration, Instant},
};

use deepmate_board::{Board, Position, Rules};
use deepmate_model::{Control, Problem};
use deepmate_stipulations::Solver;

struct Deadline(Instant);

impl Control for Deadline {
    fn should_stop(&self, _: u64) -> bool {
        Instant::now() > self.0
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |index, default: &str| std::env::args().nth(index).unwrap_or(default.into());
    let time = Duration::from_secs_f64(argument(1, "10").parse()?);
    for line in std::io::stdin().lines() {
        let line = line?;
        let (fen, rest) = line.split_once(" stip \"").ok_or("a line has no stipulation")?;
        let stipulation = rest.split('"').next().unwrap_or_default().parse()?;
        let position = Position::from_fen(fen, Board::Standard)?;
        let problem =
            Problem { stipulation: Some(stipulation), ..Problem::new(position, Rules::Problem) };
        let (started, threads) = (Instant::now(), argument(2, "1").parse()?);
        let answer = Solver::new(256).solve(&problem, &[], threads, &Deadline(started + time));
        let (seconds, found) =
            (started.elapsed().as_secs_f64(), answer.stipulated().ok_or("a direct mate")?);
        let lines: Vec<_> =
            found.solutions().iter().map(|it| position.uci_line(it).join(" ")).collect();
        let (count, complete, nodes) = (lines.len(), found.complete, answer.nodes);
        println!("{line}\t{count}\t{complete}\t{nodes}\t{seconds:.4}\t{}", lines.join(","));
    }
    Ok(())
}
