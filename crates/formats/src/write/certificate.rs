//! Writing the strategies of both sides as a proof file, and checking that a proof file answers a problem.

mod ruled_out;

use std::{collections::HashMap, fmt::Write, ops::Range};

use deepmate_board::{Color, FIFTY_MOVES, Key, Move, Position, Rules};
use deepmate_model::{Distance, MAX_MATE, Node, Problem, Strategy};
pub use deepmate_proof::Effort;
use deepmate_proof::{MAGIC, Refusal, VERSION, Verified};
pub use ruled_out::{certify, is_certificate};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the strategy has no legal move for {0}")]
    NoMove(String),
    #[error("the strategy does not mate from {0}")]
    NoMate(String),
    #[error("the proof is refused at {0}")]
    Refused(Refusal),
    #[error("the proof is for another position, game or rules")]
    OtherProblem,
}

/// The proof file of a strategy for `problem.root(attacker)`. Its claim is the strategy's longest
/// line, which may be shorter than the bound that the strategy was made for.
///
/// The text is not checked here: give it to [`check`] before trusting it.
pub fn write(problem: &Problem, attacker: Color, strategy: &Strategy) -> Result<String, Error> {
    let root = problem.root(attacker);
    let mut proof =
        Proof { strategy, steps: Vec::new(), defences: Vec::new(), written: HashMap::new() };
    let (kind, whole) = if root.attacker_to_move() {
        ("mate", proof.attack(&root, MAX_MATE)?)
    } else {
        ("mated", proof.defend(None, &root, MAX_MATE)?)
    };
    let mut text = head(problem, VERSION, &format!("{kind} {}", whole.length));
    proof.write_steps(&root.position, &mut text).expect("a string takes any text");
    Ok(text)
}

/// The first lines of a proof file.
fn head(problem: &Problem, version: u32, claim: &str) -> String {
    let Problem { game, rules, .. } = problem;
    let (board, start) = (game.position().board(), game.start_fen());
    let moves: String = game.moves().iter().map(|&m| format!(" {}", game.start().uci(m))).collect();
    format!(
        "{MAGIC} {version}\nboard {board}\nrules {rules}\nstart {start}\nmoves{moves}\nclaim {claim}\n"
    )
}

/// Runs the independent checker, and makes sure that the proof is about this very problem.
/// The claim that comes back says who mates, and within how many moves.
pub fn check(problem: &Problem, proof: &[u8]) -> Result<Verified, Error> {
    of_problem(problem, deepmate_proof::verify(proof))
}

/// The same, with other threads than all.
pub fn check_with(problem: &Problem, proof: &[u8], effort: Effort) -> Result<Verified, Error> {
    of_problem(problem, deepmate_proof::verify_with(proof, effort))
}

fn of_problem(problem: &Problem, checked: Result<Verified, Refusal>) -> Result<Verified, Error> {
    let verified = checked.map_err(Error::Refused)?;
    let (claim, game) = (&verified.claim, &problem.game);
    let without_move_number = |fen: &str| fen.rsplit_once(' ').map(|(rest, _)| rest.to_owned());
    let is_same = claim.board == game.start().board().to_string()
        && claim.rules == problem.rules.to_string()
        && without_move_number(&claim.start) == without_move_number(&game.start_fen())
        && claim.moves == game.start().uci_line(game.moves());
    if is_same { Ok(verified) } else { Err(Error::OtherProblem) }
}

/// A finished step, with all below it.
#[derive(Clone, Copy)]
struct Branch {
    index: u32,
    length: Distance,
    /// The most plies that the defender can see played without a capture or a pawn move.
    quiet_plies: u16,
    /// The counter that it was made for.
    counter: u8,
}

struct Proof<'a> {
    strategy: &'a Strategy,
    /// The attacker's move and its defences. Every step comes after those that it leads to.
    steps: Vec<(Option<Move>, Range<usize>)>,
    defences: Vec<(Move, u32)>,
    /// Under game rules a position can need a second step, for a higher counter.
    written: HashMap<Key, Vec<Branch>>,
}

impl Proof<'_> {
    /// `room` ends the recursion even if the strategy runs in a circle.
    fn attack(&mut self, node: &Node, room: Distance) -> Result<Branch, Error> {
        let position = &node.position;
        let no_move = || Error::NoMove(position.fen());
        if room == 0 || node.is_drawn() {
            return Err(Error::NoMate(position.fen()));
        }
        let (m, distance) = self.strategy.step(node).ok_or_else(no_move)?;
        let counter = if node.draws.rules() == Rules::Game { position.counter() } else { 0 };
        let serves = |branch: &&Branch| {
            let is_in_time = u16::from(counter) + branch.quiet_plies < FIFTY_MOVES.into();
            branch.counter == counter || branch.length <= distance && is_in_time
        };
        let written = self.written.get(&position.key());
        if let Some(&branch) = written.and_then(|branches| branches.iter().find(serves)) {
            return Ok(branch);
        }
        if !position.legal_moves().contains(&m) {
            return Err(no_move());
        }
        let child = node.child(m);
        let below = self.defend(Some(m), &child, room - 1)?;
        let quiet_plies = if below.length == 0 { 0 } else { quiet_plies(&child, below) };
        let branch = Branch { length: below.length + 1, quiet_plies, counter, ..below };
        self.written.entry(position.key()).or_insert_with(|| Vec::with_capacity(1)).push(branch);
        Ok(branch)
    }

    /// Adds the step whose move `attack` has led to `node`.
    fn defend(
        &mut self,
        attack: Option<Move>,
        node: &Node,
        room: Distance,
    ) -> Result<Branch, Error> {
        let moves = node.position.legal_moves().to_vec();
        if node.is_drawn() || moves.is_empty() && !node.position.is_check() {
            return Err(Error::NoMate(node.position.fen()));
        }
        let (mut length, mut quiet) = (0, 0);
        let mut defences = Vec::with_capacity(moves.len());
        for m in moves {
            let child = node.child(m);
            let branch = self.attack(&child, room)?;
            length = length.max(branch.length);
            quiet = quiet.max(quiet_plies(&child, branch));
            defences.push((m, branch.index));
        }
        let start = self.defences.len();
        self.defences.append(&mut defences);
        self.steps.push((attack, start..self.defences.len()));
        Ok(Branch { index: self.steps.len() as u32 - 1, length, quiet_plies: quiet, counter: 0 })
    }

    /// Writes the steps last to first, so that every defence names a later one.
    fn write_steps(&self, notation: &Position, text: &mut String) -> std::fmt::Result {
        let number = |index: usize| self.steps.len() - index;
        for (index, (attack, defences)) in self.steps.iter().enumerate().rev() {
            write!(text, "{} {}", number(index), attack.map_or("-".into(), |m| notation.uci(m)))?;
            for &(m, next) in self.defences[defences.clone()].iter().rev() {
                write!(text, " {}:{}", notation.uci(m), number(next as usize))?;
            }
            text.push('\n');
        }
        writeln!(text, "end")
    }
}

/// The quiet plies of the move that led to `child` and of the branch below it.
fn quiet_plies(child: &Node, below: Branch) -> u16 {
    if child.position.counter() == 0 { 0 } else { below.quiet_plies + 1 }
}
