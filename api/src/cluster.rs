//! Solving on a cluster.

mod client;
mod jobs;
mod submission;
mod views;

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use client::Client;
use deepmate_formats::write::pace::Pace;
use deepmate_model::{Control, Review};
use deepmate_proof::Effort;
use deepmate_proto::{Link, MOST_POSITIONS, pb};
use derive_setters::Setters;
pub use jobs::Event;
use submission::Submission;
pub use views::{Activity, FirstMove, Job, JobPosition, Overview, Worker};

use crate::{
    answer::{Answer, Progress},
    batch::{self, Batch},
    engine::{Engine, Watcher},
    error::{Error, ErrorKind, Result},
    limits::Limits,
    monitor::Monitor,
    problem::Problem,
    proof::{self, Verified},
    threads::on_own_thread,
    tree::Tree,
};

/// A connection to a coordinator. Every problem is a job there, and is searched by its workers. It
/// reconnects by itself, and its calls block: a job waits for workers, and for a lost coordinator,
/// until it is cancelled. A cluster takes no node limit. Cheap to clone.
///
/// ```no_run
/// # use deepmate_api::*;
/// let cluster = Cluster::connect("http://127.0.0.1:7878")?;
/// let answer = cluster.solve(&Problem::new("kbK5/pp6/1P6/8/8/8/8/R7 w - -")?, &Limits::none())?;
/// assert_eq!(answer.keys, ["a1a6"]);
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, derive_more::Debug)]
#[debug("Cluster {{ url: {:?}, .. }}", client.link.url())]
pub struct Cluster {
    client: Arc<Client>,
    wants_proofs: bool,
    budget: Option<Duration>,
    used_us: Arc<AtomicU64>,
}

/// What it takes to be let in by a coordinator, and what to ask of it.
#[derive(Setters)]
#[must_use]
pub struct ClusterBuilder {
    /// The cluster's token.
    #[setters(into, strip_option)]
    token: Option<String>,
    /// Trusts this PEM certificate, and not the public authorities.
    #[setters(into, strip_option)]
    trust: Option<Vec<u8>>,
    /// Fetches each mate's proof with its answer, so that [`Solver::prove`](crate::Solver::prove) need not search.
    proofs: bool,
    /// The core time that this connection's jobs may use together, where `Duration::MAX` is no limit.
    /// The job that spends it is paused. One problem then gets its best answer so far, and many end
    /// with an error of the kind `Stopped`. A job that is left running gets all that is not yet used.
    #[setters(into)]
    budget: Option<Duration>,
    #[setters(skip)]
    url: String,
    #[setters(skip)]
    link: Option<Link>,
    #[setters(skip)]
    notify: Box<dyn Fn(&str) + Send + Sync>,
}

impl ClusterBuilder {
    /// Is told why a job waits: it has no worker, or the coordinator is lost.
    pub fn on_notice(self, notify: impl Fn(&str) + Send + Sync + 'static) -> ClusterBuilder {
        ClusterBuilder { notify: Box::new(notify), ..self }
    }

    /// Fails if the coordinator cannot be reached, or refuses.
    pub fn connect(self) -> Result<Cluster> {
        let cluster = self.connect_lazily()?;
        cluster.client.call(async |jobs| jobs.list(pb::ListRequest {}).await).map(|_| cluster)
    }

    /// Dials only when the cluster is first used.
    pub fn connect_lazily(self) -> Result<Cluster> {
        let new = || Link::new(&self.url, self.token.as_deref(), self.trust.as_deref());
        let link = self.link.map_or_else(new, Ok).map_err(Error::bad_input)?;
        let client = Client::new(link, self.notify)?.into();
        Ok(Cluster {
            client,
            wants_proofs: self.proofs,
            budget: self.budget,
            used_us: Arc::default(),
        })
    }
}

impl Cluster {
    /// Connects to a coordinator that has no token, such as `http://127.0.0.1:7878`.
    pub fn connect(url: &str) -> Result<Cluster> {
        Cluster::builder(url).connect()
    }

    /// For a token, TLS or proofs.
    pub fn builder(url: &str) -> ClusterBuilder {
        let (url, notify) = (url.into(), Box::new(|_: &str| {}));
        let (token, trust, proofs, budget, link) = Default::default();
        ClusterBuilder { token, trust, proofs, budget, url, link, notify }
    }

    /// Over a link, which has its own token and certificate, or leads to a coordinator in this process.
    pub fn over(link: Link) -> ClusterBuilder {
        ClusterBuilder { link: Some(link), ..Cluster::builder("") }
    }

    /// The core time of the jobs that this connection has solved, or is solving.
    pub fn used(&self) -> Duration {
        Duration::from_micros(self.used_us.load(Relaxed))
    }

    /// Like [`Solver::solve`](crate::Solver::solve).
    pub fn solve(&self, problem: &Problem, limits: &Limits) -> Result<Answer> {
        self.solve_with_progress(problem, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    pub fn solve_with_progress(
        &self,
        problem: &Problem,
        limits: &Limits,
        progress: impl FnMut(&Progress),
    ) -> Result<Answer> {
        self.solve_from(None, problem, limits, progress)
    }

    pub(crate) fn solve_from(
        &self,
        checkpoint: Option<pb::Checkpoint>,
        problem: &Problem,
        limits: &Limits,
        mut progress: impl FnMut(&Progress),
    ) -> Result<Answer> {
        let (monitor, mut answer) = (Monitor::observed(limits, None), None);
        // The coordinator's, which knows the workers and the position's earlier runs.
        let pace = Mutex::new(Pace::default());
        let pace = || pace.lock().expect("no holder of this lock panics");
        let mut report = |best: &_, new| {
            *pace() = new;
            monitor.report(best);
        };
        let progress = |now: &Progress| {
            let pace = pace().clone();
            progress(&Progress { pace, ..now.clone() });
        };
        let work = || {
            let mut job = Submission::new(self, limits)?;
            job.request.checkpoint = checkpoint;
            job.add(Ok(problem.clone()));
            job.solve(&|| monitor.has_stopped(), &mut report, &mut |last| answer = Some(last))
        };
        match on_own_thread(&monitor, work, monitor.ticker(problem, progress))?? {
            Some(paused) => self.answer_so_far(problem, &paused, limits),
            None => answer.expect("a job that has ended has given each answer"),
        }
    }

    /// Of the one problem of a job that has spent its budget.
    fn answer_so_far(&self, problem: &Problem, job: &Job, limits: &Limits) -> Result<Answer> {
        let (asked, position) = (problem.asked(), self.position(job.id, 0)?);
        let unsearched = || deepmate_model::Answer::unsearched(asked);
        let mut found = position.answer?.map_or_else(unsearched, |answer| answer.found);
        if !position.is_finished {
            if found.review == Review::Done && asked.stipulation.is_none() {
                found.is_stopped = true;
                found.begin_review(asked, None);
            }
            found.warnings.push(spent(job).to_string());
        }
        let mut answer = Answer::new(problem.clone(), found);
        answer.place = Some((job.id, 0));
        Ok(self.with_proof(answer, limits))
    }

    /// If one is wanted.
    fn with_proof(&self, mut answer: Answer, limits: &Limits) -> Answer {
        if self.wants_proofs || answer.problem.wants_proof() {
            answer.proof = Some(self.proof_of(&answer, limits, &mut |_| {}));
        }
        answer
    }

    /// The costliest table entries that the workers have shared.
    #[cfg(feature = "checkpoint")]
    pub(crate) fn shared_bounds(&self) -> Result<pb::Bounds> {
        self.client.insist(async |jobs| jobs.shared_bounds(pb::ListRequest {}).await)
    }

    /// Solves the problems as one job, or as several if they are very many. The limits hold for each.
    pub fn solve_all(&self, problems: &[Problem], limits: &Limits) -> Result<Vec<Answer>> {
        let (mut rest, mut answers) = (problems.iter().cloned().map(Ok), Vec::new());
        while answers.len() < problems.len() {
            let job = Submission::new(self, limits)?.filled(&mut rest, MOST_POSITIONS);
            ended(job.solve(&|| false, &mut |_, _| {}, &mut |answer| answers.push(answer)))?;
        }
        answers.into_iter().collect()
    }
}

fn spent(job: &Job) -> Error {
    let cause = format!("job {} is paused, since it has used {}", job.id, job.cost());
    Error::new(ErrorKind::Stopped, cause)
}

/// A job that has spent its budget has not.
fn ended(paused: Result<Option<Job>>) -> Result<()> {
    paused?.map_or(Ok(()), |job| Err(spent(&job)))
}

impl Engine for Cluster {
    fn answer(&self, problem: &Problem, limits: &Limits, progress: Watcher) -> Result<Answer> {
        self.solve_with_progress(problem, limits, progress)
    }

    /// One job after another. A failure of the cluster takes the next answer's place, and ends the batch.
    fn start(&self, Batch(pipeline): &Batch, limits: &Limits) -> Result<()> {
        let empty = Submission::new(self, limits)?;
        let most = pipeline.most_at_once.clamp(1, MOST_POSITIONS);
        pipeline.start(1, move |lanes| {
            let mut records = std::iter::from_fn(|| Some(lanes.take()?.1.problem()));
            let (is_closed, mut number) = (|| lanes.is_closed.load(Relaxed), 0);
            let mut give = |answer| {
                batch::give(lanes, number, answer);
                number += 1;
            };
            while let job = empty.clone().filled(&mut records, most)
                && !job.is_empty()
            {
                if let Err(error) = ended(job.solve(&is_closed, &mut |_, _| {}, &mut give)) {
                    give(Err(error));
                    return lanes.close();
                }
            }
        })
    }

    /// The coordinator has kept it.
    fn proof_of(&self, answer: &Answer, _: &Limits, _: Watcher) -> Result<String> {
        let (job, index) =
            answer.place.ok_or_else(|| Error::bad_input("the answer is not of a cluster"))?;
        let missing = |cause: &str| Err(Error::new(ErrorKind::NotFound, cause));
        proof::of(answer, Effort::default(), |ruled_out| match self.proof(job, index) {
            Ok(proof) if ruled_out.is_none() || Verified::is_certificate(&proof) => Ok(proof),
            Err(error) if ruled_out.is_none() || error.kind() != ErrorKind::NotFound => Err(error),
            _ if !answer.stopped => missing("the cluster has made no certificate"),
            _ => missing(&format!(
                "job {job} was stopped before its certificate was made: resume it"
            )),
        })
    }

    /// Unless the answer holds it, the test is a new job.
    fn tree_of(&self, answer: &Answer, limits: &Limits, progress: Watcher) -> Result<Tree> {
        answer.tree_by(|problem| self.solve_with_progress(&problem, limits, progress))
    }
}
