//! Checking proofs.

use std::{fmt, io::BufRead};

use deepmate_board::{Board, Rules};
use deepmate_formats::{notation::counted, write::certificate};
use deepmate_model::{Control, NEVER, Verdict, refutation::RuledOut};
use deepmate_proof::{Effort, Refusal};

use crate::{
    answer::Answer,
    error::{Error, ErrorKind, Result},
    limits::Limits,
    monitor::Monitor,
    threads::caught,
};

/// What a proof was found to show.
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
    /// Whether the side to move mates or is mated, or else [`Verdict::NoMate`].
    pub verdict: Verdict,
    /// The mate is forced within this many moves. It is 0 if the verdict is that there is none.
    pub mate: u32,
    /// No mate is shorter. `None` if there is none at all. Only a certificate can show more than 1.
    pub at_least: Option<u32>,
    /// No first move but these, in UCI notation, mates within `keys_within` moves. The mate is shown
    /// for one of them. Empty if the proof does not say.
    pub keys: Vec<String>,
    /// The length for which `keys` holds.
    pub keys_within: Option<u32>,
    /// The positions at which a certificate gives a defence to every attack.
    pub refutations: u64,
    /// The positions at which the proof gives the attacker's move.
    pub positions: u64,
    /// The defences that it answers.
    pub defences: u64,
    /// The checkmates that its lines end in.
    pub checkmates: u64,
    /// The size of the board.
    pub board: Board,
    /// Whether White gives the mate, or has none.
    pub white_mates: bool,
}

/// Checks a proof with code that shares nothing with the search, and a certificate on all cores.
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
    verified(|| deepmate_proof::verify(proof))
}

/// The same on so many threads, or else on all cores. With one, no thread is started. The time and
/// the cancellation of the limits hold, and end it with [`ErrorKind::Stopped`].
pub fn verify_with(
    proof: impl BufRead,
    threads: Option<usize>,
    limits: &Limits,
) -> Result<Verified> {
    let monitor = Monitor::new(limits, None, None);
    let threads = threads.unwrap_or_else(|| Effort::default().threads);
    let effort = Effort { threads, should_stop: &|| monitor.should_stop(0) };
    let outcome = verified(|| deepmate_proof::verify_with(proof, effort));
    let stopped = || Error::new(ErrorKind::Stopped, "the check was stopped");
    outcome.map_err(|error| if monitor.has_stopped() { stopped() } else { error })
}

fn verified(check: impl FnOnce() -> Result<deepmate_proof::Verified, Refusal>) -> Result<Verified> {
    let deepmate_proof::Verified { claim, steps, defences, checkmates, refutations, .. } =
        caught(check)?
            .map_err(|refusal| Error::new(ErrorKind::Refused, refusal.cause).at(refusal.line))?;
    Ok(Verified {
        fen: claim.fen,
        start: claim.start,
        moves: claim.moves,
        rules: if claim.rules == "game" { Rules::Game } else { Rules::Problem },
        verdict: match claim.within {
            None => Verdict::NoMate,
            Some(_) if claim.mated => Verdict::Mated,
            Some(_) => Verdict::Mate,
        },
        mate: claim.within.unwrap_or(0),
        at_least: claim.at_least,
        keys_within: claim.keys.as_ref().map(|keys| keys.within),
        keys: claim.keys.map_or(Vec::new(), |keys| keys.moves),
        refutations,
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

    /// Whether a file that starts with this text is a certificate, which shows what is ruled out.
    pub fn is_certificate(start: &str) -> bool {
        certificate::is_certificate(start)
    }

    /// Whether there is a mate, and it is shown to be the shortest.
    pub fn shortest(&self) -> bool {
        self.verdict != Verdict::NoMate && self.at_least == Some(self.mate)
    }

    /// Whether it is shown that no other first move mates.
    pub fn only_key(&self) -> bool {
        self.keys.len() == 1
    }

    /// The fields that `deepmate verify --json` prints of it.
    pub fn json(&self) -> serde_json::Value {
        serde_json::json!({
            "fen": self.fen,
            "board": self.board.to_string(),
            "rules": self.rules.to_string(),
            "start": self.start,
            "moves": self.moves,
            "verdict": self.verdict.name(),
            "mate": (self.verdict != Verdict::NoMate).then_some(self.mate),
            "at_least": self.at_least,
            "shortest": self.shortest(),
            "keys": self.keys_within.map(|_| &self.keys),
            "keys_within": self.keys_within,
            "only_key": self.only_key(),
            "positions": self.positions,
            "defences": self.defences,
            "checkmates": self.checkmates,
            "refutations": self.refutations,
        })
    }
}

/// `White, to move, forces mate within 2 moves, and no sooner`.
impl fmt::Display for Verified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (attacker, defender) =
            if self.white_mates { ("White", "Black") } else { ("Black", "White") };
        let moves = counted(self.mate, "move");
        match (self.verdict, self.at_least) {
            (Verdict::NoMate, None) => {
                return write!(f, "{attacker}, to move, cannot force mate at all");
            }
            (Verdict::NoMate, Some(least)) => {
                let moves = counted(least.saturating_sub(1), "move");
                return write!(f, "{attacker}, to move, has no mate within {moves}");
            }
            (Verdict::Mated, _) => {
                write!(f, "{defender}, to move, is mated within {moves} of {attacker}")?
            }
            _ => write!(f, "{attacker}, to move, forces mate within {moves}")?,
        }
        match self.at_least {
            Some(least @ 2..) if least == self.mate => write!(f, ", and no sooner")?,
            Some(least @ 2..) => write!(f, ", and not within {}", least - 1)?,
            _ => {}
        }
        let Some(within) = self.keys_within else { return Ok(()) };
        write!(f, "; no first move but {} mates within {within}", self.keys.join(", "))
    }
}

/// The proof of an answer: the one that it holds, or else the one that `gather` gives, once that is
/// checked. `gather` is told what a certificate must rule out.
pub(crate) fn of(
    answer: &Answer,
    effort: Effort,
    gather: impl FnOnce(Option<&RuledOut>) -> Result<String>,
) -> Result<String> {
    let (problem, is_mated) = (answer.problem.asked(), answer.verdict == Verdict::Mated);
    let ruled_out = problem.wants_certificate.then(|| RuledOut::of(problem, &answer.found));
    let ruled_out = ruled_out.transpose().map_err(Error::bad_input)?;
    if answer.mate.is_none() && ruled_out.is_none() {
        return Err(Error::bad_input("there is no mate to prove"));
    } else if let Some(Ok(proof)) = &answer.proof {
        return Ok(proof.clone());
    } else if is_mated && !problem.first_moves.is_empty() {
        let cause = "a proof must answer every defence, and --first leaves some out";
        return Err(Error::bad_input(cause));
    }
    let proof = gather(ruled_out.as_ref())?;
    let checked = certificate::check_with(problem, proof.as_bytes(), effort);
    let claim = checked.map_err(|cause| Error::new(ErrorKind::Refused, cause))?.claim;
    let has_mate = answer.mate.is_none_or(|mate| claim.within.is_some_and(|it| it <= mate.into()));
    let rules_out = |RuledOut { at_least, keys, .. }: RuledOut| {
        let listed =
            keys.map(|(within, keys)| (within.into(), problem.game.position().uci_line(&keys)));
        claim.at_least == Some(at_least).filter(|&it| it != NEVER).map(u32::from)
            && claim.keys.map(|keys| (keys.within, keys.moves)) == listed
    };
    match claim.mated == is_mated && has_mate && ruled_out.is_none_or(rules_out) {
        true => Ok(proof),
        false => Err(Error::new(ErrorKind::Refused, "the proof is for another answer")),
    }
}
