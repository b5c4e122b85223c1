//! Suites of known mates: four FEN fields a line, then `bm #N;`.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use deepmate_board::{Board, Position, Rules};
use deepmate_model::{Distance, Goal, Node, Problem};

#[derive(Clone, Copy, Debug)]
pub struct KnownMate {
    pub position: Position,
    pub mate: Distance,
    /// Whether the side to move is the one that is mated.
    pub is_lost: bool,
}

impl KnownMate {
    pub fn root(&self) -> Node {
        Node::root(&self.position.into(), Rules::Problem, self.position.turn() ^ self.is_lost)
    }

    pub fn problem(&self, goal: Goal, limit: Option<Distance>) -> Problem {
        Problem { goal, limit, ..Problem::new(self.position, Rules::Problem) }
    }
}

pub fn read(path: &Path) -> Result<Vec<KnownMate>> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    lines
        .map(|(line, number)| parse(line).with_context(|| format!("{}:{number}", path.display())))
        .collect()
}

pub fn write(path: &Path, suite: &[KnownMate]) -> Result<()> {
    let line = |known: &KnownMate| {
        let sign = if known.is_lost { "-" } else { "" };
        format!("{} bm #{sign}{};\n", known.position.epd(), known.mate)
    };
    fs::write(path, suite.iter().map(line).collect::<String>())
        .with_context(|| format!("cannot write {}", path.display()))
}

fn parse(line: &str) -> Result<KnownMate> {
    let (fen, rest) = line.split_once("bm #").context("there is no `bm #N`")?;
    let mate: i16 = rest.split(';').next().unwrap_or(rest).trim().parse()?;
    let position = Position::from_fen(fen, Board::Standard)?;
    Ok(KnownMate { position, mate: mate.unsigned_abs(), is_lost: mate < 0 })
}
