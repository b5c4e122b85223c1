//! The small changes that mend a cooked or dualled problem.

use std::time::Duration;

use deepmate_api::{Limits, Repair, Solver};
use serde_json::{Value, json};

use crate::{form, refusal::Refusal};

const MOST_SHOWN: usize = 60;

/// The body is a form, whose time counts unless it is above `longest`.
pub(crate) fn repairs(solver: &Solver, body: &[u8], longest: Duration) -> Result<Value, Refusal> {
    let (problem, time) = form::read(body, false)?;
    let repairs =
        solver.repair(&problem, &Limits::none().time(time.unwrap_or(longest).min(longest)))?;
    let version = |it: &Repair| json!({ "fen": it.fen, "text": it.to_string(), "line": it.line });
    Ok(json!({
        "shown": Vec::from_iter(repairs.found.iter().take(MOST_SHOWN).map(version)), "found": repairs.found.len(),
        "versions": repairs.versions, "tested": repairs.tested, "complete": repairs.complete,
    }))
}
