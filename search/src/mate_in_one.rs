//! The innermost kernel: is there a mate in one?
//!
//! It starts from the king's flights. A checking man must cover all of them itself, unless its
//! departure opens a line for another, so most checks are never played.

use deepmate_board::{
    Bitboard, File, Geometry, Move, MoveKind, MoveList, Position, Role, Square,
    attacks::{self, between, bishop_attacks, king_attacks, knight_attacks, rook_attacks},
    hot, pawn_attacks,
};

/// What a knight, a bishop, a rook and a queen attack from each square of an empty board.
static REACH: [[u64; 4]; 64] = {
    let mut reach = [[0; 4]; 64];
    let mut index = 0;
    while index < 64 {
        let square = Square::new(index as u32);
        let bishop = bishop_attacks(square, Bitboard::EMPTY).0;
        let rook = rook_attacks(square, Bitboard::EMPTY).0;
        reach[index] = [knight_attacks(square).0, bishop, rook, bishop | rook];
        index += 1;
    }
    reach
};

#[inline(always)]
pub(crate) fn mate_in_one<G: Geometry>(position: &Position) -> Option<Move> {
    hot!(G, { find::<G>(position) })
}

#[inline(always)]
fn find<G: Geometry>(position: &Position) -> Option<Move> {
    let (us, occupied, king) = (position.us(), position.occupied(), position.their_king());
    let (diagonal, straight) = (position.diagonal() & us, position.straight() & us);
    let flights = king_attacks(king)
        & G::BOARD.squares()
        & !position.them()
        & !position.pass().their_attacks();

    // The squares from which each role could cover every flight, and the sliders aimed at one.
    let mut covering = [u64::MAX; 4];
    let mut openers = Bitboard::EMPTY;
    for flight in flights {
        let reach = &REACH[flight as usize];
        covering = std::array::from_fn(|role| covering[role] & reach[role]);
        for slider in diagonal & reach[1] | straight & reach[2] {
            let blockers = between(slider, flight) & occupied;
            openers |= if blockers.more_than_one() { Bitboard::EMPTY } else { blockers };
        }
    }
    let batteries = position.shields(king, us) & us;
    let allowed = G::BOARD.squares() & !us;
    // Where the man on `from` might mate, given its direct checks.
    let hopeful = |from: Square, checks: Bitboard, covering: u64| match () {
        _ if batteries.contains(from) => allowed,
        _ if openers.contains(from) => allowed & checks,
        _ => allowed & checks & covering,
    };
    macro_rules! try_targets {
        ($from:expr, $targets:expr) => {
            for to in $targets {
                if mates::<G>(position, Move::normal($from, to)) {
                    return Some(Move::normal($from, to));
                }
            }
        };
    }

    let (diagonal_checks, straight_checks) =
        (bishop_attacks(king, occupied), rook_attacks(king, occupied));
    for from in diagonal & straight {
        let reach = bishop_attacks(from, occupied) | rook_attacks(from, occupied);
        try_targets!(from, reach & hopeful(from, diagonal_checks | straight_checks, covering[3]));
    }
    for from in straight & !diagonal {
        try_targets!(
            from,
            rook_attacks(from, occupied) & hopeful(from, straight_checks, covering[2])
        );
    }
    for from in diagonal & !straight {
        try_targets!(
            from,
            bishop_attacks(from, occupied) & hopeful(from, diagonal_checks, covering[1])
        );
    }
    for from in position.by_role(Role::Knight) & us {
        try_targets!(from, knight_attacks(from) & hopeful(from, knight_attacks(king), covering[0]));
    }
    if batteries.contains(position.our_king()) {
        let from = position.our_king();
        try_targets!(from, king_attacks(from) & allowed);
    }

    let (color, pawns) = (position.turn(), position.by_role(Role::Pawn) & us);
    let last_rank = G::BOARD.promotion_rank(color);
    let pawn_checks = attacks::pawn_attacks(!color, king);

    if (pawn_reach::<G>(position, pawns) & (pawn_checks | last_rank) | pawns & batteries).any() {
        for from in pawns {
            let reach = pawn_reach::<G>(position, from.into());
            let pawn_covering = if flights.more_than_one() { 0 } else { u64::MAX };
            try_targets!(from, reach & !last_rank & hopeful(from, pawn_checks, pawn_covering));
            for to in reach & last_rank {
                // A rook or a bishop mates only where a queen does.
                for (kind, role) in [(MoveKind::ToQueen, 3), (MoveKind::ToKnight, 0)] {
                    let m = Move::new(from, to, kind);
                    let checks = Bitboard(REACH[king as usize][role]);
                    if hopeful(from, checks, covering[role]).contains(to) && mates::<G>(position, m)
                    {
                        return Some(m);
                    }
                }
            }
        }
    }
    // Only the rook can check in castling.
    let castling_may_check = position.may_castle(color)
        && (matches!(king.file(), File::D | File::F) || king.rank() == color.backrank());
    if G::BOARD.has_special_moves() && (position.en_passant().is_some() || castling_may_check) {
        return special_mate::<G>(position);
    }
    None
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
