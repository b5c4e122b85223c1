//! One thread's view of a search: its node count, its tables and when to stop.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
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
}

pub(crate) struct Searcher<'a, G> {
    pub known: TableView<'a>,
    pub slice: &'a Slice<'a>,
    pub nodes: u64,
    nodes_reported: u64,
    geometry: PhantomData<G>,
}

impl<'a, G: Geometry> Searcher<'a, G> {
    pub fn new(known: TableView<'a>, slice: &'a Slice<'a>) -> Self {
        Searcher { known, slice, nodes: 0, nodes_reported: 0, geometry: PhantomData }
    }

    #[inline(always)]
    pub fn play(&mut self, position: &Position, m: Move) -> Position {
        self.nodes += 1;
        position.play_on::<G>(m)
    }

    #[inline(always)]
    pub fn poll(&mut self) -> Result<(), Stopped> {
        if self.nodes - self.nodes_reported < POLL_NODES { Ok(()) } else { self.report_and_poll() }
    }

    #[cold]
    fn report_and_poll(&mut self) -> Result<(), Stopped> {
        let (nodes, slice) = (self.report(), self.slice);
        let is_over = nodes >= slice.ends_at
            || slice.is_over.load(Relaxed)
            || slice.control.should_stop(nodes)
            || slice.control.depth_cap() < slice.depth_cap;
        if is_over { Err(Stopped) } else { Ok(()) }
    }

    /// Adds this thread's new nodes to the call's, and returns those.
    pub fn report(&mut self) -> u64 {
        let new = self.nodes - self.nodes_reported;
        self.nodes_reported = self.nodes;
        self.slice.nodes.fetch_add(new, Relaxed) + new
    }
}

#[inline(always)]
pub(crate) fn generate<G: Geometry>(position: &Position, moves: &mut MoveList) {
    hot!(G, { position.generate_on::<G>(moves) })
}
