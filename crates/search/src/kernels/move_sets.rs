//! Legal moves, of which only the likely ones are listed. The others stay sets, to be dropped in bulk.

use deepmate_board::{
    Bitboard, Checks, Geometry, Move, MoveList, Position, Role, Sink, Square, hot,
};

pub(crate) struct MoveSets {
    /// Direct checks, castling, en passant, promotions, and the moves to the squares asked for.
    pub listed: MoveList,
    /// The men that have other moves, those moves, and their number.
    pub men: Bitboard,
    targets: [Bitboard; 64],
    pub unlisted: usize,
}

struct Sorter<'a> {
    sets: &'a mut MoveSets,
    checks: Checks,
    queens: Bitboard,
    wanted: Bitboard,
}

impl MoveSets {
    #[inline(always)]
    pub fn new() -> MoveSets {
        MoveSets {
            listed: MoveList::new(),
            men: Bitboard::EMPTY,
            targets: [Bitboard::EMPTY; 64],
            unlisted: 0,
        }
    }

    #[inline(always)]
    pub fn generate<G: Geometry>(&mut self, position: &Position, wanted: Bitboard) {
        hot!(G, {
            let (checks, queens) = (Checks::of(position), position.by_role(Role::Queen));
            position.generate_on::<G>(&mut Sorter { sets: self, checks, queens, wanted });
        })
    }

    /// Takes one of the moves that are not listed, the given man's first.
    #[inline(always)]
    pub fn pop(&mut self, first: Square) -> Option<Move> {
        let from = if self.men.contains(first) { first } else { self.men.first()? };
        let targets = &mut self.targets[from as usize];
        let to = targets.pop_front()?;
        self.men ^= Bitboard(u64::from(targets.is_empty()) << from as u32);
        self.unlisted -= 1;
        Some(Move::normal(from, to))
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.listed.is_empty() && self.unlisted == 0
    }

    #[inline(always)]
    pub fn has_unlisted(&self, m: Move) -> bool {
        m.is_normal() && self.targets[m.from() as usize].contains(m.to())
    }

    /// Lists a move, if it is among the others.
    #[inline(always)]
    pub fn list(&mut self, m: Move) {
        if self.has_unlisted(m) {
            self.drop(m.from(), m.to().into());
            self.listed.push(m);
        }
    }

    /// Drops the moves of one man to these squares.
    #[inline(always)]
    pub fn drop(&mut self, from: Square, squares: Bitboard) {
        let targets = &mut self.targets[from as usize];
        let dropped = *targets & squares;
        *targets ^= dropped;
        self.men &= !Bitboard(u64::from(targets.is_empty()) << from as u32);
        self.unlisted -= dropped.count();
    }
}

impl Sink for Sorter<'_> {
    #[inline(always)]
    fn piece(&mut self, role: Role, from: Square, targets: Bitboard) {
        let is_queen = matches!(role, Role::Bishop | Role::Rook) && self.queens.contains(from);
        let listed =
            targets & (self.wanted | self.checks.by(if is_queen { Role::Queen } else { role }));
        self.sets.listed.piece(role, from, listed);
        self.sets.targets[from as usize] |= targets ^ listed;
        self.sets.men |= Bitboard(u64::from(targets != listed) << from as u32);
        self.sets.unlisted += (targets ^ listed).count();
    }

    #[inline(always)]
    fn pawns(&mut self, step: i32, targets: Bitboard) {
        let listed = targets & (self.wanted | self.checks.by(Role::Pawn));
        self.sets.listed.pawns(step, listed);
        self.sets.men |= Bitboard((targets ^ listed).0.rotate_right(step as u32));
        self.sets.unlisted += (targets ^ listed).count();
        for to in targets ^ listed {
            self.sets.targets[(to as i32 - step) as usize & 63] |= to;
        }
    }

    #[inline(always)]
    fn special(&mut self, m: Move) {
        self.sets.listed.push(m);
    }
}
