//! Scanning games for the forced mates that their players had, missed or allowed.

mod finding;
mod game;
mod pgn;
mod puzzle;
mod scanner;

use std::{io::Read, path::Path, sync::mpsc, task::Poll, time::Duration};

use deepmate_formats::read::Record;
use derive_setters::Setters;
pub use finding::{Finding, FindingKind};
pub use game::ScannedGame;
pub use puzzle::Puzzle;
use scanner::Scanner;

use crate::{
    error::{Error, Result},
    limits::Limits,
    options::Options,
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
#[derive(Clone, Debug, Setters)]
#[must_use]
pub struct ScanOptions {
    /// Looks for mates in up to this many moves.
    mate: u16,
    /// Makes a [`Puzzle`] of each mate that has a single solution.
    puzzles: bool,
    /// Reads the games in the [encoding](Options::encoding) and the [language](Options::language) of
    /// these options. No other of them counts.
    text: Options,
}

impl Default for ScanOptions {
    fn default() -> ScanOptions {
        ScanOptions { mate: ScanOptions::USUAL_MATE, puzzles: false, text: Options::new() }
    }
}

impl ScanOptions {
    /// The longest mate that a scan looks for by default.
    pub const USUAL_MATE: u16 = 3;

    /// The defaults.
    pub fn new() -> ScanOptions {
        ScanOptions::default()
    }
}

/// The stream of [`Solver::scan`], in the order of the file. A game that cannot be read is an
/// error, and the scan goes on. One that breaks off after its first move has [`ScannedGame::error`].
#[derive(derive_more::Debug)]
#[debug("Scan {{ .. }}")]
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
        let (mate, encoding) = (Some(options.mate), options.text.encoding);
        let mut records = Reader::new(source, &Options { mate, encoding, ..Options::new() })?;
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
        Options::new().mate(options.mate).check()?;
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
