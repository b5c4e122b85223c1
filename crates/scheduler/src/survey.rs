//! The tasks that run local mode's searches on a root. The graph search and a hint keep their state
//! on one worker, so each turn goes back there. Several workers may survey one root, each with
//! other variants of the graph search; their mates meet in the shared table entries.

use deepmate_model::{
    Distance, MAX_MATE,
    effort::{GRAPH_DEPTH, MOST_GRAPH_THREADS},
    hint::Hint,
};

use crate::{
    graph::{Graph, VertexId},
    message::{TaskKind, WorkerId},
    requests::TaskRequest,
    results::SurveyResult,
    settings::LONGEST_TURN,
};

/// A search that has had this much work keeps its thread between turns.
const LONG_SEARCH: u64 = 2_000_000;

#[derive(Clone, Debug, Default)]
pub struct SurveyDetails {
    pub hint: Hint,
    /// So many of the worker's threads are kept free for it.
    pub threads: usize,
    /// The graph search's variant on the first of those threads. The others have the next ones.
    pub first_variant: usize,
}

/// Where a copy of a survey runs.
#[derive(Clone, Copy, Debug)]
struct Placement {
    home: WorkerId,
    /// Those of its last turn; 0 until it has had a long one.
    threads: usize,
}

/// The surveys of one vertex.
#[derive(Clone, Debug, Default)]
pub(crate) struct SurveyStats {
    /// By [`TaskRequest::copy`]. The first has the hint and the best variant.
    copies: Vec<Option<Placement>>,
    pub has_hint: bool,
    /// The finder's; 0 if there is none.
    pub proof_number: u64,
    /// The graph search sees no mate within this depth.
    pub given_up: Distance,
    spent: u64,
}

impl SurveyStats {
    pub fn record(&mut self, result: &SurveyResult, work: u64) {
        if self.spent == 0 || self.copies.len() <= 1 {
            self.proof_number = result.proof_number;
        }
        self.spent = self.spent.saturating_add(work.max(1));
        self.given_up = self.given_up.max(result.given_up);
    }

    pub fn home(&self, copy: usize) -> Option<WorkerId> {
        Some((*self.copies.get(copy)?)?.home)
    }

    pub fn copy_on(&self, worker: WorkerId) -> Option<usize> {
        self.copies.iter().position(|copy| copy.is_some_and(|copy| copy.home == worker))
    }

    /// The copy for a survey that a worker has from an earlier coordinator.
    pub fn first_free(&self) -> usize {
        self.copies.iter().position(Option::is_none).unwrap_or(self.copies.len())
    }

    /// Those that are kept for the worker's survey.
    pub fn threads_on(&self, worker: WorkerId) -> usize {
        self.copy_on(worker).and_then(|copy| self.copies[copy]).map_or(0, |copy| copy.threads)
    }

    /// Gives a copy to a worker, in place of any other that it had.
    pub fn place(&mut self, copy: usize, home: WorkerId, threads: usize) {
        self.copy_on(home).into_iter().for_each(|old| self.copies[old] = None);
        self.copies.resize(self.copies.len().max(copy + 1), None);
        self.copies[copy] = Some(Placement { home, threads });
    }
}

/// The vertices that surveys of a root search, each with its depth.
pub(crate) fn targets(graph: &Graph, root: VertexId, depth: Distance) -> Vec<(VertexId, Distance)> {
    if !graph[root].is_restricted {
        return vec![(root, depth)];
    }
    let below = graph[root].node.depth_below(depth);
    graph[root].edges.iter().map(|&(_, child)| (child, below)).collect()
}

/// The next turn of a vertex, if it has any use for one. Unless it `is_alone` on the position,
/// only its first turn runs the prover and the finder too, which answers an easy problem at once.
pub(crate) fn request(
    graph: &Graph,
    (id, depth): (VertexId, Distance),
    smallest_grain: u64,
    is_alone: bool,
) -> Option<TaskRequest> {
    let (interval, stats) = (graph[id].interval, &graph[id].survey);
    let is_open = interval.decides(depth).is_none();
    let has_use = (depth >= GRAPH_DEPTH || stats.has_hint) && stats.given_up < depth;
    let budget = (stats.spent / 2).min(LONGEST_TURN).max(smallest_grain.saturating_mul(2));
    (is_open && (is_alone || has_use) || is_last_try(graph, id, depth)).then(|| TaskRequest {
        // Most first turns end long before their budget.
        estimate: if stats.spent == 0 { smallest_grain / 4 } else { budget },
        thrift: if is_alone || stats.spent == 0 { u64::MAX } else { 0 },
        own_threads: (stats.spent >= LONG_SEARCH).into(),
        ..TaskRequest::new(id, TaskKind::Survey, depth, budget)
    })
}

/// Spreads a survey that is due this many threads over as many workers as it can use, since each
/// brings memory of its own.
pub(crate) fn spread(
    graph: &Graph,
    survey: TaskRequest,
    due: usize,
    workers: usize,
) -> impl Iterator<Item = TaskRequest> {
    let stats = &graph[survey.vertex].survey;
    let grows_graph = survey.thrift == 0
        && survey.depth >= GRAPH_DEPTH
        && !is_last_try(graph, survey.vertex, survey.depth);
    let copies = if grows_graph { due.min(workers).max(1) } else { 1 };
    (0..copies).map(move |copy| {
        let threads = (due + copies - 1 - copy) / copies;
        let is_long = survey.own_threads > 0 || copies > 1;
        let own_threads = if is_long { threads.clamp(1, MOST_GRAPH_THREADS) } else { 0 };
        TaskRequest { copy, home: stats.home(copy), own_threads, ..survey }
    })
}

/// Whether the prover has reached the longest mate, so that only a closed graph can say more.
pub(crate) fn is_last_try(graph: &Graph, id: VertexId, depth: Distance) -> bool {
    let vertex = &graph[id];
    (depth, vertex.interval.at_least) == (MAX_MATE, MAX_MATE + 1)
        && vertex.survey.given_up < MAX_MATE
        && !vertex.is_restricted
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeMap, time::Duration};

    use deepmate_board::{Position, Rules};
    use deepmate_model::{Interval, Problem};

    use crate::{
        JobRules, Order, Report, Scheduler, SearchState, Searched, Settings, Submission, TaskId,
        TaskKind, TaskResult, WorkerId,
    };

    /// The mover's new surveys by their workers, each with its first variant and its threads.
    fn surveys(scheduler: &mut Scheduler) -> BTreeMap<WorkerId, (TaskId, usize, usize)> {
        let mut surveys = BTreeMap::new();
        for (worker, order) in scheduler.advance(Duration::ZERO).orders {
            if let Order::Assign(task) = order
                && task.id.kind == TaskKind::Survey
                && task.node.attacker_to_move()
            {
                let details = scheduler.survey_details(worker, &task).unwrap_or_default();
                let survey = (task.id, details.first_variant, details.threads.max(1));
                assert_eq!(surveys.insert(worker, survey), None, "two on one worker");
            }
        }
        surveys
    }

    fn end_turn(scheduler: &mut Scheduler, worker: WorkerId, id: TaskId) {
        end_task(scheduler, worker, id, 1 << 22);
    }

    fn end_task(scheduler: &mut Scheduler, worker: WorkerId, id: TaskId, nodes: u64) {
        let (interval, best, glimpses) = (Interval::UNKNOWN, None, Vec::new());
        let searched =
            Searched { interval, best, proof_number: 9, depth: 0, depth_nodes: nodes, glimpses };
        scheduler.report(worker, Report { id, nodes, finding: TaskResult::Searched(searched) });
    }

    /// A search for a long mate, after its first turn.
    fn start(workers: WorkerId, threads: usize) -> Scheduler {
        let mut scheduler = Scheduler::new(Settings::default(), Duration::ZERO);
        (0..workers).for_each(|id| scheduler.join(id, threads, Duration::ZERO));
        let problem = Problem::new(Position::initial(), Rules::Problem);
        let submission = Submission { index: 0, problem, progress: SearchState::default() };
        scheduler.submit(1, JobRules { time: None, grace: Duration::ZERO }, vec![submission]);
        let first = surveys(&mut scheduler);
        assert_eq!(first.len(), 1);
        first.into_iter().for_each(|(worker, (id, ..))| end_turn(&mut scheduler, worker, id));
        scheduler
    }

    #[test]
    fn two_workers_grow_two_graphs() {
        let mut scheduler = start(2, 1);
        let mut variants = BTreeMap::new();
        for _ in 0..100 {
            for (worker, order) in scheduler.advance(Duration::ZERO).orders {
                let Order::Assign(task) = order else { continue };
                if task.id.kind == TaskKind::Survey && task.node.attacker_to_move() {
                    let details = scheduler.survey_details(worker, &task).unwrap_or_default();
                    variants.insert(worker, details.first_variant);
                }
                end_task(&mut scheduler, worker, task.id, task.budget.min(1 << 22));
            }
        }
        let mut variants: Vec<_> = variants.into_values().collect();
        variants.sort_unstable();
        assert_eq!(variants, [0, 1]);
    }

    #[test]
    fn most_threads_grow_graphs_and_each_keeps_a_variant_of_its_own() {
        for (workers, threads) in [(16, 1), (4, 4)] {
            let mut scheduler = start(workers, threads);
            let mover = surveys(&mut scheduler);
            let variants = mover.values().flat_map(|&(_, first, threads)| first..first + threads);
            let mut variants: Vec<_> = variants.collect();
            variants.sort_unstable();
            assert!((10..=12).contains(&variants.len()), "{variants:?}");
            assert_eq!(variants, Vec::from_iter(0..variants.len()));

            let (&worker, &(id, first_variant, _)) = mover
                .iter()
                .filter(|(_, survey)| survey.1 > 0)
                .min_by_key(|(_, survey)| survey.1)
                .unwrap();
            end_turn(&mut scheduler, worker, id);
            let next = surveys(&mut scheduler);
            assert_eq!(next.get(&worker).map(|survey| survey.1), Some(first_variant), "{next:?}");
        }
    }
}
