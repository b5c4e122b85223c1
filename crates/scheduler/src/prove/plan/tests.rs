use deepmate_board::{Board, Color, Game, Position, Rules};
use deepmate_model::{Distance, Interval, Node};
use fastrand::Rng;

use super::*;
use crate::{message::Searched, stats::Growth, workers::Admission};

fn terms(graph: &Graph, root: VertexId) -> Terms {
    let (known, growth) = (graph[root].interval, Growth::default());
    let (depth, has_mate) = (known.at_least, known.mate().is_some());
    Terms { root, depth, reach: 9, has_mate, grain: 1000, growth, threads: 1 }
}

/// Returns how many vertices it visited.
fn update(plan: &mut ProverPlan, graph: &mut Graph, root: VertexId) -> usize {
    let (mut visited, mut changed) = (Vec::new(), graph.take_changes());
    loop {
        plan.set_terms(graph, terms(graph, root));
        plan.update(graph, &changed, &|_| false, &mut visited).unwrap();
        changed = graph.take_changes();
        if changed.is_empty() {
            return visited.len();
        }
    }
}

fn tasks(plan: &ProverPlan, graph: &Graph) -> Vec<TaskRequest> {
    (0..graph.len()).filter_map(|id| plan.request(id)).collect()
}

fn requests(graph: &mut Graph, root: VertexId) -> Vec<TaskRequest> {
    let mut plan = ProverPlan::default();
    update(&mut plan, graph, root);
    tasks(&plan, graph)
}

/// Makes up a result of a task: it overruns, finds a mate, or rules one out.
fn report(graph: &mut Graph, task: TaskRequest, rng: &mut Rng) {
    let TaskRequest { vertex, depth, .. } = task;
    let is_finished = rng.u8(..3) != 0;
    let nodes = if is_finished { rng.u64(1..3000) } else { 2000 };
    let interval = if is_finished { Interval::no_mate_within(depth) } else { Interval::UNKNOWN };
    let result = Searched { depth, depth_nodes: nodes, ..Searched::of(interval) };
    graph[vertex].prover.record(&result, nodes, &mut Growth::default());
    graph.note_change(vertex);
    let is_mate = graph[vertex].node.attacker_to_move() && rng.u8(..8) == 0;
    if is_finished {
        let found = if is_mate { Interval::mate_within } else { Interval::no_mate_within };
        graph.narrow(vertex, found(depth)).unwrap();
    }
}

#[test]
fn a_plan_that_follows_changes_is_the_plan_made_afresh() {
    // Few moves, so that transpositions and cycles come soon.
    let position = Position::from_fen("7k/7p/8/8/8/8/P7/1K6 w - - 0 1", Board::Standard).unwrap();
    let (mut most_tasks, mut transpositions) = (0, 0);
    for seed in 0..10 {
        let (mut graph, mut rng) = (Graph::default(), Rng::with_seed(seed));
        let root = graph.intern(Node::root(&Game::from(position), Rules::Problem, Color::White));
        graph.narrow(root, Interval::no_mate_within(6)).unwrap();
        if seed % 2 == 1 {
            graph.narrow(root, Interval::mate_within(10)).unwrap();
        }
        split(&mut graph, root);
        let mut plan = ProverPlan::default();
        for _ in 0..250 {
            update(&mut plan, &mut graph, root);
            let mut fresh = ProverPlan::default();
            update(&mut fresh, &mut graph, root);
            let open = tasks(&plan, &graph);
            assert_eq!(open, tasks(&fresh, &graph), "seed {seed}");
            assert_eq!((plan.leaves, plan.work_left), (open.len(), fresh.work_left));
            assert_eq!(plan.entries.len(), fresh.entries.len());
            most_tasks = most_tasks.max(open.len());
            transpositions += plan.entries.values().filter(|it| it.visits.len() > 1).count();
            let Some(&task) = rng.choice(&open) else { break };
            report(&mut graph, task, &mut rng);
        }
        update(&mut plan, &mut graph, root);
        let mut queued = Vec::from_iter(std::iter::from_fn(|| plan.queue.take(1, Admission::Idle)));
        queued.sort_by_key(|task| task.vertex);
        assert_eq!(queued, tasks(&plan, &graph), "seed {seed}");
    }
    assert!(most_tasks > 30 && transpositions > 1000, "{most_tasks}, {transpositions}");
}

#[test]
fn one_result_among_hundreds_of_tasks_costs_a_few_visits() {
    let mut graph = Graph::default();
    let root = start(&mut graph, 6);
    for attack in split(&mut graph, root) {
        let favourite = split(&mut graph, attack)[0];
        graph.narrow(favourite, Interval::no_mate_within(5)).unwrap();
        split(&mut graph, favourite);
    }
    let mut plan = ProverPlan::default();
    update(&mut plan, &mut graph, root);
    let open = tasks(&plan, &graph);
    assert!(open.len() > 200, "{}", open.len());
    graph.narrow(open[0].vertex, Interval::no_mate_within(open[0].depth)).unwrap();
    assert_eq!(update(&mut plan, &mut graph, root), 1);
    assert_eq!(plan.request(open[0].vertex).map(|task| task.depth), Some(open[0].depth + 1));
}

fn start(graph: &mut Graph, no_mate_within: Distance) -> VertexId {
    let game = Game::from(Position::initial());
    let root = graph.intern(Node::root(&game, Rules::Problem, Color::White));
    graph.narrow(root, Interval::no_mate_within(no_mate_within)).unwrap();
    root
}

fn split(graph: &mut Graph, id: VertexId) -> Vec<VertexId> {
    graph[id].prover.is_split = true;
    graph.expand(id).unwrap();
    graph[id].edges.iter().map(|edge| edge.1).collect()
}

#[test]
fn a_task_below_a_new_favourite_goes_to_the_roots_depth_and_is_expected_to_cost_that() {
    let mut graph = Graph::default();
    let root = start(&mut graph, 6);
    let attack = split(&mut graph, root)[0];
    let favourite = split(&mut graph, attack)[0];
    graph.narrow(favourite, Interval::no_mate_within(3)).unwrap();
    let leaf = split(&mut graph, favourite)[0];
    let request =
        requests(&mut graph, root).into_iter().find(|request| request.vertex == leaf).unwrap();
    assert_eq!((graph[leaf].interval.at_least, request.depth, request.estimate), (3, 5, 1000));
}

#[test]
fn urgent_tasks_go_before_the_root_depth_and_that_before_the_next() {
    let mut graph = Graph::default();
    let root = start(&mut graph, 4);
    let attacks = split(&mut graph, root);
    let [cut_short, ahead, without_favourite, plain, ..] = attacks[..] else { unreachable!() };
    graph[cut_short].prover.spent = 10;
    graph.narrow(ahead, Interval::no_mate_within(4)).unwrap();
    let defences = split(&mut graph, without_favourite);
    let ranks: Vec<_> =
        requests(&mut graph, root).iter().map(|w| (w.vertex, w.priority.0)).collect();
    for request in [(cut_short, 0), (defences[0], 0), (defences[7], 0), (plain, 1), (ahead, 2)] {
        assert!(ranks.contains(&request), "{request:?} in {ranks:?}");
    }
}

#[test]
fn the_last_depth_but_one_is_passed_over_only_below_a_known_mate() {
    let mut graph = Graph::default();
    let root = start(&mut graph, 7);
    split(&mut graph, root);
    let first = |graph: &mut Graph| requests(graph, root)[0];
    let next = first(&mut graph);
    graph.narrow(root, Interval::mate_within(10)).unwrap();
    let last = first(&mut graph);
    assert_eq!([next, last].map(|task| (task.depth, task.reach)), [(7, 8), (8, 8)]);
    // With no estimate of its own, neither is expected to cost more than any other new task.
    assert_eq!(last.estimate, next.estimate);
}
