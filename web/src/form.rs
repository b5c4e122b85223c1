//! What the page's form asks for.

use std::time::Duration;

use deepmate_api::{Board, Goal, Limits, MAX_MATE, Options, Problem, Rules};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::refusal::Refusal;

/// Of a file.
pub(crate) const MOST_POSITIONS: usize = 1000;
const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// As they were typed. An empty field means the default.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Fields {
    fen: String,
    moves: String,
    board: String,
    rules: String,
    goal: String,
    /// Without its length, which is `mate`: `h#`.
    stipulation: String,
    /// How many solutions a sound problem has.
    intended: String,
    mate: String,
    time: String,
    hint: String,
    /// To be audited.
    solution: String,
    /// Of the piece letters in the moves of the other fields.
    language: String,
}

impl Fields {
    /// The fields that ask for this problem.
    pub fn of(problem: &Problem) -> Fields {
        let ((fen, moves), text) = (problem.history(), problem.stipulation());
        let (stipulation, mate) = match &text {
            Some(text) => text.split_at(text.rfind(['#', '=']).map_or(0, |at| at + 1)),
            None => ("", &*problem.limit().map(|limit| limit.to_string()).unwrap_or_default()),
        };
        let usual_rules =
            if moves.is_empty() || text.is_some() { Rules::Problem } else { Rules::Game };
        let unless = |is_usual: bool, value: &dyn ToString| {
            if is_usual { String::new() } else { value.to_string() }
        };
        Fields {
            fen,
            moves: moves.join(" "),
            board: problem.board().to_string(),
            rules: unless(problem.rules() == usual_rules, &problem.rules()),
            goal: match problem.goal() {
                Goal::AllKeys if problem.has_test() => "test",
                Goal::AllKeys => "all-keys",
                Goal::Any => "any",
                _ => "",
            }
            .into(),
            stipulation: stipulation.into(),
            intended: unless(problem.intended() == 1, &problem.intended()),
            mate: mate.into(),
            solution: unless(text.is_some(), &problem.solution().unwrap_or_default().join(" ")),
            ..Fields::default()
        }
    }

    /// The same for a problem of a file. If that wants every key, it is a composer's.
    pub fn of_entry(problem: &Problem) -> Fields {
        let mut fields = Fields::of(problem);
        if problem.goal() == Goal::AllKeys {
            fields.goal = "test".into();
        }
        fields
    }

    /// The shortest mate after some moves of a game.
    pub fn of_game(fen: &str, moves: &str) -> Fields {
        let (board, rules) = (Board::Standard.to_string(), Rules::Game.to_string());
        Fields { fen: fen.into(), moves: moves.into(), board, rules, ..Fields::default() }
    }

    /// Its problem, and its time.
    pub fn read(&self, wants_proof: bool) -> Result<(Problem, Option<Duration>), Refusal> {
        let board = filled(&self.board).map_or(Ok(Board::Standard), str::parse)?;
        if board == Board::Standard && self.fen.split('/').count() == 3 {
            return Err("the FEN has 3 ranks: choose the 3x3 board".to_owned().into());
        }
        let mut options = Options::new().board(board).proof(wants_proof);
        options = match (filled(&self.stipulation), filled(&self.mate)) {
            (Some(kind), Some(length)) => options.stipulation(&format!("{kind}{length}"))?,
            (Some(_), None) => Err("this stipulation needs its number of moves".to_owned())?,
            (None, Some(length)) => options.mate(limit(length)?),
            (None, None) => options,
        };
        options = match filled(&self.goal) {
            _ if filled(&self.stipulation).is_some() => options.test(true),
            None => options,
            Some("test") => options.test(true),
            Some(text) => options.goal(text.parse().map_err(|_| {
                format!("unknown goal {text:?}: use shortest, any, all-keys or test")
            })?),
        };
        options = filled(&self.language).into_iter().try_fold(options, Options::language)?;
        if let Some(rules) = filled(&self.rules) {
            options = options.rules(rules.parse()?);
        }
        if let Some(count) = filled(&self.intended) {
            options = options.intended(intended(count)?);
        }
        options = filled(&self.moves).into_iter().fold(options, Options::moves);
        options = filled(&self.hint).into_iter().fold(options, Options::hint);
        options = filled(&self.solution).into_iter().fold(options, Options::solution);
        Ok((Problem::with(&self.fen, &options)?, filled(&self.time).map(time).transpose()?))
    }
}

pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    serde_json::from_slice(body).map_err(|error| format!("unreadable form: {error}"))
}

/// The problem of a form, and its time.
pub(crate) fn read(body: &[u8], wants_proof: bool) -> Result<(Problem, Option<Duration>), Refusal> {
    parse::<Fields>(body)?.read(wants_proof)
}

pub(crate) fn read_many(
    body: &[u8],
    wants_proof: bool,
) -> Result<Vec<(Problem, Option<Duration>)>, Refusal> {
    let all: Vec<Fields> = parse(body)?;
    if all.len() > MOST_POSITIONS {
        return Err(format!("the page takes at most {MOST_POSITIONS} positions at once").into());
    }
    let read = |(fields, number): (&Fields, usize)| {
        let placed = |Refusal(status, why)| Refusal(status, format!("position {number}: {why}"));
        fields.read(wants_proof).map_err(placed)
    };
    all.iter().zip(1..).map(read).collect()
}

pub(crate) fn filled(field: &str) -> Option<&str> {
    Some(field.trim()).filter(|text| !text.is_empty())
}

pub(crate) fn limit(text: &str) -> Result<u16, String> {
    let limit = text.parse().ok().filter(|limit| (1..=MAX_MATE).contains(limit));
    limit.ok_or_else(|| format!("the limit is {text:?}, but must be 1 to {MAX_MATE} moves"))
}

fn intended(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.ok_or_else(|| {
        format!("the intended solutions are {text:?}, but must be a number above zero")
    })
}

fn time(text: &str) -> Result<Duration, String> {
    let time = Limits::parse_time(text)
        .filter(|time| (Duration::from_millis(1)..=LONGEST_TIME).contains(time));
    time.ok_or_else(|| {
        format!("the time is {text:?}, but must be like 500ms, 10s or 2h, and at most a year")
    })
}
