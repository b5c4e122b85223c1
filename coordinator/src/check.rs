//! No mate is published on a worker's word: its proof goes through the independent checker.

use deepmate_formats::certificate;
use deepmate_model::{Answer, Problem, Strategy, Verdict};
use deepmate_proto::{convert, pb};
use deepmate_scheduler::{Conclusion, Evidence};

use crate::store::{Checked, is_open};

/// `stored` is the position's best mate so far, which need not be checked again.
pub(crate) fn check(conclusion: Conclusion, stored: Option<pb::PositionResult>) -> Checked {
    let Conclusion { id, problem, outcome, elapsed } = conclusion;
    let elapsed_us = elapsed.as_micros() as u64;
    let result = pb::PositionResult { index: id.index, elapsed_us, ..Default::default() };
    let checked = outcome.and_then(|(answer, evidence)| {
        let message = convert::answer_to(&problem, &answer);
        let earlier = stored.filter(|stored| covers(stored, &message)).map(|stored| stored.check());
        let (check, proof) = match (evidence, earlier) {
            (Evidence::NotNeeded, _) => (pb::Check::None, None),
            (_, Some(check @ pb::Check::Passed)) | (Evidence::NotInTime, Some(check)) => {
                (check, None)
            }
            (Evidence::TooLarge, _) => (pb::Check::ProofTooLarge, None),
            (Evidence::NotInTime, None) => (pb::Check::ProofTooLate, None),
            // A proof file must answer every defence. The scheduler has replayed this one.
            _ if answer.verdict == Verdict::Mated && !problem.first_moves.is_empty() => {
                (pb::Check::None, None)
            }
            (Evidence::Whole(strategy), _) => {
                (pb::Check::Passed, Some(proof(&problem, &answer, &strategy)?))
            }
        };
        let is_open = is_open(&problem, &answer, check);
        let result =
            pb::PositionResult { answer: Some(message), check: check.into(), ..result.clone() };
        Ok(Checked { id, result, proof, is_open })
    });
    checked.unwrap_or_else(|error| {
        tracing::error!(job = id.job, position = id.index, "a bug or a faulty worker: {error}");
        Checked { id, result: pb::PositionResult { error, ..result }, proof: None, is_open: true }
    })
}

/// The length of a result's mate, if it has one.
pub(crate) fn mate_of(result: &pb::PositionResult) -> Option<u32> {
    result.answer.as_ref()?.interval?.at_most
}

/// Whether the proof of a stored mate bears out an answer's length and key.
fn covers(stored: &pb::PositionResult, answer: &pb::Answer) -> bool {
    stored.answer.as_ref().is_some_and(|old| {
        let has_key =
            answer.verdict == Verdict::Mated.name() || old.pv.first() == answer.pv.first();
        old.verdict == answer.verdict && old.pv.len() == answer.pv.len() && has_key
    })
}

fn proof(problem: &Problem, answer: &Answer, strategy: &Strategy) -> Result<String, String> {
    let attacker = problem.mover() ^ (answer.verdict == Verdict::Mated);
    let text = certificate::write(problem, attacker, strategy).map_err(|e| e.to_string())?;
    let within =
        certificate::check(problem, text.as_bytes()).map_err(|e| e.to_string())?.claim.within;
    // The chosen first moves may lead back to the start, and on by a better one.
    let at_least = if problem.first_moves.is_empty() { answer.interval.at_least } else { 0 };
    if (at_least.into()..=answer.interval.at_most.into()).contains(&within) {
        Ok(text)
    } else {
        Err(format!("the search says {}, but its proof shows a mate in {within}", answer.interval))
    }
}
