//! An answer in the words and notation that every report and result file shares.

use std::{fmt::Write, time::Duration};

use deepmate_board::{Color, Game, Move};
use deepmate_model::{Answer, Distance, NEVER, Problem, Verdict, analysis::Analysis};
use serde::Serialize;

use crate::solution;

/// The version of the JSON, EPD, CSV and PGN results. Fields may be added within a version.
pub const RESULT_VERSION: u32 = 1;

/// Serialises to the fields of `--json`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Facts {
    /// The position that was solved, after any history. `None` if it could not be read.
    pub fen: Option<String>,
    pub verdict: &'static str,
    pub mate: Option<Distance>,
    /// `None` when there is no mate at all.
    pub at_least: Option<Distance>,
    pub shortest: bool,
    pub keys: Vec<String>,
    pub pv: Vec<String>,
    pub san: Vec<String>,
    pub nodes: u64,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub version: u32,
}

impl Facts {
    pub fn new(problem: &Problem, answer: &Answer, elapsed: Duration) -> Facts {
        let position = problem.game.position();
        Facts {
            fen: Some(problem.game.fen()),
            verdict: answer.verdict.name(),
            mate: answer.mate(),
            at_least: Some(answer.interval.at_least).filter(|&least| least != NEVER),
            shortest: answer.is_shortest(),
            keys: answer.keys.iter().map(|key| position.uci(key.first)).collect(),
            pv: position.uci_line(&answer.pv),
            san: position.san_line(&answer.pv),
            nodes: answer.nodes,
            seconds: seconds(elapsed),
            ending: match answer.verdict {
                Verdict::GameOver(ending) => Some(ending.to_string()),
                _ => None,
            },
            error: None,
            version: RESULT_VERSION,
        }
    }

    /// Under a stipulation other than direct mate. `keys` are the first moves of the solutions.
    pub fn of_analysis(analysis: &Analysis, nodes: u64, elapsed: Duration) -> Facts {
        let (line, mut keys) = (analysis.main_line(), Vec::new());
        for first in analysis.solutions().iter().map(|line| line[0]) {
            if !keys.contains(&first) {
                keys.push(first);
            }
        }
        Facts {
            fen: Some(analysis.game.fen()),
            verdict: analysis.verdict(),
            keys: keys.into_iter().map(|key| analysis.root().uci(key)).collect(),
            pv: solution::uci_line(analysis, &line),
            san: solution::san_line(analysis, &line),
            nodes,
            seconds: seconds(elapsed),
            version: RESULT_VERSION,
            ..Facts::default()
        }
    }

    /// The facts of bad input.
    pub fn error(cause: String) -> Facts {
        Facts { verdict: "error", error: Some(cause), version: RESULT_VERSION, ..Facts::default() }
    }
}

/// Finer figures would be written with an exponent.
fn seconds(elapsed: Duration) -> f64 {
    (elapsed.as_secs_f64() * 1e4).round() / 1e4
}

pub fn side_name(color: Color) -> &'static str {
    color.fold_wb("White", "Black")
}

/// Legal moves from the end of a game, in SAN with move numbers: `1. Ra6 bxa6 2. b7#`.
pub fn numbered_line(game: &Game, line: &[Move]) -> String {
    let (mut number, mut turn) = (game.move_number(), game.position().turn());
    let mut text = String::new();
    for san in game.position().san_line(line) {
        let written = match (turn, text.is_empty()) {
            (Color::White, true) => write!(text, "{number}. {san}"),
            (Color::White, false) => write!(text, " {number}. {san}"),
            (Color::Black, true) => write!(text, "{number}... {san}"),
            (Color::Black, false) => write!(text, " {san}"),
        };
        written.expect("a string takes any text");
        number = number.saturating_add((turn == Color::Black).into());
        turn = !turn;
    }
    text
}

/// The answer as a sentence without its full stop: `White mates in 2`.
pub fn headline(problem: &Problem, answer: &Answer) -> String {
    let mover = side_name(problem.mover());
    let (least, most) = (answer.interval.at_least, answer.interval.at_most);
    let length = match least {
        _ if least == most => most.to_string(),
        0 | 1 => format!("at most {most}"),
        _ => format!("at most {most}, and in no fewer than {least}"),
    };
    let sentence = match answer.verdict {
        Verdict::Mate => format!("{mover} mates in {length}"),
        Verdict::Mated => format!("{mover} is mated in {length}"),
        Verdict::NoMate if least == NEVER => format!("{mover} has no mate"),
        Verdict::NoMate => format!("{mover} has no mate in {}", problem.horizon()),
        Verdict::Unknown if least <= 1 => "No mate found yet".into(),
        Verdict::Unknown => {
            format!("No mate found yet; only a mate in {} or fewer is ruled out", least - 1)
        }
        Verdict::GameOver(ending) => format!("The game is over: {ending}"),
    };
    match first_moves(problem) {
        Some(choice) => format!("{sentence} (first move {choice})"),
        None => sentence,
    }
}

/// The first moves that the problem is held to, if it is: `Nf6+ or Nh6`.
pub fn first_moves(problem: &Problem) -> Option<String> {
    let moves = problem.first_moves.iter().map(|&m| problem.game.position().san(m));
    Some(moves.collect::<Vec<_>>().join(" or ")).filter(|choice| !choice.is_empty())
}
