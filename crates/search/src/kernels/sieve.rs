//! Refutes many quiet attacks at once, with one defence.
//!
//! The defence is played first, as if the attacker had passed. The question is then whether two
//! moves in a row can mate, and the sieve finds first moves that surely cannot begin such a pair.
//! Each check that the attacker has now needs a witness, a flight or an answer to it, and a first
//! move is kept if it could disturb a witness, make a new check, or let the same man mate.
//! Every doubt is settled for the attacker: his lines are mostly drawn through his own men.

use deepmate_board::{
    Bitboard, Color, Geometry, Move, Position, Role, Square,
    attacks::{self, between, bishop_attacks, king_attacks, knight_attacks, ray, rook_attacks},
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
        if sieve.zone.hidden.contains(sieve.zone.king) {
            sieve.witness_batteries::<G>()?;
        }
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

    #[inline(always)]
    fn of_mut(&mut self, role: Role) -> &mut Bitboard {
        &mut self.0[role as usize - 1]
    }

    #[inline(always)]
    fn add(&mut self, other: ByRole) {
        self.0 = std::array::from_fn(|role| self.0[role] | other.0[role]);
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
    /// `None` where castling would have to be reckoned with.
    #[inline(always)]
    fn new<G: Geometry>(position: &'a Position) -> Option<Sieve<'a>> {
        let zone = KingZone::of::<G>(position);
        let walls = position.them() ^ zone.king;
        if castling_may_check(position, walls) {
            return None;
        }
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

    /// `None` unless each battery leaves a flight, wherever its screen goes.
    #[inline(always)]
    fn witness_batteries<G: Geometry>(&mut self) -> Option<()> {
        hot!(G, {
            let (position, zone, walls) = (self.position, self.zone, self.walls);
            let color = position.turn();
            for from in position.shields(zone.king, position.us()) & position.us() {
                let role = position.role_of(from);
                let attacks = ByRole::attacking(from, !color, zone.occupied).of(role);
                let step = pawn_pushes(color, from.into());
                let targets = match role {
                    Role::Pawn if step.intersects(G::BOARD.promotion_rank(color)) => return None,
                    Role::Pawn => (step | pawn_pushes(color, step)) & !walls | attacks & walls,
                    _ => ByRole::attacking(from, color, walls).of(role),
                } & !ray(zone.king, from);
                if targets.is_empty() {
                    continue;
                }
                let mut flights = zone.ring & !zone.held_without(from, attacks);
                for flight in flights {
                    if ByRole::attacking(flight, color, walls).of(role).intersects(targets) {
                        flights ^= flight;
                    }
                }
                let helpful = self.watch(flights)?;
                self.helpful.add(helpful);
            }
            Some(())
        })
    }

    /// Keeps the first moves that could make a mate of this check, after which `held` is attacked.
    #[inline(always)]
    fn witness<G: Geometry>(&mut self, from: Square, to: Square, held: Bitboard) -> Option<()> {
        hot!(G, {
            let (position, zone) = (self.position, &self.zone);
            let line = between(to, zone.king);
            let in_the_way = ((between(from, to) | line).with(to) & position.us()).without(from);
            if in_the_way.more_than_one() || in_the_way.intersects(self.involved) {
                return Some(());
            }
            let flights = (zone.ring | zone.adjacent & to) & !held;
            // More moves cover a single flight than disturb an answer.
            let answer = if flights.more_than_one() { None } else { self.answer(to, line) };
            let helpful = match answer {
                Some((defender, square)) => {
                    self.lanes |= between(defender, square).with(square);
                    // A slider behind the defender would pin it.
                    Some(ByRole::attacking(zone.king, position.turn(), self.walls ^ defender))
                }
                None => self.watch(flights),
            };
            match (in_the_way.first(), helpful) {
                (Some(_), None) => self.involved |= in_the_way,
                // The first move must be this man's.
                (Some(man), Some(helpful)) => {
                    let role = position.role_of(man);
                    *self.helpful.of_mut(role) |= helpful.of(role);
                }
                (None, _) => {
                    let (mut helpful, role) = (helpful?, position.role_of(from));
                    // No man helps its own check.
                    if !self.men(role).more_than_one() {
                        *helpful.of_mut(role) = Bitboard::EMPTY;
                    }
                    self.helpful.add(helpful);
                }
            }
            Some(())
        })
    }

    /// Takes flights as a witness, if there are any, and returns from where each role covers them all.
    #[inline(always)]
    fn watch(&mut self, flights: Bitboard) -> Option<ByRole> {
        let mut helpful = ByRole([Bitboard::FULL; 6]);
        // Few moves cover two flights, and each one more has its own lines to keep shut.
        let flights = flights.isolate_first() | flights.isolate_last();
        for flight in flights {
            let covering = ByRole::attacking(flight, self.position.turn(), self.walls);
            helpful.0 = std::array::from_fn(|role| helpful.0[role] & covering.0[role]);
        }
        self.watched |= flights;
        flights.any().then_some(helpful)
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
