//! The file of examples. Each is a line: `problem;FEN;attacks;depth;move=label move=label ...`.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result};
use deepmate_board::{Board, Move, Position};
use deepmate_model::example::{Example, Label};

/// The examples of all rounds, and the file that keeps them.
pub struct Examples {
    /// Each with its problem's line in the suite, which keeps related ones on one side of the validation.
    pub all: Vec<(usize, Example)>,
    file: File,
}

impl Examples {
    pub fn open(path: &Path) -> Result<Examples> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.with_context(|| format!("cannot open {}", path.display()))?;
        let numbered = |(line, number): (&str, usize)| {
            parse(line).with_context(|| format!("{}:{number}", path.display()))
        };
        let all =
            io::read_to_string(&file)?.lines().zip(1..).map(numbered).collect::<Result<_>>()?;
        Ok(Examples { all, file })
    }

    /// In one write, so that a stop leaves whole lines.
    pub fn add(&mut self, problem: usize, new: Vec<Example>) -> Result<()> {
        let text: String = new.iter().map(|example| line(problem, example)).collect();
        self.all.extend(new.into_iter().map(|example| (problem, example)));
        Ok(self.file.write_all(text.as_bytes())?)
    }
}

fn line(problem: usize, Example { position, attacks, depth, moves }: &Example) -> String {
    let labelled = |(m, label): &(Move, Label)| match label {
        Label::Mate(size) => format!("{m:?}={size} "),
        Label::Refutes(work) => format!("{m:?}=r{work} "),
        Label::NoMate => format!("{m:?}=- "),
        Label::Suspect => format!("{m:?}=? "),
    };
    let moves: String = moves.iter().map(labelled).collect();
    format!("{problem};{};{attacks};{depth};{moves}\n", position.epd())
}

fn parse(line: &str) -> Result<(usize, Example)> {
    let fields: Vec<&str> = line.split(';').collect();
    let [problem, fen, attacks, depth, moves] = fields[..] else {
        anyhow::bail!("an example has five fields")
    };
    let position = Position::from_fen(fen, Board::Standard)?;
    let labelled = |text: &str| {
        let (m, label) = text.split_once('=').context("a move has no label")?;
        let label = match label {
            "-" => Label::NoMate,
            "?" => Label::Suspect,
            _ => match label.strip_prefix('r') {
                Some(work) => Label::Refutes(work.parse()?),
                None => Label::Mate(label.parse()?),
            },
        };
        Ok((position.parse_move(m)?, label))
    };
    let moves = moves.split_whitespace().map(labelled).collect::<Result<_>>()?;
    let example = Example { position, attacks: attacks.parse()?, depth: depth.parse()?, moves };
    Ok((problem.parse()?, example))
}
