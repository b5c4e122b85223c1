//! One PGN game a position: it starts from the position that was solved, and plays the mate.

use deepmate_model::Answer;

use super::{Format, RESULT_VERSION, Row, filled, identifier, text};
use crate::{
    names::is_orthodox,
    notation::numbered_line,
    write::{
        notes::STOPPED,
        pgn::{self, ROSTER},
        solution::uci_line,
    },
};

pub fn encode(row: &Row) -> String {
    let (source, answer) = (row.source, row.answer());
    let won = row.solved.ok().filter(|(_, answer)| answer.mate().is_some());
    let result = won.map_or("*", |(problem, answer)| pgn::win_for(answer.attacker(problem)));
    let is_open = row.verdict() == "unknown"
        || answer.is_some_and(|answer| answer.mate().is_some() && !answer.is_shortest())
        || row.notes.iter().any(|note| note.contains(STOPPED));
    let mut ours = vec![
        ("Result", Some(result.into())),
        ("SetUp", answer.map(|_| "1".into())),
        ("FEN", row.fen()),
        ("Verdict", Some(row.verdict().into())),
        ("MateIn", text(row.mate())),
        ("AtLeast", text(row.at_least())),
        ("Shortest", text(answer.map(Answer::is_shortest))),
        ("Keys", filled(row.keys.join(" "))),
        // For resuming with higher limits.
        ("Seconds", text(row.seconds().filter(|_| is_open))),
        ("Nodes", text(answer.filter(|_| is_open).map(|answer| answer.nodes))),
        ("Stated", text(row.stated())),
        ("Audit", text(row.audit())),
        ("Asked", row.asked(Format::Pgn)),
        ("Notes", row.remarks()),
        ("Error", row.error()),
    ];
    let composed = [
        ("Stipulation", row.stipulation()),
        ("Solutions", row.solutions(uci_line).and_then(filled)),
        ("Complete", text(row.complete())),
        ("Soundness", text(row.soundness())),
    ];
    ours.extend(composed.into_iter().filter(|(_, value)| value.is_some()));
    ours.push(("Deepmate", Some(RESULT_VERSION.to_string())));

    let mut tags = Vec::new();
    for (name, unknown) in ROSTER {
        let id = source.id.as_deref().filter(|_| name == "Event");
        tags.push((name.to_owned(), source.field(name).or(id).unwrap_or(unknown)));
    }
    tags.extend(ours.iter().filter_map(|(name, value)| Some(((*name).into(), value.as_deref()?))));
    for (name, value) in &source.fields {
        let name = identifier(name);
        let name = match ours.iter().find(|(ours, _)| ours.eq_ignore_ascii_case(&name)) {
            Some((_, ours)) if ours.as_ref() == Some(value) || value == "*" => continue,
            Some((ours, _)) => format!("Input{ours}"),
            None if ROSTER.iter().any(|(tag, _)| tag.eq_ignore_ascii_case(&name)) => continue,
            None if name.eq_ignore_ascii_case("Variant") && !is_orthodox(value) => {
                "InputVariant".into()
            }
            None => name,
        };
        tags.push((name, value));
    }
    let moves = row.problem().map(|problem| numbered_line(&problem.game, row.playable_line()));
    pgn::game(tags, &moves.unwrap_or_default(), result)
}
