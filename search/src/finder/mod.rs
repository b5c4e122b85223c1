//! The selective search: depth-first proof-number search with learned initial numbers.
//!
//! The attacker follows the cheapest move and the defender the dearest, each until the cost leaves
//! a window. There are no disproof numbers, since the finder never rules a mate out. Costs only
//! steer: a mate is stored when a move has one, or when every defence, generated afresh, has one.

pub(crate) mod cost;
mod expand;
pub(crate) mod plans;
pub(crate) mod records;

use deepmate_board::{Geometry, Key, Move, Position, hot};
use deepmate_model::{Distance, Interval, MAX_MATE};

use self::{
    cost::{Cost, HOPELESS, PROVEN, exp, log, open, scaled},
    expand::Expansion,
    records::{Edge, Record},
};
use crate::{
    control::Stopped,
    guide::{features::OPEN_DEPTH, network::BIT},
    prover::Prover,
    searcher::Searcher,
    settings::Settings,
    table::Entry,
};

/// A visit ends when the cost leaves `floor..=ceiling` or the thread's nodes pass `until`.
#[derive(Clone, Copy)]
struct Window {
    floor: Cost,
    ceiling: Cost,
    until: u64,
}

/// A place in the search. The attacker's moves that do not fit in one record are on later pages.
#[derive(Clone, Copy)]
struct Place {
    position: Position,
    key: Key,
    depth: Distance,
    page: usize,
}

#[derive(Clone, Copy)]
enum Visit {
    Mate(Distance),
    Open(Cost),
}

/// The edge to follow, the cost of its node, and the runner-up's rank.
struct Choice {
    index: usize,
    cost: Cost,
    rank: Cost,
    second_rank: Cost,
}

pub(crate) struct Finder<'a, G> {
    prover: Prover<'a, G>,
    settings: &'a Settings,
    path: Vec<u64>,
}

impl<'a, G: Geometry> Finder<'a, G> {
    pub fn new(searcher: Searcher<'a, G>) -> Self {
        Finder {
            settings: searcher.known.settings,
            prover: Prover::new(searcher),
            path: Vec::new(),
        }
    }

    /// Searches a position that is not drawn. Mates go to the table; this returns the most
    /// promising move and the proof number.
    pub fn find(mut self, position: &Position, depth: Distance) -> (Option<Move>, u64) {
        let place = Place {
            position: *position,
            key: self.prover.searcher.known.key(position),
            depth,
            page: 0,
        };
        let window = Window { floor: PROVEN, ceiling: HOPELESS - 1, until: u64::MAX };
        let visit = self.visit(&place, window);
        self.prover.searcher.report();
        let record = self.prover.searcher.known.tables.records.load(record_key(
            self.settings,
            place.key,
            depth,
            0,
        ));
        let choice = record
            .and_then(|record| Some((record, self.choose(&record, self.attacks(&place), 0)?)));
        match (visit, choice) {
            (Ok(_), _) => (None, u64::MAX),
            (_, Some((record, choice))) => {
                (record.edges()[choice.index].m(), exp(choice.cost).min(1e18) as u64)
            }
            (_, None) => (None, 1),
        }
    }

    #[inline(always)]
    fn attacks(&self, place: &Place) -> bool {
        place.position.turn() == self.prover.searcher.known.attacker
    }

    #[inline(always)]
    fn visit(&mut self, place: &Place, window: Window) -> Result<Visit, Stopped> {
        hot!(G, {
            let (known, settings) = (self.prover.searcher.known, self.settings);
            let Place { position, key, depth, page } = place;
            let own_key = record_key(settings, *key, *depth, *page);
            known.tables.records.prefetch(own_key);
            self.prover.searcher.poll()?;
            let mut interval = known.probe(position, *key, *depth).interval;
            if *depth
                <= settings.exact_depth as Distance
                    + Distance::from(self.attacks(place)) * settings.exact_extra as Distance
                && interval.decides(*depth).is_none()
            {
                interval = self.prover.decide(position, *key, *depth)?.interval;
            }
            match interval.decides(*depth) {
                Some(true) => return Ok(Visit::Mate(interval.at_most)),
                Some(false) => return Ok(Visit::Open(HOPELESS)),
                None => {}
            }
            let name = key.0 as u64 ^ *page as u64;
            let recent = 2 * usize::from(position.counter());
            if self.path.len() >= 3 * usize::from(MAX_MATE)
                || self.path.iter().rev().take(recent).any(|&seen| seen == name)
            {
                return Ok(Visit::Open(open(window.ceiling + settings.cycle)));
            }
            // A position seen with more moves left is searched with those: it is one search for all
            // routes to it, and a mate in fewer moves is a mate in more. A longer route pays a toll.
            let is_current = |record: &Record| {
                let recorded = Distance::from(record.depth);
                record.len > 0
                    && recorded < interval.at_most
                    && (recorded >= *depth || recorded > OPEN_DEPTH)
                    && (recorded > OPEN_DEPTH) == (*depth > OPEN_DEPTH)
            };
            let record = known.tables.records.load(own_key).filter(is_current);
            let record = record
                .filter(|record| !self.path.is_empty() || Distance::from(record.depth) == *depth);
            let relaxed = Place {
                depth: record.map_or(*depth, |record| Distance::from(record.depth).max(*depth)),
                ..*place
            };
            let toll = Cost::from((relaxed.depth - depth).min(4)) * settings.detour;
            let inner =
                Window { floor: window.floor - toll, ceiling: window.ceiling - toll, ..window };
            self.path.push(name);
            let visit = self.descend(&relaxed, own_key, record, inner);
            self.path.pop();
            Ok(match visit? {
                Visit::Mate(mate) if mate > *depth => return self.visit(place, window),
                Visit::Open(cost) if cost < HOPELESS => Visit::Open(open(cost + toll)),
                settled => settled,
            })
        })
    }

    /// Follows the best edge again and again while the cost stays in the window.
    #[inline(always)]
    fn descend(
        &mut self,
        place: &Place,
        own_key: Key,
        stored: Option<Record>,
        window: Window,
    ) -> Result<Visit, Stopped> {
        let (known, attacks) = (self.prover.searcher.known, self.attacks(place));
        let is_parallel = self.prover.searcher.slice.is_parallel;
        let mut record = stored.unwrap_or(Record::new(0));
        let mut is_changed = false;
        let mut nodes_before = 0;
        let visit = loop {
            let busy = if is_parallel { self.busy_edges(own_key, &record) } else { 0 };
            let Some(choice) = self.choose(&record, attacks, busy) else {
                nodes_before += record.nodes();
                is_changed = true;
                match self.expand(place, &mut record) {
                    Expansion::Mate(mate, best) => {
                        break Ok(self.prove(place, mate, best, nodes_before));
                    }
                    Expansion::Hopeless => break Ok(Visit::Open(HOPELESS)),
                    Expansion::Open => continue,
                }
            };
            let is_outside = choice.cost > window.ceiling || choice.cost < window.floor;
            if choice.cost == HOPELESS || is_outside || self.prover.searcher.nodes > window.until {
                break Ok(Visit::Open(choice.cost));
            }
            let edge = record.edges()[choice.index];
            let start = self.prover.searcher.nodes;
            if is_parallel && std::mem::take(&mut is_changed) {
                known.tables.records.store(own_key, &record, known.tables.intervals.generation());
            }
            let claim =
                is_parallel.then(|| known.tables.busy.claim(own_key, choice.index as Distance));
            let below = self.follow(place, edge, self.narrow(window, &choice, edge, attacks));
            drop(claim);
            let cost = match below {
                Ok(Visit::Mate(mate)) if edge.m().is_none() => break Ok(Visit::Mate(mate)),
                Ok(Visit::Mate(mate)) if attacks => {
                    let nodes = record.nodes() + self.prover.searcher.nodes - start;
                    break Ok(self.prove(place, mate + 1, edge.m(), nodes));
                }
                Ok(Visit::Mate(_)) => PROVEN,
                Ok(Visit::Open(HOPELESS)) => HOPELESS,
                Ok(Visit::Open(cost)) => open(cost + edge.toll()),
                Err(Stopped) => edge.cost(),
            };
            let is_same = |newer: &Record| {
                newer.depth == record.depth
                    && newer.edges().get(choice.index).is_some_and(|other| other.m() == edge.m())
            };
            if let Some(newer) =
                is_parallel.then(|| known.tables.records.load(own_key)).flatten().filter(is_same)
            {
                record = newer;
            }
            record.edge_mut(choice.index).update(cost, self.prover.searcher.nodes - start);
            is_changed = true;
            if let Some(m) = edge
                .m()
                .filter(|_| !attacks && cost > edge.cost() && self.settings.defence_plan > 0)
            {
                known.tables.plans.set(&place.position, m);
            }
            if let (Some(m), PROVEN, true) = (edge.m(), cost, self.settings.unplan > 0) {
                if known.tables.plans.get(&place.position) == Some(m) {
                    known.tables.plans.set(&place.position, Move::normal(m.from(), m.from()));
                }
            }
            if below.is_err() {
                break below;
            }
        };
        if is_changed {
            known.tables.records.store(own_key, &record, known.tables.intervals.generation());
        }
        visit
    }

    #[inline(always)]
    fn follow(&mut self, place: &Place, edge: Edge, window: Window) -> Result<Visit, Stopped> {
        let Some(m) = edge.m() else {
            self.prover.searcher.nodes += 1;
            return self.visit(&Place { page: place.page + 1, ..*place }, window);
        };
        let position = self.prover.searcher.play(&place.position, m);
        if self.prover.searcher.known.is_drawn(&position) {
            return Ok(Visit::Open(HOPELESS));
        }
        let depth = place.depth - Distance::from(self.attacks(place));
        self.visit(
            &Place { position, key: self.prover.searcher.known.key(&position), depth, page: 0 },
            window,
        )
    }

    #[inline(always)]
    fn prove(&self, place: &Place, mate: Distance, best: Option<Move>, nodes: u64) -> Visit {
        if let Some(m) = best.filter(|_| self.attacks(place) && mate > 1) {
            self.prover.searcher.known.tables.plans.set(&place.position, m);
        }
        let entry = Entry { interval: Interval::mate_within(mate), best };
        self.prover.searcher.known.store(&place.position, place.key, mate, entry, nodes + 32);
        Visit::Mate(mate)
    }

    /// One bit for each edge that another thread is following.
    #[inline(always)]
    fn busy_edges(&self, own_key: Key, record: &Record) -> u32 {
        let busy = &self.prover.searcher.known.tables.busy;
        (0..record.len)
            .fold(0, |bits, index| bits | u32::from(busy.is_taken(own_key, index.into())) << index)
    }

    /// `None` if the record must be expanded: it is new, or all of its defences are mated.
    #[inline(always)]
    fn choose(&self, record: &Record, attacks: bool, busy: u32) -> Option<Choice> {
        let (edges, settings) = (record.edges(), self.settings);
        let mut choice = Choice {
            index: usize::MAX,
            cost: HOPELESS,
            rank: Cost::MAX,
            second_rank: Cost::MAX / 2,
        };
        for (index, edge) in edges.iter().enumerate() {
            let crowding = (busy >> index & 1) as Cost * settings.crowding;
            let rank = match edge.cost() {
                HOPELESS if attacks => 2 * HOPELESS,
                HOPELESS => -2 * HOPELESS,
                cost if attacks => cost + self.weariness(*edge) + crowding,
                PROVEN => continue,
                _ if edge.m().is_none() => continue,
                cost => {
                    crowding - cost + scaled(self.weariness(*edge), settings.defender_weariness)
                }
            };
            choice.second_rank = choice.second_rank.min(rank.max(choice.rank));
            if rank < choice.rank {
                (choice.index, choice.rank, choice.cost) = (index, rank, edge.cost());
            }
        }
        let chosen = *edges.get(choice.index)?;
        if choice.cost == HOPELESS {
            return Some(choice);
        }
        if attacks {
            choice.cost = open(choice.cost + scaled(self.weariness(chosen), settings.passed_on));
        } else {
            let dearest = edges.iter().map(|edge| edge.cost()).max()?;
            let share =
                |edge: &Edge| if edge.cost() == PROVEN { 0.0 } else { exp(edge.cost() - dearest) };
            choice.cost =
                open(dearest + scaled(log(edges.iter().map(share).sum()), settings.summing));
        }
        Some(choice)
    }

    /// Work that has not paid counts against a move.
    #[inline(always)]
    fn weariness(&self, edge: Edge) -> Cost {
        scaled(log(1.0 + edge.work() / self.settings.patience as f32), self.settings.weariness)
    }

    /// The window of the chosen edge: within this node's, and not far past the runner-up.
    #[inline(always)]
    fn narrow(&self, window: Window, choice: &Choice, edge: Edge, attacks: bool) -> Window {
        let own = edge.cost() - edge.toll();
        let lead = choice.second_rank - choice.rank;
        let (rise, fall) = (window.ceiling - choice.cost, choice.cost - window.floor);
        let (rise, fall) = if attacks {
            (rise.min(lead + self.settings.margin), fall)
        } else {
            (rise, fall.min(lead + self.settings.defender_margin))
        };
        let allowance = (edge.work() + self.settings.patience as f32) * exp(lead.min(4 * BIT));
        let until = window.until.min(self.prover.searcher.nodes + allowance as u64);
        Window { floor: own - fall, ceiling: (own + rise).min(HOPELESS - 1), until }
    }
}

/// Near the end of a line the depth matters most, so there each depth has a record of its own.
#[inline(always)]
pub(crate) fn record_key(settings: &Settings, key: Key, depth: Distance, page: usize) -> Key {
    let own_depth =
        if i32::from(depth) < settings.shared_depth { u128::from(depth) + 1 } else { 0 };
    Key(key.0.wrapping_add(
        (own_depth << 8 | page as u128).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835),
    ))
}
