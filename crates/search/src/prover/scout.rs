//! Short runs of the finder inside a proof. Where a defence is mated, the prover refutes one attack
//! after another until it meets the key, which the finder often sees at a fraction of that cost.

use deepmate_board::{Geometry, Position};
use deepmate_model::Distance;

use super::search::Prover;
use crate::{finder::Finder, searcher::Searcher, tables::intervals::Entry};

/// Below this depth, the finder would only ask the prover.
const LEAST_DEPTH: Distance = 4;
/// A shorter run seldom finds a mate.
const LEAST_NODES: u64 = 1000;

/// The chance of a mate, as the factor on the finder's nodes.
#[derive(Clone, Copy)]
pub(super) enum Prospect {
    Usual = 1,
    /// A defence that was ranked higher is mated.
    Likely = 15,
}

/// The finder's runs at one position.
pub(super) struct Scouting {
    /// The prover's node count before the first attack.
    start: u64,
    /// What the finder has had.
    nodes: u64,
    prospect: Prospect,
}

impl Scouting {
    pub fn new(start: u64, prospect: Prospect) -> Scouting {
        Scouting { start, nodes: 0, prospect }
    }
}

impl<G: Geometry> Prover<'_, G> {
    /// A mate within `depth`, if the finder is due a run and finds one. It is due a part of
    /// what the attacks that are `left` will cost, if they are like the `refuted` ones.
    #[inline(always)]
    pub(super) fn scout(
        &self,
        scouting: &mut Scouting,
        position: &Position,
        depth: Distance,
        refuted: usize,
        left: usize,
    ) -> Option<Entry> {
        if depth < LEAST_DEPTH {
            return None;
        }
        let forecast = (self.kernel.searcher.nodes - scouting.start) / refuted as u64 * left as u64;
        let per_million = self.settings.scouting as u64 * scouting.prospect as u64;
        let due = forecast.saturating_mul(per_million) / 1_000_000;
        // Each run must get back to where the last one stopped, so they are few and grow.
        if due < 2 * scouting.nodes + LEAST_NODES {
            return None;
        }
        self.find(position, depth, due - std::mem::replace(&mut scouting.nodes, due))
    }

    #[cold]
    #[inline(never)]
    fn find(&self, position: &Position, depth: Distance, nodes: u64) -> Option<Entry> {
        let Searcher { known, slice, .. } = self.kernel.searcher;
        let mut searcher = Searcher::<G>::new(known, slice);
        searcher.most_nodes = nodes;
        Finder::new(searcher, self.settings).find(position, depth);
        let entry = known.probe(position, known.key(position), depth);
        (entry.interval.at_most <= depth).then_some(entry)
    }
}
