//! `deepmate scan`.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
    task::Poll,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use deepmate_api::{
    FindingKind, Limits, MAX_MATE, Puzzle, Scan, ScanOptions, ScannedGame, counted,
};

use crate::{
    disk,
    flags::{self, Machine, Text, parse_nodes, parse_time, up_to},
    report::{BadInput, tell, tell_at},
    signals::{self, is_interrupted},
    status::{StatusLine, TICK},
};

/// For each position, unless `--time` or `--nodes` says otherwise.
const USUAL_TIME: Duration = Duration::from_secs(1);
const LOG_PAUSE: Duration = Duration::from_secs(10);

const EXAMPLES: &str = "\
Examples:
  deepmate scan games.pgn
  deepmate scan games.pgn --mate 4 --output annotated.pgn
  deepmate scan games.pgn.zst --output puzzles.csv && deepmate solve puzzles.csv --strict

Exit status: 0 when every game was read, 2 on bad input, 1 on any other failure.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A PGN file, also as .gz or .zst; or - for stdin
    #[arg(value_name = "GAMES", value_hint = ValueHint::FilePath)]
    input: PathBuf,
    #[command(flatten)]
    text: Text,
    /// Look for mates in up to N moves
    #[arg(long, value_name = "N", default_value_t = ScanOptions::USUAL_MATE, value_parser = up_to::<u16>(MAX_MATE.into()))]
    mate: u16,
    /// Time for each position, such as 50ms, 10s or none [default: 1s without --nodes]
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
    /// Nodes for each position
    #[arg(long, value_name = "N", value_parser = parse_nodes)]
    nodes: Option<u64>,
    #[command(flatten)]
    machine: Machine,

    /// Print one JSON object for each finding
    #[arg(long, conflicts_with = "format", help_heading = "Output")]
    json: bool,
    /// [default: by the extension of --output, else text]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    /// Write to this file: .pgn, .csv, .jsonl or .txt
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Replace what --output holds
    #[arg(long, requires = "output", help_heading = "Output")]
    overwrite: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A line for each finding
    #[value(alias = "txt")]
    Text,
    /// An object for each finding
    #[value(alias = "jsonl")]
    Json,
    /// Every game, annotated
    Pgn,
    /// The mates with a single solution, as Lichess's puzzles
    Csv,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let format = args.format()?;
    let name = if args.input == *"-" { "stdin".into() } else { args.input.display().to_string() };
    let mut games = args.scan(format).with_context(|| BadInput(name.clone()))?;
    let mut sink = BufWriter::new(args.sink()?);
    let place = args.output.as_ref().map_or("stdout".into(), |path| path.display().to_string());
    let unwritable = || format!("cannot write to {place}");
    let is_terminal = args.output.is_none() && io::stdout().is_terminal();
    if format == Format::Csv {
        sink.write_all(Puzzle::csv_header().as_bytes()).with_context(unwritable)?;
    }
    signals::catch()?;
    let (mut progress, mut tally) = (StatusLine::new(), Tally::default());
    while !is_interrupted() {
        let mut text = String::new();
        let mut say = |kind: &str, line: Option<u64>, text: &str| {
            progress.clear();
            tell_at(kind, Some(&name), line, text);
        };
        let polled = games.next_within(TICK);
        games.take_warnings().into_iter().for_each(|(line, text)| say("warning", Some(line), text));
        match polled {
            Poll::Ready(None) => break,
            Poll::Ready(Some(Ok(game))) => {
                game.warnings.iter().for_each(|text| say("warning", Some(game.line), text));
                if let Some(cause) = &game.error {
                    say("error", Some(game.line), &format!("{cause}; scanned up to there"));
                }
                tally.add(&game);
                text = format.encode(&game);
            }
            Poll::Ready(Some(Err(error))) => {
                say("error", error.line(), error.cause());
                tally.errors += 1;
            }
            Poll::Pending => sink.flush().with_context(unwritable)?,
        }
        sink.write_all(text.as_bytes()).with_context(unwritable)?;
        if is_terminal && !text.is_empty() {
            progress.clear();
            sink.flush().with_context(unwritable)?;
        }
        let elapsed = progress.elapsed();
        progress.show(LOG_PAUSE, || tally.summary(format, elapsed));
    }
    progress.clear();
    sink.flush().with_context(unwritable)?;
    tell(tally.summary(format, progress.elapsed()));
    if tally.undecided > 0 {
        let fate = "so findings may be missing: raise --time or --nodes";
        tell(format_args!("warning: {} searches reached their limit, {fate}", tally.undecided));
    }
    ensure!(!is_interrupted(), "interrupted before the end of the input");
    Ok(ExitCode::from(if tally.errors + tally.broken > 0 { 2 } else { 0 }))
}

impl Args {
    fn format(&self) -> Result<Format> {
        let named = flags::extension(self.output.as_deref())?;
        let flagged = self.format.or(self.json.then_some(Format::Json));
        let (None, Some(name)) = (flagged, named) else {
            return Ok(flagged.unwrap_or(Format::Text));
        };
        let advice = format!("scan writes .pgn, .csv, .jsonl or .txt, not .{name}: give --format");
        Ok(clap::ValueEnum::from_str(&name, true).map_err(|_| BadInput(advice))?)
    }

    fn scan(&self, format: Format) -> deepmate_api::Result<Scan> {
        let solver = self.machine.solver();
        let time = self.time.or(self.nodes.is_none().then_some(USUAL_TIME));
        let limits = Limits::none().time(time).nodes(self.nodes);
        let options = ScanOptions::new().mate(self.mate).puzzles(format == Format::Csv);
        let options = options.text(self.text.options()?);
        match self.input == *"-" {
            true => solver.build()?.scan(io::stdin(), &options, &limits),
            false => solver.build()?.scan_file(&self.input, &options, &limits),
        }
    }

    fn sink(&self) -> Result<Box<dyn Write>> {
        let Some(path) = &self.output else { return Ok(Box::new(io::stdout())) };
        let name = path.display();
        disk::check_apart(Some(&self.input), &[("--output", Some(path))])?;
        let file =
            disk::open_locked(path).with_context(|| BadInput(format!("cannot use {name}")))?;
        if file.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) {
            let advice = format!("{name} exists: give --overwrite to replace it");
            ensure!(self.overwrite, BadInput(advice));
            file.set_len(0)?;
        }
        Ok(Box::new(file))
    }
}

impl Format {
    fn encode(self, game: &ScannedGame) -> String {
        match self {
            Format::Text if game.findings.is_empty() => String::new(),
            Format::Text => format!("{game}\n"),
            Format::Json => game.to_json(),
            Format::Pgn => game.to_pgn(),
            Format::Csv => game.puzzles.iter().map(Puzzle::to_csv).collect(),
        }
    }
}

#[derive(Default)]
struct Tally {
    games: u64,
    errors: u64,
    broken: u64,
    had: usize,
    missed: usize,
    allowed: usize,
    puzzles: usize,
    undecided: usize,
}

impl Tally {
    fn add(&mut self, game: &ScannedGame) {
        let count = |kind| game.findings.iter().filter(|finding| finding.kind == kind).count();
        self.games += 1;
        self.broken += u64::from(game.error.is_some());
        self.had += count(FindingKind::Had);
        self.missed += count(FindingKind::Missed);
        self.allowed += count(FindingKind::Allowed);
        self.puzzles += game.puzzles.len();
        self.undecided += game.undecided;
    }

    fn summary(&self, format: Format, elapsed: Duration) -> String {
        let Tally { games, errors, broken, had, missed, allowed, puzzles, .. } = *self;
        let (games, seconds) = (counted(games, "game"), elapsed.as_secs_f64());
        let mut text =
            format!("{games} in {seconds:.2} s: {had} had, {missed} missed, {allowed} allowed");
        if format == Format::Csv {
            text += &format!("; {}", counted(puzzles, "puzzle"));
        }
        if broken > 0 {
            text += &format!("; {} not read to the end", counted(broken, "game"));
        }
        if errors > 0 {
            text += &format!("; {} not read", counted(errors, "game"));
        }
        text
    }
}
