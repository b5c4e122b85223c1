//! What a coordinator shows of its jobs and its workers.

use std::{fmt, time::Duration};

use deepmate_formats::write::pace::{Pace, core_time};
use deepmate_model::{self as model, Goal, Interval, KeyMove, NEVER, Verdict};
use deepmate_proto::{
    answer::{history_from, key_from, load_from, result_from},
    pb,
    problem::problem_from,
};
use serde::Serialize;

use super::client::failure;
use crate::{answer::Answer, counted, error::Result, monitor::sample_tree, problem::Problem};

/// A job as it stands. It serialises as `deepmate jobs list --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Job {
    /// Its number.
    #[serde(rename = "job")]
    pub id: u64,
    /// `running`, `paused`, `stopping`, `done`, `cancelled` or `failed`.
    pub state: &'static str,
    /// In seconds since 1970.
    pub submitted: u64,
    /// How many it has.
    pub positions: u32,
    /// The positions with a result,
    pub finished: u32,
    /// and those of them with an error.
    pub failed: u32,
    /// Of all its positions.
    pub nodes: u64,
    /// Of its first position.
    pub fen: String,
    /// Its share of the time of the workers' threads,
    pub core_hours: f64,
    /// and how much of that it may have before it is paused.
    pub budget: Option<f64>,
}

/// One position of a job, as it stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobPosition {
    /// The job that it is of.
    pub job: Job,
    /// Its place there, counted from 0.
    pub index: u32,
    /// What is asked.
    pub problem: Problem,
    /// The best so far; `None` while it waits for its turn. An error if the cluster has failed on it.
    pub answer: Result<Option<Answer>>,
    /// Whether the answer, or the error, is final.
    pub is_finished: bool,
    /// Whether more search could add to the answer.
    pub is_open: bool,
    /// Whether [`Cluster::proof`](crate::Cluster::proof) has one.
    pub has_proof: bool,
    /// Every first move of a direct mate once its root is split, and the keys at the end.
    pub first_moves: Vec<FirstMove>,
    /// The speed, the bounds over time, and a forecast.
    pub pace: Pace,
    /// What the workers are doing, while it is being searched.
    pub activity: Option<Activity>,
    /// Why the coordinator cannot store anything just now.
    pub trouble: Option<String>,
}

/// What the workers are doing on a position. It is displayed as a sentence.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// Those of the cluster,
    pub threads: u32,
    /// and those of them that have a task of this position.
    pub busy_threads: u32,
    /// The size of the graph in which a long mate is sought; 0 if there is none.
    pub graph_positions: u64,
    /// The longest mate that the graph has proven of a later position. It is a worker's word.
    pub longest_side_line: Option<u32>,
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} busy", self.busy_threads, counted(self.threads, "thread"))?;
        if self.graph_positions > 0 {
            write!(f, "; the graph holds {}", counted(self.graph_positions, "position"))?;
        }
        self.longest_side_line.map_or(Ok(()), |mate| {
            write!(f, ", and its longest proven side line is a mate in {mate}")
        })
    }
}

impl Activity {
    fn of(pb::Activity { threads, busy_threads, graph }: pb::Activity) -> Activity {
        let pb::GraphProgress { positions, longest_side_line } = graph.unwrap_or_default();
        let longest_side_line = Some(longest_side_line).filter(|&mate| mate > 0);
        Activity { threads, busy_threads, graph_positions: positions, longest_side_line }
    }
}

/// What is known of one first move.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FirstMove {
    /// In UCI notation.
    #[serde(rename = "move")]
    pub uci: String,
    /// The same in SAN.
    pub san: String,
    /// It `mates`, is `out` of the running, or is still `open`.
    pub state: &'static str,
    /// Its bounds in words.
    pub text: String,
    /// The tasks that workers hold below it.
    pub tasks: u32,
}

/// A worker that is connected.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Worker {
    /// What it calls itself.
    pub name: String,
    /// Its search threads.
    pub threads: u32,
    /// The tasks that it holds.
    pub tasks: u32,
    /// All that it has reported.
    pub nodes: u64,
    /// It is leaving, and gets no more tasks.
    pub draining: bool,
}

/// A cluster at a glance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Overview {
    /// The unfinished jobs and the latest finished ones, oldest first.
    pub jobs: Vec<Job>,
    /// Of each job, the first position that is being searched.
    pub running: Vec<JobPosition>,
    /// Those that are connected.
    pub workers: Vec<Worker>,
    /// A sentence for each of the latest false results.
    pub faults: Vec<String>,
}

pub(super) fn problem_of(message: Option<&pb::Problem>) -> Result<Problem> {
    problem_from(message.unwrap_or(&pb::Problem::default())).map(Problem::of).map_err(failure)
}

/// Of a problem that is skipped.
pub(super) fn unsearched(problem: Problem) -> Answer {
    let found = model::Answer::unsearched(problem.asked());
    Answer::new(problem, found)
}

/// `None` while the position waits for its turn.
pub(super) fn answer_of(
    problem: &Problem,
    job: u64,
    result: &pb::PositionResult,
) -> Result<Option<Answer>> {
    if !result.error.is_empty() {
        return Err(failure(format!("the cluster failed on {}: {}", problem.fen(), result.error)));
    }
    let found = result_from(problem.asked(), result).map_err(failure)?;
    let mut answer = found.map(|found| Answer::new(problem.clone(), found));
    answer.iter_mut().for_each(|answer| answer.place = Some((job, result.index)));
    Ok(answer)
}

pub(super) fn pace_of(
    problem: &Problem,
    found: Option<&model::Answer>,
    history: &[pb::Sample],
    load: Option<pb::Load>,
) -> Result<Pace> {
    let history = history_from(history).map_err(failure)?;
    let mut pace = Pace::new(problem.limit(), history, Duration::ZERO).after(load_from(load));
    if let Some(found) = found {
        pace.update(found.nodes, found.elapsed, None);
        sample_tree(&mut pace, problem, found);
    }
    Ok(pace)
}

impl Job {
    pub(super) fn of(job: pb::Job) -> Job {
        let hours = |microseconds: u64| microseconds as f64 / 3600e6;
        let (core_hours, budget) = (hours(job.used_us), job.budget_us.map(hours));
        let pb::Job { id, submitted, positions, finished, failed, nodes, fen, .. } = job;
        let state = match (finished == positions, job.cancelled) {
            (false, false) if job.paused => "paused",
            (false, false) => "running",
            (false, true) => "stopping",
            (true, _) if failed > 0 => "failed",
            (true, true) => "cancelled",
            (true, false) => "done",
        };
        Job { id, state, submitted, positions, finished, failed, nodes, fen, core_hours, budget }
    }

    /// What it has used, in words: `4.5 core-minutes of a budget of 2.0 core-hours`.
    pub fn cost(&self) -> String {
        let used = core_time(self.core_hours * 3600.0);
        let Some(budget) = self.budget else { return used };
        format!("{used} of a budget of {}", core_time(budget * 3600.0))
    }
}

impl Overview {
    pub(super) fn of(reply: pb::ListReply) -> Result<Overview> {
        let pb::ListReply { jobs, workers, running, faults } = reply;
        let worker = |worker| {
            let pb::Worker { name, threads, tasks, nodes, draining } = worker;
            Worker { name, threads, tasks, nodes, draining }
        };
        let fault = |pb::Fault { job, index, worker, cause, .. }| {
            let who =
                if worker.is_empty() { "a worker".into() } else { format!("worker {worker}") };
            let number = u64::from(index) + 1;
            format!("{who} sent a false result for position {number} of job {job}: {cause}")
        };
        Ok(Overview {
            jobs: jobs.into_iter().map(Job::of).collect(),
            running: running.into_iter().map(JobPosition::of).collect::<Result<_>>()?,
            workers: workers.into_iter().map(worker).collect(),
            faults: faults.into_iter().map(fault).collect(),
        })
    }
}

impl JobPosition {
    pub(super) fn of(message: pb::Position) -> Result<JobPosition> {
        let (job, result) =
            (Job::of(message.job.unwrap_or_default()), message.result.unwrap_or_default());
        let problem = problem_of(result.problem.as_ref())?;
        let (asked, answer) = (problem.asked(), answer_of(&problem, job.id, &result));
        let found = answer.iter().flatten().map(|answer| &answer.found).next();
        let position = asked.game.position();
        let read = |it: pb::FirstMove| {
            Ok((key_from(position, &it.bounds.unwrap_or_default()).map_err(failure)?, it.tasks))
        };
        let mut moves = message.first_moves.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        if moves.is_empty() && message.finished {
            moves.extend(found.iter().flat_map(|found| &found.keys).map(|&key| (key, 0)));
        }
        moves.sort_by_key(|(key, _)| key.interval.at_most);
        let describe = |(KeyMove { first, interval }, tasks)| {
            let (state, text) = standing(asked, found?, interval);
            Some(FirstMove {
                uci: position.uci(first),
                san: position.san(first),
                state,
                text,
                tasks,
            })
        };
        let pace = pace_of(&problem, found, &message.history, message.load)?;
        Ok(JobPosition {
            job,
            index: result.index,
            is_finished: message.finished,
            is_open: found.is_none_or(|found| found.is_open(asked)),
            has_proof: message.has_proof,
            first_moves: moves.into_iter().filter_map(describe).collect(),
            pace,
            activity: message.activity.map(Activity::of),
            trouble: Some(message.trouble).filter(|cause| !cause.is_empty()),
            answer,
            problem,
        })
    }
}

/// Whether a first move `mates`, is `out` of the running or is still `open`, and its bounds in words.
fn standing(
    problem: &model::Problem,
    answer: &model::Answer,
    interval: Interval,
) -> (&'static str, String) {
    // The root may know more than its moves: none mates sooner than it, or holds out longer.
    let implied = match answer.verdict {
        Verdict::Mated => Interval::mate_within(answer.interval.at_most),
        _ => Interval { at_most: NEVER, ..answer.interval },
    };
    let interval = interval.merge(implied).unwrap_or(interval);
    let text = match (interval.at_least, interval.at_most) {
        (0 | 1, NEVER) => "open".into(),
        _ => interval.to_string(),
    };
    let longest_of_interest = match problem.goal {
        Goal::AllKeys => problem.limit.or(answer.mate()),
        _ => answer.mate().map(|mate| mate.saturating_sub(1)),
    };
    let is_out = interval.at_least > longest_of_interest.unwrap_or(problem.horizon());
    match (answer.verdict, interval.mate()) {
        (Verdict::Mated, _) => {
            let may_last_longer = interval.at_most > answer.interval.at_least;
            (if may_last_longer { "open" } else { "out" }, text.replace("mate", "mated"))
        }
        (_, Some(_)) => ("mates", text),
        (_, None) => (if is_out { "out" } else { "open" }, text),
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Position, Rules};

    use super::*;

    #[test]
    fn a_first_move_stands_against_the_best_answer() {
        let problem = model::Problem::new(Position::initial(), Rules::Problem);
        let best = Interval { at_least: 5, at_most: 9 };
        let mate = model::Answer::new(&problem, best, Interval::UNKNOWN, Vec::new());
        let mated = model::Answer::new(&problem, Interval::UNKNOWN, best, Vec::new());
        for (answer, interval, state, text) in [
            (&mate, Interval::no_mate_within(2), "open", "no mate in 4"),
            (&mate, Interval::no_mate_within(7), "open", "no mate in 7"),
            (&mate, Interval::no_mate_within(8), "out", "no mate in 8"),
            (&mate, Interval::mate_within(9), "mates", "mate in 5 to 9"),
            (&mated, Interval::UNKNOWN, "open", "mated in at most 9"),
            (&mated, Interval::mate_within(5), "out", "mated in at most 5"),
        ] {
            assert_eq!(standing(&problem, answer, interval), (state, text.into()));
        }
    }
}
