//! Gathering the defender's strategy from the workers. The open positions go out in batches, and the
//! defences that come back open the next. Nothing is stored before the whole has been checked.

use std::collections::BTreeMap;

use deepmate_board::Key;
use deepmate_model::{
    Distance, MAX_MATE, Node,
    refutation::{Defences, Refutations, RuledOut, Unrefuted},
};

use crate::message::{Assignment, PositionId, TaskId, TaskKind, Work, WorkerId};

/// The open positions are divided into this many batches for each thread,
const BATCHES_PER_THREAD: usize = 4;
/// of no more than this size.
const LARGEST_BATCH: usize = 256;

struct Batch {
    within: Distance,
    nodes: Vec<Node>,
    budget: u64,
    /// While it is out.
    worker: Option<WorkerId>,
}

pub(crate) struct Certifier {
    position: PositionId,
    refutations: Result<Refutations, Unrefuted>,
    batches: BTreeMap<TaskId, Batch>,
    budget: u64,
}

impl Certifier {
    pub fn new(position: PositionId, claim: RuledOut, budget: u64) -> Certifier {
        let refutations = Ok(Refutations::new(claim));
        Certifier { position, refutations, batches: BTreeMap::new(), budget }
    }

    /// The next task for a worker, one of `threads` in all.
    pub fn take(&mut self, worker: WorkerId, threads: usize) -> Option<Assignment> {
        if self.batches.values().all(|batch| batch.worker.is_some()) {
            self.add_batch(threads)?;
        }
        let (&id, batch) = self.batches.iter_mut().find(|(_, batch)| batch.worker.is_none())?;
        batch.worker = Some(worker);
        let work = Work::Refute { nodes: batch.nodes.clone(), within: batch.within };
        Some(Assignment { id, work, budget: batch.budget, reach: MAX_MATE, threads: 0, rank: 0 })
    }

    fn add_batch(&mut self, threads: usize) -> Option<()> {
        let refutations = self.refutations.as_mut().ok()?;
        let size = refutations.open() / (BATCHES_PER_THREAD * threads.max(1));
        let (within, nodes) = refutations.take(|_| size.min(LARGEST_BATCH))?;
        let name = |name: Key, node: &Node| Key(name.0 ^ node.key().0).with(within.into());
        let node = nodes.iter().fold(Key::default(), name);
        let id = TaskId { position: self.position, node, kind: TaskKind::Refute, depth: 0 };
        self.batches.insert(id, Batch { within, nodes, budget: self.budget, worker: None });
        Some(())
    }

    /// Ends a worker's lease, and returns the task's budget.
    pub fn release(&mut self, id: TaskId, worker: WorkerId) -> u64 {
        let batch = self.batches.get_mut(&id).filter(|batch| batch.worker == Some(worker));
        batch.map_or(0, |batch| {
            batch.worker = None;
            batch.budget
        })
    }

    /// The tasks that are out, with their workers.
    pub fn tasks(&self) -> impl Iterator<Item = (WorkerId, TaskId)> {
        self.batches.iter().filter_map(|(&id, batch)| Some((batch.worker?, id)))
    }

    /// Takes in the defences of a batch's first positions, or `None` if a worker has found none.
    pub fn absorb(&mut self, id: TaskId, spent: u64, found: Option<Vec<Defences>>) {
        let (Some(batch), Ok(refutations)) = (self.batches.get_mut(&id), &mut self.refutations)
        else {
            return;
        };
        if found.as_ref().is_some_and(Vec::is_empty) {
            if spent >= batch.budget {
                batch.budget = batch.budget.saturating_mul(2);
            }
            return;
        }
        let Batch { within, nodes, .. } = batch;
        let added = found.ok_or(Unrefuted::NoDefence).and_then(|found| {
            refutations.put_back(*within, nodes.get(found.len()..).unwrap_or_default());
            nodes.iter().zip(found).try_for_each(|(node, it)| refutations.add(node, *within, it))
        });
        self.batches.remove(&id);
        if let Err(cause) = added {
            self.refutations = Err(cause);
        }
    }

    pub fn is_over(&self) -> bool {
        self.refutations.as_ref().map_or(true, |it| it.open() == 0 && self.batches.is_empty())
    }

    pub fn conclude(self) -> Result<Refutations, Unrefuted> {
        if self.is_over() { self.refutations } else { Err(Unrefuted::Stopped) }
    }
}
