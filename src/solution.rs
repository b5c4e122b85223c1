//! What `solve` writes beside its answer: the proof and the composer's test.
//!
//! `solve` flattens [`Args`] into its own, calls [`Args::prepare`] once before it searches, and
//! [`Args::after_answer`] for each position.

mod target;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueHint;
use deepmate_formats::solution as export;
use deepmate_model::{Answer, Goal, Problem};
use deepmate_search::{Control, Solver, composer};
use target::Kind;

use crate::{
    ErrorKind, Limits,
    api::{composer::TREE_LIMIT, monitor::Monitor, proof},
};

const PROOF: Kind = Kind { flag: "--proof", extension: "proof", mark: deepmate_proof::MAGIC };
const PGN: Kind = Kind { flag: "--pgn", extension: "pgn", mark: export::EXPORT_MARK };
const HTML: Kind = Kind { flag: "--html", extension: "html", mark: export::EXPORT_MARK };

#[derive(clap::Args)]
#[group(id = "beside_the_answer")]
#[command(next_help_heading = "Proofs and the composer's test")]
pub struct Args {
    /// Write the whole proof of the mate, for `deepmate verify`; with many positions, a
    /// directory with a proof for each
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    proof: Option<PathBuf>,
    /// Time to gather each proof after the search, such as 30s or 2h [default: 1 minute and ten
    /// times what the search took]
    #[arg(long, value_name = "TIME", requires = "proof", value_parser = humantime::parse_duration)]
    proof_time: Option<Duration>,
    /// Write the tree of --all-keys as PGN with variations; a directory for many positions
    #[arg(long, value_name = "FILE", requires = "all_keys", value_hint = ValueHint::AnyPath)]
    pgn: Option<PathBuf>,
    /// Write the tree of --all-keys as a page with a board; a directory for many positions
    #[arg(long, value_name = "FILE", requires = "all_keys", value_hint = ValueHint::AnyPath)]
    html: Option<PathBuf>,
    /// Follow and print the defences that parry no threat too
    #[arg(long, requires = "all_keys")]
    all_defences: bool,
    /// Stop growing the tree of --all-keys at this many moves
    #[arg(long, value_name = "MOVES", default_value_t = TREE_LIMIT, requires = "all_keys",
          value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    tree_limit: u32,
}

/// A position that was solved.
pub struct Subject<'a> {
    pub problem: &'a Problem,
    pub answer: &'a Answer,
    /// What the search took.
    pub elapsed: Duration,
    /// The record's line and id, which name its files and title its exports.
    pub line: u64,
    pub id: Option<&'a str>,
    pub is_single: bool,
    /// The proof that a cluster sent. Without one, the local solver gathers it.
    pub proof: Option<&'a [u8]>,
}

/// What to add to a position's result. All is empty unless a flag asked for it.
#[derive(Default)]
pub struct Extras {
    /// For text results: the tree, its verdict and the files written. Each line is ended.
    pub text: String,
    /// For JSON results: `composer`, `proof`, `pgn` and `html`.
    pub json: serde_json::Map<String, serde_json::Value>,
    /// For stderr: why there was nothing to write.
    pub warnings: Vec<String>,
    /// For stderr: what could not be written. The answer stands, but the run must exit with 1.
    pub failures: Vec<String>,
}

impl Args {
    /// Whether to ask a cluster for proofs.
    pub fn wants_proof(&self) -> bool {
        self.proof.is_some()
    }

    /// Makes the directories, and refuses a place that cannot be written before any time is spent.
    pub fn prepare(&self, is_single: bool) -> Result<()> {
        let targets = [(PROOF, &self.proof), (PGN, &self.pgn), (HTML, &self.html)];
        let targets: Vec<_> =
            targets.iter().filter_map(|(kind, path)| Some((kind, path.as_ref()?))).collect();
        for (index, (kind, path)) in targets.iter().enumerate() {
            kind.prepare(path, is_single)?;
            let is_shared = !path.is_dir() && targets[..index].iter().any(|other| other.1 == *path);
            ensure!(!is_shared, crate::BadInput(format!("{} is named twice", path.display())));
        }
        Ok(())
    }

    /// Writes the proof, and runs and exports the composer's test if the goal was all keys.
    /// `control` limits the test. The proof has its own time, since the search may have used all
    /// of the position's, and the Ctrl-C that ends a search should not cost its proof.
    pub fn after_answer(
        &self,
        subject: &Subject,
        solver: &Solver,
        control: &dyn Control,
    ) -> Extras {
        let mut extras = Extras::default();
        if subject.problem.goal == Goal::AllKeys {
            self.compose(subject, solver, control, &mut extras);
        }
        if let Some(path) = &self.proof {
            match proof::obstacle(subject.problem, subject.answer) {
                Some(reason) => extras.skip(path, reason),
                None => {
                    let written = self.write_proof(path, subject, solver);
                    extras.record(&PROOF, "Proof", written.context("no proof was written"));
                }
            }
        }
        extras
    }

    fn write_proof(&self, path: &Path, subject: &Subject, solver: &Solver) -> Result<PathBuf> {
        let time = self.proof_time.unwrap_or(Duration::from_secs(60) + subject.elapsed * 10);
        let Subject { problem, answer, proof: sent, .. } = *subject;
        let limits = Limits::none().time(time);
        match proof::prove(solver, problem, answer, sent, &Monitor::new(&limits)) {
            Err(error) if error.kind() == ErrorKind::Stopped => {
                bail!("it was not gathered within {time:.1?}: raise --proof-time or --hash")
            }
            proof => PROOF.write(path, subject, proof?.as_bytes()),
        }
    }

    fn compose(
        &self,
        subject: &Subject,
        solver: &Solver,
        control: &dyn Control,
        extras: &mut Extras,
    ) {
        let Subject { problem, answer, id, .. } = *subject;
        let (all_defences, most_moves) = (self.all_defences, self.tree_limit as usize);
        let options = composer::Options { most_moves, all_defences };
        let Some(solution) = composer::analyse(solver, problem, answer, options, control) else {
            for path in self.pgn.iter().chain(&self.html) {
                extras.skip(path, "there is no solution to export");
            }
            return;
        };
        let (game, root) = (&problem.game, problem.game.position());
        let tree = export::tree(root, &solution, all_defences);
        extras.text += &format!("\n{tree}{}\n", export::verdict(&solution));
        extras.json.insert("composer".into(), export::json(root, &solution));
        if let Some(path) = &self.pgn {
            let text = export::pgn(game, &solution, id);
            extras.record(&PGN, "PGN", PGN.write(path, subject, text.as_bytes()));
        }
        if let Some(path) = &self.html {
            let text = export::html(game, &solution, id);
            extras.record(&HTML, "HTML", HTML.write(path, subject, text.as_bytes()));
        }
    }
}

impl Extras {
    fn record(&mut self, kind: &Kind, label: &str, written: Result<PathBuf>) {
        match written {
            Ok(path) => {
                self.text += &format!("{label}: {}\n", path.display());
                self.json.insert(kind.extension.into(), path.display().to_string().into());
            }
            Err(error) => self.failures.push(format!("{error:#}")),
        }
    }

    /// In a directory, a position with no file is plain enough.
    fn skip(&mut self, path: &Path, reason: &str) {
        if !path.is_dir() {
            let fate = if path.is_file() { "is left as it was" } else { "was not written" };
            self.warnings.push(format!("{reason}: {} {fate}", path.display()));
        }
    }
}
