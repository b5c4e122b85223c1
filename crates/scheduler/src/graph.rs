//! The top of a position's tree, with transpositions merged.

use std::collections::BTreeMap;

use deepmate_board::{Key, Move};
use deepmate_model::{Contradiction, Distance, Interval, MAX_MATE, NEVER, Node, driver::backed_up};

use crate::{
    message::{ChildBound, WorkerId},
    settings::MOST_VERTICES,
    stats::{ProverStats, RootStats},
};

pub(crate) type VertexId = usize;

/// What must outlive the coordinator. The edges follow from the position, so a split is one row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VertexRecord {
    pub key: Key,
    pub interval: Interval,
    pub best: Option<Move>,
    pub split_for_prover: bool,
    /// Whether the vertex has edges, which it may have without a split.
    pub expanded: bool,
}

impl VertexRecord {
    /// With nothing but a lower bound.
    pub fn leaf(key: Key, at_least: Distance) -> VertexRecord {
        let interval = Interval { at_least, at_most: NEVER };
        VertexRecord { key, interval, ..VertexRecord::default() }
    }
}

pub(crate) struct Vertex {
    pub node: Node,
    pub key: Key,
    pub interval: Interval,
    pub best: Option<Move>,
    /// The defender's moves in a worker's order, the most promising first; or none.
    pub defences: Box<[Move]>,
    /// Empty until the vertex is expanded.
    pub edges: Vec<(Move, VertexId)>,
    parents: Vec<VertexId>,
    /// Kept for the day that the vertex is expanded, with the worker that sent them.
    children: (Vec<ChildBound>, Option<WorkerId>),
    pub prover: ProverStats,
    pub root_search: RootStats,
    /// A root with only some of its moves. It is no position, so no worker can search it.
    pub is_restricted: bool,
    /// A search or a root search starts here.
    pub is_root: bool,
    /// The worker whose table holds the mate.
    pub witness: Option<WorkerId>,
    /// The highest lower bound that was news when a worker sent it, and that worker.
    pub claim: Option<(Distance, WorkerId)>,
    /// The graph's clock when the interval last narrowed.
    narrowed_at: u64,
    /// The last walk that came by.
    visit: u64,
    is_unsaved: bool,
}

impl Vertex {
    pub fn parents(&self) -> impl Iterator<Item = VertexId> {
        self.parents.iter().copied()
    }

    fn record(&self) -> VertexRecord {
        VertexRecord {
            key: self.key,
            // Its moves have all its bounds, and no worker could be asked for a line from it.
            interval: if self.is_restricted { Interval::UNKNOWN } else { self.interval },
            best: self.best,
            split_for_prover: self.prover.is_split,
            expanded: !self.edges.is_empty(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Graph {
    vertices: Vec<Vertex>,
    by_key: BTreeMap<Key, VertexId>,
    unsaved: Vec<VertexId>,
    walk: u64,
    /// The vertices that have changed since the prover's plans were updated.
    changes: Vec<VertexId>,
    /// Whether a root has narrowed, so that more than the prover's plans may be out of date.
    pub needs_plan: bool,
    pub has_unsaved_split: bool,
    /// The number of the latest report, counted over all jobs.
    pub clock: u64,
    /// The first vertex whose bounds have crossed.
    pub conflict: Option<VertexId>,
}

impl std::ops::Index<VertexId> for Graph {
    type Output = Vertex;

    fn index(&self, id: VertexId) -> &Vertex {
        &self.vertices[id]
    }
}

impl std::ops::IndexMut<VertexId> for Graph {
    fn index_mut(&mut self, id: VertexId) -> &mut Vertex {
        &mut self.vertices[id]
    }
}

impl Graph {
    pub fn find(&self, key: Key) -> Option<VertexId> {
        self.by_key.get(&key).copied()
    }

    pub fn len(&self) -> usize {
        self.vertices.len()
    }

    pub fn has_room(&self) -> bool {
        self.vertices.len() < MOST_VERTICES
    }

    pub fn intern(&mut self, node: Node) -> VertexId {
        self.intern_as(node.key(), node)
    }

    /// A root that has only these moves. Met again below, its position is another vertex.
    pub fn restrict(&mut self, node: Node, moves: &[Move]) -> Result<VertexId, Contradiction> {
        if moves.is_empty() || node.at_a_glance().is_exact() {
            return Ok(self.intern(node));
        }
        let key = moves.iter().fold(node.key(), |key, m| key.with(m.to_bits().into()));
        let id = self.intern_as(key, node);
        (self[id].is_restricted, self[id].prover.is_split) = (true, true);
        self.link(id, moves).map(|()| id)
    }

    fn intern_as(&mut self, key: Key, node: Node) -> VertexId {
        *self.by_key.entry(key).or_insert_with(|| {
            self.vertices.push(Vertex {
                interval: node.at_a_glance(),
                node,
                key,
                best: None,
                defences: Box::default(),
                edges: Vec::new(),
                parents: Vec::new(),
                children: Default::default(),
                prover: ProverStats::default(),
                root_search: RootStats::default(),
                is_restricted: false,
                is_root: false,
                witness: None,
                claim: None,
                narrowed_at: 0,
                visit: 0,
                is_unsaved: false,
            });
            self.vertices.len() - 1
        })
    }

    /// Gives a vertex its edges, unless it has them or needs none.
    pub fn expand(&mut self, id: VertexId) -> Result<(), Contradiction> {
        self.touch(id);
        self.has_unsaved_split = true;
        if !self[id].edges.is_empty() || self[id].node.at_a_glance().is_exact() {
            return Ok(());
        }
        self.link(id, &self[id].node.position.legal_moves())?;
        let (children, worker) = std::mem::take(&mut self[id].children);
        self.learn_children(id, children, worker)
    }

    fn link(&mut self, id: VertexId, moves: &[Move]) -> Result<(), Contradiction> {
        let children: Vec<_> =
            moves.iter().map(|&m| (m, self.intern(self[id].node.child(m)))).collect();
        children.iter().for_each(|&(_, child)| self[child].parents.push(id));
        self[id].edges = children.clone();
        if self[id].node.attacker_to_move() {
            // No move mates sooner than the best one does.
            let at_least = self[id].interval.at_least.min(MAX_MATE + 1).saturating_sub(1);
            for (_, child) in children {
                self.narrow(child, Interval { at_least, at_most: NEVER })?;
            }
        }
        self.narrow(id, self.combined(id))
    }

    /// Takes in what a worker saw below a vertex.
    pub fn learn_children(
        &mut self,
        id: VertexId,
        mut children: Vec<ChildBound>,
        worker: Option<WorkerId>,
    ) -> Result<(), Contradiction> {
        children.retain(|seen| seen.interval != Interval::UNKNOWN);
        if self[id].edges.is_empty() {
            children.shrink_to_fit();
            self[id].children = (children, worker);
            return Ok(());
        }
        for (m, child) in self[id].edges.clone() {
            let mut below = Vec::new();
            for child_bound in children.iter().filter(|child_bound| child_bound.first == m) {
                if let Some(first) = child_bound.second {
                    below.push(ChildBound { first, second: None, ..*child_bound });
                } else {
                    self.learn(child, child_bound.interval, worker)?;
                }
            }
            if !below.is_empty() {
                self.learn_children(child, below, worker)?;
            }
        }
        Ok(())
    }

    /// Narrows a vertex on a worker's word.
    pub fn learn(
        &mut self,
        id: VertexId,
        interval: Interval,
        worker: Option<WorkerId>,
    ) -> Result<(), Contradiction> {
        if interval.at_most < self[id].interval.at_most {
            self[id].witness = worker;
        }
        if interval.at_least > self[id].interval.at_least {
            self[id].claim = worker.map(|worker| (within_reach(interval).at_least, worker));
        }
        self.narrow(id, interval)
    }

    /// Narrows a vertex and all above it. Bounds that cross are kept, since each side of a
    /// contradiction is needed to settle it.
    pub fn narrow(&mut self, id: VertexId, interval: Interval) -> Result<(), Contradiction> {
        let (mut news, mut outcome) = (vec![(id, interval)], Ok(()));
        while let Some((id, interval)) = news.pop() {
            let (old, new) = (self[id].interval, within_reach(interval));
            let merged = Interval {
                at_least: old.at_least.max(new.at_least),
                at_most: old.at_most.min(new.at_most),
            };
            if merged != old {
                if merged.at_least > merged.at_most {
                    self.conflict.get_or_insert(id);
                    outcome = outcome.and(Err(Contradiction(old, new)));
                }
                (self[id].interval, self[id].narrowed_at) = (merged, self.clock);
                self.needs_plan |= self[id].is_root;
                self.touch(id);
                news.extend(self[id].parents.iter().map(|&above| (above, self.combined(above))));
            }
        }
        outcome
    }

    /// The interval that the edges of an expanded vertex give it.
    pub fn combined(&self, id: VertexId) -> Interval {
        backed_up(&self[id].node, self[id].edges.iter().map(|&(_, child)| self[child].interval))
    }

    /// The vertex whose expansion made this one.
    pub fn first_parent(&self, id: VertexId) -> Option<VertexId> {
        self[id].parents.first().copied().filter(|&parent| parent < id)
    }

    pub fn start_walk(&mut self) {
        self.walk += 1;
    }

    /// Whether this walk comes to the vertex for the first time.
    pub fn first_visit(&mut self, id: VertexId) -> bool {
        let walk = self.walk;
        std::mem::replace(&mut self[id].visit, walk) != walk
    }

    pub fn note_change(&mut self, id: VertexId) {
        self.changes.push(id);
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub fn take_changes(&mut self) -> Vec<VertexId> {
        std::mem::take(&mut self.changes)
    }

    fn touch(&mut self, id: VertexId) {
        self.note_change(id);
        if !std::mem::replace(&mut self[id].is_unsaved, true) {
            self.unsaved.push(id);
        }
    }

    /// The vertices that changed since the last call.
    pub fn take_records(&mut self) -> Vec<VertexRecord> {
        self.has_unsaved_split = false;
        let unsaved = std::mem::take(&mut self.unsaved);
        unsaved.iter().for_each(|&id| self[id].is_unsaved = false);
        unsaved.into_iter().map(|id| self[id].record()).collect()
    }

    /// All vertices, without the bounds of those that have narrowed since this time.
    pub fn records_before(&self, clock: u64) -> Vec<VertexRecord> {
        let record = |vertex: &Vertex| match vertex.narrowed_at < clock {
            true => vertex.record(),
            false => VertexRecord { interval: Interval::UNKNOWN, best: None, ..vertex.record() },
        };
        self.vertices.iter().map(record).collect()
    }

    /// Has every vertex stored again.
    pub fn touch_all(&mut self) {
        (0..self.len()).for_each(|id| self.touch(id));
    }

    /// Grows the graph back from its roots.
    pub fn recall(&mut self, records: &[VertexRecord]) -> Result<(), Contradiction> {
        let records: BTreeMap<_, _> = records.iter().map(|record| (record.key, record)).collect();
        let mut id = 0;
        while id < self.vertices.len() {
            if let Some(record) = records.get(&self[id].key) {
                self[id].best = record.best;
                self[id].prover.is_split |= record.split_for_prover;
                self.narrow(id, record.interval)?;
                if record.expanded {
                    self.expand(id)?;
                }
            }
            id += 1;
        }
        self.take_records();
        Ok(())
    }
}

/// Drops what lies beyond the longest mate, or lower bounds would climb round a cycle for ever.
fn within_reach(Interval { at_least, at_most }: Interval) -> Interval {
    Interval {
        at_least: if at_least == NEVER { NEVER } else { at_least.min(MAX_MATE + 1) },
        at_most: if at_most > MAX_MATE { NEVER } else { at_most },
    }
}
