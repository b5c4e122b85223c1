//! Gathering the whole proof of a mate, and checking proofs.

use std::io::BufRead;

use deepmate_formats::certificate;
use deepmate_model::{Problem, Verdict};
use deepmate_search::Control;

use super::{
    Answer, Error, ErrorKind, Limits, Progress, Result, Rules, Solver,
    monitor::Monitor,
    threads::{caught, on_own_thread},
};

/// What a proof was found to show. Not checked: whether there is a shorter mate, or another key.
///
/// ```
/// # use deepmate::*;
/// let solver = Solver::new()?;
/// let answer = solver.solve(&Problem::new("k7/8/1K6/8/8/8/8/7R b - -")?, &Limits::none())?;
/// let verified: Verified = verify(solver.prove(&answer, &Limits::none())?.as_bytes())?;
/// assert_eq!((verified.verdict, verified.mate), (Verdict::Mated, 1));
/// # Result::<()>::Ok(())
/// ```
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
    pub verdict: super::Verdict,
    /// The mate is forced within this many moves.
    pub mate: u32,
    /// The positions at which the proof gives the attacker's move.
    pub positions: u64,
    /// The defences that it answers.
    pub defences: u64,
}

/// Checks a proof in one pass, with code that shares nothing with the search.
///
/// ```
/// let proof = "deepmate-proof 1\nboard 8x8\nrules problem\nstart 7k/8/5K2/8/8/8/8/R7 w - - 0 1\n\
///              moves\nclaim mate 2\n1 f6g6 h8g8:2\n2 a1a8\nend\n";
/// assert_eq!(deepmate::verify(proof.as_bytes())?.mate, 2);
/// assert_eq!(deepmate::verify(proof.replace("a1a8", "a1a7").as_bytes()).unwrap_err().line(), Some(8));
/// # deepmate::Result::<()>::Ok(())
/// ```
pub fn verify(proof: impl BufRead) -> Result<Verified> {
    let deepmate_proof::Verified { claim, steps, defences, .. } =
        caught(|| deepmate_proof::verify(proof))?
            .map_err(|refusal| Error::new(ErrorKind::Refused, refusal.cause).at(refusal.line))?;
    Ok(Verified {
        fen: claim.fen,
        start: claim.start,
        moves: claim.moves,
        rules: if claim.rules == "game" { Rules::Game } else { Rules::Problem },
        verdict: if claim.mated { super::Verdict::Mated } else { super::Verdict::Mate },
        mate: claim.within,
        positions: steps,
        defences,
    })
}

impl Solver {
    /// The text of a proof file for the answer's mate, which has passed [`verify`]. It is quickest
    /// to gather with the solver that found the mate.
    ///
    /// ```
    /// # use deepmate::*;
    /// let solver = Solver::new()?;
    /// let answer = solver.solve(&Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?, &Limits::none())?;
    /// assert!(solver.prove(&answer, &Limits::none())?.contains("claim mate 2"));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn prove(&self, answer: &Answer, limits: &Limits) -> Result<String> {
        self.prove_with_progress(answer, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    ///
    /// ```
    /// # use deepmate::*;
    /// let solver = Solver::new()?;
    /// let answer = solver.solve(&Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?, &Limits::none())?;
    /// solver.prove_with_progress(&answer, &Limits::none(), |now| println!("{:?}", now.elapsed))?;
    /// # Result::<()>::Ok(())
    /// ```
    pub fn prove_with_progress(
        &self,
        answer: &Answer,
        limits: &Limits,
        mut progress: impl FnMut(&Progress),
    ) -> Result<String> {
        let (problem, outcome) = (&answer.problem.0.problem, &*answer.outcome);
        let monitor = Monitor::new(limits);
        let sent = outcome.proof.as_deref();
        let work = || prove(&self.search, problem, &outcome.answer, sent, &monitor);
        on_own_thread(&monitor, work, || progress(&Progress::of(&answer.problem, &monitor)))?
    }
}

/// Why an answer can have no proof, if that is so.
pub(crate) fn obstacle(problem: &Problem, answer: &deepmate_model::Answer) -> Option<&'static str> {
    if answer.mate().is_none() {
        Some("there is no mate to prove")
    } else if answer.verdict == Verdict::Mated && !problem.first_moves.is_empty() {
        Some("a proof must answer every defence, and --first leaves some out")
    } else {
        None
    }
}

/// The checked proof of an answer: the one that a cluster has `sent`, or else one gathered here.
pub(crate) fn prove(
    search: &deepmate_search::Solver,
    problem: &Problem,
    answer: &deepmate_model::Answer,
    sent: Option<&[u8]>,
    control: &dyn Control,
) -> Result<String> {
    if let Some(reason) = obstacle(problem, answer) {
        return Err(Error::bad_input(reason));
    }
    let (mate, is_mated) = (answer.interval.at_most, answer.verdict == Verdict::Mated);
    let refused = |cause| Error::new(ErrorKind::Refused, cause);
    let proof = if let Some(proof) = sent {
        String::from_utf8_lossy(proof).into_owned()
    } else {
        let attacker = problem.mover() ^ is_mated;
        let root = problem.root(attacker);
        let strategy = match problem.first_moves.as_slice() {
            [] => search.strategy(&root, mate, control),
            _ => search.strategy(&root.child(answer.pv[0]), mate - 1, control).map(|mut rest| {
                rest.insert(root.key(), answer.pv[0], mate);
                rest
            }),
        };
        let stopped = || Error::new(ErrorKind::Stopped, "the proof was not gathered in its limits");
        certificate::write(problem, attacker, &strategy.ok_or_else(stopped)?).map_err(refused)?
    };
    let claim = certificate::check(problem, proof.as_bytes()).map_err(refused)?.claim;
    if claim.mated != is_mated || claim.within > mate.into() {
        return Err(Error::new(ErrorKind::Refused, "the proof is for another answer"));
    }
    Ok(proof)
}
