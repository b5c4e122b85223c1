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
//! assert_eq!(deepmate_proof::verify(proof.as_bytes())?.claim.within, 2);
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
mod steps;

use std::io::{BufRead, BufReader};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The first line of a proof file is this word and [`VERSION`].
pub const MAGIC: &str = "deepmate-proof";
pub const VERSION: u32 = 1;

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
    /// The attacker's moves in the longest line. A shorter mate may exist.
    pub within: u32,
}

/// A claim that was found to be true, and how much was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    pub claim: Claim,
    pub steps: u64,
    pub defences: u64,
    pub checkmates: u64,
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

/// Checks a proof in one pass, without recursion.
pub fn verify(proof: impl BufRead) -> Result<Verified, Refusal> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(proof);
    let mut lines = lines::Lines::new(BufReader::new(text));
    header::read(&mut lines)
        .and_then(|header| steps::check(header, &mut lines))
        .map_err(|cause| Refusal { line: lines.number(), cause })
}
