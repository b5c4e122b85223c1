//! What `solve` writes beside its answer: the proof and the composer's test.
//!
//! `solve` flattens [`Args`] into its own, calls [`Args::prepare`] once before it searches, and
//! [`Args::after_answer`] for each position.

mod target;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use clap::{ValueHint, builder::RangedU64ValueParser};
use deepmate_formats::{
    results::Stored,
    solution::{self as export, Export, Heading, Letters},
};
use deepmate_model::analysis::Analysis;
use deepmate_search::Solver;
use target::FileKind;

use crate::{
    ErrorKind, Limits,
    api::{
        case::{Case, Outcome},
        monitor::Monitor,
        proof,
    },
    disk,
    solve::args::up_to,
};

/// The flags that rule the composer's test out. It is made here, after a cluster's answer.
const NO_TEST: [&str; 3] = ["any", "first", "detach"];
pub const PROOF: FileKind =
    FileKind { flag: "--proof", extension: "proof", mark: deepmate_proof::MAGIC };
const PGN: FileKind = FileKind { flag: "--pgn", extension: "pgn", mark: export::EXPORT_MARK };
const HTML: FileKind = FileKind { flag: "--html", extension: "html", mark: export::EXPORT_MARK };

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
    /// Print the composer's test as a magazine does; like each flag below, it implies --all-keys
    #[arg(long, conflicts_with_all = NO_TEST)]
    magazine: bool,
    /// Write the tree as PGN with variations; a directory for many positions
    #[arg(long, value_name = "FILE", conflicts_with_all = NO_TEST, value_hint = ValueHint::AnyPath)]
    pgn: Option<PathBuf>,
    /// Write the tree as a page with a board; a directory for many positions
    #[arg(long, value_name = "FILE", conflicts_with_all = NO_TEST, value_hint = ValueHint::AnyPath)]
    html: Option<PathBuf>,
    /// Follow and print the defences that parry no threat too
    #[arg(long, conflicts_with_all = NO_TEST)]
    pub all_defences: bool,
    /// A first move that fails to at most N defences is a try; 0 for none [default: 1]
    #[arg(long, value_name = "N", conflicts_with_all = NO_TEST)]
    pub refutations: Option<usize>,
    /// Stop growing the tree at this many moves [default: 20000]
    #[arg(long, value_name = "MOVES", conflicts_with_all = NO_TEST,
          value_parser = RangedU64ValueParser::<usize>::new().range(..=1_000_000))]
    pub tree_limit: Option<usize>,
    /// The number of solutions of a sound problem [default: the file's, else 1]
    #[arg(long, value_name = "N", value_parser = up_to::<usize>(1_000_000), conflicts_with = "detach", display_order = 100)]
    pub intended: Option<usize>,
    /// The letters of the pieces in solutions: S, N, german, french or figurines [default: S in the
    /// composer's test]
    #[arg(long, value_name = "LETTERS", display_order = 100)]
    pub pieces: Option<Letters>,
}

/// A position that was solved.
pub struct Subject<'a> {
    pub case: &'a Case,
    /// With the proof that a cluster sent. Without one, the local solver gathers it.
    pub outcome: &'a Outcome,
    pub is_single: bool,
    pub is_text: bool,
}

/// What to add to a position's result. All is empty unless a flag asked for it.
#[derive(Default)]
pub struct Extras {
    /// For text results: the tree, its verdict and the files written. Each line is ended.
    pub text: String,
    /// For JSON results: `magazine`, `proof`, `pgn` and `html`.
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

    fn targets(&self) -> impl Iterator<Item = (FileKind, &Path)> {
        let all = [(PROOF, &self.proof), (PGN, &self.pgn), (HTML, &self.html)];
        all.into_iter().filter_map(|(kind, path)| Some((kind, path.as_deref()?)))
    }

    /// Refuses a name that is given twice among these files, the `others` and the input.
    pub fn check_apart(
        &self,
        input: Option<&Path>,
        others: &[(&str, Option<&Path>)],
        is_single: bool,
    ) -> Result<()> {
        let mut files = others.to_vec();
        for (kind, path) in self.targets() {
            let target = (kind.flag, Some(path));
            // The kinds may share a directory.
            match target::is_directory(path, is_single) {
                true => disk::check_apart(input, &[others, &[target]].concat())?,
                false => files.push(target),
            }
        }
        disk::check_apart(input, &files)
    }

    /// Makes the directories, and refuses a place that cannot be written before any time is spent.
    pub fn prepare(&self, is_single: bool) -> Result<()> {
        self.targets().try_for_each(|(kind, path)| kind.prepare(path, is_single))
    }

    /// Whether all that these flags add to a stored result was written with it.
    pub fn are_there(&self, case: &Case, stored: &Stored, is_single: bool, is_json: bool) -> bool {
        let has = |name| stored.get(name).is_some();
        let is_there = |(kind, path): (FileKind, &Path)| {
            let is_due = has(if kind.flag == PROOF.flag { "mate" } else { "soundness" });
            !is_due || kind.file(path, case, is_single).exists()
        };
        let needs_magazine = self.magazine && is_json && has("soundness");
        self.targets().all(is_there) && (has("magazine") || !needs_magazine)
    }

    /// Whether a flag needs the composer's test.
    pub fn wants_test(&self) -> bool {
        self.magazine
            || self.all_defences
            || self.pgn.as_ref().or(self.html.as_ref()).is_some()
            || self.refutations.or(self.tree_limit).is_some()
    }

    pub fn export<'a>(&self, analysis: &'a Analysis, heading: Heading) -> Export<'a> {
        let (letters, all_defences) = (self.pieces.unwrap_or_default(), self.all_defences);
        Export { analysis, heading, letters, all_defences }
    }

    /// Writes the proof, and prints and exports the composer's test. The proof has its own time,
    /// since the search may have used all of the position's, and the Ctrl-C that ends a search
    /// should not cost its proof.
    pub fn after_answer(&self, subject: &Subject, solver: &Solver) -> Extras {
        let mut extras = Extras::default();
        if subject.case.test.has_tree {
            self.compose(subject, &mut extras);
        }
        if let Some(path) = &self.proof {
            match proof::obstacle(&subject.case.problem, &subject.outcome.answer) {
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
        let Outcome { answer, proof: sent, elapsed, .. } = subject.outcome;
        let time = self.proof_time.unwrap_or(Duration::from_secs(60) + *elapsed * 10);
        let (problem, limits) = (&subject.case.problem, Limits::none().time(time));
        match proof::prove(solver, problem, answer, sent.as_deref(), &Monitor::new(&limits)) {
            Err(error) if error.kind() == ErrorKind::Stopped => {
                bail!("it was not gathered within {time:.1?}: raise --proof-time or --hash")
            }
            proof => PROOF.write(path, subject, &proof?),
        }
    }

    fn compose(&self, subject: &Subject, extras: &mut Extras) {
        let Some(analysis) = &subject.outcome.analysis else {
            for path in self.pgn.iter().chain(&self.html) {
                extras.skip(path, "there is no solution to export");
            }
            return;
        };
        let export = self.export(analysis, Heading::of(&subject.case.record));
        let verdict = export::soundness(analysis);
        if subject.is_text {
            let end = if subject.is_single { "" } else { "\n" };
            extras.text = match self.magazine {
                true => {
                    format!("\n{}{}{verdict}\n{end}", export.magazine_heading(), export.magazine())
                }
                false => format!("\n{}{verdict}\n", export.tree()),
            };
        } else if self.magazine {
            extras.json.insert("magazine".into(), export.magazine().to_string().into());
        }
        if let Some(path) = &self.pgn {
            extras.record(&PGN, "PGN", PGN.write(path, subject, &export.pgn()));
        }
        if let Some(path) = &self.html {
            extras.record(&HTML, "HTML", HTML.write(path, subject, &export.html()));
        }
    }
}

impl Extras {
    fn record(&mut self, kind: &FileKind, label: &str, written: Result<PathBuf>) {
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
