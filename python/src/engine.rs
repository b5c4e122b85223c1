//! The calls of a solver and of a cluster, which release the GIL and stop on Ctrl-C.

use std::{
    iter,
    path::PathBuf,
    sync::{Arc, mpsc},
};

use deepmate::{
    Answers, Cluster, Event, Problem, Progress, Reader, Repair, Repairs, ScanOptions, Solver,
    Tables,
};
use pyo3::{IntoPyObjectExt, prelude::*};
use serde_json::json;

use crate::{
    answer::{self, Answer, interruptible},
    arguments::{Question, Value, number},
    error::{raise, raise_at},
    positions::Positions,
    stream::{Origin, Stream},
};

fn repairs_json(repairs: &Repairs) -> String {
    let Repairs { found, verdict, versions, tested, complete, .. } = repairs;
    let found = Vec::from_iter(found.iter().map(Repair::to_json));
    json!({ "found": found, "verdict": verdict, "versions": versions, "tested": tested, "complete": complete }).to_string()
}

#[pyclass(frozen, module = "deepmate._native")]
pub struct Engine {
    engine: Arc<dyn deepmate::Engine>,
    /// The same, for the calls that only one of the two has.
    solver: Option<Arc<Solver>>,
    cluster: Option<Cluster>,
}

#[pymethods]
impl Engine {
    /// A repeatable solver leaves no endgame tables in the user's cache for the next to find.
    #[staticmethod]
    fn solver(
        threads: Option<Value>,
        hash_mb: Option<Value>,
        tables: Option<PathBuf>,
        is_repeatable: bool,
    ) -> PyResult<Engine> {
        let unnamed = if is_repeatable { Tables::Memory } else { Tables::Default };
        let mut builder = Solver::builder()
            .threads(threads.map(|threads| number("threads", threads)).transpose()?)
            .tables(tables.map_or_else(|| Tables::from_environment(unnamed), Tables::named));
        if let Some(hash_mb) = hash_mb {
            builder = builder.hash_mb(number("hash_mb", hash_mb)?);
        }
        let solver = Arc::new(builder.build().map_err(raise)?);
        Ok(Engine { engine: solver.clone(), solver: Some(solver), cluster: None })
    }

    #[staticmethod]
    fn cluster(
        py: Python,
        url: &str,
        token: Option<&str>,
        trusted: Option<&[u8]>,
    ) -> PyResult<Engine> {
        let builder = Cluster::builder(url).on_notice(|notice| eprintln!("{notice}"));
        let builder = token.into_iter().fold(builder, |builder, token| builder.token(token));
        let builder = trusted.into_iter().fold(builder, |builder, pem| builder.trust(pem));
        let cluster = py.detach(|| builder.connect()).map_err(raise)?;
        Ok(Engine { engine: Arc::new(cluster.clone()), solver: None, cluster: Some(cluster) })
    }

    fn solve(
        &self,
        position: Value,
        question: &Question,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Answer> {
        let problem = question.of(position)?.map_err(raise)?;
        let wrap = |answer| Answer { answer, engine: self.engine.clone() };
        let should_stop = |py: Python, now: &Progress| {
            let Some(progress) = &progress else { return Ok(false) };
            let best = now.best.clone().map(wrap);
            progress.call1(py, (best, now.nodes, now.elapsed.as_secs_f64()))?.is_truthy(py)
        };
        let answer =
            interruptible(position.py(), question.limits.clone(), should_stop, |limits, tick| {
                self.engine.answer(&problem, limits, tick)
            });
        answer.map(wrap)
    }

    fn solve_many(&self, positions: Value, question: &Question) -> PyResult<Stream> {
        let positions = Positions::new(positions, question.clone())?;
        let origin = Origin::Iterable(positions.faults.clone());
        self.stream(positions, question, origin)
    }

    fn solve_file(&self, py: Python, path: PathBuf, question: &Question) -> PyResult<Stream> {
        let mut reader = py.detach(|| Reader::open(path, &question.options)).map_err(raise)?;
        let (warn, warnings) = mpsc::channel();
        let problems = iter::from_fn(move || {
            let problem = reader.next();
            reader.take_warnings().into_iter().for_each(|warning| _ = warn.send(warning));
            problem
        });
        py.detach(|| self.stream(problems, question, Origin::File(warnings)))
    }

    /// Of the question, only the limits, the encoding and the language count.
    fn scan(
        &self,
        path: PathBuf,
        asked: &Question,
        mate: Value,
        puzzles: bool,
    ) -> PyResult<Stream> {
        let options = ScanOptions::new().mate(number("mate", mate)?).puzzles(puzzles);
        let options = options.text(asked.options.clone());
        let solver = self.solver.as_ref().expect("only a solver scans");
        let open = || solver.scan_file(path, &options, &asked.limits);
        let mut games = mate.py().detach(open).map_err(raise)?;
        let (warn, warnings) = mpsc::channel();
        let poll = move |patience| {
            let polled = games.next_within(patience);
            games.take_warnings().into_iter().for_each(|warning| _ = warn.send(warning));
            polled
        };
        Ok(Stream::new(poll, answer::game, Origin::File(warnings)))
    }

    /// Gives JSON. `progress` gets the same each time that there is a new repair.
    fn repair(
        &self,
        position: Value,
        question: &Question,
        progress: Py<PyAny>,
    ) -> PyResult<String> {
        let problem = question.of(position)?.map_err(raise)?;
        let (solver, mut told) = (self.solver.as_ref().expect("only a solver repairs"), 0);
        let should_stop = |py: Python, now: &Repairs| {
            let is_news = std::mem::replace(&mut told, now.found.len()) < now.found.len();
            Ok(is_news && progress.call1(py, (repairs_json(now),))?.is_truthy(py)?)
        };
        let repairs =
            interruptible(position.py(), question.limits.clone(), should_stop, |limits, tick| {
                solver.repair_with_progress(&problem, limits, tick)
            })?;
        Ok(repairs_json(&repairs))
    }

    /// Leaves the positions to the cluster, and gives the numbers of their jobs.
    fn submit(&self, py: Python, positions: Value, question: &Question) -> PyResult<Vec<u64>> {
        let read = |(index, position): (usize, PyResult<Bound<PyAny>>)| {
            let refused = |error| raise_at(&format!("position {index}: "), &error);
            question.of(&position?)?.map_err(refused)
        };
        let problems = positions.try_iter()?.enumerate().map(read).collect::<PyResult<Vec<_>>>()?;
        let (mut problems, limits) = (problems.into_iter().map(Ok), &question.limits);
        let jobs = iter::from_fn(|| self.as_cluster().submit(&mut problems, limits).transpose());
        py.detach(|| jobs.map(|job| Ok(job.map_err(raise)?.id)).collect())
    }

    /// The answers that a job has so far, and in the place of a bad record its exception.
    fn results(&self, py: Python, job: u64) -> PyResult<Vec<Py<PyAny>>> {
        let mut answers = Vec::new();
        let take = |event| {
            if let Event::Record { answer, .. } = event {
                answers.push(answer);
            }
            Ok(())
        };
        py.detach(|| self.as_cluster().watch(job, false, take)).map_err(raise)?;
        let wrap = |answer| match answer {
            Ok(answer) => Answer { answer, engine: self.engine.clone() }.into_py_any(py),
            Err(error) => raise(error).into_py_any(py),
        };
        answers.into_iter().map(wrap).collect()
    }

    /// Gives a list in JSON: of the job, or of all jobs for `list`.
    fn manage(&self, py: Python, action: &str, job: u64) -> PyResult<String> {
        let cluster = self.as_cluster();
        let jobs = py.detach(|| match action {
            "list" => cluster.overview().map(|all| all.jobs),
            "cancel" => cluster.cancel(job).map(|job| vec![job]),
            "pause" => cluster.pause(job).map(|job| vec![job]),
            "resume" => cluster.resume(job, None).map(|job| vec![job]),
            _ => cluster.position(job, 0).map(|first| vec![first.job]),
        });
        Ok(json!(jobs.map_err(raise)?).to_string())
    }
}

impl Engine {
    fn as_cluster(&self) -> &Cluster {
        self.cluster.as_ref().expect("only a cluster has jobs")
    }

    fn stream(
        &self,
        problems: impl Iterator<Item = deepmate::Result<Problem>> + Send + 'static,
        question: &Question,
        origin: Origin,
    ) -> PyResult<Stream> {
        let mut answers = Answers::new(&*self.engine, problems, &question.limits).map_err(raise)?;
        let engine = self.engine.clone();
        let wrap =
            move |py: Python, answer| Answer { answer, engine: engine.clone() }.into_py_any(py);
        Ok(Stream::new(move |patience| answers.next_within(patience), wrap, origin))
    }
}
