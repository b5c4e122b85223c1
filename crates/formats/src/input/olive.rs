//! Olive's `.olv`: a YAML document for each problem, with its options and twins in Popeye's words.

use std::collections::VecDeque;

use yaml_rust2::{Event, Yaml, YamlLoader, parser::Parser};

use super::{
    InputError,
    instructions::intended_solutions,
    lines::{LONGEST_LINE, Lines},
    popeye,
    record::Record,
};
use crate::results::one_line;

/// The loader copies what an alias names, and calls itself for each level.
const MOST_ALIASES: usize = 8;
const MOST_LEVELS: usize = 32;

pub fn is_telltale(text: &str) -> bool {
    text.starts_with("algebraic:")
}

pub fn is_document_start(text: &str) -> bool {
    text.split_whitespace().next() == Some("---") && text.starts_with('-')
}

#[derive(Default)]
pub struct Olive {
    /// The twins of the last problem.
    waiting: VecDeque<Record>,
}

impl Olive {
    pub fn read(&mut self, lines: &mut Lines) -> Result<Option<Record>, InputError> {
        while self.waiting.is_empty()
            && let Some(first) = lines.read()?
        {
            let mut text = first.text + "\n";
            while lines.peek(0).is_some_and(|line| !is_document_start(&line.text)) {
                let line = lines.read()?.filter(|_| text.len() <= LONGEST_LINE);
                line.inspect(|line| text.extend([&line.text, "\n"]));
            }
            // Text that was copied from a web page is indented with no-break spaces.
            self.waiting = match load(&text.replace('\u{a0}', " "), first.number) {
                Ok(Yaml::Null) => VecDeque::new(),
                Ok(problem) => records(&problem, first.number).into(),
                Err(cause) => [Record::bad(first.number, cause)].into(),
            };
        }
        Ok(self.waiting.pop_front())
    }
}

fn load(text: &str, start: u64) -> Result<Yaml, String> {
    if text.len() > LONGEST_LINE {
        return Err("the problem is longer than 256 KB".into());
    }
    let bad = |error: yaml_rust2::ScanError| {
        format!("bad YAML on line {}: {}", start + error.marker().line() as u64 - 1, error.info())
    };
    let (mut parser, mut aliases, mut levels) = (Parser::new_from_str(text), 0, 0);
    loop {
        match parser.next_token().map_err(bad)?.0 {
            Event::StreamEnd => break,
            Event::Alias(_) => aliases += 1,
            Event::SequenceStart(..) | Event::MappingStart(..) => levels += 1,
            Event::SequenceEnd | Event::MappingEnd => levels -= 1,
            _ => {}
        }
        if aliases > MOST_ALIASES || levels > MOST_LEVELS {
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
        texts(men)
            .into_iter()
            .for_each(|man| add(&format!("Pieces {}", texts(color).concat()), man));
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
    records.iter_mut().for_each(|record| record.instructions_mut().intended = intended);
    records
}
