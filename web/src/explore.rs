//! The position on the board, with what is known of each legal move.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use deepmate_api::{Exploration, Limits, Problem, Solver};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    form::{self, Fields},
    line,
    refusal::Refusal,
};

/// For one request. It is counted in nodes, so that an endgame table that is begun gets finished.
const NODES: u64 = 300_000;
const LONGEST_TIME: Duration = Duration::from_secs(10);
const MOST_KEPT: usize = 16;
const MOST_PLIES: usize = 1000;

/// Moves are in UCI notation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asked {
    form: Fields,
    solution: Vec<String>,
    line: Vec<String>,
    /// How much of the line is on the board.
    ply: usize,
}

impl Asked {
    fn read(body: &[u8]) -> Result<(Asked, Problem, Exploration), Refusal> {
        let asked: Asked = form::parse(body)?;
        if asked.line.len().max(asked.solution.len()) > MOST_PLIES {
            return Err(format!("a line may have at most {MOST_PLIES} half-moves").into());
        }
        let played = asked.line.get(..asked.ply).ok_or("the line is not so long".to_owned())?;
        let problem = asked.form.read(false)?.0;
        let exploration = Exploration::new(&problem, &asked.solution, played)?;
        Ok((asked, problem, exploration))
    }
}

fn view(exploration: &Exploration) -> Value {
    json!({
        "headline": exploration.headline(), "succeeds": exploration.succeeds(), "moves": exploration.moves(),
        "is_defenders_turn": exploration.is_defenders_turn(), "is_open": exploration.is_open(),
        "fen": exploration.diagram().fen(),
    })
}

/// With the steps of the whole line.
pub(crate) fn unsearched(body: &[u8]) -> Result<Value, Refusal> {
    let (asked, problem, exploration) = Asked::read(body)?;
    let mut view = view(&exploration);
    view["steps"] = line::of(&problem, &asked.line);
    Ok(view)
}

/// The latest explorations, each with the request that it goes on at.
#[derive(Default)]
pub(crate) struct Recent(Mutex<VecDeque<(Vec<u8>, Exploration)>>);

impl Recent {
    /// Requests take turns, so a server spends one thread on them.
    pub fn search(&self, solver: &Solver, body: &[u8]) -> Result<Value, Refusal> {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = recent.iter().position(|(request, _)| request == body);
        let mut exploration = match kept.and_then(|index| recent.remove(index)) {
            Some((_, exploration)) => exploration,
            None => Asked::read(body)?.2,
        };
        solver.explore(&mut exploration, &Limits::none().nodes(NODES).time(LONGEST_TIME))?;
        let view = view(&exploration);
        recent.truncate(MOST_KEPT - 1);
        recent.push_front((body.into(), exploration));
        Ok(view)
    }
}
