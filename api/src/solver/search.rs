//! All the searches on one problem, on the calling thread and its helpers.

use std::time::Duration;

use deepmate_endgames::Material;
use deepmate_formats::write::certificate::{self, Effort};
use deepmate_model::{
    self as model, Control, Interval, Verdict, audit::Audited, refutation::Unrefuted,
};

use crate::{
    answer::Answer,
    error::{Error, ErrorKind, Result},
    limits::Limits,
    monitor::Monitor,
    problem::Problem,
    proof,
};

/// The audit of a long solution begins with a quarter of the time, but no more than this.
const EARLY_AUDIT: Duration = Duration::from_secs(5);
/// The same for a moremover, whose test goes on with the audit once there is a mate.
const EARLY_AUDIT_OF_TEST: Duration = Duration::from_millis(200);

pub(crate) struct Search {
    pub mates: deepmate_search::Solver,
    /// What each caller may use for another stipulation, whose search has a table of its own.
    pub threads: usize,
    pub share_mb: usize,
}

impl Search {
    /// `search` gives the verdict of a direct mate.
    pub fn find(
        &self,
        problem: &model::Problem,
        monitor: &Monitor,
        search: impl FnOnce() -> model::Answer,
    ) -> model::Answer {
        if problem.is_skipped {
            return model::Answer::unsearched(problem);
        } else if problem.stipulation.is_some() {
            let solver = deepmate_stipulations::Solver::new(self.share_mb);
            let mut answer = solver.solve(problem, &[], self.threads, monitor);
            monitor.report(&answer);
            solver.review(problem, &mut answer, self.threads, monitor);
            return model::Answer { elapsed: monitor.elapsed(), ..answer };
        }
        let longest = if problem.is_tested_backwards() { EARLY_AUDIT_OF_TEST } else { EARLY_AUDIT };
        // The root may take all the time there is, so the last moves are judged first.
        let attacker = problem.has_long_solution().then(|| problem.intended_attacker()).flatten();
        let early = attacker.map(|side| {
            let mut audit = Audited::open(problem.game.position(), side, problem.solution_moves());
            self.mates.audit(problem, Interval::UNKNOWN, &mut audit, &monitor.quarter(longest));
            audit
        });
        let mut answer = search();
        (answer.is_stopped, answer.elapsed) = (monitor.has_stopped(), monitor.elapsed());
        monitor.report(&answer);
        self.mates.conclude(problem, &mut answer, early, monitor);
        if answer.analysis.is_some() {
            answer.add_test_time(monitor.elapsed());
        }
        // That test is where a moremover's shortest mate and its keys are proven.
        if answer.begins_backward_test(problem) {
            answer.elapsed = monitor.elapsed();
        }
        answer
    }

    /// With the proof if it is wanted, and with what there is to say of the endgame tables.
    pub fn answer(&self, problem: &Problem, found: model::Answer, monitor: &Monitor) -> Answer {
        let mut answer = Answer::new(problem.clone(), found);
        if problem.wants_proof() {
            // The search may have used all the time, and the Ctrl-C that ends it should not cost its proof.
            let factor = if problem.wants_certificate() { 100 } else { 10 };
            let usual = Duration::from_secs(60) + answer.elapsed * factor;
            let limits = Limits::none().time(monitor.limits.proof_time.unwrap_or(usual));
            answer.proof = Some(self.prove(&answer, &Monitor::new(&limits, None, monitor.outer)));
        }
        let Some(tables) = self.mates.endgames() else { return answer };
        answer.warnings.extend(tables.take_notes());
        let is_open =
            answer.verdict == Verdict::Unknown || answer.mate.is_some() && !answer.shortest;
        let is_searched = problem.asked().stipulation.is_none() && !problem.is_skipped();
        let material = (is_open && is_searched)
            .then(|| Material::of(problem.asked().game.position()))
            .flatten();
        let missing = material
            .filter(|&material| material.men() == 5 && !tables.missing(material).is_empty());
        let advice = |material| {
            format!("`deepmate tables build {material}` makes a table that settles this ending")
        };
        answer.notes.extend(missing.map(advice));
        answer
    }

    pub fn prove(&self, answer: &Answer, monitor: &Monitor) -> Result<String> {
        let (problem, found) = (answer.problem.asked(), &answer.found);
        let late = || {
            let time = monitor.elapsed();
            Error::new(ErrorKind::Stopped, format!("the proof was not gathered within {time:.1?}"))
        };
        let prove_mate = || {
            let strategy = self.mates.strategy_of(problem, found, monitor).ok_or_else(late)?;
            certificate::write(problem, found.attacker(problem), &strategy)
                .map_err(|cause| Error::new(ErrorKind::Refused, cause))
        };
        let effort = Effort { threads: self.threads, should_stop: &|| monitor.should_stop(0) };
        let proof = proof::of(answer, effort, |ruled_out| {
            let Some(claim) = ruled_out else { return prove_mate() };
            let mate = found.mate().map(|_| prove_mate()).transpose()?;
            match self.mates.refutations(claim.clone(), monitor) {
                Ok(refutations) => Ok(certificate::certify(problem, mate.as_deref(), &refutations)),
                Err(Unrefuted::Stopped) => Err(late()),
                Err(cause) => Err(Error::new(ErrorKind::Refused, cause)),
            }
        });
        proof.map_err(|error| match error.kind() {
            ErrorKind::Refused if monitor.has_stopped() => late(),
            _ => error,
        })
    }
}
