//! An answer as the bytes to write, and what to say of it on stderr.

use deepmate_api::{Answer, Error, NOT_SEARCHED, Pieces, Problem, one_line, results::Layout};

use crate::{exports::Exports, report::effort, signals::is_interrupted, tally::Marks};

/// How the answers of a run are shown.
pub struct Style {
    /// `None` for text.
    pub layout: Option<Layout>,
    pub exports: Exports,
    /// Text has a line or a few for each position.
    pub is_brief: bool,
}

#[derive(Default)]
pub struct Rendered {
    pub line: Option<u64>,
    pub bytes: Vec<u8>,
    pub marks: Marks,
    /// Why the record is bad input.
    pub error: Option<String>,
    /// What could not be written beside the answer.
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    /// The answer in words, if Ctrl-C has stopped the work on it.
    pub cut_short: Option<String>,
}

impl Style {
    pub fn bad_input(&self, error: &Error) -> Rendered {
        let place = label(error.line(), error.id());
        let bytes = match &self.layout {
            Some(layout) => layout.encode(Err(error)),
            None if !self.is_brief => Vec::new(),
            None => format!("{place}: error: {}\n", one_line(error.cause())).into(),
        };
        let (marks, cause) = (Marks::new("error", None, None, None, None), error.cause().into());
        Rendered { line: error.line(), bytes, marks, error: Some(cause), ..Rendered::default() }
    }

    pub fn answer(&self, mut answer: Answer) -> Rendered {
        let (text, failures) = self.exports.export(&mut answer, self.layout.is_none());
        let plies = self.exports.play_out.then(|| play_out(&answer));
        let bytes = match &self.layout {
            Some(layout) => {
                plies.into_iter().for_each(|plies| answer.add_field("play_out", plies));
                layout.encode(Ok(&answer))
            }
            None => self.text(&answer, &plies.unwrap_or_default(), text).into(),
        };
        let (stated, audit) = (answer.stated.map(|it| it.name()), answer.audit.map(|it| it.name()));
        let (verdict, problem) = (answer.verdict.name(), &answer.problem);
        // The summary counts the positions that were not searched.
        let has_notes = !(problem.is_skipped() && self.is_brief);
        Rendered {
            line: problem.line(),
            bytes,
            marks: Marks::new(verdict, stated, audit, answer.soundness(), Some(problem)),
            error: None,
            failures,
            cut_short: (answer.stopped && is_interrupted()).then(|| summary(&answer)),
            notes: if has_notes { answer.notes } else { Vec::new() },
            warnings: answer.warnings,
        }
    }

    fn text(&self, answer: &Answer, plies: &[String], mut appendix: String) -> String {
        let problem = &answer.problem;
        // The tree has the solutions too.
        let pieces = (!problem.has_test()).then(|| self.exports.pieces.unwrap_or(Pieces::N));
        let mut text;
        if !self.is_brief {
            text = answer.to_text(pieces);
            text.extend((!plies.is_empty()).then(|| format!("\n{}\n\n", plies.join("\n"))));
            appendix += &(effort(answer.nodes, answer.elapsed) + "\n");
        } else if problem.is_skipped() {
            return format!("{}: {NOT_SEARCHED}\n", label(problem.line(), problem.id()));
        } else {
            text = [&label(problem.line(), problem.id()), ": ", &summary(answer), "\n"].concat();
            let solutions = pieces.map_or(Vec::new(), |pieces| answer.numbered_solutions(pieces));
            let lines = solutions.iter().chain(answer.notes_beside_headline()).chain(plies);
            text.extend(lines.map(|line| format!("    {}\n", one_line(line))));
        }
        // The appendix may be far the larger.
        appendix.insert_str(0, &text);
        appendix
    }
}

/// Where a record stands in its file.
pub fn label(line: Option<u64>, id: Option<&str>) -> String {
    match (line, id.map(one_line)) {
        (Some(line), Some(id)) => format!("line {line}, {id}"),
        (Some(line), None) => format!("line {line}"),
        (None, id) => id.map_or("diagram".into(), String::from),
    }
}

/// The diagram, who is to move, and an empty line.
pub fn heading(problem: &Problem) -> String {
    let diagram = problem.diagram();
    format!("{diagram}\n{} to move, {} rules\n\n", diagram.side(), problem.rules())
}

/// The answer on one line.
pub fn summary(answer: &Answer) -> String {
    let cooked = if answer.soundness() == Some("cooked") { " (cooked)" } else { "" };
    match answer.mate {
        Some(_) => answer.headline() + ": " + &answer.numbered_line() + cooked,
        None => answer.headline(),
    }
}

/// A line for each ply of the mate, such as `White  b7b8  mate in 4`. The move itself is counted.
fn play_out(answer: &Answer) -> Vec<String> {
    let is_whites = answer.problem.diagram().side() == "White";
    let describe = |(index, m): (usize, &String)| {
        let side = if is_whites == (index % 2 == 0) { "White" } else { "Black" };
        let left = answer.pv.len() - index;
        let bound = if answer.shortest || left <= 2 { "" } else { "at most " };
        let fate = if left % 2 == 1 { "mate" } else { "mated" };
        format!("{side}  {m:5} {fate} in {bound}{}", left.div_ceil(2))
    };
    answer.pv.iter().filter(|_| answer.mate.is_some()).enumerate().map(describe).collect()
}
