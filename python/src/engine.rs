//! The calls of a solver and of a cluster, which release the GIL and stop on Ctrl-C.

use std::{
    iter,
    path::PathBuf,
    sync::{Arc, mpsc},
};

use deepmate::{Answers, Cluster, Event, Reader, Repair, Repairs, ScanOptions, Solver, Tables};
use pyo3::{IntoPyObjectExt, prelude::*, types::PyDict};

use crate::{
    answer::{self, Answer, interruptible, watched},
    arguments::{Question, limits, number},
    error::{raise, raise_at},
    positions::Positions,
    stream::Stream,
};

type Optional<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// The repairs in JSON, the verdict, the counts of versions and of tested ones, and whether it is complete.
type RepairFields = (Vec<String>, Option<String>, usize, usize, bool);

fn repair_fields(repairs: &Repairs) -> RepairFields {
    let found = repairs.found.iter().map(Repair::to_json).collect();
    (found, repairs.verdict.clone(), repairs.versions, repairs.tested, repairs.complete)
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
        threads: Optional,
        hash_mb: Optional,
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
        position: &Bound<PyAny>,
        options: &Bound<PyDict>,
        time: Optional,
        nodes: Optional,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Answer> {
        let problem = Question::new(options)?.of(position)?.map_err(raise)?;
        let (py, limits) = (position.py(), limits(time, nodes)?);
        let answer = interruptible(py, limits, progress.as_ref(), &self.engine, |limits, tick| {
            self.engine.solve_with_progress(&problem, limits, tick)
        })?;
        Ok(Answer { answer, engine: self.engine.clone() })
    }

    fn solve_many(
        &self,
        positions: &Bound<PyAny>,
        options: &Bound<PyDict>,
        time: Optional,
        nodes: Optional,
    ) -> PyResult<Stream> {
        let (positions, faults) = Positions::new(positions, Question::new(options)?)?;
        let mut answers =
            Answers::new(&*self.engine, positions, &limits(time, nodes)?).map_err(raise)?;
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
            Answers::new(&*self.engine, problems, &limits)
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
        let solver = self.solver.as_ref().expect("only a solver scans");
        let mut games =
            mate.py().detach(|| solver.scan_file(path, &options, &limits)).map_err(raise)?;
        let wrap = |py: Python, game| answer::game(py, &game)?.into_py_any(py);
        let (warn, warnings) = mpsc::channel();
        let poll = move |patience| {
            let polled = games.next_within(patience);
            games.take_warnings().into_iter().for_each(|warning| _ = warn.send(warning));
            polled
        };
        Ok(Stream::new(poll, wrap, None, Some(warnings)))
    }

    /// `progress` gets the same as is returned, each time that there is a new repair.
    fn repair(
        &self,
        position: &Bound<PyAny>,
        options: &Bound<PyDict>,
        time: Optional,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<RepairFields> {
        let problem = Question::new(options)?.of(position)?.map_err(raise)?;
        let (solver, mut told) = (self.solver.as_ref().expect("only a solver repairs"), 0);
        let should_stop = |py: Python, now: &Repairs| {
            let is_news = std::mem::replace(&mut told, now.found.len()) < now.found.len();
            let Some(progress) = progress.as_ref().filter(|_| is_news) else { return Ok(false) };
            progress.call1(py, (repair_fields(now),))?.is_truthy(py)
        };
        let repairs = watched(position.py(), limits(time, None)?, should_stop, |limits, tick| {
            solver.repair_with_progress(&problem, limits, tick)
        })?;
        Ok(repair_fields(&repairs))
    }

    /// Leaves the positions to the cluster, and gives the numbers of their jobs.
    fn submit(
        &self,
        positions: &Bound<PyAny>,
        options: &Bound<PyDict>,
        time: Optional,
    ) -> PyResult<Vec<u64>> {
        let (question, limits) = (Question::new(options)?, limits(time, None)?);
        let read = |(index, position): (usize, PyResult<Bound<PyAny>>)| {
            question
                .of(&position?)?
                .map_err(|error| raise_at(&format!("position {index}: "), &error))
        };
        let problems = positions.try_iter()?.enumerate().map(read).collect::<PyResult<Vec<_>>>()?;
        let mut problems = problems.into_iter().map(Ok);
        let jobs = iter::from_fn(|| self.as_cluster().submit(&mut problems, &limits).transpose());
        positions
            .py()
            .detach(|| jobs.map(|job| Ok(job?.id)).collect::<deepmate::Result<_>>())
            .map_err(raise)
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
        let wrap = self.wrap();
        answers
            .into_iter()
            .map(|answer| {
                answer.map_or_else(|error| raise(error).into_py_any(py), |it| wrap(py, it))
            })
            .collect()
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
        Ok(serde_json::json!(jobs.map_err(raise)?).to_string())
    }
}

impl Engine {
    fn as_cluster(&self) -> &Cluster {
        self.cluster.as_ref().expect("only a cluster has jobs")
    }

    fn wrap(&self) -> impl Fn(Python, deepmate::Answer) -> PyResult<Py<PyAny>> + Send + use<> {
        let engine = self.engine.clone();
        move |py, answer| Answer { answer, engine: engine.clone() }.into_py_any(py)
    }
}
