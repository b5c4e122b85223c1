//! The tasks that run a single computer's searches on a root. They keep their state on one worker, so
//! each turn goes back there. Several workers may search one root, and divide the graph search, the
//! finder and the restarts as their [`RootPart`] says. One fits the guide to the examples of all, and
//! their mates meet in the shared table entries.

use deepmate_model::{
    Distance, MAX_MATE, NEVER,
    effort::{GRAPH_DEPTH, RootPart},
};

use crate::{
    graph::{Graph, VertexId},
    message::TaskKind,
    requests::TaskRequest,
    settings::LONGEST_TURN,
};

/// A search that has had this much work keeps its thread between turns.
const LONG_SEARCH: u64 = 2_000_000;
/// On each thread, the length of a turn between which workers pass on what they have learned...
const SHARED_TURN: (u64, u64) = (1_500_000, 6_000_000);
/// ...which is this part of its work so far, since a young guide changes fastest...
const TURNS_SO_FAR: u64 = 64;
/// ...and grows with the workers beyond this many, for the coordinator's sake.
const MANY_COPIES: usize = 64;
/// The trainer's turn is as long as the others' with so many workers, and shrinks with more of them...
const COPIES_AT_FULL_TURN: u64 = 2;
/// ...up to this many.
const COPIES_AT_SHORTEST_TURN: usize = 8;

/// The vertices that get root searches, each with its depth.
pub(crate) fn targets(graph: &Graph, root: VertexId, depth: Distance) -> Vec<(VertexId, Distance)> {
    if !graph[root].is_restricted {
        return vec![(root, depth)];
    }
    let below = graph[root].node.depth_below(depth);
    graph[root].edges.iter().map(|&(_, child)| (child, below)).collect()
}

/// The next turn of a vertex, if it has any use for one. Unless it `is_alone` on the position,
/// only the first turn on a long or hinted mate runs the prover too, which answers an easy one at once.
pub(crate) fn request(
    graph: &Graph,
    (id, depth): (VertexId, Distance),
    smallest_grain: u64,
    is_alone: bool,
) -> Option<TaskRequest> {
    let (interval, stats) = (graph[id].interval, &graph[id].root_search);
    let is_open = interval.decides(depth).is_none();
    let has_use = stats.given_up < depth;
    let has_prover = is_alone || stats.spent == 0 && (depth >= GRAPH_DEPTH || stats.has_hint);
    let least = smallest_grain.saturating_mul(if has_prover { 2 } else { 1 });
    let budget = (stats.spent / 2).min(LONGEST_TURN).max(least);
    (is_open && (is_alone || has_use) || is_last_try(graph, id, depth)).then(|| TaskRequest {
        // Most first turns end long before their budget.
        estimate: if stats.spent == 0 { smallest_grain / 4 } else { budget },
        part: RootPart { is_selective: !has_prover, copy: 0, copies: 1 },
        own_threads: (stats.spent >= LONG_SEARCH).into(),
        ..TaskRequest::new(id, TaskKind::Root, depth, budget)
    })
}

/// Spreads a root search that is due this many threads over as many workers as it can use, since each
/// brings memory of its own.
pub(crate) fn spread(
    graph: &Graph,
    turn: TaskRequest,
    due: usize,
    workers: usize,
) -> impl Iterator<Item = TaskRequest> {
    let stats = &graph[turn.vertex].root_search;
    let is_shared = turn.part.is_selective && !is_last_try(graph, turn.vertex, turn.depth);
    let copies = if is_shared { due.min(workers).max(1) } else { 1 };
    let shared_turn = (stats.spent / due.max(1) as u64 / TURNS_SO_FAR)
        .clamp(SHARED_TURN.0, SHARED_TURN.1)
        * copies.div_ceil(MANY_COPIES) as u64;
    (0..copies).map(move |copy| {
        let part = RootPart { copy, copies, ..turn.part };
        let threads = (due + copies - 1 - copy) / copies;
        let is_long = turn.own_threads > 0 || copies > 1;
        let own_threads = if is_long { threads.max(1) } else { 0 };
        let each = match part.is_trainer() {
            // All wait for its weights, so it does little else.
            true => shared_turn * COPIES_AT_FULL_TURN / copies.min(COPIES_AT_SHORTEST_TURN) as u64,
            false => shared_turn,
        };
        let most = if copies == 1 { turn.budget } else { each * own_threads as u64 };
        let (budget, estimate) = (turn.budget.min(most), turn.estimate.min(most));
        TaskRequest { part, home: stats.home(copy), own_threads, budget, estimate, ..turn }
    })
}

/// Whether the prover has reached the longest mate, so that only a closed graph can say more.
pub(crate) fn is_last_try(graph: &Graph, id: VertexId, depth: Distance) -> bool {
    let vertex = &graph[id];
    depth == MAX_MATE
        && (MAX_MATE + 1..NEVER).contains(&vertex.interval.at_least)
        && vertex.root_search.given_up < MAX_MATE
        && !vertex.is_restricted
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeMap, time::Duration};

    use deepmate_board::{Position, Rules};
    use deepmate_model::{Distance, Interval, Problem};

    use crate::{
        JobRules, Order, Report, Scheduler, Searched, Settings, Submission, TaskId, TaskResult,
        Work, WorkerId,
    };

    /// The mover's new root searches by their workers, each with its copy and its threads.
    fn turns(scheduler: &mut Scheduler) -> BTreeMap<WorkerId, (TaskId, usize, usize)> {
        let mut turns = BTreeMap::new();
        for (worker, order) in scheduler.advance(Duration::ZERO).orders {
            if let Order::Assign(task) = order
                && let Work::Root { node, part, .. } = task.work
                && node.attacker_to_move()
            {
                let turn = (task.id, part.copy, task.threads.max(1));
                assert_eq!(turns.insert(worker, turn), None, "two on one worker");
            }
        }
        turns
    }

    fn end_turn(scheduler: &mut Scheduler, worker: WorkerId, id: TaskId) {
        end_task(scheduler, worker, id, 1 << 22);
    }

    fn end_task(scheduler: &mut Scheduler, worker: WorkerId, id: TaskId, nodes: u64) {
        let searched =
            Searched { proof_number: 9, depth_nodes: nodes, ..Searched::of(Interval::UNKNOWN) };
        scheduler.report(worker, Report { id, nodes, result: TaskResult::Searched(searched) });
    }

    fn submit(workers: WorkerId, threads: usize, limit: Option<Distance>) -> Scheduler {
        let mut scheduler = Scheduler::new(Settings::default(), Duration::ZERO);
        (0..workers).for_each(|id| scheduler.join(id, threads, Duration::ZERO));
        let problem = Problem { limit, ..Problem::new(Position::initial(), Rules::Problem) };
        let submission = Submission { has_first_try: false, ..Submission::new(0, problem) };
        scheduler.add(1, JobRules::default(), vec![submission]);
        scheduler
    }

    /// A search for a long mate, after its first turn.
    fn start(workers: WorkerId, threads: usize) -> Scheduler {
        let mut scheduler = submit(workers, threads, None);
        let first = turns(&mut scheduler);
        assert_eq!(first.len(), 1);
        first.into_iter().for_each(|(worker, (id, ..))| end_turn(&mut scheduler, worker, id));
        scheduler
    }

    #[test]
    fn a_short_mate_begins_with_the_prover_and_then_has_a_finder_on_several_workers() {
        let mut scheduler = submit(8, 1, Some(9));
        let [(worker, Order::Assign(first))] = &scheduler.advance(Duration::ZERO).orders[..] else {
            panic!("a position starts with one task")
        };
        assert!(matches!(first.work, Work::Prove { .. }), "{first:?}");
        end_turn(&mut scheduler, *worker, first.id);
        let finders = turns(&mut scheduler);
        assert!(finders.len() >= 3, "{finders:?}");
    }

    #[test]
    fn two_workers_both_search_the_root() {
        let mut scheduler = start(2, 1);
        let mut copies = BTreeMap::new();
        for _ in 0..100 {
            for (worker, order) in scheduler.advance(Duration::ZERO).orders {
                let Order::Assign(task) = order else { continue };
                if let Work::Root { node, part, .. } = &task.work
                    && node.attacker_to_move()
                {
                    copies.insert(worker, part.copy);
                }
                end_task(&mut scheduler, worker, task.id, task.budget.min(1 << 22));
            }
        }
        let mut copies: Vec<_> = copies.into_values().collect();
        copies.sort_unstable();
        assert_eq!(copies, [0, 1]);
    }

    #[test]
    fn most_threads_search_the_root_and_each_worker_keeps_its_copy() {
        for (workers, threads) in [(16, 1), (4, 4)] {
            let mut scheduler = start(workers, threads);
            let mover = turns(&mut scheduler);
            let on_root: usize = mover.values().map(|turn| turn.2).sum();
            assert!((12..=15).contains(&on_root), "{mover:?}");
            let mut copies = Vec::from_iter(mover.values().map(|turn| turn.1));
            copies.sort_unstable();
            assert_eq!(copies, Vec::from_iter(0..copies.len()));

            let (&worker, &(id, copy, _)) =
                mover.iter().filter(|(_, turn)| turn.1 > 0).min_by_key(|(_, turn)| turn.1).unwrap();
            end_turn(&mut scheduler, worker, id);
            let next = turns(&mut scheduler);
            assert_eq!(next.get(&worker).map(|turn| turn.1), Some(copy), "{next:?}");
        }
    }
}
