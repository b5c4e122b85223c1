//! Closing the interval of one node, with the time shared between the searches by what pays.

use deepmate_board::Move;
use deepmate_model::{
    Distance, Interval, MAX_MATE, Node,
    driver::is_open,
    effort::{Effort, FINDER_NODE_COST, GRAPH_DEPTH, RootPart, Shares, is_very_long, next_depth},
};

use super::{
    context::Context,
    work::{Search, SliceResult},
};
use crate::{control::Stopped, lock::read, tables::intervals::Entry};

const FIRST_SLICE: u64 = 10_000;
/// A depth below this takes less time than starting a slice for it.
const SHALLOW: Distance = 3;
/// The finder has this much before a graph is begun, unless the limit or a mate says that it is long.
const FINDERS_START: u64 = 200_000;
const LONG_MATES_START: u64 = 50_000;
/// What the graph may have beyond the prover's work, once that has reached the longest mate.
const LAST_TRY: u64 = 100_000_000;
/// On each thread, a slice of a search that learns is no longer, so that the guide stays fresh.
const LEARNING_SLICE: u64 = 2_000_000;

pub(crate) struct DistanceSearch {
    pub node: Node,
    pub interval: Interval,
    pub best: Option<Move>,
    pub proof_number: u64,
    /// What each search has had, in the time of a prover's node.
    pub proving: u64,
    finding: u64,
    exploring: u64,
    restarting: u64,
    /// The prover's nodes when it ruled out each of its last two depths.
    milestones: [u64; 2],
    /// The finder, and the graph search, see no way to a mate within these depths.
    finder_given_up: Distance,
    graph_given_up: Distance,
    pub part: Part,
}

/// What is left to this search, when other machines work on its node too.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// The prover begins at this depth. No bound rests on it.
    pub first_depth: Distance,
    pub longest_slice: u64,
    pub root: RootPart,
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
            restarting: 0,
            milestones: [0; 2],
            finder_given_up: 0,
            graph_given_up: 0,
            part: Part { first_depth: 0, longest_slice: u64::MAX, root: RootPart::default() },
        }
    }

    /// In the time of a prover's node.
    pub fn spent(&self) -> u64 {
        self.proving + self.finding + self.exploring + self.restarting
    }

    pub fn is_open(&self, horizon: Distance) -> bool {
        is_open(self.interval, horizon)
    }

    /// Does one slice of work on an open search.
    pub fn advance(&mut self, context: &mut Context, horizon: Distance) -> Result<(), Stopped> {
        context.check()?;
        context.build_earned_table(&self.node, self.spent())?;
        let target = horizon.min(self.interval.at_most - 1).min(MAX_MATE);
        if !self.learn(context.peek(&self.node, target)) {
            self.search(context, target);
        }
        if self.interval.at_least > MAX_MATE {
            self.close_graph(context)?;
        }
        Ok(())
    }

    /// Searches until it has any mate within the horizon, or has ruled that out.
    pub fn until_mate(
        mut self,
        context: &mut Context,
        horizon: Distance,
    ) -> Result<Entry, Stopped> {
        while self.is_open(horizon) && self.interval.mate().is_none_or(|mate| mate > horizon) {
            self.advance(context, horizon)?;
        }
        Ok(Entry { interval: self.interval, best: self.best })
    }

    fn search(&mut self, context: &mut Context, target: Distance) {
        let (searches, budget) = self.plan(context, target);
        let ruled_out = self.interval.at_least;
        for found in context.slice(&self.node, &searches, budget) {
            self.absorb(found);
        }
        if matches!(searches[0], Search::Prover(_)) && self.interval.at_least > ruled_out {
            self.milestones = [self.milestones[1], self.proving];
        }
    }

    /// When the prover can go no further, only a closed graph can say that there is no mate at all.
    pub fn close_graph(&mut self, context: &mut Context) -> Result<(), Stopped> {
        while !self.interval.is_exact()
            && self.interval.mate().is_none()
            && self.graph_given_up < MAX_MATE
            && self.exploring < LAST_TRY + self.proving
        {
            context.check()?;
            let found = context.slice(&self.node, &[Search::Graph(MAX_MATE)], LAST_TRY / 64);
            self.absorb(found[0]);
        }
        Ok(())
    }

    /// Whether the finder or the graph search may still find a mate within `target`.
    pub fn may_find(&self, target: Distance) -> bool {
        self.finder_given_up < target || target >= GRAPH_DEPTH && self.graph_given_up < target
    }

    /// The finder's proof number, if it has run with the weights that make numbers comparable.
    pub fn plain_proof_number(&self) -> Option<u64> {
        (self.finding > 0 && self.part.root.finders_rank() == 0).then_some(self.proof_number)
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
            Search::Restarts(_) => self.restarting += FINDER_NODE_COST * nodes,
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
        let Part { first_depth, longest_slice, root } = self.part;
        let budget = FIRST_SLICE.max(self.spent() / 8).min(longest_slice);
        let effort = self.effort(target);
        let provers_share = effort.provers_share();
        let start = if is_very_long(target) { LONG_MATES_START } else { FINDERS_START };
        let settings = &context.resources.settings;
        // The first machine begins as it would alone, which is best for an easy mate.
        let is_learning = root.copy > 0 || self.spent() >= 1000 * settings.learning_start as u64;
        let shares = match effort.has_finder && self.finding < start && !root.is_selective {
            true => Shares::default(),
            false => root.shares(effort.shares(settings.graph_share as u64, is_learning)),
        };
        let is_provers_turn =
            self.proving < FIRST_SLICE || self.proving * 100 <= self.spent() * provers_share;
        if !is_provers_turn || root.is_selective {
            return self.plan_finding(context, target, shares, budget);
        }
        // Below rival first moves, each depth has its turn, so that the quickest mate comes first.
        let shallow = if self.node.attacker_to_move() { SHALLOW } else { 0 };
        let depth = self.interval.at_least.max(first_depth.max(shallow).min(target));
        let depth = if self.interval.mate().is_some() { next_depth(depth, target) } else { depth };
        let threads = context.threads(budget, depth);
        // A graph keeps the whole threads that it is due, since it gains less from many at a time.
        let graphs = threads * (shares.graph * (100 - provers_share)) as usize / (100 * 100);
        let provers = threads - graphs.min(settings.graph_threads as usize);
        let mut searches = vec![Search::Prover(depth); provers];
        searches.resize(threads, Search::Graph(target));
        (searches, budget)
    }

    /// Each search gets as many threads as bring it nearest to its share. Those that the graph is
    /// due and cannot use run restarts.
    fn plan_finding(
        &self,
        context: &Context,
        target: Distance,
        shares: Shares,
        budget: u64,
    ) -> (Vec<Search>, u64) {
        let longest =
            if shares.restarts > 0 { LEARNING_SLICE * context.most_threads as u64 } else { budget };
        let mut work = budget.min(longest);
        let threads = context.threads(work, target);
        let due = |share: u64, had: u64| {
            let owed = ((self.spent() - self.proving + work) * share / 100).saturating_sub(had);
            let due = (owed as f64 / work as f64 * threads as f64).round() as usize;
            if share >= 100 { threads } else { due.min(threads) }
        };
        let others = due(shares.graph + shares.restarts, self.exploring + self.restarting);
        let graphs = if shares.restarts == 0 { others } else { due(shares.graph, self.exploring) };
        let graphs = graphs.min(others).min(context.resources.settings.graph_threads as usize);
        let depth = finders_horizon(target, self.interval, self.spent(), self.finder_given_up);
        let mut searches = vec![Search::Finder(depth); threads - others];
        searches.resize(threads - graphs, Search::Restarts(target));
        searches.resize(threads, Search::Graph(target));
        if let Some(graph) = context.graph(&self.node).filter(|_| graphs > 0) {
            // A graph that changes its root, or gives examples, has passes over all of it.
            let least = 4 * FINDER_NODE_COST * read(graph).positions() as u64;
            work = work.max(least * threads as u64 / graphs as u64);
        }
        (searches, (work / FINDER_NODE_COST).max(1))
    }

    fn effort(&self, target: Distance) -> Effort {
        let [before, last] = self.milestones.map(|work| work.max(1) as f64);
        let depths_left = i32::from(target) + 1 - i32::from(self.interval.at_least);
        let forecast = last * (last / before).clamp(1.2, 12.0).powi(depths_left);
        Effort {
            target,
            known: self.interval,
            spent: self.spent(),
            forecast: forecast.max(self.proving as f64),
            has_finder: self.finder_given_up < target,
            has_graph: self.graph_given_up < target,
        }
    }
}

/// With no limit the finder wanders, so it gets one that widens as the work grows. It has seen no
/// way to a mate within `given_up`.
fn finders_horizon(target: Distance, known: Interval, spent: u64, given_up: Distance) -> Distance {
    let reach = match spent {
        ..64_000_000 => 24,
        64_000_000..1_000_000_000 => 128,
        _ => MAX_MATE,
    };
    let is_useful = reach > given_up && reach / 2 > known.at_least;
    if target == MAX_MATE && is_useful { reach } else { target }
}
