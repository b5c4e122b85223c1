//! Closing the interval of one node, with the time shared between the searches by what pays.

use deepmate_board::Move;
use deepmate_model::{
    Distance, Interval, MAX_MATE, Method, Node,
    effort::{FINDER_NODE_COST, FORTRESS_DEPTH, provers_share},
};

use super::{
    context::Context,
    fortress::{self, FortressResult},
};
use crate::{control::Stopped, guide::features::OPEN_DEPTH, tables::view::narrowed};

const FIRST_SLICE: u64 = 10_000;
const FIRST_SIEGE: u64 = 20_000;

pub(crate) struct DistanceSearch {
    pub node: Node,
    pub interval: Interval,
    pub best: Option<Move>,
    pub proof_number: u64,
    proving: u64,
    finding: u64,
    /// The next fortress is tried when this much has been spent.
    next_siege: u64,
    /// The prover's nodes when it ruled out each of its last two depths.
    milestones: [u64; 2],
    /// The finder sees no way to a mate within this depth.
    given_up: Distance,
}

impl DistanceSearch {
    pub fn new(node: Node) -> DistanceSearch {
        let interval = node.at_a_glance();
        DistanceSearch {
            node,
            interval,
            best: None,
            proof_number: u64::MAX / 2,
            proving: 0,
            finding: 0,
            next_siege: FIRST_SIEGE,
            milestones: [0; 2],
            given_up: 0,
        }
    }

    /// In the time of a prover's node.
    pub fn spent(&self) -> u64 {
        self.proving + self.finding
    }

    /// Whether a mate within `horizon`, shorter than any known, is still possible.
    pub fn is_open(&self, horizon: Distance) -> bool {
        !self.interval.is_exact() && self.interval.at_least <= horizon.min(MAX_MATE)
    }

    /// Does one slice of work on an open search.
    pub fn advance(&mut self, context: &mut Context, horizon: Distance) -> Result<(), Stopped> {
        context.check()?;
        let target = horizon.min(self.interval.at_most - 1).min(MAX_MATE);
        if self.spent() >= self.next_siege
            && self.interval.mate().is_none()
            && target > FORTRESS_DEPTH
        {
            return self.try_fortress(context, self.spent() / 16 / fortress::NODE_WEIGHT);
        }
        let budget = FIRST_SLICE.max(self.spent() / 8);
        let share = self.provers_share(target);
        let outcome = if self.proving < FIRST_SLICE || self.proving * 100 <= self.spent() * share {
            let outcome = context.search(&self.node, self.interval.at_least, Method::Prove, budget);
            self.proving += outcome.nodes;
            if outcome.interval.at_least > self.interval.at_least {
                self.milestones = [self.milestones[1], self.proving];
            }
            outcome
        } else {
            let depth = self.finders_depth(target);
            let outcome =
                context.search(&self.node, depth, Method::Find, budget / FINDER_NODE_COST);
            self.finding += FINDER_NODE_COST * outcome.nodes;
            self.proof_number = outcome.proof_number;
            if outcome.proof_number == u64::MAX {
                self.given_up = depth;
            }
            outcome
        };
        if outcome.interval.at_most <= self.interval.at_most {
            self.best = outcome.best;
        }
        self.interval = narrowed(self.interval, outcome.interval);
        if self.interval == Interval::no_mate_within(MAX_MATE) && self.next_siege != u64::MAX {
            // The prover can go no further, so this is the last chance.
            return self.try_fortress(context, u64::MAX);
        }
        Ok(())
    }

    /// With no limit the finder wanders, so it gets one that widens as the work grows.
    fn finders_depth(&self, target: Distance) -> Distance {
        let reach = match self.spent() {
            ..16_000_000 => 40,
            16_000_000..1_000_000_000 => OPEN_DEPTH,
            _ => MAX_MATE,
        };
        let is_useful = reach > self.given_up && reach / 2 > self.interval.at_least;
        if target == MAX_MATE && is_useful { reach } else { target }
    }

    fn try_fortress(&mut self, context: &mut Context, budget: u64) -> Result<(), Stopped> {
        self.next_siege = match context.besiege(&self.node, budget)? {
            FortressResult::Unfinished => 4 * self.spent(),
            FortressResult::Unprovable => u64::MAX,
            FortressResult::Holds => {
                self.interval = Interval::NO_MATE;
                u64::MAX
            }
        };
        Ok(())
    }

    /// In hundredths.
    fn provers_share(&self, target: Distance) -> u64 {
        if self.given_up >= target {
            return 100;
        }
        let [before, last] = self.milestones.map(|work| work.max(1) as f64);
        let depths_left = i32::from(target) + 1 - i32::from(self.interval.at_least);
        let forecast = last * (last / before).clamp(1.2, 12.0).powi(depths_left);
        provers_share(forecast.max(self.proving as f64), self.spent(), self.interval)
    }
}
