//! The flags of `solve`.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use clap::{
    ValueHint,
    builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser},
};
use deepmate_board::{Board, Rules};
use deepmate_formats::{
    input::{Encoding, Language, PgnMoves},
    results::Format,
};
use deepmate_model::{Distance, Goal, MAX_MATE, stipulation::Stipulation};
use deepmate_search::{MAX_HASH_MB, MAX_THREADS, Solver};

use crate::{
    BadInput, Options, SolverBuilder, Tables,
    api::memory::{check_hash_mb, default_hash_mb},
    remote, solution, tables,
};

const EXAMPLES: &str = "\
Examples:
  deepmate solve \"kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1\"
  deepmate solve \"kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1\" --mate 2 --all-keys
  deepmate solve \"kbK5/pp6/1P6/8/8/8/8/R7 w - - 99 80\" --mate 2 --rules game
  deepmate solve \"8/6P1/8/8/8/8/2R5/K6k b\" --stip h#2
  deepmate solve column.inp --magazine
  deepmate solve startpos --moves \"f2f3 e7e5 g2g4\" --json
  deepmate solve \"KrN/Pnn/PPk w - -\" --board 3x3 --play-out
  deepmate solve puzzles.csv.zst --strict --output audit.csv --resume

Exit status: 0 when every position was read, 2 on bad input, 3 for a fault under --strict,
1 on any other failure.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A FEN, a Lichess analysis URL or `startpos`; an EPD, FEN, PGN, CSV, JSON lines, Popeye or
    /// Olive file, also as .gz or .zst; or - for stdin
    #[arg(required = true, value_name = "FEN | FILE | -", value_hint = ValueHint::FilePath)]
    pub input: Vec<PathBuf>,
    /// The encoding of a file that has no byte-order mark, such as windows-1251
    #[arg(long, value_name = "LABEL", default_value = "utf-8")]
    pub encoding: Encoding,

    /// Look no further than N moves [default: the file's stipulation, else no limit]
    #[arg(long, value_name = "N", value_parser = up_to::<Distance>(MAX_MATE.into()))]
    pub mate: Option<Distance>,
    /// A stipulation such as h#3, s#2, r#2, hs#3, ser-h#8 or =2; the side to move begins
    /// [default: the file's]
    #[arg(long, value_name = "STIPULATION", conflicts_with = "mate")]
    stip: Option<Stipulation>,
    /// Solve each problem with the sides' parts exchanged too
    #[arg(long, conflicts_with_all = ["first", "hint", "solution"])]
    pub duplex: bool,
    /// The key of --stip has been played: list every defence
    #[arg(long, requires = "stip", conflicts_with_all = ["any", "first"])]
    post_key: bool,
    /// Time for each position, such as 500ms, 10s, 2h or none; the best interval so far is the
    /// answer [default: none for a FEN, 10s for a file without --nodes]
    #[arg(long, value_parser = parse_time)]
    pub time: Option<Duration>,
    /// Stop a search after about N nodes; with --threads 1, every run then gives the same answer
    #[arg(long, value_name = "N", conflicts_with = "cluster", value_parser = parse_nodes)]
    pub nodes: Option<u64>,
    /// Stop at the first mate found
    #[arg(long)]
    any: bool,
    /// Find every first move that mates within N, and the duals
    #[arg(long, conflicts_with = "any")]
    pub all_keys: bool,
    /// Search only these first moves, such as "Nf6+ Nh6"
    #[arg(long, value_name = "MOVES", conflicts_with_all = ["all_keys", "solution", "strict"])]
    pub first: Option<String>,
    /// Try this line first, with any variations as in PGN; it never changes a verdict
    #[arg(long, value_name = "MOVES")]
    pub hint: Option<String>,
    /// Save the search in this file while it runs, and go on from the file if it exists
    #[arg(long, value_name = "FILE", conflicts_with = "cluster")]
    pub checkpoint: Option<PathBuf>,
    /// In a game the defender may claim a draw [default: game after any moves, else problem]
    #[arg(long, value_parser = one_of::<Rules>(["problem", "game"]))]
    pub rules: Option<Rules>,
    /// Play these moves first, in UCI notation or SAN
    #[arg(long)]
    pub moves: Option<String>,
    /// The size of the board
    #[arg(long, default_value_t, value_parser = one_of::<Board>(["8x8", "3x3"]))]
    pub board: Board,
    /// Threads to search with [default: all cores]
    #[arg(long, value_name = "N", value_parser = up_to::<usize>(MAX_THREADS))]
    threads: Option<usize>,
    /// Memory for the tables, which all threads share
    #[arg(long, value_name = "MB", default_value_t = default_hash_mb(), value_parser = hash_size())]
    hash: usize,
    #[command(flatten)]
    tables: tables::Folder,

    /// Audit this solution: is each move legal, the quickest and the only one?
    #[arg(long, value_name = "MOVES", conflicts_with = "detach", help_heading = "Puzzles")]
    pub solution: Option<String>,
    /// Exit with status 3 if a puzzle is wrong or cooked, or a stated mate is wrong
    #[arg(long, conflicts_with = "detach", help_heading = "Puzzles")]
    pub strict: bool,
    /// What the moves of a PGN game are [default: a solution if they mate from a set-up position]
    #[arg(long, value_name = "ROLE", help_heading = "Puzzles")]
    pgn_moves: Option<MovesRole>,
    /// The language of the piece letters in moves, such as de, fr, es or ru [default: en]
    #[arg(long, value_name = "CODE", help_heading = "Puzzles")]
    language: Option<Language>,

    /// Print one JSON object for each position
    #[arg(long, conflicts_with = "format", help_heading = "Output")]
    json: bool,
    /// The format of the results [default: by the extension of --output, else text]
    #[arg(long, help_heading = "Output")]
    format: Option<Style>,
    /// Print a line for each ply of the mate
    #[arg(long, conflicts_with = "detach", help_heading = "Output")]
    pub play_out: bool,
    /// Write the results to this file: .jsonl, .epd, .csv, .pgn or .txt
    #[arg(short, long, value_name = "FILE", conflicts_with = "detach", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Keep the results that --output holds; solve the rest, and open ones that now get more --time
    #[arg(long, requires = "output", help_heading = "Output")]
    pub resume: bool,
    /// Replace the results that --output holds
    #[arg(long, requires = "output", conflicts_with = "resume", help_heading = "Output")]
    pub overwrite: bool,

    #[command(flatten)]
    pub extras: solution::Args,
    #[command(flatten)]
    pub remote: remote::Args,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MovesRole {
    History,
    Solution,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    Text,
    #[value(alias = "jsonl")]
    Json,
    Epd,
    Csv,
    Pgn,
}

impl Args {
    /// The format of the results; `None` for text.
    pub fn style(&self) -> Result<Option<Format>> {
        let extension =
            |path: &PathBuf| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let named = match self.output.as_ref().map(extension).as_deref() {
            Some("gz" | "zst") => {
                bail!(BadInput("--output cannot compress: pipe the results to gzip or zstd".into()))
            }
            None | Some("txt") => Style::Text,
            Some("epd") => Style::Epd,
            Some("csv") => Style::Csv,
            Some("pgn") => Style::Pgn,
            Some(_) => Style::Json,
        };
        Ok(match self.format.or(self.json.then_some(Style::Json)).unwrap_or(named) {
            Style::Text if self.resume => {
                bail!(BadInput("--resume needs results in JSON lines, EPD, CSV or PGN".into()))
            }
            Style::Text => None,
            Style::Json => Some(Format::Json),
            Style::Epd => Some(Format::Epd),
            Style::Csv => Some(Format::Csv),
            Style::Pgn => Some(Format::Pgn),
        })
    }

    /// What is asked of each position.
    pub fn options(&self) -> Options {
        Options {
            mate: self.mate,
            goal: match (self.any, self.all_keys || self.post_key || self.extras.wants_test()) {
                (true, _) => Goal::Any,
                (_, true) => Goal::AllKeys,
                _ => Goal::Shortest,
            },
            rules: self.rules,
            board: self.board,
            moves: self.moves.clone(),
            first: self.first.clone(),
            hint: self.hint.clone(),
            solution: self.solution.clone(),
            is_strict: self.strict,
            language: self.language,
            encoding: self.encoding,
            stipulation: self.stip,
            is_key_played: self.post_key,
            intended: self.extras.intended,
            refutations: self.extras.refutations,
            tree_limit: self.extras.tree_limit,
            all_defences: self.extras.all_defences,
            prefix: "--",
            pgn_moves: self.pgn_moves.map(|role| match role {
                MovesRole::History => PgnMoves::History,
                MovesRole::Solution => PgnMoves::Solution,
            }),
        }
    }

    fn builder(&self) -> SolverBuilder {
        // A table that one run leaves in the cache would change the answer of the next.
        let unnamed = if self.nodes.is_some() { Tables::Memory } else { Tables::Default };
        let tables = self.tables.choice().unwrap_or(unnamed);
        SolverBuilder::default().threads(self.threads).hash_mb(self.hash).tables(tables)
    }

    pub fn threads(&self) -> usize {
        self.builder().thread_count()
    }

    /// A solver for this many callers at once, which share the threads out.
    pub fn solver(&self, callers: usize) -> Result<Solver> {
        Ok(self.builder().capacity().search(callers)?)
    }
}

pub fn up_to<T: TryFrom<u64>>(most: usize) -> RangedU64ValueParser<T> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

pub fn hash_size() -> impl TypedValueParser<Value = usize> {
    up_to(MAX_HASH_MB).try_map(check_hash_mb)
}

fn one_of<T>(names: [&'static str; 2]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = String> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// Also as progress and people write it: `1.5M`, `2e6`, `1_000`.
pub fn parse_nodes(text: &str) -> Result<u64, String> {
    let plain = text.replace('_', "").to_lowercase();
    let scaled = plain.replace('k', "e3").replace('m', "e6").replace('g', "e9");
    let nodes = scaled.parse().ok().filter(|nodes: &f64| (1.0..1e19).contains(nodes));
    Ok(nodes.ok_or("use a number above zero such as 50000, 500k or 1.5M")? as u64)
}

/// A bare number is seconds. No limit is `Duration::MAX`.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    let time = match text.parse() {
        _ if text == "none" => Some(Duration::MAX),
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    time.filter(|time| !time.is_zero())
        .ok_or("use a time above zero such as 500ms, 10s or 2h, or none".into())
}
