//! Solving problems, and walking their proofs and the refutations beside them for lessons.

use std::{
    collections::{HashMap, HashSet},
    fs::OpenOptions,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::Result;
use deepmate_board::{Board, Key, Move, Position, Role, Square, attacks::king_attacks};
use deepmate_lab::suite::KnownMate;
use deepmate_model::{Distance, MAX_MATE, Method, Node, Task};
use deepmate_search::{
    NodeLimit, Solver, Unlimited,
    lab::{self, OPEN_DEPTH, Settings},
};
use fastrand::Rng;

use crate::lesson::{Label, Lesson};

/// The leaf kernels answer positions with fewer moves left, so those teach nothing.
const LEAST_DEPTH: Distance = 3;
/// A defence that stood this many nodes of search counts as a refutation.
const TRUSTED_NODES: f32 = 400.0;

pub fn harvest(
    suite: &[KnownMate],
    settings: &Settings,
    nodes: u64,
    variations: usize,
    rng: &mut Rng,
    file: &Path,
) -> Result<()> {
    let mut out = BufWriter::new(OpenOptions::new().create(true).append(true).open(file)?);
    let mut solver = Solver::new((nodes as usize >> 15).max(8), 1)?;
    lab::tune(&mut solver, settings.clone());
    let (mut solved, mut varied) = (0, 0);
    for (problem, known) in suite.iter().enumerate() {
        let mut study = |known: &KnownMate, nodes, rng: &mut Rng| -> Result<Option<u64>> {
            solver.clear();
            let task = Task { node: known.root(), depth: known.mate, method: Method::Find };
            let outcome = solver.run(&task, &NodeLimit(nodes));
            if outcome.interval.at_most > known.mate {
                return Ok(None);
            }
            let mut walker = Walker {
                solver: &solver,
                problem,
                rng,
                sizes: HashMap::new(),
                taught: HashSet::new(),
                lessons: Vec::new(),
            };
            // What was hard teaches more.
            for _ in 0..(outcome.nodes / 500 + 4).ilog2() {
                walker.walk_proof(
                    task.node.clone(),
                    if known.mate > OPEN_DEPTH { MAX_MATE } else { outcome.interval.at_most },
                );
            }
            walker.lessons.iter().try_for_each(|lesson| writeln!(out, "{lesson}"))?;
            Ok(Some(outcome.nodes))
        };
        let Some(cost) = study(known, nodes, rng)? else { continue };
        solved += 1;
        for _ in 0..variations {
            let mate = if rng.usize(..3) == 0 { MAX_MATE } else { known.mate + rng.u16(..4) };
            let variation = KnownMate { position: vary(&known.position, rng), mate, ..*known };
            varied += usize::from(
                study(&variation, (nodes / 16).max(cost).min(nodes / 4), rng)?.is_some(),
            );
        }
    }
    eprintln!(
        "within {nodes} nodes: {solved} of {} problems, and {varied} variations",
        suite.len()
    );
    Ok(out.flush()?)
}

/// The position with one man moved a step, removed or added.
fn vary(position: &Position, rng: &mut Rng) -> Position {
    loop {
        let mut men: Vec<_> = position
            .occupied()
            .into_iter()
            .filter_map(|square| Some((square, position.piece_at(square)?)))
            .collect();
        let chosen = rng.usize(..men.len());
        let mut empty = |squares| {
            rng.choice((!position.occupied() & squares).into_iter().collect::<Vec<Square>>())
        };
        let (step, anywhere) =
            (empty(king_attacks(men[chosen].0)), empty(Board::Standard.squares()));
        match (rng.usize(..4), step, anywhere) {
            (0, _, Some(square)) => men.push((
                square,
                Role::ALL[rng.usize(..7).saturating_sub(3)].of(men[chosen].1.color),
            )),
            (1, ..) | (_, None, _) => drop(men.swap_remove(chosen)),
            (_, Some(square), _) => men[chosen].0 = square,
        }
        if let Ok(varied) = Position::from_men(&men, position.turn(), Board::Standard) {
            return varied;
        }
    }
}

struct Walker<'a> {
    solver: &'a Solver,
    problem: usize,
    rng: &'a mut Rng,
    sizes: HashMap<Key, f32>,
    taught: HashSet<Key>,
    lessons: Vec<Lesson>,
}

impl Walker<'_> {
    /// The size in bits of the proof in the table, if it has a mate within `depth`.
    fn size(&mut self, node: &Node, depth: Distance) -> Option<f32> {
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

    fn pick(&mut self, weighted: &[(Move, f32)]) -> Option<Move> {
        let mut left = self.rng.f32() * weighted.iter().map(|(_, weight)| weight).sum::<f32>();
        let is_reached = |&&(_, weight): &&(Move, f32)| {
            left -= weight;
            weight > 0.0 && left <= 0.0
        };
        weighted.iter().find(is_reached).map(|&(m, _)| m)
    }

    /// Goes down one line of a proof, the larger branches more often.
    fn walk_proof(&mut self, mut node: Node, mut depth: Distance) -> Option<()> {
        while self.solver.lookup(&node, depth).mate()? >= LEAST_DEPTH {
            let attacks = node.attacker_to_move();
            let mut moves = self.label_moves(&node, depth, Label::NoMate);
            let m = if attacks {
                self.walk_failure(&node, depth);
                lab::best_move(self.solver, &node, depth)?
            } else {
                moves.retain(|&(_, label)| label != Label::NoMate);
                let weight = |&(m, label)| {
                    (m, if let Label::Mate(size @ 1.5..) = label { size.exp2() } else { 0.0 })
                };
                self.pick(&moves.iter().map(weight).collect::<Vec<_>>())?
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
        let attack = self.pick(&tried).filter(|_| depth > LEAST_DEPTH)?;
        let (node, depth) = (node.child(attack), depth - 1);
        let mut defences = self.label_moves(&node, depth, Label::Suspect);
        let mut tried = self.solver.effort(&node, depth);
        tried.retain(|&(m, nodes)| {
            nodes >= TRUSTED_NODES && defences.contains(&(m, Label::Suspect))
        });
        let refutation = self.pick(&tried);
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
        self.rng.bool().then(|| self.walk_failure(&node, depth))?
    }
}
