//! What the search learned of one position's moves, and its line in the lessons file:
//! `problem;FEN;attacks;depth;move=label move=label ...`.

use std::{
    fmt,
    fs::File,
    io::{self, Write},
    path::Path,
};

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
    /// The defence refutes, in a time of this many bits of microseconds. Beside it, a mate's
    /// number is a time too.
    Refutes(f32),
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
            Label::Refutes(time) => write!(f, "{m:?}=r{time:.2} "),
            Label::NoMate => write!(f, "{m:?}=- "),
            Label::Suspect => write!(f, "{m:?}=? "),
        })
    }
}

/// The lessons of all rounds, and the file that keeps them.
pub struct Lessons {
    pub all: Vec<Lesson>,
    file: File,
}

impl Lessons {
    pub fn open(path: &Path) -> Result<Lessons> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.with_context(|| format!("cannot open {}", path.display()))?;
        let numbered = |(line, number): (&str, usize)| {
            parse(line).with_context(|| format!("{}:{number}", path.display()))
        };
        let all =
            io::read_to_string(&file)?.lines().zip(1..).map(numbered).collect::<Result<_>>()?;
        Ok(Lessons { all, file })
    }

    /// In one write, so that a stop leaves whole lines.
    pub fn add(&mut self, new: Vec<Lesson>) -> Result<()> {
        let text: String = new.iter().map(|lesson| format!("{lesson}\n")).collect();
        self.all.extend(new);
        Ok(self.file.write_all(text.as_bytes())?)
    }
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
            _ => match label.strip_prefix('r') {
                Some(time) => Label::Refutes(time.parse()?),
                None => Label::Mate(label.parse()?),
            },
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
