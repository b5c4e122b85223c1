//! Solving on a cluster.

pub(crate) mod client;
mod follow;
#[cfg(feature = "cli")]
pub(crate) mod listing;
#[cfg(feature = "cli")]
mod manage;
mod parts;

use std::{fmt, slice};

use client::{Client, JobOptions, MOST_POSITIONS};
use deepmate_proto::Link;
use deepmate_search::Control;

use super::{
    Answer, Error, Limits, Problem, Progress, Result, Solver, monitor::Monitor,
    threads::on_own_thread,
};

/// A connection to a coordinator. It reconnects by itself, and its calls block: a job waits for
/// workers, and for a lost coordinator, until it is cancelled.
///
/// ```
/// use deepmate::{Cluster, Limits, Problem};
/// # let server = deepmate::cli::Server::for_examples()?;
/// # let url = server.url();
///
/// let cluster = Cluster::connect(url)?;
/// let answer = cluster.solve(&Problem::new("kbK5/pp6/1P6/8/8/8/8/R7 w - -")?, &Limits::none())?;
/// assert_eq!(answer.keys, ["a1a6"]);
/// # deepmate::Result::<()>::Ok(())
/// ```
pub struct Cluster {
    client: Client,
    solver: Solver,
    wants_proofs: bool,
}

/// What it takes to be let in by a coordinator, and what to ask of it.
///
/// ```
/// let error = deepmate::Cluster::builder("ftp://localhost").connect().unwrap_err();
/// assert_eq!(error.kind(), deepmate::ErrorKind::BadInput);
/// ```
#[must_use]
pub struct ClusterBuilder {
    url: String,
    token: Option<String>,
    trusted: Option<Vec<u8>>,
    wants_proofs: bool,
    notify: Box<dyn Fn(&str) + Send + Sync>,
}

impl ClusterBuilder {
    /// The cluster's token.
    ///
    /// ```
    /// # let server = deepmate::cli::Server::for_examples()?;
    /// # let url = server.url();
    /// assert!(deepmate::Cluster::builder(url).token("sesame").connect().is_ok());
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn token(self, token: impl Into<String>) -> ClusterBuilder {
        ClusterBuilder { token: Some(token.into()), ..self }
    }

    /// Trusts this PEM certificate, and not the public authorities.
    ///
    /// ```
    /// let builder = deepmate::Cluster::builder("http://127.0.0.1:1").trust(*b"-----BEGIN");
    /// assert!(builder.connect().unwrap_err().cause().contains("needs an https:// address"));
    /// ```
    pub fn trust(self, certificate: impl Into<Vec<u8>>) -> ClusterBuilder {
        ClusterBuilder { trusted: Some(certificate.into()), ..self }
    }

    /// Fetches each mate's proof with its answer, so that [`Solver::prove`] need not search.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let server = deepmate::cli::Server::for_examples()?;
    /// # let url = server.url();
    /// let cluster = Cluster::builder(url).proofs(true).connect()?;
    /// let answer = cluster.solve(&Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?, &Limits::none())?;
    /// assert!(Solver::new()?.prove(&answer, &Limits::none().nodes(0))?.contains("claim mate 2"));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn proofs(self, wants_proofs: bool) -> ClusterBuilder {
        ClusterBuilder { wants_proofs, ..self }
    }

    /// Is told why a job waits: it has no worker, or the coordinator is lost.
    ///
    /// ```
    /// # let server = deepmate::cli::Server::for_examples()?;
    /// # let url = server.url();
    /// deepmate::Cluster::builder(url).on_notice(|text| eprintln!("{text}")).connect()?;
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn on_notice(self, notify: impl Fn(&str) + Send + Sync + 'static) -> ClusterBuilder {
        ClusterBuilder { notify: Box::new(notify), ..self }
    }

    /// Fails if the coordinator cannot be reached, or refuses.
    ///
    /// ```
    /// # let server = deepmate::cli::Server::for_examples()?;
    /// # let url = server.url();
    /// assert!(deepmate::Cluster::builder(url).connect().is_ok());
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn connect(self) -> Result<Cluster> {
        let ClusterBuilder { url, token, trusted, wants_proofs, notify } = self;
        let link =
            Link::new(&url, token.as_deref(), trusted.as_deref()).map_err(Error::bad_input)?;
        // The caller's thread may belong to a runtime, and then cannot block on another.
        let connect = || Client::connect(link, notify);
        let client = on_own_thread(&Monitor::new(&Limits::none()), connect, || {})??;
        Ok(Cluster { client, solver: Solver::new()?, wants_proofs })
    }
}

impl Cluster {
    /// Connects to a coordinator that has no token, such as `http://127.0.0.1:7878`.
    ///
    /// ```
    /// assert!(deepmate::Cluster::connect("not an address").is_err());
    /// ```
    pub fn connect(url: &str) -> Result<Cluster> {
        Cluster::builder(url).connect()
    }

    /// For a token, TLS or proofs.
    ///
    /// ```
    /// assert!(deepmate::Cluster::builder("127.0.0.1:1").token("two\nlines").connect().is_err());
    /// ```
    pub fn builder(url: &str) -> ClusterBuilder {
        let (url, notify) = (url.into(), Box::new(|_: &str| {}));
        ClusterBuilder { url, token: None, trusted: None, wants_proofs: false, notify }
    }

    /// Like [`Solver::solve`]. An audit runs on this machine, in the time that is left. A cluster
    /// takes no node limit.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let server = deepmate::cli::Server::for_examples()?;
    /// # let cluster = Cluster::connect(server.url())?;
    /// let problem = Problem::new("8/5P1k/5K2/8/8/8/8/8 w - - dm 2;")?;
    /// assert_eq!(cluster.solve(&problem, &Limits::none())?.stated, Some(Stated::Right));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn solve(&self, problem: &Problem, limits: &Limits) -> Result<Answer> {
        self.solve_with_progress(problem, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let server = deepmate::cli::Server::for_examples()?;
    /// # let cluster = Cluster::connect(server.url())?;
    /// let cancel = Cancel::new();
    /// let (problem, limits) = (Problem::new("startpos")?, Limits::none().cancel(&cancel));
    /// assert!(cluster.solve_with_progress(&problem, &limits, |_| cancel.cancel())?.stopped);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn solve_with_progress(
        &self,
        problem: &Problem,
        limits: &Limits,
        mut progress: impl FnMut(&Progress),
    ) -> Result<Answer> {
        let monitor = Monitor::new(limits).observed();
        let work = || self.run(slice::from_ref(problem), limits, &monitor);
        let tick = || progress(&Progress::of(problem, &monitor));
        Ok(on_own_thread(&monitor, work, tick)??.remove(0))
    }

    /// Solves the problems as one job, or as several if they are very many. The limits hold for each.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let server = deepmate::cli::Server::for_examples()?;
    /// # let cluster = Cluster::connect(server.url())?;
    /// let problems = [Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?, Problem::new("7k/8/6K1/8/8/8/8/R7 w - -")?];
    /// let answers = cluster.solve_all(&problems, &Limits::none())?;
    /// assert_eq!((answers[0].mate, answers[1].mate), (Some(2), Some(1)));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn solve_all(&self, problems: &[Problem], limits: &Limits) -> Result<Vec<Answer>> {
        let monitor = Monitor::new(limits);
        on_own_thread(&monitor, || self.run(problems, limits, &monitor), || {})?
    }

    fn run(&self, problems: &[Problem], limits: &Limits, monitor: &Monitor) -> Result<Vec<Answer>> {
        if limits.nodes.is_some() {
            return Err(Error::bad_input("a cluster takes no node limit"));
        }
        let options = JobOptions { time: limits.time, want_proof: self.wants_proofs };
        let (search, mut answers) = (&self.solver.search, Vec::new());
        for part in problems.chunks(MOST_POSITIONS) {
            let asked: Vec<_> = part.iter().map(|problem| &*problem.0).collect();
            let stop = || limits.is_cancelled() || monitor.has_stopped();
            let progress = &mut |_, answer: &_| monitor.report(answer);
            self.client.solve::<Error>(
                &asked,
                options,
                &stop,
                progress,
                &mut |index, solved| {
                    let rest = Monitor::new(limits).after(solved.elapsed);
                    let outcome =
                        part[index].0.check(solved, search, &rest).with_table_notes(search);
                    answers.push(Answer::new(part[index].clone(), outcome));
                    Ok(())
                },
            )?;
        }
        Ok(answers)
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("url", &self.client.url()).finish_non_exhaustive()
    }
}
