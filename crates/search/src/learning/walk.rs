//! Examples from walks along a proof, and along the finder's failed attacks.

use std::collections::HashSet;

use deepmate_board::{Key, Move};
use deepmate_model::{
    Distance, MAX_MATE, Node,
    example::{Example, Label},
};
use fastrand::Rng;

use crate::{
    cost::{BIT, exp, log},
    graph::GraphSearch,
    kernels::mate_in_one::mate_at_once,
    tables::{intervals::Entry, view::TableView},
    weighted::pick,
};

/// The leaf kernels answer positions with fewer moves left, so those teach nothing.
const LEAST_DEPTH: Distance = 3;
/// A defence that stood this many nodes of search counts as a refutation.
const TRUSTED_NODES: f32 = 400.0;

/// The likely size of the proof of a mate. It grows with the length, so the guide learns to prefer
/// the shorter of two mates.
pub(super) fn size_of_mate(length: Distance) -> i16 {
    let root = exp(log(f32::from(length.max(1))) * 3 / 4) - 1.0;
    (0.9 * root * BIT as f32) as i16
}

pub(crate) struct Walker<'a> {
    known: TableView<'a>,
    graph: Option<&'a GraphSearch>,
    /// Of the finder whose records are read.
    pub salt: u64,
    rng: &'a mut Rng,
    seen: HashSet<Key>,
    pub examples: Vec<Example>,
    /// The positions that were looked up.
    pub nodes: u64,
}

impl<'a> Walker<'a> {
    pub fn new(
        known: TableView<'a>,
        graph: Option<&'a GraphSearch>,
        rng: &'a mut Rng,
    ) -> Walker<'a> {
        let (salt, seen, examples, nodes) = Default::default();
        Walker { known, graph, salt, rng, seen, examples, nodes }
    }

    fn entry(&mut self, node: &Node, depth: Distance) -> Entry {
        self.nodes += 1;
        let entry = self.known.probe(&node.position, self.known.key(&node.position), depth);
        self.graph.map_or(entry, |graph| entry.narrowed(graph.entry(node)))
    }

    /// The length of a known mate within `depth`.
    fn mate(&mut self, node: &Node, depth: Distance) -> Option<Distance> {
        if node.is_drawn() {
            return None;
        }
        let known = self.entry(node, depth).interval.mate().filter(|&mate| mate <= depth);
        known.or_else(|| {
            (node.attacker_to_move() && mate_at_once(&node.position).is_some()).then_some(1)
        })
    }

    /// Every move with the size of its proof, or else with `unproven`.
    fn label_moves(&mut self, node: &Node, depth: Distance, unproven: Label) -> Vec<(Move, Label)> {
        let moves = node.position.legal_moves();
        moves.iter().for_each(|&m| self.known.prefetch(&node.position.play(m)));
        let label = |m| {
            let mate = self.mate(&node.child(m), node.depth_below(depth));
            (m, mate.map_or(unproven, |mate| Label::Mate(size_of_mate(mate))))
        };
        moves.into_iter().map(label).collect()
    }

    fn add(&mut self, node: &Node, depth: Distance, mut moves: Vec<(Move, Label)>) {
        // Mates in one are never guessed at.
        moves.retain(|&(_, label)| node.attacker_to_move() || label != Label::Mate(0));
        if !moves.is_empty() && self.seen.insert(node.key()) {
            let (position, attacks) = (node.position, node.attacker_to_move());
            self.examples.push(Example { position, attacks, depth: below(node, depth), moves });
        }
    }

    /// Goes down one line of a proof, the longer branches more often.
    pub fn walk_proof(&mut self, mut node: Node, mut depth: Distance) -> Option<()> {
        let mut longest = depth;
        loop {
            let Entry { interval, best } = self.entry(&node, depth);
            let mate = interval.mate().filter(|mate| (LEAST_DEPTH..=longest).contains(mate))?;
            let m = if node.attacker_to_move() {
                if !self.seen.contains(&node.key()) {
                    let moves = self.label_moves(&node, depth, Label::NoMate);
                    self.add(&node, depth, moves);
                }
                self.walk_failure(&node, depth);
                best.filter(|m| node.position.legal_moves().contains(m))?
            } else {
                let mut moves = self.label_moves(&node, depth, Label::NoMate);
                moves.retain(|&(_, label)| label != Label::NoMate);
                let weigh = |&(m, label)| match label {
                    Label::Mate(size) => (m, exp(i32::from(size) / 2) - 1.0),
                    _ => (m, 0.0),
                };
                let weighted: Vec<_> = moves.iter().map(weigh).collect();
                self.add(&node, depth, moves);
                pick(self.rng, &weighted)?
            };
            (longest, depth) = (node.depth_below(mate), below(&node, depth));
            node = node.child(m);
        }
    }

    fn effort(&self, node: &Node, depth: Distance) -> Vec<(Move, f32)> {
        self.known.tables.proof_numbers.effort(self.known.key(&node.position), depth, self.salt)
    }

    /// The attacks on which the finder has worked in vain.
    fn failed_attacks(&mut self, node: &Node, depth: Distance) -> Vec<(Move, f32)> {
        let mut tried = self.effort(node, depth);
        tried.retain(|&(m, nodes)| nodes > 0.0 && self.mate(&node.child(m), depth - 1).is_none());
        tried
    }

    /// Follows an attack that took work and failed, and the defence that stood it.
    fn walk_failure(&mut self, node: &Node, depth: Distance) -> Option<()> {
        if self.graph.is_some() || depth <= LEAST_DEPTH {
            return None;
        }
        let tried = self.failed_attacks(node, depth);
        let (node, depth) = (node.child(pick(self.rng, &tried)?), depth - 1);
        let mut defences = self.label_moves(&node, depth, Label::Suspect);
        let mut tried = self.effort(&node, depth);
        tried.retain(|&(m, nodes)| {
            nodes >= TRUSTED_NODES && defences.contains(&(m, Label::Suspect))
        });
        let refutation = pick(self.rng, &tried);
        if let Some(refutation) = refutation {
            defences.retain(|&(_, label)| label != Label::Suspect);
            defences.push((refutation, Label::NoMate));
        }
        self.add(&node, depth, defences);
        let node = node.child(refutation?);
        let attacks = self.failed_attacks(&node, depth).into_iter().take(4);
        self.add(&node, depth, attacks.map(|(m, _)| (m, Label::NoMate)).collect());
        (self.rng.usize(..4) > 0).then(|| self.walk_failure(&node, depth))?
    }
}

/// With no limit, there is none below either.
fn below(node: &Node, depth: Distance) -> Distance {
    if depth == MAX_MATE { depth } else { node.depth_below(depth) }
}
