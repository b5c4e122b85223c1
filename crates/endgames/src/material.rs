//! The men that a table is for, their names, and the tables that they lead to.

use std::{fmt, str::FromStr};

use deepmate_board::{Bitboard, Board, Color, Piece, Position, Role, Square};

pub(crate) const MOST_MEN: usize = 5;
/// The most men besides the kings.
pub(crate) const OTHERS: usize = MOST_MEN - 2;
pub(crate) const PROMOTIONS: [Role; 4] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];

/// A man other than a king, or none. Tables list their men in this order: White's pieces, Black's
/// pieces, White's pawns, Black's pawns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Man(pub u8);

impl Man {
    pub const NONE: Man = Man(10);
    pub const COUNT: usize = 11;

    #[inline(always)]
    pub fn of(piece: Piece) -> Man {
        const KINDS: [[u8; 7]; 2] = [[10, 9, 7, 6, 5, 4, 10], [10, 8, 3, 2, 1, 0, 10]];
        Man(KINDS[usize::from(piece.color.is_white())][piece.role as usize])
    }

    /// The kind of the man on a square, which is not a king. It takes no branch, for the probe.
    #[inline(always)]
    pub fn on(position: &Position, square: Square) -> Man {
        let bit = |men: Bitboard| (men.0 >> square as u32 & 1) as u8;
        let (pawn, black) = (bit(position.by_role(Role::Pawn)), bit(position.men_of(Color::Black)));
        let piece = 3 - 2 * bit(position.straight()) - bit(position.diagonal()) + 4 * black;
        Man(std::hint::select_unpredictable(pawn == 1, 8 + black, piece))
    }

    pub fn piece(self) -> Option<Piece> {
        match self.0 {
            0..8 => Some(PROMOTIONS[usize::from(self.0 % 4)].of(Color::from_white(self.0 < 4))),
            8..10 => Some(Color::from_white(self.0 == 8).pawn()),
            _ => None,
        }
    }

    pub fn recolored(self) -> Man {
        self.piece().map_or(self, |piece| Man::of(piece.role.of(!piece.color)))
    }
}

/// Numbers each list of kinds, from 0 to [`LISTS`].
#[inline(always)]
pub(crate) fn list_number(kinds: [Man; OTHERS]) -> usize {
    kinds.iter().fold(0, |number, kind| number * Man::COUNT + usize::from(kind.0))
}

pub(crate) fn numbered_list(number: usize) -> [Man; OTHERS] {
    [2, 1, 0].map(|power| Man((number / Man::COUNT.pow(power) % Man::COUNT) as u8))
}

pub(crate) const LISTS: usize = Man::COUNT.pow(OTHERS as u32);

/// The men of an ending, such as `KRPvKR`. The side with more men, or else with the stronger man,
/// is called White.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Material(u16);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MaterialError {
    #[error("{0:?} is no man: use K, Q, R, B, N and P, as in KRPvKR")]
    UnknownLetter(char),
    #[error("name two sides, each with one king and that first, as in KRPvKR")]
    Kings,
    #[error("that is {0} men, and tables go up to {MOST_MEN}")]
    TooManyMen(usize),
}

impl Material {
    /// Two kings: drawn, and in need of no table.
    pub(crate) const KINGS: Material = Material(LISTS as u16 - 1);

    /// The material of these men, and whether it calls the colours the other way round.
    pub(crate) fn normalise(kinds: [Man; OTHERS]) -> (Material, bool) {
        let strength = |color: Color| {
            let men = kinds.iter().filter_map(|kind| kind.piece()).filter(|man| man.color == color);
            (men.clone().count(), men.map(|man| man.role).max())
        };
        let swapped = strength(Color::Black) > strength(Color::White);
        let mut kinds = if swapped { kinds.map(Man::recolored) } else { kinds };
        kinds.sort_unstable();
        (Material(list_number(kinds) as u16), swapped)
    }

    /// How many men there are, kings included.
    pub fn men(self) -> usize {
        2 + self.others().count()
    }

    pub(crate) fn kinds(self) -> [Man; OTHERS] {
        numbered_list(self.number())
    }

    pub(crate) fn others(self) -> impl Iterator<Item = Piece> + Clone {
        self.kinds().into_iter().filter_map(Man::piece)
    }

    pub(crate) fn pawns(self) -> usize {
        self.others().filter(|man| man.role == Role::Pawn).count()
    }

    #[inline(always)]
    pub(crate) fn number(self) -> usize {
        self.0.into()
    }

    /// The materials that one capture, one promotion or both at once lead to, bare kings aside.
    pub(crate) fn successors(self) -> Vec<Material> {
        let mut lists = Vec::new();
        for (index, man) in self.others().enumerate() {
            let with = |mut kinds: [Man; OTHERS], at: usize, kind: Man| {
                kinds[at] = kind;
                kinds
            };
            lists.push(with(self.kinds(), index, Man::NONE));
            for role in PROMOTIONS.into_iter().filter(|_| man.role == Role::Pawn) {
                let promoted = with(self.kinds(), index, Man::of(role.of(man.color)));
                lists.push(promoted);
                for (victim, other) in self.others().enumerate() {
                    if other.color != man.color && other.role != Role::Pawn {
                        lists.push(with(promoted, victim, Man::NONE));
                    }
                }
            }
        }
        let mut successors: Vec<_> = lists.into_iter().map(|l| Material::normalise(l).0).collect();
        successors.retain(|&material| material != Material::KINGS);
        successors.sort_unstable_by_key(|material| material.build_order());
        successors.dedup();
        successors
    }

    /// This material and all that it can turn into, each after its successors.
    pub(crate) fn with_descendants(self) -> Vec<Material> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(material) = all.get(next) {
            let new = material.successors().into_iter().filter(|it| !all.contains(it));
            all.extend(Vec::from_iter(new));
            next += 1;
        }
        all.retain(|&material| material != Material::KINGS);
        all.sort_unstable_by_key(|material| material.build_order());
        all
    }

    /// A capture lowers the first number, and a promotion the second.
    pub(crate) fn build_order(self) -> (usize, usize, usize) {
        (self.men(), self.pawns(), self.number())
    }
}

#[inline(always)]
pub(crate) fn fits_a_table(position: &Position) -> bool {
    // The portable build has no instruction that counts bits.
    let beyond = (0..MOST_MEN).fold(position.occupied().0, |men, _| men & men.wrapping_sub(1));
    beyond == 0 && position.board() == Board::Standard
}

impl fmt::Display for Material {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = |color: Color| -> String {
            let men = self.others().filter(|man| man.color == color);
            men.map(|man| man.role.upper_char()).collect()
        };
        f.pad(&format!("K{}vK{}", side(Color::White), side(Color::Black)))
    }
}

impl fmt::Debug for Material {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Material {
    type Err = MaterialError;

    /// Reads either case and either side first, with `v`, `vs`, `-` or nothing between the sides.
    fn from_str(text: &str) -> Result<Material, MaterialError> {
        let mut sides: Vec<Vec<Role>> = Vec::new();
        let mut wants_king = true;
        let mut letters = text.chars().filter(|c| !c.is_whitespace() && *c != '+').peekable();
        while let Some(letter) = letters.next() {
            match (Role::from_char(letter), sides.last_mut()) {
                (Some(Role::King), _) => {
                    sides.push(Vec::new());
                    wants_king = false;
                }
                (Some(role), Some(side)) if !wants_king => side.push(role),
                (None, _) if !"vV-_".contains(letter) => {
                    return Err(MaterialError::UnknownLetter(letter));
                }
                (None, _) if !wants_king => {
                    letters.next_if(|next| "sS".contains(*next));
                    wants_king = true;
                }
                _ => return Err(MaterialError::Kings),
            }
        }
        let ([white, black], false) = (&sides[..], wants_king) else {
            return Err(MaterialError::Kings);
        };
        let men = 2 + white.len() + black.len();
        if men > MOST_MEN {
            return Err(MaterialError::TooManyMen(men));
        }
        let white = white.iter().map(|role| Man::of(role.of(Color::White)));
        let black = black.iter().map(|role| Man::of(role.of(Color::Black)));
        let mut kinds = white.chain(black);
        Ok(Material::normalise(std::array::from_fn(|_| kinds.next().unwrap_or(Man::NONE))).0)
    }
}
