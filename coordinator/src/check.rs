//! No mate is published on a worker's word: its proof goes through the independent checker.

use deepmate_formats::write::certificate;
use deepmate_model::{Answer, Check, Problem, Strategy, Verdict};
use deepmate_scheduler::{Conclusion, Evidence};

use crate::store::Checked;

/// `stored` is the position's best mate so far, which need not be checked again.
pub(crate) fn check(conclusion: Conclusion, stored: Option<Answer>) -> Checked {
    let Conclusion { id, problem, outcome, elapsed, goes_on } = conclusion;
    let mut proof = None;
    let answer = outcome.and_then(|(answer, evidence)| {
        let earlier = stored.filter(|stored| covers(stored, &answer)).map(|stored| stored.check);
        let check = match (evidence, earlier) {
            (Evidence::NotNeeded, _) => answer.check,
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
    let within =
        certificate::check(problem, text.as_bytes()).map_err(|e| e.to_string())?.claim.within;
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
