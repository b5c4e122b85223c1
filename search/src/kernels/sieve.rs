//! Refutes many quiet attacks at once, with one defence.
//!
//! The defence is played first, as if the attacker had passed. The question is then whether two
//! moves in a row can mate, and the sieve finds first moves that surely cannot begin such a pair.
//! Each check that the attacker has now needs a witness, a flight or an answer to it, and a first
//! move is kept if it could disturb a witness, make a new check, or let the same man mate.
//! Every doubt is settled for the attacker: his lines are mostly drawn through his own men.

use deepmate_board::{
    Bitboard, Color, Geometry, Move, Position, Role, Square,
    attacks::{self, between, bishop_attacks, king_attacks, knight_attacks, rook_attacks},
    hot, pawn_attacks, pawn_pushes, reach,
};

use super::{
    king_zone::{KingZone, castling_may_check},
    move_sets::MoveSets,
};

/// Drops the unlisted attacks that the defence surely refutes. The attacker is on move and not in
/// check. The defence need not be legal, and `None` says that it was of no use.
#[inline(always)]
pub(crate) fn sift<G: Geometry>(
    position: &Position,
    defence: Move,
    attacks: &mut MoveSets,
) -> Option<()> {
    hot!(G, {
        let waiting = position.pass();
        let is_double_step = position.by_role(Role::Pawn).contains(defence.from())
            && defence.from() as u8 ^ defence.to() as u8 == 16;
        if is_double_step || !waiting.is_legal_normal_on::<G>(defence) {
            return None;
        }
        let after = waiting.play_on::<G>(defence);
        let mut sieve = Sieve::new::<G>(&after)?;
        sieve.lanes |= position.occupied() | between(defence.from(), defence.to()) | defence.to();
        sieve.witness_checks::<G>()?;
        sieve.keep_openers();
        sieve.drop_harmless(attacks);
        Some(())
    })
}

/// A set of squares for each role, from the pawn to the king.
#[derive(Clone, Copy)]
struct ByRole([Bitboard; 6]);

impl ByRole {
    /// From where each role of `color` attacks `square`.
    #[inline(always)]
    fn attacking(square: Square, color: Color, occupied: Bitboard) -> ByRole {
        let (bishop, rook) = (bishop_attacks(square, occupied), rook_attacks(square, occupied));
        let pawn = attacks::pawn_attacks(!color, square);
        ByRole([pawn, knight_attacks(square), bishop, rook, bishop | rook, king_attacks(square)])
    }

    #[inline(always)]
    fn of(&self, role: Role) -> Bitboard {
        self.0[role as usize - 1]
    }
}

struct Sieve<'a> {
    position: &'a Position,
    zone: KingZone,
    /// The defender's men but the king: all that surely stays in a line's way.
    walls: Bitboard,
    /// Those that no slider can pin from where it stands.
    unpinned: Bitboard,
    checks: ByRole,
    /// Where the second move may end: anywhere, unless the defence has given check.
    allowed: Bitboard,
    /// The flights that are witnesses, and the king.
    watched: Bitboard,
    /// Kept are the moves of these men, to these squares, and of each role to its own squares.
    involved: Bitboard,
    lanes: Bitboard,
    helpful: ByRole,
}

impl<'a> Sieve<'a> {
    /// `None` where a discovered check or castling would have to be reckoned with.
    #[inline(always)]
    fn new<G: Geometry>(position: &'a Position) -> Option<Sieve<'a>> {
        let zone = KingZone::of::<G>(position);
        if zone.hidden.contains(zone.king) || castling_may_check(position) {
            return None;
        }
        let walls = position.them() ^ zone.king;
        let checks = ByRole::attacking(zone.king, position.turn(), walls);
        let mut sieve = Sieve {
            position,
            zone,
            walls,
            unpinned: walls,
            checks,
            allowed: Bitboard::FULL,
            watched: zone.king.into(),
            involved: Bitboard::EMPTY,
            lanes: Bitboard::EMPTY,
            helpful: checks,
        };
        for slider in sieve.sliders_seeing(zone.king, walls & !checks.of(Role::Queen)) {
            sieve.unpinned &= !between(zone.king, slider);
        }
        if let Some(checker) = position.checkers().first() {
            sieve.allowed = between(position.our_king(), checker).with(checker);
            sieve.lanes = sieve.allowed;
            sieve.involved = position.our_king().into();
        }
        Some(sieve)
    }

    #[inline(always)]
    fn men(&self, role: Role) -> Bitboard {
        self.position.by_role(role) & self.position.us()
    }

    #[inline(always)]
    fn sliders_seeing(&self, square: Square, occupied: Bitboard) -> Bitboard {
        let position = self.position;
        (bishop_attacks(square, occupied) & position.diagonal()
            | rook_attacks(square, occupied) & position.straight())
            & position.us()
    }

    /// `None` if a check has no witness.
    #[inline(always)]
    fn witness_checks<G: Geometry>(&mut self) -> Option<()> {
        macro_rules! witness {
            ($($role:expr),*) => {$(
                for from in self.men($role) {
                    let checks = reach($role, from, self.walls) & self.checks.of($role) & self.allowed;
                    for to in checks {
                        let held = self.zone.held_without(from, reach($role, from, self.zone.occupied));
                        self.witness::<G>(from, to, held | reach($role, to, self.walls))?;
                    }
                }
            )*};
        }
        witness!(Role::Queen, Role::Rook, Role::Bishop, Role::Knight);
        let color = self.position.turn();
        let last_rank = G::BOARD.promotion_rank(color);
        let promoting = (self.checks.of(Role::Queen) | self.checks.of(Role::Knight)) & last_rank;
        let goals = (self.checks.of(Role::Pawn) | promoting) & self.allowed;
        let behind = pawn_pushes(!color, goals & !self.walls);
        let second_rank = pawn_pushes(color, color.backrank().into());
        let origins = behind
            | pawn_pushes(!color, behind & !self.walls) & second_rank
            | pawn_attacks(!color, goals & self.walls);
        for from in origins & self.men(Role::Pawn) {
            let (step, captures) =
                (pawn_pushes(color, from.into()), attacks::pawn_attacks(color, from));
            let leap = pawn_pushes(color, step & pawn_pushes(color, second_rank));
            for to in ((step | leap) & !self.walls | captures & self.walls) & goals {
                let covered = match last_rank.contains(to) {
                    true => reach(Role::Queen, to, self.walls) | knight_attacks(to),
                    false => attacks::pawn_attacks(color, to),
                };
                self.witness::<G>(from, to, self.zone.held_without(from, captures) | covered)?;
            }
        }
        Some(())
    }

    /// Keeps the first moves that could make a mate of this check, after which `held` is attacked.
    #[inline(always)]
    fn witness<G: Geometry>(&mut self, from: Square, to: Square, held: Bitboard) -> Option<()> {
        hot!(G, {
            let (position, zone) = (self.position, &self.zone);
            let line = between(to, zone.king);
            let in_the_way = ((between(from, to) | line).with(to) & position.us()).without(from);
            if in_the_way.any() {
                self.involved |=
                    if in_the_way.more_than_one() { Bitboard::EMPTY } else { in_the_way };
                return Some(());
            }
            let flights = (zone.ring | zone.adjacent & to) & !held;
            let mut helpful = ByRole([Bitboard::FULL; 6]);
            for flight in flights {
                let covering = ByRole::attacking(flight, position.turn(), self.walls);
                helpful.0 = std::array::from_fn(|role| helpful.0[role] & covering.0[role]);
            }
            self.watched |= flights;
            if flights.is_empty() {
                let (defender, square) = self.answer(to, line)?;
                self.lanes |= between(defender, square).with(square);
                // A slider behind the defender would pin it.
                helpful = ByRole::attacking(self.zone.king, position.turn(), self.walls ^ defender);
            }
            // No man helps its own check.
            let role = position.role_of(from);
            if !(self.men(role)).more_than_one() {
                helpful.0[role as usize - 1] = Bitboard::EMPTY;
            }
            self.helpful.0 = std::array::from_fn(|role| self.helpful.0[role] | helpful.0[role]);
            Some(())
        })
    }

    /// A man that takes the checker or steps into its line, and its square.
    #[inline(always)]
    fn answer(&self, checker: Square, line: Bitboard) -> Option<(Square, Square)> {
        let (position, occupied) = (self.position, self.position.occupied());
        if let Some(taker) = (position.their_attackers(checker, occupied) & self.unpinned).first() {
            return Some((taker, checker));
        }
        let pieces = (self.unpinned & !position.by_role(Role::Pawn)).without(checker);
        for square in line {
            let blockers = position.their_attackers(square, occupied.with(checker)) & pieces;
            if let Some(blocker) = blockers.first() {
                return Some((blocker, square));
            }
        }
        None
    }

    /// Keeps the men whose leaving, with the checker's, would open a line to a watched square.
    #[inline(always)]
    fn keep_openers(&mut self) {
        for square in self.watched {
            for slider in self.sliders_seeing(square, self.walls) {
                let screens = between(slider, square) & self.position.us();
                self.involved |= if screens.count() > 2 { Bitboard::EMPTY } else { screens };
            }
        }
    }

    #[inline(always)]
    fn drop_harmless(&self, attacks: &mut MoveSets) {
        let harmless = |role| !(self.lanes | self.helpful.of(role));
        let idle = attacks.men & !self.involved;
        macro_rules! sift {
            ($($role:expr),*) => {$(
                for from in self.men($role) & idle {
                    attacks.drop(from, harmless($role) & !self.springboards($role, from));
                }
            )*};
        }
        sift!(Role::Queen, Role::Rook, Role::Bishop, Role::Knight);
        let color = self.position.turn();
        let checks = self.checks.of(Role::Pawn) & self.allowed;
        let springboards = pawn_pushes(!color, checks | Bitboard::BACKRANKS)
            | pawn_attacks(!color, checks & self.walls);
        for from in self.men(Role::Pawn) & idle {
            attacks.drop(from, harmless(Role::Pawn) & !springboards);
        }
        let king = self.position.our_king();
        if idle.contains(king) {
            attacks.drop(king, harmless(Role::King));
        }
    }

    /// The squares from which the piece on `from` might mate with its second move.
    #[inline(always)]
    fn springboards(&self, role: Role, from: Square) -> Bitboard {
        let (position, zone) = (self.position, &self.zone);
        let occupied = zone.occupied ^ from;
        let loose = !zone.held_without(from, reach(role, from, zone.occupied));
        let mut mating = reach(role, zone.king, occupied)
            & self.allowed
            & !(position.us() | zone.adjacent & loose);
        for flight in zone.ring & loose {
            mating &= reach(role, flight, occupied);
        }
        let mut springboards = Bitboard::EMPTY;
        for square in mating {
            if position.their_attackers(square, occupied.with(zone.king)).is_disjoint(self.unpinned)
            {
                springboards |= reach(role, square, occupied);
            }
        }
        springboards
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Board, WithGeometry};

    use super::*;
    use crate::kernels::mate_in_one::mate_in_one;

    /// Checks every attack that any defence is said to refute, and counts them.
    struct Trial(Position);

    impl WithGeometry for Trial {
        type Output = usize;

        fn run<G: Geometry>(self) -> usize {
            let (position, mut count) = (self.0, 0);
            let attacks = position.legal_moves();
            for defence in position.pass().legal_moves() {
                let mut kept = MoveSets::new();
                kept.generate::<G>(&position, Bitboard::EMPTY);
                sift::<G>(&position, defence, &mut kept);
                for &attack in
                    attacks.iter().filter(|&&m| !kept.has_unlisted(m) && !kept.listed.contains(&m))
                {
                    let child = position.play_on::<G>(attack);
                    assert!(
                        child.is_legal_normal_on::<G>(defence)
                            && mate_in_one::<G>(&child.play_on::<G>(defence)).is_none(),
                        "{position:?}: {attack:?} {defence:?}"
                    );
                    count += 1;
                }
            }
            count
        }
    }

    #[test]
    fn the_defence_is_legal_after_each_refuted_attack_and_leaves_no_mate() {
        let rounds = 10_000;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut refuted = 0;
        for _ in 0..rounds {
            let others = rng.usize(2..=28);
            let mut position = Position::random(Board::Standard, others, &mut |n| rng.usize(..n));
            for _ in 0..3 {
                if !position.is_check() {
                    refuted += Board::Standard.dispatch(Trial(position));
                }
                let Some(m) = rng.choice(position.legal_moves()) else { break };
                position = position.play(m);
            }
        }
        assert!(refuted > 50 * rounds, "{refuted}");
    }
}
