//! What one side can do around a king's last square, if nothing stands in its way.

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use deepmate_board::{
    Bitboard, Color, File, Position, Rank, Role, Square,
    attacks::{self, between},
};

use super::family::Family;
use deepmate_model::stipulation::Aim;

use crate::{
    kernels::ring,
    routes::{MANY_CAPTURES, Man, Posts, Routes},
};

/// With more moves than this, a side is taken to be able to do anything.
const MOST_MOVES: usize = 15;

/// One side's men and the moves that it has left: all that its part of the bound depends on.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Side {
    leapers: u64,
    diagonal: u64,
    straight: u64,
    /// The bytes are the king, the moves, the pawns' captures, the right to castle, the colour,
    /// and then room for the cache.
    pub rest: u64,
}

type Men = ArrayVec<Man, 64>;

impl Side {
    #[inline(always)]
    pub fn of(position: &Position, color: Color, moves: u8) -> Side {
        let (men, others) = (position.men_of(color), position.men_of(!color));
        let (pawns, knights) = (position.by_role(Role::Pawn), position.by_role(Role::Knight));
        let king =
            if color == position.turn() { position.our_king() } else { position.their_king() };
        let captures =
            (others.count() as u8 - 1).min(MANY_CAPTURES) * u8::from(pawns.intersects(men));
        let may_castle = u8::from(position.may_castle(color));
        Side {
            leapers: ((pawns | knights) & men).0,
            diagonal: ((position.diagonal() | knights) & men).0,
            straight: (position.straight() & men).0,
            rest: u64::from_le_bytes([
                king as u8,
                moves,
                captures,
                may_castle,
                color as u8,
                0,
                0,
                0,
            ]),
        }
    }

    #[inline(always)]
    pub fn hash(&self) -> u64 {
        let sum = self.leapers.wrapping_mul(0xe7ca_430e_92ac_3d43).rotate_left(17)
            ^ self.diagonal.wrapping_mul(0xb4d2_ea16_14da_f467).rotate_left(31)
            ^ self.straight.wrapping_mul(0xedb5_6e5b_9492_9217).rotate_left(47)
            ^ self.rest;
        (sum ^ sum >> 32).wrapping_mul(0xcb21_6f91_e25b_d3ab)
    }

    #[inline(always)]
    pub fn king(&self) -> Square {
        Square::new(self.rest as u32 & 63)
    }

    #[inline(always)]
    pub fn moves(&self) -> u32 {
        u32::from((self.rest >> 8) as u8)
    }

    #[inline(always)]
    pub fn may_castle(&self) -> bool {
        self.rest >> 24 & 1 != 0
    }

    /// All men but the king.
    #[inline(always)]
    pub fn men(&self) -> Bitboard {
        Bitboard(self.leapers | self.diagonal | self.straight)
    }

    #[inline(always)]
    pub fn color(&self) -> Color {
        Color::from_white((self.rest >> 32) as u8 == Color::White as u8)
    }

    #[inline(always)]
    pub(super) fn man(&self, square: Square) -> Man {
        use Role::*;
        let bit = |men: u64| (men >> square as u32 & 1) as usize;
        let code = bit(self.leapers) << 2 | bit(self.straight) << 1 | bit(self.diagonal);
        let role = [King, Bishop, Rook, Queen, Pawn, Knight, King, King][code];
        Man { piece: role.of(self.color()), square, captures: (self.rest >> 16) as u8 }
    }

    /// The men with the king last, and their moves: as they are, and after each castling.
    #[inline(always)]
    fn for_each_start(&self, mut visit: impl FnMut(&[Man], usize)) {
        let mut men = Men::new();
        men.extend(self.men().into_iter().map(|square| self.man(square)));
        men.push(self.man(self.king()));
        visit(&men, self.moves() as usize);
        if !self.may_castle() || self.moves() == 0 {
            return;
        }
        let at = |file| Square::from_coords(file, self.color().backrank());
        for (rook, rook_to, king_to) in [(File::H, File::F, File::G), (File::A, File::D, File::C)] {
            let is_rook = |man: &Man| man.square == at(rook) && man.piece.role == Role::Rook;
            if let Some(index) = men.iter().position(is_rook) {
                let mut men = men.clone();
                men[index].square = at(rook_to);
                men.last_mut().expect("there is a king").square = at(king_to);
                visit(&men, self.moves() as usize - 1);
            }
        }
    }

    /// The sets of flights that may be left after this side's king has walked to `target`, and its
    /// men have blocked what they can.
    #[inline(always)]
    pub fn flights(&self, target: Square) -> Family {
        let mut family = Family::EMPTY;
        self.for_each_start(
            #[inline(always)]
            |men, moves| {
                let Some((king, men)) = men.split_last() else { return };
                if let Some(moves) = moves.checked_sub(king.square.distance(target) as usize) {
                    family |= flights_left(men, moves, target);
                }
            },
        );
        family
    }

    /// The sets of flights that this side can guard around a king on `target`: with check for a
    /// mate, and by its last move.
    #[inline(always)]
    pub fn guards(&self, target: Square, aim: Aim) -> Family {
        let mut family = Family::EMPTY;
        self.for_each_start(
            #[inline(always)]
            |men, moves| {
                family |= match aim {
                    _ if moves > MOST_MOVES => Family::ALL,
                    Aim::Mate => {
                        guards_with_check(men, moves, target, moves < self.moves() as usize)
                    }
                    Aim::Stalemate => {
                        let posts = men.iter().map(|&man| Routes::of(man).posts(target));
                        guards_by_moves(posts, moves)[moves]
                    }
                };
            },
        );
        family
    }
}

#[inline(always)]
fn flights_left(men: &[Man], moves: usize, target: Square) -> Family {
    if moves > MOST_MOVES {
        return Family::ALL;
    }
    let ring = attacks::king_attacks(target);
    let mut by_moves = ArrayVec::<Family, { MOST_MOVES + 1 }>::new();
    by_moves.extend((0..=moves).map(|_| Family::only(ring::byte(target, ring))));
    for &man in men {
        let distances = &Routes::of(man).in_any_role;
        let mut blocks = ArrayVec::<(usize, u32), 8>::new();
        for square in ring {
            let needed = usize::from(distances[square as usize]);
            if needed <= moves {
                blocks.push((needed, ring::byte(target, square.into()).trailing_zeros()));
            }
        }
        for total in (0..=moves).rev() {
            let mut family = by_moves[total];
            for &(needed, index) in &blocks {
                if needed <= total {
                    family |= by_moves[total - needed].taking(index);
                }
            }
            by_moves[total] = family;
        }
    }
    by_moves[moves]
}

/// For each number of moves up to `moves`: the sets that the men can guard together.
#[inline(always)]
fn guards_by_moves<'a>(
    men: impl Iterator<Item = &'a Posts>,
    moves: usize,
) -> ArrayVec<Family, { MOST_MOVES + 1 }> {
    let mut by_moves = ArrayVec::new();
    by_moves.extend((0..=moves).map(|_| Family::only(0)));
    for posts in men {
        for total in (0..=moves).rev() {
            let mut family = by_moves[total];
            if posts.staying != 0 {
                family = family.adding(posts.staying);
            }
            for post in posts.moving.iter().take_while(|post| usize::from(post.moves) <= total) {
                family |= by_moves[total - usize::from(post.moves)].adding(post.guards);
            }
            by_moves[total] = family;
        }
    }
    by_moves
}

#[inline(always)]
fn guards_with_check(men: &[Man], moves: usize, target: Square, has_castled: bool) -> Family {
    let mut posts = ArrayVec::<&Posts, 64>::new();
    posts.extend(men.iter().map(|&man| Routes::of(man).posts(target)));
    let mut family = Family::EMPTY;
    for (index, &man) in men.iter().enumerate() {
        let stays = checks_unmoved(man, men, moves, target, has_castled);
        let nearest = posts[index].checking.first().map(|post| usize::from(post.moves));
        let nearest = if stays { Some(0) } else { nearest };
        let Some(spare) = nearest.and_then(|nearest| moves.checked_sub(nearest)) else { continue };
        let others = posts[..index].iter().chain(&posts[index + 1..]).copied();
        let others = guards_by_moves(others, spare);
        if stays {
            family |= others[moves].adding(posts[index].staying);
        }
        for post in posts[index].checking.iter().take_while(|post| usize::from(post.moves) <= moves)
        {
            let mut held = others[moves - usize::from(post.moves)];
            if post.stands_on != 0 {
                // Next to the king, the checking man needs a guard, which no block can replace.
                held = held.taking(post.stands_on.trailing_zeros());
            }
            family |= held.adding(post.guards | post.stands_on);
        }
    }
    family
}

/// Whether a man may give the mate from where it stands: another must uncover it, unless it is
/// the rook that has just castled.
#[inline(always)]
fn checks_unmoved(man: Man, men: &[Man], moves: usize, target: Square, has_castled: bool) -> bool {
    let is_slider = matches!(man.piece.role, Role::Bishop | Role::Rook | Role::Queen);
    if !is_slider || !attacks::attacks(man.square, man.piece, Bitboard::EMPTY).contains(target) {
        return false;
    }
    let (line, fifth) = (between(man.square, target), man.piece.color.relative_rank(Rank::Fifth));
    let uncovers = |other: &Man| {
        let may_take_en_passant = other.piece.role == Role::Pawn && other.square.rank() == fifth;
        line.contains(other.square) || may_take_en_passant && line.intersects(fifth)
    };
    has_castled || line.any() && (moves > 1 || men.iter().any(uncovers))
}
