//! Checking proofs.

use std::io::BufRead;

use deepmate_board::{Board, Rules};
use deepmate_formats::write::certificate;
use deepmate_model::Verdict;

use crate::{
    answer::Answer,
    error::{Error, ErrorKind, Result},
    threads::caught,
};

/// What a proof was found to show. Not checked: whether there is a shorter mate, or another key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The position that the proof is about.
    pub fen: String,
    /// The position that the game starts from,
    pub start: String,
    /// and its moves since then, in UCI notation.
    pub moves: Vec<String>,
    /// The rules that the mate holds under.
    pub rules: Rules,
    /// Whether the side to move mates or is mated.
    pub verdict: Verdict,
    /// The mate is forced within this many moves.
    pub mate: u32,
    /// The positions at which the proof gives the attacker's move.
    pub positions: u64,
    /// The defences that it answers.
    pub defences: u64,
    /// The checkmates that its lines end in.
    pub checkmates: u64,
    /// The size of the board.
    pub board: Board,
    /// Whether White gives the mate.
    pub white_mates: bool,
}

/// Checks a proof in one pass, with code that shares nothing with the search.
///
/// ```
/// # use deepmate_api as deepmate;
/// let proof = "deepmate-proof 1\nboard 8x8\nrules problem\nstart 7k/8/5K2/8/8/8/8/R7 w - - 0 1\n\
///              moves\nclaim mate 2\n1 f6g6 h8g8:2\n2 a1a8\nend\n";
/// assert_eq!(deepmate::verify(proof.as_bytes())?.mate, 2);
/// assert_eq!(deepmate::verify(proof.replace("a1a8", "a1a7").as_bytes()).unwrap_err().line(), Some(8));
/// # deepmate::Result::<()>::Ok(())
/// ```
pub fn verify(proof: impl BufRead) -> Result<Verified> {
    let deepmate_proof::Verified { claim, steps, defences, checkmates, .. } =
        caught(|| deepmate_proof::verify(proof))?
            .map_err(|refusal| Error::new(ErrorKind::Refused, refusal.cause).at(refusal.line))?;
    Ok(Verified {
        fen: claim.fen,
        start: claim.start,
        moves: claim.moves,
        rules: if claim.rules == "game" { Rules::Game } else { Rules::Problem },
        verdict: if claim.mated { Verdict::Mated } else { Verdict::Mate },
        mate: claim.within,
        positions: steps,
        defences,
        checkmates,
        board: claim.board.parse().unwrap_or_default(),
        white_mates: claim.white_mates,
    })
}

impl Verified {
    /// Every proof file starts with this.
    pub const MARK: &str = deepmate_proof::MAGIC;
}

/// The proof of an answer's mate: the one that it holds, or else the one that `gather` gives, once
/// that is checked.
pub(crate) fn of(answer: &Answer, gather: impl FnOnce() -> Result<String>) -> Result<String> {
    let (problem, is_mated) = (answer.problem.asked(), answer.verdict == Verdict::Mated);
    let mate = answer.mate.ok_or_else(|| Error::bad_input("there is no mate to prove"))?;
    if let Some(Ok(proof)) = &answer.proof {
        return Ok(proof.clone());
    } else if is_mated && !problem.first_moves.is_empty() {
        return Err(Error::bad_input(
            "a proof must answer every defence, and --first leaves some out",
        ));
    }
    let proof = gather()?;
    match certificate::check(problem, proof.as_bytes()).map(|verified| verified.claim) {
        Ok(claim) if claim.mated == is_mated && claim.within <= mate.into() => Ok(proof),
        Ok(_) => Err(Error::new(ErrorKind::Refused, "the proof is for another answer")),
        Err(cause) => Err(Error::new(ErrorKind::Refused, cause)),
    }
}
