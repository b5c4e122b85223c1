//! Answers as a person or a program reads them.

use std::{
    fmt::Display,
    io::{self, Write},
    time::Duration,
};

use deepmate_board::Position;
use deepmate_formats::{facts::side_name, forecast::Pace, input::Record, results::one_line};
use deepmate_model::{Answer, Problem};

/// Writes a line to stderr. A closed stderr is no reason to stop.
pub fn tell(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Where a record stands in its file.
pub fn label(record: &Record) -> String {
    match &record.id {
        id if record.line == 0 => id.as_deref().map_or("diagram".into(), |id| one_line(id).into()),
        Some(id) => format!("line {}, {}", record.line, one_line(id)),
        None => format!("line {}", record.line),
    }
}

/// The board with White at the bottom, in the position's own coordinates. Each line is ended.
pub fn diagram(position: &Position) -> String {
    let mut text = String::new();
    let mut files = String::new();
    for row in position.rows() {
        files.clear();
        for square in row {
            let label = position.label(square);
            if files.is_empty() {
                text.extend([' ', label.rank().char(), ' ']);
            }
            files.extend([' ', label.file().char()]);
            text.extend([' ', position.piece_at(square).map_or('.', |piece| piece.char())]);
        }
        text.push('\n');
    }
    format!("{text}   {files}\n")
}

/// The diagram and who is to move.
pub fn heading(problem: &Problem) -> String {
    let (board, mover) = (diagram(problem.game.position()), side_name(problem.mover()));
    format!("{board}\n{mover} to move, {} rules\n", problem.rules)
}

/// A line for each ply of the mate, such as `White  b7b8  mate in 4`. The move itself is counted.
pub fn play_out(problem: &Problem, answer: &Answer) -> Vec<String> {
    let describe = |(index, m): (usize, String)| {
        let (side, left) = (side_name(problem.mover() ^ (index % 2 == 1)), answer.pv.len() - index);
        let bound = if answer.is_shortest() || left <= 2 { "" } else { "at most " };
        let fate = if left % 2 == 1 { "mate" } else { "mated" };
        format!("{side}  {m:5} {fate} in {bound}{}", left.div_ceil(2))
    };
    problem.game.position().uci_line(&answer.pv).into_iter().enumerate().map(describe).collect()
}

/// `1.2M nodes in 0.310 s`.
pub fn effort(nodes: u64, elapsed: Duration) -> String {
    format!("{} nodes in {:.3} s", count(nodes), elapsed.as_secs_f64())
}

/// `, 12.3M/s`, or nothing before the first node.
pub fn speed(pace: &Pace) -> String {
    pace.speed().map(|speed| format!(", {}/s", count(speed as u64))).unwrap_or_default()
}

pub fn count(nodes: u64) -> String {
    match nodes {
        0..1_000_000 => nodes.to_string(),
        1_000_000..1_000_000_000 => format!("{:.1}M", nodes as f64 / 1e6),
        _ => format!("{:.2}G", nodes as f64 / 1e9),
    }
}
