//! A position in five words.

use shakmaty::{Bitboard, Color, Square};

use crate::{geometry::Board, position::Position};

/// All that makes two positions the same under the laws of chess. It leaves out the counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packed(pub [u64; 5]);

impl Position {
    #[inline(always)]
    pub fn packed(&self) -> Packed {
        let rest = u64::from_le_bytes([
            self.our_king as u8,
            self.their_king as u8,
            self.turn as u8,
            self.castling,
            self.en_passant.map_or(64, |square| square as u8),
            self.board as u8,
            0,
            0,
        ]);
        // Three words tell the five roles apart; the kings are in `rest`.
        let (leapers, diagonal) = (self.pawns | self.knights, self.diagonal | self.knights);
        Packed([leapers.0, diagonal.0, self.straight.0, self.us.0, rest])
    }
}

impl Packed {
    /// The position, with its counter at zero.
    #[inline(always)]
    pub fn unpack(&self) -> Position {
        let [leapers, diagonal, straight, us, rest] = self.0.map(Bitboard);
        let [our_king, their_king, turn, castling, en_passant, board, ..] = rest.0.to_le_bytes();
        let square = |index: u8| Square::new(u32::from(index % 64));
        Position {
            pawns: leapers & !diagonal,
            knights: leapers & diagonal,
            diagonal: diagonal & !leapers,
            straight,
            us,
            them: (leapers | diagonal | straight | square(their_king)) & !us,
            our_king: square(our_king),
            their_king: square(their_king),
            turn: Color::from_white(turn == Color::White as u8),
            castling,
            en_passant: (en_passant < 64).then(|| square(en_passant)),
            counter: 0,
            board: if board == Board::Mini as u8 { Board::Mini } else { Board::Standard },
            renamed: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_position_of_a_random_game_comes_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut position = Position::initial();
            for _ in 0..120 {
                assert_eq!(position.packed().unpack(), position.with_counter(0));
                let Some(m) = rng.choice(position.legal_moves()) else { break };
                position = position.play(m);
            }
        }
    }
}
