//! The defender's half of a proof: what an answer rules out, and a defence to every attack.

use std::collections::{BTreeMap, HashMap, VecDeque};

use deepmate_board::{FIFTY_MOVES, Key, Move, Position, Rules};
use deepmate_proof::{MOST_REFUTATIONS, SEARCHED_MOVES};

use crate::{
    answer::{Answer, Verdict},
    interval::{Distance, Interval, NEVER},
    node::Node,
    problem::Problem,
};

/// What an answer says beyond its mate, as far as the problem asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuledOut {
    pub root: Node,
    /// No mate is shorter.
    pub at_least: Distance,
    /// No first move but these mates within this length.
    pub keys: Option<(Distance, Vec<Move>)>,
}

impl RuledOut {
    /// Or why there is nothing that a certificate could show.
    pub fn of(problem: &Problem, answer: &Answer) -> Result<RuledOut, &'static str> {
        let at_least = answer.interval.at_least.min(problem.limit.map_or(NEVER, |limit| limit + 1));
        if problem.stipulation.is_some() {
            return Err("only a direct mate has a certificate");
        } else if !problem.first_moves.is_empty() {
            return Err("a certificate must cover every first move, and --first leaves some out");
        } else if answer.verdict == Verdict::GameOver || answer.mate().is_none() && at_least < 2 {
            return Err("there is no mate to prove, and none is ruled out");
        }
        let keys = answer.mate().filter(|_| answer.all_keys).map(|mate| {
            (problem.limit.unwrap_or(mate), answer.keys.iter().map(|key| key.first).collect())
        });
        Ok(RuledOut {
            root: problem.root(answer.attacker(problem)),
            at_least: at_least.max(1),
            keys,
        })
    }
}

/// Why a strategy could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unrefuted {
    #[error("the search for the defences was stopped")]
    Stopped,
    #[error("a second search does not rule out a mate that the first did")]
    NoDefence,
    #[error("the certificate would need over {MOST_REFUTATIONS} refutations")]
    TooLarge,
}

/// A defence to each legal attack in their order, or none where the attack [leaves no hope](is_hopeless).
/// With the defender on move, it is his one move.
pub type Defences = Vec<Option<Move>>;

/// The attacker, on move, has no mate within so many moves, which may be [`NEVER`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refutation {
    pub position: Position,
    pub within: Distance,
    pub defences: Defences,
}

/// The defender's strategy as it grows. The positions with the most moves left come first, so each
/// is refuted once, for the quickest way to it. The last few moves are left to the checker.
#[derive(Clone, Debug)]
pub struct Refutations {
    pub claim: RuledOut,
    pub done: Vec<Refutation>,
    /// By the moves that are left.
    open: BTreeMap<Distance, VecDeque<Position>>,
    /// Of each position that is done or open: the counter and the moves left.
    listed: HashMap<Key, (u8, Distance)>,
}

impl Refutations {
    pub fn new(claim: RuledOut) -> Refutations {
        let (root, (done, open, listed)) = (claim.root.clone(), Default::default());
        let mut all = Refutations { claim: claim.clone(), done, open, listed };
        if let Some((within, keys)) = &claim.keys {
            for &m in root.position.legal_moves().iter().filter(|m| !keys.contains(m)) {
                all.list(&root.child(m), within - 1);
            }
        }
        all.list(&root, one_less(claim.at_least));
        all
    }

    /// Up to `most(within)` of the open positions, which have the same moves left.
    pub fn take(&mut self, most: impl FnOnce(Distance) -> usize) -> Option<(Distance, Vec<Node>)> {
        let (within, mut queue) = self.open.pop_last()?;
        let count = most(within).clamp(1, queue.len());
        let nodes = queue.drain(..count).map(|position| self.node(position)).collect();
        self.open.extend((!queue.is_empty()).then_some((within, queue)));
        Some((within, nodes))
    }

    /// Returns positions that were taken, and not refuted.
    pub fn put_back(&mut self, within: Distance, nodes: &[Node]) {
        for node in nodes.iter().rev() {
            self.open.entry(within).or_default().push_front(node.position);
        }
    }

    pub fn open(&self) -> usize {
        self.open.values().map(VecDeque::len).sum()
    }

    /// Adds the defences of a position that was taken. Only their legality is checked here.
    pub fn add(
        &mut self,
        node: &Node,
        within: Distance,
        defences: Defences,
    ) -> Result<(), Unrefuted> {
        let (attacked, left) = attacked(node, within);
        if attacked.len() != defences.len() {
            return Err(Unrefuted::NoDefence);
        }
        for (node, &defence) in attacked.iter().zip(&defences) {
            match defence {
                Some(m) if node.position.is_legal(m) => self.list(&node.child(m), left),
                None if is_hopeless(node) => {}
                _ => return Err(Unrefuted::NoDefence),
            }
        }
        if node.attacker_to_move() {
            self.done.push(Refutation { position: node.position, within, defences });
        }
        if self.done.len() + self.open() > MOST_REFUTATIONS {
            Err(Unrefuted::TooLarge)
        } else {
            Ok(())
        }
    }

    /// Whether the strategy already rules out that mate, or is going to.
    pub fn covers(&self, node: &Node, within: Distance) -> bool {
        let covers = |&(counter, listed): &(u8, Distance)| {
            listed >= within && counter <= node.position.counter()
        };
        self.listed.get(&node.position.key()).is_some_and(covers)
    }

    fn list(&mut self, node: &Node, within: Distance) {
        if within <= SEARCHED_MOVES || self.covers(node, within) || is_hopeless(node) {
            return;
        }
        // What holds with a counter of 0 holds with any.
        let plies = u32::from(node.position.counter()) + 2 * u32::from(within);
        let matters = node.draws.rules() == Rules::Game && plies >= FIFTY_MOVES.into();
        let position = if matters { node.position } else { node.position.with_counter(0) };
        self.listed.insert(position.key(), (position.counter(), within));
        self.open.entry(within).or_default().push_back(position);
    }

    /// Only the root can be listed though a draw could be claimed in it.
    fn node(&self, position: Position) -> Node {
        let root = &self.claim.root;
        Node { position, exempt: root.draws.can_claim(&position), ..root.clone() }
    }
}

/// The positions in which the defender must find a move, and the attacker's moves that are left there.
pub fn attacked(node: &Node, within: Distance) -> (Vec<Node>, Distance) {
    match node.attacker_to_move() {
        true => {
            (node.position.legal_moves().iter().map(|&m| node.child(m)).collect(), one_less(within))
        }
        false => (vec![node.clone()], within),
    }
}

/// Whether the checker sees without a search that there is no mate.
pub fn is_hopeless(node: &Node) -> bool {
    node.at_a_glance() == Interval::NO_MATE
}

fn one_less(moves: Distance) -> Distance {
    if moves == NEVER { NEVER } else { moves - 1 }
}
