//! The graphs of one solver, within one budget of memory.

use std::sync::{Mutex, MutexGuard, RwLock};

use deepmate_board::Key;
use deepmate_model::Node;

use super::search::GraphSearch;
use crate::lock::lock;

/// Graphs wait here between calls, so that a line or a proof can still be read from them.
pub(crate) struct GraphPool {
    bytes: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The latest last.
    idle: Vec<GraphSearch>,
    /// What each lease may fill; `None` for a free place.
    claims: Vec<Option<usize>>,
}

/// A graph for one caller's use. It goes back to the pool when dropped.
pub(crate) struct GraphLease<'a> {
    pool: &'a GraphPool,
    place: usize,
    pub salt: Key,
    pub graph: RwLock<GraphSearch>,
}

/// More idle graphs than this take too long to look through.
const MOST_IDLE: usize = 16;
/// Vertices and edges are counted in 32 bits.
const MOST_BYTES: u64 = 32 << 30;

impl GraphPool {
    pub fn new(bytes: usize) -> GraphPool {
        GraphPool { bytes: (bytes as u64).min(MOST_BYTES) as usize, state: Mutex::default() }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn clear(&mut self) {
        self.state = Mutex::default();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// The idle graph that holds the node, if there is one.
    pub fn holding(&self, node: &Node) -> Option<GraphLease<'_>> {
        let mut state = self.state();
        let holds =
            |graph: &GraphSearch| graph.salt == node.salt() && graph.contains(&node.position);
        let place = state.idle.iter().rposition(holds)?;
        let graph = state.idle.remove(place);
        Some(self.lease(&mut state, graph))
    }

    pub fn empty(&self, node: &Node) -> GraphLease<'_> {
        self.lease(&mut self.state(), GraphSearch::new(node.salt()))
    }

    fn lease(&self, state: &mut State, graph: GraphSearch) -> GraphLease<'_> {
        let place = state.claims.iter().position(Option::is_none).unwrap_or_else(|| {
            state.claims.push(None);
            state.claims.len() - 1
        });
        state.claims[place] = Some(graph.bytes());
        GraphLease { pool: self, place, salt: graph.salt, graph: RwLock::new(graph) }
    }
}

impl GraphLease<'_> {
    pub fn get(&mut self) -> &mut GraphSearch {
        self.graph.get_mut().expect("no holder of this lock panics")
    }

    /// Claims the room for a slice of work on so many threads: twice the graph's size, as far as the
    /// other leases leave that much. Idle graphs make way, and a lease above its even share shrinks for
    /// the others.
    pub fn make_room(&mut self, threads: usize) {
        self.get().threads = threads;
        let (size, pool) = (self.get().bytes(), self.pool);
        let mut state = pool.state();
        state.claims[self.place] = None;
        let others = || state.claims.iter().flatten();
        let share = pool.bytes / (others().count() + 1);
        let taken: usize = others().sum();
        // A newcomer gets a little at once, and the others shrink for it in their next slices.
        let least = share / 32;
        let spared: usize = others().map(|&claim| claim.max((2 * claim).min(share))).sum();
        let wanted = (2 * size).max(least);
        let free =
            pool.bytes.saturating_sub(spared).max(share).min(pool.bytes.saturating_sub(taken));
        let room = wanted.min(free.max(least));
        state.claims[self.place] = Some(room);
        while state.idle.iter().map(GraphSearch::bytes).sum::<usize>() + taken + room > pool.bytes
            && !state.idle.is_empty()
        {
            state.idle.remove(0);
        }
        drop(state);
        (self.get().room, self.get().may_grow) = (room, room == wanted);
    }
}

impl Drop for GraphLease<'_> {
    fn drop(&mut self) {
        let (Ok(graph), Ok(mut state)) = (self.graph.get_mut(), self.pool.state.lock()) else {
            return;
        };
        state.claims[self.place] = None;
        state.idle.push(std::mem::take(graph));
        if state.idle.len() > MOST_IDLE {
            state.idle.remove(0);
        }
    }
}
