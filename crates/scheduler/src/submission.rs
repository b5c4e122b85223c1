//! How a position enters the scheduler, what is stored of it, and how it leaves.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use deepmate_board::{Key, Move};
use deepmate_model::{
    Answer, Problem, Strategy,
    refutation::{Refutations, Unrefuted},
};

use crate::{
    graph::VertexRecord,
    message::{PositionId, WorkerId},
};

/// A position, with all that was stored of it.
#[derive(Clone, Debug)]
pub struct Submission {
    pub index: u32,
    pub problem: Arc<Problem>,
    pub state: SearchState,
    /// The best mate that has been announced, which may be beyond the limit. If it stays the best,
    /// the conclusion comes without its evidence.
    pub mate: Option<Answer>,
    /// The elapsed time from which the limit counts.
    pub clock_start: Duration,
    /// The workers that the stored state is from.
    pub sources: BTreeSet<WorkerId>,
    /// Whether a direct mate is first given to one worker whole, which settles an easy one.
    pub has_first_try: bool,
}

impl Submission {
    pub fn new(index: u32, problem: impl Into<Arc<Problem>>) -> Submission {
        let (problem, (state, mate, clock_start, sources)) = (problem.into(), Default::default());
        Submission { index, problem, state, mate, clock_start, sources, has_first_try: true }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SearchState {
    /// The top of a direct mate's tree, or the part of it that has changed.
    pub vertices: Vec<VertexRecord>,
    pub draft: Option<Draft>,
    pub nodes: u64,
    pub elapsed: Duration,
    /// The core time that the prover has had.
    pub proving: Duration,
    /// The latest batches of examples with their roots, the oldest first. They take the place of all
    /// that are stored, unless there are none.
    pub examples: Vec<(Key, Vec<u8>)>,
}

/// What a position has learned since its state was last taken.
pub type StateChange = (PositionId, Arc<Problem>, SearchState);

/// An answer that workers still add to: its review, or the solutions of another stipulation.
#[derive(Clone, Debug)]
pub struct Draft {
    pub answer: Answer,
    /// The first moves of the solutions that are still to be looked for.
    pub starts: Vec<Vec<Move>>,
}

impl Draft {
    /// For the test of a moremover that has this mate so far.
    pub fn of_early_test(problem: &Problem, mate: Answer) -> Draft {
        let mut answer = Answer { is_stopped: true, ..mate };
        answer.begin_review(problem, None);
        Draft { answer, starts: Vec::new() }
    }

    /// Whether it is the test of a moremover, and the search for its verdict is still to be finished.
    pub(crate) fn is_early_test(&self, problem: &Problem) -> bool {
        self.answer.is_stopped && self.answer.begins_backward_test(problem)
    }
}

#[derive(Clone, Debug)]
pub enum Evidence {
    /// The answer holds no mate, or one that has been through the checker.
    NotNeeded,
    Whole(Strategy),
    /// From a first try, so nobody has replayed it yet. If it fails, the position is to be submitted
    /// again without a first try, which finds the worker at fault.
    Unseen(Strategy),
    TooLarge,
    /// The search was stopped, and no worker sent the proof soon after.
    NotInTime,
    /// For the certificate of an answer whose mate, if it has one, has been through the checker.
    Refutations(Result<Box<Refutations>, Unrefuted>),
}

/// A position's answer, whose mate is still to be checked against its evidence.
#[derive(Clone, Debug)]
pub struct Conclusion {
    pub id: PositionId,
    pub problem: Arc<Problem>,
    /// An error means that results contradicted each other: a bug, or a faulty worker.
    pub outcome: Result<(Answer, Evidence), String>,
    pub elapsed: Duration,
    /// Whether the answer is to be stored as a [`Draft`], and submitted again for its review.
    pub goes_on: bool,
}
