//! A job: positions that wait their turn, share the job's part of the cluster, and run out of time.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use deepmate_model::{Answer, Problem, Strategy, hint::Hint};

use crate::{
    graph::VertexRecord,
    message::{JobId, PositionId, WorkerId},
    position::PositionSearch,
};

/// Easy positions spend most of their time on the wire, so each thread has several.
const POSITIONS_PER_THREAD: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct JobRules {
    /// For each position. Its clock slows down while there is not a thread for every position.
    pub time: Option<Duration>,
    /// How long a stopped position waits for the line and the proof of its mate.
    pub grace: Duration,
}

#[derive(Clone, Debug)]
pub struct Submission {
    pub index: u32,

    pub problem: Problem,
    /// What was stored before a restart.
    pub progress: SearchState,
}

/// What else goes with a [`Submission`].
#[derive(Clone, Debug, Default)]
pub struct Background {
    pub hint: Hint,
    /// The best mate that has been announced. If it stays the best, the conclusion comes without
    /// its evidence.
    pub mate: Option<StoredMate>,
    /// The elapsed time from which the limit counts.
    pub clock_start: Duration,
    /// The workers that the stored bounds are from.
    pub sources: BTreeSet<WorkerId>,
}

#[derive(Clone, Debug)]
pub struct StoredMate {
    pub answer: Answer,
    pub proof: ProofState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProofState {
    Checked,
    /// The checker cannot take it.
    Uncheckable,
    /// It is still to be gathered.
    Missing,
}

#[derive(Clone, Debug, Default)]
pub struct SearchState {
    pub vertices: Vec<VertexRecord>,
    pub nodes: u64,
    pub elapsed: Duration,
}

#[derive(Clone, Debug)]
pub enum Evidence {
    /// The answer holds no mate.
    NotNeeded,
    Whole(Strategy),
    TooLarge,
    /// The search was stopped, and no worker sent the proof soon after.
    NotInTime,
}

/// The end of a position. A mate is still to be checked against its evidence.
#[derive(Clone, Debug)]
pub struct Conclusion {
    pub id: PositionId,
    pub problem: Problem,
    /// An error means that results contradicted each other: a bug, or a faulty worker.
    pub outcome: Result<(Answer, Evidence), String>,
    pub elapsed: Duration,
}

pub(crate) struct Job {
    pub id: JobId,
    pub rules: JobRules,
    pub waiting: VecDeque<(Submission, Background)>,
    pub active: BTreeMap<u32, PositionSearch>,
    pub mode: Mode,
    /// The work it has had, counted from where the other jobs stood when it came.
    pub charged: u64,
}

/// What a job, or one of its positions, is to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Searching,
    /// The mate in hand still gets its line and its proof.
    Paused,
    /// The same, and then it concludes.
    Stopped,
}

impl Job {
    /// Starts as many positions as the cluster has room for.
    pub fn admit(&mut self, threads: usize) {
        let room = (threads * POSITIONS_PER_THREAD).max(1);
        while (self.mode == Mode::Stopped || self.active.len() < room)
            && let Some((submission, background)) = self.waiting.pop_front()
        {
            let id = PositionId { job: self.id, index: submission.index };
            self.active.insert(id.index, PositionSearch::new(id, submission, background));
        }
    }

    pub fn pass_time(&mut self, time: Duration, threads: usize) {
        let pace = (threads as f64 / self.active.len().max(1) as f64).min(1.0);
        for position in self.active.values_mut() {
            if self.mode != Mode::Paused {
                position.elapsed += time.mul_f64(pace);
            }
            let used = position.elapsed.saturating_sub(position.clock_start);
            let is_late = self.rules.time.is_some_and(|limit| used >= limit);
            position.set_mode(if is_late { Mode::Stopped } else { self.mode });
            if position.mode() == Mode::Stopped {
                position.overtime += time;
            }
        }
    }

    /// Gives each position that is left this much more time.
    pub fn restart_clocks(&mut self, time: Option<Duration>) {
        self.rules.time = time;
        for position in self.active.values_mut() {
            (position.clock_start, position.overtime) = (position.elapsed, Duration::ZERO);
        }
        for (submission, background) in &mut self.waiting {
            background.clock_start = submission.progress.elapsed;
        }
    }

    pub fn take_finished(&mut self) -> Vec<PositionSearch> {
        let grace = self.rules.grace;
        let is_finished = |_: &u32, position: &mut PositionSearch| {
            position.is_over || position.failure.is_some() || position.overtime > grace
        };
        self.active.extract_if(.., is_finished).map(|(_, position)| position).collect()
    }
}
