//! Reading a whole proof out of the table.

use deepmate_model::{Distance, Node, Strategy};

use super::context::Context;
use crate::control::Stopped;

impl Context<'_> {
    pub fn strategy(&mut self, node: &Node, within: Distance) -> Result<Strategy, Stopped> {
        let mut strategy = Strategy::default();
        self.extend(&mut strategy, node, within)?;
        Ok(strategy)
    }

    /// Adds the steps below a node, and returns the length of their longest line.
    fn extend(
        &mut self,
        strategy: &mut Strategy,
        node: &Node,
        bound: Distance,
    ) -> Result<Distance, Stopped> {
        if !node.attacker_to_move() {
            self.check()?;
            let moves = node.position.legal_moves();
            if node.is_drawn() || moves.is_empty() && !node.position.is_check() {
                return Err(Stopped);
            }
            return moves.iter().try_fold(0, |longest, &m| {
                Ok(longest.max(self.extend(strategy, &node.child(m), bound)?))
            });
        }
        if let Some((_, distance)) = strategy.step(node).filter(|&(_, distance)| distance <= bound)
        {
            return Ok(distance);
        }
        let (m, rest) = self.mating_move(node, bound)?;
        let distance = 1 + self.extend(strategy, &node.child(m), rest)?;
        strategy.insert(node.key(), m, distance);
        Ok(distance)
    }
}
