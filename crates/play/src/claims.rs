//! The draws that the player on move may claim.

use std::fmt;

use deepmate_board::{FIFTY_MOVES, Game, Move};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    FiftyMoves,
    Repetition,
}

impl fmt::Display for Ground {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Ground::FiftyMoves => "the fifty-move rule",
            Ground::Repetition => "threefold repetition",
        })
    }
}

/// A correct claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub ground: Ground,
    /// The move that brings the draw about, unless it is on the board already.
    pub announced: Option<Move>,
}

/// Why a claim is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the position occurs {} and not three times, and the fifty-move counter is {counter} \
         and not {FIFTY_MOVES}",
        if *occurrences == 1 { "once" } else { "twice" }
    )]
    TooEarly { occurrences: usize, counter: u8 },
    #[error("checkmate ends the game first")]
    Checkmate,
}

impl Claim {
    /// Judges a claim on the present position, or on the one after a legal, announced move.
    pub fn judge(game: &Game, announced: Option<Move>) -> Result<Claim, Refusal> {
        let position = announced.map_or(*game.position(), |m| game.position().play(m));
        let key = position.key();
        let earlier = game.positions().iter().filter(|other| other.key() == key).count();
        let occurrences = earlier + usize::from(announced.is_some());
        if position.is_checkmate() {
            Err(Refusal::Checkmate)
        } else if occurrences >= 3 {
            Ok(Claim { ground: Ground::Repetition, announced })
        } else if position.counter() >= FIFTY_MOVES {
            Ok(Claim { ground: Ground::FiftyMoves, announced })
        } else {
            Err(Refusal::TooEarly { occurrences, counter: position.counter() })
        }
    }

    /// A claim on the position, or else with the first of `moves` that allows one.
    pub(crate) fn find(game: &Game, moves: impl Iterator<Item = Move>) -> Option<Claim> {
        let mut ways = std::iter::once(None).chain(moves.map(Some));
        ways.find_map(|announced| Claim::judge(game, announced).ok())
    }
}
