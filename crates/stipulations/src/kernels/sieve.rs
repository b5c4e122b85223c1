//! The moves that might end a problem: those that can leave the other king without a flight.

use deepmate_board::{
    Bitboard, Geometry, Move, MoveKind, MoveList, Position, Role, Square,
    attacks::{self, between, bishop_attacks, king_attacks, knight_attacks, ray, rook_attacks},
    hot, pawn_attacks, pawn_pushes, reach,
};

use super::{
    ring::{self, Covering},
    spare_moves::SpareMoves,
};

pub const MATE: u8 = 0;
pub const STALEMATE: u8 = 1;
pub const SELFMATE: u8 = 2;

/// Two pawns that attack one square are two files apart, so only one is on these files.
const EVEN_PAIRS: Bitboard = Bitboard(0x3333_3333_3333_3333);

/// How the side to move guards the squares around the other king.
struct Guards {
    king: Square,
    /// The squares next to the king that its own men leave free.
    ring: Bitboard,
    once: Bitboard,
    twice: Bitboard,
    /// The squares that a slider would guard but for one of `screens`.
    hidden: Bitboard,
    screens: Bitboard,
}

impl Guards {
    #[inline(always)]
    fn of<G: Geometry>(position: &Position) -> Guards {
        let (us, king, color) = (position.us(), position.their_king(), position.turn());
        let (occupied, pawns) = (position.occupied() ^ king, position.by_role(Role::Pawn) & us);
        let mut guards = Guards {
            king,
            ring: king_attacks(king) & G::BOARD.squares() & !position.them(),
            once: king_attacks(position.our_king()),
            twice: Bitboard::EMPTY,
            hidden: Bitboard::EMPTY,
            screens: Bitboard::EMPTY,
        };
        guards.add(pawn_attacks(color, pawns & EVEN_PAIRS));
        guards.add(pawn_attacks(color, pawns & !EVEN_PAIRS));
        for from in position.by_role(Role::Knight) & us {
            guards.add(knight_attacks(from));
        }
        for from in position.diagonal() & us {
            let direct = bishop_attacks(from, occupied);
            guards.add_slider(direct, bishop_attacks(from, occupied & !(direct & us)), us);
        }
        for from in position.straight() & us {
            let direct = rook_attacks(from, occupied);
            guards.add_slider(direct, rook_attacks(from, occupied & !(direct & us)), us);
        }
        guards
    }

    #[inline(always)]
    fn add(&mut self, attacks: Bitboard) {
        self.twice |= self.once & attacks;
        self.once |= attacks;
    }

    #[inline(always)]
    fn add_slider(&mut self, direct: Bitboard, through: Bitboard, us: Bitboard) {
        self.add(direct);
        let hidden = through & !direct & self.ring;
        self.hidden |= hidden;
        self.screens |= if hidden.any() { direct & us } else { Bitboard::EMPTY };
    }

    /// The flights that the man on `from`, which has these attacks, must guard after its move.
    #[inline(always)]
    fn left_to(&self, from: Square, attacks: Bitboard) -> u8 {
        let opened = if self.screens.contains(from) { self.hidden } else { Bitboard::EMPTY };
        ring::byte(self.king, self.ring & !(self.twice | self.once & !attacks | opened))
    }
}

/// The squares on which a step of the other king might uncover a check, and whether the mover's
/// king is on one that is open but for one of its own men at most.
#[inline(always)]
fn royal_battery(position: &Position) -> (Bitboard, bool) {
    let (ours, theirs, them) = (position.our_king(), position.their_king(), position.them());
    let snipers = bishop_attacks(theirs, them) & position.diagonal()
        | rook_attacks(theirs, them) & position.straight();
    let (mut lines, mut is_aimed) = (Bitboard::EMPTY, false);
    for sniper in snipers & them {
        lines |= ray(theirs, sniper);
        let way = between(sniper, ours);
        is_aimed |= way & them == Bitboard::from(theirs) && !(way & position.us()).more_than_one();
    }
    (lines, is_aimed)
}

/// Lists every legal move that ends a problem in the given way, among others that may be illegal.
#[inline(always)]
pub fn sieve<G: Geometry, const ENDING: u8>(position: &Position, moves: &mut MoveList) {
    let (us, king, color) = (position.us(), position.their_king(), position.turn());
    let (occupied, none, all) = (position.occupied(), Bitboard::EMPTY, Bitboard::FULL);
    let mut guards = Guards::of::<G>(position);
    let covering = Covering::around(king);
    let batteries = position.shields(king, us) & us;
    let spare = match ENDING {
        MATE => SpareMoves::NONE,
        STALEMATE => SpareMoves::of::<G, false>(position),
        _ => SpareMoves::of::<G, true>(position),
    };
    let mut battery_lines = none;
    if ENDING == SELFMATE {
        let is_aimed;
        (battery_lines, is_aimed) = royal_battery(position);
        // A king that may mate by stepping aside may keep its flights.
        guards.ring &= if is_aimed { none } else { all };
    }
    // Where a man may go that checks from `checks`.
    let useful = |from: Square, checks: Bitboard| match ENDING {
        STALEMATE => spare.targets(from),
        _ if batteries.contains(from) => all,
        MATE => checks,
        _ => checks | spare.targets(from),
    };
    let free = G::BOARD.squares() & !us.with(king);

    macro_rules! pieces {
        ($role:expr) => {
            let checks = reach($role, king, occupied);
            for from in position.by_role($role) & us {
                let attacks = reach($role, from, occupied ^ king);
                let covers = covering.by($role, guards.left_to(from, attacks));
                for to in attacks & free & covers & useful(from, checks) {
                    moves.push(Move::normal(from, to));
                }
            }
        };
    }
    pieces!(Role::Queen);
    pieces!(Role::Rook);
    pieces!(Role::Bishop);
    pieces!(Role::Knight);

    let from = position.our_king();
    let steps = king_attacks(from) & free & !king_attacks(king);
    let covers = covering.by(Role::King, guards.left_to(from, king_attacks(from)));
    let targets = match ENDING {
        SELFMATE => steps & (covers | battery_lines),
        _ => steps & covers & useful(from, none),
    };
    if targets.any() {
        for to in targets & !position.their_attacks() {
            moves.push(Move::normal(from, to));
        }
    }

    let (last_rank, checks) = (G::BOARD.promotion_rank(color), attacks::pawn_attacks(!color, king));
    let mut pawns = position.by_role(Role::Pawn) & us;
    let goals = match ENDING {
        MATE => checks | last_rank,
        _ => checks | last_rank | spare.all_targets(),
    };
    let behind = pawn_pushes(!color, goals);
    pawns &= batteries
        | behind
        | pawn_pushes(!color, behind)
        | pawn_attacks(!color, goals & position.them());
    for from in pawns {
        let attacks = attacks::pawn_attacks(color, from);
        let [single, double] = position.pawn_steps::<G>(from.into());
        let targets = (single | double | attacks & position.them()) & free;
        let flights = guards.left_to(from, attacks);
        let covers = covering.by(Role::Bishop, flights) & covering.by(Role::King, flights);
        for to in targets & !last_rank & covers & useful(from, checks) {
            moves.push(Move::normal(from, to));
        }
        for to in targets & last_rank {
            for kind in MoveKind::PROMOTIONS {
                let m = Move::new(from, to, kind);
                let role = m.promotion().unwrap_or(Role::Queen);
                let checks = reach(role, king, occupied ^ from);
                if (covering.by(role, flights) & useful(from, checks)).contains(to) {
                    moves.push(m);
                }
            }
        }
    }

    if position.en_passant().is_some() || position.may_castle(color) {
        add_special_moves::<G>(position, moves);
    }
}

#[inline(always)]
fn add_special_moves<G: Geometry>(position: &Position, moves: &mut MoveList) {
    hot!(G, {
        let king = position.our_king();
        let has_room = (king_attacks(king) & king.rank() & !position.occupied()).any();
        if position.en_passant().is_some() || has_room {
            let mut legal = MoveList::new();
            super::generate::<G>(position, &mut legal);
            let is_special = |m: &Move| matches!(m.kind(), MoveKind::EnPassant | MoveKind::Castle);
            moves.extend(legal.iter().copied().filter(is_special));
        }
    })
}
