//! Examples on the work that each defence leaves, from random lines through the prover's tree.

use anyhow::Result;
use cpu_time::ThreadTime;
use deepmate_board::Move;
use deepmate_lab::suite::KnownMate;
use deepmate_model::{
    Distance, Method, Node, Task,
    example::{Example, Label},
};
use deepmate_search::{
    NodeLimit, Solver,
    lab::{self, Settings, pick},
};
use fastrand::Rng;

use crate::examples::Examples;

/// For each depth: the chance that a line gives an example there, and how many of the likeliest
/// defences it tries. Deep examples cost more.
const DEPTHS: [(Distance, f32, usize); 4] =
    [(3, 1.0, 14), (4, 0.3, 10), (5, 0.04, 7), (6, 0.004, 6)];
/// So many of the other defences are tried too, so that the network also learns what is bad.
const OTHERS: usize = 2;
/// A defence is given up at this many times the nodes of the best so far.
const PATIENCE: u64 = 3;
const MOST_NODES: u64 = 2_000_000;
const LONGEST_LINE: Distance = 9;

pub fn collect(
    suite: &[KnownMate],
    settings: &Settings,
    lines: usize,
    examples: &mut Examples,
    rng: &mut Rng,
) -> Result<()> {
    let mut solver = Solver::new(1, 1)?;
    lab::tune(&mut solver, settings.clone());
    for _ in 0..lines {
        let problem = rng.usize(..suite.len());
        let (mut node, mut new) = (suite[problem].root(), Vec::new());
        let first = suite[problem].mate.saturating_sub(2).min(rng.u16(4..=LONGEST_LINE));
        for depth in (DEPTHS[0].0..=first).rev() {
            if node.attacker_to_move() {
                let Some(attack) = draw_attack(&solver, &node, depth, rng) else { break };
                node = node.child(attack);
            }
            let mut defences = solver.defences(&node, depth);
            let Some(&likeliest) = defences.first() else { break };
            if let Some(&(_, chance, most)) = DEPTHS.iter().find(|row| row.0 == depth)
                && defences.len() > 1
                && rng.f32() < chance
            {
                defences.get_mut(most..).into_iter().for_each(|others| rng.shuffle(others));
                defences.truncate(most + OTHERS);
                let moves = time_defences(&mut solver, &node, depth, &defences);
                if moves.iter().any(|(_, label)| matches!(label, Label::Refutes(_))) {
                    let position = node.position;
                    new.push(Example { position, attacks: false, depth, moves });
                }
            }
            node = node.child(likeliest);
        }
        examples.add(problem, new)?;
    }
    Ok(())
}

/// Most of the prover's time goes below the attacks that keep many moves.
fn draw_attack(solver: &Solver, node: &Node, depth: Distance, rng: &mut Rng) -> Option<Move> {
    let weigh = |m| {
        let child = node.child(m);
        let defence = *solver.defences(&child, depth).first()?;
        Some((m, (child.position.play(defence).legal_moves().len() as f32).powi(2)))
    };
    let attacks = rng.choose_multiple(node.position.legal_moves(), 3);
    pick(rng, &attacks.into_iter().filter_map(weigh).collect::<Vec<_>>())
}

/// In time, not in nodes: those that the sieve dismisses cost next to nothing.
fn time_defences(
    solver: &mut Solver,
    node: &Node,
    depth: Distance,
    defences: &[Move],
) -> Vec<(Move, Label)> {
    let mut limit = MOST_NODES;
    let label = |&m| {
        // Shallow defences share too few positions to flatter each other.
        if depth > DEPTHS[0].0 {
            solver.clear();
        }
        let (task, start) =
            (Task { node: node.child(m), depth, method: Method::Prove }, ThreadTime::now());
        let outcome = solver.run(&task, &NodeLimit(limit));
        let bits = ((start.elapsed().as_secs_f32() * 1e6).log2() * 256.0) as i16;
        match outcome.interval.decides(depth) {
            Some(true) => (m, Label::Mate(bits)),
            Some(false) => {
                limit = limit.min(PATIENCE * outcome.nodes);
                (m, Label::Refutes(bits))
            }
            None => (m, Label::Refutes(bits + 256)),
        }
    };
    defences.iter().map(label).collect()
}
