//! The first visit to a position: what is known of each move, and a guess for the rest.

use arrayvec::ArrayVec;
use deepmate_board::{Geometry, Move, MoveList, Position, hot};
use deepmate_model::{Distance, Interval};

use super::{
    Finder, Place,
    cost::{Cost, HOPELESS, exp, log, open, scaled},
    records::{EDGES, Edge, Record},
};
use crate::{
    guide::{
        Judge,
        network::{BIT, Guess},
    },
    mate_in_one::mate_in_one,
    searcher::generate,
};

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
    fn new(m: Move, cost: Cost, odds: Cost) -> Candidate {
        Candidate((cost as u64) << 32 | u64::from(odds as u16) << 16 | u64::from(m.to_bits()))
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
    fn odds(self) -> Cost {
        ((self.0 >> 16) as i16).into()
    }
}

type Candidates = ArrayVec<Candidate, 704>;

impl<G: Geometry> Finder<'_, G> {
    /// Fills the record, unless there is a mate.
    #[inline(always)]
    pub(super) fn expand(&mut self, place: &Place, record: &mut Record) -> Expansion {
        *record = Record::new(place.depth as u8);
        let expansion = if self.attacks(place) {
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
    fn initial_cost(&self, guess: Guess, after_attack: bool) -> Cost {
        let (settings, doubt, replies) =
            (self.settings, log(1.0 + exp(-guess.odds)), log(guess.replies as f32));
        let cost = match after_attack {
            true => {
                settings.attack_bias
                    + scaled(guess.size, settings.size)
                    + scaled(doubt, settings.doubt)
                    + scaled(replies, settings.replies)
            }
            false => {
                scaled(guess.size, settings.size_d)
                    + scaled(doubt, settings.doubt_d)
                    + scaled(4 * BIT - replies, settings.replies_d)
            }
        };
        open(4 * BIT + cost)
    }

    #[inline(always)]
    fn generate_and_prefetch(&self, position: &Position, moves: &mut MoveList) {
        let known = &self.prover.searcher.known;
        generate::<G>(position, moves);
        for &m in moves.iter() {
            known.tables.intervals.prefetch(known.key(&position.play_on::<G>(m)));
        }
    }

    #[inline(always)]
    fn expand_attacks(&mut self, place: &Place, record: &mut Record) -> Expansion {
        hot!(G, {
            let (known, settings) = (self.prover.searcher.known, self.settings);
            let (position, depth) = (&place.position, place.depth - 1);
            if position.cannot_mate(position.turn()) {
                return Expansion::Hopeless;
            }
            let mut moves = MoveList::new();
            self.generate_and_prefetch(position, &mut moves);
            let quick = if settings.quick_two > 0 && place.page == 0 {
                self.prover.attack_in_two(position)
            } else {
                self.prover.attack_in_one(position)
            };
            if let Some(mate) = quick.interval.mate() {
                return Expansion::Mate(mate, quick.best);
            }
            let judge = Judge::new(settings.network, position, true, depth);
            let mut candidates = Candidates::new();
            let mut all_odds = 0.0;
            let plan = known.tables.plans.get(position);
            for &m in &moves {
                let child = self.prover.searcher.play(position, m);
                let Some(mut guess) = judge.guess::<G>(m, &child) else { continue };
                if plan == Some(m) {
                    guess.odds += settings.plan_odds;
                    guess.size -= settings.plan_size;
                }
                if known.is_drawn(&child) {
                    continue;
                }
                let interval = known.probe(&child, known.key(&child), depth).interval;
                if interval.at_most <= depth {
                    return Expansion::Mate(interval.at_most + 1, Some(m));
                }
                let odds = guess.odds.clamp(-60 * BIT, 60 * BIT);
                let odds = -log(1.0 + exp(-odds));
                all_odds += exp(odds);
                let mut cost = self.initial_cost(guess, true) - scaled(odds, settings.toll);
                if interval.mate().is_some() {
                    cost -= settings.longer_mate;
                }
                candidates.push(Candidate::new(m, open(cost), odds));
            }
            candidates.sort_unstable();
            let page = candidates.get(place.page * (EDGES - 1)..).unwrap_or_default();
            let shift = scaled(log(all_odds), settings.toll);
            for (index, candidate) in page.iter().take(EDGES).enumerate() {
                let cost = open(candidate.cost() + shift);
                record.push(match index + 1 {
                    EDGES => Edge::new(None, cost, 0),
                    _ => Edge::new(
                        candidate.m(),
                        cost,
                        (shift - scaled(candidate.odds(), settings.toll)).max(0) + settings.step,
                    ),
                });
            }
            if page.is_empty() { Expansion::Hopeless } else { Expansion::Open }
        })
    }

    #[inline(always)]
    fn expand_defences(&mut self, place: &Place, record: &mut Record) -> Expansion {
        hot!(G, {
            let (known, settings) = (self.prover.searcher.known, self.settings);
            let (position, depth) = (&place.position, place.depth);
            let mut moves = MoveList::new();
            self.generate_and_prefetch(position, &mut moves);
            if moves.is_empty() && !position.is_check() {
                return Expansion::Hopeless;
            }
            let mut judge = None;
            let mut candidates = Candidates::new();
            let mut longest = (0, None);
            let plan = known.tables.plans.get(position);
            for &m in &moves {
                let child = self.prover.searcher.play(position, m);
                let interval = match () {
                    _ if known.is_drawn(&child) => Interval::NO_MATE,
                    _ if mate_in_one::<G>(&child).is_some() => Interval::exactly(1),
                    _ => known.probe(&child, known.key(&child), depth).interval,
                };
                match interval.decides(depth) {
                    Some(true) => longest = longest.max((interval.at_most, Some(m))),
                    Some(false) => return Expansion::Hopeless,
                    None => {
                        if judge.is_none() {
                            judge = Some(Judge::new(settings.network, position, false, depth));
                        }
                        let Some(mut guess) =
                            judge.as_ref().and_then(|judge| judge.guess::<G>(m, &child))
                        else {
                            return Expansion::Hopeless;
                        };
                        if known.tables.plans.get(&child).is_some() {
                            guess.odds += settings.planned;
                        }
                        if plan == Some(m) {
                            guess.odds -= settings.defence_plan;
                        }
                        if interval.mate().is_some() {
                            guess.odds += settings.longer_defence;
                        }
                        candidates.push(Candidate::new(m, self.initial_cost(guess, false), 0));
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
