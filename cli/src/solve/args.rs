//! The flags of `solve`.

use std::{path::PathBuf, str::FromStr, time::Duration};

use anyhow::{Result, ensure};
use clap::{
    ValueHint,
    builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser},
};
use deepmate_api::{
    Board, Format, Goal, Limits, MAX_MATE, Options, PgnMoves, Rules, SolverBuilder, Tables,
};

use super::source::Source;
use crate::{
    access::Access,
    exports::Exports,
    flags::{self, Machine, Text, parse_budget, parse_nodes, parse_time, taken_by, up_to},
    hosts,
    report::{BadInput, warn_of_unused},
    signals::INTERRUPT,
};

/// For each position of a file, unless `--time` or `--nodes` says otherwise.
const FILE_TIME: Duration = Duration::from_secs(10);
/// The flags of the composer's test.
const TEST: [&str; 7] =
    ["magazine", "pgn", "html", "all_defences", "refutations", "tree_limit", "intended"];

const FORMATS: [&str; 6] = ["text", "json", "jsonl", "epd", "csv", "pgn"];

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
  deepmate solve problems.epd --time 1h --hosts alpha,me@beta --budget 100

Exit status: 0 when every position was read, 2 on bad input, 3 for a fault under --strict,
1 on any other failure.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A FEN, a Lichess analysis URL or `startpos`; an EPD, FEN, PGN, CSV, JSON lines, Popeye or
    /// Olive file, also as .gz or .zst; or - for stdin
    #[arg(required = true, value_name = "FEN | FILE | -", value_hint = ValueHint::FilePath)]
    pub input: Vec<PathBuf>,
    #[command(flatten)]
    pub text: Text,

    /// Look no further than N moves [default: the file's stipulation, else no limit]
    #[arg(long, value_name = "N", value_parser = up_to::<u16>(MAX_MATE.into()))]
    mate: Option<u16>,
    /// A stipulation such as h#3, s#2, r#2, hs#3, ser-h#8 or =2; the side to move begins
    /// [default: the file's]
    #[arg(long, value_name = "STIPULATION", conflicts_with = "mate", value_parser = taken_by(Options::stipulation))]
    stip: Option<String>,
    /// Solve each problem with the sides' parts exchanged too
    #[arg(long, conflicts_with_all = ["first", "hint", "solution"])]
    pub duplex: bool,
    /// The key of --stip has been played: list every defence
    #[arg(long, requires = "stip", conflicts_with_all = ["any", "first"])]
    post_key: bool,
    /// Time for each position, such as 500ms, 10s, 2h or none; the best interval so far is the
    /// answer [default: none for a FEN, 10s for a file without --nodes]
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
    /// Stop a search after about N nodes; with --threads 1, every run then gives the same answer
    #[arg(long, value_name = "N", conflicts_with = "cluster", value_parser = parse_nodes)]
    pub nodes: Option<u64>,
    /// Stop at the first mate found
    #[arg(long, conflicts_with_all = TEST)]
    any: bool,
    /// Find every first move that mates within N, and the duals
    #[arg(long, conflicts_with = "any")]
    all_keys: bool,
    /// Search only these first moves, such as "Nf6+ Nh6"
    #[arg(long, value_name = "MOVES", conflicts_with_all = ["all_keys", "solution", "strict"], conflicts_with_all = TEST)]
    first: Option<String>,
    /// Try this line first, with any variations as in PGN; it never changes a verdict
    #[arg(long, value_name = "MOVES")]
    hint: Option<String>,
    /// Save the search in this file while it runs, and go on from the file if it exists
    #[arg(long, value_name = "FILE", conflicts_with = "detach")]
    pub checkpoint: Option<PathBuf>,
    /// In a game the defender may claim a draw [default: game after any moves, else problem]
    #[arg(long, value_parser = one_of::<Rules>())]
    rules: Option<Rules>,
    /// Play these moves first, in UCI notation or SAN
    #[arg(long)]
    moves: Option<String>,
    /// The size of the board
    #[arg(long, default_value_t, value_parser = one_of::<Board>())]
    board: Board,
    #[command(flatten)]
    pub machine: Machine,

    /// Audit this solution: is each move legal, the quickest and the only one?
    #[arg(long, value_name = "MOVES", help_heading = "Puzzles")]
    solution: Option<String>,
    /// Exit with status 3 if a puzzle is wrong or cooked, or a stated mate is wrong
    #[arg(long, help_heading = "Puzzles")]
    pub strict: bool,
    /// What the moves of a PGN game are [default: a solution if they mate from a set-up position]
    #[arg(long, value_name = "ROLE", value_parser = one_of::<PgnMoves>(), help_heading = "Puzzles")]
    pgn_moves: Option<PgnMoves>,

    /// Print one JSON object for each position
    #[arg(long, conflicts_with = "format", help_heading = "Output")]
    json: bool,
    /// The format of the results [default: text; with --output by its extension, and json for any
    /// but .txt, .epd, .csv and .pgn]
    #[arg(long, value_parser = FORMATS, help_heading = "Output")]
    format: Option<String>,
    /// Write the results to this file: .jsonl, .epd, .csv, .pgn or .txt
    #[arg(short, long, value_name = "FILE", conflicts_with = "detach", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Keep the results that --output holds; solve the rest, and open ones that now get more --time
    #[arg(long, requires = "output", help_heading = "Output")]
    pub resume: bool,
    /// Replace the results that --output holds
    #[arg(long, requires = "output", conflicts_with = "resume", help_heading = "Output")]
    pub overwrite: bool,

    #[command(flatten, next_help_heading = "Proofs and the composer's test")]
    pub exports: Exports,
    /// Write the whole proof of the mate, for `deepmate verify`; with many positions, a
    /// directory with a proof for each
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub proof: Option<PathBuf>,
    /// The proof also shows what is ruled out: a shorter mate, any mate if there is none, and with
    /// --all-keys any other key
    #[arg(long, requires = "proof", conflicts_with = "first")]
    certify: bool,
    /// Time to gather each proof after the search, such as 30s or 2h [default: 1 minute and ten
    /// times what the search took, or 100 times with --certify]
    #[arg(long, value_name = "TIME", requires = "proof", value_parser = humantime::parse_duration)]
    proof_time: Option<Duration>,
    /// Follow and print the defences that parry no threat too
    #[arg(long)]
    all_defences: bool,
    /// A first move that fails to at most N defences is a try; 0 for none [default: 1]
    #[arg(long, value_name = "N")]
    refutations: Option<usize>,
    /// Stop growing the tree at this many moves [default: 20000]
    #[arg(long, value_name = "MOVES", value_parser = RangedU64ValueParser::<usize>::new().range(..=1_000_000))]
    tree_limit: Option<usize>,
    /// The number of solutions of a sound problem [default: the file's, else 1]
    #[arg(long, value_name = "N", value_parser = up_to::<usize>(1_000_000))]
    intended: Option<usize>,

    /// Solve on the cluster of this coordinator, such as http://127.0.0.1:7878
    #[arg(long, value_name = "URL", group = "remote", help_heading = "Cluster")]
    pub cluster: Option<String>,
    /// Submit the job, print its number and leave it running
    #[arg(long, requires = "cluster", help_heading = "Cluster")]
    pub detach: bool,
    /// Pause the job after this many core-hours, or a core time such as 90s
    #[arg(long, value_name = "CORE-HOURS", requires = "remote", value_parser = parse_budget, help_heading = "Cluster")]
    pub budget: Option<Duration>,
    #[command(flatten, next_help_heading = "Cluster")]
    pub hosts: hosts::Args,
    #[command(flatten, next_help_heading = "Cluster")]
    pub access: Access,
}

impl Args {
    /// The format of the results; `None` for text.
    pub fn format(&self) -> Result<Option<Format>> {
        let extension = flags::extension(self.output.as_deref())?.unwrap_or_default();
        let format = match &self.format {
            Some(name) => name.parse().ok(),
            None if self.json => Some(Format::Json),
            None if self.output.is_none() || extension == "txt" => None,
            None => Some(extension.parse().unwrap_or(Format::Json)),
        };
        let advice = "--resume needs results in JSON lines, EPD, CSV or PGN";
        ensure!(format.is_some() || !self.resume, BadInput(advice.into()));
        Ok(format)
    }

    /// Warns of each flag that the others leave without effect.
    pub fn warn_of_unused(&self, format: Option<Format>) {
        let Machine { threads, hash, tables } = &self.machine;
        let of_workers = [
            ("--threads", threads.is_some()),
            ("--hash", hash.is_some()),
            ("--tables", tables.is_flag()),
        ];
        match self.cluster {
            Some(_) => warn_of_unused(&of_workers, "on a cluster's search: give it to the workers"),
            None => warn_of_unused(&self.access.flags(), "without --cluster"),
        }
        if self.cluster.is_some() || self.hosts.are_given() {
            warn_of_unused(&[("--proof-time", self.proof_time.is_some())], "on a cluster");
        }
        if self.detach {
            let of_answers = [
                ("--format", !matches!(format, None | Some(Format::Json))),
                ("--pieces", self.exports.pieces.is_some()),
                ("--play-out", self.exports.play_out),
            ];
            warn_of_unused(&of_answers, "with --detach, which prints only the job's number");
        } else {
            self.exports.warn_of_unused(format);
        }
    }

    /// The same for the flags on how the input is read.
    pub fn warn_of_unused_for(&self, source: &Source) {
        let of_file = [("--encoding", self.text.encoding.is_some() && source.name.is_none())];
        warn_of_unused(&of_file, "on a position from the command line");
        let of_pgn = [("--pgn-moves", self.pgn_moves.is_some())];
        if !source.may_be_pgn {
            warn_of_unused(&of_pgn, "except on PGN");
        } else if self.moves.as_ref().is_some_and(|moves| !moves.trim().is_empty()) {
            warn_of_unused(&of_pgn, "with --moves, which follow a game's own");
        }
    }

    /// What is asked of each position.
    pub fn options(&self) -> Result<Options> {
        /// Sets an option if its flag was given.
        fn with<T>(options: Options, value: Option<T>, set: fn(Options, T) -> Options) -> Options {
            value.into_iter().fold(options, set)
        }
        let of_text = self.text.options()?;
        let mut options = of_text
            .as_flags()
            .goal(if self.any { Goal::Any } else { Goal::Shortest })
            .test(self.all_keys || self.exports.wants_test())
            .all_defences(self.all_defences)
            .post_key(self.post_key)
            .proof(self.proof.is_some())
            .certify(self.certify)
            .strict(self.strict)
            .board(self.board);
        options = with(options, self.mate, Options::mate);
        options = with(options, self.rules, Options::rules);
        options = with(options, self.moves.as_ref(), Options::moves);
        options = with(options, self.first.as_ref(), Options::first);
        options = with(options, self.hint.as_ref(), Options::hint);
        options = with(options, self.solution.as_ref(), Options::solution);
        options = with(options, self.intended, Options::intended);
        options = with(options, self.refutations, Options::refutations);
        options = with(options, self.tree_limit, Options::tree_limit);
        options = with(options, self.pgn_moves, Options::pgn_moves);
        Ok(self.stip.iter().try_fold(options, |options, text| options.stipulation(text))?)
    }

    pub fn limits(&self, source: &Source) -> Limits {
        let usual_time = (source.name.is_some() && self.nodes.is_none()).then_some(FILE_TIME);
        let limits = Limits::none().time(self.time).usual_time(usual_time).nodes(self.nodes);
        limits.proof_time(self.proof_time).cancel(&INTERRUPT)
    }

    pub fn solver(&self) -> SolverBuilder {
        // A table that one run leaves in the cache would change the answer of the next.
        let unnamed = if self.nodes.is_some() { Tables::Memory } else { Tables::Default };
        self.machine.solver().tables(self.machine.tables.or(unnamed))
    }
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + FromStr + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).map(|name| name.parse().ok().expect("it is one of them"))
}
