//! The innermost kernel: is there a mate in one?
//!
//! It starts from the king's flights. A checking man must cover all of them itself, unless its
//! departure opens a line for another, so most checks are never played.

use deepmate_board::{
    Bitboard, Geometry, Move, MoveKind, MoveList, Position, Role, Square,
    attacks::{self, bishop_attacks, king_attacks, knight_attacks, rook_attacks},
    hot, pawn_attacks, reach,
};

use crate::net::{Net, castling_may_check};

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
    let net = Net::of::<G>(position);
    let (us, occupied, king) = (position.us(), net.occupied, net.king);
    let allowed = G::BOARD.squares() & !us;
    // The squares from which each role could cover every flight that no line can be opened to.
    let mut covering = [u64::MAX; 4];
    let open = net.ring & !(net.attacked | net.hidden);
    for flight in open {
        covering = std::array::from_fn(|role| covering[role] & REACH[flight as usize][role]);
    }
    let mut batteries = Bitboard::EMPTY;
    if net.hidden.contains(king) {
        batteries = position.shields(king, us) & us;
        if let Some(m) = mate_by::<G>(position, batteries, open) {
            return Some(m);
        }
    }

    // Next to the king, a checker needs a guard beside itself.
    let landings = allowed & (!net.adjacent | net.twice | net.hidden);
    macro_rules! try_pieces {
        ($($role:expr),*) => {$(
            let hopeful = reach($role, king, occupied) & landings & covering[$role as usize - 2];
            let men = if hopeful.any() { position.by_role($role) & us } else { Bitboard::EMPTY };
            for from in men & !batteries {
                let attacks = reach($role, from, occupied);
                for to in attacks & hopeful {
                    let loose = !net.held_without(from, attacks);
                    let m = Move::normal(from, to);
                    let flights = (net.ring | net.adjacent & to) & loose & !reach($role, to, occupied ^ from);
                    if flights.is_empty() && mates::<G>(position, m) {
                        return Some(m);
                    }
                }
            }
        )*};
    }
    try_pieces!(Role::Queen, Role::Rook, Role::Bishop, Role::Knight);

    let (color, pawns) = (position.turn(), position.by_role(Role::Pawn) & us);
    let last_rank = G::BOARD.promotion_rank(color);
    let [as_knight, _, _, as_queen] = REACH[king as usize];
    let promoting = last_rank & (as_knight & covering[0] | as_queen & covering[3]);
    let checking = attacks::pawn_attacks(!color, king) & (net.attacked | net.hidden) & covering[1];
    let hopeful = checking & !last_rank | promoting;
    if pawn_reach::<G>(position, pawns).intersects(hopeful) {
        for from in pawns {
            for to in pawn_reach::<G>(position, from.into()) & hopeful {
                // A rook or a bishop mates only where a queen does.
                let kind = match () {
                    _ if !last_rank.contains(to) => MoveKind::Normal,
                    _ if Bitboard(as_knight).contains(to) => MoveKind::ToKnight,
                    _ => MoveKind::ToQueen,
                };
                if mates::<G>(position, Move::new(from, to, kind)) {
                    return Some(Move::new(from, to, kind));
                }
            }
        }
    }
    if G::BOARD.has_special_moves()
        && (position.en_passant().is_some() || castling_may_check(position))
    {
        return special_mate::<G>(position);
    }
    None
}

/// Tries the moves that may discover a check and cover the flights, but castling and en passant.
#[inline(always)]
fn mate_by<G: Geometry>(position: &Position, men: Bitboard, flights: Bitboard) -> Option<Move> {
    hot!(G, {
        let allowed = G::BOARD.squares() & !position.us();
        for from in men {
            let role = position.role_of(from);
            let (targets, promoting) = match role {
                Role::Pawn => (
                    pawn_reach::<G>(position, from.into()),
                    G::BOARD.promotion_rank(position.turn()),
                ),
                Role::King => (king_attacks(from), Bitboard::EMPTY),
                role => (reach(role, from, position.occupied()), Bitboard::EMPTY),
            };
            let mut covering = allowed;
            for flight in flights {
                covering &= match role {
                    Role::Pawn | Role::King => king_attacks(flight) | promoting,
                    _ => Bitboard(REACH[flight as usize][role as usize - 2]),
                };
            }
            for to in targets & covering {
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
