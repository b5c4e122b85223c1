//! The attacker's half of a proof.

use std::collections::HashMap;

use deepmate_board::{Key, Move};

use crate::{interval::Distance, node::Node};

/// One move for each position in which the attacker can come to move, whatever the defence.
/// Distances fall strictly along every line, so there is no cycle.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strategy {
    steps: HashMap<Key, (Move, Distance)>,
}

impl Strategy {
    /// The attacker's move, and the distance within which it mates.
    pub fn step(&self, node: &Node) -> Option<(Move, Distance)> {
        self.steps.get(&node.key()).copied()
    }

    /// Adds the step of the node with this [`Node::key`]. Of two the quicker stays, so whole
    /// strategies can be poured into one.
    pub fn insert(&mut self, key: Key, m: Move, distance: Distance) {
        let step = self.steps.entry(key).or_insert((m, distance));
        if distance < step.1 {
            *step = (m, distance);
        }
    }

    /// Every step, in no fixed order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = (Key, Move, Distance)> {
        self.steps.iter().map(|(&key, &(m, distance))| (key, m, distance))
    }
}

impl FromIterator<(Key, Move, Distance)> for Strategy {
    fn from_iter<I: IntoIterator<Item = (Key, Move, Distance)>>(steps: I) -> Strategy {
        let mut strategy = Strategy::default();
        steps.into_iter().for_each(|(key, m, distance)| strategy.insert(key, m, distance));
        strategy
    }
}
