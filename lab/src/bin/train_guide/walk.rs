//! Walking a proof, and the failed attacks beside it, for lessons.

use std::collections::{HashMap, HashSet};

use deepmate_board::{Key, Move};
use deepmate_model::{Distance, Method, Node, Task};
use deepmate_search::{Solver, Unlimited, lab};
use fastrand::Rng;

use crate::{
    lesson::{Label, Lesson},
    sampling::pick,
};

/// The leaf kernels answer positions with fewer moves left, so those teach nothing.
const LEAST_DEPTH: Distance = 3;
/// A defence that stood this many nodes of search counts as a refutation.
const TRUSTED_NODES: f32 = 400.0;

pub struct Walker<'a> {
    solver: &'a Solver,
    problem: usize,
    rng: &'a mut Rng,
    sizes: HashMap<Key, f32>,
    taught: HashSet<Key>,
    pub lessons: Vec<Lesson>,
}

impl<'a> Walker<'a> {
    pub fn new(solver: &'a Solver, problem: usize, rng: &'a mut Rng) -> Walker<'a> {
        let (sizes, taught) = (HashMap::new(), HashSet::new());
        Walker { solver, problem, rng, sizes, taught, lessons: Vec::new() }
    }

    /// The size in bits of the proof in the table, if it has a mate within `depth`.
    pub fn size(&mut self, node: &Node, depth: Distance) -> Option<f32> {
        let mut known = self.solver.lookup(node, depth);
        if known.at_most > depth && node.attacker_to_move() {
            known = self
                .solver
                .run(
                    &Task { node: node.clone(), depth: depth.min(1), method: Method::Prove },
                    &Unlimited,
                )
                .interval;
        }
        let mate = known.mate().filter(|&mate| mate <= depth)?;
        if mate < LEAST_DEPTH && node.attacker_to_move() {
            return Some(f32::from(mate) - 1.0);
        }
        if let Some(&size) = self.sizes.get(&node.key()) {
            return Some(size);
        }
        let size = if node.attacker_to_move() {
            let below = lab::best_move(self.solver, node, mate)
                .and_then(|m| self.size(&node.child(m), mate - 1));
            (below.unwrap_or(1.0).exp2() + 2.0).log2()
        } else {
            let moves = node.position.legal_moves();
            let sizes: Vec<f32> =
                moves.iter().map(|&m| self.size(&node.child(m), mate).unwrap_or(1.0)).collect();
            let largest = sizes.iter().copied().fold(0.0, f32::max);
            // Less than the sum, because lines transpose.
            largest
                + 0.7
                    * sizes.iter().map(|size| (size - largest).exp2()).sum::<f32>().max(1.0).log2()
        };
        self.sizes.insert(node.key(), size);
        Some(size)
    }

    /// Every move with the size of its proof, or else with `unproven`.
    fn label_moves(&mut self, node: &Node, depth: Distance, unproven: Label) -> Vec<(Move, Label)> {
        let label = |m| {
            (m, self.size(&node.child(m), node.depth_below(depth)).map_or(unproven, Label::Mate))
        };
        node.position.legal_moves().into_iter().map(label).collect()
    }

    fn teach(&mut self, node: &Node, depth: Distance, mut moves: Vec<(Move, Label)>) {
        // Mates in one are never guessed at.
        moves.retain(|&(_, label)| node.attacker_to_move() || label != Label::Mate(0.0));
        if !moves.is_empty() && self.taught.insert(node.key()) {
            let (position, attacks) = (node.position, node.attacker_to_move());
            self.lessons.push(Lesson {
                problem: self.problem,
                position,
                attacks,
                depth: node.depth_below(depth),
                moves,
            });
        }
    }

    /// Goes down one line of a proof, the larger branches more often.
    pub fn walk_proof(&mut self, mut node: Node, mut depth: Distance) -> Option<()> {
        while self.solver.lookup(&node, depth).mate()? >= LEAST_DEPTH {
            let attacks = node.attacker_to_move();
            let mut moves = self.label_moves(&node, depth, Label::NoMate);
            let m = if attacks {
                self.walk_failure(&node, depth);
                lab::best_move(self.solver, &node, depth)?
            } else {
                moves.retain(|&(_, label)| label != Label::NoMate);
                let weight = |&(m, label)| {
                    (
                        m,
                        if let Label::Mate(size @ 1.5..) = label {
                            (size / 2.0).exp2()
                        } else {
                            0.0
                        },
                    )
                };
                pick(self.rng, &moves.iter().map(weight).collect::<Vec<_>>())?
            };
            self.teach(&node, depth, moves);
            depth = node.depth_below(depth);
            node = node.child(m);
        }
        None
    }

    /// Follows an attack that took work and failed, and the defence that stood it.
    fn walk_failure(&mut self, node: &Node, depth: Distance) -> Option<()> {
        let mut tried = self.solver.effort(node, depth);
        tried.retain(|&(m, _)| self.solver.lookup(&node.child(m), depth).at_most >= depth);
        let attack = pick(self.rng, &tried).filter(|_| depth > LEAST_DEPTH)?;
        let (node, depth) = (node.child(attack), depth - 1);
        let mut defences = self.label_moves(&node, depth, Label::Suspect);
        let mut tried = self.solver.effort(&node, depth);
        tried.retain(|&(m, nodes)| {
            nodes >= TRUSTED_NODES && defences.contains(&(m, Label::Suspect))
        });
        let refutation = pick(self.rng, &tried);
        if let Some(refutation) = refutation {
            defences.retain(|&(_, label)| label != Label::Suspect);
            defences.push((refutation, Label::NoMate));
        }
        self.teach(&node, depth, defences);
        let node = node.child(refutation?);
        let mut attacks = self.solver.effort(&node, depth);
        attacks.retain(|&(m, nodes)| {
            nodes > 0.0 && self.solver.lookup(&node.child(m), depth).at_most >= depth
        });
        attacks.truncate(4);
        self.teach(&node, depth, attacks.iter().map(|&(m, _)| (m, Label::NoMate)).collect());
        (self.rng.usize(..3) > 0).then(|| self.walk_failure(&node, depth))?
    }
}
