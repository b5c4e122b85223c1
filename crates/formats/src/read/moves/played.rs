//! Playing the moves of a game, null moves among them.

use deepmate_board::{Game, MoveError};

use super::{MOST_PLIES, at_end_of, take_move, tokens::words};

/// Moves that were played. A [`Game`] has only legal ones, so each null move starts another.
#[derive(Clone, Debug)]
pub struct Played {
    /// Each ends where a null move follows.
    pub earlier: Vec<Game>,
    pub game: Game,
}

/// Where moves cannot be played any further.
#[derive(Clone, Debug)]
pub struct Break {
    pub cause: String,
    /// The moves from there on, as they are written.
    pub rest: String,
}

impl From<Game> for Played {
    fn from(game: Game) -> Played {
        Played { earlier: Vec::new(), game }
    }
}

impl Played {
    pub fn parts(&self) -> impl Iterator<Item = &Game> {
        self.earlier.iter().chain([&self.game])
    }

    /// The half-moves, null moves among them.
    pub fn plies(&self) -> usize {
        self.parts().map(|game| game.moves().len()).sum::<usize>() + self.earlier.len()
    }

    /// Plays as far as the moves are legal. The error is for too many.
    pub(crate) fn play(&mut self, moves: &str) -> Result<Option<Break>, String> {
        let words = words(moves);
        let mut rest = words.as_slice();
        for ply in self.plies().. {
            let (Some(word), position) = (rest.first(), *self.game.position()) else { break };
            if ply == MOST_PLIES {
                return Err(format!("the game is longer than {MOST_PLIES} half-moves"));
            }
            let error = match take_move(&position, rest) {
                Ok((m, after)) => {
                    self.game.push(m);
                    rest = after;
                    continue;
                }
                Err(_) if word.is_null && !position.is_check() => {
                    let number = self.game.move_number();
                    let number = number.saturating_add(position.turn().is_black().into());
                    let next = Game::new(position.pass(), number);
                    self.earlier.push(std::mem::replace(&mut self.game, next));
                    rest = &rest[1..];
                    continue;
                }
                Err(_) if word.is_null => MoveError::Illegal(word.text.into()),
                Err(error) => error,
            };
            let rest = rest.iter().map(|word| word.text).collect::<Vec<_>>().join(" ");
            return Ok(Some(Break { cause: at_end_of(&self.game, &error), rest }));
        }
        Ok(None)
    }

    pub(crate) fn play_all(&mut self, moves: &str) -> Result<(), String> {
        self.play(moves)?.map_or(Ok(()), |broken| Err(broken.cause))
    }
}
