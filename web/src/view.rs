//! Jobs and positions as the page draws them.

use deepmate_api::{
    Answer, Audit, Check, Goal, JobPosition, Pieces, Problem, Tree, Verdict, counted,
};
use serde_json::{Value, json};

use crate::{form::Fields, line};

/// The page lists no more lines than this. The text and the files have them all.
const MOST_LINES: usize = 200;

pub(crate) fn preview(problem: &Problem) -> Value {
    let (diagram, limit) = (problem.diagram(), problem.limit());
    let within =
        limit.map(|limit| format!(", within {}", counted(limit, "move"))).unwrap_or_default();
    let task = match problem.stipulation_name() {
        Some(name) => format!("{} begins a {name}", diagram.side()),
        None => format!("{} to move, {} rules{within}", diagram.side(), problem.rules()),
    };
    json!({
        "fen": problem.fen(), "task": task, "limit": limit, "squares": diagram.squares(), "men": diagram.men(),
        "warnings": problem.warnings(),
    })
}

pub(crate) fn position(position: &JobPosition) -> Value {
    let JobPosition { job, problem, is_finished, is_open, pace, .. } = position;
    let mut view = preview(problem);
    view["job"] = json!(job);
    view["cost"] = job.cost().into();
    view["may_resume"] = (job.state == "paused" || *is_finished && *is_open).into();
    view["may_pause"] = (job.state == "running").into();
    view["form"] = json!(Fields::of(problem));
    view["finished"] = (*is_finished).into();
    view["error"] = json!(position.answer.as_ref().err().map(ToString::to_string));
    view["trouble"] = json!(position.trouble);
    let Ok(Some(answer)) = &position.answer else { return view };
    view["answer"] = json!({
        "verdict": answer.verdict.name(), "mate": answer.mate, "at_least": answer.at_least, "shortest": answer.shortest,
        "keys": answer.keys, "all_keys": answer.all_keys, "pv": answer.pv,
        "audit": answer.audit.map(|audit| audit.name()), "soundness": answer.soundness(),
    });
    view["headline"] = answer.headline().into();
    view["assurance"] = assurance(answer, *is_finished).into();
    view["effort"] = json!({ "nodes": answer.nodes, "seconds": answer.elapsed.as_secs_f64() });
    view["lines"] = lines(answer);
    view["text"] = text(answer).into();
    view["first_moves"] = json!(position.first_moves);
    view["files"] = files(position).into();
    view["speed"] = pace.speed().into();
    view["depth_times"] = pace.depth_times().into();
    view["forecast"] = pace.forecast().filter(|_| *is_open).into();
    let sample = |(time, at_least, mate): (std::time::Duration, _, _)| json!({ "seconds": time.as_secs_f64(), "at_least": at_least, "mate": mate });
    view["history"] = pace.bounds().into_iter().map(sample).collect();
    view
}

/// The composer's test, if it was asked for.
pub(crate) fn test(answer: &Answer) -> Option<Tree> {
    (answer.problem.has_test() && answer.verdict != Verdict::Unknown).then(|| answer.tree())?
}

/// The solution as it is printed, where the lines do not say it all.
pub(crate) fn text(answer: &Answer) -> Option<String> {
    let solutions = || answer.problem.stipulation().map(|_| answer.to_text(Some(Pieces::N)));
    test(answer).map(|tree| tree.to_magazine(Pieces::N)).or_else(solutions)
}

/// The extensions of those that can be fetched.
pub(crate) fn files(position: &JobPosition) -> Vec<&'static str> {
    let Ok(Some(answer)) = &position.answer else { return Vec::new() };
    let has_test = test(answer).is_some();
    let kinds = [
        ("txt", has_test || answer.problem.stipulation().is_some()),
        ("pgn", has_test || answer.mate.is_some()),
        ("html", has_test),
        ("proof", position.has_proof && answer.mate.is_some()),
    ];
    kinds.into_iter().filter_map(|(kind, is_there)| is_there.then_some(kind)).collect()
}

fn lines(answer: &Answer) -> Value {
    let (diagram, of_test) =
        (answer.problem.diagram(), test(answer).map(|tree| tree.lines(MOST_LINES)));
    match of_test.as_ref().filter(|lines| !lines.is_empty()).unwrap_or(&answer.solutions).as_slice()
    {
        [] => json!([line::of_game(diagram, &answer.pv)]),
        lines => {
            lines.iter().take(MOST_LINES).map(|moves| line::of_solution(diagram, moves)).collect()
        }
    }
}

/// How far the answer can be trusted, and what there is to note.
fn assurance(answer: &Answer, is_finished: bool) -> String {
    let mut sentences = Vec::<String>::new();
    if answer.mate.is_some() {
        let length = match (answer.shortest, is_finished) {
            (true, _) => "Proven shortest.",
            (_, true) => "A shorter mate may exist.",
            (_, false) => "The best so far.",
        };
        let check = match answer.check() {
            Check::Passed => "The proof checker has confirmed the mate.",
            Check::ProofTooLarge => "Not checked: the proof is too large.",
            Check::ProofTooLate => "Not checked: no worker sent the proof in time.",
            Check::None => "Not checked: some defences were left out.",
        };
        let is_partial = answer.problem.goal() == Goal::AllKeys && !answer.all_keys;
        sentences.extend(
            [length, check]
                .into_iter()
                .chain(is_partial.then_some("There may be more keys."))
                .map(String::from),
        );
    }
    if is_finished {
        sentences.extend(test(answer).map(|tree| tree.verdict()));
        sentences
            .extend((answer.audit == Some(Audit::Sound)).then(|| "The solution is sound.".into()));
        sentences.extend(answer.notes_beside_headline().map(|note| format!("Note: {note}.")));
    }
    sentences.join(" ")
}
