//! Results, whose fields become Python objects only when they are read.

use std::sync::Arc;

use deepmate::{Cancel, Engine, Limits, Progress, Puzzle, ScannedGame};
use pyo3::{IntoPyObjectExt, exceptions::PyAttributeError, prelude::*, types::IntoPyDict};
use serde_json::json;

use crate::{
    arguments::{Value, choice, limits},
    error::raise,
};

#[pyclass(frozen, module = "deepmate._native")]
pub struct Answer {
    pub answer: deepmate::Answer,
    pub engine: Arc<dyn Engine>,
}

#[pymethods]
impl Answer {
    fn field(&self, py: Python, name: &str) -> PyResult<Py<PyAny>> {
        let (answer, problem) = (&self.answer, &self.answer.problem);
        match name {
            "verdict" => answer.verdict.to_string().into_py_any(py),
            "mate" => answer.mate.into_py_any(py),
            "longer_mate" => answer.longer_mate.into_py_any(py),
            "at_least" => answer.at_least.into_py_any(py),
            "shortest" => answer.shortest.into_py_any(py),
            "keys" => (&answer.keys).into_py_any(py),
            "all_keys" => answer.all_keys.into_py_any(py),
            "pv" => (&answer.pv).into_py_any(py),
            "san" => (&answer.san).into_py_any(py),
            "solutions" => (&answer.solutions).into_py_any(py),
            "complete" => answer.complete.into_py_any(py),
            "stip" => problem.stipulation().into_py_any(py),
            "stated" => answer.stated.map(|check| check.to_string()).into_py_any(py),
            "audit" => answer.audit.map(|audit| audit.to_string()).into_py_any(py),
            "notes" => (&answer.notes).into_py_any(py),
            "warnings" => (&answer.warnings).into_py_any(py),
            "stopped" => answer.stopped.into_py_any(py),
            "nodes" => answer.nodes.into_py_any(py),
            "seconds" => answer.elapsed.as_secs_f64().into_py_any(py),
            "fen" => problem.fen().into_py_any(py),
            "rules" => problem.rules().to_string().into_py_any(py),
            "id" => problem.id().into_py_any(py),
            "line" => problem.line().into_py_any(py),
            "fields" => problem.fields().into_py_dict(py)?.into_py_any(py),
            "headline" => answer.headline().into_py_any(py),
            "numbered_line" => answer.numbered_line().into_py_any(py),
            "error" => Ok(py.None()),
            "_text" => answer.to_string().into_py_any(py),
            "_json" => answer.to_json().into_py_any(py),
            _ => Err(PyAttributeError::new_err(format!("an Answer has no attribute '{name}'"))),
        }
    }

    fn proof(&self, py: Python, time: Option<Value>) -> PyResult<String> {
        interruptible(py, limits(time, None)?, never, |limits, tick| {
            self.engine.proof_of(&self.answer, limits, tick)
        })
    }

    /// In JSON: the fields of a `Tree`, and apart from them its details.
    fn tree(&self, py: Python, time: Option<Value>, pieces: Value) -> PyResult<(String, String)> {
        let pieces = choice("pieces", pieces)?;
        let tree = interruptible(py, limits(time, None)?, never, |limits, tick| {
            self.engine.tree_of(&self.answer, limits, tick)
        })?;
        let fields = json!({
            "sound": tree.sound, "duals": tree.duals, "complete": tree.complete, "statement": tree.statement(),
            "text": tree.to_string(), "magazine": tree.to_magazine(pieces), "pgn": tree.to_pgn(), "html": tree.to_html(),
        });
        Ok((fields.to_string(), tree.to_json()))
    }
}

/// Gives JSON.
#[pyfunction]
pub fn verify(py: Python, proof: &[u8]) -> PyResult<String> {
    Ok(py.detach(|| deepmate::verify(proof)).map_err(raise)?.json().to_string())
}

pub fn game(py: Python, game: ScannedGame) -> PyResult<Py<PyAny>> {
    let texts = [("text", game.to_string()), ("pgn", game.to_pgn()), ("findings", game.to_json())];
    let fields = texts.into_py_dict(py)?;
    fields.set_item("number", game.number)?;
    fields.set_item("line", game.line)?;
    fields.set_item("tags", game.tags.into_py_dict(py)?)?;
    fields.set_item("undecided", game.undecided)?;
    fields.set_item("warnings", game.warnings)?;
    fields.set_item("error", game.error.map(|cause| format!("line {}: {cause}", game.line)))?;
    fields.set_item("puzzles", game.puzzles.iter().map(Puzzle::to_csv).collect::<String>())?;
    fields.set_item("header", Puzzle::csv_header())?;
    fields.into_py_any(py)
}

fn never(_: Python, _: &Progress) -> PyResult<bool> {
    Ok(false)
}

/// Runs `work` without the GIL. At each tick Python handles its signals and `should_stop` is called:
/// an exception from either is raised once the search has stopped, and a true result only stops it.
pub fn interruptible<T: Send, P>(
    py: Python,
    limits: Limits,
    mut should_stop: impl FnMut(Python, &P) -> PyResult<bool> + Send,
    work: impl FnOnce(&Limits, &mut dyn FnMut(&P)) -> deepmate::Result<T> + Send,
) -> PyResult<T> {
    let (cancel, mut raised) = (Cancel::new(), None);
    let limits = limits.cancel(&cancel);
    let result = py.detach(|| {
        work(&limits, &mut |now| {
            let decide = |py: Python| py.check_signals().and_then(|()| should_stop(py, now));
            let decision = (!cancel.is_cancelled()).then(|| Python::attach(decide));
            if let Some(decision @ (Ok(true) | Err(_))) = decision {
                raised = decision.err();
                cancel.cancel();
            }
        })
    });
    raised.map_or_else(|| result.map_err(raise), Err)
}
