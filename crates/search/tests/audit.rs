//! The audit against a table-free minimax.

use deepmate_board::{Board, Move, Position, Rules};
use deepmate_model::{
    Distance, Interval, Node, Problem,
    audit::{Audited, Judgement},
};
use deepmate_search::{Solver, Unlimited};

fn mates_within(node: &Node, depth: Distance) -> bool {
    let moves = node.position.legal_moves();
    if node.attacker_to_move() {
        !node.is_drawn()
            && depth > 0
            && moves.iter().any(|&m| mates_within(&node.child(m), depth - 1))
    } else if moves.is_empty() {
        node.position.is_check()
    } else {
        !node.is_drawn() && moves.iter().all(|&m| mates_within(&node.child(m), depth))
    }
}

#[test]
fn a_random_key_is_judged_as_minimax_judges_it() {
    let (mut rng, solver) = (fastrand::Rng::with_seed(3), Solver::new(4, 1).unwrap());
    let mut seen = [0; 3];
    for round in 0..1200 {
        let (board, limit) = if round % 20 == 0 { (Board::Standard, 2) } else { (Board::Mini, 4) };
        let position =
            Position::random(board, 3, &mut |n| rng.usize(..n)).with_counter(rng.u8(88..100));
        let rules = rng.choice([Rules::Problem, Rules::Game]).unwrap();
        let problem = Problem { limit: Some(limit), ..Problem::new(position, rules) };
        let root = problem.root(position.turn());
        let moves = position.legal_moves();
        let Some(&played) = rng.choice(&moves) else { continue };
        let shortest = (1..=limit).find(|&depth| mates_within(&root, depth));
        let mut found = Audited::open(&position, position.turn(), &[played]);
        solver.audit(&problem, Interval::UNKNOWN, &mut found, &Unlimited);
        let (mate, is_quickest, other) = match found.plies[0].judgement {
            Judgement::Quickest { mate, rival } => (mate, true, rival),
            Judgement::NotQuickest { mate, better } => (mate, false, Some(better)),
            ref other => {
                assert_eq!((other, shortest), (&Judgement::NoMate { within: limit }, None));
                continue;
            }
        };
        let mates = |m: &Move| mates_within(&root.child(*m), mate - 1);
        assert_eq!((Some(mate), is_quickest), (shortest, mates(&played)), "{position:?}");
        let others: Vec<_> = moves.iter().copied().filter(|&m| m != played).filter(mates).collect();
        assert!(other.map_or(others.is_empty(), |m| others.contains(&m)), "{position:?}");
        seen[usize::from(is_quickest)] += 1;
        seen[2] += usize::from(mate == 4);
    }
    assert!(seen.iter().all(|&count| count >= 3), "{seen:?}");
}
