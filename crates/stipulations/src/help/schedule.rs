//! Who moves when, in help and series play.
//!
//! `left` counts the half-moves that are still to be chosen. A forced last move is not among them.

use deepmate_board::{Move, Position};
use deepmate_model::stipulation::{Genre, Stipulation};

use crate::kernels::Ending;

#[derive(Clone, Copy)]
pub struct Schedule(pub Stipulation);

/// The moves that each side has left. The loser is the side that is mated, or stalemated.
#[derive(Clone, Copy)]
pub struct Turn {
    pub is_losers: bool,
    pub winner_moves: u8,
    pub loser_moves: u8,
}

impl Schedule {
    #[inline(always)]
    pub fn ending(self) -> Ending {
        if self.0.ends_by_force() {
            Ending::Force(self.0.aim())
        } else {
            Ending::Reach(self.0.aim())
        }
    }

    #[inline(always)]
    pub fn turn(self, left: u8) -> Turn {
        let (is_losers, winner_moves, loser_moves) = match self.0.genre() {
            Genre::HelpSelf => (left % 2 == 1, left / 2 + 1, left.div_ceil(2)),
            Genre::Series => (false, left, 0),
            Genre::SeriesHelp => (left > 1, 1, left - 1),
            Genre::SeriesSelf => (true, 1, left),
            _ => (left.is_multiple_of(2), left.div_ceil(2), left / 2),
        };
        Turn { is_losers, winner_moves, loser_moves }
    }

    /// The loser's and the winner's.
    #[inline(always)]
    pub fn moves(self, left: u8) -> [u8; 2] {
        let Turn { loser_moves, winner_moves, .. } = self.turn(left);
        [loser_moves, winner_moves]
    }

    /// Whether the side that moves now has the next move too.
    #[inline(always)]
    pub fn moves_again(self, left: u8) -> bool {
        self.0.is_series() && (left > 2 || self.0.genre() != Genre::SeriesHelp)
    }

    /// The position in which the line goes on after a move.
    pub fn play(self, position: &Position, m: Move, left: u8) -> Position {
        if self.moves_again(left) { position.play(m).pass() } else { position.play(m) }
    }

    pub fn full_length(self) -> u8 {
        (self.0.plies() - usize::from(self.0.ends_by_force())) as u8
    }

    /// The lengths that a solution may have, the shortest first.
    pub fn lengths(self) -> Vec<u8> {
        self.lengths_up_to(self.full_length())
    }

    /// The same with the other side to move.
    pub fn set_play_lengths(self) -> Vec<u8> {
        match self.0.genre() {
            Genre::SeriesHelp => vec![1],
            Genre::Series | Genre::SeriesSelf => Vec::new(),
            _ => self.lengths_up_to(self.full_length() - 1),
        }
    }

    fn lengths_up_to(self, most: u8) -> Vec<u8> {
        let begins_alike = |&left: &u8| self.turn(left).is_losers == self.turn(most).is_losers;
        (1..=most).filter(begins_alike).collect()
    }
}
