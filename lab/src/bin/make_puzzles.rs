//! Writes distinct puzzles of mate in 1 to 3, a third of each, in the layout of the Lichess export.
//! They come from the ends of games between two greedy players.

use std::{
    collections::HashSet,
    io::{self, BufWriter, Write},
};

use anyhow::Result;
use clap::Parser;
use deepmate_board::{Game, Move, Position, Role, Rules};
use deepmate_model::{Distance, Problem, Verdict};
use deepmate_search::{Solver, Unlimited};

const LONGEST_MATE: Distance = 3;
const LONGEST_GAME: usize = 120;
/// How many of the winner's last moves are searched for a mate.
const LAST_MOVES: usize = 8;

#[derive(Parser)]
struct Args {
    #[arg(default_value_t = 100_000)]
    count: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Leave out the solutions, so that there is nothing to audit
    #[arg(long)]
    unsolved: bool,
}

fn main() -> Result<()> {
    let Args { count, seed, unsolved } = Args::parse();
    let (mut rng, solver) = (fastrand::Rng::with_seed(seed), Solver::new(16, 1)?);
    let mut out = BufWriter::new(io::stdout());
    writeln!(out, "PuzzleId,FEN,Moves,Rating,Themes")?;
    let mut seen = HashSet::new();
    let mut stock: [Vec<String>; LONGEST_MATE as usize] = Default::default();
    let share = count.div_ceil(stock.len());
    while stock.iter().any(|rows| rows.len() < share) {
        let Some(mut game) = decisive_game(&mut rng) else { continue };
        game.pop();
        for _ in 0..LAST_MOVES {
            let position = *game.position();
            let Some(blunder) = game.pop() else { break };
            let problem =
                Problem { limit: Some(LONGEST_MATE), ..Problem::new(position, Rules::Problem) };
            let answer = solver.solve(&problem, &Unlimited);
            let Some(mate) = answer.mate().filter(|_| answer.verdict == Verdict::Mate) else {
                break;
            };
            let rows = &mut stock[usize::from(mate) - 1];
            if rows.len() < share && seen.insert(position.key()) {
                let first = position.uci(blunder);
                let line = position.uci_line(if unsolved { &[] } else { &answer.pv }).join(" ");
                let rating = rng.u32(600..2400);
                rows.push(format!("{},{first} {line},{rating},mate mateIn{mate}", game.fen()));
            }
            game.pop();
        }
    }
    let mut rows = stock.concat();
    rng.shuffle(&mut rows);
    for (number, row) in rows.iter().take(count).enumerate() {
        writeln!(out, "p{number:06},{row}")?;
    }
    Ok(out.flush()?)
}

/// A game that ends in mate, if this one does.
fn decisive_game(rng: &mut fastrand::Rng) -> Option<Game> {
    let mut game = Game::from(Position::initial());
    while game.moves().len() < LONGEST_GAME {
        let position = *game.position();
        let best = position
            .legal_moves()
            .into_iter()
            .max_by_key(|&m| appeal(&position, m) + rng.i32(0..150));
        match best {
            Some(m) => game.push(m),
            None => return position.is_check().then_some(game),
        }
    }
    None
}

/// Mates, safe captures and checks appeal most.
fn appeal(position: &Position, m: Move) -> i32 {
    let value = |role| match role {
        Role::Pawn => 100,
        Role::Knight | Role::Bishop => 300,
        Role::Rook => 500,
        Role::Queen | Role::King => 900,
    };
    let next = position.play(m);
    if next.is_check() && next.is_checkmate() {
        return i32::MAX / 2;
    }
    let gain = position.piece_at(m.to()).map(|man| man.role).into_iter().chain(m.promotion());
    let is_attacked = next.pass().their_attackers(m.to(), next.occupied()).any();
    let risk = if is_attacked { value(position.role_of(m.from())) } else { 0 };
    gain.map(value).sum::<i32>() - risk + 60 * i32::from(next.is_check())
}
