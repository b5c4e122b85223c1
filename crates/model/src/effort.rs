//! How work is shared between the searches of one node, on one machine or on many.
//! Work is counted in the prover's nodes.

use crate::interval::{Distance, Interval, MAX_MATE};

/// A node of the finder takes about this many times as long as one of the prover.
pub const FINDER_NODE_COST: u64 = 4;

/// A rough speed of one thread.
pub const NODES_PER_SECOND: f64 = 15e6;

/// The graph search is for mates of this length and more.
pub const GRAPH_DEPTH: Distance = 10;

/// The prover begins to learn after this much work of its own.
pub const TRIALS_START: u64 = 10_000_000;

/// A search that has had this much is not one of the easy ones.
const HARD: u64 = 2_000_000;

/// The prover is near its goal if it needs no more than this many times all work so far.
const NEAR: f64 = 16.0;
/// Past this, the other searches have had their chance: they find a mate far sooner or not at all.
const NEARER: f64 = 4.0;
const NEAREST: f64 = 2.5;
/// A limit this long is seldom ruled out, and a forecast over so many depths is often far too low.
const LONG: Distance = 15;
/// Of the machines on a root, the first that has no other duty.
const FIRST_FINDER: usize = 2;

/// What falls to one machine of the search of a root. By default, all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RootPart {
    /// Whether the prover runs elsewhere.
    pub is_selective: bool,
    /// Which of the machines on the root it is. The first has the graph, the second fits the guide,
    /// and the finder begins at the third.
    pub copy: usize,
    pub copies: usize,
}

impl RootPart {
    /// Whether it fits the guide, for all. The first has no time for that: a pass over its graph takes long.
    pub fn is_trainer(self) -> bool {
        self.copy == 1 || self.copies <= 1
    }

    /// Its place among the machines that may run the finder. The first keeps the built-in weights.
    pub fn finders_rank(self) -> usize {
        let copies = self.copies.max(1);
        (self.copy + copies - FIRST_FINDER.min(copies - 1)) % copies
    }

    /// Its own shares, where all machines together have these. A long run needs the whole time of
    /// a machine, so the graph and the finder fill one after another, and restarts have the rest.
    pub fn shares(self, all: Shares) -> Shares {
        let copies = self.copies.max(1) as u64;
        let finders = (100 - all.graph - all.restarts) * copies;
        let left = 100 - finders.saturating_sub(100 * self.finders_rank() as u64).min(100);
        let graph = if self.copy == 0 { left.min(all.graph * copies) } else { 0 };
        Shares { graph, restarts: left - graph }
    }
}

/// What the shares of one node's searches go by.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The longest mate that would be news.
    pub target: Distance,
    pub known: Interval,
    /// What all searches have had.
    pub spent: u64,
    /// All the work that the prover needs.
    pub forecast: f64,
    /// Whether each may still find a mate.
    pub has_finder: bool,
    pub has_graph: bool,
}

/// In hundredths of what the prover leaves. The first run of the finder has the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shares {
    pub graph: u64,
    pub restarts: u64,
}

impl Effort {
    /// In hundredths. The prover gets most when it will soon be done.
    pub fn provers_share(self) -> u64 {
        let Effort { target, known, spent, forecast, .. } = self;
        match (forecast < spent as f64 * NEAR, known.mate()) {
            _ if !self.has_finder && !self.has_graph => 100,
            (true, None) if target >= LONG => 50,
            (true, _) if forecast < spent as f64 * NEAREST => 96,
            (true, Some(_)) => 90,
            (true, None) if forecast < spent as f64 * NEARER => 90,
            (true, None) => 50,
            (false, _) if (LONG..MAX_MATE).contains(&target) => 3,
            (false, _) if spent < HARD => 10,
            (false, _) => 6,
        }
    }

    /// Until the problem has proved hard and the search learns, the graph has up to `most` beside the finder.
    pub fn shares(self, most: u64, is_learning: bool) -> Shares {
        let (graph, finder) = match self.target {
            _ if !is_learning || !self.has_graph || self.target < GRAPH_DEPTH || most == 0 => {
                return Shares { graph: self.graphs_share(most), restarts: 0 };
            }
            target if is_long(target) => (35, 5),
            _ => (20, 30),
        };
        Shares { graph, restarts: 100 - graph - if self.has_finder { finder } else { 0 } }
    }

    /// The finder is best at what is short or easy, and gains little from more time.
    fn graphs_share(self, most: u64) -> u64 {
        match self.target {
            _ if !self.has_graph => 0,
            _ if !self.has_finder => 100,
            ..GRAPH_DEPTH => 0,
            GRAPH_DEPTH..=15 => most / 5,
            16..=20 => most / 2,
            target if is_very_long(target) => most,
            // With no limit, most mates are short.
            _ if self.spent < HARD => most * 2 / 3,
            _ => most * 8 / 9,
        }
    }
}

/// The prover's next depth on its way to the `last`, where it expects no mate. The last depth but one
/// seldom finds any, and saves the last little.
pub fn next_depth(at_least: Distance, last: Distance) -> Distance {
    at_least + Distance::from(at_least > 3 && at_least.checked_add(1) == Some(last))
}

/// Whether graphs find a mate within this length sooner than the finder does, as a rule.
pub fn is_long(target: Distance) -> bool {
    target > 20
}

/// Whether a limit, or the mate that is to be shortened, is one that the finder seldom reaches first.
pub fn is_very_long(target: Distance) -> bool {
    (21..MAX_MATE).contains(&target)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn effort(target: Distance, known: Interval) -> Effort {
        let (has_finder, has_graph) = (true, true);
        Effort { target, known, spent: 1_000_000, forecast: 2e6, has_finder, has_graph }
    }

    #[test]
    fn a_prover_that_seems_near_a_long_limit_has_only_half_the_work_until_there_is_a_mate() {
        let share = |target, known| effort(target, known).provers_share();
        assert_eq!([8, 18].map(|target| share(target, Interval::no_mate_within(7))), [96, 50]);
        assert_eq!(share(18, Interval::mate_within(19)), 96);
    }

    #[test]
    fn restarts_have_half_the_time_of_a_search_that_learns_unless_the_mate_is_short() {
        let shares = |target| effort(target, Interval::UNKNOWN).shares(90, true);
        assert_eq!([8, 12, 30].map(|target| shares(target).restarts), [0, 50, 60]);
    }

    #[test]
    fn machines_divide_the_shares_so_that_long_runs_have_whole_ones() {
        let divided = |copies, graph, restarts| {
            let part = |copy| RootPart { is_selective: true, copy, copies };
            let own = (0..copies).map(|copy| part(copy).shares(Shares { graph, restarts }));
            Vec::from_iter(own.map(|own| [own.graph, 100 - own.graph - own.restarts]))
        };
        assert_eq!(divided(1, 20, 50), [[20, 30]]);
        assert_eq!(divided(2, 20, 50), [[40, 0], [0, 60]]);
        assert_eq!(divided(6, 20, 50), [[100, 0], [0, 0], [0, 100], [0, 80], [0, 0], [0, 0]]);
        assert_eq!(divided(3, 0, 0), [[0, 100]; 3]);
    }

    #[test]
    fn a_search_that_has_given_up_leaves_its_share_to_the_others() {
        let shares = |(has_finder, has_graph)| {
            let effort = Effort { has_finder, has_graph, ..effort(18, Interval::UNKNOWN) };
            (effort.provers_share(), effort.graphs_share(90))
        };
        let shares = [(true, true), (false, true), (true, false), (false, false)].map(shares);
        assert_eq!(shares, [(50, 45), (50, 100), (50, 0), (100, 0)]);
    }
}
