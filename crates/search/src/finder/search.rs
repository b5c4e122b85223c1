//! The finder's descent.

use deepmate_board::{Geometry, Key, Move, Position, hot};
use deepmate_model::{Distance, Interval, effort::FINDER_NODE_COST};

use super::{
    choice::{Choice, Window},
    expand::{Expander, Expansion, Place},
};
use crate::{
    control::Stopped,
    cost::{Cost, HOPELESS, PROVEN, exp, open},
    prover::Prover,
    searcher::Searcher,
    settings::Settings,
    tables::{
        intervals::Entry,
        proof_numbers::{Edge, Record, record_key, salted},
    },
};

#[derive(Clone, Copy)]
enum Visit {
    Mate(Distance),
    Open(Cost),
}

pub(crate) struct Finder<'a, G> {
    prover: Prover<'a, G>,
    settings: &'a Settings,
    /// Keeps the costs of a restart apart from those of every other run.
    pub salt: u64,
    path: Vec<u64>,
    /// The nodes of the prover.
    proving: u64,
    /// While a stopped search unwinds: the cost of the position that it has just left.
    cost_at_stop: Option<Cost>,
}

impl<'a, G: Geometry> Finder<'a, G> {
    pub fn new(searcher: Searcher<'a, G>, settings: &'a Settings) -> Self {
        Finder {
            settings,
            prover: Prover::new(searcher, settings),
            salt: 0,
            path: Vec::new(),
            proving: 0,
            cost_at_stop: None,
        }
    }

    /// In the time of its own nodes.
    pub fn nodes(&self) -> u64 {
        self.prover.kernel.searcher.nodes - self.proving + self.proving / FINDER_NODE_COST
    }

    /// Searches a position that is not drawn. Mates go to the table; this returns the most
    /// promising move and the proof number.
    pub fn find(&mut self, position: &Position, depth: Distance) -> (Option<Move>, u64) {
        let place = Place {
            position: *position,
            key: self.prover.kernel.searcher.known.key(position),
            depth,
            page: 0,
        };
        let window = Window { floor: PROVEN, ceiling: HOPELESS - 1 };
        let visit = self.visit(&place, window);
        self.prover.kernel.searcher.report();
        let record = self.prover.kernel.searcher.known.tables.proof_numbers.load(record_key(
            salted(place.key, self.salt),
            depth,
            0,
        ));
        let choice =
            record.and_then(|record| Choice::of(&record, self.attacks(&place), 0, self.settings));
        match (visit, choice) {
            (Ok(_), _) => (None, u64::MAX),
            (_, Some(choice)) => (choice.edge.m(), exp(choice.cost).min(1e18) as u64),
            (_, None) => (None, 1),
        }
    }

    #[inline(always)]
    fn attacks(&self, place: &Place) -> bool {
        place.position.turn() == self.prover.kernel.searcher.known.attacker
    }

    #[inline(always)]
    fn visit(&mut self, place: &Place, window: Window) -> Result<Visit, Stopped> {
        hot!(G, {
            let (known, settings) = (self.prover.kernel.searcher.known, self.settings);
            let Place { position, key, depth, page } = place;
            let own_key = record_key(salted(*key, self.salt), *depth, *page);
            known.tables.proof_numbers.prefetch(own_key);
            known.tables.costs.prefetch(salted(*key, self.salt));
            self.prover.kernel.searcher.poll()?;
            let mut interval = known.probe(position, *key, *depth).interval;
            let exact_depth = settings.exact_depth - i32::from(!self.attacks(place));
            if i32::from(*depth) <= exact_depth.max(1) && interval.decides(*depth).is_none() {
                let start = self.prover.kernel.searcher.nodes;
                let decided = self.prover.decide(position, *key, *depth);
                self.proving += self.prover.kernel.searcher.nodes - start;
                interval = decided?.interval;
            }
            match interval.decides(*depth) {
                Some(true) => return Ok(Visit::Mate(interval.at_most)),
                Some(false) => return Ok(Visit::Open(HOPELESS)),
                None => {}
            }
            let name = key.0 as u64 ^ *page as u64;
            let recent = 2 * usize::from(position.counter());
            if self.path.iter().rev().take(recent).any(|&seen| seen == name) {
                return Ok(Visit::Open(open(window.ceiling + settings.repetition)));
            }
            self.path.push(name);
            let visit = self.descend(place, own_key, window);
            self.path.pop();
            if let (Ok(Visit::Open(cost)), 0) = (visit, *page) {
                known.tables.costs.store(salted(*key, self.salt), *depth, cost);
            }
            visit
        })
    }

    /// Follows the best edge again and again while the cost stays in the window.
    #[inline(always)]
    fn descend(&mut self, place: &Place, own_key: Key, window: Window) -> Result<Visit, Stopped> {
        let (known, attacks) = (self.prover.kernel.searcher.known, self.attacks(place));
        let is_parallel = self.prover.kernel.searcher.slice.is_parallel;
        let mut record = known.tables.proof_numbers.load(own_key).unwrap_or(Record::empty());
        let mut is_changed = false;
        let mut nodes_before = 0;
        let visit = loop {
            let busy = if is_parallel { self.busy_edges(own_key, &record) } else { 0 };
            let Some(choice) = Choice::of(&record, attacks, busy, self.settings) else {
                nodes_before += record.nodes();
                is_changed = true;
                let searcher = &mut self.prover.kernel.searcher;
                match (Expander { searcher, settings: self.settings, salt: self.salt })
                    .expand(place, &mut record)
                {
                    Expansion::Mate(mate, best) => {
                        break Ok(self.prove(place, mate, best, nodes_before));
                    }
                    Expansion::Hopeless => break Ok(Visit::Open(HOPELESS)),
                    Expansion::Open => continue,
                }
            };
            let is_outside = choice.cost > window.ceiling || choice.cost < window.floor;
            if choice.cost == HOPELESS || is_outside {
                break Ok(Visit::Open(choice.cost));
            }
            let edge = choice.edge;
            let start = self.prover.kernel.searcher.nodes;
            if is_parallel && std::mem::take(&mut is_changed) {
                known.tables.proof_numbers.store(own_key, &record, self.generation());
            }
            let claim =
                is_parallel.then(|| known.tables.busy.claim(own_key, choice.index as Distance));
            let below = self.follow(place, edge, choice.narrow(window, attacks, self.settings));
            drop(claim);
            let cost = match below {
                Ok(Visit::Mate(mate)) if edge.m().is_none() => break Ok(Visit::Mate(mate)),
                Ok(Visit::Mate(mate)) if attacks => {
                    let nodes = record.nodes() + self.prover.kernel.searcher.nodes - start;
                    break Ok(self.prove(place, mate + 1, edge.m(), nodes));
                }
                Ok(Visit::Mate(_)) => PROVEN,
                Ok(Visit::Open(HOPELESS)) => HOPELESS,
                Ok(Visit::Open(cost)) => open(cost + edge.toll()),
                Err(Stopped) => {
                    self.cost_at_stop.map_or(edge.cost(), |cost| open(cost + edge.toll()))
                }
            };
            let is_same = |newer: &Record| {
                newer.edges().get(choice.index).is_some_and(|other| other.m() == edge.m())
            };
            if let Some(newer) = is_parallel
                .then(|| known.tables.proof_numbers.load(own_key))
                .flatten()
                .filter(is_same)
            {
                record = newer;
            }
            record.edge_mut(choice.index).update(cost, self.prover.kernel.searcher.nodes - start);
            is_changed = true;
            match edge.m().filter(|_| !attacks) {
                Some(m) if cost == PROVEN => known.tables.killers.forget(&place.position, m),
                Some(m) if cost > edge.cost() => known.tables.killers.set(&place.position, m),
                _ => {}
            }

            if below.is_err() {
                let choice = Choice::of(&record, attacks, 0, self.settings);
                self.cost_at_stop =
                    choice.map(|choice| choice.cost).filter(|&cost| cost < HOPELESS);
                break below;
            }
        };
        if is_changed {
            known.tables.proof_numbers.store(own_key, &record, self.generation());
        }
        visit
    }

    #[inline(always)]
    fn follow(&mut self, place: &Place, edge: Edge, window: Window) -> Result<Visit, Stopped> {
        let Some(m) = edge.m() else {
            self.prover.kernel.searcher.nodes += 1;
            return self.visit(&Place { page: place.page + 1, ..*place }, window);
        };
        let position = self.prover.kernel.searcher.play(&place.position, m);
        if self.prover.kernel.searcher.known.is_drawn(&position) {
            return Ok(Visit::Open(HOPELESS));
        }
        let depth = place.depth - Distance::from(self.attacks(place));
        self.visit(
            &Place {
                position,
                key: self.prover.kernel.searcher.known.key(&position),
                depth,
                page: 0,
            },
            window,
        )
    }

    #[inline(always)]
    fn prove(&self, place: &Place, mate: Distance, best: Option<Move>, nodes: u64) -> Visit {
        if let Some(m) = best.filter(|_| self.attacks(place) && mate > 1) {
            self.prover.kernel.searcher.known.tables.killers.set(&place.position, m);
        }
        let entry = Entry { interval: Interval::mate_within(mate), best };
        self.prover.kernel.searcher.known.store(
            &place.position,
            place.key,
            mate,
            entry,
            nodes + 32,
        );
        Visit::Mate(mate)
    }

    /// The records of an earlier restart give way as those of an earlier problem do.
    #[inline(always)]
    fn generation(&self) -> u8 {
        let own = if self.salt == 0 { 0 } else { 1 + (self.salt % 7) as u8 };
        self.prover.kernel.searcher.known.tables.intervals.generation() + own
    }

    /// One bit for each edge that another thread is following.
    #[inline(always)]
    fn busy_edges(&self, own_key: Key, record: &Record) -> u32 {
        let busy = &self.prover.kernel.searcher.known.tables.busy;
        (0..record.len)
            .fold(0, |bits, index| bits | u32::from(busy.is_taken(own_key, index.into())) << index)
    }
}
