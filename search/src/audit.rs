//! Judging the solution that comes with a puzzle.

use deepmate_board::Move;
use deepmate_model::{
    Distance, Interval, MAX_MATE, Node,
    audit::{Audit, Finding, Ply},
};

use crate::{control::Control, solver::Solver};

/// Judges each of the attacker's moves in `solution`, a legal line from `root`. `known` is true of
/// the root; mates are sought as far as its `at_most`, or `limit`, or as the line is long.
pub fn audit(
    solver: &Solver,
    root: &Node,
    known: Interval,
    limit: Option<Distance>,
    solution: &[Move],
    control: &dyn Control,
) -> Audit {
    let mut node = root.clone();
    let mut horizon = known.mate().or(limit).unwrap_or(0);
    let mut plies = Vec::with_capacity(solution.len());
    for (index, &played) in solution.iter().enumerate() {
        let finding = if node.attacker_to_move() {
            let left = (solution.len() - index).div_ceil(2).min(MAX_MATE.into()) as Distance;
            let exact = known.mate().filter(|_| index == 0 && known.is_exact());
            judge(solver, &node, played, horizon.max(left), exact, control).unwrap_or(Finding::Open)
        } else {
            Finding::Defence
        };
        horizon = node.depth_below(horizon);
        node = node.child(played);
        plies.push(Ply { played, finding });
    }
    let is_mate = !node.attacker_to_move() && node.position.is_checkmate();
    Audit { plies, illegal: None, ends_early: solution.len() > 1 && !is_mate }
}

/// `None` if stopped.
fn judge(
    solver: &Solver,
    node: &Node,
    played: Move,
    within: Distance,
    exact: Option<Distance>,
    control: &dyn Control,
) -> Option<Finding> {
    let mates_at_once = |m: Move| node.position.play(m).is_checkmate();
    let mate = match exact {
        Some(mate) => mate,
        None if !node.is_drawn() && mates_at_once(played) => 1,
        None => solver.distance(node, within, control)?.at_most,
    };
    if mate > within {
        return Some(Finding::NoMate { within });
    }
    let mut quickest = Vec::new();
    for m in node.position.legal_moves() {
        let is_quickest = if mate == 1 {
            mates_at_once(m)
        } else {
            solver.distance(&node.child(m), mate - 1, control)?.at_most < mate
        };
        quickest.extend(is_quickest.then_some(m));
    }
    Some(if quickest.contains(&played) {
        quickest.retain(|&m| m != played);
        Finding::Quickest { mate, rivals: quickest }
    } else {
        Finding::NotQuickest { mate, better: quickest }
    })
}
