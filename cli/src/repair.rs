//! `deepmate repair`.

use std::{
    collections::HashSet,
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anyhow::Result;
use deepmate_api::{Limits, MAX_MATE, Options, Problem, Repairs, counted};

use crate::{
    flags::{Machine, parse_time, taken_by, up_to},
    report::{tell, tell_at, warn_of_unused},
    signals::{self, INTERRUPT},
    status::StatusLine,
};

/// A log gets a line on the progress this seldom.
const LOG_PAUSE: Duration = Duration::from_secs(60);

const EXAMPLES: &str = "\
Examples:
  deepmate repair \"1Kb4r/1p1p4/1R1P4/1pR5/1PP2Ppk/6p1/6P1/8 w\" --mate 6
  deepmate repair \"kbK5/pp6/1P6/8/8/8/8/R4B2 w\" --mate 2 --solution \"Ra6 bxa6 b7#\"

Each repair is named on stderr when it is found. Stdout gets a JSON object for each, those with the
fewest men and duals first.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The diagram, as a FEN or an EPD line
    #[arg(required = true, value_name = "FEN")]
    position: Vec<String>,
    /// The problem is a mate in N [default: as the EPD line says, else as long as the solution]
    #[arg(long, value_name = "N", value_parser = up_to::<u16>(MAX_MATE.into()))]
    mate: Option<u16>,
    /// The author's line, or its key alone [default: the main line of any key of full length]
    #[arg(long, value_name = "MOVES")]
    solution: Option<String>,
    /// The language of the piece letters in the solution, such as de, fr, es or ru [default: en]
    #[arg(long, value_name = "CODE", value_parser = taken_by(Options::language))]
    language: Option<String>,
    /// The number of solutions of a sound problem [default: 1]
    #[arg(long, value_name = "N", value_parser = up_to::<usize>(1_000_000))]
    intended: Option<usize>,
    /// Stop after this long, such as 30s or 2h, with the repairs found so far
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
    /// Print one JSON object for each repair, which is the default
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut options = Options::new().as_flags().test(true);
    options = args.mate.into_iter().fold(options, Options::mate);
    options = args.solution.iter().fold(options, Options::solution);
    options = args.intended.into_iter().fold(options, Options::intended);
    options = args.language.iter().try_fold(options, |options, code| options.language(code))?;
    let problem = Problem::with(&args.position.join(" "), &options)?;
    problem.warnings().iter().for_each(|text| tell_at("warning", None, None, text));
    let has_moves = problem.has_solution() || !problem.history().1.is_empty();
    let of_moves = [("--language", args.language.is_some() && !has_moves)];
    warn_of_unused(&of_moves, "without moves to read");
    let (solver, limits) =
        (args.machine.solver().build()?, Limits::none().time(args.time).cancel(&INTERRUPT));
    signals::catch()?;

    let mut shown =
        Shown { status: StatusLine::new(), has_verdict: false, told: HashSet::new(), printed: 0 };
    let repairs = solver.repair_with_progress(&problem, &limits, |so_far| {
        // The write is tried again at the end, and fails there.
        if shown.update(so_far).is_err() {
            INTERRUPT.cancel();
        }
    })?;
    shown.update(&repairs)?;
    shown.status.clear();
    let (found, Repairs { versions, tested, .. }) =
        (counted(repairs.found.len(), "repair"), &repairs);
    tell(match repairs.complete {
        _ if !shown.has_verdict => {
            "The search was stopped before the problem itself was tested.".into()
        }
        true if *versions == 0 => "There is nothing to repair.".into(),
        true => format!("{found} among {}.", counted(versions, "version")),
        false => format!("{found} among {tested} of {versions} versions. The search was stopped."),
    });
    Ok(ExitCode::SUCCESS)
}

struct Shown {
    status: StatusLine,
    has_verdict: bool,
    /// The diagrams that stderr has had, and how many repairs stdout has.
    told: HashSet<String>,
    printed: usize,
}

impl Shown {
    fn update(&mut self, repairs: &Repairs) -> io::Result<()> {
        let Repairs { verdict, found, settled, versions, tested, .. } = repairs;
        if let Some(verdict) = verdict.as_ref().filter(|_| !self.has_verdict) {
            self.status.clear();
            self.has_verdict = true;
            tell(verdict);
        }
        for repair in found.iter().filter(|repair| self.told.insert(repair.fen.clone())) {
            self.status.clear();
            tell(format_args!("Found: {repair}"));
        }
        for repair in &found[self.printed..*settled] {
            self.status.clear();
            writeln!(io::stdout(), "{}", repair.to_json())?;
            self.printed += 1;
        }
        self.status.show(LOG_PAUSE, || match verdict {
            Some(_) => format!("{tested} of {versions} versions tested"),
            None => "testing the problem".into(),
        });
        Ok(())
    }
}
