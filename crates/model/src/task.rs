//! A piece of work for one machine, and what comes back.

use deepmate_board::{Key, Move};

use crate::{
    interval::{Distance, Interval},
    node::Node,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Method {
    /// Exhaustive: it decides the task, given the nodes.
    Prove,
    /// Selective: it may find a long mate quickly, but need not decide that there is none.
    Find,
}

/// The question whether the attacker mates from `node` within `depth` moves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Task {
    pub node: Node,
    pub depth: Distance,
    pub method: Method,
}

/// What a task learned, whether it finished or was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// True of the task's node at any depth. `interval.decides(depth)` says if the task is done.
    pub interval: Interval,
    /// The most promising move: the attacker's quickest or the defender's most stubborn. A hint.
    pub best: Option<Move>,
    /// From the finder, a guess at the nodes that a proof within the task's depth still takes:
    /// 0 once proven, `u64::MAX` when it sees no way. The prover leaves it at 1 until it decides.
    pub proof_number: u64,
    /// Moves that were made, or refuted without being made.
    pub nodes: u64,
}

/// How far the graph search has come. It is only shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GraphProgress {
    pub positions: u64,
    /// The longest mate that it has proven below the root; 0 if there is none.
    pub longest_side_line: Distance,
}

/// A table entry that was costly enough to hand to other machines of the same solver version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// The table's own key, which is not a [`Node::key`].
    pub key: Key,
    pub interval: Interval,
    pub best: Option<Move>,
    /// The binary logarithm of the nodes that it took.
    pub work: u8,
}
