//! The proof writer, the checker and `deepmate verify`.

mod certificates;
mod command;
mod minimax;
mod mutations;
mod refusals;
mod written;

use deepmate_board::{Board, Game, Position, Rules};
use deepmate_formats::write::certificate;
use deepmate_model::{Distance, Problem, Verdict};
use deepmate_search::{Solver, Unlimited};
use fastrand::Rng;

const MORPHY: &str = include_str!("samples/v1-problem.proof");
const SAMPLES: [&str; 3] =
    [MORPHY, include_str!("samples/v1-game.proof"), include_str!("samples/v1-3x3.proof")];

const CERTIFICATES: [&str; 2] =
    [include_str!("samples/v2-only-key.proof"), include_str!("samples/v2-no-mate.proof")];

fn problem(fen: &str, board: Board, rules: Rules, moves: &str) -> Problem {
    let mut game = Game::from(Position::from_fen(fen, board).unwrap());
    for text in moves.split_whitespace() {
        game.push_text(text).unwrap();
    }
    Problem::new(game, rules)
}

/// The length and the proof of the shortest mate within `limit`, by either side.
fn prove(solver: &Solver, problem: &Problem, limit: Distance) -> Option<(Distance, String)> {
    let answer = solver.solve(&Problem { limit: Some(limit), ..problem.clone() }, &Unlimited);
    let mate = answer.mate()?;
    let attacker = problem.mover() ^ (answer.verdict == Verdict::Mated);
    let strategy = solver.strategy(&problem.root(attacker), mate, &Unlimited).unwrap();
    Some((mate, certificate::write(problem, attacker, &strategy).unwrap()))
}

fn random_position(rng: &mut Rng) -> Position {
    let (board, men) = if rng.u8(..4) == 0 { (Board::Mini, 1..4) } else { (Board::Standard, 2..9) };
    let position = Position::random(board, rng.usize(men), &mut |n| rng.usize(..n));
    if board == Board::Standard || rng.bool() {
        return position;
    }
    // The same men on a1 to c3.
    let fen = position.fen();
    let (placement, rest) = fen.split_once(' ').unwrap();
    let narrow = |rank: &str| {
        let (men, gap) = rank.split_at(rank.len() - 1);
        format!("{men}{}", gap.parse::<u8>().unwrap() - 5).replace('0', "")
    };
    let ranks: Vec<String> = placement.split('/').take(3).map(narrow).collect();
    Position::from_fen(&format!("{} {rest}", ranks.join("/")), board).unwrap()
}

fn random_problem(rng: &mut Rng) -> Problem {
    random_game(random_position(rng), rng)
}

/// Half are games near the fifty-move rule, in which the players may have moved to and fro.
fn random_game(position: Position, rng: &mut Rng) -> Problem {
    if rng.bool() {
        return Problem::new(position, Rules::Problem);
    }
    let mut game = Game::from(position.with_counter(if rng.bool() { rng.u8(88..100) } else { 0 }));
    for ply in 0..rng.usize(..9) {
        let moves = game.position().legal_moves();
        let back = ply.checked_sub(2).map(|earlier| game.moves()[earlier]).and_then(|earlier| {
            moves.iter().find(|m| (m.from(), m.to()) == (earlier.to(), earlier.from()))
        });
        let Some(&m) = back.or(rng.choice(moves.iter())) else { break };
        game.push(m);
    }
    Problem::new(game, Rules::Game)
}
