//! Which restart comes next: what it searches, with which weights, and for how long.
//!
//! The time that a hard mate takes has a long tail, and small changes to the weights move it by
//! orders of magnitude. So many short runs find more than one long one, and Luby's sequence of
//! lengths is within a small factor of the best for any problem.

use std::sync::RwLock;

use deepmate_board::Key;
use deepmate_model::{
    Distance, MAX_MATE, Node,
    effort::{RootPart, is_long},
};
use fastrand::Rng;

use super::variation::{vary, weaken};
use crate::{
    graph::{GraphSearch, SideLine},
    settings::Settings,
};

const MOST_SIDE_LINES: usize = 64;
/// The finder's limits, if the problem has none.
const HORIZONS: [Distance; 5] = [12, 16, 24, 40, 128];

/// What a restart searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    /// The problem, on a new graph.
    Graph,
    /// The problem, with the finder.
    Finder,
    /// A position that a graph has worked on, with the finder.
    SideLine,
    /// A similar problem, for its examples alone.
    Variation,
}

const SUBJECTS: [Subject; 4] =
    [Subject::Graph, Subject::Finder, Subject::SideLine, Subject::Variation];

pub(crate) struct Restart {
    pub(super) subject: Subject,
    /// Of the search that it serves.
    served: Key,
    pub(super) node: Node,
    pub(super) limit: Distance,
    pub(super) settings: Settings,
    pub(super) nodes_left: u64,
    /// `None` for the finder.
    pub(super) graph: Option<RwLock<GraphSearch>>,
    pub(super) rng: Rng,
    pub(super) salt: u64,
}

pub(crate) struct Restarts {
    rng: Rng,
    /// The machine for which `rng` was last seeded.
    copy: usize,
    /// For each subject: the runs so far, and the nodes that they have had or may have.
    runs: [u32; SUBJECTS.len()],
    nodes: [u64; SUBJECTS.len()],
    /// Those that a slice's end has interrupted.
    paused: Vec<Restart>,
    side_lines: Vec<SideLine>,
}

impl Restarts {
    pub fn new(rng: Rng) -> Restarts {
        let (copy, runs, nodes, paused, side_lines) = Default::default();
        Restarts { rng, copy, runs, nodes, paused, side_lines }
    }

    pub fn rng(&mut self) -> Rng {
        self.rng.fork()
    }

    pub fn add_side_lines(&mut self, new: Vec<SideLine>) {
        self.side_lines.extend(new);
        self.side_lines.drain(..self.side_lines.len().saturating_sub(MOST_SIDE_LINES));
    }

    pub(super) fn pause(&mut self, restart: Restart) {
        self.paused.push(restart);
    }

    pub(super) fn end(&mut self, restart: &Restart) {
        let nodes = &mut self.nodes[restart.subject as usize];
        *nodes = nodes.saturating_sub(restart.nodes_left);
    }

    /// A restart that may help to mate `root` within `limit`, and whose graph fills at most `room`.
    /// `mate` is the best so far.
    pub(super) fn next(
        &mut self,
        root: &Node,
        limit: Distance,
        mate: Distance,
        settings: Settings,
        room: usize,
        part: RootPart,
    ) -> Restart {
        while let Some(restart) = self.paused.pop() {
            if restart.served == root.key()
                && (restart.node != *root || restart.limit <= limit || restart.graph.is_some())
            {
                let limit =
                    if restart.node == *root { limit.min(restart.limit) } else { restart.limit };
                return Restart { limit, ..restart };
            }
            self.end(&restart);
        }
        // Machines that began alike must not repeat each other.
        if std::mem::replace(&mut self.copy, part.copy) != part.copy {
            self.rng = Rng::with_seed(self.rng.u64(..) ^ part.copy as u64);
        }
        let (mut subject, mut rng) = (self.most_due(limit, &settings), self.rng.fork());
        let horizon = if limit == MAX_MATE { HORIZONS[rng.usize(..HORIZONS.len())] } else { limit };
        let other = match subject {
            Subject::Graph => None,
            Subject::Finder => Some((root.clone(), horizon)),
            Subject::SideLine => self.side_line(root, limit, horizon),
            Subject::Variation => self.variation(root).map(|node| (node, MAX_MATE)),
        };
        let (node, limit) = other.unwrap_or_else(|| {
            subject = Subject::Graph;
            (root.clone(), limit)
        });
        // The machines on a root take turns in one sequence, as the threads of one do.
        let run = self.runs[subject as usize] * part.copies.max(1) as u32 + part.copy as u32 + 1;
        self.runs[subject as usize] += 1;
        let nodes_left = match subject {
            Subject::Graph => 400_000 * luby(run),
            Subject::Finder => 600_000 * luby(run),
            Subject::SideLine => 150_000 * luby(run),
            // Many are hopeless, so they come eight at a time.
            Subject::Variation => 130_000 * luby(run / 8 + 1),
        };
        self.nodes[subject as usize] += nodes_left;
        let is_variation = subject == Subject::Variation;
        let graph = (is_variation || subject == Subject::Graph)
            .then(|| GraphSearch::within(room, is_variation).into());
        let mut settings = if is_variation { settings } else { settings.drawn(&mut rng) };
        settings.graph_recost = 0;
        let is_too_long = (limit + 2..=MAX_MATE).contains(&mate);
        if subject == Subject::Graph && is_too_long && rng.i32(0..100) < settings.strict {
            settings.graph_reach = rng.i32(100..=125);
            settings.graph_longest_import = i32::from(limit) / 4;
        }
        let (served, salt) = (root.key(), rng.u64(1..));
        Restart { subject, served, node, limit, settings, nodes_left, graph, rng, salt }
    }

    fn most_due(&self, limit: Distance, settings: &Settings) -> Subject {
        let (graphs, finders) = if is_long(limit) { (38, 7) } else { (25, 40) };
        let side_lines = if self.side_lines.is_empty() { 0 } else { settings.side_lines };
        let shares = [graphs, finders, side_lines, settings.variations];
        let turn = |&subject: &Subject| {
            (self.nodes[subject as usize] + 1)
                .checked_div(shares[subject as usize] as u64)
                .unwrap_or(u64::MAX)
        };
        SUBJECTS.into_iter().min_by_key(turn).unwrap_or(Subject::Graph)
    }

    fn side_line(
        &mut self,
        root: &Node,
        limit: Distance,
        horizon: Distance,
    ) -> Option<(Node, Distance)> {
        let line = self.side_lines.swap_remove(self.rng.choice(0..self.side_lines.len())?);
        // Without a mate, the graph allows about twice the limit.
        let least =
            if line.is_shortening { line.within } else { line.within.saturating_sub(limit).max(5) };
        let within = self.rng.u16(least..=line.within);
        let within = if line.is_shortening { within } else { within.min(horizon) };
        Some((root.at(line.position), within))
    }

    fn variation(&mut self, root: &Node) -> Option<Node> {
        let rng = &mut self.rng;
        let side_line = rng.choice(&self.side_lines).filter(|_| rng.bool());
        let start = side_line.map_or(root.position, |line| line.position);
        let change = |position, rng: &mut Rng| match rng.usize(..3) {
            0 => weaken(&position, !root.attacker, rng),
            _ => vary(&position, rng),
        };
        (0..20).find_map(|_| {
            let position = (0..rng.usize(1..=2)).try_fold(start, |it, _| change(it, rng))?;
            let node = root.at(position);
            (!node.at_a_glance().is_exact()).then_some(node)
        })
    }
}

/// 1, 1, 2, 1, 1, 2, 4, 1 and so on, from `run` 1.
fn luby(run: u32) -> u64 {
    let end = (run + 1).next_power_of_two();
    if run + 1 == end { u64::from(end / 2) } else { luby(run + 1 - end / 2) }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Color, Position, Rules};

    use super::*;

    #[test]
    fn machines_with_one_seed_draw_different_restarts() {
        let root = Node::root(&Position::initial().into(), Rules::Problem, Color::White);
        let salt = |copy| {
            let part = RootPart { copy, copies: 3, is_selective: true };
            let mut restarts = Restarts::new(Rng::with_seed(1));
            restarts.next(&root, 20, MAX_MATE, Settings::default(), 1 << 20, part).salt
        };
        let [first, again, second, third] = [0, 0, 1, 2].map(salt);
        assert_eq!(first, again);
        assert!(first != second && second != third && third != first);
    }

    #[test]
    fn the_lengths_follow_lubys_sequence() {
        assert_eq!(
            Vec::from_iter((1..=15).map(luby)),
            [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]
        );
    }
}
