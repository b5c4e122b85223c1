//! The input's columns, and the results to their right.

use std::borrow::Cow;

use deepmate_model::Answer;

use super::{Format, RESULT_VERSION, Row, epd, text};
use crate::{
    names::{ASKED, COLUMNS, OTHER_INPUT},
    write::solution::{san_line, uci_line},
};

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

pub fn encode(row: &Row, has_columns: bool) -> Vec<u8> {
    let asked = row.asked(Format::Csv).map(|asked| format!("{ASKED}{asked}"));
    let notes = [row.stipulation(), text(row.soundness()), row.remarks(), asked];
    let results: [_; COLUMNS.len()] = [
        row.fen(),
        Some(row.verdict().into()),
        text(row.mate()),
        text(row.at_least()),
        text(row.answer().map(Answer::is_shortest)),
        Some(row.keys.join(" ")),
        row.solutions(uci_line).or_else(|| Some(row.pv.join(" "))),
        row.solutions(san_line).or_else(|| Some(row.san.join(" "))),
        text(row.answer().map(|answer| answer.nodes)),
        text(row.seconds()),
        text(row.stated()),
        text(row.audit()),
        Some(Vec::from_iter(notes.into_iter().flatten()).join(" | ")),
        text(row.solved.err()),
        Some(RESULT_VERSION.to_string()),
    ];
    let (source, results) =
        (row.source, results.iter().map(|it| it.as_deref().unwrap_or_default()));
    if has_columns {
        return line(source.fields.iter().map(|(_, cell)| cell.as_str()).chain(results));
    }
    let (number, fields) = (source.line.to_string(), epd::input_operations(row));
    let input = [&number, source.id.as_deref().unwrap_or_default(), fields.trim()];
    line(input.into_iter().chain(results))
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
