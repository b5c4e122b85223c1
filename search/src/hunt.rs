//! Closing the interval of one node, with the time shared between the prover and the finder.

use deepmate_board::Move;
use deepmate_model::{Distance, Interval, Method, Node};

use crate::{control::Stopped, searcher::narrowed, session::Session};

const FIRST_SLICE: u64 = 20_000;

pub(crate) struct Hunt {
    pub node: Node,
    pub interval: Interval,
    pub best: Option<Move>,
    /// In the prover's nodes.
    pub spent: u64,
    pub proof_number: u64,
}

impl Hunt {
    pub fn new(node: Node) -> Hunt {
        Hunt { interval: node.at_a_glance(), node, best: None, spent: 0, proof_number: 1 }
    }

    /// Whether a mate within `horizon`, shorter than any known, is still possible.
    pub fn is_open(&self, horizon: Distance) -> bool {
        !self.interval.is_exact() && self.interval.at_least <= horizon.min(deepmate_model::MAX_MATE)
    }

    /// Does one slice of work on an open hunt.
    pub fn advance(&mut self, session: &mut Session, _horizon: Distance) -> Result<(), Stopped> {
        session.check()?;
        let budget = FIRST_SLICE.max(self.spent / 4);
        let outcome = session.search(&self.node, self.interval.at_least, Method::Prove, budget);
        self.spent += outcome.nodes;
        if outcome.interval.at_most <= self.interval.at_most {
            self.best = outcome.best;
        }
        self.interval = narrowed(self.interval, outcome.interval);
        Ok(())
    }
}
