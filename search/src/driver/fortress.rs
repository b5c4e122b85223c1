//! Proving that there is no mate at all, which no depth-bounded search can do once play can cycle.
//!
//! A fortress is a set of positions in which every move of the attacker has a defence that leads
//! back into the set. Each attack keeps one defence, and takes another when that one turns out
//! lost (Liu and Smolka's local fixed point). Claims are ignored: they only help the defender.

use std::collections::HashMap;

use deepmate_board::{Key, Move, Position};
use deepmate_model::Node;

use super::context::Context;
use crate::control::Stopped;

/// Limits the memory to about 30 MB.
const MOST_POSITIONS: usize = 110_000;
const MOST_RELIANCES: usize = 1 << 20;
/// Looking a position up takes about this many of the prover's nodes in time.
pub(crate) const NODE_WEIGHT: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FortressResult {
    Holds,
    /// There is a mate, or the fortress is too large to hold in memory.
    Unprovable,
    Unfinished,
}

/// A position with the attacker on move.
struct Room {
    position: Position,
    is_lost: bool,
    /// The last of the attacks whose defence leads here.
    reliance: Option<u32>,
}

#[derive(Clone, Copy)]
struct Reliance {
    room: u32,
    attack: Move,
    previous: Option<u32>,
}

#[derive(Default)]
struct Fortress {
    rooms: Vec<Room>,
    by_key: HashMap<Key, u32>,
    reliances: Vec<Reliance>,
    nodes: u64,
}

impl Fortress {
    fn enter(&mut self, position: Position) -> u32 {
        *self.by_key.entry(position.key()).or_insert_with(|| {
            self.rooms.push(Room { position, is_lost: false, reliance: None });
            self.rooms.len() as u32 - 1
        })
    }

    /// Whether some defence is not known to lose. `position` follows `attack` from `room`.
    fn defend(&mut self, position: &Position, room: u32, attack: Move) -> bool {
        let defences = position.legal_moves();
        let mut best = None;
        for &m in &defences {
            let next = position.play(m);
            self.nodes += 1;
            if next.cannot_mate(next.turn()) {
                return true;
            }
            let known =
                self.by_key.get(&next.key()).map(|&index| self.rooms[index as usize].is_lost);
            // A known room closes the set, and a capture shrinks what is left to close.
            let appeal = (known.is_some(), position.is_capture(m), next.counter() > 0);
            if known != Some(true) && best.is_none_or(|(most, _)| appeal > most) {
                best = Some((appeal, next));
            }
        }
        let Some((_, next)) = best else { return defences.is_empty() && !position.is_check() };
        let refuge = self.enter(next) as usize;
        let previous = self.rooms[refuge].reliance.replace(self.reliances.len() as u32);
        self.reliances.push(Reliance { room, attack, previous });
        true
    }

    /// Gives up a room, and all that have no defence without it.
    fn abandon(&mut self, room: u32) {
        self.rooms[room as usize].is_lost = true;
        let mut lost = vec![room];
        while let Some(room) = lost.pop() {
            let mut next = self.rooms[room as usize].reliance;
            while let Some(Reliance { room, attack, previous }) =
                next.map(|index| self.reliances[index as usize])
            {
                let Room { position, is_lost, .. } = self.rooms[room as usize];
                if !is_lost && !self.defend(&position.play(attack), room, attack) {
                    self.rooms[room as usize].is_lost = true;
                    lost.push(room);
                }
                next = previous;
            }
        }
    }
}

impl Context<'_> {
    /// Tries for about `budget` nodes to build a fortress around the node.
    pub fn besiege(&mut self, node: &Node, budget: u64) -> Result<FortressResult, Stopped> {
        // One at a time, so that many callers do not multiply the memory.
        let Ok(_turn) = self.resources.fortress_turn.try_lock() else {
            return Ok(FortressResult::Unfinished);
        };
        let mut fortress = Fortress::default();
        let entrances = match node.attacker_to_move() {
            true => vec![node.position],
            false => node.position.legal_moves().iter().map(|&m| node.position.play(m)).collect(),
        };
        let entrances: Vec<u32> =
            entrances.into_iter().map(|position| fortress.enter(position)).collect();
        let start = self.nodes;
        for room in 0.. {
            self.nodes = start + fortress.nodes;
            self.check()?;
            let is_too_large =
                fortress.rooms.len() > MOST_POSITIONS || fortress.reliances.len() > MOST_RELIANCES;
            if is_too_large || entrances.iter().all(|&room| fortress.rooms[room as usize].is_lost) {
                return Ok(FortressResult::Unprovable);
            }
            let Some(&Room { position, .. }) = fortress.rooms.get(room as usize) else { break };
            if fortress.nodes > budget {
                return Ok(FortressResult::Unfinished);
            }
            if !position.legal_moves().iter().all(|&m| fortress.defend(&position.play(m), room, m))
            {
                fortress.abandon(room);
            }
        }
        Ok(FortressResult::Holds)
    }
}
