//! The order of the prover's moves. It changes the work, never the result.

use arrayvec::ArrayVec;
use deepmate_board::{
    Geometry, Key, Move, MoveList, Position, Role, Square, attacks::king_attacks, hot,
};
use deepmate_model::{Distance, NEVER};

use super::{Prover, refuted_by};
use crate::{checks::Checks, guide::Judge, settings::Settings, table::Entry};

const DEPTHS: usize = 16;
const REPLIES: usize = 1024;

/// The moves that worked last time.
pub(super) struct Memory {
    pub last_attack: Move,
    attacks: [Option<Move>; DEPTHS],
    defences: [Option<Move>; DEPTHS],
    /// The defence to each attack, for the last move and for all before it.
    replies: [[Option<Move>; REPLIES]; 3],
}

impl Memory {
    pub fn new() -> Memory {
        Memory {
            last_attack: Move::normal(Square::A1, Square::A1),
            attacks: [None; DEPTHS],
            defences: [None; DEPTHS],
            replies: [[None; REPLIES]; 3],
        }
    }

    #[inline(always)]
    fn reply_slot(attack: Move) -> usize {
        (attack.to() as usize * 16) ^ (attack.from() as usize * 11 % 16)
    }

    #[inline(always)]
    pub fn remember_attack(&mut self, depth: Distance, m: Move) {
        self.attacks[usize::from(depth) % DEPTHS] = Some(m);
    }

    #[inline(always)]
    pub fn remember_defence(&mut self, depth: Distance, attack: Move, m: Move) {
        self.defences[usize::from(depth) % DEPTHS] = Some(m);
        self.replies[usize::from(depth.min(3)) - 1][Memory::reply_slot(attack)] = Some(m);
    }

    #[inline(always)]
    pub fn defences(&self, depth: Distance, attack: Move) -> [Option<Move>; 2] {
        [
            self.replies[usize::from(depth.min(3)) - 1][Memory::reply_slot(attack)],
            self.defences[usize::from(depth) % DEPTHS],
        ]
    }

    /// Puts first the move that mated last at this depth: often the threat.
    #[inline(always)]
    pub fn attack_first(&self, depth: Distance, moves: &mut [Move]) {
        put_first(moves, self.attacks[usize::from(depth) % DEPTHS]);
    }
}

#[inline(always)]
fn put_first(moves: &mut [Move], wanted: Option<Move>) {
    if let Some(index) = wanted.and_then(|wanted| moves.iter().position(|&m| m == wanted)) {
        moves.swap(0, index);
    }
}

impl<G: Geometry> Prover<'_, G> {
    #[inline(always)]
    pub(super) fn order_attacks(
        &self,
        position: &Position,
        moves: &mut [Move],
        depth: Distance,
        hint: Option<Move>,
    ) {
        let (checks, known) = (Checks::of(position), &self.searcher.known);
        let mut front = 0;
        for index in 0..moves.len() {
            if depth > 3 {
                known.tables.intervals.prefetch(known.key(&position.play_on::<G>(moves[index])));
            }
            if checks.given_by(position, moves[index]) {
                moves.swap(front, index);
                front += 1;
            }
        }
        self.memory.attack_first(depth, moves);
        put_first(moves, hint);
    }

    /// Sorts the defences by the work that they promise, or returns one that is known to refute.
    #[inline(always)]
    pub(super) fn order_defences(
        &mut self,
        position: &Position,
        moves: &mut MoveList,
        depth: Distance,
        hint: Option<Move>,
    ) -> Option<Entry> {
        hot!(G, {
            let (known, settings) = (self.searcher.known, self.searcher.known.settings);
            let mut keys = ArrayVec::<Key, 704>::new();
            for &m in moves.iter() {
                let child = self.searcher.play(position, m);
                if known.is_drawn(&child) {
                    return Some(refuted_by(m, NEVER));
                }
                keys.push(known.key(&child));
                known.tables.intervals.prefetch(keys[keys.len() - 1]);
            }
            if moves.len() == 1 {
                return None;
            }
            let mut ranked = ArrayVec::<i32, 704>::new();
            for (&m, &key) in moves.iter().zip(&keys) {
                let interval = known.probe(&position.play_on::<G>(m), key, depth).interval;
                ranked.push(match interval.decides(depth) {
                    Some(false) => return Some(refuted_by(m, interval.at_least)),
                    Some(true) => 10_000,
                    None if interval.at_least == depth => -settings.p_known,
                    None => 0,
                });
            }
            let remembered = self.memory.defences(depth, self.memory.last_attack);
            let judge = (i32::from(depth) >= settings.p_guided)
                .then(|| Judge::new(settings.network, position, false, depth));
            for (&m, rank) in moves.iter().zip(&mut ranked) {
                let child = position.play_on::<G>(m);
                let mut cost = *rank + attackers_prospects::<G>(settings, position, m, &child);
                if let Some(guess) = judge.as_ref().and_then(|judge| judge.guess::<G>(m, &child)) {
                    cost += (guess.odds * settings.p_odds - guess.size * settings.p_size) / 256;
                }
                cost -= settings.p_hint * i32::from(hint == Some(m))
                    + settings.p_reply * i32::from(remembered[0] == Some(m))
                    + settings.p_killer * i32::from(remembered[1] == Some(m));
                *rank = cost << 16 | i32::from(m.to_bits());
            }
            ranked.sort_unstable();
            moves.clear();
            moves.extend(ranked.iter().filter_map(|&rank| Move::from_bits(rank as u16)));
            None
        })
    }
}

/// How much a defence leaves to the attacker.
#[inline(always)]
fn attackers_prospects<G: Geometry>(
    settings: &Settings,
    position: &Position,
    m: Move,
    child: &Position,
) -> i32 {
    let mut mobility = 0;
    let waiting = child.pass();
    let (guarded, attacked) = (child.their_attacks(), waiting.their_attacks());
    child.generate_given_on::<G>(guarded, &mut mobility);
    let is_check = guarded.contains(child.our_king());
    let flights = king_attacks(child.their_king()) & G::BOARD.squares() & !child.them() & !attacked;
    let hangs = attacked.contains(m.to()) && position.role_of(m.from()) != Role::Pawn;
    let next_checks = if is_check {
        0
    } else {
        let checks = Checks::of(&waiting);
        let mut sink = CheckCount(checks, 0, waiting.by_role(Role::Queen));
        waiting.generate_given_on::<G>(attacked, &mut sink);
        sink.1.min(3) as i32
    };
    let captured = if position.them().contains(m.to()) {
        [0, 1, 3, 3, 5, 9, 0][position.role_of(m.to()) as usize]
    } else {
        0
    };
    let log = ((mobility as f32 + 1.0).to_bits() >> 18) as i32 - (127 << 5);
    log * settings.p_mob / 10 - settings.p_flights * flights.count() as i32
        + settings.p_hangs * i32::from(hangs)
        - settings.p_capture * captured
        - settings.p_next * next_checks
        - settings.p_check * i32::from(is_check)
        - settings.p_promo * i32::from(m.promotion() == Some(Role::Queen))
}

struct CheckCount(Checks, usize, deepmate_board::Bitboard);

impl deepmate_board::Sink for CheckCount {
    #[inline(always)]
    fn piece(&mut self, role: Role, from: Square, targets: deepmate_board::Bitboard) {
        self.1 +=
            (self.0.by(if self.2.contains(from) { Role::Queen } else { role }) & targets).count();
    }
    #[inline(always)]
    fn pawns(&mut self, _: i32, targets: deepmate_board::Bitboard) {
        self.1 += (self.0.by(Role::Pawn) & targets).count();
    }
    #[inline(always)]
    fn special(&mut self, _: Move) {
        self.1 += 1;
    }
}
