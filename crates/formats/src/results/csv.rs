//! The input's columns, and the results to their right.

use std::borrow::Cow;

use super::{Analysed, Row, epd};
use crate::solution::{san_line, uci_line};

pub const COLUMNS: [&str; 15] = [
    "fen", "verdict", "mate", "at_least", "shortest", "keys", "pv", "san", "nodes", "seconds",
    "stated", "audit", "notes", "error", "version",
];
/// Begins the last of the notes. The columns are fixed, so that a file can be resumed.
pub const ASKED: &str = "asked: ";
/// In place of the columns of an input that has none.
pub const OTHER_INPUT: [&str; 3] = ["line", "id", "fields"];

pub fn header(input: Option<&[String]>) -> Vec<u8> {
    let mut names = input.map_or_else(|| OTHER_INPUT.map(String::from).to_vec(), <[_]>::to_vec);
    for column in COLUMNS {
        let mut name = column.to_string();
        while names.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
            name.insert_str(0, "result_");
        }
        names.push(name);
    }
    line(names.iter().map(String::as_str))
}

pub fn encode(row: &Row, analysed: Option<Analysed>, input: Option<&[String]>) -> Vec<u8> {
    let Row { record, facts, .. } = row;
    let number = |number: Option<u16>| number.map(|number| number.to_string()).unwrap_or_default();
    let of_answer = |text: String| if row.solved.is_some() { text } else { String::new() };
    let solutions = |notation| analysed?.solutions(notation);
    let [stipulation, .., soundness] = analysed.map(Analysed::fields).unwrap_or_default();
    let asked = row.asked().map(|asked| format!("{ASKED}{asked}"));
    let notes: Vec<_> =
        [stipulation, soundness, row.notes(), asked].into_iter().flatten().collect();
    let results: [&str; COLUMNS.len()] = [
        facts.fen.as_deref().unwrap_or_default(),
        facts.verdict,
        &number(facts.mate),
        &number(facts.at_least),
        &of_answer(facts.shortest.to_string()),
        &facts.keys.join(" "),
        &solutions(uci_line).unwrap_or_else(|| facts.pv.join(" ")),
        &solutions(san_line).unwrap_or_else(|| facts.san.join(" ")),
        &of_answer(facts.nodes.to_string()),
        &of_answer(facts.seconds.to_string()),
        row.stated_check().unwrap_or_default(),
        row.soundness().unwrap_or_default(),
        &notes.join(" | "),
        facts.error.as_deref().unwrap_or_default(),
        &facts.version.to_string(),
    ];
    if input.is_some() {
        return line(record.fields.iter().map(|(_, cell)| cell.as_str()).chain(results));
    }
    let (number, fields) = (record.line.to_string(), epd::input_operations(row));
    line(
        [&number, record.id.as_deref().unwrap_or_default(), fields.trim()]
            .into_iter()
            .chain(results),
    )
}

fn line<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(512).from_writer(Vec::new());
    for cell in cells {
        writer.write_field(defused(cell).as_bytes()).expect("memory takes any bytes");
    }
    writer.write_record(None::<&[u8]>).expect("memory takes any bytes");
    writer.into_inner().expect("memory takes any bytes")
}

/// A spreadsheet would run a cell that starts like a formula.
fn defused(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.len() > 1;
    if is_formula && cell.parse::<f64>().is_err() { format!("'{cell}").into() } else { cell.into() }
}
