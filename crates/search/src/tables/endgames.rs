//! The endgame tables as intervals, and a count of how much each missing one is missed.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use deepmate_board::{Color, Key, Position};
use deepmate_endgames::{Material, Tables, Value};
use deepmate_model::{Distance, NEVER, effort::NODES_PER_SECOND};

use crate::lock::lock;

pub(crate) const MOST_MEN: usize = 5;
/// Larger tables take too long and too much memory to build unasked.
const MOST_MEN_ON_DEMAND: usize = 4;
/// One miss in this many is counted.
const SAMPLING: u64 = 64;
/// A probe that hits saves about this many nodes.
const NODES_PER_PROBE: u64 = 4;
/// A search that is over sooner than this leaves no file behind.
const LEAST_NODES: u64 = 1_000_000;

pub(crate) struct Endgames {
    pub tables: Arc<Tables>,
    /// In nodes.
    missed: Mutex<HashMap<Material, u64>>,
}

impl Endgames {
    pub fn new(tables: Arc<Tables>) -> Endgames {
        Endgames { tables, missed: Mutex::default() }
    }

    fn missed(&self) -> MutexGuard<'_, HashMap<Material, u64>> {
        lock(&self.missed)
    }

    /// The attacker's distance under problem rules.
    #[inline(never)]
    pub fn distance(&self, position: &Position, key: Key, attacker: Color) -> Option<Distance> {
        match (self.tables.probe(position), position.turn() == attacker) {
            (Some(Value::Win(moves)), true) | (Some(Value::Loss(moves)), false) => Some(moves),
            (Some(_), _) => Some(NEVER),
            (None, _) => {
                if (key.0 as u64).is_multiple_of(SAMPLING)
                    && let Some(material) = Material::of(position)
                    && material.men() <= MOST_MEN_ON_DEMAND
                {
                    *self.missed().entry(material).or_default() += SAMPLING * NODES_PER_PROBE;
                }
                None
            }
        }
    }

    /// A table whose absence has cost about what building it would, to a search that has itself
    /// had as much. The root's own table is missed by all of that search.
    pub fn earned(&self, root: &Position, spent: u64) -> Option<Material> {
        if spent < LEAST_NODES {
            return None;
        }
        let own = Material::of(root).filter(|material| material.men() <= MOST_MEN_ON_DEMAND);
        let dearest = self
            .missed()
            .iter()
            .map(|(&material, &nodes)| (material, nodes))
            .max_by_key(|most| most.1);
        own.map(|material| (material, spent)).into_iter().chain(dearest).find_map(
            |(material, missed)| {
                if (missed.min(spent) as f64)
                    < material.build_cost().as_secs_f64() * NODES_PER_SECOND
                {
                    return None;
                }
                let missing = self.tables.missing(material);
                let seconds: f64 =
                    missing.iter().map(|table| table.build_cost().as_secs_f64()).sum();
                let is_earned = missed.min(spent) as f64 >= seconds * NODES_PER_SECOND;
                if is_earned {
                    self.missed().remove(&material);
                }
                (is_earned && !missing.is_empty()).then_some(material)
            },
        )
    }
}
