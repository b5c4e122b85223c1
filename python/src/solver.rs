//! The solver's calls, which release the GIL and stop on Ctrl-C.

use std::{
    iter,
    path::PathBuf,
    sync::{Arc, mpsc},
};

use deepmate::{Cancel, Limits, Progress, Reader, ScanOptions, Tables};
use pyo3::{IntoPyObjectExt, prelude::*, types::PyDict};

use crate::{
    answer::{self, Answer},
    arguments::{Question, limits, number},
    error::raise,
    positions::Positions,
    stream::Stream,
};

type Optional<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

#[pyclass(frozen, module = "deepmate._native")]
pub struct Solver(Arc<deepmate::Solver>);

#[pymethods]
impl Solver {
    /// A repeatable solver leaves no endgame tables in the user's cache for the next to find.
    #[new]
    fn new(
        threads: Optional,
        hash_mb: Optional,
        tables: Option<PathBuf>,
        is_repeatable: bool,
    ) -> PyResult<Solver> {
        let unnamed = if is_repeatable { Tables::Memory } else { Tables::Default };
        let mut builder = deepmate::Solver::builder()
            .threads(threads.map(|threads| number("threads", threads)).transpose()?)
            .tables(tables.map_or_else(|| Tables::from_environment(unnamed), Tables::named));
        if let Some(hash_mb) = hash_mb {
            builder = builder.hash_mb(number("hash_mb", hash_mb)?);
        }
        Ok(Solver(Arc::new(builder.build().map_err(raise)?)))
    }

    fn solve(
        &self,
        position: &Bound<PyAny>,
        options: &Bound<PyDict>,
        time: Optional,
        nodes: Optional,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Answer> {
        let problem = Question::new(options)?.of(position)?.map_err(raise)?;
        let (py, limits) = (position.py(), limits(time, nodes)?);
        let answer = interruptible(py, limits, progress.as_ref(), &self.0, |limits, tick| {
            self.0.solve_with_progress(&problem, limits, tick)
        })?;
        Ok(Answer { answer, solver: self.0.clone() })
    }

    fn solve_many(
        &self,
        positions: &Bound<PyAny>,
        options: &Bound<PyDict>,
        time: Optional,
        nodes: Optional,
    ) -> PyResult<Stream> {
        let (positions, faults) = Positions::new(positions, Question::new(options)?)?;
        let mut answers = self.0.solve_many(positions, &limits(time, nodes)?).map_err(raise)?;
        Ok(Stream::new(
            move |patience| answers.next_within(patience),
            self.wrap(),
            Some(faults),
            None,
        ))
    }

    fn solve_file(
        &self,
        path: PathBuf,
        options: &Bound<PyDict>,
        time: Optional,
        nodes: Optional,
    ) -> PyResult<Stream> {
        let (question, limits) = (Question::new(options)?, limits(time, nodes)?);
        let (warn, warnings) = mpsc::channel();
        let open = || {
            let mut reader = Reader::open(path, &question.options)?;
            let problems = iter::from_fn(move || {
                let problem = reader.next();
                reader.take_warnings().into_iter().for_each(|warning| _ = warn.send(warning));
                problem
            });
            self.0.solve_many(problems, &limits)
        };
        let mut answers = options.py().detach(open).map_err(raise)?;
        Ok(Stream::new(
            move |patience| answers.next_within(patience),
            self.wrap(),
            None,
            Some(warnings),
        ))
    }

    #[expect(clippy::too_many_arguments, reason = "they are the keywords of `deepmate.scan`")]
    fn scan(
        &self,
        path: PathBuf,
        mate: &Bound<PyAny>,
        puzzles: bool,
        time: Optional,
        nodes: Optional,
        encoding: Option<&str>,
        language: Option<&str>,
    ) -> PyResult<Stream> {
        let options = ScanOptions::new().mate(number("mate", mate)?).puzzles(puzzles);
        let options = options.encoding(encoding.unwrap_or("utf-8")).map_err(raise)?;
        let options = language.iter().try_fold(options, |options, code| options.language(code));
        let options = options.map_err(raise)?;
        let limits = limits(time, nodes)?;
        let mut games =
            mate.py().detach(|| self.0.scan_file(path, &options, &limits)).map_err(raise)?;
        let wrap = |py: Python, game| answer::game(py, &game)?.into_py_any(py);
        let (warn, warnings) = mpsc::channel();
        let poll = move |patience| {
            let polled = games.next_within(patience);
            games.take_warnings().into_iter().for_each(|warning| _ = warn.send(warning));
            polled
        };
        Ok(Stream::new(poll, wrap, None, Some(warnings)))
    }
}

impl Solver {
    fn wrap(&self) -> impl Fn(Python, deepmate::Answer) -> PyResult<Py<PyAny>> + Send + use<> {
        let solver = self.0.clone();
        move |py, answer| Answer { answer, solver: solver.clone() }.into_py_any(py)
    }
}

/// Runs `work` without the GIL. At each tick Python handles its signals and `progress` is called:
/// an exception from either is raised once the search has stopped, and a true result only stops it.
pub fn interruptible<T: Send>(
    py: Python,
    limits: Limits,
    progress: Option<&Py<PyAny>>,
    solver: &Arc<deepmate::Solver>,
    work: impl FnOnce(&Limits, &mut dyn FnMut(&Progress)) -> deepmate::Result<T> + Send,
) -> PyResult<T> {
    let (cancel, mut raised) = (Cancel::new(), None);
    let limits = limits.cancel(&cancel);
    let should_stop = |py: Python, now: &Progress| {
        py.check_signals()?;
        let Some(progress) = progress else { return Ok(false) };
        let best = now.best.clone().map(|answer| Answer { answer, solver: solver.clone() });
        progress.call1(py, (best, now.nodes, now.elapsed.as_secs_f64()))?.is_truthy(py)
    };
    let result = py.detach(|| {
        work(&limits, &mut |now| {
            let decision =
                (!cancel.is_cancelled()).then(|| Python::attach(|py| should_stop(py, now)));
            if let Some(decision @ (Ok(true) | Err(_))) = decision {
                raised = decision.err();
                cancel.cancel();
            }
        })
    });
    raised.map_or_else(|| result.map_err(raise), Err)
}
