//! What the scheduler makes of all that a root search reports beside its bounds, and when
//! it has the prover learn.

use std::time::Duration;

use deepmate_board::{Position, Rules};
use deepmate_model::{GraphProgress, Interval, Problem};
use deepmate_scheduler::{
    Activity, JobRules, Learned, Order, PositionId, Report, Scheduler, SearchState, Searched,
    Settings, Submission, TaskResult, Work, WorkerId,
};

const ID: PositionId = PositionId { job: 1, index: 0 };
const WORK: u64 = 1000;

/// With one thread, which searches the root in turns.
struct Cluster {
    scheduler: Scheduler,
    worker: WorkerId,
    now: Duration,
}

impl Cluster {
    fn start(worker: WorkerId, state: SearchState) -> Cluster {
        let settings = Settings { lease: Duration::from_secs(3600), ..Settings::default() };
        let mut scheduler = Scheduler::new(settings, Duration::ZERO);
        scheduler.join(worker, 1, Duration::ZERO);
        let problem =
            Problem { limit: Some(20), ..Problem::new(Position::initial(), Rules::Problem) };
        let submission = Submission { has_first_try: false, state, ..Submission::new(0, problem) };
        scheduler.add(ID.job, JobRules::default(), vec![submission]);
        Cluster { scheduler, worker, now: Duration::ZERO }
    }

    /// Lets a second pass, and ends the mover's next turn. Returns the examples that it began with.
    fn turn(&mut self, searched: Searched) -> Vec<u8> {
        self.now += Duration::from_secs(1);
        let mut given = None;
        while given.is_none() {
            let orders = self.scheduler.advance(self.now).orders;
            assert_eq!(self.scheduler.activity(ID).busy_threads, 1);
            for (_, order) in orders {
                let Order::Assign(task) = order else { continue };
                let Work::Root { node, learned, .. } = task.work else { panic!("it is split") };
                let mut found = Searched::of(Interval::NO_MATE);
                if node.attacker_to_move() {
                    (given, found) = (Some(learned.examples), searched.clone());
                }
                let nodes = if node.attacker_to_move() { WORK } else { 0 };
                let result = TaskResult::Searched(found);
                self.scheduler.report(self.worker, Report { id: task.id, nodes, result });
            }
        }
        given.unwrap_or_default()
    }

    fn state(&mut self) -> SearchState {
        self.scheduler.take_states().pop().map(|state| state.2).unwrap_or_default()
    }
}

fn with_examples(examples: &[u8]) -> Searched {
    let learned = Learned { examples: examples.to_vec(), weights: Vec::new() };
    Searched { learned, ..Searched::of(Interval::UNKNOWN) }
}

#[test]
fn the_graph_and_the_provers_part_are_shown() {
    let mut cluster = Cluster::start(1, SearchState::default());
    let graph = GraphProgress { positions: 5000, longest_side_line: 12 };
    let share = |cluster: &Cluster| cluster.scheduler.load(ID.job, 0).unwrap().provers_share;
    cluster.turn(Searched { graph, proving: WORK / 4, ..with_examples(&[]) });
    assert_eq!(cluster.scheduler.activity(ID), Activity { threads: 1, busy_threads: 0, graph });
    assert_eq!(share(&cluster), 0.25);

    cluster.turn(Searched { proving: u64::MAX, ..with_examples(&[]) });
    assert_eq!(share(&cluster), 0.625, "a part is no more than the whole");
}

#[test]
fn examples_are_stored_seldom_and_at_a_pause_and_come_back_after_either() {
    let mut cluster = Cluster::start(1, SearchState::default());
    let mut writes = 0;
    for byte in 0..100 {
        assert_eq!(cluster.turn(with_examples(&[byte])), []);
        writes += usize::from(!cluster.state().examples.is_empty());
    }
    assert!((5..=9).contains(&writes), "{writes} writes in 100 s");

    cluster.scheduler.pause(ID.job);
    cluster.scheduler.advance(cluster.now);
    let (stored, all) = (cluster.state(), Vec::from_iter(0..100));
    assert_eq!(cluster.state().examples, []);
    cluster.scheduler.resume(ID.job, None);
    for mut cluster in [cluster, Cluster::start(2, stored)] {
        assert_eq!(cluster.turn(with_examples(&[])), all);
        assert_eq!(cluster.turn(with_examples(&[])), []);
    }
}

#[test]
fn the_tasks_of_a_long_proof_name_their_root_and_bring_each_example_of_the_others_once() {
    let settings = Settings { prover_only: true, recheck_one_in: 0, ..Settings::default() };
    let mut scheduler = Scheduler::new(settings, Duration::ZERO);
    (1..=2).for_each(|worker| scheduler.join(worker, 1, Duration::ZERO));
    let problem = Problem { limit: Some(9), ..Problem::new(Position::initial(), Rules::Problem) };
    let root = problem.root(problem.mover());
    let submission = Submission { has_first_try: false, ..Submission::new(0, problem) };
    scheduler.add(ID.job, JobRules::default(), vec![submission]);
    let (mut named, mut count) = (Vec::new(), 0);
    let (mut reported, mut given) = ([vec![], vec![]], [vec![], vec![]]);
    for _ in 0..50 {
        for (worker, order) in scheduler.advance(Duration::ZERO).orders {
            let Order::Assign(task) = order else { continue };
            let Work::Prove { node, long_proof, .. } = task.work else { continue };
            let (depth, depth_nodes) = (task.id.depth, 2_000_000);
            let mut searched =
                Searched { depth, depth_nodes, ..Searched::of(Interval::no_mate_within(depth)) };
            if node.attacker == root.attacker {
                named.push(long_proof.as_ref().map(|proof| proof.root));
                given[worker as usize - 1]
                    .extend(long_proof.into_iter().flat_map(|it| it.learned.examples));
                count += 1;
                searched.learned.examples = vec![count];
                reported[worker as usize - 1].push(count);
            }
            let result = TaskResult::Searched(searched);
            scheduler.report(worker, Report { id: task.id, nodes: depth_nodes, result });
        }
    }
    named.dedup();
    assert_eq!(named, [None, Some(root.key())]);
    for (given, others) in given.iter().zip(reported.iter().rev()) {
        // A worker's first task brings back its own too.
        let from_others = Vec::from_iter(given.iter().copied().filter(|it| others.contains(it)));
        assert!(from_others.len() > 10 && others.starts_with(&from_others), "{given:?} {others:?}");
        assert!(given.len() - from_others.len() < 5, "{given:?} {others:?}");
    }
}
