//! Results as JSON lines, EPD, CSV or PGN.

pub(crate) mod asked;
mod csv;
mod epd;
mod json;
mod pgn;

use deepmate_board::Move;
use deepmate_model::{Answer, Distance, Problem, Source, analysis::Analysis};

use super::notes::ending;

/// The version of the JSON, EPD, CSV and PGN results. Fields may be added within a version.
pub const RESULT_VERSION: u32 = 1;

/// The format of a file of results. It is parsed from the file's extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// One JSON object a line.
    #[strum(serialize = "json", serialize = "jsonl")]
    Json,
    /// An EPD line with `dm`, `bm` and `pv`.
    Epd,
    /// A row of a table.
    Csv,
    /// A game that plays the mate.
    Pgn,
}

/// One result, with the texts that its reader has made of it.
pub struct Row<'a> {
    pub source: &'a Source,
    /// Or why the record is bad input.
    pub solved: Result<(&'a Problem, &'a Answer), &'a str>,
    pub keys: &'a [String],
    pub pv: &'a [String],
    pub san: &'a [String],
    pub notes: &'a [String],
    pub warnings: &'a [String],
    /// More fields for JSON.
    pub more: &'a [(String, serde_json::Value)],
}

impl<'a> Row<'a> {
    pub fn of_error(source: &'a Source, cause: &'a str) -> Row<'a> {
        let (keys, pv, san, notes, warnings, more) = Default::default();
        Row { source, solved: Err(cause), keys, pv, san, notes, warnings, more }
    }

    /// What a file starts with. `columns` are those of the input, if that is a table.
    pub fn header(format: Format, columns: Option<&[String]>) -> Vec<u8> {
        if format == Format::Csv { csv::header(columns) } else { Vec::new() }
    }

    /// A whole record, with its line end.
    pub fn encode(&self, format: Format, has_columns: bool) -> Vec<u8> {
        match format {
            Format::Json => json::encode(self),
            Format::Epd => epd::encode(self).into_bytes(),
            Format::Csv => csv::encode(self, has_columns),
            Format::Pgn => pgn::encode(self).into_bytes(),
        }
    }

    fn problem(&self) -> Option<&'a Problem> {
        Some(self.solved.ok()?.0)
    }

    fn answer(&self) -> Option<&'a Answer> {
        Some(self.solved.ok()?.1)
    }

    fn fen(&self) -> Option<String> {
        Some(self.problem()?.game.fen())
    }

    fn verdict(&self) -> &'static str {
        self.answer().map_or("error", |answer| answer.verdict.name())
    }

    fn mate(&self) -> Option<Distance> {
        self.answer()?.mate()
    }

    fn at_least(&self) -> Option<Distance> {
        self.answer()?.at_least()
    }

    /// Finer figures would be written with an exponent.
    fn seconds(&self) -> Option<f64> {
        Some((self.answer()?.elapsed.as_secs_f64() * 1e4).round() / 1e4)
    }

    /// The line, unless it is a series, whose moves do not alternate as other readers expect.
    fn playable_line(&self) -> &'a [Move] {
        let alternates =
            |it: &&Answer| it.stipulated().is_none_or(|it| !it.stipulation.is_series());
        self.answer().filter(alternates).map_or(&[], |answer| &answer.pv)
    }

    fn stated(&self) -> Option<&'static str> {
        Some(self.answer()?.stated(self.problem()?)?.1.name())
    }

    fn audit(&self) -> Option<&'static str> {
        Some(self.answer()?.audit.as_ref()?.verdict().name())
    }

    fn asked(&self, format: Format) -> Option<String> {
        let (problem, answer) = self.solved.ok()?;
        filled(asked::Shown::of(answer, format).asked(problem).join(", "))
    }

    fn ending(&self) -> Option<String> {
        ending(self.problem()?, self.answer()?)
    }

    /// All that is said in words, as one text.
    fn remarks(&self) -> Option<String> {
        let ending = self.ending();
        let all = ending.iter().chain(self.notes).chain(self.warnings);
        filled(all.map(String::as_str).collect::<Vec<_>>().join(" | "))
    }

    /// Why the record is bad input, with its line.
    fn error(&self) -> Option<String> {
        Some(format!("line {}: {}", self.source.line, self.solved.err()?))
    }

    /// Every solution in one text, with commas between them.
    fn solutions(&self, notation: fn(&Analysis, &[Move]) -> Vec<String>) -> Option<String> {
        let analysis = self.answer()?.stipulated()?;
        let lines =
            analysis.solutions().into_iter().map(|line| notation(analysis, &line).join(" "));
        Some(lines.collect::<Vec<_>>().join(", "))
    }

    fn stipulation(&self) -> Option<String> {
        Some(self.answer()?.stipulated()?.stipulation.to_string())
    }

    /// Whether the solutions are all.
    fn complete(&self) -> Option<bool> {
        Some(self.answer()?.stipulated()?.complete)
    }

    fn soundness(&self) -> Option<&'static str> {
        Some(self.answer()?.analysis.as_ref()?.soundness().name())
    }
}

/// A field's name as an EPD opcode or a PGN tag may be spelled.
fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("x{name}") }
}

fn filled(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}
