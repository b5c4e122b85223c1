//! Keeping the examples of a position's roots, for workers that have lost what they had learned.

use std::{collections::BTreeSet, time::Duration};

use deepmate_board::Key;

use super::MateSearch;
use crate::{clock::Mode, graph::VertexId, root};

/// They are large and only steer, so they are stored each time that the search's time has doubled,
/// within these gaps.
const SHORTEST_GAP: Duration = Duration::from_secs(1);
const LONGEST_GAP: Duration = Duration::from_secs(30);

impl MateSearch {
    /// All of them, if some are new and it is time to store them.
    pub(super) fn take_examples(&mut self) -> Vec<(Key, Vec<u8>)> {
        let due = self.examples_saved_at + self.examples_saved_at.clamp(SHORTEST_GAP, LONGEST_GAP);
        if !self.has_unsaved_examples || self.mode == Mode::Searching && self.clock.elapsed < due {
            return Vec::new();
        }
        (self.has_unsaved_examples, self.examples_saved_at) = (false, self.clock.elapsed);
        let of_root = |id| {
            let vertex = &self.graph[id];
            vertex.root_search.learned.batches().map(|batch| (vertex.key, batch.to_vec()))
        };
        self.roots().into_iter().flat_map(of_root).collect()
    }

    pub(super) fn recall_examples(&mut self, batches: &[(Key, Vec<u8>)]) {
        for (root, batch) in batches {
            if let Some(id) = self.graph.find(*root) {
                self.graph[id].root_search.learned.add_examples(None, batch);
            }
        }
    }

    /// During a pause, other jobs take the place of what the workers have learned.
    pub(super) fn offer_examples_again(&mut self) {
        self.roots().into_iter().for_each(|id| self.graph[id].root_search.learned.offer_again());
    }

    fn roots(&self) -> BTreeSet<VertexId> {
        let targets = self.searches.iter().flat_map(|it| root::targets(&self.graph, it.root, 1));
        targets.map(|(id, _)| id).collect()
    }
}
