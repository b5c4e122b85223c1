//! Python's arguments as the library's options, limits and problems.

use std::{str::FromStr, time::Duration};

use deepmate::{Limits, Options, Problem};
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyBool, PyDict, PyString},
};

use crate::error::{bad_input, raise};

pub type Value<'a, 'py> = &'a Bound<'py, PyAny>;

/// What is asked of each position, and within what limits.
#[pyclass(frozen, module = "deepmate._native")]
#[derive(Clone)]
pub struct Question {
    pub options: Options,
    pub limits: Limits,
    /// They follow a board's own moves.
    moves: Option<String>,
}

#[pymethods]
impl Question {
    #[new]
    fn new(
        mate: Option<Value>,
        time: Option<Value>,
        nodes: Option<Value>,
        keywords: &Bound<PyDict>,
    ) -> PyResult<Question> {
        let mate = mate.map(|mate| number("mate", mate)).transpose()?;
        let (mut options, mut moves) = (mate.into_iter().fold(Options::new(), Options::mate), None);
        for (name, value) in keywords {
            let (name, value) = (name.cast::<PyString>()?.to_str()?, &value);
            options = match name {
                "goal" | "rules" | "board" | "pgn_moves" | "strict" | "moves" | "first"
                | "hint" | "solution" | "stip" | "post_key" | "intended" | "refutations"
                | "language" | "encoding" | "test" | "certify"
                    if value.is_none() =>
                {
                    continue;
                }
                "goal" => options.goal(choice(name, value)?),
                "rules" => options.rules(choice(name, value)?),
                "board" => options.board(choice(name, value)?),
                "pgn_moves" => options.pgn_moves(choice(name, value)?),
                "stip" => options.stipulation(text(name, value)?).map_err(raise)?,
                "language" => options.language(text(name, value)?).map_err(raise)?,
                "encoding" => options.encoding(text(name, value)?).map_err(raise)?,
                "post_key" => options.post_key(value.is_truthy()?),
                "intended" => options.intended(number(name, value)?),
                "refutations" if value.eq(0)? => options.refutations(0),
                "refutations" => options.refutations(number(name, value)?),
                "test" => options.test(value.is_truthy()?),
                "certify" => options.certify(value.is_truthy()?),
                "strict" => options.strict(value.is_truthy()?),
                "moves" => options.moves(&*moves.insert(line(name, value)?)),
                "first" => options.first(line(name, value)?),
                "hint" => options.hint(line(name, value)?),
                "solution" => options.solution(line(name, value)?),
                _ => return Err(PyTypeError::new_err(format!("there is no option {name:?}"))),
            };
        }
        Ok(Question { options, limits: limits(time, nodes)?, moves })
    }
}

impl Question {
    /// A string, or anything that behaves as a `chess.Board`.
    pub fn of(&self, position: Value) -> PyResult<deepmate::Result<Problem>> {
        if let Ok(text) = position.cast::<PyString>() {
            return Ok(Problem::with(&text.to_string_lossy(), &self.options));
        }
        if !position.hasattr("move_stack")? {
            return Err(wrong_type("a position", "a FEN or a chess.Board", position));
        }
        let variant = position.getattr_opt("uci_variant")?.map(|name| name.to_string());
        if let Some(variant) = variant.filter(|name| name != "chess") {
            return Err(bad_input(format!("the variant {variant} is not supported")));
        }
        if position.getattr_opt("chess960")?.map(|flag| flag.is_truthy()).transpose()? == Some(true)
        {
            return Err(bad_input("Chess960 is not supported".into()));
        }
        let history = line("move_stack", &position.getattr("move_stack")?)?;
        let fen = |board: Value| board.call_method0("fen")?.extract::<String>();
        if history.is_empty() {
            return Ok(Problem::with(&fen(position)?, &self.options));
        }
        let start = fen(&position.call_method0("root")?)?;
        // A board can be changed behind the back of its moves, as by `board.turn = BLACK`.
        let end = Problem::with(&start, &Options::new().moves(&history));
        let men_and_turn = |fen: &str| fen.split(' ').take(3).collect::<Vec<_>>().join(" ");
        if let Ok(end) = end
            && men_and_turn(&end.fen()) != men_and_turn(&fen(position)?)
        {
            let cause = "the board's moves do not lead to its position: give board.fen() instead";
            return Err(bad_input(cause.into()));
        }
        let moves = format!("{history} {}", self.moves.as_deref().unwrap_or_default());
        Ok(Problem::with(&start, &self.options.clone().moves(moves)))
    }
}

pub fn limits(time: Option<Value>, nodes: Option<Value>) -> PyResult<Limits> {
    let nodes = nodes.map(|nodes| number("nodes", nodes)).transpose()?;
    Ok(Limits::none().time(time.map(duration).transpose()?).nodes(nodes))
}

fn duration(time: Value) -> PyResult<Duration> {
    let seconds = time.extract::<f64>().or_else(|_| time.call_method0("total_seconds")?.extract());
    let seconds: f64 = seconds.map_err(|_| wrong_type("time", "seconds or a timedelta", time))?;
    if seconds > 0.0 {
        Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    } else {
        Err(bad_input(format!("time is {seconds}, but must be above zero, or None")))
    }
}

/// A whole number above zero, which may be a float, as `1e6` and pandas's columns are.
pub fn number<T: TryFrom<u64>>(name: &str, value: Value) -> PyResult<T> {
    let number = value.extract::<f64>().ok().filter(|_| !value.is_instance_of::<PyBool>());
    let number = number.ok_or_else(|| wrong_type(name, "a number", value))?;
    if number < 1.0 || number.fract() != 0.0 {
        return Err(bad_input(format!("{name} is {value}, but must be a whole number above zero")));
    }
    T::try_from(number as u64)
        .map_err(|_| bad_input(format!("{name} is {value}, which is too large")))
}

pub fn choice<T: FromStr + strum::VariantNames>(name: &str, value: Value) -> PyResult<T> {
    let word = value.extract::<&str>().ok().filter(|word| T::VARIANTS.contains(word));
    let found = word.and_then(|word| word.parse().ok());
    let words = || T::VARIANTS.join("', '");
    found.ok_or_else(|| bad_input(format!("{name} is {value:?}, but must be one of '{}'", words())))
}

fn text<'a>(name: &str, value: Value<'a, '_>) -> PyResult<&'a str> {
    value.extract().map_err(|_| wrong_type(name, "a string", value))
}

/// Text, or moves one by one as strings or `chess.Move`s.
fn line(name: &str, value: Value) -> PyResult<String> {
    if value.is_instance_of::<PyString>() || value.hasattr("uci")? {
        return Ok(value.to_string());
    }
    let moves =
        value.try_iter().map_err(|_| wrong_type(name, "a string or a list of moves", value))?;
    Ok(moves.map(|m| Ok(m?.to_string())).collect::<PyResult<Vec<_>>>()?.join(" "))
}

fn wrong_type(name: &str, wanted: &str, value: Value) -> PyErr {
    let given = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("{name} must be {wanted}, not {given}"))
}
