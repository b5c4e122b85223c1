//! What is printed and written beside an answer: the composer's test, the proof and the plies.

mod target;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueHint;
use deepmate_api::{
    Answer, ErrorKind, Format, Pieces, Problem, Tree, Verdict, Verified, results::Stored,
};
pub use target::FileKind;

use crate::{disk, report::warn_of_unused};

pub const PROOF: FileKind =
    FileKind { flag: "--proof", label: "Proof", extension: "proof", mark: Verified::MARK };
const PGN: FileKind = FileKind { flag: "--pgn", label: "PGN", extension: "pgn", mark: Tree::MARK };
const HTML: FileKind =
    FileKind { flag: "--html", label: "HTML", extension: "html", mark: Tree::MARK };

#[derive(Clone, clap::Args)]
pub struct Exports {
    /// Print the composer's test as a magazine does
    #[arg(long)]
    magazine: bool,
    /// Write the composer's test as PGN with variations; a directory for many positions
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pgn: Option<PathBuf>,
    /// Write the composer's test as a page with a board; a directory for many positions
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    html: Option<PathBuf>,
    /// The letters of the pieces in solutions: S, N, german, french or figurines [default: S in the
    /// composer's test]
    #[arg(long, value_name = "LETTERS")]
    pub pieces: Option<Pieces>,
    /// Print a line for each ply of the mate
    #[arg(long)]
    pub play_out: bool,
    /// Where the proofs that come with the answers go.
    #[arg(skip)]
    pub proofs: Option<PathBuf>,
    /// The run has one position.
    #[arg(skip)]
    pub is_single: bool,
}

impl Exports {
    pub fn wants_test(&self) -> bool {
        self.magazine || self.pgn.is_some() || self.html.is_some()
    }

    /// Warns of each flag that shows nothing in results of this format, which is `None` for text.
    pub fn warn_of_unused(&self, format: Option<Format>) {
        let has_no_fields = !matches!(format, None | Some(Format::Json));
        let has_letters = format.is_none() || self.wants_test();
        let flags = [
            ("--magazine", self.magazine && has_no_fields),
            ("--play-out", self.play_out && has_no_fields),
            ("--pieces", self.pieces.is_some() && !has_letters),
        ];
        warn_of_unused(&flags, "on what this format shows");
    }

    /// The same for a flag that shows nothing of this problem.
    pub fn warn_of_unused_for(&self, problem: &Problem, is_text: bool) {
        let (is_direct, has_test) = (problem.stipulation().is_none(), problem.has_test());
        let flags = [
            ("--magazine", self.magazine && !has_test),
            ("--pieces", self.pieces.is_some() && is_text && is_direct && !has_test),
        ];
        warn_of_unused(&flags, "without the composer's test");
        warn_of_unused(&[("--play-out", self.play_out && !is_direct)], "except on a direct mate");
    }

    pub fn targets(&self) -> impl Iterator<Item = (FileKind, &Path)> {
        let all = [(PGN, &self.pgn), (HTML, &self.html), (PROOF, &self.proofs)];
        all.into_iter().filter_map(|(kind, path)| Some((kind, path.as_deref()?)))
    }

    /// Refuses a name that is given twice among these files, the `others` and the input.
    pub fn check_apart(
        &self,
        input: Option<&Path>,
        others: &[(&str, Option<&Path>)],
    ) -> Result<()> {
        let mut files = others.to_vec();
        for (kind, path) in self.targets() {
            let target = (kind.flag, Some(path));
            // The kinds may share a directory.
            match target::is_directory(path, self.is_single) {
                true => disk::check_apart(input, &[others, &[target]].concat())?,
                false => files.push(target),
            }
        }
        disk::check_apart(input, &files)
    }

    /// Makes the directories, and refuses a place that cannot be written before any time is spent.
    pub fn prepare(&self) -> Result<()> {
        self.targets().try_for_each(|(kind, path)| kind.prepare(path, self.is_single))
    }

    /// Whether all that these flags add to a stored result was written with it.
    pub fn are_there(&self, problem: &Problem, stored: &Stored, is_json: bool) -> bool {
        let has = |name| stored.get(name).is_some();
        let is_there = |(kind, path): (FileKind, &Path)| {
            let file = kind.file(path, problem, self.is_single);
            if kind.flag == PROOF.flag && problem.wants_certificate() {
                let is_due = has("mate") || stored.verdict() == Verdict::NoMate.name();
                return !is_due
                    || target::head(&file).is_ok_and(|it| Verified::is_certificate(&it));
            }
            !has(if kind.flag == PROOF.flag { "mate" } else { "soundness" }) || file.exists()
        };
        let lacks_field = self.magazine && has("soundness") && !has("magazine")
            || self.play_out && has("mate") && !has("play_out");
        self.targets().all(is_there) && !(is_json && lacks_field)
    }

    /// Writes the files. The answer gets their names as fields, and warnings on those that are left out.
    ///
    /// Returns the lines for text results: the tree, its verdict and the files written. And it returns
    /// what could not be written, for which the run must exit with 1, though the answer stands.
    pub fn export(&self, answer: &mut Answer, is_text: bool) -> (String, Vec<String>) {
        let (pieces, is_single) = (self.pieces.unwrap_or_default(), self.is_single);
        let (mut text, mut failures) = (String::new(), Vec::new());
        let tree = answer.problem.has_test().then(|| answer.tree()).flatten();
        let tree = tree.map(|tree| tree.with_pieces(pieces));
        match &tree {
            Some(tree) if is_text && self.magazine => {
                let (magazine, end) = (tree.to_magazine(pieces), if is_single { "" } else { "\n" });
                text = format!("\n{magazine}{}\n{end}", tree.conclusion());
            }
            Some(tree) if is_text => text = format!("\n{tree}\n"),
            Some(tree) if self.magazine => answer.add_field("magazine", tree.magazine()),
            _ => {}
        }
        for (kind, path) in self.targets() {
            let file = kind.file(path, &answer.problem, is_single);
            let write_proof = |proof: deepmate_api::Result<&str>| match proof {
                Err(error) if error.kind() == ErrorKind::Stopped => {
                    bail!("{error}: raise --proof-time or --hash")
                }
                proof => kind.write(&file, &proof?),
            };
            let written = match (kind.extension, &tree, answer.proof()) {
                ("pgn", Some(tree), _) => Ok(kind.write(&file, &tree.to_pgn())),
                ("html", Some(tree), _) => Ok(kind.write(&file, &tree.html())),
                ("proof", _, Some(Err(error))) if error.kind() == ErrorKind::BadInput => {
                    Err(error.to_string())
                }
                ("proof", _, Some(proof)) => Ok(write_proof(proof).context("no proof was written")),
                _ => Err("there is no solution to export".into()),
            };
            match written {
                Ok(Ok(())) => {
                    text += &format!("{}: {}\n", kind.label, file.display());
                    answer.add_field(kind.extension, file.display().to_string());
                }
                Ok(Err(error)) => failures.push(format!("{error:#}")),
                // In a directory, a position with no file is plain enough.
                Err(_) if path.is_dir() => {}
                Err(reason) => {
                    let fate = if path.is_file() { "is left as it was" } else { "was not written" };
                    answer.warnings.push(format!("{reason}: {} {fate}", path.display()));
                }
            }
        }
        (text, failures)
    }
}
