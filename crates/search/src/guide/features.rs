//! What the network sees of a move: the men, as they stand to the defending king, and what each
//! side can do next. The board is turned so that the attacker plays up and that king is on the left.

use deepmate_board::{
    Bitboard, Color, File, Geometry, Move, Position, Role, Square, attacks::king_attacks,
};
use deepmate_model::Distance;

use super::activity::Activity;

/// A row of the network's first layer.
pub type Feature = usize;

const NEAR: i32 = 4;
pub(super) const OFFSETS: usize = ((2 * NEAR + 1) * (2 * NEAR + 1)) as usize;
pub(super) const MEN_FEATURES: usize = 12 * (OFFSETS + 64);
pub(super) const LEVELS: usize = 16;
/// How many values each of the situation's features has.
const WIDTHS: [usize; 20] = [
    6 * OFFSETS,
    6 * OFFSETS,
    6 * 8 * 2,
    6 * 7,
    512,
    512,
    LEVELS,
    LEVELS * 3,
    LEVELS,
    LEVELS,
    25,
    32,
    32,
    LEVELS,
    64,
    32,
    32,
    LEVELS + 1,
    9 * 9,
    8 * 8,
];
const STARTS: ([Feature; WIDTHS.len()], Feature) = starts(0, WIDTHS);
const SITUATION_FEATURES: usize = STARTS.1;
pub const FEATURES: usize = MEN_FEATURES + 2 * SITUATION_FEATURES;

/// For a king's square and another: the steps between them, each way up to [`NEAR`].
static OFFSET: [[u8; 64]; 64] = {
    const fn near(steps: i32) -> i32 {
        NEAR + if steps.abs() > NEAR { steps.signum() * NEAR } else { steps }
    }
    let (mut table, mut index) = ([[0; 64]; 64], 0);
    while index < 64 * 64 {
        let (king, square) = (index / 64, index % 64);
        table[king as usize][square as usize] =
            (near(square / 8 - king / 8) * (2 * NEAR + 1) + near(square % 8 - king % 8)) as u8;
        index += 1;
    }
    table
};

/// Depths above this count as no limit at all.
pub const OPEN_DEPTH: Distance = 128;

/// Where features of these widths begin when they follow each other from `next`, and where they end.
pub(super) const fn starts<const N: usize>(
    mut next: Feature,
    widths: [usize; N],
) -> ([Feature; N], Feature) {
    let (mut starts, mut index) = ([0; N], 0);
    while index < N {
        starts[index] = next;
        next += widths[index];
        index += 1;
    }
    (starts, next)
}

/// Counts as levels: exact while small, then ever coarser.
#[inline(always)]
pub(super) fn level(count: usize) -> usize {
    const LEVEL: [u8; 64] = {
        let firsts = [0, 1, 2, 3, 4, 5, 6, 7, 9, 11, 14, 18, 23, 29, 37, 48];
        let (mut table, mut count, mut level) = ([0; 64], 0, 0);
        while count < 64 {
            if level + 1 < LEVELS && count == firsts[level + 1] {
                level += 1;
            }
            table[count] = level as u8;
            count += 1;
        }
        table
    };
    usize::from(LEVEL[count.min(63)]) % LEVELS
}

/// How the moves of one position are seen.
pub struct View {
    attacker: Color,
    attacks: bool,
    /// Turns a square by xor.
    turn: u32,
    depth_level: usize,
}

impl View {
    /// `attacks` says that the attacker moves from `parent`, and `depth` moves are left after that.
    #[inline(always)]
    pub fn new(parent: &Position, attacks: bool, depth: Distance) -> View {
        let (attacker, king) = if attacks {
            (parent.turn(), parent.their_king())
        } else {
            (!parent.turn(), parent.our_king())
        };
        let turn = attacker.fold_wb(0, 56) | if king.file() > File::D { 7 } else { 0 };
        let depth_level =
            if depth > OPEN_DEPTH { LEVELS } else { level(usize::from(depth).saturating_sub(1)) };
        View { attacker, attacks, turn, depth_level }
    }

    #[inline(always)]
    pub fn attacks(&self) -> bool {
        self.attacks
    }

    #[inline(always)]
    fn defending_king(&self, position: &Position) -> Square {
        if position.turn() == self.attacker { position.their_king() } else { position.our_king() }
    }

    #[inline(always)]
    pub(super) fn offset(&self, square: Square, king: Square) -> usize {
        let turned = |square: Square| (square as u32 ^ self.turn) as usize % 64;
        OFFSET[turned(king)][turned(square)].into()
    }

    #[inline(always)]
    fn man(&self, role: Role, is_attackers: bool, square: Square, king: Square) -> [Feature; 2] {
        let start = (role as usize - 1 + 6 * usize::from(is_attackers)) * (OFFSETS + 64);
        [
            start + self.offset(square, king),
            start + OFFSETS + (square as u32 ^ self.turn) as usize % 64,
        ]
    }

    #[inline(always)]
    pub fn men(&self, position: &Position, mut add: impl FnMut(Feature)) {
        let (king, attackers) = (self.defending_king(position), position.men_of(self.attacker));
        for square in position.occupied() {
            let [near, placed] =
                self.man(position.role_of(square), attackers.contains(square), square, king);
            add(near);
            add(placed);
        }
    }

    /// The man that arrives, leaves and is captured; `None` if more than that changes.
    #[inline(always)]
    #[expect(clippy::type_complexity)]
    pub fn changed_men(
        &self,
        parent: &Position,
        m: Move,
    ) -> Option<([Feature; 2], [Feature; 2], Option<[Feature; 2]>)> {
        let (from, to, king) = (m.from(), m.to(), self.defending_king(parent));
        if !m.is_normal() || from == king {
            return None;
        }
        let role = parent.role_of(from);
        let captured = parent
            .them()
            .contains(to)
            .then(|| self.man(parent.role_of(to), !self.attacks, to, king));
        Some((
            self.man(role, self.attacks, to, king),
            self.man(role, self.attacks, from, king),
            captured,
        ))
    }

    /// The nine squares around `king` as bits, turned.
    #[inline(always)]
    pub(super) fn window(&self, squares: Bitboard, king: Square) -> usize {
        const MIRRORED: [u8; 8] = [0, 4, 2, 6, 1, 5, 3, 7];
        let bits = (squares & king_attacks(king)).0.rotate_right((king as u32 + 55) % 64) as usize;
        let row = |index: usize| {
            let row = bits >> (8 * index) & 7;
            if self.turn & 7 == 0 { row } else { usize::from(MIRRORED[row]) }
        };
        let (near, far) = if self.turn & 56 == 0 { (row(0), row(2)) } else { (row(2), row(0)) };
        near | row(1) << 3 | far << 6
    }

    #[inline(always)]
    pub fn situation<G: Geometry>(
        &self,
        parent: &Position,
        m: Move,
        child: &Position,
        activity: &Activity,
    ) -> [Feature; WIDTHS.len()] {
        let Activity { attacker, defender, is_check, threatens_mate } = activity;
        let king = self.defending_king(child);
        let (attackers, defenders) = (child.men_of(self.attacker), child.men_of(!self.attacker));
        let (last, next) = if self.attacks { (attacker, defender) } else { (defender, attacker) };
        let role = child.role_of(m.to()) as usize - 1;
        let captured =
            if parent.them().contains(m.to()) { parent.role_of(m.to()) as usize } else { 0 };
        let bit = |is_set: bool, place: usize| usize::from(is_set) << place;
        let roles = |men: Bitboard| {
            let has = |role: Role| bit((men & child.by_role(role)).any(), role as usize - 1);
            has(Role::Pawn)
                | has(Role::Knight)
                | has(Role::Bishop)
                | has(Role::Rook)
                | has(Role::Queen)
        };
        let open = G::BOARD.squares() & !defenders & !defender.guarded;
        let room = spread(spread(king_attacks(king) & open) & open) & open;
        let forcing = bit(*is_check, 0) + bit(*threatens_mate, 1);
        let safety = bit(next.targets.contains(m.to()), 0)
            | bit(next.guarded.contains(m.to()), 1)
            | bit(*is_check, 2);
        let mut features = [
            role * OFFSETS + self.offset(m.to(), self.defending_king(parent)),
            role * OFFSETS + self.offset(m.from(), king),
            (role * 8 + safety) * 2 + usize::from(last.guarded.contains(m.from())),
            role * 7 + if m.is_normal() { captured } else { 6 },
            self.window(open, king),
            self.window(defenders, king),
            level(room.count()),
            forcing * LEVELS + level(defender.moves()),
            level(defender.piece_moves),
            level(defender.pawn_moves),
            defender.all_checks.min(4) * 5 + defender.safe_checks.min(4),
            roles(defender.targets & attackers),
            roles(defender.targets & attackers & !defender.guarded),
            level(attacker.piece_moves + attacker.pawn_moves),
            attacker.all_checks.min(7) * 8 + attacker.safe_checks.min(7),
            roles(attacker.targets & defenders),
            roles(attacker.targets & defenders & !attacker.guarded),
            self.depth_level,
            attacker.king_moves * 9 + defender.king_moves,
            (king_attacks(king) & attacker.targets).count().min(7) * 8
                + (king_attacks(king) & attackers).count().min(7),
        ];
        let start = MEN_FEATURES + usize::from(self.attacks) * SITUATION_FEATURES;

        for (feature, offset) in features.iter_mut().zip(STARTS.0) {
            *feature += start + offset;
        }
        features
    }
}

/// The squares, and all that are a king's step from them.
#[inline(always)]
fn spread(squares: Bitboard) -> Bitboard {
    let (west, east) = (squares & !Bitboard::from(File::A), squares & !Bitboard::from(File::H));
    let row = squares.0 | west.0 >> 1 | east.0 << 1;
    Bitboard(row | row << 8 | row >> 8)
}
