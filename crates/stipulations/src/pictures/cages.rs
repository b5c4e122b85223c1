//! The loser's half of a picture: where his king ends, and how each other man is stopped.

use deepmate_board::{
    Bitboard, Color, Role, Square,
    attacks::{self, between, ray},
    pawn_pushes, reach,
};

use super::men::{MOST_MEN, Men, Place, WINNER};
use crate::routes::{NEVER, Routes};

/// A set of roles, with a bit for each.
pub type Roles = u8;

pub const fn bit(role: Role) -> Roles {
    1 << role as u8
}

/// A man that is not taken ends blocked or pinned.
#[derive(Clone, Copy)]
pub struct Cage {
    pub king: Square,
    /// Of each man that is not taken, but for the king: his square, and the roles he may have there.
    pub ends: [Option<(Square, Roles)>; MOST_MEN],
    /// Of those men and the king.
    pub occupied: Bitboard,
    /// The squares in front of pawns on which the winner must have a man.
    pub blocks: Bitboard,
    pub pinned: Bitboard,
    pub taken: u8,
    /// The men that pawns must capture to reach their files.
    pub captures: u8,
    /// A bit for each man whose fate is still to be chosen.
    open: u16,
    /// The squares that one of those must fill,
    needed: Bitboard,
    /// and those that must stay empty for a pin.
    clear: Bitboard,
    moves: u8,
}

/// What the winner can do at best, on an empty board.
pub struct Winner {
    moves: u8,
    men: u8,
    /// The moves to bring any man to each square,
    blocking: [u8; 64],
    /// and one who moves along diagonals, or along ranks and files.
    pinning: [[u8; 64]; 2],
}

impl Winner {
    pub fn new(men: &Men, moves: u8) -> Winner {
        let routes = men.side(WINNER).iter().map(|it| Routes::of(it.man(!men.loser, men.prey())));
        let routes = Vec::from_iter(routes);
        let nearest = |roles| {
            Square::ALL
                .map(|to| routes.iter().map(|it| it.in_one_of(roles, to)).fold(NEVER, u8::min))
        };
        let pinning = [Role::Bishop, Role::Rook].map(|role| nearest(bit(role) | bit(Role::Queen)));
        Winner { moves, men: routes.len() as u8, blocking: nearest(Roles::MAX), pinning }
    }
}

pub struct Cages<'a, F> {
    color: Color,
    men: &'a [Place],
    routes: Vec<&'static Routes>,
    /// The moves that each man needs to get where he can be taken.
    offering: Vec<u8>,
    start: Bitboard,
    winner: &'a Winner,
    /// Is given each whole cage, and `None` for each step on the way. It ends the listing with `None`.
    visit: F,
}

impl<'a, F: FnMut(Option<&Cage>) -> Option<()>> Cages<'a, F> {
    pub fn new(color: Color, men: &'a [Place], winner: &'a Winner, visit: F) -> Self {
        let routes = Vec::from_iter(men.iter().map(|it| Routes::of(it.man(color, winner.men - 1))));
        let offering = |routes: &&Routes| {
            let squares = (0..64).filter(|&square| winner.blocking[square] <= winner.moves);
            squares.map(|square| routes.in_any_role[square]).fold(NEVER, u8::min)
        };
        let offering = routes.iter().map(offering).collect();
        let start = men.iter().map(|place| place.square()).collect();
        Cages { color, men, routes, offering, start, winner, visit }
    }

    /// Visits the cages that `moves` are enough for, with the king on this square.
    pub fn around(&mut self, king: Square, moves: u8) -> Option<()> {
        let Some(moves) = moves.checked_sub(self.men[0].square().distance(king) as u8) else {
            return Some(());
        };
        let (ends, (blocks, pinned, needed, clear)) = ([None; MOST_MEN], Default::default());
        let (occupied, open) = (king.into(), ((1_u32 << self.men.len()) - 2) as u16);
        let (taken, captures) = (0, 0);
        self.extend(&Cage {
            king,
            ends,
            occupied,
            blocks,
            pinned,
            taken,
            captures,
            open,
            needed,
            clear,
            moves,
        })
    }

    /// Fills a needed square, or else settles the fate of the next man. So no cage comes twice.
    fn extend(&mut self, cage: &Cage) -> Option<()> {
        (self.visit)(None)?;
        let is_short = cage.needed.count() > cage.open.count_ones() as usize
            || (cage.needed & !self.start).count() > cage.moves.into();
        if is_short {
            return Some(());
        } else if cage.open == 0 {
            return (self.visit)(Some(cage));
        } else if let Some(square) = cage.needed.first() {
            let mut open = (1..self.men.len()).filter(|man| cage.open >> man & 1 != 0);
            return open.try_for_each(|man| self.place(cage, man, square));
        }
        let man = cage.open.trailing_zeros() as usize;
        if cage.taken < self.winner.moves
            && let Some(moves) = cage.moves.checked_sub(self.offering[man])
        {
            self.extend(&Cage {
                open: cage.open & !(1 << man),
                taken: cage.taken + 1,
                moves,
                ..*cage
            })?;
        }
        let distances = &self.routes[man].in_any_role;
        let free = !(cage.occupied | cage.blocks | cage.clear);
        let mut near = free.into_iter().filter(|&square| distances[square as usize] <= cage.moves);
        near.try_for_each(|square| self.place(cage, man, square))
    }

    /// Tries each way in which a man may be stopped on a square.
    fn place(&mut self, cage: &Cage, man: usize, square: Square) -> Option<()> {
        if self.routes[man].in_any_role[square as usize] > cage.moves {
            return Some(());
        }
        for role in [Role::Pawn, Role::Knight, Role::Bishop, Role::Rook, Role::Queen] {
            let steps = match role {
                Role::Pawn => pawn_pushes(self.color, square.into()),
                _ => attacks::attacks(square, role.of(self.color), Bitboard::FULL),
            };
            let needed = (cage.needed | steps) & !cage.occupied.with(square);
            if needed.count() < cage.open.count_ones() as usize
                && needed.is_disjoint(cage.blocks | cage.clear)
                && let Some(cage) = self.with(cage, man, square, bit(role))
            {
                self.extend(&Cage { needed, ..cage })?;
            }
            if role == Role::Pawn
                && steps.is_disjoint(cage.occupied | cage.needed | cage.clear)
                && let Some(cage) = self.with(cage, man, square, bit(role))
            {
                self.extend_if_winner_can(&Cage { blocks: cage.blocks | steps, ..cage })?;
            }
        }
        self.pin(cage, man, square)
    }

    /// A man that can move along the line of his pin is not stopped by it.
    fn pin(&mut self, cage: &Cage, man: usize, square: Square) -> Option<()> {
        let (king, way) = (cage.king, between(cage.king, square));
        let roles = match ray(king, square).any() {
            false => 0,
            _ if square.file() == king.file() => bit(Role::Knight) | bit(Role::Bishop),
            _ if square.rank() == king.rank() => {
                bit(Role::Pawn) | bit(Role::Knight) | bit(Role::Bishop)
            }
            _ => bit(Role::Pawn) | bit(Role::Knight) | bit(Role::Rook),
        };
        match self.with(cage, man, square, roles) {
            Some(cage) if way.is_disjoint(cage.occupied | cage.needed | cage.blocks) => {
                let (pinned, clear) = (cage.pinned.with(square), cage.clear | way);
                self.extend_if_winner_can(&Cage { pinned, clear, ..cage })
            }
            _ => Some(()),
        }
    }

    /// The cage with a man on a square in one of these roles, if he can get there.
    fn with(&self, cage: &Cage, man: usize, square: Square, roles: Roles) -> Option<Cage> {
        let moves = cage.moves.checked_sub(self.routes[man].in_one_of(roles, square))?;
        let files = if roles == bit(Role::Pawn) {
            self.men[man].square().file().distance(square.file())
        } else {
            0
        };
        let mut cage = Cage {
            occupied: cage.occupied.with(square),
            captures: cage.captures + files as u8,
            open: cage.open & !(1 << man),
            needed: cage.needed.without(square),
            moves,
            ..*cage
        };
        cage.ends[man] = Some((square, roles));
        (cage.captures < self.winner.men).then_some(cage)
    }

    /// Each block takes a man of its own, and so does each pin.
    fn extend_if_winner_can(&mut self, cage: &Cage) -> Option<()> {
        let Winner { moves, men, blocking, pinning } = self.winner;
        let pin = |pinned: Square| {
            let (squares, slider) = pinning_squares(cage.king, pinned);
            let moves = squares
                .into_iter()
                .map(|square| pinning[usize::from(slider == Role::Rook)][square as usize]);
            u32::from(moves.fold(NEVER, u8::min))
        };
        let blocks = cage.blocks.into_iter().map(|square| u32::from(blocking[square as usize]));
        let needed = blocks.sum::<u32>().max(cage.pinned.into_iter().map(pin).sum());
        let helpers = cage.blocks.count().max(cage.pinned.count() + 1) + usize::from(cage.captures);
        let can = needed <= (*moves).into() && helpers <= (*men).into();
        if can { self.extend(cage) } else { Some(()) }
    }
}

/// From where a man is pinned to his king, and by which role beside a queen.
pub fn pinning_squares(king: Square, pinned: Square) -> (Bitboard, Role) {
    let is_straight = king.file() == pinned.file() || king.rank() == pinned.rank();
    let slider = if is_straight { Role::Rook } else { Role::Bishop };
    (reach(slider, king, Bitboard::EMPTY) & !reach(slider, king, pinned.into()), slider)
}
