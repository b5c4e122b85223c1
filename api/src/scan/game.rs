//! A game with its findings.

use std::fmt;

use deepmate_formats::{notation::one_line, read::Played, write::results::RESULT_VERSION};
use serde::Serialize;

use super::{finding::Finding, puzzle::Puzzle};

/// A game with its forced mates. It prints as `deepmate scan` does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScannedGame {
    /// Its place in the file, counted from 1.
    pub number: u64,
    /// The line at which it starts.
    pub line: u64,
    /// Its tags, by name and in order.
    pub tags: Vec<(String, String)>,
    /// In the order of the moves.
    pub findings: Vec<Finding>,
    /// Empty unless [`ScanOptions::puzzles`](crate::ScanOptions::puzzles) asked for them.
    pub puzzles: Vec<Puzzle>,
    /// How many searches reached a limit. If none did, no finding is missing.
    pub undecided: usize,
    /// What was dropped from the input, or assumed.
    pub warnings: Vec<String>,
    /// Why the game cannot be read to its end, if that is so. The moves before that place are scanned.
    pub error: Option<String>,
    /// The moves from that place on.
    pub(super) unread: String,
    pub(super) played: Played,
    pub(super) limit: u16,
}

impl ScannedGame {
    /// The value of a tag, whatever the case of its name.
    pub fn tag(&self, name: &str) -> Option<&str> {
        let found = self.tags.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// A line of JSON for each finding, as `deepmate scan --json` prints them.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Object<'a> {
            game: u64,
            line: u64,
            white: Option<&'a str>,
            black: Option<&'a str>,
            site: Option<&'a str>,
            player: Option<&'a str>,
            #[serde(flatten)]
            finding: &'a Finding,
            limit: u16,
            version: u32,
        }
        let line = |finding: &Finding| {
            let object = Object {
                game: self.number,
                line: self.line,
                white: self.tag("White"),
                black: self.tag("Black"),
                site: self.tag("Site"),
                player: self.tag(finding.side),
                finding,
                limit: self.limit,
                version: RESULT_VERSION,
            };
            serde_json::to_string(&object).expect("every key is a string") + "\n"
        };
        self.findings.iter().map(line).collect()
    }
}

impl fmt::Display for ScannedGame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |side| self.tag(side).filter(|name| !matches!(*name, "" | "?")).map(one_line);
        let [white, black] = ["White", "Black"].map(|side| name(side).unwrap_or("?".into()));
        write!(f, "Game {}, line {}: {white} - {black}", self.number, self.line)?;
        self.findings.iter().try_for_each(|finding| {
            write!(f, "\n    {}: {finding}", name(finding.side).unwrap_or(finding.side.into()))
        })
    }
}
