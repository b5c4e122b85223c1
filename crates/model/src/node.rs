//! A position with all else that its mate distance depends on.

use deepmate_board::{Color, Draws, FIFTY_MOVES, Game, Key, Move, Position, Rules};

use crate::interval::{Distance, Interval};

/// A position in the tree of a job. Either side may be on move.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub position: Position,
    pub attacker: Color,
    pub draws: Draws,
    /// True only for the root of a whole job, when `draws` would call it drawn but it is not: the
    /// attacker is on move and need not claim, or the position stands only for the second time.
    pub exempt: bool,
}

impl Node {
    /// The root of a whole job.
    pub fn root(game: &Game, rules: Rules, attacker: Color) -> Node {
        let (position, draws) = (*game.position(), game.draws(rules));
        let defender_claims = || position.counter() >= FIFTY_MOVES || game.occurrences() >= 3;
        let exempt =
            draws.can_claim(&position) && (position.turn() == attacker || !defender_claims());
        Node { position, attacker, draws, exempt }
    }

    pub fn attacker_to_move(&self) -> bool {
        self.position.turn() == self.attacker
    }

    /// Another position of the same tree.
    #[must_use]
    pub fn at(&self, position: Position) -> Node {
        Node { position, exempt: false, ..self.clone() }
    }

    /// The node after a legal move.
    #[must_use]
    pub fn child(&self, m: Move) -> Node {
        self.at(self.position.play(m))
    }

    /// The node with the other side to move, unless the mover is in check.
    pub fn passed(&self) -> Option<Node> {
        (!self.position.is_check()).then(|| self.at(self.position.pass()))
    }

    /// The attacker's moves that are left after a move from here, if `depth` are left now.
    pub fn depth_below(&self, depth: Distance) -> Distance {
        depth.saturating_sub(self.attacker_to_move().into())
    }

    pub fn is_drawn(&self) -> bool {
        !self.exempt && self.draws.can_claim(&self.position)
    }

    /// What is known without a search: exact for a checkmate, a stalemate, a draw that can be
    /// claimed and an attacker with too few men; else only that the mate is not yet there.
    pub fn at_a_glance(&self) -> Interval {
        let stuck = !self.position.has_legal_move();
        if stuck && !self.attacker_to_move() && self.position.is_check() {
            Interval::exactly(0)
        } else if stuck || self.is_drawn() || self.position.cannot_mate(self.attacker) {
            Interval::NO_MATE
        } else {
            Interval::no_mate_within(0)
        }
    }

    /// A name for the node's content: nodes with one key have one distance.
    pub fn key(&self) -> Key {
        let counter = if self.draws.rules() == Rules::Game { self.position.counter() } else { 0 };
        let key = Key(self.position.key().0 ^ self.salt().0);
        key.with(u64::from(counter) << 1 | u64::from(self.exempt))
    }

    /// A hash of what all nodes of one tree share: the attacker, the rules and the history.
    pub fn salt(&self) -> Key {
        let start = Key::default().with((self.draws.rules() as u64) << 1 | self.attacker as u64);
        self.draws.seen_twice().iter().fold(start, |salt, key| Key(salt.0 ^ key.0).with(0))
    }
}
