//! What is known of the positions of a test, and the searches on one of them.

use std::{
    collections::HashMap,
    ops::{Index, Range},
};

use deepmate_board::{Key, Move};
use deepmate_model::{
    Distance, Interval, MAX_MATE, Method, Node,
    composer::order,
    driver::backed_up,
    effort::{FINDER_NODE_COST, GRAPH_DEPTH},
};

use crate::{
    control::Stopped,
    driver::{context::Context, distance::DistanceSearch},
    tables::intervals::{Entry, narrowed},
};

pub(super) type Id = usize;
/// A move, and the vertex after it.
pub(super) type Edge = (Move, Id);

/// The prover looks this deep at each position of the tree, so that no plain mate is missed.
const SHALLOW: Distance = 2;
/// The shortest turn of the finder, in its nodes.
const LEAST_TURN: u64 = 1000;
/// The finder alone has this much of a position, before all searches share it.
const FINDERS_START: u64 = 100_000;
/// Most cooks and duals are found by the end of this work. An easy test is over before its start.
const EARLY_WORK: Range<u64> = 3_000_000..60_000_000;
/// So much work in vain makes it likely that a mate is the shortest.
pub(super) const SETTLED: u64 = 30_000;
/// What a search or a new vertex costs besides its nodes.
const OVERHEAD: u64 = 20;

pub(super) struct Vertex {
    pub node: Node,
    pub known: Interval,
    /// Every legal move, once it is expanded.
    pub edges: Vec<Edge>,
    /// The attack that has shown its mate.
    best: Option<Edge>,
    /// The move by which the main line last left it.
    pub chosen: Option<Move>,
    /// The work of the selective searches since its mate last got shorter.
    pub spent: u64,
    pub proof_number: u64,
    /// The length within which the finder has last had a quick look.
    looked_within: Option<Distance>,
    search: Option<Box<DistanceSearch>>,
    /// A line of longest defences, where one was needed.
    line: Vec<Move>,
}

impl Vertex {
    /// Whether its mate is the shortest, or likely to be.
    pub fn is_settled(&self) -> bool {
        self.known.mate().is_some() && (self.known.is_exact() || self.spent >= SETTLED)
    }
}

/// The table may lose an entry, and these are never lost.
pub(super) struct Vertices<'a> {
    pub context: Context<'a>,
    all: Vec<Vertex>,
    ids: HashMap<Key, Id>,
    /// In the prover's nodes.
    pub work: u64,
    /// How many times any interval has narrowed, and how many of those were shorter mates.
    pub changes: u64,
    pub shorter_mates: u64,
}

impl Index<Id> for Vertices<'_> {
    type Output = Vertex;

    fn index(&self, id: Id) -> &Vertex {
        &self.all[id]
    }
}

impl<'a> Vertices<'a> {
    pub fn new(context: Context<'a>) -> Vertices<'a> {
        let (all, ids, work, changes, shorter_mates) = Default::default();
        Vertices { context, all, ids, work, changes, shorter_mates }
    }

    pub fn id(&mut self, node: Node) -> Id {
        let id = *self.ids.entry(node.key()).or_insert(self.all.len());
        if id == self.all.len() {
            let mut known = node.at_a_glance();
            if !known.is_exact() {
                known = narrowed(known, self.context.peek(&node, MAX_MATE).interval);
            }
            let (edges, best, chosen, spent, proof_number) = Default::default();
            let (looked_within, search, line) = Default::default();
            #[rustfmt::skip]
            self.all.push(Vertex {
                node, known, edges, best, chosen, spent, proof_number, looked_within, search, line,
            });
            self.work += OVERHEAD;
        }
        id
    }

    pub fn child(&mut self, id: Id, m: Move) -> Id {
        self.id(self[id].node.child(m))
    }

    /// The length of its shortest known mate.
    pub fn mate(&self, id: Id) -> Distance {
        self[id].known.at_most
    }

    pub fn is_open(&self, id: Id, within: Distance) -> bool {
        self[id].known.decides(within).is_none()
    }

    pub fn choose(&mut self, id: Id, m: Move) {
        self.all[id].chosen = Some(m);
    }

    /// Counts it as having had this much work, as it had in an earlier run.
    pub fn credit(&mut self, id: Id, spent: u64) {
        self.all[id].spent = self[id].spent.max(spent);
    }

    pub fn learn(&mut self, id: Id, interval: Interval) {
        let vertex = &mut self.all[id];
        let known = narrowed(vertex.known, interval);
        if known.at_most < vertex.known.at_most {
            (vertex.spent, vertex.proof_number) = (0, 0);
            self.shorter_mates += 1;
        }
        self.changes += u64::from(std::mem::replace(&mut vertex.known, known) != known);
    }

    /// Takes a mate that begins with this move, and tells the table: other lines may lead into it.
    pub fn learn_mate(&mut self, id: Id, edge: Edge, mate: Distance) {
        if mate <= self.mate(id) && self[id].node.attacker_to_move() {
            self.all[id].best = Some(edge);
        }
        if mate < self.mate(id) {
            self.context.remember_mate(&self[id].node, mate, edge.0);
            self.learn(id, Interval::mate_within(mate));
        }
    }

    /// Takes in what other searches have found.
    pub fn catch_up(&mut self, id: Id, within: Distance) {
        if self.is_open(id, within) {
            self.learn(id, self.context.peek(&self[id].node, within).interval);
        }
    }

    pub fn expand(&mut self, id: Id) {
        if self[id].edges.is_empty() {
            let mut moves = self[id].node.position.legal_moves();
            moves.sort_by_key(|&m| order(m));
            self.all[id].edges = moves.into_iter().map(|m| (m, self.child(id, m))).collect();
        }
        self.back_up(id);
    }

    /// Lets a vertex and those after it agree.
    pub fn back_up(&mut self, id: Id) {
        if let Some(edge) = self[id].best {
            self.learn_mate(id, edge, self.mate(edge.1) + 1);
        }
        let Vertex { node, edges, .. } = &self[id];
        let below = backed_up(node, edges.iter().map(|&(_, child)| self[child].known));
        let (attacks, count) = (node.attacker_to_move(), edges.len());
        let decisive = |&(_, child): &Edge| self.mate(child) == node.depth_below(below.at_most);
        if let Some(edge) = edges.iter().copied().find(decisive).filter(|_| below.mate().is_some())
        {
            self.learn_mate(id, edge, below.at_most);
        }
        self.learn(id, below);
        // No attack is quicker than the quickest.
        let at_least = self[id].known.at_least.saturating_sub(1);
        for index in (0..count).filter(|_| attacks) {
            self.learn(self[id].edges[index].1, Interval { at_least, ..Interval::UNKNOWN });
        }
        self.work += count as u64 / 4;
    }

    /// An attack that mates within `bound`, which there is. It is searched again if it is lost.
    pub fn attack(&mut self, id: Id, bound: Distance) -> Result<Edge, Stopped> {
        let bound = bound.min(self.mate(id));
        let edge = match self[id].best {
            Some(edge) if self.mate(edge.1) < bound => edge,
            _ => {
                let node = self[id].node.clone();
                let (m, rest) = self.charged(|context| context.mating_move(&node, bound))?;
                let child = self.child(id, m);
                self.learn(child, Interval::mate_within(rest));
                (m, child)
            }
        };
        self.learn_mate(id, edge, self.mate(edge.1) + 1);
        Ok(edge)
    }

    /// Expands a defender's vertex that has a mate, and gives each defence one. A proof is content
    /// with any mate in time, so the longest get a quick look for a shorter one.
    pub fn answer_defences(&mut self, id: Id) -> Result<(), Stopped> {
        self.expand(id);
        for index in 0..self[id].edges.len() {
            let child = self[id].edges[index].1;
            if self[child].looked_within.is_none() {
                self.prove(child, SHALLOW.min(self.mate(id)), u64::MAX);
                self.all[child].looked_within = Some(0);
            }
            self.attack(child, self.mate(id))?;
        }
        loop {
            self.back_up(id);
            let (longest, before) = (self.mate(id), self.shorter_mates);
            for index in 0..self[id].edges.len() {
                let child = self[id].edges[index].1;
                if self.mate(child) == longest {
                    self.look(child, longest - 1);
                    self.attack(child, longest)?;
                }
            }
            if self.shorter_mates == before {
                return Ok(());
            }
        }
    }

    /// Expands a defender's vertex whose defences and threat had their quick looks in an earlier run.
    pub fn restore_defences(&mut self, id: Id) {
        self.expand(id);
        let threat = self[id].node.passed().map(|node| self.id(node));
        for child in Vec::from_iter(self[id].edges.iter().map(|edge| edge.1).chain(threat)) {
            self.all[child].looked_within = Some(self.mate(id).min(self.mate(child) - 1));
        }
    }

    /// A quick look for a mate, unless there has been one within this length.
    pub fn look(&mut self, id: Id, within: Distance) {
        if self.is_open(id, within) && self.all[id].looked_within.replace(within) != Some(within) {
            self.find(id, within, LEAST_TURN);
        }
    }

    /// The line after an attack that mates. It may show that the mate is shorter.
    pub fn line(&mut self, id: Id) -> Result<&[Move], Stopped> {
        if self[id].line.len() != 2 * usize::from(self.mate(id)) {
            let (node, known) = (self[id].node.clone(), Interval::mate_within(self.mate(id)));
            self.all[id].line = self.charged(|context| context.line(&node, known))?;
            self.learn(id, Interval::mate_within((self[id].line.len() / 2) as Distance));
        }
        Ok(&self[id].line)
    }

    /// A turn of the exhaustive search.
    pub fn prove(&mut self, id: Id, within: Distance, budget: u64) {
        if self.is_open(id, within) {
            let outcome = self.context.search(&self.all[id].node, within, Method::Prove, budget);
            self.work += outcome.nodes + OVERHEAD;
            self.learn(id, outcome.interval);
        }
    }

    /// Whether finding comes before proving, for now.
    pub fn is_early(&self) -> bool {
        EARLY_WORK.contains(&self.work)
    }

    /// A turn of the selective searches. The prover joins them where it may soon be done.
    pub fn seek(&mut self, id: Id, within: Distance) -> Result<(), Stopped> {
        let Vertex { spent, proof_number, .. } = self[id];
        let is_finders = spent < FINDERS_START || self.is_early() && within < GRAPH_DEPTH;
        if is_finders && proof_number != u64::MAX {
            self.find(id, within, LEAST_TURN.max(spent / 2 / FINDER_NODE_COST));
        } else {
            self.advance(id, within)?;
        }
        self.changes += u64::from(spent < SETTLED && self[id].is_settled());
        Ok(())
    }

    /// A turn of all searches.
    pub fn advance(&mut self, id: Id, within: Distance) -> Result<(), Stopped> {
        let Vertex { node, known, search, spent, proof_number, .. } = &mut self.all[id];
        let search = search.get_or_insert_with(|| Box::new(DistanceSearch::new(node.clone())));
        search.learn(Entry { interval: *known, best: None });
        let (before, guess) = (search.spent(), search.proof_number);
        search.advance(&mut self.context, within)?;
        let (work, interval) = (search.spent() - before + OVERHEAD, search.interval);
        if search.proof_number != guess {
            *proof_number = search.proof_number;
        }
        (*spent, self.work) = (*spent + work, self.work + work);
        self.learn(id, interval);
        Ok(())
    }

    fn find(&mut self, id: Id, within: Distance, budget: u64) {
        let vertex = &mut self.all[id];
        let outcome = self.context.search(&vertex.node, within, Method::Find, budget);
        let work = FINDER_NODE_COST * outcome.nodes + OVERHEAD;
        (vertex.spent, vertex.proof_number) = (vertex.spent + work, outcome.proof_number);
        self.work += work;
        self.learn(id, outcome.interval);
    }

    /// Counts the nodes of a selective search as work.
    pub fn charged<T>(&mut self, search: impl FnOnce(&mut Context<'a>) -> T) -> T {
        let before = self.context.nodes;
        let found = search(&mut self.context);
        self.work += FINDER_NODE_COST * (self.context.nodes - before) + OVERHEAD;
        found
    }

    /// The attacks of an expanded vertex that mate within this length.
    pub fn attacks(&self, id: Id, within: Distance) -> impl Iterator<Item = Edge> {
        self[id].edges.iter().copied().filter(move |&(_, child)| self.mate(child) < within)
    }

    /// Whether it is known of each attack if it mates within this length.
    pub fn has_all_attacks(&self, id: Id, within: Distance) -> bool {
        let edges = &self[id].edges;
        !edges.is_empty() && edges.iter().all(|&(_, child)| !self.is_open(child, within - 1))
    }

    /// The vertex in which the defender has passed, unless he is in check.
    pub fn threat(&mut self, id: Id) -> Result<Option<Id>, Stopped> {
        let Some(threat) = self[id].node.passed().map(|node| self.id(node)) else {
            return Ok(None);
        };
        if self[threat].looked_within.is_none() {
            self.prove(threat, SHALLOW.min(self.mate(id)), u64::MAX);
        }
        while self[threat].looked_within != Some(self.mate(id).min(self.mate(threat) - 1)) {
            let within = self.mate(id).min(self.mate(threat) - 1);
            self.look(threat, within);
            self.all[threat].looked_within = Some(within);
        }
        if self.mate(threat) <= self.mate(id) {
            self.attack(threat, MAX_MATE)?;
        }
        if self.mate(threat) == self.mate(id) {
            self.expand(threat);
        }
        Ok(Some(threat))
    }

    /// Whether a defence, as far as is known, stops a threat of this vertex and is not mated sooner.
    pub fn parries(&mut self, defence: Id, threat: Option<Id>) -> bool {
        let length = self.mate(defence);
        let Some(threat) = threat.filter(|&threat| self.mate(threat) == length) else {
            return threat.is_none_or(|threat| self.mate(threat) < length);
        };
        let mut threats = Vec::from_iter(self.attacks(threat, length).chain(self[threat].best));
        threats.dedup();
        threats.into_iter().any(|(m, _)| {
            if !self[defence].node.position.is_legal(m) {
                return true;
            }
            let after = self.child(defence, m);
            self.look(after, length - 1);
            self.mate(after) >= length
        })
    }
}
