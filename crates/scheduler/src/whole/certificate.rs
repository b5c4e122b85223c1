//! Gathering the defender's strategy from the workers. The open positions go out in batches, and the
//! defences that come back open the next. Nothing is stored before the whole has been checked.

use deepmate_board::Key;
use deepmate_model::{Node, refutation::Unrefuted};

use super::{Piece, WholeSearch};
use crate::message::{TaskKind, TaskResult};

/// The open positions are divided into this many batches for each thread,
const BATCHES_PER_THREAD: usize = 4;
/// of no more than this size.
const LARGEST_BATCH: usize = 256;

impl WholeSearch {
    /// Adds a batch for one of `threads` in all, unless one waits already.
    pub(super) fn add_batch(&mut self, threads: usize) {
        let Some(Ok(refutations)) = &mut self.refutations else { return };
        let size = refutations.open() / (BATCHES_PER_THREAD * threads.max(1));
        if self.parts.iter().all(|part| part.worker.is_some())
            && let Some((within, nodes)) = refutations.take(|_| size.min(LARGEST_BATCH))
        {
            let name = |name: Key, node: &Node| Key(name.0 ^ node.key().0).with(within.into());
            let name = nodes.iter().fold(Key::default(), name);
            self.add(TaskKind::Refute, name, Piece::Batch(nodes, within), self.turn);
        }
    }

    /// Takes in the defences of a batch's first positions, or that a worker has found none.
    pub(super) fn absorb_batch(&mut self, place: usize, result: TaskResult, is_spent: bool) {
        let part = &mut self.parts[place];
        let (Piece::Batch(nodes, within), Some(Ok(all))) = (&part.piece, &mut self.refutations)
        else {
            return;
        };
        let added = match result {
            TaskResult::Refuted(found) if !found.is_empty() => {
                all.put_back(*within, nodes.get(found.len()..).unwrap_or_default());
                nodes.iter().zip(found).try_for_each(|(node, it)| all.add(node, *within, it))
            }
            TaskResult::Refuted(_) if is_spent => {
                return part.budget = part.budget.saturating_mul(2);
            }
            TaskResult::NoDefence => Err(Unrefuted::NoDefence),
            _ => return,
        };
        self.parts.remove(place);
        if let Err(cause) = added {
            self.refutations = Some(Err(cause));
        }
    }
}
