//! The shape of the prover's tree, from random samples of it (Knuth's estimate, on many lines at once).
//! It only forecasts: no bound rests on it.

use deepmate_model::{Distance, Method, Node, Task, forecast::Branching};

use crate::{control::Unlimited, solver::Solver};

/// The positions that stand for each level of the tree.
const SAMPLES: usize = 256;
/// The tree's shape below this level is taken to stay the same.
const MOST_LEVELS: Distance = 32;
/// The defences are in the prover's order for this depth,
const ORDER_DEPTH: Distance = 5;
/// and the first that is not mated within this one is taken to refute.
const TRIED_DEPTH: Distance = 2;

/// Of the tree that rules out a mate within `depth`. It takes a few milliseconds, and is the same on every call.
pub fn sample_branching(root: &Node, depth: Distance) -> Branching {
    let Ok(solver) = Solver::new(1, 1) else { return Branching::default() };
    let mut random = fastrand::Rng::with_seed(1);
    let first = if root.attacker_to_move() { Some(root.clone()) } else { defended(&solver, root) };
    let mut level = Vec::from_iter(first);
    let descend = |_| {
        let attacks = level
            .iter()
            .flat_map(|node| node.position.legal_moves().into_iter().map(move |m| (node, m)));
        let mut attacks = Vec::from_iter(attacks);
        let each = attacks.len() as f64 / level.len().max(1) as f64;
        random.shuffle(&mut attacks);
        attacks.truncate(SAMPLES);
        let next = Vec::from_iter(
            attacks.iter().filter_map(|&(node, m)| defended(&solver, &node.child(m))),
        );
        let branching = each * next.len() as f64 / attacks.len().max(1) as f64;
        level = next;
        branching
    };
    Branching((0..depth.min(MOST_LEVELS)).map(descend).collect())
}

/// The node after the defence that the prover is likely to keep. `None` if the line ends here.
fn defended(solver: &Solver, node: &Node) -> Option<Node> {
    let is_open = |node: &Node| !node.at_a_glance().is_exact();
    let holds = |child: &Node| {
        let task = Task { node: child.clone(), depth: TRIED_DEPTH, method: Method::Prove };
        solver.run(&task, &Unlimited).interval.mate().is_none()
    };
    let defences = is_open(node).then(|| solver.defences(node, ORDER_DEPTH))?;
    defences.into_iter().map(|m| node.child(m)).find(holds).filter(is_open)
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Board, Position, Rules};

    use super::*;

    fn sample(fen: &str) -> Vec<f64> {
        let position = Position::from_fen(fen, Board::Standard).unwrap();
        sample_branching(&Node::root(&position.into(), Rules::Problem, position.turn()), 4).0
    }

    #[test]
    fn each_attack_counts_once_unless_its_line_ends() {
        assert_eq!(sample("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")[0], 20.0);
        // After each of the king's moves, the last pawn is taken.
        assert_eq!(sample("8/8/8/8/k7/P7/8/7K w - - 0 1"), [0.0; 4]);
    }
}
