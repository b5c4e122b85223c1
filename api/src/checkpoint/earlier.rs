//! What an earlier run has proven, as an answer that needs no search.

use std::collections::HashMap;

use deepmate_board::{Key, Move};
use deepmate_model::{Answer, Distance, Goal, Interval, NEVER, Node, Problem, Strategy, Verdict};

/// The line of a proof in which the defender holds out longest, if the proof is whole.
pub(super) fn longest_line(root: &Node, proof: &Strategy) -> Option<Vec<Move>> {
    let mut choices = HashMap::new();
    plies_to_mate(root, proof, NEVER, &mut choices)?;
    let (mut node, mut line) = (root.clone(), Vec::new());
    while let Some(&(m, _)) = choices.get(&node.key()) {
        line.push(m);
        node = node.child(m);
    }
    Some(line)
}

/// Notes each node's move and half-moves. The distances must fall, so there is no cycle.
fn plies_to_mate(
    node: &Node,
    proof: &Strategy,
    below: Distance,
    choices: &mut HashMap<Key, (Move, usize)>,
) -> Option<usize> {
    if let Some(&(_, plies)) = choices.get(&node.key()) {
        return Some(plies);
    }
    let mut moves = node.position.legal_moves();
    let mut below = below;
    if node.attacker_to_move() {
        let (attack, distance) = proof.step(node).filter(|step| step.1 < below)?;
        moves.retain(|m| *m == attack);
        below = distance;
    }
    let mut longest = None;
    for m in moves {
        let plies = 1 + plies_to_mate(&node.child(m), proof, below, choices)?;
        longest = longest.filter(|&(_, most)| most >= plies).or(Some((m, plies)));
    }
    choices.extend(longest.map(|choice| (node.key(), choice)));
    let is_mate = !node.attacker_to_move() && node.position.is_checkmate();
    longest.map(|(_, plies)| plies).or(is_mate.then_some(0))
}

/// What a lower bound and the line of a mate, both for any first move and with no limit, say of a
/// problem. They are of the opponent's mate if `is_mated`.
pub(super) fn answer(
    problem: &Problem,
    is_mated: bool,
    at_least: Distance,
    mut line: Vec<Move>,
) -> Option<Answer> {
    let is_allowed =
        |first| problem.first_moves.is_empty() || !is_mated && problem.first_moves.contains(first);
    let length = line.len().div_ceil(2) as Distance;
    let has_mate = line.first().is_some_and(is_allowed) && length <= problem.horizon();
    if !has_mate {
        line.clear();
    }
    let known =
        Interval { at_least: at_least.max(1), at_most: if has_mate { length } else { NEVER } };
    match is_mated {
        true => has_mate.then(|| Answer::new(problem, Interval::NO_MATE, known, line)),
        false => Some(Answer::new(problem, known, Interval::UNKNOWN, line)),
    }
}

/// Whether no search could add to it.
pub(super) fn is_final(problem: &Problem, answer: &Answer) -> bool {
    match problem.goal {
        Goal::Any => answer.mate().is_some(),
        Goal::AllKeys => answer.is_shortest() && answer.verdict == Verdict::Mated,
        _ => answer.is_shortest(),
    }
}

/// All that two answers to one problem say. The nodes are those of the `new` one.
pub(super) fn merged(problem: &Problem, old: &Answer, new: Answer) -> Answer {
    let (is_mated, was_mated) = (new.verdict == Verdict::Mated, old.verdict == Verdict::Mated);
    let interval = match old.interval.merge(new.interval) {
        _ if is_mated && !was_mated => return new,
        _ if was_mated && !is_mated => old.interval,
        merged => merged.unwrap_or(new.interval),
    };
    if interval == new.interval && is_mated == was_mated {
        return new;
    }
    let line = if old.interval.at_most < new.interval.at_most { &old.pv } else { &new.pv };
    let known = answer(problem, was_mated, interval.at_least, line.clone());
    let longer = if line.is_empty() { new.longer.clone() } else { Vec::new() };
    Answer { nodes: new.nodes, longer, analysis: new.analysis.clone(), ..known.unwrap_or(new) }
}
