//! One thread's view of a search: its node count, its tables and when to stop.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use deepmate_board::{Geometry, Move, MoveList, Position, hot};
use deepmate_model::Distance;

use crate::{
    control::{Control, Stopped},
    tables::view::TableView,
};

const POLL_NODES: u64 = 1024;

/// What the threads of one stretch of search share.
pub(crate) struct Slice<'a> {
    pub control: &'a dyn Control,
    /// The nodes of the whole call, those of earlier slices included.
    pub nodes: AtomicU64,
    pub ends_at: u64,
    /// The slice ends when the control's depth cap falls below this.
    pub depth_cap: Distance,
    pub is_over: AtomicBool,
    pub is_parallel: bool,
    /// The number of [`Hold`]s.
    pub holds: AtomicUsize,
}

/// Keeps a spent slice going, so that no thread idles while one finishes a long step.
pub(crate) struct Hold<'a>(&'a AtomicUsize);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl<'a> Slice<'a> {
    /// Only the control ends it.
    pub fn new(control: &'a dyn Control) -> Slice<'a> {
        let (nodes, depth_cap, is_over, is_parallel, holds) = Default::default();
        Slice { control, nodes, ends_at: u64::MAX, depth_cap, is_over, is_parallel, holds }
    }

    pub fn hold(&self) -> Hold<'_> {
        self.holds.fetch_add(1, Relaxed);
        Hold(&self.holds)
    }

    /// Whether only a hold may keep it going.
    pub fn is_spent(&self) -> bool {
        self.nodes.load(Relaxed) >= self.ends_at || self.is_over.load(Relaxed)
    }

    pub fn has_ended(&self) -> bool {
        self.is_spent() && self.holds.load(Relaxed) == 0
            || self.control.should_stop(self.nodes.load(Relaxed))
            || self.control.depth_cap() < self.depth_cap
    }
}

pub(crate) struct Searcher<'a, G> {
    pub known: TableView<'a>,
    pub slice: &'a Slice<'a>,
    pub nodes: u64,
    nodes_reported: u64,
    /// It stays behind once the search is stopped, so that every later poll says so too.
    next_poll: u64,
    /// It stops here, though the slice goes on.
    pub most_nodes: u64,
    /// Whether it stops once the slice is spent, though that is held.
    pub ignores_holds: bool,
    geometry: PhantomData<G>,
}

impl<'a, G: Geometry> Searcher<'a, G> {
    pub fn new(known: TableView<'a>, slice: &'a Slice<'a>) -> Self {
        let (next_poll, most_nodes) = (POLL_NODES, u64::MAX);
        Searcher {
            known,
            slice,
            nodes: 0,
            nodes_reported: 0,
            next_poll,
            most_nodes,
            ignores_holds: false,
            geometry: PhantomData,
        }
    }

    #[inline(always)]
    pub fn play(&mut self, position: &Position, m: Move) -> Position {
        self.nodes += 1;
        position.play_on::<G>(m)
    }

    #[inline(always)]
    pub fn poll(&mut self) -> Result<(), Stopped> {
        if self.nodes < self.next_poll { Ok(()) } else { self.report_and_poll() }
    }

    #[cold]
    fn report_and_poll(&mut self) -> Result<(), Stopped> {
        self.report();
        let is_spent = self.nodes >= self.most_nodes || self.ignores_holds && self.slice.is_spent();
        if is_spent || self.slice.has_ended() {
            return Err(Stopped);
        }
        self.next_poll = self.nodes + POLL_NODES;
        Ok(())
    }

    /// Adds this thread's new nodes to the call's.
    pub fn report(&mut self) {
        self.slice.nodes.fetch_add(self.nodes - self.nodes_reported, Relaxed);
        self.nodes_reported = self.nodes;
    }
}

#[inline(always)]
pub(crate) fn generate<G: Geometry>(position: &Position, moves: &mut MoveList) {
    hot!(G, { position.generate_on::<G>(moves) })
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Board, Rules, WithGeometry};
    use deepmate_model::{Node, Unlimited};

    use super::*;
    use crate::driver::resources::Resources;

    struct TwoPolls;

    impl WithGeometry for TwoPolls {
        type Output = [bool; 2];

        fn run<G: Geometry>(self) -> [bool; 2] {
            let (resources, start) = (Resources::new(1, 1).unwrap(), Position::initial());
            let node = Node::root(&start.into(), Rules::Problem, start.turn());
            let slice = Slice { ends_at: 1, ..Slice::new(&Unlimited) };
            let mut searcher = Searcher::<G>::new(resources.view(&node), &slice);
            searcher.nodes = POLL_NODES;
            [searcher.poll().is_ok(), searcher.poll().is_ok()]
        }
    }

    #[test]
    fn a_stop_is_told_to_every_later_poll() {
        assert_eq!(Board::Standard.dispatch(TwoPolls), [false; 2]);
    }
}
