//! The searches that follow a direct mate's verdict, on this machine or on a worker.

use std::sync::Arc;

use deepmate_model::{
    Answer, Problem, Review, Verdict,
    audit::{Audit, Audited},
    composer, prefer_parry,
};

use crate::{
    composer::MateOracle, control::Control, draws::spoiled_mate, moremover, solver::Solver,
};

impl Solver {
    /// All that follows the search for a verdict. `early` is an audit that was begun before it.
    pub fn conclude(
        &self,
        problem: &Problem,
        answer: &mut Answer,
        early: Option<Audited>,
        control: &dyn Control,
    ) {
        if answer.is_shortest()
            && (answer.verdict == Verdict::Mate || problem.first_moves.is_empty())
        {
            prefer_parry(problem.game.position(), problem.rules, &mut answer.pv);
        }
        answer.begin_review(problem, early);
        self.review(problem, answer, self.resources.threads, control);
    }

    /// Goes on with what [`Answer::begin_review`] has left open, until that is done or the control
    /// stops it. The control must go on saying so, once it has said to stop.
    pub fn review(
        &self,
        problem: &Problem,
        answer: &mut Answer,
        threads: usize,
        control: &dyn Control,
    ) {
        let (first, mut stopped) = (answer.review, Review::Done);
        // It goes first, since it judges the solution too, and an audit may never end.
        if first <= Review::Test
            && answer.begins_backward_test(problem)
            && moremover::test(&self.resources, problem, answer, threads, control).is_err()
        {
            return;
        }
        if let Some(mut audit) = answer.audit.take_if(|_| first == Review::Audit) {
            self.audit(problem, answer.interval_for(&audit), &mut audit, control);
            if audit.plies.iter().any(|ply| ply.judgement.verdict() == Audit::Open) {
                stopped = Review::Audit;
            }
            // Only a solution that was given is called sound.
            let is_given = problem.solution.is_some();
            answer.audit = Some(audit).filter(|audit| is_given || audit.verdict() != Audit::Sound);
        }
        if first <= Review::Draws && answer.spoiled.is_none() && answer.may_be_spoiled(problem) {
            answer.spoiled = spoiled_mate(self, problem, answer, control);
            if answer.spoiled.is_none() && control.should_stop(0) {
                stopped = stopped.min(Review::Draws);
            }
        }
        let has_tree = first <= Review::Test && problem.test.has_tree;
        if let Some(mut analysis) = answer.analysis.take_if(|_| has_tree) {
            let oracle = &mut MateOracle::new(self, threads, control);
            if composer::grow(oracle, problem, Arc::make_mut(&mut analysis), control).is_err() {
                stopped = stopped.min(Review::Test);
            }
            answer.set_analysis(analysis);
        }
        answer.review = stopped;
    }
}
