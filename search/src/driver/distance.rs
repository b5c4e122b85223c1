//! Closing the interval of one node, with the time shared between the searches by what pays.

use deepmate_board::Move;
use deepmate_model::{
    Distance, Interval, MAX_MATE, Node,
    effort::{FINDER_NODE_COST, provers_share},
};

use super::context::{Context, Search, SliceResult};
use crate::{
    control::Stopped, graph::GraphSearch, guide::features::OPEN_DEPTH, tables::intervals::Entry,
};

const FIRST_SLICE: u64 = 10_000;

pub(crate) struct DistanceSearch {
    pub node: Node,
    pub interval: Interval,
    pub best: Option<Move>,
    pub proof_number: u64,
    /// What each search has had, in the time of a prover's node.
    proving: u64,
    finding: u64,
    exploring: u64,
    /// The prover's nodes when it ruled out each of its last two depths.
    milestones: [u64; 2],
    /// The finder, and the graph search, see no way to a mate within these depths.
    finder_given_up: Distance,
    graph_given_up: Distance,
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
            exploring: 0,
            milestones: [0; 2],
            finder_given_up: 0,
            graph_given_up: 0,
        }
    }

    /// In the time of a prover's node.
    pub fn spent(&self) -> u64 {
        self.proving + self.finding + self.exploring
    }

    /// Whether a mate within `horizon`, shorter than any known, is still possible.
    pub fn is_open(&self, horizon: Distance) -> bool {
        !self.interval.is_exact() && self.interval.at_least <= horizon.min(MAX_MATE)
    }

    /// Does one slice of work on an open search.
    pub fn advance(&mut self, context: &mut Context, horizon: Distance) -> Result<(), Stopped> {
        context.check()?;
        context.build_earned_table(&self.node, self.spent())?;
        let target = horizon.min(self.interval.at_most - 1).min(MAX_MATE);
        if self.learn(context.peek(&self.node, target)) {
            return Ok(());
        }
        let (searches, budget) = self.plan(context, target);
        let ruled_out = self.interval.at_least;
        for found in context.slice(&self.node, &searches, budget) {
            self.absorb(found);
        }
        if matches!(searches[0], Search::Prover(_)) && self.interval.at_least > ruled_out {
            self.milestones = [self.milestones[1], self.proving];
        }
        Ok(())
    }

    /// Whether the entry narrows the interval.
    pub fn learn(&mut self, entry: Entry) -> bool {
        let old = Entry { interval: self.interval, best: self.best };
        Entry { interval: self.interval, best: self.best } = old.narrowed(entry);
        self.interval != old.interval
    }

    fn absorb(&mut self, SliceResult { search, entry, proof_number, nodes }: SliceResult) {
        self.learn(entry);
        let gives_up = |depth| proof_number == u64::MAX && self.interval.at_most > depth;
        match search {
            Search::Prover(_) => self.proving += nodes,
            Search::Finder(depth) => {
                self.finding += FINDER_NODE_COST * nodes;
                self.proof_number = if entry.interval.at_most <= depth { 0 } else { proof_number };
                if gives_up(depth) {
                    self.finder_given_up = depth;
                }
            }
            Search::Graph(depth) => {
                self.exploring += FINDER_NODE_COST * nodes;
                if gives_up(depth) {
                    self.graph_given_up = depth;
                }
            }
        }
    }

    /// The search for each thread, and the nodes of them all.
    fn plan(&self, context: &Context, target: Distance) -> (Vec<Search>, u64) {
        let settings = &context.resources.settings;
        let budget = FIRST_SLICE.max(self.spent() / 8);
        if settings.g_share == 100 && self.proving > 0 {
            return (
                vec![Search::Graph(target); context.threads(budget, target)],
                if self.graph_given_up >= target {
                    return (vec![Search::Prover(target)], budget);
                } else {
                    budget / FINDER_NODE_COST
                },
            );
        }
        let share = self.provers_share(target);
        if self.proving < FIRST_SLICE || self.proving * 100 <= self.spent() * share {
            let depth = self.interval.at_least;
            return (vec![Search::Prover(depth); context.threads(budget, depth)], budget);
        }
        let (finder, budget) =
            (Search::Finder(self.finders_depth(target)), budget / FINDER_NODE_COST);
        let graphs_share = match () {
            _ if self.graph_given_up >= target || target < 10 || self.finding < 100_000 => 0,
            _ if self.finder_given_up >= target => 100,
            _ => settings.g_share as u64,
        };
        // A graph that changes its root starts with passes over all of it.
        let size =
            context.graph(&self.node).map_or(0, |graph| GraphSearch::lock(graph).positions());
        let budget = if graphs_share > 0 { budget.max(6 * size as u64) } else { budget };
        // The graph has as many threads as bring it nearest to its share.
        let threads = context.threads(budget, target);
        let owed = ((self.finding + self.exploring + FINDER_NODE_COST * budget) * graphs_share
            / 100)
            .saturating_sub(self.exploring);
        let on_graph =
            (owed as f64 / (FINDER_NODE_COST * budget) as f64 * threads as f64).round() as usize;
        let mut searches = vec![finder; threads];
        searches.iter_mut().rev().take(on_graph).for_each(|search| *search = Search::Graph(target));
        (searches, budget)
    }

    /// With no limit the finder wanders, so it gets one that widens as the work grows.
    fn finders_depth(&self, target: Distance) -> Distance {
        let reach = match self.spent() {
            ..16_000_000 => 40,
            16_000_000..1_000_000_000 => OPEN_DEPTH,
            _ => MAX_MATE,
        };
        let is_useful = reach > self.finder_given_up && reach / 2 > self.interval.at_least;
        if target == MAX_MATE && is_useful { reach } else { target }
    }

    /// In hundredths.
    fn provers_share(&self, target: Distance) -> u64 {
        if self.finder_given_up.min(self.graph_given_up) >= target {
            return 100;
        }
        let [before, last] = self.milestones.map(|work| work.max(1) as f64);
        let depths_left = i32::from(target) + 1 - i32::from(self.interval.at_least);
        let forecast = last * (last / before).clamp(1.2, 12.0).powi(depths_left);
        provers_share(forecast.max(self.proving as f64), self.spent(), self.interval)
    }
}
