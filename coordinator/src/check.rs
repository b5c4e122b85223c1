//! No mate is published on a worker's word: its proof goes through the independent checker.

use deepmate_formats::certificate;
use deepmate_model::{Answer, Problem, Strategy, Verdict};
use deepmate_proto::{convert, pb};
use deepmate_scheduler::{Conclusion, Evidence};

use crate::store::Finished;

pub(crate) fn check(conclusion: Conclusion, want_proof: bool) -> Finished {
    let Conclusion { id, problem, outcome, elapsed } = conclusion;
    let checked = outcome.and_then(|(answer, evidence)| {
        let (check, proof) = match evidence {
            Evidence::NotNeeded => (pb::Check::None, None),
            Evidence::TooLarge => (pb::Check::ProofTooLarge, None),
            Evidence::NotInTime => (pb::Check::ProofTooLate, None),
            Evidence::Whole(strategy) => {
                (pb::Check::Passed, Some(proof(&problem, &answer, &strategy)?))
            }
        };
        Ok((convert::answer_to(&problem, &answer), check, proof))
    });
    let elapsed_us = elapsed.as_micros() as u64;
    let result = pb::PositionResult { index: id.index, elapsed_us, ..Default::default() };
    let (result, proof) = match checked {
        Ok((answer, check, proof)) => {
            (pb::PositionResult { answer: Some(answer), check: check.into(), ..result }, proof)
        }
        Err(error) => {
            tracing::error!(job = id.job, position = id.index, "a bug or a faulty worker: {error}");
            (pb::PositionResult { error, ..result }, None)
        }
    };
    Finished { job: id.job, result, proof: proof.filter(|_| want_proof) }
}

fn proof(problem: &Problem, answer: &Answer, strategy: &Strategy) -> Result<String, String> {
    let attacker = problem.mover() ^ (answer.verdict == Verdict::Mated);
    let text = certificate::write(problem, attacker, strategy).map_err(|e| e.to_string())?;
    let within =
        certificate::check(problem, text.as_bytes()).map_err(|e| e.to_string())?.claim.within;
    if (answer.interval.at_least.into()..=answer.interval.at_most.into()).contains(&within) {
        Ok(text)
    } else {
        Err(format!("the search says {}, but its proof shows a mate in {within}", answer.interval))
    }
}
