//! The last move of a problem. A sieve passes the few moves that might do, and these are played.

pub mod ring;
mod sieve;
mod spare_moves;

use deepmate_board::{
    Bitboard, Checks, Geometry, Move, MoveList, Position, attacks::king_attacks, hot,
};

use deepmate_model::stipulation::Aim;
use sieve::{MATE, SELFMATE, STALEMATE, sieve};

#[inline(always)]
pub fn generate<G: Geometry>(position: &Position, moves: &mut MoveList) {
    hot!(G, { position.generate_on::<G>(moves) })
}

#[inline(always)]
pub fn count_moves<G: Geometry>(position: &Position) -> usize {
    hot!(G, {
        let mut count = 0;
        position.generate_on::<G>(&mut count);
        count
    })
}

/// Whether the side to move is mated, or stalemated.
#[inline(always)]
pub fn is_reached<G: Geometry>(position: &Position, aim: Aim) -> bool {
    position.is_check() == (aim == Aim::Mate) && has_no_move::<G>(position)
}

#[inline(always)]
fn king_moves<G: Geometry>(position: &Position, attacked: Bitboard) -> Bitboard {
    king_attacks(position.our_king()) & G::BOARD.squares() & !position.us() & !attacked
}

#[inline(always)]
fn has_no_move<G: Geometry>(position: &Position) -> bool {
    hot!(G, {
        let attacked = position.their_attacks();
        if king_moves::<G>(position, attacked).any() {
            return false;
        }
        let mut count = 0;
        position.generate_given_on::<G>(attacked, &mut count);
        count == 0
    })
}

/// Whether the side to move has a move, and each of its moves reaches the aim.
#[inline(always)]
pub fn is_forced<G: Geometry>(position: &Position, aim: Aim) -> bool {
    hot!(G, {
        let mut moves = MoveList::new();
        let attacked = position.their_attacks();
        let batteries = position.shields(position.their_king(), position.us());
        if aim == Aim::Mate
            && king_moves::<G>(position, attacked).any()
            && !batteries.contains(position.our_king())
        {
            return false;
        }
        position.generate_given_on::<G>(attacked, &mut moves);
        if aim == Aim::Mate {
            let checks = Checks::of(position);
            for &m in &moves {
                if !(checks.given_by(position, m) | batteries.contains(m.from()) | !m.is_normal()) {
                    return false;
                }
            }
        }
        for &m in &moves {
            if !is_reached::<G>(&position.play_on::<G>(m), aim) {
                return false;
            }
        }
        !moves.is_empty()
    })
}

/// How a problem ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With a move that reaches the aim.
    Reach(Aim),
    /// With a move that forces the other side to.
    Force(Aim),
}

impl Ending {
    /// Whether the side to move has such a move.
    #[inline(always)]
    pub fn is_possible<G: Geometry>(self, position: &Position) -> bool {
        self.find::<G>(position, None)
    }

    /// With a list, it adds every such move to it.
    #[inline(always)]
    pub fn find<G: Geometry>(self, position: &Position, mut all: Option<&mut MoveList>) -> bool {
        hot!(G, {
            let mut candidates = MoveList::new();
            match self {
                Ending::Reach(Aim::Mate) => sieve::<G, MATE>(position, &mut candidates),
                Ending::Reach(Aim::Stalemate) => sieve::<G, STALEMATE>(position, &mut candidates),
                Ending::Force(Aim::Mate) => sieve::<G, SELFMATE>(position, &mut candidates),
                Ending::Force(Aim::Stalemate) => generate::<G>(position, &mut candidates),
            }
            let mut is_found = false;
            for &m in &candidates {
                let next = position.play_on::<G>(m);
                let succeeds = match self {
                    Ending::Reach(aim) => is_reached::<G>(&next, aim),
                    Ending::Force(aim) => is_forced::<G>(&next, aim),
                };
                if succeeds && !next.pass().is_check() {
                    let Some(all) = &mut all else { return true };
                    all.push(m);
                    is_found = true;
                }
            }
            is_found
        })
    }
}

/// In the order of their squares, which keeps each man's moves together.
pub fn order(m: Move) -> impl Ord {
    (m.from(), m.to(), m.to_bits())
}

pub fn sorted_moves(position: &Position) -> Vec<Move> {
    let mut moves = position.legal_moves().to_vec();
    moves.sort_by_key(|&m| order(m));
    moves
}
