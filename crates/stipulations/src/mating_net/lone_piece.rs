//! A finer bound for a mate by king and one minor piece. With no pin and no double check, a man
//! that blocks a flight must not be able to take the checking piece or to interpose, which rules
//! out most rooks and queens.
//!
//! Here a [`Family`] holds mating pictures in place of sets of flights: the square of the checking
//! piece, and that of its king.

use std::sync::OnceLock;

use arrayvec::ArrayVec;
use deepmate_board::{
    Bitboard, Color, Position, Role, Square,
    attacks::{attacks, between, king_attacks},
    pawn_pushes,
};

use super::{Family, Side};
use crate::routes::Routes;

/// With more men, the ways to place them take longer than they save.
const MOST_BLOCKERS: usize = 6;

/// The winner's only man beside his king.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LonePiece(Role);

/// A flight, and a bit for each role that may block it.
type Block = (Square, u8);

struct Picture {
    checker: Square,
    /// `None` for anywhere that it guards no flight.
    king: Option<Square>,
}

struct Pictures {
    all: Vec<Picture>,
    /// The pictures that need the same blocks, those with the fewest first.
    by_blocks: Vec<(ArrayVec<Block, 8>, Family)>,
}

static PICTURES: [OnceLock<Pictures>; 4 * 64] = [const { OnceLock::new() }; 4 * 64];

impl LonePiece {
    #[inline(always)]
    pub fn of(position: &Position, winner: Color) -> Option<LonePiece> {
        let men =
            position.men_of(winner).without(position.our_king()).without(position.their_king());
        let role = position.role_of(men.single_square()?);
        let is_simple =
            position.occupied().count() <= 3 + MOST_BLOCKERS && !position.may_castle(!winner);
        (is_simple && matches!(role, Role::Knight | Role::Bishop)).then_some(LonePiece(role))
    }

    pub fn is_bishop(self) -> bool {
        self.0 == Role::Bishop
    }

    #[inline(always)]
    fn pictures(self, winner: Color, target: Square) -> &'static Pictures {
        let index = (2 * usize::from(self.is_bishop()) + winner as usize) * 64 + target as usize;
        PICTURES[index].get_or_init(|| Pictures::new(self.0, winner, target))
    }

    /// The pictures that the winner's men can reach, with a last move that checks.
    #[inline(always)]
    pub fn reached(self, side: &Side, target: Square) -> Family {
        let mut family = Family::EMPTY;
        let Some(home) = side.men().first() else { return family };
        let routes = Routes::of(side.man(home));
        for (index, picture) in self.pictures(side.color(), target).all.iter().enumerate() {
            let walk = |from: Square| picture.king.map_or(0, |king| from.distance(king));
            let mut moves = u32::from(routes.in_any_role[picture.checker as usize]);
            if moves == 0 {
                // The piece leaves and comes back, or the king uncovers it.
                let screens = between(home, target) & !king_attacks(target);
                let by_way_of = |screen| side.king().distance(screen) + walk(screen).max(1);
                moves = screens.into_iter().map(by_way_of).fold(2 + walk(side.king()), u32::min);
            } else {
                moves += walk(side.king());
            }
            if moves <= side.moves() {
                family |= Family::only(index as u8);
            }
        }
        family
    }

    /// The pictures whose flights the loser's men can block, after his king has walked to `target`.
    #[inline(always)]
    pub fn blocked(self, side: &Side, target: Square) -> Family {
        let mut family = Family::EMPTY;
        let Some(moves) = side.moves().checked_sub(side.king().distance(target)) else {
            return family;
        };
        let mut men = ArrayVec::<&Routes, MOST_BLOCKERS>::new();
        men.extend(side.men().into_iter().map(|square| Routes::of(side.man(square))));
        let by_blocks = &self.pictures(!side.color(), target).by_blocks;
        for (blocks, pictures) in by_blocks.iter().take_while(|it| it.0.len() <= men.len()) {
            if can_block(blocks, &men, 0, moves) {
                family |= *pictures;
            }
        }
        family
    }
}

/// `used` has a bit for each man that blocks another flight.
fn can_block(blocks: &[Block], men: &[&Routes], used: u32, moves: u32) -> bool {
    let Some((&(square, roles), others)) = blocks.split_first() else { return true };
    men.iter().enumerate().filter(|(index, _)| used >> index & 1 == 0).any(|(index, man)| {
        let left = moves.checked_sub(man.in_one_of(roles, square).into());
        left.is_some_and(|left| can_block(others, men, used | 1 << index, left))
    })
}

impl Pictures {
    #[cold]
    fn new(role: Role, winner: Color, target: Square) -> Pictures {
        let mut pictures = Pictures { all: Vec::new(), by_blocks: Vec::new() };
        let near = Square::ALL.into_iter().filter(|square| square.distance(target) == 2);
        for checker in attacks(target, role.of(winner), Bitboard::EMPTY) {
            for king in near.clone().map(Some).chain([None]) {
                let picture = Picture { checker, king };
                let Some(blocks) = picture.blocks(role, winner, target) else { continue };
                // There are at most 13 checks and 17 places for the king.
                let bit = Family::only(pictures.all.len() as u8);
                match pictures.by_blocks.iter_mut().find(|(known, _)| *known == blocks) {
                    Some((_, family)) => *family |= bit,
                    None => pictures.by_blocks.push((blocks, bit)),
                }
                pictures.all.push(picture);
            }
        }
        pictures.by_blocks.sort_by_key(|(blocks, _)| blocks.len());
        pictures
    }
}

impl Picture {
    /// `None` if it can be no mate. Only single steps and leaps count as defences, since no other
    /// man can stand in their way.
    fn blocks(&self, role: Role, winner: Color, target: Square) -> Option<ArrayVec<Block, 8>> {
        let (screens, king) = (between(self.checker, target), Bitboard::from_iter(self.king));
        let guarded = attacks(self.checker, role.of(winner), Bitboard::EMPTY)
            | self.king.map_or(Bitboard::EMPTY, king_attacks);
        let flights = king_attacks(target) & !guarded;
        if flights.contains(self.checker) || screens.with(self.checker).intersects(king) {
            return None;
        }
        let block = |square: Square| {
            let is_harmless = |&role: &Role| {
                let captures = attacks(square, role.of(!winner), Bitboard::FULL);
                let steps =
                    if role == Role::Pawn { pawn_pushes(!winner, square.into()) } else { captures };
                role != Role::King
                    && !captures.intersects(king.with(self.checker))
                    && !steps.intersects(screens)
            };
            (square, Role::ALL.into_iter().filter(is_harmless).map(|role| 1 << role as u8).sum())
        };
        Some(flights.into_iter().map(block).collect())
    }
}
