//! A job: positions that wait their turn, share the job's part of the cluster, and run out of time.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use deepmate_model::{Answer, Problem, Strategy};

use crate::{
    graph::VertexRecord,
    inquiry::Inquiry,
    message::{JobId, PositionId},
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
    /// With no `first_moves`: a proof file cannot say that some moves were left out.
    pub problem: Problem,
    /// What was stored before a restart.
    pub progress: Progress,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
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

pub(crate) struct Active {
    pub inquiry: Inquiry,
    /// The time since it was stopped.
    overtime: Duration,
}

pub(crate) struct Job {
    pub id: JobId,
    pub rules: JobRules,
    pub waiting: VecDeque<Submission>,
    pub active: BTreeMap<u32, Active>,
    pub is_stopped: bool,
    /// The work it has had, counted from where the other jobs stood when it came.
    pub charged: u64,
}

impl Job {
    /// Starts as many positions as the cluster has room for.
    pub fn admit(&mut self, threads: usize) {
        while (self.is_stopped || self.active.len() < (threads * POSITIONS_PER_THREAD).max(1))
            && let Some(submission) = self.waiting.pop_front()
        {
            let id = PositionId { job: self.id, index: submission.index };
            let inquiry = Inquiry::new(id, submission);
            self.active.insert(id.index, Active { inquiry, overtime: Duration::ZERO });
        }
    }

    pub fn pass_time(&mut self, time: Duration, threads: usize) {
        let pace = (threads as f64 / self.active.len().max(1) as f64).min(1.0);
        for Active { inquiry, overtime } in self.active.values_mut() {
            inquiry.elapsed += time.mul_f64(pace);
            if self.is_stopped || self.rules.time.is_some_and(|limit| inquiry.elapsed >= limit) {
                inquiry.stop();
                *overtime += time;
            }
        }
    }

    pub fn take_finished(&mut self) -> Vec<Inquiry> {
        let grace = self.rules.grace;
        let is_finished = |_: &u32, Active { inquiry, overtime }: &mut Active| {
            inquiry.is_over || inquiry.failure.is_some() || *overtime > grace
        };
        self.active.extract_if(.., is_finished).map(|(_, active)| active.inquiry).collect()
    }
}
