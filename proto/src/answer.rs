//! Answers as they travel and as they are stored. What comes in is checked.

use std::time::Duration;

use deepmate_board::{Move, Position};
use deepmate_model::{
    Answer, Check, KeyMove, Problem, Review, Spoiled, Verdict,
    audit::{Audited, Judgement, Ply},
    forecast::{History, Load, Sample},
};
use deepmate_scheduler::Draft;

use crate::{
    BadMessage, Result,
    analysis::{analysis_from, analysis_to},
    basics::*,
    pb::{self, ply::Judgement as Word},
};

/// In the order of their messages.
const CHECKS: [Check; 4] = [Check::None, Check::Passed, Check::ProofTooLarge, Check::ProofTooLate];
const REVIEWS: [Review; 5] =
    [Review::Done, Review::Audit, Review::Draws, Review::Test, Review::Certificate];

/// With no index and no problem.
pub fn result_to(problem: &Problem, answer: &Answer) -> pb::PositionResult {
    pb::PositionResult {
        answer: Some(answer_to(problem, answer)),
        elapsed_us: answer.elapsed.as_micros() as u64,
        check: number(&CHECKS, answer.check),
        ..pb::PositionResult::default()
    }
}

/// `None` if it has no answer.
pub fn result_from(problem: &Problem, result: &pb::PositionResult) -> Result<Option<Answer>> {
    let Some(answer) = &result.answer else { return Ok(None) };
    let (elapsed, check) =
        (Duration::from_micros(result.elapsed_us), CHECKS[result.check() as usize]);
    Ok(Some(Answer { elapsed, check, ..answer_from(problem, answer)? }))
}

pub fn draft_to(problem: &Problem, Draft { answer, starts }: &Draft) -> pb::Draft {
    pb::Draft {
        result: Some(result_to(problem, answer)),
        starts: lines_to(problem.game.position(), starts),
    }
}

pub fn draft_from(problem: &Problem, message: &pb::Draft) -> Result<Draft> {
    let answer = message.result.as_ref().map(|it| result_from(problem, it)).transpose()?.flatten();
    let answer = answer.ok_or_else(|| BadMessage::new("a draft has no answer"))?;
    Ok(Draft { answer, starts: lines_from(problem.game.position(), &message.starts, true)? })
}

pub fn key_to(position: &Position, key: &KeyMove) -> pb::KeyMove {
    pb::KeyMove { first: position.uci(key.first), interval: interval_to(key.interval) }
}

pub fn key_from(position: &Position, key: &pb::KeyMove) -> Result<KeyMove> {
    Ok(KeyMove { first: move_from(position, &key.first)?, interval: interval_from(key.interval)? })
}

pub fn answer_to(problem: &Problem, answer: &Answer) -> pb::Answer {
    let position = problem.game.position();
    let spoiled = |it: Spoiled| pb::Spoiled {
        mate: it.mate.into(),
        shortest: it.is_shortest,
        mated: it.is_mated,
    };
    pb::Answer {
        verdict: answer.verdict.name().into(),
        interval: interval_to(answer.interval),
        keys: answer.keys.iter().map(|key| key_to(position, key)).collect(),
        all_keys: answer.all_keys,
        pv: position.uci_line(&answer.pv),
        longer: position.uci_line(&answer.longer),
        nodes: answer.nodes,
        stopped: answer.is_stopped,
        unfinished: number(&REVIEWS, answer.review),
        audit: answer.audit.as_ref().map(|audit| audit_to(position, audit)),
        spoiled: answer.spoiled.map(spoiled),
        analysis: answer.analysis.as_deref().map(analysis_to),
        warnings: answer.warnings.clone(),
    }
}

pub fn answer_from(problem: &Problem, message: &pb::Answer) -> Result<Answer> {
    use Verdict::*;
    let is_over = problem.game.ending(problem.rules).is_some();
    let verdicts = match problem.stipulation {
        Some(_) if message.analysis.is_some() => &[Solved, NoSolution, Unknown][..],
        Some(_) => &[],
        None if is_over => &[GameOver],
        None => &[Mate, Mated, NoMate, Unknown],
    };
    let verdict = verdicts.iter().find(|verdict| verdict.name() == message.verdict);
    let verdict = *verdict.ok_or_else(|| BadMessage::new("an answer has an unknown verdict"))?;
    let start = problem.game.position();
    let spoiled = |it: pb::Spoiled| -> Result<Spoiled> {
        let mate = distance_from(it.mate)?;
        Ok(Spoiled { mate, is_shortest: it.shortest, is_mated: it.mated })
    };
    let mut answer = Answer {
        keys: message.keys.iter().map(|key| key_from(start, key)).collect::<Result<_>>()?,
        all_keys: message.all_keys,
        pv: line_from(start, &message.pv, problem.stipulation.is_some())?,
        longer: line_from(start, &message.longer, false)?,
        nodes: message.nodes,
        is_stopped: message.stopped,
        review: REVIEWS[message.unfinished() as usize],
        audit: message.audit.as_ref().map(|audit| audit_from(start, audit)).transpose()?,
        spoiled: message.spoiled.map(spoiled).transpose()?,
        warnings: message.warnings.clone(),
        ..Answer::bare(verdict, interval_from(message.interval)?)
    };
    if let Some(analysis) = &message.analysis {
        answer.set_analysis(analysis_from(problem, analysis)?.into());
    }
    Ok(answer)
}

fn audit_to(position: &Position, audit: &Audited) -> pb::Audit {
    let ply = |ply: &Ply| {
        let (word, mate, other) = match ply.judgement {
            Judgement::Open => (Word::Open, 0, None),
            Judgement::Defence => (Word::Defence, 0, None),
            Judgement::Quickest { mate, rival } => (Word::Quickest, mate, rival),
            Judgement::NotQuickest { mate, better } => (Word::NotQuickest, mate, Some(better)),
            Judgement::NoMate { within } => (Word::NoMate, within, None),
        };
        let (played, other) = (position.uci(ply.played), other.map(|m: Move| position.uci(m)));
        pb::Ply { played, judgement: word.into(), mate: mate.into(), other }
    };
    let (illegal, ends_early) = (audit.illegal.clone(), audit.ends_early);
    pb::Audit { plies: audit.plies.iter().map(ply).collect(), illegal, ends_early }
}

fn audit_from(start: &Position, message: &pb::Audit) -> Result<Audited> {
    let mut position = *start;
    let ply = |ply: &pb::Ply| {
        let (played, mate) = (move_from(&position, &ply.played)?, distance_from(ply.mate)?);
        let other = ply.other.as_ref().map(|text| move_from(&position, text)).transpose()?;
        position = position.play(played);
        let judgement = match (ply.judgement(), other) {
            (Word::Defence, _) => Judgement::Defence,
            (Word::Quickest, rival) => Judgement::Quickest { mate, rival },
            (Word::NotQuickest, Some(better)) => Judgement::NotQuickest { mate, better },
            (Word::NoMate, _) => Judgement::NoMate { within: mate },
            _ => Judgement::Open,
        };
        Ok(Ply { played, judgement })
    };
    let plies = message.plies.iter().map(ply).collect::<Result<_>>()?;
    Ok(Audited { plies, illegal: message.illegal.clone(), ends_early: message.ends_early })
}

pub fn history_to(history: &History) -> Vec<pb::Sample> {
    let sample = |&Sample { elapsed, nodes, interval, proving }| pb::Sample {
        elapsed_us: elapsed.as_micros() as u64,
        nodes,
        interval: interval_to(interval),
        proving_us: proving.as_micros() as u64,
    };
    history.samples().iter().map(sample).collect()
}

pub fn history_from(samples: &[pb::Sample]) -> Result<History> {
    let sample = |&pb::Sample { elapsed_us, nodes, interval, proving_us }| {
        Ok(Sample {
            elapsed: Duration::from_micros(elapsed_us),
            nodes,
            interval: interval_from(interval)?,
            proving: Duration::from_micros(proving_us),
        })
    };
    samples.iter().map(sample).collect()
}

pub fn load_to(Load { threads, proving, provers_share }: Load) -> Option<pb::Load> {
    Some(pb::Load {
        threads: threads as u32,
        proving_us: proving.as_micros() as u64,
        provers_share,
    })
}

pub fn load_from(message: Option<pb::Load>) -> Load {
    let pb::Load { threads, proving_us, provers_share } = message.unwrap_or_default();
    Load { threads: threads as usize, proving: Duration::from_micros(proving_us), provers_share }
}
