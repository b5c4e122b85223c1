//! A job that starts from what a search on another machine has proven.

use anyhow::Result;
use deepmate_model::{Answer, Bound, Check, Problem, SOLVER_VERSION};
use deepmate_proto::{answer::answer_from, bounds::bounds_from, pb, reports::strategy_from};
use deepmate_scheduler::{Conclusion, Draft, Evidence, PositionId, SearchState, VertexRecord};
use tonic::Status;

use super::Engine;
use crate::{
    check::{Stored, check},
    store::{Checked, News},
};

pub(crate) struct Checkpoint {
    known: Option<Answer>,
    /// The mate of `known`, if its proof has passed the checker.
    mate: Option<Checked>,
    bounds: Vec<Bound>,
}

impl Checkpoint {
    /// It runs the checker, so it is not for the engine's thread.
    pub fn read(message: &pb::Checkpoint, problems: &[Problem]) -> Result<Checkpoint, Status> {
        let [problem @ Problem { stipulation: None, .. }] = problems else {
            return Err(Status::invalid_argument("a checkpoint is for a job of one direct mate"));
        };
        if message.solver_version != SOLVER_VERSION {
            let cause = "the checkpoint is of another solver version than the coordinator";
            return Err(Status::failed_precondition(cause));
        }
        let known = message.answer.as_ref().map(|it| answer_from(problem, it)).transpose()?;
        let strategy = message.proof.as_ref().map(strategy_from).transpose()?;
        let bounds = message.bounds.as_ref().map(bounds_from).transpose()?.unwrap_or_default();
        let mate = known.clone().filter(|known| known.mate().is_some()).zip(strategy);
        let checked = mate.map(|(mate, strategy)| {
            let (id, problem) = (PositionId { job: 0, index: 0 }, problem.clone().into());
            let (outcome, elapsed) = (Ok((mate, Evidence::Unseen(strategy))), Default::default());
            check(Conclusion { id, problem, outcome, elapsed, goes_on: false }, Stored::default())
        });
        if let Some(Checked { answer: Err(cause), .. }) = checked {
            let cause = format!("the checkpoint's mate is refused: {cause}");
            return Err(Status::invalid_argument(cause));
        }
        let has_passed =
            |it: &Checked| it.answer.as_ref().is_ok_and(|it| it.check == Check::Passed);
        Ok(Checkpoint { known, mate: checked.filter(has_passed), bounds })
    }
}

impl Engine {
    /// Stores what the checkpoint adds to a position that has not been started.
    pub(super) fn restore(&mut self, id: PositionId, checkpoint: Checkpoint) -> Result<()> {
        let Checkpoint { known, mate, bounds } = checkpoint;
        let (stored, mut news) = (self.store.submission(id)?, News::default());
        let (problem, state) = (stored.problem, stored.state);
        if let Some(known) = known.filter(|_| problem.first_moves.is_empty()) {
            let key = problem.root(known.attacker(&problem)).key();
            let new = VertexRecord::leaf(key, known.interval.at_least);
            let old = state.vertices.iter().find(|vertex| vertex.key == key).unwrap_or(&new);
            let vertices =
                vec![VertexRecord { interval: old.interval.merge(new.interval)?, ..*old }];
            // The test of a moremover goes on too, beside the search for its verdict.
            let tested = mate.iter().flat_map(|it| &it.answer).find(|it| it.analysis.is_some());
            let draft = state.draft.or(tested.map(|it| Draft::of_early_test(&problem, it.clone())));
            news.states.push((id, problem, SearchState { vertices, draft, ..state }));
        }
        let is_shorter = |new: &Checked| {
            let length = new.answer.as_ref().ok().and_then(Answer::mate);
            stored.mate.as_ref().is_none_or(|old| length < old.any_mate())
        };
        news.mates.extend(mate.filter(is_shorter).map(|mate| Checked { id, ..mate }));
        self.store.save(&news)?;
        self.handle.shared.connections.spread(&bounds);
        Ok(())
    }
}
