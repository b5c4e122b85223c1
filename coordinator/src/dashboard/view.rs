//! Jobs and positions as the page draws them. The page itself knows no chess.

use std::time::Duration;

use deepmate_formats::{
    facts::{Facts, headline, side_name},
    forecast::Pace,
    results::{Format, Layout, Row},
};
use deepmate_model::{Answer, Goal, Interval, NEVER, Problem, Verdict, forecast::Sample};
use deepmate_proto::{convert, pb, searches::state_name};
use deepmate_scheduler::MoveView;
use serde_json::{Value, json};

use super::{
    form::{Fields, MOST_POSITIONS},
    line,
};
use crate::{
    handle::{Details, Snapshot},
    store::is_open,
};

pub(super) fn workers(list: &pb::OverviewReply) -> Value {
    let worker = |worker: &pb::Worker| {
        let pb::Worker { name, threads, tasks, nodes, draining, .. } = worker;
        json!({
            "name": name, "threads": threads, "tasks": tasks, "nodes": nodes, "draining": draining,
        })
    };
    list.workers.iter().map(worker).collect()
}

pub(super) fn fault(pb::Fault { job, index, worker, cause, .. }: &pb::Fault) -> Value {
    let worker = if worker.is_empty() { "A worker".into() } else { format!("Worker {worker}") };
    let number = u64::from(*index) + 1;
    format!("{worker} sent a false result for position {number} of job {job}: {cause}").into()
}

pub(super) fn job_state(state: &pb::JobState) -> Value {
    job_with(&state.job.clone().unwrap_or_default(), state.paused)
}

pub(super) fn job(job: &pb::Job) -> Value {
    job_with(job, false)
}

fn job_with(job: &pb::Job, is_paused: bool) -> Value {
    json!({
        "job": job.id, "state": state_name(job, is_paused), "fen": job.fen,
        "positions": job.positions, "finished": job.finished,
    })
}

pub(super) fn diagram(problem: &Problem) -> Value {
    let position = problem.game.position();
    let squares = position.rows().flatten().map(|square| position.label(square).to_string());
    let limit = match problem.limit {
        None => String::new(),
        Some(1) => ", within 1 move".into(),
        Some(limit) => format!(", within {limit} moves"),
    };
    json!({
        "fen": problem.game.fen(),
        "task": format!("{} to move, {} rules{limit}", side_name(problem.mover()), problem.rules),
        "limit": problem.limit,
        "squares": squares.collect::<Value>(),
        "men": line::men(position),
    })
}

pub(super) fn position(snapshot: &Snapshot, details: &Details) -> Value {
    let Snapshot { problem, answer, .. } = snapshot;
    let mut view = diagram(problem);
    view["job"] = job_with(&snapshot.job, details.is_paused);
    let is_open = answer.as_ref().is_none_or(|answer| is_open(problem, answer, snapshot.check));
    view["may_resume"] = (details.is_paused || snapshot.is_finished && is_open).into();
    view["may_pause"] = (view["job"]["state"] == "running").into();
    view["form"] = json!(Fields::of(problem, None));
    view["finished"] = snapshot.is_finished.into();
    view["error"] = json!(snapshot.error);
    view["trouble"] = json!(snapshot.trouble);
    if let Some(answer) = answer {
        view["answer"] = json!(Facts::new(problem, answer, snapshot.elapsed));
        view["headline"] = headline(problem, answer).into();
        view["assurance"] = assurance(snapshot, answer).into();
        view["effort"] = effort(answer.nodes, snapshot.elapsed);
        view["line"] = line::of_game(&problem.game, &answer.pv);
        view["first_moves"] = first_moves(snapshot, answer);
        if answer.mate().is_some() {
            view["files"] =
                ["pgn"].into_iter().chain(details.has_proof.then_some("proof")).collect();
        }
        let (history, nodes, elapsed) = (&details.history, answer.nodes, snapshot.elapsed);
        let pace = Pace { problem, history, nodes, elapsed };
        view["speed"] = pace.speed().into();
        view["depth_times"] = pace.depth_times().into();
        view["forecast"] = pace.forecast().filter(|_| is_open).into();
        view["history"] = history.samples().iter().map(sample).collect();
    }
    view
}

fn sample(&Sample { elapsed, interval, .. }: &Sample) -> Value {
    let at_least = Some(interval.at_least).filter(|&at_least| at_least != NEVER);
    json!({ "seconds": elapsed.as_secs_f64(), "at_least": at_least, "mate": interval.mate() })
}

pub(super) fn effort(nodes: u64, elapsed: Duration) -> Value {
    json!({ "nodes": nodes, "seconds": elapsed.as_secs_f64() })
}

/// A finished position in the list of its job.
pub(super) fn result(number: u32, problem: &Problem, headline: String) -> Value {
    json!({ "number": number, "fen": problem.game.fen(), "headline": headline })
}

pub(super) fn results(update: &pb::Update) -> Value {
    let row = |stored: &pb::PositionResult| {
        let problem = convert::problem_from(stored.problem.as_ref()?).ok()?;
        let text = match &stored.answer {
            Some(answer) => headline(&problem, &convert::answer_from(&problem, answer).ok()?),
            None => format!("Failed: {}", stored.error),
        };
        Some(result(stored.index + 1, &problem, text))
    };
    update.results.iter().take(MOST_POSITIONS).filter_map(row).collect()
}

pub(super) fn pgn(Snapshot { problem, answer, elapsed, .. }: &Snapshot) -> Option<Vec<u8>> {
    let answer = answer.as_ref()?;
    Some(Layout { format: Format::Pgn, columns: None }.encode(&Row {
        record: &Default::default(),
        facts: Facts::new(problem, answer, *elapsed),
        solved: Some((&problem.game, problem.rules, &answer.pv)),
        remarks: &Default::default(),
    }))
}

/// How far the answer's mate can be trusted.
fn assurance(snapshot: &Snapshot, answer: &Answer) -> String {
    let check = match snapshot.check {
        _ if answer.mate().is_none() => return String::new(),

        pb::Check::Passed => "The proof checker has confirmed the mate.",
        pb::Check::ProofTooLarge => "Not checked: the proof is too large.",
        pb::Check::ProofTooLate => "Not checked: no worker sent the proof in time.",
        pb::Check::None => "Not checked: some defences were left out.",
    };
    let length = match (answer.is_shortest(), snapshot.is_finished) {
        (true, _) => "Proven shortest.",
        (_, true) => "A shorter mate may exist.",
        (_, false) => "The best so far.",
    };
    let is_partial = snapshot.problem.goal == Goal::AllKeys && !answer.all_keys;
    format!("{length} {check}{}", if is_partial { " There may be more keys." } else { "" })
}

/// Every first move while the search runs, and the keys after it.
fn first_moves(snapshot: &Snapshot, answer: &Answer) -> Value {
    let mut moves = snapshot.first_moves.clone();
    if snapshot.is_finished {
        let keys = answer.keys.iter();
        moves = keys.map(|k| MoveView { first: k.first, interval: k.interval, tasks: 0 }).collect();
    }
    moves.sort_by_key(|view| view.interval.at_most);
    let position = snapshot.problem.game.position();
    let describe = |view: &MoveView| {
        let (state, text) = standing(&snapshot.problem, answer, view.interval);
        json!({
            "san": position.san(view.first), "move": position.uci(view.first),
            "state": state, "text": text, "tasks": view.tasks,
        })
    };
    moves.iter().map(describe).collect()
}

/// Whether a first move `mates`, is `out` of the running or is still `open`, and its bounds in words.
fn standing(problem: &Problem, answer: &Answer, interval: Interval) -> (&'static str, String) {
    // The root may know more than its moves: none mates sooner than it, or holds out longer.
    let implied = match answer.verdict {
        Verdict::Mated => Interval::mate_within(answer.interval.at_most),
        _ => Interval { at_most: NEVER, ..answer.interval },
    };
    let interval = interval.merge(implied).unwrap_or(interval);
    let text = match (interval.at_least, interval.at_most) {
        (0 | 1, NEVER) => "open".into(),
        _ => interval.to_string(),
    };
    let longest_of_interest = match problem.goal {
        Goal::AllKeys => problem.limit.or(answer.mate()),
        _ => answer.mate().map(|mate| mate.saturating_sub(1)),
    };
    let is_out = interval.at_least > longest_of_interest.unwrap_or(problem.horizon());
    match (answer.verdict, interval.mate()) {
        (Verdict::Mated, _) => {
            let may_last_longer = interval.at_most > answer.interval.at_least;
            (if may_last_longer { "open" } else { "out" }, text.replace("mate", "mated"))
        }
        (_, Some(_)) => ("mates", text),
        (_, None) => (if is_out { "out" } else { "open" }, text),
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Position, Rules};

    use super::*;

    #[test]
    fn a_first_move_stands_against_the_best_answer() {
        let problem = Problem::new(Position::initial(), Rules::Problem);
        let best = Interval { at_least: 5, at_most: 9 };
        let mate = Answer::new(&problem, best, Interval::UNKNOWN, Vec::new());
        let mated = Answer::new(&problem, Interval::UNKNOWN, best, Vec::new());
        for (answer, interval, state, text) in [
            (&mate, Interval::no_mate_within(2), "open", "no mate in 4"),
            (&mate, Interval::no_mate_within(7), "open", "no mate in 7"),
            (&mate, Interval::no_mate_within(8), "out", "no mate in 8"),
            (&mate, Interval::mate_within(9), "mates", "mate in 5 to 9"),
            (&mated, Interval::UNKNOWN, "open", "mated in at most 9"),
            (&mated, Interval::mate_within(5), "out", "mated in at most 5"),
        ] {
            assert_eq!(standing(&problem, answer, interval), (state, text.into()));
        }
    }
}
