//! Putting what an earlier run has proven back into the table.

use std::collections::HashSet;

use deepmate_board::Key;
use deepmate_model::{Contradiction, Distance, Interval, MAX_MATE, Node, Strategy};

use super::context::Context;
use crate::tables::intervals::Entry;

/// Keeps a root's bound from being replaced.
const ROOT_WORK: u64 = 1 << 40;

impl Context<'_> {
    pub fn restore(
        &self,
        root: &Node,
        at_least: Distance,
        strategy: &Strategy,
    ) -> Result<(), Contradiction> {
        self.restore_mates(root, strategy, &mut HashSet::new())?;
        if let Some(depth @ 1..) = at_least.checked_sub(1) {
            let (interval, depth) =
                (Interval { at_least, ..Interval::UNKNOWN }, depth.min(MAX_MATE));
            self.resources.entry(root, depth).interval.merge(interval)?;
            self.resources.store(root, depth, Entry { interval, best: None }, ROOT_WORK);
        }
        Ok(())
    }

    fn restore_mates(
        &self,
        node: &Node,
        strategy: &Strategy,
        seen: &mut HashSet<Key>,
    ) -> Result<(), Contradiction> {
        let moves = node.position.legal_moves();
        if !node.attacker_to_move() {
            return moves
                .iter()
                .try_for_each(|&m| self.restore_mates(&node.child(m), strategy, seen));
        }
        let step = strategy.step(node).filter(|step| moves.contains(&step.0));
        let Some((m, distance)) = step.filter(|_| seen.insert(node.key())) else { return Ok(()) };
        self.resources.entry(node, distance).interval.merge(Interval::mate_within(distance))?;
        self.remember_mate(node, distance, m);
        self.restore_mates(&node.child(m), strategy, seen)
    }
}
