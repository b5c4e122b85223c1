//! Quick mates by checks and killer moves, and threats of them, found by a null move.
//! Most defences do not parry one, and mating those at once leaves a quiet move with the cost of
//! its few real defences.

use deepmate_board::{Checks, Geometry, Move, MoveList, Position, hot};
use deepmate_model::{Distance, Interval};

use crate::{
    kernels::mate_in_one::mate_in_one,
    searcher::{Searcher, generate},
    tables::intervals::Entry,
};

/// With fewer defences than this, looking for a threat costs more than it saves.
pub(super) const MANY_DEFENCES: usize = 5;
/// The nodes of one quick look.
const FUEL: u64 = 300;
/// A check with more answers than this is left to the search.
const MOST_ANSWERS: usize = 4;

/// A mate's first move and its length.
pub(super) type Mate = (Move, Distance);

/// What a quick look may still spend.
#[derive(Clone, Copy)]
struct Look {
    depth: Distance,
    /// Checks that are no killers.
    checks: i32,
    /// The thread's node count at which it gives up.
    until: u64,
}

impl<G: Geometry> Searcher<'_, G> {
    /// The length of a mate that the attacker would have if the defender passed.
    #[inline(always)]
    pub(super) fn threat(
        &mut self,
        position: &Position,
        depth: Distance,
        checks: i32,
    ) -> Option<Distance> {
        if position.is_check() {
            return None;
        }
        self.quick_mate(&position.pass(), depth, checks).map(|(_, mate)| mate)
    }

    /// A mate by checks that leave few answers, and by moves that mated in look-alike positions.
    #[inline(always)]
    pub(super) fn quick_mate(
        &mut self,
        position: &Position,
        depth: Distance,
        checks: i32,
    ) -> Option<Mate> {
        if checks == 0 {
            return None;
        }
        let until = self.nodes + FUEL;
        self.try_attacks(position, Look { depth, checks, until })
    }

    #[inline(always)]
    fn try_attacks(&mut self, position: &Position, look: Look) -> Option<Mate> {
        hot!(G, {
            if let Some(m) = mate_in_one::<G>(position) {
                return Some((m, 1));
            }
            if look.depth < 2 || self.nodes > look.until {
                return None;
            }
            let known = self.known;
            let look = Look { depth: look.depth - 1, ..look };
            let killer =
                known.tables.killers.get(position).filter(|&m| position.is_legal_normal_on::<G>(m));
            let mut found = None;
            if let Some(m) = killer {
                found = self.try_defences(position, m, look, usize::MAX).map(|rest| (m, rest));
            }
            if found.is_none() && look.checks > 0 {
                let (checks, batteries) =
                    (Checks::of(position), position.shields(position.their_king(), position.us()));
                let mut moves = MoveList::new();
                generate::<G>(position, &mut moves);
                for &m in &moves {
                    if (checks.given_by(position, m) || batteries.contains(m.from()))
                        && killer != Some(m)
                        && let Some(rest) = self.try_defences(
                            position,
                            m,
                            Look { checks: look.checks - 1, ..look },
                            MOST_ANSWERS,
                        )
                    {
                        known.tables.killers.set(position, m);
                        found = Some((m, rest));
                        break;
                    }
                }
            }
            let (m, rest) = found?;
            let entry = Entry { interval: Interval::mate_within(rest + 1), best: Some(m) };
            known.store(position, known.key(position), rest + 1, entry, 8);
            Some((m, rest + 1))
        })
    }

    /// The longest mate after `attack`, if it leaves at most `most` defences and all are mated.
    #[inline(always)]
    fn try_defences(
        &mut self,
        parent: &Position,
        attack: Move,
        look: Look,
        most: usize,
    ) -> Option<Distance> {
        hot!(G, {
            let position = self.play(parent, attack);
            let mut defences = MoveList::new();
            generate::<G>(&position, &mut defences);
            if !(1..=most).contains(&defences.len()) || self.known.is_drawn(&position) {
                return None;
            }
            let mut longest = 0;
            for &m in defences.iter().rev() {
                let child = self.play(&position, m);
                if self.known.is_drawn(&child) {
                    return None;
                }
                longest = longest.max(self.try_attacks(&child, look)?.1);
            }
            Some(longest)
        })
    }
}
