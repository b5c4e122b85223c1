//! The prover's tree. Each function returns an interval that decides whether there is a mate
//! within its depth.

use deepmate_board::{Geometry, Key, Move, MoveList, Position, hot};
use deepmate_model::{Distance, Interval, NEVER, effort::next_depth};

use super::{
    ordering::{order_attacks, order_defences, rank_attacks},
    schedule::{Schedule, Trials},
    scout::{Prospect, Scouting},
};
use crate::{
    control::Stopped,
    guide::weights::Purpose,
    kernels::{
        kernel::{Kernel, refuted_by, without_moves},
        mate_in_one::other_mate,
    },
    searcher::{Searcher, generate},
    settings::Settings,
    tables::{
        history::Setup,
        intervals::{Entry, narrowed},
    },
};

/// Below this depth, threads do not bother to keep out of each other's way.
const SHARED_DEPTH: Distance = 4;
/// A defence that has held to this depth is tried first at the next. At less, almost any holds.
const TRUSTED_DEPTH: Distance = 5;

pub(crate) struct Prover<'a, G> {
    pub kernel: Kernel<'a, G>,
    pub(super) settings: &'a Settings,
    pub(super) schedule: Schedule,
    pub(super) trials: Option<Box<Trials<'a>>>,
    /// The guide orders the attacks at this depth. Most inner positions have no mate, so that every
    /// attack is tried anyway.
    root_depth: Distance,
}

impl<'a, G: Geometry> Prover<'a, G> {
    #[inline(always)]
    pub fn new(searcher: Searcher<'a, G>, settings: &'a Settings) -> Self {
        let kernel = Kernel::new(searcher, settings.killers != 0, settings.sieves);
        Prover { kernel, settings, schedule: Schedule::NEVER, trials: None, root_depth: 0 }
    }

    /// Decides a position by one depth after another, so that a short mate ends the search and a
    /// stopped one has a depth to show. Deepening at inner nodes too costs more than it saves.
    #[inline(always)]
    pub fn deepen(&mut self, position: &Position, key: Key, depth: Distance) -> Entry {
        let (mut known, mut next) = (Entry::UNKNOWN, depth.min(2));
        loop {
            self.root_depth = next;
            let Ok(entry) = self.decide(position, key, next) else {
                return self.kernel.searcher.known.probe(position, key, depth).narrowed(known);
            };
            known = Entry { interval: narrowed(known.interval, entry.interval), ..entry };
            if known.interval.decides(depth).is_some() {
                return known;
            }
            let cap = self.kernel.searcher.slice.control.depth_cap();
            let last = cap.min(known.interval.at_most - 1);
            next = next_depth(known.interval.at_least, last).min(depth);
        }
    }

    /// Decides a position that is not drawn, with either side on move.
    #[inline(always)]
    pub fn decide(
        &mut self,
        position: &Position,
        key: Key,
        depth: Distance,
    ) -> Result<Entry, Stopped> {
        let attacks = position.turn() == self.kernel.searcher.known.attacker;
        match depth {
            0 if !attacks && position.is_checkmate() => {
                Ok(Entry { interval: Interval::exactly(0), best: None })
            }
            0 => Ok(Entry { interval: Interval::no_mate_within(0), best: None }),
            1 if attacks => Ok(self.kernel.attack_in_one(position)),
            1 => Ok(self.kernel.defend_against_one(position)),
            2 if !attacks && self.kernel.searcher.known.tables.no_mates.contains(key) => {
                Ok(Entry { interval: Interval::no_mate_within(2), best: None })
            }
            _ if attacks => self.attack(position, key, depth, Prospect::Usual),
            _ => self.defend(position, key, depth),
        }
    }

    /// The attacker is on move, with at least two moves left.
    #[inline(always)]
    fn attack(
        &mut self,
        position: &Position,
        key: Key,
        depth: Distance,
        prospect: Prospect,
    ) -> Result<Entry, Stopped> {
        if depth == 2 {
            return self.kernel.attack_with_two(position);
        }
        hot!(G, {
            let known = self.kernel.searcher.known.probe(position, key, depth);
            if known.interval.decides(depth).is_some() {
                return Ok(known);
            }
            self.kernel.searcher.poll()?;
            let start = self.kernel.searcher.nodes;
            let found = if position.cannot_mate(position.turn()) {
                Entry { interval: Interval::NO_MATE, best: None }
            } else {
                self.try_attacks(position, depth, None, prospect)?
            };
            let searcher = &self.kernel.searcher;
            searcher.known.store(position, key, depth, found, searcher.nodes - start);
            Ok(Entry { interval: narrowed(known.interval, found.interval), ..found })
        })
    }

    /// A move but `barred` that mates within `depth`.
    #[inline(always)]
    pub fn other_key(
        &mut self,
        position: &Position,
        depth: Distance,
        barred: Move,
    ) -> Result<Option<Move>, Stopped> {
        hot!(G, {
            Ok(match depth {
                1 => other_mate::<G>(position, barred),
                2 => self.kernel.key_in_two(position, Some(barred)).best,
                _ => self.try_attacks(position, depth, Some(barred), Prospect::Usual)?.best,
            })
        })
    }

    #[inline(always)]
    fn try_attacks(
        &mut self,
        position: &Position,
        depth: Distance,
        barred: Option<Move>,
        prospect: Prospect,
    ) -> Result<Entry, Stopped> {
        let mut moves = MoveList::new();
        generate::<G>(position, &mut moves);
        let mut at_least = NEVER;
        let is_guided = depth == self.root_depth;
        if depth == 3
            && !is_guided
            && barred.is_none()
            && self.kernel.drop_refuted(position, &mut moves)
        {
            at_least = depth + 1;
        }
        let (first, mut checks) = order_attacks(&self.kernel, position, &mut moves, depth);
        let shares = self.kernel.searcher.slice.is_parallel && depth >= SHARED_DEPTH;
        let first_pass = moves.len();
        let mut index = 0;
        // Moves that another thread is searching wait until the others are done.
        let mut waiting = 0;
        let mut scouting = Scouting::new(self.kernel.searcher.nodes, prospect);
        while index < first_pass + waiting {
            if is_guided && index == first {
                checks = first
                    + rank_attacks::<G>(self.settings, position, &mut moves[first..checks], depth);
            }
            // The quiet moves are ranked only when no likely check has mated.
            if is_guided && index == checks && index < first_pass {
                rank_attacks::<G>(self.settings, position, &mut moves[index..], depth);
            }
            let m = moves[index % first_pass];
            index += 1;
            let child = self.kernel.searcher.play(position, m);
            if Some(m) == barred || self.kernel.searcher.known.is_drawn(&child) {
                continue;
            }
            let key = self.kernel.searcher.known.key(&child);
            let claim = shares.then(|| self.kernel.searcher.known.tables.busy.claim(key, depth));
            if matches!(claim, Some(None)) && index <= first_pass {
                moves[waiting] = m;
                waiting += 1;
                continue;
            }
            self.kernel.replies.last_attack = m;
            self.kernel.expects_mate |= is_guided;
            let interval = self.defend(&child, key, depth - 1)?.interval.plus_one();
            if interval.at_most <= depth {
                self.kernel.replies.remember_attack(depth, m);
                return Ok(Entry {
                    interval: Interval::mate_within(interval.at_most),
                    best: Some(m),
                });
            }
            at_least = at_least.min(interval.at_least);
            let left = first_pass.saturating_sub(index);
            // The finder cannot be barred from a move.
            if barred.is_none()
                && let Some(mate) = self.scout(&mut scouting, position, depth, index, left)
            {
                return Ok(mate);
            }
        }
        Ok(Entry { interval: Interval { at_least, at_most: NEVER }, best: None })
    }

    /// The defender is on move, and the attacker has at least two moves left.
    #[inline(always)]
    fn defend(&mut self, position: &Position, key: Key, depth: Distance) -> Result<Entry, Stopped> {
        hot!(G, {
            if depth == 2 {
                return self.kernel.defend_against_two(position, key);
            }
            let known = self.kernel.searcher.known.probe(position, key, depth);
            if known.interval.decides(depth).is_some() {
                return Ok(known);
            }
            let start = self.kernel.searcher.nodes;
            let favourite = known.best.filter(|_| known.interval.at_least > TRUSTED_DEPTH);
            let found = self.try_defences(position, depth, favourite)?;
            self.kernel.searcher.known.store(
                position,
                key,
                depth,
                found,
                self.kernel.searcher.nodes - start,
            );
            Ok(found)
        })
    }

    #[inline(always)]
    fn try_defences(
        &mut self,
        position: &Position,
        depth: Distance,
        favourite: Option<Move>,
    ) -> Result<Entry, Stopped> {
        let mut moves = MoveList::new();
        generate::<G>(position, &mut moves);
        if moves.is_empty() {
            return Ok(without_moves(position));
        }
        let attack = self.kernel.replies.last_attack;
        let learned = self.trials.as_ref().and_then(|trials| trials.weights.as_ref()?.network());
        let network = learned.or_else(|| self.settings.network(Purpose::Refutations));
        if let Some(refutation) =
            order_defences(&mut self.kernel, self.settings, network, position, &mut moves, depth)
        {
            return Ok(refutation);
        }
        if let Some(place) = favourite.and_then(|wanted| moves.iter().position(|&m| m == wanted)) {
            moves[..=place].rotate_right(1);
        }
        if self.schedule.is_due(depth, self.kernel.searcher.nodes) {
            self.trial(position, &moves, depth)?;
        }
        let mut longest = Entry { interval: Interval::mate_within(0), best: None };
        for &m in &moves {
            let child = self.kernel.searcher.play(position, m);
            if self.kernel.searcher.known.is_drawn(&child) {
                return Ok(refuted_by(m, NEVER));
            }
            let key = self.kernel.searcher.known.key(&child);
            let prospect = if longest.best.is_some() { Prospect::Likely } else { Prospect::Usual };
            let Interval { at_least, at_most } =
                self.attack(&child, key, depth, prospect)?.interval;
            if at_least > depth {
                self.kernel.replies.remember_defence(depth, attack, m);
                self.kernel.searcher.known.tables.history.add(Setup::after(position, m, depth));
                return Ok(refuted_by(m, at_least));
            }
            if at_most > longest.interval.at_most {
                longest = Entry { interval: Interval::mate_within(at_most), best: Some(m) };
            }
        }
        Ok(longest)
    }
}
