//! No mate is published on a worker's word: its proof goes through the independent checker.

use deepmate_formats::write::certificate;
use deepmate_model::{
    Answer, Check, Interval, Problem, Review, Strategy, Verdict,
    refutation::{Refutations, RuledOut, Unrefuted},
};
use deepmate_scheduler::{Conclusion, Evidence};

use crate::store::Checked;

/// SQLite holds no more than a gigabyte in a row.
const LARGEST_CERTIFICATE: usize = 900_000_000;

/// What the store has of a position's best mate so far.
#[derive(Default)]
pub(crate) struct Stored {
    /// It need not be checked again.
    pub mate: Option<Answer>,
    /// Only for a conclusion with refutations.
    pub proof: Option<Vec<u8>>,
}

/// Checks the last conclusion of a search, and sends it on to its certificate if that is wanted.
pub(crate) fn check_result(conclusion: Conclusion, stored: Stored) -> Checked {
    let is_certified = matches!(conclusion.outcome, Ok((_, Evidence::Refutations(_))));
    let mut checked = check(conclusion, stored);
    if let Ok(answer) = &mut checked.answer {
        let is_due = checked.problem.wants_certificate
            && !is_certified
            && !answer.is_stopped
            && answer.review == Review::Done
            && (answer.mate().is_none() || answer.check == Check::Passed)
            && RuledOut::of(&checked.problem, answer).is_ok();
        if is_due {
            (answer.review, checked.goes_on) = (Review::Certificate, true);
        }
        checked.goes_on &= answer.review != Review::Done;
    }
    checked
}

pub(crate) fn check(conclusion: Conclusion, stored: Stored) -> Checked {
    let Conclusion { id, problem, outcome, elapsed, goes_on } = conclusion;
    let (Stored { mate: stored, proof: mate_proof }, mut proof) = (stored, None);
    let answer = outcome.and_then(|(mut answer, evidence)| {
        let earlier = stored.filter(|stored| covers(stored, &answer)).map(|stored| stored.check);
        let check = match (evidence, earlier) {
            (Evidence::NotNeeded, _) => answer.check,
            (Evidence::Refutations(found), _) => {
                proof = certify(&problem, &mut answer, mate_proof, found)?;
                answer.check
            }
            // The stored proof is only ever that of a mate within the limit.
            (Evidence::Whole(strategy), _) if answer.mate().is_none() => {
                let length = Interval::mate_within(answer.longer_mate().unwrap_or(0));
                let mate = Answer::new(&problem, length, Interval::UNKNOWN, answer.longer.clone());
                checked_proof(&problem, &mate, &strategy).map(|_| Check::Passed)?
            }
            (_, Some(check @ Check::Passed)) | (Evidence::NotInTime, Some(check)) => check,
            (Evidence::TooLarge, _) => Check::ProofTooLarge,
            (Evidence::NotInTime, None) => Check::ProofTooLate,
            // A proof file must answer every defence. The scheduler has replayed this one.
            _ if answer.verdict == Verdict::Mated && !problem.first_moves.is_empty() => Check::None,
            (Evidence::Unseen(strategy), _) if has_other_key(&problem, &answer, &strategy) => {
                return Err("the proof is not that of the line's key".into());
            }
            (Evidence::Whole(strategy) | Evidence::Unseen(strategy), _) => {
                proof = Some(checked_proof(&problem, &answer, &strategy)?);
                Check::Passed
            }
        };
        Ok(Answer { check, ..answer })
    });
    Checked { id, problem, answer, proof, elapsed, goes_on }
}

/// The certificate, once it is checked. The answer keeps it open only if more time could give one.
fn certify(
    problem: &Problem,
    answer: &mut Answer,
    mate_proof: Option<Vec<u8>>,
    found: Result<Box<Refutations>, Unrefuted>,
) -> Result<Option<String>, String> {
    let mate = answer.mate().map(|_| mate_proof.and_then(|it| String::from_utf8(it).ok()));
    let mate = mate.map(|it| it.ok_or("the proof of the mate is not stored")).transpose()?;
    let text = match found {
        Ok(refutations) => Some(certificate::certify(problem, mate.as_deref(), &refutations)),
        Err(Unrefuted::Stopped) => return Ok(None),
        Err(Unrefuted::TooLarge) => None,
        Err(cause) => return Err(cause.to_string()),
    };
    answer.review = Review::Done;
    let Some(text) = text.filter(|text| text.len() <= LARGEST_CERTIFICATE) else {
        answer.warnings.push("the certificate is too large to gather".into());
        return Ok(None);
    };
    certificate::check(problem, text.as_bytes()).map_err(|error| error.to_string())?;
    Ok(Some(text))
}

/// Whether the proof of a stored mate bears out an answer's length and key.
fn covers(old: &Answer, new: &Answer) -> bool {
    let has_key = new.verdict == Verdict::Mated || old.pv.first() == new.pv.first();
    old.verdict == new.verdict && old.pv.len() == new.pv.len() && has_key
}

fn has_other_key(problem: &Problem, answer: &Answer, strategy: &Strategy) -> bool {
    let step = strategy.step(&problem.root(answer.attacker(problem)));
    step.is_some_and(|(key, _)| answer.pv.first() != Some(&key))
}

fn checked_proof(
    problem: &Problem,
    answer: &Answer,
    strategy: &Strategy,
) -> Result<String, String> {
    let (attacker, interval) = (answer.attacker(problem), answer.interval);
    let text = certificate::write(problem, attacker, strategy).map_err(|e| e.to_string())?;
    let verified = certificate::check(problem, text.as_bytes()).map_err(|e| e.to_string())?;
    let within = verified.claim.within.unwrap_or(0);
    // The chosen first moves may lead back to the start, and on by a better one.
    let at_least = if problem.first_moves.is_empty() { interval.at_least } else { 0 };
    let root = problem.root(attacker);
    let end = answer.pv.iter().fold(root.position, |position, &m| position.play(m));
    if !(at_least.into()..=interval.at_most.into()).contains(&within) {
        Err(format!("the search says {interval}, but its proof shows a mate in {within}"))
    } else if !end.is_checkmate()
        || end.turn() == attacker
        || answer.pv.len().div_ceil(2) != usize::from(interval.at_most)
    {
        Err(format!("the line is not that of the proven {interval}"))
    } else {
        Ok(text)
    }
}
