//! First moves, hints, histories and states, as clients send and read them.

use std::time::Duration;

use deepmate_board::Move;
use deepmate_model::{
    Problem,
    forecast::{History, Sample},
    hint::Hint,
};

use crate::{
    BadMessage,
    convert::{interval_from, interval_to, move_from},
    pb,
};

/// In all lines of a hint together.
const MOST_HINT_PLIES: usize = 50_000;

/// `None` if there is neither a choice of first moves nor a hint.
pub fn guidance_to(problem: &Problem, hint: &Hint) -> Option<pb::Guidance> {
    let position = problem.game.position();
    let line = |line: &Vec<Move>| pb::Moves { moves: position.uci_line(line) };
    let guidance = pb::Guidance {
        first_moves: problem.first_moves.iter().map(|&m| position.uci(m)).collect(),
        hint: hint.lines.iter().map(line).collect(),
    };
    (guidance != pb::Guidance::default()).then_some(guidance)
}

/// Gives the problem its first moves, and returns the hint.
pub fn guidance_from(problem: &mut Problem, message: &pb::Guidance) -> Result<Hint, BadMessage> {
    let start = *problem.game.position();
    for text in &message.first_moves {
        let m = move_from(&start, text)?;
        if !problem.first_moves.contains(&m) {
            problem.first_moves.push(m);
        }
    }
    if message.hint.iter().map(|line| line.moves.len() + 1).sum::<usize>() > 2 * MOST_HINT_PLIES {
        return Err(BadMessage::new(format!("a hint has at most {MOST_HINT_PLIES} half-moves")));
    }
    let line = |line: &pb::Moves| {
        let mut position = start;
        let play =
            |text: &String| move_from(&position, text).inspect(|&m| position = position.play(m));
        line.moves.iter().map(play).collect()
    };
    let lines = message.hint.iter().filter(|line| !line.moves.is_empty());
    Ok(Hint { lines: lines.map(line).collect::<Result<_, _>>()? })
}

pub fn history_to(history: &History) -> Vec<pb::Sample> {
    let sample = |&Sample { elapsed, nodes, interval }| pb::Sample {
        elapsed_us: elapsed.as_micros() as u64,
        nodes,
        interval: interval_to(interval),
    };
    history.samples().iter().map(sample).collect()
}

pub fn history_from(samples: &[pb::Sample]) -> Result<History, BadMessage> {
    let sample = |&pb::Sample { elapsed_us, nodes, interval }| {
        let (elapsed, interval) = (Duration::from_micros(elapsed_us), interval_from(interval)?);
        Ok(Sample { elapsed, nodes, interval })
    };
    samples.iter().map(sample).collect()
}

/// A job's state in a word.
pub fn state_name(job: &pb::Job, is_paused: bool) -> &'static str {
    match (job.finished == job.positions, job.cancelled) {
        (false, false) if is_paused => "paused",
        (false, false) => "running",
        (false, true) => "stopping",
        (true, _) if job.failed > 0 => "failed",
        (true, true) => "cancelled",
        (true, false) => "done",
    }
}
