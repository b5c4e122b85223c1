//! Games at a fixed number of nodes.

use deepmate_board::{Ending, Game, Move, Position, Rules};
use deepmate_play::{Claim, training::Searcher};

const OPENING_PLIES: usize = 8;
/// A game is given up when both players see a lead of this many centipawns.
const HOPELESS: i32 = 1100;

/// Random moves from the initial position, after which nothing hangs for the side to move.
pub fn opening(random: &mut fastrand::Rng) -> Game {
    loop {
        let mut game = Game::from(Position::initial());
        for _ in 0..OPENING_PLIES + random.usize(..2) {
            if let Some(m) = random.choice(game.position().legal_moves()) {
                game.push(m);
            }
        }
        let position = game.position();
        let moves = position.legal_moves();
        if !moves.is_empty() && moves.iter().all(|&m| !position.is_capture(m)) {
            return game;
        }
    }
}

pub struct Turn {
    pub position: Position,
    pub played: Move,
    /// In centipawns, for the mover.
    pub value: i32,
}

pub struct Record {
    pub turns: Vec<Turn>,
    /// The points of the side that had the first turn.
    pub result: f32,
}

impl Record {
    /// The players take turns, the first one first.
    pub fn play(mut game: Game, players: &mut [Searcher], nodes: u64) -> Record {
        players.iter_mut().for_each(Searcher::clear);
        let mut turns: Vec<Turn> = Vec::new();
        let for_mover = loop {
            match (game.ending(Rules::Game), turns.as_slice()) {
                (Some(Ending::Checkmate), _) => break 0.0,
                (Some(_), _) => break 0.5,
                _ if Claim::judge(&game, None).is_ok() => break 0.5,
                (_, [.., own, other]) if own.value.min(-other.value) >= HOPELESS => break 1.0,
                _ => {}
            }
            let (played, value) = players[turns.len() % players.len()].choose(&game, nodes);
            turns.push(Turn { position: *game.position(), played, value });
            game.push(played);
        };
        let result = if turns.len().is_multiple_of(2) { for_mover } else { 1.0 - for_mover };
        Record { turns, result }
    }
}
