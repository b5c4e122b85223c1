//! What each kind of search says beside its bounds. On the wire they share [`Searched`].

use deepmate_board::{MOST_MOVES, Move};
use deepmate_model::Distance;

use crate::message::{Searched, TaskKind};

pub(crate) enum SearchResult {
    Prover(ProverResult),
    Finder(FinderResult),
    Root(RootResult),
}

pub(crate) struct ProverResult {
    /// The last depth that was searched, the nodes that went into it, and whether it is decided.
    pub depth: Distance,
    pub nodes: u64,
    pub is_finished: bool,
    pub best: Option<Move>,
    /// Of a defender these are all its moves, the most promising first.
    pub moves: Box<[Move]>,
}

pub(crate) struct FinderResult {
    pub depth: Distance,
    pub proof_number: u64,
    pub has_rated_moves: bool,
}

pub(crate) struct RootResult {
    /// Neither the graph search nor the hint leads to a mate within this depth.
    pub given_up: Distance,
    /// The finder's, if it has had a part in the root search.
    pub proof_number: u64,
}

impl SearchResult {
    /// `None` for the kinds that are no search.
    pub fn new(kind: TaskKind, searched: &Searched) -> Option<SearchResult> {
        let Searched { interval, best, proof_number, depth, depth_nodes, ref children, .. } =
            *searched;
        Some(match kind {
            TaskKind::Prove => {
                let children = children.iter().filter(|child| child.second.is_none());
                let moves = children.map(|child| child.first).take(MOST_MOVES).collect();
                let (nodes, is_finished) = (depth_nodes, interval.decides(depth).is_some());
                SearchResult::Prover(ProverResult { depth, nodes, is_finished, best, moves })
            }
            TaskKind::Find => {
                let has_rated_moves = children.iter().any(|child| child.proof_number != 0);
                SearchResult::Finder(FinderResult { depth, proof_number, has_rated_moves })
            }
            TaskKind::Root => SearchResult::Root(RootResult { given_up: depth, proof_number }),
            _ => return None,
        })
    }
}
