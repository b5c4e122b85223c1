//! What the page's form asks for.

use std::{str::FromStr, time::Duration};

use deepmate_board::{Board, Fen, FenError, Game, Rules};
use deepmate_formats::input::{Language, MOST_PLIES};
use deepmate_model::{Distance, Goal, MAX_MATE, Problem, hint::Hint};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::local::LocalTask;

/// Of a file.
pub(super) const MOST_POSITIONS: usize = 1000;
const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// As they were typed. An empty field means the default.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Fields {
    fen: String,
    moves: String,
    board: String,
    rules: String,
    pub goal: String,
    /// Without its length, which is `mate`: `h#`.
    stipulation: String,
    /// How many solutions a sound problem has.
    pub intended: String,
    mate: String,
    time: String,
    hint: String,
    /// Of the piece letters in `moves` and `hint`.
    language: String,
}

pub(super) struct Form {
    pub problem: Problem,
    pub hint: Hint,
    /// `None` for a direct mate.
    stipulation: Option<String>,
    is_test: bool,
    intended: usize,
    pub time: Option<Duration>,
    pub warnings: Vec<String>,
}

impl Fields {
    /// The fields that ask for this problem.
    pub fn of(problem: &Problem, stipulation: Option<&str>) -> Fields {
        let game = &problem.game;
        let (stipulation, mate) = match stipulation {
            Some(text) => {
                let (kind, length) = text.split_at(text.rfind(['#', '=']).map_or(0, |at| at + 1));
                (kind.into(), length.into())
            }
            None => {
                (String::new(), problem.limit.map(|limit| limit.to_string()).unwrap_or_default())
            }
        };
        let is_usual = problem.rules == usual_rules(game);
        Fields {
            fen: game.start_fen(),
            moves: game.start().san_line(game.moves()).join(" "),
            board: game.position().board().to_string(),
            rules: if is_usual { String::new() } else { problem.rules.to_string() },
            stipulation,
            mate,
            ..Fields::default()
        }
    }
}

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    serde_json::from_slice(body).map_err(|error| format!("unreadable form: {error}"))
}

impl Form {
    pub fn read(body: &[u8]) -> Result<Form, String> {
        Form::of(parse(body)?)
    }

    pub fn read_many(body: &[u8]) -> Result<Vec<Form>, String> {
        let all: Vec<Fields> = parse(body)?;
        if all.len() > MOST_POSITIONS {
            return Err(format!("the page takes at most {MOST_POSITIONS} positions at once"));
        }
        let read = |(number, fields)| {
            Form::of(fields).map_err(|cause| format!("position {number}: {cause}"))
        };
        (1..).zip(all).map(read).collect()
    }

    /// Whether the cluster cannot do it.
    pub fn is_local(&self) -> bool {
        self.is_test || self.stipulation.is_some()
    }

    pub fn task(&self) -> LocalTask {
        let (problem, stipulation) = (self.problem.clone(), self.stipulation.clone());
        LocalTask { problem, stipulation, intended: self.intended, time: self.time }
    }

    fn of(mut fields: Fields) -> Result<Form, String> {
        if let Some(language) = named::<Language>("language", &fields.language)? {
            fields.moves = language.translate(&fields.moves);
            fields.hint = language.translate(&fields.hint);
        }
        let board = filled(&fields.board).map_or(Ok(Board::Standard), str::parse)?;
        let mut fen = Fen::parse(&fields.fen, board).map_err(|error| match error {
            FenError::NeedsMiniBoard => "the FEN has 3 ranks: choose the 3x3 board".into(),
            error => error.to_string(),
        })?;
        if filled(&fields.mate).is_some() {
            fen.assume_castling();
        }
        let mut game = fen.game();
        // Move numbers may stand alone or before their move: `1. e4 1...e5`.
        let words = fields.moves.split_whitespace().filter_map(|word| word.rsplit('.').next());
        for (number, word) in (1..).zip(words.filter(|word| !word.is_empty())) {
            if number > MOST_PLIES {
                return Err(format!("the game is longer than {MOST_PLIES} half-moves"));
            }
            game.push_text(word).map_err(|error| format!("half-move {number}: {error}"))?;
        }
        let rules = filled(&fields.rules).map_or(Ok(usual_rules(&game)), str::parse)?;
        let mut problem = Problem::new(game, rules);
        let stipulation = match (filled(&fields.stipulation), filled(&fields.mate)) {
            (Some(kind), Some(length)) => Some(format!("{kind}{length}")),
            (Some(_), None) => Err("this stipulation needs its number of moves")?,
            (None, length) => {
                problem.limit = length.map(limit).transpose()?;
                None
            }
        };
        problem.goal = match filled(&fields.goal) {
            None | Some("shortest") => Goal::Shortest,
            Some("any") => Goal::Any,
            Some("all-keys" | "test") => Goal::AllKeys,
            Some(text) => {
                Err(format!("unknown goal {text:?}: use shortest, any, all-keys or test"))?
            }
        };
        let intended = filled(&fields.intended).map_or(Ok(1), intended)?;
        let time = filled(&fields.time).map(time).transpose()?;
        let warnings = fen.warnings.iter().map(ToString::to_string).collect();
        let is_test = filled(&fields.goal) == Some("test");
        let hint =
            filled(&fields.hint).map(|text| deepmate_formats::hint::read(&problem.game, text));
        let hint = hint.transpose().map_err(|cause| format!("the hint: {cause}"))?;
        if hint.is_some() && (is_test || stipulation.is_some()) {
            return Err("a hint is for a direct mate, without the composer's test".into());
        }
        Ok(Form {
            problem,
            hint: hint.unwrap_or_default(),
            stipulation,
            is_test,
            intended,
            time,
            warnings,
        })
    }
}

pub(super) fn usual_rules(game: &Game) -> Rules {
    if game.moves().is_empty() { Rules::Problem } else { Rules::Game }
}

fn filled(field: &str) -> Option<&str> {
    Some(field.trim()).filter(|text| !text.is_empty())
}

/// The language or the encoding that a field names, if it is filled.
pub(super) fn named<T: FromStr<Err = String>>(
    kind: &str,
    field: &str,
) -> Result<Option<T>, String> {
    let read =
        |name: &str| name.parse().map_err(|advice| format!("unknown {kind} {name:?}: {advice}"));
    filled(field).map(read).transpose()
}

fn limit(text: &str) -> Result<Distance, String> {
    let limit = text.parse().ok().filter(|limit| (1..=MAX_MATE).contains(limit));
    limit.ok_or_else(|| format!("the limit is {text:?}, but must be 1 to {MAX_MATE} moves"))
}

fn intended(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.ok_or_else(|| {
        format!("the intended solutions are {text:?}, but must be a number above zero")
    })
}

/// A bare number is seconds.
fn time(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(text).ok());
    time.filter(|time| (Duration::from_millis(1)..=LONGEST_TIME).contains(time)).ok_or_else(|| {
        format!("the time is {text:?}, but must be like 500ms, 10s or 2h, and at most a year")
    })
}
