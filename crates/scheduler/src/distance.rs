//! Closing the interval of one vertex, with the work shared between the searches.

use std::collections::BTreeSet;

use deepmate_board::Board;
use deepmate_model::{
    Contradiction, Distance,
    driver::is_open,
    effort::{Effort, TRIALS_START},
};

use crate::{
    graph::{Graph, VertexId},
    message::{TaskKind, WorkerId},
    prove::{ProverPlan, Terms},
    requests::{Slot, TaskRequest},
    root,
    settings::{Settings, provers_forecast},
    stats::Growth,
    workers::Admission,
};

/// One thread gains nothing from splits, but the store does: from this much work on, a lost
/// worker should not take a whole depth with it.
const MOST_UNSPLIT_WORK: u64 = 500_000_000;
/// With so few men every subtree holds nearly all positions, so splits only repeat each other's work.
const ENDING_MEN: usize = 4;
/// A root search that is due most of a further thread gets it, since only the prover has another use for it.
const ROUNDING_UP: f64 = 0.25;

/// For each search: the work done, and the estimates of the tasks that are out.
#[derive(Default)]
struct Charged {
    proving: u64,
    root_turns: u64,
}

#[derive(Default)]
pub(crate) struct DistanceSearch {
    pub root: VertexId,
    /// No longer mate matters.
    horizon: Distance,
    pub prover: ProverPlan,
    root_turns: Vec<TaskRequest>,
    charged: Charged,
    /// The workers that have a root search of the last plan, with its vertex.
    root_homes: BTreeSet<(VertexId, WorkerId)>,
    /// Whether root searches are due whole threads, which they then keep.
    has_root_threads: bool,
    /// The work of the root searches that have ended.
    roots_work: u64,
    /// Whether the prover has had enough work to learn from it.
    pub is_long_proof: bool,
    provers_share: f64,
}

/// What a walk needs to know of the cluster.
#[derive(Clone, Copy)]
pub(crate) struct PlanInputs<'a> {
    pub settings: &'a Settings,
    pub threads: usize,
    pub workers: usize,
    /// The search's part of the work of all that are open in its position.
    pub part: f64,
    /// Whether a worker takes new tasks.
    pub is_able: &'a dyn Fn(WorkerId) -> bool,
    pub growth: Growth,
    pub is_out: &'a dyn Fn(Slot) -> bool,
    /// The workers that are asked for lines and proofs, which they read from their root searches' graphs.
    pub readers: &'a [Option<WorkerId>],
}

impl DistanceSearch {
    pub fn new(graph: &mut Graph, root: VertexId, horizon: Distance) -> DistanceSearch {
        graph[root].is_root = true;
        for (id, _) in root::targets(graph, root, 1) {
            graph[id].is_root = true;
        }
        DistanceSearch { root, horizon, provers_share: 1.0, ..DistanceSearch::default() }
    }

    pub fn is_open(&self, graph: &Graph) -> bool {
        is_open(graph[self.root].interval, self.horizon)
            || root::is_last_try(graph, self.root, self.horizon)
    }

    pub fn charged(&self) -> u64 {
        self.charged.proving.saturating_add(self.charged.root_turns)
    }

    /// Replaces an estimate by what the task took.
    pub fn charge(&mut self, kind: TaskKind, estimate: u64, work: u64) {
        let charged = match kind {
            TaskKind::Root => &mut self.charged.root_turns,
            _ => &mut self.charged.proving,
        };
        *charged = charged.saturating_sub(estimate).saturating_add(work);
        if kind == TaskKind::Root && estimate > 0 {
            self.roots_work = self.roots_work.saturating_add(work);
        }
    }

    fn roots_share(&self) -> f64 {
        if self.prover.is_empty() { 1.0 } else { 1.0 - self.provers_share }
    }

    /// Whether the prover should have most threads, and has no task for them.
    pub fn is_prover_starved(&self) -> bool {
        self.provers_share > 0.5 && !self.prover.is_empty() && !self.prover.queue.has_due()
    }

    /// Shares the work out, sets the terms of the prover's plan and queues the root searches anew.
    /// Returns the root searches that are of use, those that are out included.
    pub fn plan(
        &mut self,
        graph: &mut Graph,
        inputs: PlanInputs,
    ) -> Result<Vec<TaskRequest>, Contradiction> {
        let PlanInputs { settings, threads, workers, part, is_able, is_out, readers, .. } = inputs;
        let root = self.root;
        let reach = self.horizon.min(graph[root].interval.at_most.saturating_sub(1));
        let position = &graph[root].node.position;
        let is_ending =
            position.board() == Board::Standard && position.occupied().count() <= ENDING_MEN;
        let is_alone = (threads == 1 || is_ending)
            && !settings.prover_only
            && !graph[root].prover.is_split
            && self.charged.root_turns < MOST_UNSPLIT_WORK;
        if is_alone {
            self.prover = ProverPlan::default();
        } else {
            self.plan_prover(graph, reach, inputs)?;
        }
        let has_prover = !self.prover.is_empty();
        let mut turns: Vec<_> = (root::targets(graph, root, reach).into_iter())
            .filter_map(|target| root::request(graph, target, settings.smallest_grain, is_alone))
            .filter(|_| !settings.prover_only || !has_prover)
            .collect();
        turns.sort_by_key(|turn| turn.budget);

        self.is_long_proof |= self.charged.proving >= TRIALS_START;
        let known = graph[root].interval;
        let effort = Effort {
            target: reach,
            known,
            spent: self.charged(),
            forecast: provers_forecast(self.charged.proving, self.prover.work_left(), known),
            has_finder: !turns.is_empty(),
            has_graph: !turns.is_empty(),
        };
        self.provers_share = effort.provers_share() as f64 / 100.0;
        let due = threads as f64 * part * self.roots_share() / turns.len().max(1) as f64;
        self.has_root_threads = due >= 1.0;
        let due = (due + ROUNDING_UP).round() as usize;
        let spread = |turn| root::spread(graph, turn, due, workers);
        let mut turns: Vec<_> = turns.into_iter().flat_map(spread).collect();
        for turn in &mut turns {
            turn.home = turn.home.filter(|&home| is_able(home));
        }
        self.root_homes = turns.iter().filter_map(|turn| Some((turn.vertex, turn.home?))).collect();
        let is_ready = |turn: &&TaskRequest| !is_out(turn.slot()) && !readers.contains(&turn.home);
        self.root_turns = turns.iter().filter(is_ready).copied().collect();
        Ok(turns)
    }

    fn plan_prover(
        &mut self,
        graph: &mut Graph,
        reach: Distance,
        PlanInputs { settings, threads, growth, is_out, .. }: PlanInputs,
    ) -> Result<(), Contradiction> {
        let (root, plan) = (self.root, &mut self.prover);
        let grain = settings.provers_grain(self.charged.proving, plan.work_left() as u64, threads);
        let known = graph[root].interval;
        let (depth, has_mate) = (known.at_least, known.mate().is_some());
        plan.set_terms(graph, Terms { root, depth, reach, has_mate, grain, growth, threads });
        plan.update(graph, &[], &|vertex| is_out((vertex, TaskKind::Prove, 0)), &mut Vec::new())
    }

    /// The next task. A search gets more than its share only if the worker is idle.
    pub fn take(&mut self, worker: WorkerId, admission: Admission) -> Option<TaskRequest> {
        let (is_idle, all) = (admission == Admission::Idle, self.charged() as f64);
        let is_provers_turn = self.charged.proving as f64 <= all * self.provers_share;
        // Root searches keep whole threads, unless other jobs leave so few that the prover would starve.
        let is_root_due = match self.has_root_threads {
            true => self.roots_work as f64 <= all * self.roots_share().midpoint(1.0),
            false => self.charged.root_turns as f64 <= all * self.roots_share(),
        };
        if admission == Admission::Spare {
            return is_provers_turn.then(|| self.prover.queue.take(worker, admission)).flatten();
        }
        // A short mate is often settled by the prover's first task.
        let awaits_prover = all == 0.0 && self.root_turns.iter().all(|turn| turn.part.is_selective);
        if is_root_due
            && !awaits_prover
            && let Some(turn) = self.take_root_turn(worker)
        {
            return Some(turn);
        }
        let proof = (is_provers_turn || is_idle).then(|| self.prover.queue.take(worker, admission));
        proof.flatten().or_else(|| is_idle.then(|| self.take_root_turn(worker))?)
    }

    /// The worker's own root search, or else one that has no worker, of a vertex where it has none.
    fn take_root_turn(&mut self, worker: WorkerId) -> Option<TaskRequest> {
        let (queue, homes) = (&mut self.root_turns, &mut self.root_homes);
        let is_free = |it: &TaskRequest| it.home.is_none() && !homes.contains(&(it.vertex, worker));
        let own = queue.iter().position(|turn| turn.home == Some(worker));
        let turn = queue.remove(own.or_else(|| queue.iter().position(is_free))?);
        homes.insert((turn.vertex, worker));
        Some(turn)
    }
}
