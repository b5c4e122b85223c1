//! A job: positions that wait their turn, share the job's part of the cluster, and run out of time.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use crate::{
    clock::{Clock, JobRules, Mode},
    message::{JobId, PositionId},
    position::MateSearch,
    settings::Settings,
    submission::Submission,
    whole::WholeSearch,
};

/// Easy positions spend most of their time on the wire, so each thread has several.
const POSITIONS_PER_THREAD: usize = 4;

pub(crate) struct Job {
    pub id: JobId,
    pub rules: JobRules,
    pub waiting: VecDeque<Submission>,
    /// A position that is under way is in one of these two, by its index.
    pub mates: BTreeMap<u32, MateSearch>,
    pub wholes: BTreeMap<u32, WholeSearch>,
    pub mode: Mode,
    /// The work it has had, counted from where the other jobs stood when it came.
    pub charged: u64,
}

impl Job {
    /// The positions that are under way.
    pub fn active(&self) -> usize {
        self.mates.len() + self.wholes.len()
    }

    /// Starts as many positions as the cluster has room for.
    pub fn admit(&mut self, threads: usize, settings: &Settings) {
        let room = (threads * POSITIONS_PER_THREAD).max(1);
        while (self.mode == Mode::Stopped || self.active() < room)
            && let Some(submission) = self.waiting.pop_front()
        {
            self.start(submission, settings);
        }
    }

    /// It takes the place of any search of the same position.
    pub fn start(&mut self, submission: Submission, settings: &Settings) {
        let id = PositionId { job: self.id, index: submission.index };
        self.wholes.remove(&id.index);
        if WholeSearch::suits(&submission) {
            self.wholes.insert(id.index, WholeSearch::new(id, submission, settings));
        } else {
            self.mates.insert(id.index, MateSearch::new(id, submission));
        }
    }

    pub fn pass_time(&mut self, time: Duration, threads: usize) {
        let part = (threads as f64 / self.active().max(1) as f64).min(1.0);
        for search in self.mates.values_mut() {
            let mode = search.clock.pass(time, part, self.mode, self.rules);
            search.set_mode(mode);
        }
        for search in self.wholes.values_mut() {
            search.mode = search.clock.pass(time, part, self.mode, self.rules);
        }
    }

    /// Gives each position that is left this much more time.
    pub fn restart_clocks(&mut self, time: Option<Duration>) {
        self.rules.time = time;
        let clocks = self.mates.values_mut().map(|search| &mut search.clock);
        clocks
            .chain(self.wholes.values_mut().map(|search| &mut search.clock))
            .for_each(Clock::restart);
        for submission in &mut self.waiting {
            submission.clock_start = submission.state.elapsed;
        }
    }

    pub fn take_finished(&mut self) -> Vec<MateSearch> {
        let grace = self.rules.grace;
        let is_finished = |_: &u32, search: &mut MateSearch| {
            search.is_over || search.failure.is_some() || search.clock.overtime > grace
        };
        self.mates.extract_if(.., is_finished).map(|(_, search)| search).collect()
    }
}
