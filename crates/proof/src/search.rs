//! Whether the defender escapes: by a refutation of the file or, in the last moves, by a plain search.
//! Every attack is played. The rest of this file only chooses which defence is tried first.

use std::{cmp::Reverse, collections::HashSet};

use shakmaty::Role;

use crate::{
    SEARCHED_MOVES,
    chess::{Move, Packed, Position},
    header::Header,
    refutations::Refutations,
};

const SEARCHED: usize = SEARCHED_MOVES as usize;
/// The positions without a mate in 2 are forgotten when there are this many.
const MOST_KNOWN: usize = 100_000;

/// One thread's search.
pub struct Search<'a> {
    header: &'a Header,
    refutations: &'a Refutations,
    /// Positions with no mate in 2, with either side on move, and their counters.
    known: HashSet<(Packed, u32)>,
    /// For each number of moves left: the attack that mated last,
    attacks: [Option<Move>; SEARCHED + 1],
    /// the defence that held last,
    defences: [Option<Move>; SEARCHED + 1],
    /// and the one that held against each attack.
    replies: Vec<[Option<Move>; SEARCHED + 1]>,
}

impl<'a> Search<'a> {
    pub fn new(header: &'a Header, refutations: &'a Refutations) -> Search<'a> {
        let (known, attacks, defences) = Default::default();
        let replies = vec![Default::default(); 64 * 64];
        Search { header, refutations, known, attacks, defences, replies }
    }

    /// The fifty-move counter after a move, which stays 0 under problem rules.
    #[inline]
    pub fn counter_after(&self, position: &Position, m: Move, counter: u32) -> u32 {
        if self.header.has_game_rules() { position.counter_after(m, counter) } else { 0 }
    }

    /// Whether the move that has led here, by either side, leaves the attacker no hope.
    #[inline]
    pub fn is_drawn(&self, position: &Position, counter: u32) -> bool {
        self.header.draw(position, counter).is_some() && !position.is_checkmate()
    }

    /// Whether the attacker, on move, is shown to have no mate `within` so many moves.
    #[inline]
    pub fn has_no_mate(&mut self, position: &Position, counter: u32, within: u32) -> bool {
        match within {
            0 => true,
            1 => !position.has_mate_in_one(),
            _ if position.cannot_mate(position.turn) => true,
            _ if within > SEARCHED_MOVES.into() => {
                self.refutations.cover(position, counter, within) || !position.any_move(|_, _| true)
            }
            _ => self.remembering(position, counter, within, |search| {
                search.refutes_every_attack(position, counter, within)
            }),
        }
    }

    fn refutes_every_attack(&mut self, position: &Position, counter: u32, within: u32) -> bool {
        let first = self.attacks[within as usize];
        let mut mates = |m, next: &Position| {
            let mates =
                !self.refutes(m, next, self.counter_after(position, m, counter), within - 1);
            if mates {
                self.attacks[within as usize] = Some(m);
            }
            mates
        };
        !first.is_some_and(|m| position.play(m).is_some_and(|next| mates(m, &next)))
            && !position.any_move(|m, next| Some(m) != first && mates(m, next))
    }

    /// Whether the defender, on move after `attack`, is shown to escape `within` more moves.
    #[inline]
    pub fn refutes(
        &mut self,
        attack: Move,
        position: &Position,
        counter: u32,
        within: u32,
    ) -> bool {
        self.is_drawn(position, counter)
            || self.remembering(position, counter, within, |search| {
                search.has_defence(Some(attack), position, counter, within)
            })
    }

    /// The same, where no draw is claimed in the position itself.
    #[inline]
    pub fn has_defence(
        &mut self,
        attack: Option<Move>,
        position: &Position,
        counter: u32,
        within: u32,
    ) -> bool {
        let slot = attack.map_or(0, |m| m.from as usize * 64 + m.to as usize);
        let depth = SEARCHED.min(within as usize);
        let favourites = [self.replies[slot][depth], self.defences[depth]];
        let mut holds = |m, next: &Position| {
            let counter = self.counter_after(position, m, counter);
            let holds = self.is_drawn(next, counter) || self.has_no_mate(next, counter, within);
            if holds {
                (self.replies[slot][depth], self.defences[depth]) = (Some(m), Some(m));
            }
            holds
        };
        let has_held = if within < 2 {
            favourites
                .iter()
                .flatten()
                .any(|&m| position.play(m).is_some_and(|next| holds(m, &next)))
                || position.any_move(holds)
        } else {
            let [_, last] = favourites;
            // A check that met the last attack is seldom worth ranking the others for.
            let check = last.and_then(|m| Some((m, position.play(m)?)));
            let check = check.filter(|(_, next)| next.is_in_check(next.turn));
            check.as_ref().is_some_and(|(m, next)| holds(*m, next))
                || ranked(position, favourites).into_iter().any(|m| {
                    check.as_ref().is_none_or(|&(tried, _)| tried != m)
                        && position.play(m).is_some_and(|next| holds(m, &next))
                })
        };
        has_held || !position.is_in_check(position.turn) && !position.any_move(|_, _| true)
    }

    /// Runs a search for an escape, unless the same has succeeded before.
    #[inline]
    fn remembering(
        &mut self,
        position: &Position,
        counter: u32,
        within: u32,
        escapes: impl FnOnce(&mut Self) -> bool,
    ) -> bool {
        if within != 2 {
            return escapes(self);
        }
        let key = (position.packed(), relevant(counter, within));
        if self.known.contains(&key) {
            return true;
        } else if !escapes(self) {
            return false;
        } else if self.known.len() == MOST_KNOWN {
            self.known.clear();
        }
        self.known.insert(key);
        true
    }
}

/// The counter, or 0 if it cannot reach 100 in so many moves of each side.
pub fn relevant(counter: u32, within: u32) -> u32 {
    if counter.saturating_add(within.saturating_mul(2)) < 100 { 0 } else { counter }
}

/// The defences, with those first that leave the attacker the least to try.
fn ranked(position: &Position, favourites: [Option<Move>; 2]) -> Vec<Move> {
    let mut moves = Vec::with_capacity(64);
    position.any_move(|m, next| {
        let prey = position.men.role_at(m.to).map_or(0, |role| match role {
            Role::Pawn => 3,
            Role::Queen => 16,
            _ => 8,
        });
        let promise = 32 * u8::from(next.is_in_check(next.turn))
            + prey
            + 6 * u8::from(favourites[0] == Some(m))
            + 4 * u8::from(favourites[1] == Some(m))
            + 2 * u8::from(position.men.kings().contains(m.from));
        moves.push((Reverse(promise), m));
        false
    });
    moves.sort_by_key(|&(promise, _)| promise);
    moves.into_iter().map(|(_, m)| m).collect()
}
