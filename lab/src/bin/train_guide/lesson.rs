//! What the search learned of one position's moves, and its line in the lessons file:
//! `problem;FEN;attacks;depth;move=label move=label ...`.

use std::{fmt, fs, path::Path};

use anyhow::{Context, Result};
use deepmate_board::{Board, Move, Position};
use deepmate_model::Distance;

#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    /// The attacker mates, by a proof of this size in bits.
    Mate(f32),
    /// No mate was found.
    NoMate,
    /// At least one of the defences with this label refutes.
    Suspect,
}

pub struct Lesson {
    /// The problem's line in the suite, which keeps related lessons on one side of the validation.
    pub problem: usize,
    pub position: Position,
    pub attacks: bool,
    /// The attacker's moves left after the move.
    pub depth: Distance,
    pub moves: Vec<(Move, Label)>,
}

impl fmt::Display for Lesson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{};{};{};{};", self.problem, self.position.epd(), self.attacks, self.depth)?;
        self.moves.iter().try_for_each(|(m, label)| match label {
            Label::Mate(size) => write!(f, "{m:?}={size:.2} "),
            Label::NoMate => write!(f, "{m:?}=- "),
            Label::Suspect => write!(f, "{m:?}=? "),
        })
    }
}

pub fn read(path: &Path) -> Result<Vec<Lesson>> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let numbered = text.lines().zip(1..);
    numbered
        .map(|(line, number)| parse(line).with_context(|| format!("{}:{number}", path.display())))
        .collect()
}

fn parse(line: &str) -> Result<Lesson> {
    let fields: Vec<&str> = line.split(';').collect();
    let [problem, fen, attacks, depth, moves] = fields[..] else {
        anyhow::bail!("a lesson has five fields")
    };
    let position = Position::from_fen(fen, Board::Standard)?;
    let labelled = |text: &str| {
        let (m, label) = text.split_once('=').context("a move has no label")?;
        let label = match label {
            "-" => Label::NoMate,
            "?" => Label::Suspect,
            size => Label::Mate(size.parse()?),
        };
        Ok((position.parse_move(m)?, label))
    };
    let moves = moves.split_whitespace().map(labelled).collect::<Result<_>>()?;
    Ok(Lesson {
        problem: problem.parse()?,
        position,
        attacks: attacks.parse()?,
        depth: depth.parse()?,
        moves,
    })
}
