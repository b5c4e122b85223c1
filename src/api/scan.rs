//! Scanning games for the forced mates that their players had, missed or allowed.

mod finding;
mod game;
mod pgn;
mod puzzle;
mod scanner;

use std::{fmt, io::Read, path::Path, sync::mpsc, task::Poll, time::Duration};

use deepmate_formats::input::{Encoding, Language, Record};
pub use finding::{Finding, FindingKind};
pub use game::ScannedGame;
pub use puzzle::Puzzle;
use scanner::Scanner;

use super::{
    Limits, Result, Solver,
    files::{self, Records},
    options::{check_mate, parse_encoding, parse_language},
    pipeline::Pipeline,
};

/// The longest mate that a scan looks for by default.
pub(crate) const USUAL_MATE: u16 = 3;
/// No more are kept for a caller that never takes them.
const MOST_WARNINGS: usize = 1000;

/// What a scan looks for. The default is mates in up to 3 moves, and no puzzles.
///
/// ```
/// # use deepmate::*;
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
    pub(crate) mate: u16,
    pub(crate) wants_puzzles: bool,
    pub(crate) encoding: Encoding,
    pub(crate) language: Option<Language>,
}

impl Default for ScanOptions {
    fn default() -> ScanOptions {
        ScanOptions {
            mate: USUAL_MATE,
            wants_puzzles: false,
            encoding: Encoding::default(),
            language: None,
        }
    }
}

impl ScanOptions {
    /// The defaults.
    ///
    /// ```
    /// # use deepmate::*;
    /// assert!(Solver::new()?.scan("1. e4 *".as_bytes(), &ScanOptions::new(), &Limits::none()).is_ok());
    /// # Result::<()>::Ok(())
    /// ```
    pub fn new() -> ScanOptions {
        ScanOptions::default()
    }

    /// Looks for mates in up to this many moves.
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = ScanOptions::new().mate(0);
    /// assert!(Solver::new()?.scan("1. e4 *".as_bytes(), &options, &Limits::none()).is_err());
    /// # Result::<()>::Ok(())
    /// ```
    pub fn mate(self, moves: u16) -> ScanOptions {
        ScanOptions { mate: moves, ..self }
    }

    /// Makes a [`Puzzle`] of each mate that has a single solution.
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = ScanOptions::new().puzzles(true);
    /// let mut games = Solver::new()?.scan("1. f3 e5 2. g4 *".as_bytes(), &options, &Limits::none())?;
    /// assert_eq!(games.next().unwrap()?.puzzles.len(), 1);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn puzzles(self, wants_puzzles: bool) -> ScanOptions {
        ScanOptions { wants_puzzles, ..self }
    }

    /// The encoding of a file that has no byte-order mark. The default is UTF-8.
    ///
    /// ```
    /// # use deepmate::*;
    /// let (pgn, options) = (&b"[White \"R\xe9ti\"] 1. Nf3 *"[..], ScanOptions::new().encoding("latin1")?);
    /// let game = Solver::new()?.scan(pgn, &options, &Limits::none())?.next().unwrap()?;
    /// assert_eq!(game.tag("White"), Some("Réti"));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn encoding(self, label: &str) -> Result<ScanOptions> {
        Ok(ScanOptions { encoding: parse_encoding(label)?, ..self })
    }

    /// Reads the piece letters of this language, named by its ISO 639-1 code.
    ///
    /// ```
    /// # use deepmate::*;
    /// let (pgn, options) = ("1. f3 e5 2. g4 Dh4#", ScanOptions::new().language("de")?);
    /// let game = Solver::new()?.scan(pgn.as_bytes(), &options, &Limits::none())?.next().unwrap()?;
    /// assert_eq!(game.findings.len(), 2);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn language(self, code: &str) -> Result<ScanOptions> {
        Ok(ScanOptions { language: Some(parse_language(code)?), ..self })
    }
}

/// The stream of [`Solver::scan`], in the order of the file. A game that cannot be read is an
/// error, and the scan goes on. One that breaks off after its first move has [`ScannedGame::error`].
///
/// ```
/// # use deepmate::*;
/// let pgn = "1. e4 e4 *\n\n1. d4 d5 *";
/// let games: Scan = Solver::new()?.scan(pgn.as_bytes(), &ScanOptions::new(), &Limits::none())?;
/// assert_eq!(games.map(|game| game.is_ok()).collect::<Vec<_>>(), [false, true]);
/// # Result::<()>::Ok(())
/// ```
#[must_use]
pub struct Scan {
    games: Pipeline<Box<dyn Iterator<Item = Numbered> + Send>, Numbered, ScannedGame>,
    warnings: mpsc::Receiver<(u64, &'static str)>,
}

type Numbered = (u64, Result<Record>);

impl Solver {
    /// Scans the games of a PGN file, one on each thread and in bounded memory, under game rules.
    /// The limits hold for each search of one position.
    ///
    /// ```
    /// # use deepmate::*;
    /// let pgn = "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0";
    /// for game in Solver::new()?.scan(pgn.as_bytes(), &ScanOptions::new(), &Limits::none())? {
    ///     assert_eq!(game?.findings[0].to_string(), "3... Nf6 allowed mate in 1: 4. Qxf7#");
    /// }
    /// # Result::<()>::Ok(())
    /// ```
    pub fn scan(
        &self,
        source: impl Read + Send + 'static,
        options: &ScanOptions,
        limits: &Limits,
    ) -> Result<Scan> {
        check_mate(options.mate)?;
        let mut records = Records::of_games(source, options.encoding)?;
        let (warn, warnings) = mpsc::sync_channel(MOST_WARNINGS);
        let games = Box::new((1_u64..).map_while(move |number| {
            let record = records.next();
            records.take_warnings().into_iter().for_each(|warning| _ = warn.try_send(warning));
            Some((number, record?))
        }));
        let search = self.capacity.search(self.threads())?;
        let (options, own_limits) = (options.clone(), limits.clone());
        let work = move |(number, record): Numbered, is_dropped: &_| {
            let scanner =
                Scanner { search: &search, options: &options, limits: &own_limits, is_dropped };
            scanner.scan(number, record?)
        };
        Ok(Scan { games: Pipeline::new(games as _, self.threads(), limits, work)?, warnings })
    }

    /// The same, from a file.
    ///
    /// ```
    /// # use deepmate::*;
    /// let path = "tests/files/scan.pgn";
    /// assert_eq!(Solver::new()?.scan_file(path, &ScanOptions::new(), &Limits::none())?.count(), 5);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn scan_file(
        &self,
        path: impl AsRef<Path>,
        options: &ScanOptions,
        limits: &Limits,
    ) -> Result<Scan> {
        self.scan(files::open(path.as_ref())?, options, limits)
    }
}

impl Scan {
    /// Like `next`, but `Pending` if the game is not done within about `patience`.
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = ScanOptions::new().mate(50);
    /// let mut games = Solver::new()?.scan("1. e4 *".as_bytes(), &options, &Limits::none())?;
    /// assert!(games.next_within(std::time::Duration::from_millis(5)).is_pending());
    /// # Result::<()>::Ok(())
    /// ```
    pub fn next_within(&mut self, patience: Duration) -> Poll<Option<Result<ScannedGame>>> {
        self.games.poll(patience)
    }

    /// As [`Reader::take_warnings`](super::Reader::take_warnings).
    ///
    /// ```
    /// # use deepmate::*;
    /// let pgn = &b"[White \"R\xe9ti\"] 1. Nf3 *"[..];
    /// let mut games = Solver::new()?.scan(pgn, &ScanOptions::new(), &Limits::none())?;
    /// assert!(games.next().is_some() && games.take_warnings()[0].1.contains("encoding"));
    /// # Result::<()>::Ok(())
    /// ```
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
