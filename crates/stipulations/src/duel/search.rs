//! One thread's AND/OR search. Lengths count the attacker's moves.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use arrayvec::ArrayVec;
use deepmate_board::{Checks, Geometry, MOST_MOVES, Move, MoveList, Position, hot};
use deepmate_model::stipulation::{Aim, Genre, Stipulation};

use crate::{
    budget::{Budget, Meter, Stopped},
    kernels::{self, Ending},
    table::{Bounds, BoundsTable},
};

/// How many replies a defence that refuted at this depth before is worth.
const KILLER_BONUS: usize = 6;

pub struct Searcher<'a, G> {
    pub kind: Genre,
    pub aim: Aim,
    table: &'a BoundsTable,
    pub meter: Meter<'a>,
    /// Set when another thread has settled what this one is working on.
    pub is_settled: Option<&'a AtomicBool>,
    /// For each length: the last two refutations, and the last attack that succeeded.
    refutations: [[Option<Move>; 2]; 256],
    attacks: [Option<Move>; 256],
    geometry: PhantomData<fn() -> G>,
}

impl<'a, G: Geometry> Searcher<'a, G> {
    pub fn new(stipulation: Stipulation, table: &'a BoundsTable, budget: &'a Budget<'a>) -> Self {
        Searcher {
            kind: stipulation.genre(),
            aim: stipulation.aim(),
            table,
            meter: Meter::new(budget),
            is_settled: None,
            refutations: [[None; 2]; 256],
            attacks: [None; 256],
            geometry: PhantomData,
        }
    }

    /// Whether the attacker, on move in a reflex problem, has to reach the aim himself.
    #[inline(always)]
    pub fn is_obliged(&self, position: &Position) -> bool {
        self.kind == Genre::Reflex && Ending::Reach(self.aim).is_possible::<G>(position)
    }

    /// With the attacker to move: the length of the quickest solution, if it is within `within`.
    #[inline(always)]
    pub fn length(&mut self, position: &Position, within: u8) -> Result<Option<u8>, Stopped> {
        match within {
            0 => Ok(None),
            1 => Ok(self.succeeds_in_one(position).then_some(1)),
            _ => self.deepen(position, within),
        }
    }

    fn deepen(&mut self, position: &Position, within: u8) -> Result<Option<u8>, Stopped> {
        hot!(G, {
            let key = position.key();
            let known = self.table.get(key);
            if known.succeeds <= within || known.fails >= within {
                return Ok(Some(known.succeeds).filter(|&length| length <= within));
            }
            self.meter.poll()?;
            if self.is_settled.is_some_and(|flag| flag.load(Relaxed)) {
                return Err(Stopped);
            }
            if known.fails == 0 && self.succeeds_in_one(position) {
                return Ok(Some(1));
            } else if self.is_obliged(position) {
                return Ok(None);
            }
            let mut moves = MoveList::new();
            kernels::generate::<G>(position, &mut moves);
            for length in known.fails.max(1) + 1..=within {
                self.order_attacks(position, &mut moves, length);
                for &m in &moves {
                    if self.is_lost(&position.play_on::<G>(m), length)? {
                        self.attacks[usize::from(length)] = Some(m);
                        self.table.set(key, Bounds { fails: length - 1, succeeds: length });
                        return Ok(Some(length));
                    }
                }
            }
            self.table.set(key, Bounds { fails: within, ..known });
            Ok(None)
        })
    }

    /// The last attack that succeeded, then the checks.
    #[inline(always)]
    fn order_attacks(&self, position: &Position, moves: &mut MoveList, length: u8) {
        let (checks, killer) = (Checks::of(position), self.attacks[usize::from(length)]);
        let mut front = 0;
        for index in 0..moves.len() {
            let m = moves[index];
            if Some(m) == killer || checks.given_by(position, m) {
                moves.swap(front, index);
                if Some(m) == killer {
                    moves.swap(0, front);
                }
                front += 1;
            }
        }
    }

    #[inline(always)]
    fn succeeds_in_one(&mut self, position: &Position) -> bool {
        self.meter.count(1);
        match self.kind {
            Genre::Direct => Ending::Reach(self.aim).is_possible::<G>(position),
            Genre::SelfPlay => Ending::Force(self.aim).is_possible::<G>(position),
            _ => self.allows_aim_in_one(position) && !self.is_obliged(position),
        }
    }

    fn allows_aim_in_one(&mut self, position: &Position) -> bool {
        hot!(G, {
            let mut moves = MoveList::new();
            kernels::generate::<G>(position, &mut moves);
            self.meter.count(moves.len());
            for &m in &moves {
                if Ending::Reach(self.aim).is_possible::<G>(&position.play_on::<G>(m)) {
                    return true;
                }
            }
            false
        })
    }

    /// With the defender to move: whether the attacker's last move has ended the problem.
    #[inline(always)]
    pub fn is_over(&self, position: &Position) -> bool {
        match self.kind {
            Genre::Direct => kernels::is_reached::<G>(position, self.aim),
            Genre::SelfPlay => kernels::is_forced::<G>(position, self.aim),
            _ => Ending::Reach(self.aim).is_possible::<G>(position),
        }
    }

    /// Whether a defence to an attack of this length leaves the attacker without a solution.
    #[inline(always)]
    pub fn refutes(&mut self, position: &Position, m: Move, length: u8) -> Result<bool, Stopped> {
        let next = position.play_on::<G>(m);
        if self.kind == Genre::SelfPlay && kernels::is_reached::<G>(&next, self.aim) {
            return Ok(false);
        }
        Ok(self.length(&next, length - 1)?.is_none())
    }

    /// With the defender to move: whether the attack succeeds within `length`, its last move counted.
    #[inline(always)]
    pub fn is_lost(&mut self, position: &Position, length: u8) -> Result<bool, Stopped> {
        let is_reflex = matches!(self.kind, Genre::Reflex | Genre::SemiReflex);
        if length == 1 || is_reflex {
            let is_over = self.is_over(position);
            if is_over || length == 1 {
                return Ok(is_over);
            }
        }
        // Just before the last move, ordering costs more than a wrong guess.
        if length == 2
            && let Some(m) = self.refutations[2][0]
            && position.is_legal_normal_on::<G>(m)
            && self.refutes(position, m, length)?
        {
            return Ok(false);
        }
        self.is_lost_to_all(position, length)
    }

    fn is_lost_to_all(&mut self, position: &Position, length: u8) -> Result<bool, Stopped> {
        hot!(G, {
            let mut moves = MoveList::new();
            kernels::generate::<G>(position, &mut moves);
            if moves.is_empty() {
                return Ok(self.kind == Genre::Direct && self.is_over(position));
            }
            let killers = self.refutations[usize::from(length)];
            if length > 2 {
                self.order_defences(position, &mut moves, length);
            }
            for &m in &moves {
                if self.refutes(position, m, length)? {
                    if Some(m) != killers[0] {
                        self.refutations[usize::from(length)] = [Some(m), killers[0]];
                    }
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// Most defences refute, so the best is the one with the smallest tree: one that the table
    /// knows, or else the one that leaves the attacker the fewest moves.
    #[inline(always)]
    pub fn order_defences(&mut self, position: &Position, moves: &mut MoveList, length: u8) {
        let killers = self.refutations[usize::from(length)];
        let mut scored = ArrayVec::<u32, MOST_MOVES>::new();
        for &m in moves.iter() {
            let next = position.play_on::<G>(m);
            self.table.prefetch(next.key());
            let penalty = if killers.contains(&Some(m)) { 0 } else { KILLER_BONUS };
            let cost = 1 + kernels::count_moves::<G>(&next) + penalty;
            scored.push((cost as u32) << 16 | u32::from(m.to_bits()));
        }
        for (score, &m) in scored.iter_mut().zip(moves.iter()) {
            let known = self.table.get(position.play_on::<G>(m).key());
            if known.fails >= length - 1 {
                *score &= 0xffff;
            }
        }
        self.meter.count(moves.len());
        scored.sort_unstable();
        moves.clear();
        moves.extend(scored.iter().filter_map(|&score| Move::from_bits(score as u16)));
    }
}
