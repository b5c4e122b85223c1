//! The prover's tasks below one root, kept up to date. Each vertex remembers what its parents ask of
//! it, so a change is followed down only as far as it alters that.

use std::collections::HashMap;

use deepmate_model::Contradiction;

use super::visit::{Terms, Visit, Visitor};
use crate::{
    graph::{Graph, VertexId},
    requests::{RequestQueue, TaskRequest},
    stats::Growth,
};

#[derive(Default)]
struct Entry {
    /// By parent; the root's own visit has none.
    visits: Vec<(Option<VertexId>, Visit)>,
    request: Option<TaskRequest>,
}

#[derive(Default)]
pub(crate) struct ProverPlan {
    terms: Option<Terms>,
    entries: HashMap<VertexId, Entry>,
    /// The vertices to visit again, the last first.
    stale: Vec<VertexId>,
    /// The tasks that are not out.
    pub queue: RequestQueue,
    /// The number of all tasks, and what it takes to search them to their reach.
    leaves: usize,
    work_left: u128,
    /// The leaves under the last terms, until the first update under the new ones.
    former_leaves: usize,
}

impl ProverPlan {
    /// Starts again from the root, unless the terms are nearly the same.
    pub fn set_terms(&mut self, graph: &mut Graph, terms: Terms) {
        if self.terms.is_some_and(|old| old.is_close_to(terms)) {
            return;
        }
        self.follow_thieves(graph);
        *self = ProverPlan { terms: Some(terms), former_leaves: self.leaves, ..Self::default() };
        self.ask(None, terms.root, Some(Visit::of_root(terms)));
    }

    /// A vertex's task, running or not.
    pub fn request(&self, id: VertexId) -> Option<TaskRequest> {
        self.entries.get(&id)?.request
    }

    pub fn is_empty(&self) -> bool {
        self.leaves == 0
    }

    pub fn work_left(&self) -> f64 {
        self.work_left as f64
    }

    /// Follows the changes of these vertices, and adds each vertex that it visits to `visited`.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        changed: &[VertexId],
        is_out: &dyn Fn(VertexId) -> bool,
        visited: &mut Vec<VertexId>,
    ) -> Result<(), Contradiction> {
        let Some(terms) = self.terms else { return Ok(()) };
        self.follow_thieves(graph);
        for &id in changed {
            // Any defence may change its parent's favourite.
            let parents = graph[id].parents().filter(|_| graph[id].node.attacker_to_move());
            self.stale.extend(parents.chain([id]).filter(|id| self.entries.contains_key(id)));
        }
        // Parents are older than most of their children, and go first.
        self.stale.sort_unstable_by(|a, b| b.cmp(a));
        self.stale.dedup();

        let leaves = self.leaves.max(std::mem::take(&mut self.former_leaves));
        let (mut visitor, mut below) = (Visitor { graph, terms, leaves, is_out }, Vec::new());
        while let Some(id) = self.stale.pop() {
            let Some(entry) = self.entries.get(&id) else { continue };
            let request = visitor.visit(entry.visits.iter().map(|asked| asked.1), &mut below)?;
            self.set_request(id, request, terms);
            if let Some(request) = request.filter(|_| !is_out(id)) {
                self.queue.insert(id, request);
            }
            visited.push(id);
            let vertex = &visitor.graph[id];
            for &(_, child) in vertex.edges.iter().filter(|_| vertex.prover.is_split) {
                self.ask(Some(id), child, below.iter().find(|it| it.vertex == child).copied());
            }
            below.clear();
        }
        Ok(())
    }

    /// Replaces what a parent asks of a vertex.
    fn ask(&mut self, parent: Option<VertexId>, id: VertexId, visit: Option<Visit>) {
        let mut visits = self.entries.get(&id).into_iter().flat_map(|entry| &entry.visits);
        if visits.find(|asked| asked.0 == parent).map(|asked| asked.1) == visit {
            return;
        }
        let visits = &mut self.entries.entry(id).or_default().visits;
        visits.retain(|asked| asked.0 != parent);
        visits.reserve_exact(1);
        visits.extend(visit.map(|visit| (parent, visit)));
        self.stale.push(id);
    }

    fn set_request(&mut self, id: VertexId, request: Option<TaskRequest>, terms: Terms) {
        let Some(entry) = self.entries.get_mut(&id) else { return };
        if let Some(old) = std::mem::replace(&mut entry.request, request) {
            self.queue.remove(id, &old);
            self.leaves -= 1;
            self.work_left -= u128::from(work_left(terms.growth, &old));
        }
        if let Some(new) = request {
            self.leaves += 1;
            self.work_left += u128::from(work_left(terms.growth, &new));
        }
        if entry.visits.is_empty() {
            self.entries.remove(&id);
        }
    }

    /// A stolen task is at home with its thief.
    fn follow_thieves(&mut self, graph: &mut Graph) {
        for (id, thief) in self.queue.take_stolen() {
            graph[id].prover.home = Some(thief);
            if let Some(request) = self.entries.get_mut(&id).and_then(|it| it.request.as_mut()) {
                request.home = Some(thief);
            }
        }
    }
}

/// What it takes to search a leaf to its reach, unless it is spare. The root's depth would not
/// tell, since most leaves are ahead of it.
fn work_left(growth: Growth, request: &TaskRequest) -> u64 {
    let depths = request.reach.saturating_sub(request.depth);
    let work = request.estimate as f64 * growth.factor().powi(depths.into());
    if request.priority.is_spare() { 0 } else { work as u64 }
}

#[cfg(test)]
mod tests;
