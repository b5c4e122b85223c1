//! Measures how many threads a real coordinator keeps busy. The workers search nothing: each task
//! takes as long as a recorded one of its depth, and finds no mate. They share no table entries.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use deepmate_board::{Color, Position, Rules};
use deepmate_model::{
    Answer, Distance, Interval, Method, Node, Problem, Task, effort::NODES_PER_SECOND,
};
use deepmate_proto::{
    Link,
    basics::task_to,
    orders::order_from,
    pb::{self, from_worker::Message as Up, to_worker::Message as Down},
    problem::problem_to,
    reports::report_to,
};
use deepmate_scheduler::{Assignment, ChildBound, Report, Searched, TaskKind, TaskResult, Work};
use deepmate_search::{Control, Solver, Unlimited};
use deepmate_worker::{Session, Signal, TaskQueue};
use tokio::time::sleep_until;

const RECORDED_NODES: usize = 48;
const RECORDED_DEPTH: Distance = 4;
/// No cluster rules this out of the start position within a trial.
const LIMIT: Distance = 12;

#[derive(Parser)]
struct Args {
    coordinator: String,
    #[arg(long, default_value_t = 125)]
    workers: u64,
    /// Of each worker
    #[arg(long, default_value_t = 8)]
    threads: usize,
    #[arg(long, default_value_t = 30)]
    seconds: usize,
}

/// The real prover's nodes at each depth, in positions a few moves into the game.
struct Recording {
    /// By whether the attacker is on move.
    costs: [Vec<Vec<u64>>; 2],
    /// Of the last recorded depth, and so of each later one.
    growth: f64,
}

impl Recording {
    fn make(root: &Node) -> Result<Recording> {
        let (solver, mut rng) = (Solver::new(64, 1)?, fastrand::Rng::with_seed(1));
        let mut record = |plies| {
            let play = |node: Node, _| Some(node.child(rng.choice(node.position.legal_moves())?));
            let node = (0..plies).try_fold(root.clone(), play)?;
            let task = |depth| Task { node: node.clone(), depth, method: Method::Prove };
            let nodes = |depth| solver.run(&task(depth), &Unlimited).nodes.max(1);
            Some((0..=RECORDED_DEPTH).map(nodes).collect())
        };
        let costs: [Vec<Vec<u64>>; 2] =
            [3, 4].map(|plies| (0..RECORDED_NODES).filter_map(|_| record(plies)).collect());
        let total = |depth: Distance| {
            costs.iter().flatten().map(|costs| costs[usize::from(depth)] as f64).sum::<f64>()
        };
        Ok(Recording { growth: total(RECORDED_DEPTH) / total(RECORDED_DEPTH - 1), costs })
    }

    fn nodes(&self, task: &Assignment, node: &Node, depth: Distance) -> u64 {
        let recorded = &self.costs[usize::from(node.attacker_to_move())];
        let costs = &recorded[task.id.node.0 as usize % recorded.len()];
        let beyond = self.growth.powi(depth.saturating_sub(RECORDED_DEPTH).into());
        (costs[usize::from(depth.min(RECORDED_DEPTH))] as f64 * beyond) as u64
    }

    /// The report of a task that is stopped after `budget` nodes.
    fn replay(&self, task: &Assignment, budget: u64) -> Report {
        let Assignment { id, reach, .. } = *task;
        let (node, known, deepening) = match &task.work {
            Work::Prove { node, known, deepening, .. } => (node, *known, *deepening),
            Work::Solve { problem, .. } => {
                let open = Answer { is_stopped: true, ..Answer::unsearched(problem) };
                let result = TaskResult::Answered(problem.clone(), open.into(), Vec::new());
                return Report { id, nodes: budget, result };
            }
            work => (work.node().expect("nothing is there to review"), Interval::UNKNOWN, 0),
        };
        let (mut interval, mut depth) = (Interval::UNKNOWN, known.at_least.min(id.depth));
        let (mut nodes, mut depth_nodes) = (budget, budget);
        let moves = node.position.legal_moves();
        if node.attacker_to_move() && moves.iter().any(|&m| node.position.play(m).is_checkmate()) {
            (interval, nodes) = (Interval::exactly(1), 1);
        } else if id.kind == TaskKind::Prove {
            nodes = 0;
            loop {
                depth_nodes = self.nodes(task, node, depth).min(budget - nodes);
                nodes += depth_nodes;
                if nodes < budget {
                    interval = Interval::no_mate_within(depth);
                }
                if nodes == budget || depth >= reach || depth >= id.depth && nodes >= deepening {
                    break;
                }
                depth += 1;
            }
        }
        let is_listed = id.kind == TaskKind::Prove && !node.attacker_to_move();
        let unknown = |&first| ChildBound::of(first, Interval::UNKNOWN);
        let listed = moves.iter().filter(|_| is_listed).map(unknown);
        let (best, children) = (moves.first().copied(), listed.collect());
        // A root search gives up, which leaves all threads to the prover's many small tasks.
        let depth = if id.kind == TaskKind::Root { id.depth } else { depth };
        let searched = Searched { best, depth, depth_nodes, children, ..Searched::of(interval) };
        Report { id, nodes, result: TaskResult::Searched(searched) }
    }
}

struct Running {
    task: Assignment,
    signal: Arc<Signal>,
    start: Instant,
    end: Instant,
}

/// Works until `end`, and returns when each task began and ended.
async fn work(
    link: Link,
    id: u64,
    threads: usize,
    recording: Arc<Recording>,
    end: Instant,
) -> Result<Vec<(Instant, Instant)>> {
    let Session { up, mut down, .. } = Session::dial(&link, id, "", threads).await?;
    let (mut queue, mut running, mut spans) = (TaskQueue::default(), Vec::new(), Vec::new());
    let mut heartbeats = tokio::time::interval(Duration::from_secs(2));
    while Instant::now() < end {
        let next = running.iter().map(|task: &Running| task.end).fold(end, Instant::min);
        tokio::select! {
            message = down.message() => {
                if let Some(Down::Orders(orders)) = message?.context("it hung up")?.message {
                    let orders = orders.orders.into_iter().map(order_from);
                    queue.obey_all(orders.collect::<Result<_, _>>()?, threads);
                }
            }
            _ = heartbeats.tick() => {
                let held = queue.held().into_iter().map(task_to).collect();
                up.send(Up::Heartbeat(pb::Heartbeat { held, round_trip_us: 2000 }));
            }
            () = sleep_until(next.into()) => {}
        }
        let now = Instant::now();
        let is_over = |task: &mut Running| task.end <= now || task.signal.should_stop(0);
        for Running { task, signal, start, end } in running.extract_if(.., is_over) {
            let done = (now - start).as_secs_f64() * NODES_PER_SECOND;
            let budget = if end <= now { task.budget } else { task.budget.min(done as u64) };
            let report = recording.replay(&task, budget);
            queue.finish(&signal, &report);
            report_to(report).into_iter().for_each(|report| up.send(Up::Report(report)));
            spans.push((start, end.min(now)));
        }
        while running.len() < threads
            && let Some((task, signal)) = queue.start()
        {
            ensure!(
                task.id.kind != TaskKind::Proof,
                "the coordinator has found a mate that a stand-in denied; try fewer --seconds"
            );
            let seconds = recording.replay(&task, task.budget).work() as f64 / NODES_PER_SECOND;
            let end = now + Duration::from_secs_f64(seconds.min(1e6));
            running.push(Running { task, signal, start: now, end });
        }
    }
    spans.extend(running.iter().map(|task| (task.start, end)));
    Ok(spans)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Args { coordinator, workers, threads, seconds } = Args::parse();
    let link = Link::new(&coordinator, None, None)?;
    let problem =
        Problem { limit: Some(LIMIT), ..Problem::new(Position::initial(), Rules::Problem) };
    let recording = Arc::new(Recording::make(&problem.root(Color::White))?);
    let (start, second) = (Instant::now(), Duration::from_secs(1));
    let end = start + second * seconds as u32;
    let spawn = |id| tokio::spawn(work(link.clone(), id, threads, recording.clone(), end));
    let all: Vec<_> = (1..=workers).map(spawn).collect();
    let request = pb::SubmitRequest { problems: vec![problem_to(&problem)], ..Default::default() };
    let job = link.jobs().await?.submit(request).await?.into_inner().id;
    let mut spans = Vec::new();
    for worker in all {
        spans.extend(worker.await??);
    }
    let summary = link.jobs().await?.cancel(pb::JobRequest { job }).await?.into_inner();
    ensure!(summary.finished == 0, "the job ended before the trial");
    println!("from_second,busy_share,tasks_per_second");
    const SPAN: u32 = 5;
    for from in (0..seconds as u32 / SPAN).map(|part| part * SPAN) {
        let (first, last) = (start + second * from, start + second * (from + SPAN));
        let within = |&(start, end): &(Instant, Instant)| {
            end.min(last).saturating_duration_since(start.max(first))
        };
        let busy = spans.iter().map(within).sum::<Duration>().div_duration_f64(last - first);
        let tasks = spans.iter().filter(|(start, _)| (first..last).contains(start)).count();
        println!(
            "{from},{:.3},{}",
            busy / (workers as f64 * threads as f64),
            tasks / SPAN as usize
        );
    }
    Ok(())
}
