//! Olive's `.olv`: a YAML document for each problem, with its options and twins in Popeye's words.

use std::collections::HashMap;

use yaml_rust2::{Event, Yaml, YamlLoader, parser::Parser};

use super::{
    fen::is_blank,
    lines::{LONGEST_LINE, Line, Lines},
    popeye,
    record::Record,
};
use crate::{instructions::intended_solutions, notation::one_line};

/// The loader calls itself for each level, and copies what has an anchor and what an alias names.
const MOST_ALIASES: usize = 8;
const MOST_LEVELS: usize = 32;

pub fn is_telltale(text: &str) -> bool {
    text.starts_with("algebraic:")
}

/// Without what is invisible at its start, but with its indentation.
fn visible(text: &str) -> &str {
    text.trim_start_matches(|c| is_blank(c) && !c.is_whitespace())
}

/// Of a code block in a message.
pub fn is_fence(text: &str) -> bool {
    text.starts_with("```") || text.starts_with("~~~")
}

pub fn is_document_start(text: &str) -> bool {
    let text = visible(text);
    text.split_whitespace().next() == Some("---") && text.starts_with('-')
}

/// Whether a line parts two documents, and belongs to neither.
fn is_gap(text: &str) -> bool {
    is_fence(text) || text.trim_end() == "..." || text.starts_with("%YAML")
}

/// The twins of the next problem, or none at the end of the input.
pub fn read(lines: &mut Lines) -> Vec<Record> {
    while let Some(first) = lines.read() {
        let is_next = |line: &Line| is_document_start(&line.text) || is_gap(&line.text);
        let mut text = format!("{}\n", if is_gap(&first.text) { "" } else { visible(&first.text) });
        while lines.peek(0).is_some_and(|line| !is_next(line)) {
            let line = lines.read().filter(|_| text.len() <= LONGEST_LINE);
            line.inspect(|line| text.extend([&line.text, "\n"]));
        }
        // Text that was copied from a web page is indented with no-break spaces.
        match load(&text.replace('\u{a0}', " "), first.number) {
            Ok(Yaml::Null) => {}
            _ if is_fence(&first.text) && !text.contains("algebraic") => {
                lines.warn(first.number + 1, "no problem beside the code block: skipped");
            }
            Ok(problem) => match records(&problem, first.number) {
                twins if twins.is_empty() => {}
                twins => return twins,
            },
            Err(cause) => return vec![Record::bad(first.number, cause)],
        }
    }
    Vec::new()
}

fn load(text: &str, start: u64) -> Result<Yaml, String> {
    if text.len() > LONGEST_LINE {
        return Err("the problem is longer than 256 KB".into());
    }
    let bad = |error: yaml_rust2::ScanError| {
        format!("bad YAML on line {}: {}", start + error.marker().line() as u64 - 1, error.info())
    };
    let (mut parser, mut aliases) = (Parser::new_from_str(text), 0);
    // In about the bytes that it would take to write out: the document so far, and the copies.
    let (mut size, mut copies) = (0, 0);
    let (mut open, mut anchors) = (Vec::new(), HashMap::new());
    loop {
        let mut ended = None;
        match parser.next_token().map_err(bad)?.0 {
            Event::StreamEnd => break,
            Event::Alias(anchor) => {
                aliases += 1;
                size += anchors.get(&anchor).unwrap_or(&1);
            }
            Event::Scalar(text, _, anchor, _) => {
                ended = Some((anchor, size));
                size += text.len().max(1);
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, size));
                size += 1;
            }
            Event::SequenceEnd | Event::MappingEnd => ended = open.pop(),
            _ => {}
        }
        if let Some((anchor @ 1.., start)) = ended {
            anchors.insert(anchor, size - start);
            copies += size - start;
        }
        if size + copies > LONGEST_LINE {
            return Err("the YAML's anchors and aliases expand it to more than 256 KB".into());
        } else if aliases > MOST_ALIASES || open.len() > MOST_LEVELS {
            return Err(format!(
                "the YAML has more than {MOST_ALIASES} aliases or {MOST_LEVELS} levels"
            ));
        }
    }
    Ok(YamlLoader::load_from_str(text).map_err(bad)?.into_iter().next().unwrap_or(Yaml::Null))
}

/// A scalar, or each of a list, on one line.
fn texts(value: &Yaml) -> Vec<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => vec![one_line(text).trim().into()],
        Yaml::Integer(number) => vec![number.to_string()],
        Yaml::Array(items) => items.iter().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

/// Older files have the parts of the source beside it, and newer ones inside it.
fn source(problem: &Yaml) -> String {
    let source = &problem["source"];
    let parts = [source, &source["name"], &source["date"]["year"], &problem["date"]];
    parts.into_iter().flat_map(texts).collect::<Vec<_>>().join(" ")
}

fn records(problem: &Yaml, line: u64) -> Vec<Record> {
    let mut commands = Vec::new();
    let mut add = |command: &str, text: String| {
        commands.extend((!text.is_empty()).then(|| format!("{command} {text}")));
    };
    add("Author", texts(&problem["authors"]).join("; "));
    add("Origin", source(problem));
    let awards = [&problem["distinction"], &problem["award"]["distinction"]];
    add("Award", awards.into_iter().flat_map(texts).collect::<Vec<_>>().join(" "));
    let stipulation = texts(&problem["stipulation"]).concat().replace(' ', "");
    add("Stipulation", stipulation);
    for option in texts(&problem["options"]) {
        add(if popeye::is_option(&option) { "Option" } else { "Condition" }, option);
    }
    let Some(sides) = problem["algebraic"].as_hash() else {
        return vec![Record::bad(line, "the problem has no men under algebraic")];
    };
    for (color, men) in sides {
        let (command, men) = (format!("Pieces {:.20}", texts(color).concat()), texts(men));
        if men.len() > 64 {
            return vec![Record::bad(line, "a side has more than 64 men")];
        }
        men.into_iter().for_each(|man| add(&command, man));
    }
    let twins = problem["twins"].as_hash().into_iter().flatten();
    let mut twins: Vec<_> =
        twins.map(|(key, twin)| (texts(key).concat(), texts(twin).join(" "))).collect();
    twins.sort();
    for (letter, changes) in twins {
        add(if letter == "a" { "ZeroPosition" } else { "Twin" }, changes);
    }
    let intended = texts(&problem["intended-solutions"]).concat();
    let intended =
        intended.parse().ok().filter(|&count| count > 0).or(intended_solutions(&intended));
    let mut records = popeye::read_lines(commands, line);
    let (solution, mut twin) = (texts(&problem["solution"]).join(" "), 0_usize);
    for record in &mut records {
        record.instructions_mut().intended = intended;
        // A duplex belongs to the twin before it.
        twin += usize::from(record.instructions().twin.is_some());
        record.has_unread_solution = !solution.is_empty();
        if record.stipulation.is_some() {
            record.solution = of_twin(&solution, twin).into();
        }
    }
    records
}

/// The part of a stored solution from a twin's `b)` to the next one's `c)`. Twins count from 1.
fn of_twin(solution: &str, twin: usize) -> &str {
    let from_label = |text: &'_ str, letter: char| {
        let is_label = |&at: &usize| at == 0 || text[..at].ends_with([' ', '+']);
        text.match_indices(&format!("{letter})")).map(|(at, _)| at).find(is_label)
    };
    let mut rest = solution;
    for (number, letter) in (2..=twin + 1).zip('b'..='z') {
        match from_label(rest, letter) {
            Some(end) if number > twin => return &rest[..end],
            Some(start) => rest = &rest[start..],
            None => break,
        }
    }
    rest
}
