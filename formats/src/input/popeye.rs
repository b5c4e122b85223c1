//! Popeye's input language, in English, for orthodox direct mates.

mod diagram;

use std::collections::VecDeque;

use deepmate_board::Color;
use diagram::Diagram;

use super::{
    InputError,
    lines::{LONGEST_LINE, Line, Lines, TOO_LONG},
    record::Record,
};

const COMMANDS: [&str; 18] = [
    "beginproblem",
    "endproblem",
    "nextproblem",
    "remark",
    "author",
    "origin",
    "title",
    "award",
    "protocol",
    "latex",
    "condition",
    "option",
    "stipulation",
    "sstipulation",
    "forsyth",
    "pieces",
    "twin",
    "zeroposition",
];

/// The keyword that a word is, or is cut short from.
fn keyword(word: &str, keywords: &[&'static str]) -> Option<&'static str> {
    let starts = |keyword: &&str| {
        keyword.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    keywords.iter().copied().find(starts).filter(|_| word.len() >= 3)
}

pub fn is_command(text: &str) -> bool {
    text.split_whitespace().next().and_then(|word| keyword(word, &COMMANDS)).is_some()
}

/// Whether a line can only be Popeye's, and not a title.
pub fn is_telltale(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let (first, next) = (words.next().unwrap_or_default(), words.next());
    match keyword(first, &COMMANDS) {
        Some("beginproblem") => first.len() > 5 || next.is_none_or(is_command),
        Some("forsyth") => next.is_some_and(|word| word.contains(|c: char| c.is_ascii_digit())),
        Some("stipulation") => next.is_some_and(|word| word.contains(['#', '='])),
        Some("pieces") => next.is_none_or(|word| diagram::color(word).is_some()),
        _ => false,
    }
}

/// A command with the words that follow it.
struct Clause {
    line: u64,
    command: &'static str,
    words: Vec<String>,
}

#[derive(Default)]
pub struct Popeye {
    /// The twins of the last problem.
    waiting: VecDeque<Record>,
}

impl Popeye {
    pub fn read(&mut self, lines: &mut Lines) -> Result<Option<Record>, InputError> {
        if self.waiting.is_empty() {
            self.waiting = records(&read_problem(lines)?);
        }
        Ok(self.waiting.pop_front())
    }
}

/// The clauses up to the next `NextProblem`, `EndProblem` or `BeginProblem`.
fn read_problem(lines: &mut Lines) -> Result<Vec<Clause>, InputError> {
    let mut clauses: Vec<Clause> = Vec::new();
    let mut size = 0;
    while let Some(line) = lines.read()? {
        // `#2` on a line of its own is a stipulation, not a comment.
        let awaits_word = clauses
            .last()
            .is_some_and(|last| last.command == "stipulation" && last.words.is_empty());
        if line.is_idle() && !awaits_word {
            continue;
        }
        size += line.text.len() + 100;
        let is_too_long = size > LONGEST_LINE;
        let mut words = line.text.split_whitespace();
        while let Some(word) = words.next() {
            let clause = |command, words| Clause { line: line.number, command, words };
            match (keyword(word, &COMMANDS), clauses.last_mut()) {
                (Some("beginproblem" | "endproblem" | "nextproblem"), None) => {}
                (Some("beginproblem" | "endproblem" | "nextproblem"), Some(_)) => {
                    let text = words.collect::<Vec<_>>().join(" ");
                    lines.put_back([Line { text, ..line }]);
                    return Ok(clauses);
                }
                (_, Some(last)) if last.command == TOO_LONG => {}
                _ if is_too_long => clauses.push(clause(TOO_LONG, Vec::new())),
                (
                    Some(
                        command @ ("remark" | "author" | "origin" | "title" | "award" | "protocol"
                        | "latex"),
                    ),
                    _,
                ) => {
                    clauses.push(clause(command, words.by_ref().map(String::from).collect()));
                    clauses.push(clause("", Vec::new()));
                }
                (Some(command), _) => clauses.push(clause(command, Vec::new())),
                (None, Some(last)) => last.words.push(word.into()),
                (None, None) => clauses.push(clause("", vec![word.into()])),
            }
        }
    }
    Ok(clauses)
}

/// A problem, and then each of its twins.
fn records(clauses: &[Clause]) -> VecDeque<Record> {
    let is_twin = |clause: &Clause| matches!(clause.command, "twin" | "zeroposition");
    let is_heading = |clause: &Clause| {
        clause.command == "remark" || clause.command.is_empty() && clause.words.is_empty()
    };
    let mut records = VecDeque::new();
    let mut parts = clauses.chunk_by(|_, next| !is_twin(next));
    let Some(main) = parts.next().filter(|_| !clauses.iter().all(is_heading)) else {
        return records;
    };
    let first = Draft::new(main[0].line).with(main);
    let twins: Vec<&[Clause]> = parts.collect();
    if twins.first().is_none_or(|twin| twin[0].command != "zeroposition") {
        records.push_back(first.finish((!twins.is_empty()).then_some(0)));
    }
    let mut previous = first.clone();
    for twin in twins.into_iter().take(26 - records.len() + 1) {
        let is_continued = twin[0].words.first().and_then(|word| keyword(word, &["continued"]));
        previous = if is_continued.is_some() { previous } else { first.clone() };
        previous.record.line = twin[0].line;
        previous = previous.with(twin);
        records.push_back(previous.finish(Some(records.len() as u8)));
    }
    records
}

#[derive(Clone)]
struct Draft {
    record: Record,
    diagram: Diagram,
    has_stipulation: bool,
}

impl Draft {
    fn new(line: u64) -> Draft {
        Draft { record: Record::at(line), diagram: Diagram::default(), has_stipulation: false }
    }

    fn with(mut self, clauses: &[Clause]) -> Draft {
        for clause in clauses {
            if let Err(cause) = self.apply(clause) {
                let is_elsewhere = clause.line != self.record.line;
                self.record.fail(if is_elsewhere {
                    format!("{cause} (line {})", clause.line)
                } else {
                    cause
                });
            }
        }
        self
    }

    fn apply(&mut self, Clause { command, words, .. }: &Clause) -> Result<(), String> {
        let text = words.join(" ");
        match *command {
            "protocol" | "latex" => {}
            "remark" | "author" | "origin" | "title" | "award" => {
                self.record.add_field(command, &text)
            }
            "condition" => return Err(format!("the fairy condition {text} is not supported")),
            "sstipulation" => return Err("structured stipulations are not supported".into()),
            "stipulation" => {
                // In a twin, more changes may follow the stipulation.
                let length = if words.first().is_some_and(|word| word == "#") { 2 } else { 1 };
                let (stipulation, changes) = words.split_at(length.min(words.len()));
                let stipulation = stipulation.concat();
                if !stipulation.starts_with('#') || stipulation.contains('-') {
                    return Err(format!(
                        "the stipulation {stipulation:?} is not a direct mate, such as #2"
                    ));
                }
                self.record.state(&stipulation);
                self.record.fields.retain(|(name, _)| name != "stipulation");
                self.record.add_field("stipulation", &stipulation);
                self.has_stipulation = true;
                self.diagram.change(changes)?;
            }
            "forsyth" => self.diagram.read_forsyth(words)?,
            "pieces" => self.diagram.read_pieces(words)?,
            "option" => self.apply_options(words)?,
            "twin" | "zeroposition" => self.diagram.change(words)?,
            TOO_LONG => return Err("the problem is longer than 256 KB".into()),
            _ if words.is_empty() => {}
            _ => return Err(format!("{:?} is not a Popeye command", words[0])),
        }
        Ok(())
    }

    /// The options that change the problem. The rest only steer Popeye's search or its output.
    fn apply_options(&mut self, words: &[String]) -> Result<(), String> {
        const OPTIONS: [&str; 6] = [
            "halfduplex",
            "nocastling",
            "enpassant",
            "duplex",
            "postkeyplay",
            "castlingmutuallyexclusive",
        ];
        for (index, word) in words.iter().enumerate() {
            let squares =
                words[index + 1..].iter().map_while(|word| diagram::squares(word)).flatten();
            match keyword(word, &OPTIONS) {
                Some("halfduplex") => self.diagram.turn = Color::Black,
                Some("nocastling") => self.diagram.has_moved.extend(squares.take(64)),
                Some("enpassant") => {
                    self.diagram.read_en_passant(&squares.take(5).collect::<Vec<_>>())?
                }
                Some(_) => return Err(format!("the option {word} is not supported")),
                None => {}
            }
        }
        Ok(())
    }

    fn finish(&self, twin: Option<u8>) -> Record {
        let mut record = self.record.clone();
        if twin == Some(26) {
            record.fail("a problem may have at most 26 twins");
        }
        let fen = self.diagram.fen(&mut record.warnings);
        record.set_fen(fen);
        if !self.has_stipulation {
            record.warnings.push("the problem has no stipulation: assumed a direct mate".into());
        }
        let name = ["title", "author", "origin"].into_iter().find_map(|name| record.field(name));
        let letter = twin.map(|index| format!("{})", char::from(b'a' + index.min(25))));
        let id = name.into_iter().chain(letter.as_deref()).collect::<Vec<_>>().join(" ");
        record.id = Some(id).filter(|id| !id.is_empty());
        record
    }
}
