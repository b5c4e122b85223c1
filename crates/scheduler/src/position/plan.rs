//! What a position needs next, and which of its running tasks it no longer needs.

use std::{collections::BTreeMap, time::Duration};

use deepmate_model::{
    Contradiction, Distance, Goal,
    driver::{MOVER, OPPONENT, Stage, winner},
};

use super::{Lease, MateSearch, mates::Standing};
use crate::{
    clock::Mode,
    distance::{DistanceSearch, PlanInputs},
    graph::VertexId,
    message::{Order, TaskKind, WorkerId},
    priority::Priority,
    prove::ProverPlan,
    recheck::Recheck,
    requests::{Slot, TaskRequest},
    settings::{Settings, pause_after_plan},
    workers::{self, Workers},
};

/// A plan goes through all tasks that are out, so it waits for one result to this many of them.
const TASKS_PER_RESULT: usize = 32;

/// The greatest reach and the highest priority that any search asks of a task.
type Need = (Distance, Priority);

fn need(requests: impl IntoIterator<Item = TaskRequest>) -> Option<Need> {
    let needs = requests.into_iter().map(|request| (request.reach, request.priority));
    needs.reduce(|a, b| (a.0.max(b.0), a.1.min(b.1)))
}

impl Lease {
    /// Adds the orders that end a running task, or bring it up to date.
    fn amend(&mut self, need: Option<Need>, orders: &mut Vec<(WorkerId, Order)>) {
        let Lease { id, worker, .. } = *self;
        let is_reading = matches!(id.kind, TaskKind::Line | TaskKind::Proof);
        // The spare task of a mate beyond the limit gives its slot up to a mate within it.
        let Some((reach, priority)) = need.filter(|it| !is_reading || it.1 == self.priority) else {
            return orders.push((worker, Order::Cancel(id)));
        };
        if reach < self.reach && !is_reading {
            self.reach = reach;
            orders.push((worker, Order::Narrow(id, reach)));
        }
        if priority != self.priority && id.kind == TaskKind::Prove {
            self.priority = priority;
            orders.push((worker, Order::Rank(id, priority)));
        }
    }
}

impl MateSearch {
    /// Updates the prover's tasks, and plans the rest again if enough has changed. Returns the orders
    /// that amend or end running tasks.
    pub fn plan(
        &mut self,
        settings: &Settings,
        workers: &Workers,
        threads: usize,
        now: Duration,
    ) -> Vec<(WorkerId, Order)> {
        if self.is_over || self.failure.is_some() || self.fault.is_some() {
            return Vec::new();
        }
        let (mut visited, mut requests) = (Vec::new(), None);
        // A split can tell something at once, such as a mate on the move.
        loop {
            let outcome = if self.is_plan_due(now) {
                (self.graph.needs_plan, self.news) = (false, 0);
                self.requests(settings, workers, threads).map(|all| requests = Some(all))
            } else if self.graph.has_changes() {
                self.update_provers(&mut visited)
            } else {
                break;
            };
            outcome.unwrap_or_else(|contradiction| self.contest(contradiction));
        }
        let Some(requests) = requests else {
            visited.sort_unstable();
            visited.dedup();
            return self.amend_leases(visited.into_iter().map(|id| (id, TaskKind::Prove, 0)), &[]);
        };
        self.plan_size = requests.len() + self.leases.len();
        self.next_plan = now + pause_after_plan(self.plan_size);
        self.amend_leases(Vec::from_iter(self.leases.keys().copied()), &requests)
    }

    fn is_plan_due(&self, now: Duration) -> bool {
        let is_stale = self.news > 0 && self.news * TASKS_PER_RESULT >= self.plan_size;
        now >= self.next_plan && (is_stale || self.graph.needs_plan)
    }

    fn update_provers(&mut self, visited: &mut Vec<VertexId>) -> Result<(), Contradiction> {
        let changed = self.graph.take_changes();
        let is_out = &|vertex| self.leases.contains_key(&(vertex, TaskKind::Prove, 0));
        for &search in &self.open {
            let plan = &mut self.searches[search].prover;
            plan.update(&mut self.graph, &changed, is_out, visited)?;
        }
        Ok(())
    }

    /// `requests` has all tasks of use in these slots, but for the prover's.
    fn amend_leases(
        &mut self,
        slots: impl IntoIterator<Item = Slot>,
        requests: &[TaskRequest],
    ) -> Vec<(WorkerId, Order)> {
        let mut running = BTreeMap::<_, Vec<_>>::new();
        for request in requests.iter().filter(|request| self.leases.contains_key(&request.slot())) {
            running.entry(request.slot()).or_default().push(*request);
        }
        let mut orders = Vec::new();
        for slot @ (vertex, kind, _) in slots {
            let Some(lease) = self.leases.get_mut(&slot) else { continue };
            let provers = self.open.iter().map(|&search| &self.searches[search].prover);
            let need = match kind {
                TaskKind::Prove => need(provers.filter_map(|plan| plan.request(vertex))),
                _ => need(running.remove(&slot).unwrap_or_default()),
            };
            lease.amend(need, &mut orders);
        }
        orders
    }

    fn requests(
        &mut self,
        settings: &Settings,
        workers: &Workers,
        threads: usize,
    ) -> Result<Vec<TaskRequest>, Contradiction> {
        self.mate_requests.clear();
        self.open.clear();
        if self.dispute.is_some() {
            self.pursue_dispute();
        } else {
            self.choose_searches(settings, workers::threads(workers) > 0)?;
        }
        self.longer.is_asking = self.mate_requests.iter().any(|it| it.priority.is_spare());
        // A search that is not open is told of no changes.
        for closed in (0..self.searches.len()).filter(|search| !self.open.contains(search)) {
            self.searches[closed].prover = ProverPlan::default();
        }
        let leases = &self.leases;
        let is_out = &|slot| leases.contains_key(&slot);
        let is_able = &|id| workers.get(&id).is_some_and(|worker| !worker.is_draining);
        let readers = &self.mate_requests.iter().map(|request| request.home).collect::<Vec<_>>();
        let (growth, workers) = (self.growth, workers::able(workers).count());
        let mut requests = self.mate_requests.clone();
        self.mate_requests.retain(|request| !is_out(request.slot()));
        let work = |search: &DistanceSearch| search.charged() as f64 + 1.0;
        let all: f64 = self.open.iter().map(|&search| work(&self.searches[search])).sum();
        for &search in &self.open {
            let part = work(&self.searches[search]) / all;
            let inputs =
                PlanInputs { settings, threads, workers, part, is_able, growth, is_out, readers };
            requests.extend(self.searches[search].plan(&mut self.graph, inputs)?);
        }
        Ok(requests)
    }

    fn pursue_dispute(&mut self) {
        if let Some(dispute) = self.dispute.take_if(|dispute| dispute.assembly.missing.is_empty()) {
            self.fault = Some(dispute.settle(self.id, &mut self.graph));
            self.graph.needs_plan = false;
        }
        let parts = self.dispute.iter().flat_map(|dispute| dispute.assembly.missing.clone());
        for (id, within) in parts.collect::<Vec<_>>() {
            self.ask(id, TaskKind::Proof, within, Priority::URGENT);
        }
    }

    /// Sets the open searches, the lines and proofs to ask for, and whether all is done.
    fn choose_searches(
        &mut self,
        settings: &Settings,
        has_workers: bool,
    ) -> Result<(), Contradiction> {
        let roots = [MOVER, OPPONENT].map(|side| self.graph[self.searches[side].root].interval);
        self.open = match self.stage() {
            Stage::Sides(next, None) => vec![next],
            Stage::Sides(_, Some(_)) => vec![MOVER, OPPONENT],
            Stage::Keys(within) => {
                self.add_key_searches(within)?;
                let keys = OPPONENT + 1..self.searches.len();
                keys.filter(|&key| self.searches[key].is_open(&self.graph)).collect()
            }
            Stage::Done => Vec::new(),
        };
        if self.mode != Mode::Searching {
            self.open.clear();
        }
        let mut awaits_longer = false;
        if let Some(side) = winner(&self.problem, roots) {
            let standing = Standing {
                side,
                root: self.searches[side].root,
                work: self.charged(),
                least_work: settings.smallest_grain,
                is_searching: !self.open.is_empty(),
                wants_shorter: self.problem.goal != Goal::Any,
            };
            for (id, kind, depth) in self.mates.advance(&mut self.graph, &self.lines, standing)? {
                self.ask(id, kind, depth, Priority::URGENT);
            }
        } else if has_workers {
            awaits_longer = self.pursue_longer(settings)?;
        }
        self.is_over = match self.mode {
            Mode::Paused => false,
            Mode::Stopped => {
                self.mate_requests.is_empty() && !awaits_longer
                    || !has_workers && self.mates.has_proven()
            }
            Mode::Searching => {
                let is_checking = self.rechecks.iter().any(Recheck::is_awaited);
                self.open.is_empty() && self.mate_requests.is_empty() && !is_checking
            }
        };
        Ok(())
    }

    fn add_key_searches(&mut self, within: Distance) -> Result<(), Contradiction> {
        if self.searches.len() > OPPONENT + 1 {
            return Ok(());
        }
        let root = self.searches[MOVER].root;
        self.graph.expand(root)?;
        let home = self.graph[root].prover.home.or(self.graph[root].root_search.home(0));
        for (_, child) in self.graph[root].edges.clone() {
            self.searches.push(DistanceSearch::new(&mut self.graph, child, within));
            self.graph[child].prover.home = self.graph[child].prover.home.or(home);
        }
        Ok(())
    }

    pub(super) fn ask(
        &mut self,
        id: VertexId,
        kind: TaskKind,
        depth: Distance,
        priority: Priority,
    ) {
        let vertex = &self.graph[id];
        let home = vertex.witness.or(vertex.prover.home).or(vertex.root_search.home(0));
        let own_threads = home.map_or(0, |home| vertex.root_search.threads_on(home));
        let request = TaskRequest::new(id, kind, depth, u64::MAX);
        self.mate_requests.push(TaskRequest {
            estimate: 0,
            priority,
            home,
            own_threads,
            ..request
        });
    }
}
