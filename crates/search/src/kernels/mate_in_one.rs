//! The innermost kernel: is there a mate in one?
//!
//! It starts from the king's flights. A checking man must cover all of them itself, unless its
//! departure opens a line for another, so most checks are never played.

use deepmate_board::{
    Bitboard, Checks, Color, Geometry, Move, MoveKind, MoveList, Position, Role, Square,
    WithGeometry,
    attacks::{self, king_attacks, ray},
    hot, pawn_attacks, pawn_pushes, reach,
};

use super::{covering::covering, king_zone::castling_may_check};
use crate::searcher::generate;

/// For a black and a white attacker and each square of the king: from where a pawn may check it.
static PAWN_ZONES: [[u64; 64]; 2] = {
    let mut zones = [[0; 64]; 2];
    let mut index = 0;
    while index < 64 {
        let king = Square::new(index as u32);

        let (above, below) = (
            attacks::pawn_attacks(Color::White, king).0,
            attacks::pawn_attacks(Color::Black, king).0,
        );

        zones[0][index] = above << 7 | above << 8 | above << 9 | above << 16 & 0xff << 48;
        zones[1][index] = below >> 7 | below >> 8 | below >> 9 | below >> 16 & 0xff << 8;
        index += 1;
    }
    zones
};

#[inline(always)]
pub(crate) fn mate_in_one<G: Geometry>(position: &Position) -> Option<Move> {
    hot!(G, { find::<G>(position) })
}

/// A mate but `barred`. Unlike the kernel, it tries every promotion.
#[inline(always)]
pub(crate) fn other_mate<G: Geometry>(position: &Position, barred: Move) -> Option<Move> {
    let mut moves = MoveList::new();
    generate::<G>(position, &mut moves);
    let (checks, batteries) =
        (Checks::of(position), position.shields(position.their_king(), position.us()));
    for &m in &moves {
        let may_check =
            checks.given_by(position, m) | batteries.contains(m.from()) | !m.is_normal();
        if may_check && m != barred && mates::<G>(position, m) {
            return Some(m);
        }
    }
    None
}

#[inline(always)]
fn find<G: Geometry>(position: &Position) -> Option<Move> {
    let (us, king, color) = (position.us(), position.their_king(), position.turn());
    let men = |role| position.by_role(role) & us;
    let shields = position.shields(king, us);
    let batteries = shields & us;
    let last_rank = G::BOARD.promotion_rank(color);
    let pawn_zone = pawn_pushes(!color, last_rank) | PAWN_ZONES[color as usize][king as usize];
    let pawns = men(Role::Pawn) & pawn_zone;
    let pieces = (position.diagonal() | position.straight() | men(Role::Knight)) & us;

    // Lines are drawn through every man that could leave its square with a check.
    let occupied = position.occupied() ^ king;
    let walls = occupied & !(pieces | batteries | pawns);
    macro_rules! attacks_of {
        ($role:expr) => {{
            let mut all = Bitboard::EMPTY;
            for from in men($role) {
                all |= reach($role, from, walls);
            }
            all
        }};
    }
    let [knights, bishops, rooks, queens] = [
        attacks_of!(Role::Knight),
        attacks_of!(Role::Bishop),
        attacks_of!(Role::Rook),
        attacks_of!(Role::Queen),
    ];
    let small = king_attacks(position.our_king()) | pawn_attacks(color, men(Role::Pawn));
    let adjacent = king_attacks(king) & G::BOARD.squares();
    let ring = adjacent & !position.them();
    let all = small | knights | bishops | rooks | queens;

    let (open, landings) = (ring & !all, G::BOARD.squares() & !us & (all | !adjacent));

    macro_rules! try_pieces {
        ($role:expr, $own:expr, $others:expr) => {
            let checks = $own & reach($role, king, occupied) & landings;
            if $role == Role::Queen || checks.intersects(covering($role, king, open)) {
                let held = if men($role).more_than_one() { all } else { $others };
                // Next to the king, a checker needs a guard beside itself.
                for to in checks & (held | !adjacent) & covering($role, king, ring & !held) {
                    let m = direct_mate::<G>(position, $role, to, ring & !held, shields);
                    if m.is_some() {
                        return m;
                    }
                }
            }
        };
    }
    try_pieces!(Role::Queen, queens, small | knights | bishops | rooks);
    try_pieces!(Role::Rook, rooks, small | knights | bishops | queens);
    try_pieces!(Role::Bishop, bishops, small | knights | rooks | queens);
    try_pieces!(Role::Knight, knights, small | bishops | rooks | queens);

    let goals = attacks::pawn_attacks(!color, king) & landings & covering(Role::Bishop, king, open);
    if pawns.any()
        && pawn_reach::<G>(position, pawns).intersects(goals | last_rank)
        && let Some(m) = pawn_mate::<G>(position, pawns, goals, open)
    {
        return Some(m);
    }
    for from in batteries {
        if let Some(m) = discovered_mate::<G>(position, from, open) {
            return Some(m);
        }
    }
    if G::BOARD.has_special_moves()
        && (position.en_passant().is_some() || castling_may_check(position, position.occupied()))
    {
        return special_mate::<G>(position);
    }
    None
}

/// A mate by a piece that checks from `to` and discovers nothing.
#[inline(always)]
fn direct_mate<G: Geometry>(
    position: &Position,
    role: Role,
    to: Square,
    flights: Bitboard,
    shields: Bitboard,
) -> Option<Move> {
    let (king, occupied) = (position.their_king(), position.occupied());
    for from in reach(role, to, occupied) & position.by_role(role) & position.us() & !shields {
        // The mover may leave a pin behind it.
        let unpinned = !(shields | ray(king, from) | king);
        if flights.is_subset(reach(role, to, occupied ^ from ^ king))
            && position.their_attackers(to, occupied).is_disjoint(unpinned)
            && mates::<G>(position, Move::normal(from, to))
        {
            return Some(Move::normal(from, to));
        }
    }
    None
}

/// A mate by a pawn that checks from one of `goals` or promotes, and covers the flights.
#[inline(always)]
fn pawn_mate<G: Geometry>(
    position: &Position,
    pawns: Bitboard,
    goals: Bitboard,
    flights: Bitboard,
) -> Option<Move> {
    hot!(G, {
        let (king, last_rank) = (position.their_king(), G::BOARD.promotion_rank(position.turn()));
        let checking = |role| reach(role, king, Bitboard::EMPTY) & covering(role, king, flights);
        // A rook or a bishop mates only where a queen does.
        let ways = [
            (MoveKind::Normal, goals & !last_rank),
            (MoveKind::ToQueen, checking(Role::Queen) & last_rank),
            (MoveKind::ToKnight, checking(Role::Knight) & last_rank),
        ];
        for from in pawns {
            let targets = pawn_reach::<G>(position, from.into());
            for (kind, squares) in ways {
                for to in targets & squares {
                    if mates::<G>(position, Move::new(from, to, kind)) {
                        return Some(Move::new(from, to, kind));
                    }
                }
            }
        }
        None
    })
}

/// A mate by the man that screens a slider, but for castling and en passant.
#[inline(always)]
fn discovered_mate<G: Geometry>(
    position: &Position,
    from: Square,
    flights: Bitboard,
) -> Option<Move> {
    hot!(G, {
        let (role, king) = (position.role_of(from), position.their_king());
        let walls = position.occupied() ^ from ^ king;
        let promoting = match role {
            Role::Pawn => G::BOARD.promotion_rank(position.turn()),
            _ => Bitboard::EMPTY,
        };
        let covers = |square| match role {
            Role::Pawn | Role::King => king_attacks(square) | promoting,
            _ => reach(role, square, walls),
        };
        let mut targets = match role {
            Role::Pawn => pawn_reach::<G>(position, from.into()),
            _ => covers(from) & G::BOARD.squares() & !position.us(),
        } & !ray(king, from);
        for flight in flights {
            targets &= covers(flight);
        }
        if targets.is_empty() {
            return None;
        }
        // What only this man holds now, it must hold afterwards too.
        let waiting = position.pass();
        let ring = king_attacks(king) & G::BOARD.squares() & !position.them();
        for square in ring & !flights {
            if waiting.their_attackers(square, walls).without(from).is_empty() {
                targets &= covers(square);
            }
        }
        for to in targets {
            let kinds: &[MoveKind] = match promoting.contains(to) {
                true => &[MoveKind::ToQueen, MoveKind::ToKnight],
                false => &[MoveKind::Normal],
            };
            for &kind in kinds {
                if mates::<G>(position, Move::new(from, to, kind)) {
                    return Some(Move::new(from, to, kind));
                }
            }
        }
        None
    })
}

#[inline(always)]
fn pawn_reach<G: Geometry>(position: &Position, pawns: Bitboard) -> Bitboard {
    let [single, double] = position.pawn_steps::<G>(pawns);
    (single | double | pawn_attacks(position.turn(), pawns) & position.them()) & G::BOARD.squares()
}

#[inline(always)]
fn special_mate<G: Geometry>(position: &Position) -> Option<Move> {
    hot!(G, {
        let mut moves = MoveList::new();
        position.generate_on::<G>(&mut moves);
        let is_special = |m: &Move| matches!(m.kind(), MoveKind::EnPassant | MoveKind::Castle);
        moves.iter().copied().filter(is_special).find(|&m| mates::<G>(position, m))
    })
}

/// Whether a move that may leave its own king in check is legal and mates.
#[inline(always)]
fn mates<G: Geometry>(position: &Position, m: Move) -> bool {
    hot!(G, {
        let next = position.play_on::<G>(m);
        let (king, attacked) = (next.our_king(), next.their_attacks());
        if !attacked.contains(king)
            || (king_attacks(king) & G::BOARD.squares() & !next.us() & !attacked).any()
        {
            return false;
        }
        let mut answers = 0;
        next.generate_men_on::<G>(next.check_blocks(next.checkers()), &mut answers);
        answers == 0 && !next.pass().is_check()
    })
}

/// The table holds no mates in 1, and a search for one would cost more to start than to run.
pub(crate) fn mate_at_once(position: &Position) -> Option<Move> {
    struct MateInOne<'a>(&'a Position);

    impl WithGeometry for MateInOne<'_> {
        type Output = Option<Move>;

        fn run<G: Geometry>(self) -> Option<Move> {
            mate_in_one::<G>(self.0)
        }
    }

    position.board().dispatch(MateInOne(position))
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Board, WithGeometry};

    use super::*;

    struct Kernel(Position);

    impl WithGeometry for Kernel {
        type Output = Option<Move>;

        fn run<G: Geometry>(self) -> Option<Move> {
            mate_in_one::<G>(&self.0)
        }
    }

    #[test]
    fn it_finds_a_mate_exactly_when_some_legal_move_mates() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut mates_seen = 0;
        for (board, most_men) in [(Board::Standard, 20), (Board::Mini, 5)] {
            for _ in 0..12_000 {
                let others = rng.usize(1..=most_men);
                let start = Position::random(board, others, &mut |n| rng.usize(..n));
                let Some(waiting) = rng.choice(start.legal_moves()).map(|m| start.play(m)) else {
                    continue;
                };
                for position in
                    waiting.legal_moves().iter().map(|&m| waiting.play(m)).chain([start])
                {
                    let mut mating = position.legal_moves();
                    mating.retain(|m| position.play(*m).is_checkmate());
                    match board.dispatch(Kernel(position)) {
                        Some(m) => assert!(mating.contains(&m), "{position:?}: {m:?}"),
                        None => assert!(mating.is_empty(), "{position:?}: {mating:?}"),
                    }
                    mates_seen += mating.len().min(1);
                }
            }
        }
        assert!(mates_seen > 10_000, "{mates_seen}");
    }
}
