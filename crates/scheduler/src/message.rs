//! What the scheduler and its workers say to each other.

use std::{fmt, sync::Arc};

use deepmate_board::{Key, Move};
use deepmate_model::{
    Answer, Distance, GraphProgress, Interval, Node, Problem, effort::RootPart, hint::Hint,
    refutation::Defences,
};

use crate::priority::Priority;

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

/// The variants of [`Work`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaskKind {
    Prove,
    Line,
    Proof,
    Root,
    Recheck,
    Solve,
    Review,
    Refute,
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
    pub work: Work,
    /// The nodes after which a search comes back unfinished.
    pub budget: u64,
    /// The greatest depth that can matter.
    pub reach: Distance,
    /// So many of the worker's threads are kept free for it.
    pub threads: usize,
    pub priority: Priority,
}

/// What a task asks. Those on a node are about a mate within the depth of their [`TaskId`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    /// The exhaustive search. It goes on towards the task's reach, which saves round trips, but
    /// starts no further depth after `deepening` nodes.
    Prove { node: Node, known: Interval, deepening: u64, long_proof: Option<LongProof> },
    /// The main line of a known mate.
    Line { node: Node, known: Interval },
    /// The attacker's moves in the whole proof of a known mate.
    Proof { node: Node },
    /// The searches of one computer, which go on from turn to turn on one worker. It is given
    /// what other workers have learned since its last turn.
    Root { node: Node, known: Interval, hint: Hint, part: RootPart, learned: Learned },
    /// Another worker's lower bound is sought again, on a table that has no shared entries.
    Recheck { node: Node },
    /// A direct mate with its proof and its review, or the solutions of another stipulation that
    /// agree with the moves of `start`.
    Solve { problem: Arc<Problem>, start: Vec<Move> },
    /// What an answer has open: the audit, the draws and the composer's test.
    Review { problem: Arc<Problem>, answer: Box<Answer> },
    /// A part of a certificate: the defences of nodes that have no mate within so many moves.
    Refute { nodes: Vec<Node>, within: Distance },
}

/// A proof that is long enough for the prover to learn from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LongProof {
    pub root: Key,
    /// The other workers' examples since this one's last task.
    pub learned: Learned,
}

impl Work {
    /// `None` for a task on a whole problem.
    pub fn node(&self) -> Option<&Node> {
        match self {
            Work::Prove { node, .. }
            | Work::Line { node, .. }
            | Work::Proof { node }
            | Work::Root { node, .. }
            | Work::Recheck { node } => Some(node),
            Work::Solve { .. } | Work::Review { .. } | Work::Refute { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Order {
    Assign(Box<Assignment>),
    /// No depth beyond this one matters any more.
    Narrow(TaskId, Distance),
    Cancel(TaskId),
    /// The task has become more urgent, or less.
    Rank(TaskId, Priority),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub id: TaskId,
    pub nodes: u64,
    pub result: TaskResult,
}

impl Report {
    /// In the prover's nodes.
    pub fn work(&self) -> u64 {
        match (&self.result, self.id.kind) {
            (TaskResult::Searched(searched), TaskKind::Root | TaskKind::Recheck) => {
                searched.depth_nodes.max(self.nodes)
            }
            _ => self.nodes,
        }
    }

    /// The prover's part of the work.
    pub fn proving(&self) -> u64 {
        match (&self.result, self.id.kind) {
            (_, TaskKind::Prove) => self.work(),
            (TaskResult::Searched(searched), TaskKind::Root) => searched.proving.min(self.work()),
            _ => 0,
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
    /// Of a whole problem, as far as the task got. A direct mate that it has solved has its proof.
    Answered(Arc<Problem>, Box<Answer>, Vec<Step>),
    /// The defences of the first nodes, as far as the task got.
    Refuted(Vec<Defences>),
    /// One of the nodes has an attack to which no defence was found.
    NoDefence,
    /// The task was given back.
    Nothing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Searched {
    pub interval: Interval,
    pub best: Option<Move>,
    /// Of a root search's finder; 0 if there is none.
    pub proof_number: u64,
    /// The last depth that was searched, finished or not, and the nodes that went into it. Of a
    /// root search: the depth within which it has given up, and the whole turn's work.
    pub depth: Distance,
    pub depth_nodes: u64,
    /// The prover lists every move of a defender, the most promising first.
    pub children: Vec<ChildBound>,
    /// Of a root search or a long proof, for the other workers.
    pub learned: Learned,
    /// Of a root search: the prover's part of the turn's work, and how the worker's graph stands.
    pub proving: u64,
    pub graph: GraphProgress,
}

/// The scheduler passes both on unread. Either may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Learned {
    /// For the worker that fits the guide.
    pub examples: Vec<u8>,
    /// The guide that it has fitted.
    pub weights: Vec<u8>,
}

impl Searched {
    /// With nothing but these bounds.
    pub fn of(interval: Interval) -> Searched {
        Searched { interval, ..Searched::default() }
    }
}

/// What a worker's tables hold of a position one or two moves below a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChildBound {
    pub first: Move,
    pub second: Option<Move>,
    pub interval: Interval,
}

impl ChildBound {
    /// With nothing but the bounds after one move.
    pub fn of(first: Move, interval: Interval) -> ChildBound {
        ChildBound { first, second: None, interval }
    }
}
