//! The first visit to a position: what is known of each move, and a guess for the rest.

use arrayvec::ArrayVec;
use deepmate_board::{Geometry, Key, MOST_MOVES, Move, MoveList, Position, hot};
use deepmate_model::{Distance, Interval};

use super::quick_mate::MANY_DEFENCES;
use crate::{
    cost::{BIT, Cost, HOPELESS, exp, log, open, scaled},
    guide::{Judge, network::Guess, weights::Purpose},
    kernels::mate_in_one::mate_in_one,
    searcher::{Searcher, generate},
    settings::Settings,
    tables::proof_numbers::{EDGES, Edge, Record, salted},
};

/// The cost of a sure and tiny proof; as a proof number, about the nodes of an expansion.
const LEAF: Cost = 4 * BIT;
/// What it takes off an attack's cost that a mate is known below it, but is too long.
const LONGER_MATE: Cost = BIT;

pub(super) enum Expansion {
    Mate(Distance, Option<Move>),
    Hopeless,
    Open,
}

/// A move with its cost, ordered by the cost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate(u64);

impl Candidate {
    #[inline(always)]
    fn new(m: Move, cost: Cost, doubt: Cost) -> Candidate {
        Candidate((cost as u64) << 32 | u64::from(doubt as u16) << 16 | u64::from(m.to_bits()))
    }

    #[inline(always)]
    fn m(self) -> Option<Move> {
        Move::from_bits(self.0 as u16)
    }

    #[inline(always)]
    fn cost(self) -> Cost {
        (self.0 >> 32) as Cost
    }

    #[inline(always)]
    fn doubt(self) -> Cost {
        ((self.0 >> 16) as i16).into()
    }
}

type Candidates = ArrayVec<Candidate, MOST_MOVES>;

/// A place in the search. The attacker's moves that do not fit in one record are on later pages.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub position: Position,
    pub key: Key,
    pub depth: Distance,
    pub page: usize,
}

pub(super) struct Expander<'s, 'a, G> {
    pub searcher: &'s mut Searcher<'a, G>,
    pub settings: &'a Settings,
    pub salt: u64,
}

impl<G: Geometry> Expander<'_, '_, G> {
    /// Fills the record, unless there is a mate.
    #[inline(always)]
    pub(super) fn expand(&mut self, place: &Place, record: &mut Record) -> Expansion {
        *record = Record::empty();
        let expansion = if place.position.turn() == self.searcher.known.attacker {
            self.expand_attacks(place, record)
        } else {
            self.expand_defences(place, record)
        };
        if let Expansion::Hopeless = expansion {
            record.push(Edge::new(None, HOPELESS, 0));
        }
        expansion
    }

    #[inline(always)]
    fn first_cost(&self, guess: Guess, doubt_weight: i32, trusted: Cost) -> Cost {
        let (doubt, Settings { size, further_doubt, .. }) = (guess.doubt(), self.settings);
        let doubt = doubt.min(trusted) + scaled((doubt - trusted).max(0), *further_doubt);
        open(LEAF + scaled(guess.size, *size) + scaled(doubt, doubt_weight))
    }

    /// A first cost, or what the position has cost on another path if that is more.
    #[inline(always)]
    fn with_known_cost(&self, cost: Cost, child: &Position, depth: Distance) -> Cost {
        let known = &self.searcher.known;
        let other = known.tables.costs.get(salted(known.key(child), self.salt), depth);
        open(
            other
                .filter(|_| self.settings.transpositions != 0)
                .map_or(cost, |other| other.max(cost)),
        )
    }

    #[inline(always)]
    fn generate_and_prefetch(&self, position: &Position, moves: &mut MoveList) {
        let known = &self.searcher.known;
        generate::<G>(position, moves);
        for &m in moves.iter() {
            let key = known.key(&position.play_on::<G>(m));
            known.tables.intervals.prefetch(key);
            known.tables.costs.prefetch(salted(key, self.salt));
        }
    }

    #[inline(always)]
    fn expand_attacks(&mut self, place: &Place, record: &mut Record) -> Expansion {
        hot!(G, {
            let (known, settings) = (self.searcher.known, self.settings);
            let (position, depth) = (&place.position, place.depth - 1);
            if position.cannot_mate(position.turn()) {
                return Expansion::Hopeless;
            }
            let mut moves = MoveList::new();
            self.generate_and_prefetch(position, &mut moves);
            if let Some(m) = mate_in_one::<G>(position) {
                return Expansion::Mate(1, Some(m));
            }
            if let Some((m, mate)) =
                self.searcher.quick_mate(position, place.depth, settings.quick_checks)
            {
                return Expansion::Mate(mate, Some(m));
            }
            let judge = Judge::new(settings.network(Purpose::Mates), position, true, depth);
            let mut candidates = Candidates::new();
            let mut all_chances = 0.0;
            let killer = known.tables.killers.get(position);
            for &m in &moves {
                let child = self.searcher.play(position, m);
                let Some(mut guess) = judge.guess::<G>(m, &child) else { continue };
                if killer == Some(m) {
                    guess.odds += scaled(4 * BIT, settings.plans);
                    guess.size -= scaled(3 * BIT / 2, settings.plans);
                }
                if known.is_drawn(&child) {
                    continue;
                }
                let interval = known.probe(&child, known.key(&child), depth).interval;
                if interval.at_most <= depth {
                    return Expansion::Mate(interval.at_most + 1, Some(m));
                }
                let doubt = guess.doubt();
                all_chances += exp(-doubt);
                let mut cost = self.first_cost(guess, settings.doubt, settings.trusted_doubt)
                    + scaled(doubt, settings.toll);
                if interval.mate().is_some() {
                    cost -= LONGER_MATE;
                }
                candidates.push(Candidate::new(m, open(cost), doubt));
            }
            candidates.sort_unstable();
            // Pages overlap, because killers may have moved a move since the last one was made.
            let page = candidates.get(place.page * (EDGES - 3)..).unwrap_or_default();
            // A toll goes by the move's share of all the moves' chances.
            let shift = scaled(log(all_chances), settings.toll);
            for (index, candidate) in page.iter().take(EDGES).enumerate() {
                let cost = open(candidate.cost() + shift);
                let toll =
                    (shift + scaled(candidate.doubt(), settings.toll)).max(0) + settings.step;
                record.push(match candidate.m().filter(|_| index + 1 < EDGES) {
                    // Known costs must not decide the order, or a move would slip between two pages.
                    Some(m) => Edge::new(
                        Some(m),
                        self.with_known_cost(cost, &position.play_on::<G>(m), depth),
                        toll,
                    ),
                    None => Edge::new(None, cost, 0),
                });
            }
            if page.is_empty() { Expansion::Hopeless } else { Expansion::Open }
        })
    }

    #[inline(always)]
    fn expand_defences(&mut self, place: &Place, record: &mut Record) -> Expansion {
        hot!(G, {
            let (known, settings) = (self.searcher.known, self.settings);
            let (position, depth) = (&place.position, place.depth);
            let mut moves = MoveList::new();
            self.generate_and_prefetch(position, &mut moves);
            if moves.is_empty() && !position.is_check() {
                return Expansion::Hopeless;
            }
            let threat = if moves.len() >= MANY_DEFENCES {
                self.searcher.threat(position, depth, settings.quick_checks)
            } else {
                None
            };
            let mut judge = None;
            let mut candidates = Candidates::new();
            let mut longest = (0, None);
            let killer = known.tables.killers.get(position);
            for &m in &moves {
                let child = self.searcher.play(position, m);
                let interval = match () {
                    _ if known.is_drawn(&child) => Interval::NO_MATE,
                    _ if mate_in_one::<G>(&child).is_some() => Interval::exactly(1),
                    _ => known.probe(&child, known.key(&child), depth).interval,
                };
                let interval = match threat {
                    Some(threat) if interval.decides(depth).is_none() => self
                        .searcher
                        .quick_mate(&child, threat, settings.quick_checks)
                        .map_or(interval, |(_, mate)| Interval::mate_within(mate)),
                    _ => interval,
                };
                match interval.decides(depth) {
                    Some(true) => longest = longest.max((interval.at_most, Some(m))),
                    Some(false) => return Expansion::Hopeless,
                    None => {
                        if judge.is_none() {
                            judge = Some(Judge::new(
                                settings.network(Purpose::Mates),
                                position,
                                false,
                                depth,
                            ));
                        }
                        let Some(mut guess) =
                            judge.as_ref().and_then(|judge| judge.guess::<G>(m, &child))
                        else {
                            return Expansion::Hopeless;
                        };
                        if known.tables.killers.get(&child).is_some() {
                            guess.odds += scaled(BIT, settings.plans);
                        }
                        if killer == Some(m) {
                            guess.odds -= scaled(BIT, settings.plans);
                        }
                        let cost = self.first_cost(
                            guess,
                            settings.defence_doubt,
                            settings.trusted_defence_doubt,
                        );
                        candidates.push(Candidate::new(
                            m,
                            self.with_known_cost(cost, &child, depth),
                            0,
                        ));
                    }
                }
            }
            if candidates.is_empty() {
                return Expansion::Mate(longest.0, longest.1);
            }
            candidates.sort_unstable();
            let (easy, hard) = candidates.split_at(candidates.len().saturating_sub(EDGES - 1));
            for candidate in hard.iter().rev() {
                record.push(Edge::new(candidate.m(), candidate.cost(), 0));
            }
            if !easy.is_empty() {
                let together = log(easy.iter().map(|candidate| exp(candidate.cost())).sum());
                record.push(Edge::new(None, open(together), 0));
            }
            Expansion::Open
        })
    }
}
