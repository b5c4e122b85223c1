//! The men of a problem, followed one by one through a line.

use deepmate_board::{Color, Position, Role, Square};

use crate::routes::{MANY_CAPTURES, Man};

/// A side with more men has no pictures.
pub const MOST_MEN: usize = 16;

/// A man's role and square, as an index into a table of distances.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place(u16);

impl Place {
    pub const TAKEN: Place = Place(6 * 64);

    #[inline(always)]
    pub fn new(role: Role, square: Square) -> Place {
        Place((role as u16 - 1) * 64 + square as u16)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Not for a man that is taken.
    #[inline(always)]
    pub fn role(self) -> Role {
        Role::ALL[self.index() / 64]
    }

    #[inline(always)]
    pub fn square(self) -> Square {
        Square::new(u32::from(self.0) % 64)
    }

    /// The man on this place, with so many men that he may capture.
    #[inline(always)]
    pub fn man(self, color: Color, prey: u8) -> Man {
        Man {
            piece: self.role().of(color),
            square: self.square(),
            captures: prey.min(MANY_CAPTURES),
        }
    }
}

/// The loser is the side that is stalemated.
pub const LOSER: usize = 0;
pub const WINNER: usize = 1;

/// Each side's men in a fixed order, the king first.
#[derive(Clone, Copy)]
pub struct Men {
    places: [[Place; MOST_MEN]; 2],
    counts: [u8; 2],
    pub loser: Color,
}

/// What a move has done to the men.
#[derive(Clone, Copy)]
pub struct Change {
    pub side: usize,
    /// The man that has moved, and from where; none for castling.
    pub mover: Option<(usize, Place)>,
    /// Of the other side.
    pub taken: Option<usize>,
}

impl Men {
    pub fn of(position: &Position, loser: Color) -> Option<Men> {
        let mut men = Men { places: [[Place::TAKEN; MOST_MEN]; 2], counts: [0; 2], loser };
        for side in [LOSER, WINNER] {
            let (all, kings) = (position.men_of(men.color(side)), position.by_role(Role::King));
            for (man, square) in (all & kings).into_iter().chain(all & !kings).enumerate() {
                *men.places[side].get_mut(man)? = Place::new(position.role_of(square), square);
                men.counts[side] += 1;
            }
        }
        Some(men)
    }

    #[inline(always)]
    pub fn color(&self, side: usize) -> Color {
        self.loser ^ (side == WINNER)
    }

    #[inline(always)]
    pub fn side(&self, side: usize) -> &[Place] {
        &self.places[side][..self.counts[side].into()]
    }

    /// How many men the winner could capture at the start.
    pub fn prey(&self) -> u8 {
        self.counts[LOSER] - 1
    }

    /// Follows the move that leads from one position to the other.
    #[inline(always)]
    pub fn play(&mut self, before: &Position, after: &Position) -> Change {
        let (color, kings) = (before.turn(), after.by_role(Role::King));
        let side = if color == self.loser { LOSER } else { WINNER };
        let taken = (before.them() & !after.men_of(!color)).first();
        let taken = taken.map(|square| self.man_on(1 - side, square));
        if let Some(man) = taken {
            self.places[1 - side][man] = Place::TAKEN;
        }
        let (left, come) = (before.us() & !after.men_of(color), after.men_of(color) & !before.us());
        let mut mover = None;
        for from in left {
            let man = self.man_on(side, from);
            let to = (come & if man == 0 { kings } else { !kings }).first().unwrap_or(from);
            mover = Some((man, self.places[side][man]));
            self.places[side][man] = Place::new(after.role_of(to), to);
        }
        Change { side, mover: mover.filter(|_| !left.more_than_one()), taken }
    }

    #[inline(always)]
    fn man_on(&self, side: usize, square: Square) -> usize {
        let is_there = |&place: &Place| place != Place::TAKEN && place.square() == square;
        self.side(side).iter().position(is_there).expect("every man is followed")
    }
}
