//! The order of the prover's moves. It changes the work, never the result.

use arrayvec::ArrayVec;
use deepmate_board::{
    Geometry, Move, MoveList, Position, Role, Square, attacks::king_attacks, hot,
};
use deepmate_model::{Distance, NEVER};

use super::{Prover, refuted_by};
use crate::{checks::Checks, table::Entry};

const DEPTHS: usize = 16;
const REPLIES: usize = 1024;

/// The moves that worked last time.
pub(super) struct Memory {
    pub last_attack: Move,
    attacks: [Option<Move>; DEPTHS],
    defences: [Option<Move>; DEPTHS],
    /// The defence to each attack, for the last move and for all before it.
    replies: [[Option<Move>; REPLIES]; 2],
}

impl Memory {
    pub fn new() -> Memory {
        Memory {
            last_attack: Move::normal(Square::A1, Square::A1),
            attacks: [None; DEPTHS],
            defences: [None; DEPTHS],
            replies: [[None; REPLIES]; 2],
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
        self.replies[usize::from(depth > 1)][Memory::reply_slot(attack)] = Some(m);
    }

    #[inline(always)]
    pub fn defences(&self, depth: Distance, attack: Move) -> [Option<Move>; 2] {
        [
            self.replies[usize::from(depth > 1)][Memory::reply_slot(attack)],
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
            known.tables.intervals.prefetch(known.key(&position.play_on::<G>(moves[index])));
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
            let known = self.searcher.known;
            let remembered = self.memory.defences(depth, self.memory.last_attack);
            let mut ranked = ArrayVec::<u32, 704>::new();
            for &m in moves.iter() {
                let child = self.searcher.play(position, m);
                if known.is_drawn(&child) {
                    return Some(refuted_by(m, NEVER));
                }
                known.tables.intervals.prefetch(known.key(&child));
                let mut cost =
                    if moves.len() > 1 { attackers_prospects::<G>(position, m, &child) } else { 0 };
                cost -= 30 * i32::from(hint == Some(m))
                    + 10 * i32::from(remembered[0] == Some(m))
                    + 10 * i32::from(remembered[1] == Some(m));
                ranked.push(((cost + 1000) as u32) << 16 | u32::from(m.to_bits()));
            }
            for (&m, rank) in moves.iter().zip(&mut ranked) {
                let child = position.play_on::<G>(m);
                let interval = known.probe(&child, known.key(&child), depth).interval;
                match interval.decides(depth) {
                    Some(false) => return Some(refuted_by(m, interval.at_least)),
                    Some(true) => *rank += 10_000 << 16,
                    None => {}
                }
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
fn attackers_prospects<G: Geometry>(position: &Position, m: Move, child: &Position) -> i32 {
    let mut mobility = 0;
    child.generate_on::<G>(&mut mobility);
    let attacked = child.pass().their_attacks();
    let flights = king_attacks(child.their_king()) & G::BOARD.squares() & !child.them() & !attacked;
    let hangs = attacked.contains(m.to()) && position.role_of(m.from()) != Role::Pawn;
    let log = ((mobility as f32 + 1.0).to_bits() >> 18) as i32 - (127 << 5);
    log - 8 * flights.count() as i32 + 15 * i32::from(hangs)
        - 20 * i32::from(position.them().contains(m.to()))
}
