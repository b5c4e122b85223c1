//! Results, whose fields become Python objects only when they are read.

use std::sync::Arc;

use deepmate::{Cancel, Engine, Limits, Pieces, Progress, ScannedGame, Tree, Verdict};
use pyo3::{
    IntoPyObjectExt,
    exceptions::PyAttributeError,
    prelude::*,
    types::{IntoPyDict, PyDict},
};

use crate::{
    arguments::{choice, limits},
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

    fn proof(&self, py: Python, time: Option<&Bound<PyAny>>) -> PyResult<String> {
        interruptible(py, limits(time, None)?, None, &self.engine, |limits, tick| {
            self.engine.prove_with_progress(&self.answer, limits, tick)
        })
    }

    fn tree<'py>(
        &self,
        py: Python<'py>,
        time: Option<&Bound<PyAny>>,
        pieces: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let pieces = choice(
            "pieces",
            pieces,
            &[
                ("S", Pieces::S),
                ("N", Pieces::N),
                ("german", Pieces::German),
                ("french", Pieces::French),
                ("figurines", Pieces::Figurines),
            ],
        )?;
        let tree: Tree =
            interruptible(py, limits(time, None)?, None, &self.engine, |limits, tick| {
                self.engine.tree_with_progress(&self.answer, limits, tick)
            })?;
        let texts = [("text", tree.to_string()), ("pgn", tree.to_pgn()), ("html", tree.to_html())];
        let fields = texts.into_py_dict(py)?;
        fields.set_item("magazine", tree.to_magazine(pieces))?;
        fields.set_item("json", tree.to_json())?;
        fields.set_item("sound", tree.sound)?;
        fields.set_item("duals", tree.duals)?;
        fields.set_item("complete", tree.complete)?;
        fields.set_item("statement", tree.statement())?;
        Ok(fields)
    }
}

#[pyfunction]
pub fn verify<'py>(py: Python<'py>, proof: &[u8]) -> PyResult<Bound<'py, PyDict>> {
    let verified = py.detach(|| deepmate::verify(proof)).map_err(raise)?;
    let fields =
        [("shortest", verified.shortest()), ("only_key", verified.only_key())].into_py_dict(py)?;
    fields.set_item("fen", verified.fen)?;
    fields.set_item("start", verified.start)?;
    fields.set_item("moves", verified.moves)?;
    fields.set_item("rules", verified.rules.to_string())?;
    fields.set_item("verdict", verified.verdict.to_string())?;
    fields.set_item("mate", (verified.verdict != Verdict::NoMate).then_some(verified.mate))?;
    fields.set_item("at_least", verified.at_least)?;
    fields.set_item("keys", verified.keys)?;
    fields.set_item("keys_within", verified.keys_within)?;
    Ok(fields)
}

pub fn game<'py>(py: Python<'py>, game: &ScannedGame) -> PyResult<Bound<'py, PyDict>> {
    let texts = [("text", game.to_string()), ("pgn", game.to_pgn()), ("findings", game.to_json())];
    let fields = texts.into_py_dict(py)?;
    fields.set_item("number", game.number)?;
    fields.set_item("line", game.line)?;
    fields.set_item("tags", game.tags.iter().cloned().into_py_dict(py)?)?;
    fields.set_item("undecided", game.undecided)?;
    fields.set_item("warnings", &game.warnings)?;
    fields.set_item(
        "error",
        game.error.as_ref().map(|cause| format!("line {}: {cause}", game.line)),
    )?;
    fields.set_item(
        "puzzles",
        game.puzzles.iter().map(|puzzle| puzzle.to_csv()).collect::<String>(),
    )?;
    fields.set_item("header", deepmate::Puzzle::csv_header())?;
    Ok(fields)
}

/// Runs `work` without the GIL. At each tick Python handles its signals and `progress` is called:
/// an exception from either is raised once the search has stopped, and a true result only stops it.
pub fn interruptible<T: Send>(
    py: Python,
    limits: Limits,
    progress: Option<&Py<PyAny>>,
    engine: &Arc<dyn Engine>,
    work: impl FnOnce(&Limits, &mut dyn FnMut(&Progress)) -> deepmate::Result<T> + Send,
) -> PyResult<T> {
    let should_stop = |py: Python, now: &Progress| {
        let Some(progress) = progress else { return Ok(false) };
        let best = now.best.clone().map(|answer| Answer { answer, engine: engine.clone() });
        progress.call1(py, (best, now.nodes, now.elapsed.as_secs_f64()))?.is_truthy(py)
    };
    watched(py, limits, should_stop, work)
}

/// The same for work whose ticks tell of anything.
pub fn watched<T: Send, P>(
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
