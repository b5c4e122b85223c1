//! One PGN game a position: it starts from the position that was solved, and plays the mate.

use deepmate_board::Color;

use super::{Analysed, Row, escaped, identifier, progress::STOPPED};
use crate::{facts::numbered_line, input::pgn::is_orthodox};

const ROSTER: [(&str, &str); 6] = [
    ("Event", "?"),
    ("Site", "?"),
    ("Date", "????.??.??"),
    ("Round", "?"),
    ("White", "?"),
    ("Black", "?"),
];
const LINE_WIDTH: usize = 79;

pub fn encode(row: &Row, analysed: Option<Analysed>) -> String {
    let Row { record, facts, solved, .. } = row;
    let winner = solved.filter(|(.., line)| !line.is_empty() && facts.mate.is_some());
    let result = match winner.map(|(game, ..)| game.position().turn() ^ (facts.verdict == "mated"))
    {
        Some(Color::White) => "1-0",
        Some(Color::Black) => "0-1",
        None => "*",
    };
    let of_answer = |text: String| solved.map(|_| text);
    let is_open = facts.verdict == "unknown"
        || facts.mate.is_some() && !facts.shortest
        || row.notes().is_some_and(|notes| notes.contains(STOPPED));
    let mut ours = vec![
        ("Result", Some(result.into())),
        ("SetUp", of_answer("1".into())),
        ("FEN", facts.fen.clone()),
        ("Verdict", Some(facts.verdict.into())),
        ("MateIn", facts.mate.map(|mate| mate.to_string())),
        ("AtLeast", facts.at_least.map(|least| least.to_string())),
        ("Shortest", of_answer(facts.shortest.to_string())),
        ("Keys", Some(facts.keys.join(" ")).filter(|keys| !keys.is_empty())),
        // For resuming with higher limits.
        ("Seconds", is_open.then(|| facts.seconds.to_string())),
        ("Nodes", is_open.then(|| facts.nodes.to_string())),
        ("Stated", row.stated_check().map(String::from)),
        ("Audit", row.soundness().map(String::from)),
        ("Asked", row.asked()),
        ("Notes", row.notes()),
        ("Error", facts.error.as_ref().map(|cause| format!("line {}: {cause}", record.line))),
        ("Deepmate", Some(facts.version.to_string())),
    ];
    let values = analysed.into_iter().flat_map(Analysed::fields);
    let composed = ["Stipulation", "Solutions", "Complete", "Soundness"].into_iter().zip(values);
    let end = ours.len() - 1;
    ours.splice(end..end, composed.filter(|(_, value)| value.is_some()));
    let mut text = String::new();
    let mut put = |name: &str, value: &str| {
        text.extend(["[", name, " \"", &escaped(value), "\"]\n"]);
    };
    for (name, unknown) in ROSTER {
        let id = record.id.as_deref().filter(|_| name == "Event");
        put(name, record.field(name).or(id).unwrap_or(unknown));
    }
    for (name, value) in &ours {
        value.as_ref().inspect(|value| put(name, value));
    }
    for (name, value) in &record.fields {
        let name = identifier(name);
        match ours.iter().find(|(ours, _)| ours.eq_ignore_ascii_case(&name)) {
            Some((_, ours)) if ours.as_ref() == Some(value) || value == "*" => {}
            Some((ours, _)) => put(&format!("Input{ours}"), value),
            None if ROSTER.iter().any(|(tag, _)| tag.eq_ignore_ascii_case(&name)) => {}
            None if name.eq_ignore_ascii_case("Variant") && !is_orthodox(value) => {
                put("InputVariant", value);
            }
            None => put(&name, value),
        }
    }
    let moves = solved.map(|(game, _, line)| numbered_line(game, line)).unwrap_or_default();
    let mut width = LINE_WIDTH;
    for word in moves.split_whitespace().chain([result]) {
        let fits = width + 1 + word.len() <= LINE_WIDTH;
        text.extend([if fits { " " } else { "\n" }, word]);
        width = word.len() + if fits { width + 1 } else { 0 };
    }
    text + "\n\n"
}
