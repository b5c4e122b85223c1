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
    submission::{Draft, Submission},
    whole::WholeSearch,
};

/// Easy positions spend most of their time on the wire, so each thread has several.
const POSITIONS_PER_THREAD: usize = 4;

#[derive(Default)]
pub(crate) struct Job {
    pub id: JobId,
    pub rules: JobRules,
    pub waiting: VecDeque<Submission>,
    /// A position that is under way is in one of these two, by its index. A moremover is in both
    /// once it has a mate: its test does not wait for the proof that the mate is the shortest.
    pub mates: BTreeMap<u32, MateSearch>,
    pub wholes: BTreeMap<u32, WholeSearch>,
    pub mode: Mode,
    /// The work it has had, counted from where the other jobs stood when it came.
    pub charged: u64,
}

impl Job {
    /// The positions that are under way.
    pub fn active(&self) -> usize {
        self.mates.len() + self.wholes.values().filter(|search| !search.is_early_test).count()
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
        self.mates.remove(&id.index);
        if WholeSearch::suits(&submission) {
            self.wholes.insert(id.index, WholeSearch::new(id, submission, settings));
        } else {
            if submission.state.draft.is_some() {
                self.wholes.insert(id.index, WholeSearch::new(id, submission.clone(), settings));
            }
            self.mates.insert(id.index, MateSearch::new(id, submission));
        }
    }

    /// Starts the test of each moremover that has an announced mate, and tells it of shorter ones.
    pub fn test_early(&mut self, settings: &Settings) {
        for search in self.mates.values().filter(|search| search.problem.is_tested_backwards()) {
            let (id, problem) = (search.id, &search.problem);
            let answer = search.announced_answer();
            match self.wholes.get_mut(&id.index) {
                Some(test) if answer.interval.at_most < test.answer.interval.at_most => {
                    test.take_mate(answer)
                }
                None if answer.begins_backward_test(problem)
                    && search.mode() == Mode::Searching =>
                {
                    let mut submission = Submission::new(id.index, problem.clone());
                    submission.state.draft = Some(Draft::of_early_test(problem, answer));
                    let mut test = WholeSearch::new(id, submission, settings);
                    test.clock = search.clock;
                    self.wholes.insert(id.index, test);
                }
                _ => {}
            }
        }
    }

    pub fn pass_time(&mut self, time: Duration, threads: usize) {
        let part = (threads as f64 / self.active().max(1) as f64).min(1.0);
        for search in self.mates.values_mut() {
            let mode = search.clock.pass(time, part, self.mode, self.rules);
            search.set_mode(mode);
            search.charge_longer(time.mul_f64(part));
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

    /// Each with its early test. A stopped search waits for that test's last turn.
    pub fn take_finished(&mut self) -> Vec<(MateSearch, Option<WholeSearch>)> {
        let Job { mates, wholes, rules, .. } = self;
        let is_finished = |index: &u32, search: &mut MateSearch| {
            let is_waiting = search.mode() == Mode::Stopped
                && wholes.get(index).is_some_and(|test| !test.is_over());
            (search.is_over || search.clock.overtime > rules.grace) && !is_waiting
                || search.failure.is_some()
        };
        let finished = Vec::from_iter(mates.extract_if(.., is_finished));
        finished.into_iter().map(|(index, search)| (search, wholes.remove(&index))).collect()
    }
}
