//! Scanning games for the forced mates that their players had, missed or allowed.

mod finding;
mod game;
mod pgn;
mod puzzle;
mod scanner;

use std::{fmt, io::Read, path::Path, sync::mpsc, task::Poll, time::Duration};

use deepmate_formats::read::{Encoding, Language, Record};
pub use finding::{Finding, FindingKind};
pub use game::ScannedGame;
pub use puzzle::Puzzle;
use scanner::Scanner;

use crate::{
    error::{Error, Result},
    limits::Limits,
    options::{Options, check_mate, parse_encoding, parse_language},
    pipeline::Stream,
    reader::{self, Reader},
    solver::Solver,
    threads::{caught, on_own_stack},
};

/// So many games are read ahead, and so many more for each thread.
const MOST_OPEN: usize = 2048;
const MOST_OPEN_EACH: usize = 256;
/// No more are kept for a caller that never takes them.
const MOST_WARNINGS: usize = 1000;

/// What a scan looks for. The default is mates in up to 3 moves, and no puzzles.
///
/// ```
/// # use deepmate_api::*;
/// let pgn = "1. f3 e5 2. g4 Nc6 *";
/// let mut games = Solver::new()?.scan(pgn.as_bytes(), &ScanOptions::new(), &Limits::none())?;
/// let findings = games.next().unwrap()?.findings;
/// assert_eq!(findings[0].to_string(), "2. g4 allowed mate in 1: 2... Qh4#");
/// assert_eq!(findings[1].to_string(), "2... Nc6 missed mate in 1: 2... Qh4#");
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ScanOptions {
    mate: u16,
    wants_puzzles: bool,
    encoding: Encoding,
    language: Option<Language>,
}

impl Default for ScanOptions {
    fn default() -> ScanOptions {
        let (mate, encoding) = (ScanOptions::USUAL_MATE, Encoding::default());
        ScanOptions { mate, wants_puzzles: false, encoding, language: None }
    }
}

impl ScanOptions {
    /// The longest mate that a scan looks for by default.
    pub const USUAL_MATE: u16 = 3;

    /// The defaults.
    pub fn new() -> ScanOptions {
        ScanOptions::default()
    }

    /// Looks for mates in up to this many moves.
    pub fn mate(self, moves: u16) -> ScanOptions {
        ScanOptions { mate: moves, ..self }
    }

    /// Makes a [`Puzzle`] of each mate that has a single solution.
    pub fn puzzles(self, wants_puzzles: bool) -> ScanOptions {
        ScanOptions { wants_puzzles, ..self }
    }

    /// The encoding of a file that has no byte-order mark. The default is UTF-8.
    pub fn encoding(self, label: &str) -> Result<ScanOptions> {
        Ok(ScanOptions { encoding: parse_encoding(label)?, ..self })
    }

    /// Reads the piece letters of this language, named by its ISO 639-1 code.
    pub fn language(self, code: &str) -> Result<ScanOptions> {
        Ok(ScanOptions { language: Some(parse_language(code)?), ..self })
    }
}

/// The stream of [`Solver::scan`], in the order of the file. A game that cannot be read is an
/// error, and the scan goes on. One that breaks off after its first move has [`ScannedGame::error`].
#[must_use]
pub struct Scan {
    games: Stream<Box<dyn Iterator<Item = Numbered> + Send>, Numbered, Result<ScannedGame>>,
    warnings: mpsc::Receiver<(u64, &'static str)>,
}

type Numbered = (u64, Result<Record>);

impl Solver {
    /// Scans the games of a PGN file, one on each thread and in bounded memory, under game rules.
    /// The limits hold for each search of one position.
    pub fn scan(
        &self,
        source: impl Read + Send + 'static,
        options: &ScanOptions,
        limits: &Limits,
    ) -> Result<Scan> {
        check_mate(options.mate)?;
        let mut records =
            Reader::new(source, &Options { encoding: options.encoding, ..Options::new() })?;
        if !records.is_pgn() {
            return Err(Error::bad_input("it has positions but no games: expected PGN"));
        }
        let (warn, warnings) = mpsc::sync_channel(MOST_WARNINGS);
        let games = Box::new((1_u64..).map_while(move |number| {
            let record = records.next_text();
            records.take_warnings().into_iter().for_each(|warning| _ = warn.try_send(warning));
            Some((number, record?))
        }));
        let search = self.capacity.search(self.threads())?;
        let games = Stream::new(games as _, MOST_OPEN + MOST_OPEN_EACH * self.threads(), limits);
        let (options, limits) = (options.clone(), limits.clone());
        games.pipeline.start(self.threads(), move |lanes| {
            let (search, is_dropped) = (&search.mates, &lanes.is_closed);
            let scanner = Scanner { search, options: &options, limits: &limits, is_dropped };
            while let Some((place, (number, record))) = lanes.take() {
                lanes.give(place, caught(|| scanner.scan(number, record?)).flatten(), 1);
            }
        })?;
        Ok(Scan { games, warnings })
    }

    /// Scans one record of a [`Reader`] on the caller's thread, as the game with this `number`. The
    /// encoding is the reader's.
    pub fn scan_game(
        &self,
        game: &crate::Record,
        number: u64,
        options: &ScanOptions,
        limits: &Limits,
    ) -> Result<ScannedGame> {
        check_mate(options.mate)?;
        let game = game.text().ok_or_else(|| Error::bad_input("the record is of no file"))?;
        let scanner =
            Scanner { search: &self.search.mates, options, limits, is_dropped: &false.into() };
        on_own_stack(|| scanner.scan(number, game.clone()))?
    }

    /// Scans the games of the file at this path.
    pub fn scan_file(
        &self,
        path: impl AsRef<Path>,
        options: &ScanOptions,
        limits: &Limits,
    ) -> Result<Scan> {
        self.scan(reader::open(path.as_ref())?, options, limits)
    }
}

impl Scan {
    /// Like `next`, but `Pending` if the game is not done within about `patience`.
    pub fn next_within(&mut self, patience: Duration) -> Poll<Option<Result<ScannedGame>>> {
        self.games.poll(patience)
    }

    /// As [`Reader::take_warnings`](crate::Reader::take_warnings).
    pub fn take_warnings(&mut self) -> Vec<(u64, &'static str)> {
        self.warnings.try_iter().collect()
    }
}

impl Iterator for Scan {
    type Item = Result<ScannedGame>;

    fn next(&mut self) -> Option<Result<ScannedGame>> {
        self.games.wait()
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan").finish_non_exhaustive()
    }
}
