//! What the scheduler and its workers say to each other.

use std::fmt;

use deepmate_board::{Key, Move};
use deepmate_model::{Distance, Interval, Node};

pub type JobId = u64;

/// Chosen by the worker when it starts, so that it is known again after a reconnection.
pub type WorkerId = u64;

/// The key of an attacker's node, the move there, and the distance within which it mates.
pub type Step = (Key, Move, Distance);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PositionId {
    pub job: JobId,
    pub index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaskKind {
    Prove,
    Find,
    /// The main line of a known mate.
    Line,
    /// The attacker's moves in the whole proof of a known mate.
    Proof,
    /// The searches of local mode, on a root. They go on from turn to turn on one worker.
    Survey,
}

impl TaskKind {
    /// What one of its nodes costs, in the prover's nodes.
    pub fn node_cost(self) -> u64 {
        if self == TaskKind::Find { crate::FINDER_NODE_COST } else { 1 }
    }
}

/// A task is named by its content, so a result means the same whenever it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId {
    pub position: PositionId,
    pub node: Key,
    pub kind: TaskKind,
    pub depth: Distance,
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TaskId { position: PositionId { job, index }, node, kind, depth } = self;
        write!(f, "{job}.{index}/{:032x}/{kind:?}/{depth}", node.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub id: TaskId,
    pub node: Node,
    pub known: Interval,
    /// The nodes after which a search comes back unfinished.
    pub budget: u64,
    /// The prover may go on from the task's depth to this one, which saves round trips...
    pub reach: Distance,
    /// ...but starts no such further depth after this many nodes. A survey with none leaves the
    /// prover and the finder to other tasks.
    pub thrift: u64,
    /// Whether the finder is to say what it thinks of each move, since the node may be split.
    pub rates_moves: bool,
    /// A worker starts the lowest first.
    pub rank: u8,
}

impl Assignment {
    /// Whether the task checks another worker's result, and so must not use shared table entries.
    /// Only such a task is told nothing of its position.
    pub fn is_recheck(&self) -> bool {
        self.id.kind == TaskKind::Survey && self.known == Interval::UNKNOWN
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Order {
    Assign(Assignment),
    /// No depth beyond this one matters any more.
    Narrow(TaskId, Distance),
    Cancel(TaskId),
    /// The task has become more urgent, or less.
    Rank(TaskId, u8),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub id: TaskId,
    pub nodes: u64,
    pub finding: TaskResult,
}

impl Report {
    /// In the prover's nodes.
    pub fn work(&self) -> u64 {
        match (&self.finding, self.id.kind) {
            (TaskResult::Searched(searched), TaskKind::Survey) => {
                searched.depth_nodes.max(self.nodes)
            }
            (_, kind) => self.nodes.saturating_mul(kind.node_cost()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TaskResult {
    Searched(Searched),
    Line {
        moves: Vec<Move>,
        /// Whether it was made for an exact distance, so that both sides play best.
        is_best_play: bool,
    },
    Proof(Vec<Step>),
    ProofTooLarge,
    /// The mate that a line or a proof was asked for does not exist.
    NoSuchMate,
    /// The task was given back.
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Searched {
    pub interval: Interval,
    pub best: Option<Move>,
    pub proof_number: u64,
    /// The last depth that was searched, finished or not, and the nodes that went into it. Of a
    /// survey: the depth within which the graph search has given up, and the whole turn's work.
    pub depth: Distance,
    pub depth_nodes: u64,
    /// The prover lists every move of a defender, the most promising first.
    pub glimpses: Vec<ChildBound>,
}

/// What a worker's tables hold of a position one or two moves below a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChildBound {
    pub first: Move,
    pub second: Option<Move>,
    pub interval: Interval,
    /// From the finder; 0 if there is none.
    pub proof_number: u64,
    /// What the finder has spent on it.
    pub nodes: u64,
}
