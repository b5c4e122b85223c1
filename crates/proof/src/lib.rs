//! The checker of proof files. It shares no code with the search or its board: the rules of chess
//! are written again here, as plainly as they can be. `docs/proofs.md` gives the format.
//!
//! ```
//! let proof = "\
//! deepmate-proof 1
//! board 8x8
//! rules problem
//! start 7k/8/5K2/8/8/8/8/R7 w - - 0 1
//! moves
//! claim mate 2
//! 1 f6g6 h8g8:2
//! 2 a1a8
//! end
//! ";
//! assert_eq!(deepmate_proof::verify(proof.as_bytes())?.claim.within, Some(2));
//!
//! let refusal = deepmate_proof::verify(proof.replace("a1a8", "a1a7").as_bytes()).unwrap_err();
//! assert_eq!(refusal.line, 8);
//! # Ok::<(), deepmate_proof::Refusal>(())
//! ```

#![forbid(unsafe_code)]

mod chess;
mod fen;
mod header;
mod lines;
mod refutations;
mod ruled_out;
mod search;
mod steps;

use std::{
    io::{BufRead, BufReader},
    thread,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use ruled_out::RuledOut;

/// The first line of a proof file is this word and its version.
pub const MAGIC: &str = "deepmate-proof";
/// Of a proof that shows a mate, and no more.
pub const VERSION: u32 = 1;
/// Of a certificate: a proof that shows what is ruled out.
pub const CERTIFICATE_VERSION: u32 = 2;
/// A mate within this many moves needs no refutation: the checker searches for it.
pub const SEARCHED_MOVES: u16 = 3;
/// A certificate may have no more, which keeps the checker's memory to about 1.5 GB.
pub const MOST_REFUTATIONS: usize = 4_000_000;

/// What a proof says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// `8x8` or `3x3`.
    pub board: String,
    /// `problem` or `game`.
    pub rules: String,
    /// The FEN that the game starts from.
    pub start: String,
    /// The game's moves since then, in UCI notation.
    pub moves: Vec<String>,
    /// The position after those moves, as a FEN: the one that the claim is about.
    pub fen: String,
    pub white_mates: bool,
    /// Whether the side to move is the one that is mated.
    pub mated: bool,
    /// The attacker's moves in the longest line of the mate, if the proof has one.
    pub within: Option<u32>,
    /// No mate is shorter. `None` if there is no mate at all.
    pub at_least: Option<u32>,
    pub keys: Option<Keys>,
}

/// No first move but these mates within so many moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keys {
    pub within: u32,
    /// In UCI notation.
    pub moves: Vec<String>,
}

/// A claim that was found to be true, and how much was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    pub claim: Claim,
    pub steps: u64,
    pub defences: u64,
    pub checkmates: u64,
    pub refutations: u64,
}

/// Why a file is no proof, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
#[non_exhaustive]
pub struct Refusal {
    /// Counted from 1.
    pub line: u64,
    pub cause: String,
}

/// How the refutations of a certificate are checked.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// With one, no thread is started.
    pub threads: usize,
    /// Asked now and then. A check that it stops refuses the proof.
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Default for Effort<'_> {
    /// All cores, to the end.
    fn default() -> Self {
        Effort {
            threads: thread::available_parallelism().map_or(1, usize::from),
            should_stop: &|| false,
        }
    }
}

/// Checks a proof. A certificate is checked on all cores.
pub fn verify(proof: impl BufRead) -> Result<Verified, Refusal> {
    check(proof, None)
}

/// The same with other threads, or a way to stop it.
pub fn verify_with(proof: impl BufRead, effort: Effort) -> Result<Verified, Refusal> {
    check(proof, Some(effort))
}

/// Asking for the cores takes longer than checking a small proof, so it waits for a certificate.
fn check(proof: impl BufRead, effort: Option<Effort>) -> Result<Verified, Refusal> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(proof);
    let mut lines = lines::Lines::new(BufReader::new(text));
    let mut read = || {
        let header = header::read(&mut lines)?;
        let claim = header.claim.clone();
        let mut found = Verified { claim, steps: 0, defences: 0, checkmates: 0, refutations: 0 };
        if let Some(within) = header.claim.within {
            steps::check(&header, within, &mut lines, &mut found)?;
        }
        let ruled_out = header.is_certificate.then(|| RuledOut::read(&header, &mut lines));
        let ruled_out = ruled_out.transpose()?;
        lines.finish().map(|()| (header, ruled_out, found))
    };
    let (header, ruled_out, mut found) =
        read().map_err(|cause| Refusal { line: lines.number(), cause })?;
    if let Some(ruled_out) = ruled_out {
        ruled_out.check(&header, effort.unwrap_or_default(), &mut found)?;
    }
    Ok(found)
}
