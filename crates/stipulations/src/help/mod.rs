//! Help and series play: nobody resists, so a solution is a line.

mod schedule;
mod search;

use std::{
    collections::HashMap,
    io, iter,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use deepmate_board::{Bitboard, Geometry, MOST_MOVES, Move, Position};
use deepmate_model::{
    analysis::{Analysis, Stage},
    solution::Cut,
    stipulation::Genre,
};
use schedule::Schedule;
use search::{Node, Searcher};

use crate::{
    budget::{Budget, on_threads},
    kernels::{is_forced, order, sorted_moves},
    request::Request,
    table::BoundsTable,
};

/// The top of the tree is split until each thread has about this many subtrees to draw.
const TASKS_PER_THREAD: usize = 100;

pub fn solve<G: Geometry>(request: &Request, budget: &Budget) -> io::Result<Analysis> {
    let (schedule, root) = (Schedule(request.stipulation), request.position);
    let mut analysis = Analysis::new(root.into(), request.stipulation);
    let allows = |m| request.allows(m);
    (analysis.lines, analysis.complete) = match request.found_in_order() {
        Some(found) => (found.lines, found.complete),
        None => lines::<G>(request, budget, root, &schedule.lengths(), &allows)?,
    };
    let mut is_whole = analysis.complete;
    if analysis.complete {
        analysis.stage = Stage::SetPlay;
    }
    // A limit on the solutions, unlike a stop, leaves time for the set play, which has its own count.
    if request.set_play && (analysis.complete || !budget.is_stopped()) {
        let lengths = if root.is_check() { Vec::new() } else { schedule.set_play_lengths() };
        let (set_lines, are_all) = lines::<G>(request, budget, root.pass(), &lengths, &|_| true)?;
        (analysis.set_lines, is_whole) = (set_lines, is_whole && are_all);
        let (stipulation, set) = (request.stipulation, root.pass());
        if stipulation.genre() == Genre::SeriesSelf
            && !root.is_check()
            && is_forced::<G>(&set, stipulation.aim())
        {
            analysis.set_lines = sorted_moves(&set).into_iter().map(|m| vec![m]).collect();
        }
        analysis.stage = if is_whole { Stage::Done } else { analysis.stage };
    }
    analysis.cut = (!is_whole).then_some(Cut::Stopped);
    Ok(analysis)
}

/// A subtree, and every line that leads to it.
struct Task {
    node: Node,
    lines: Vec<Vec<Move>>,
    is_done: AtomicBool,
}

impl Task {
    fn new(node: Node, lines: Vec<Vec<Move>>) -> Task {
        Task { node, lines, is_done: false.into() }
    }
}

/// The solutions of these lengths, and whether they are all.
fn lines<G: Geometry>(
    request: &Request,
    budget: &Budget,
    root: Position,
    lengths: &[u8],
    allows: &(dyn Fn(Move) -> bool + Sync),
) -> io::Result<(Vec<Vec<Move>>, bool)> {
    let (schedule, table) = (Schedule(request.stipulation), BoundsTable::new(request.hash_mb)?);
    let new_searcher = |_| Ok((Searcher::<G>::new(schedule, &table, budget)?, Vec::new()));
    let mut workers =
        (0..request.threads.max(1)).map(new_searcher).collect::<io::Result<Vec<_>>>()?;
    let mut solutions: Vec<Vec<Move>> = Vec::new();
    for &length in lengths {
        if request.stops_at_shortest && !solutions.is_empty() {
            return Ok((solutions, false));
        }
        let wanted = (workers.len() - 1) * 2 * TASKS_PER_THREAD;
        let (tasks, left) = split(&mut workers[0].0, root, length, wanted, allows);
        let (next, count) = (AtomicUsize::new(0), AtomicUsize::new(solutions.len()));
        let is_cut = AtomicBool::new(false);
        on_threads(&mut workers, |_, (searcher, found)| {
            searcher.has_shorter = !solutions.is_empty();
            searcher.is_parallel = wanted > 0;
            searcher.room = request.most_solutions.max(MOST_MOVES);
            // A few subtrees take most of the time, so a thread with none left joins another's.
            let drawn = iter::from_fn(|| Some((tasks.get(next.fetch_add(1, Relaxed))?, true)));
            let all = drawn.chain(tasks.iter().map(|task| (task, false)));
            for (task, is_own) in all.take_while(|_| !is_cut.load(Relaxed)) {
                if task.is_done.load(Relaxed) {
                    continue;
                }
                let is_whole = searcher.solve(&task.node, left, &task.is_done).is_ok();
                let ends = std::mem::take(&mut searcher.found);
                // The first to finish has all the lines. If none does, those of the owner count.
                if !(is_whole || is_own) || task.is_done.swap(true, Relaxed) {
                    continue;
                }
                is_cut.fetch_or(!is_whole, Relaxed);
                let joined = task
                    .lines
                    .iter()
                    .flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat()));
                for line in joined.filter(|line| allows(line[0])) {
                    if count.fetch_add(1, Relaxed) >= request.most_solutions {
                        is_cut.store(true, Relaxed);
                        break;
                    }
                    found.push(line);
                }
            }
        });
        let first = solutions.len();
        workers.iter_mut().for_each(|(_, found)| solutions.append(found));
        solutions[first..]
            .sort_by(|a, b| a.iter().map(|&m| order(m)).cmp(b.iter().map(|&m| order(m))));
        if is_cut.into_inner() {
            return Ok((solutions, false));
        }
    }
    Ok((solutions, true))
}

/// Plays the first move, and more until there are `wanted` tasks. Returns the half-moves left.
fn split<G: Geometry>(
    searcher: &mut Searcher<G>,
    root: Position,
    length: u8,
    wanted: usize,
    allows: &dyn Fn(Move) -> bool,
) -> (Vec<Task>, u8) {
    let node = Node { position: root, targets: Bitboard::FULL };
    let (mut tasks, mut left) = (vec![Task::new(node, vec![Vec::new()])], length);
    // Transpositions multiply the lines without adding tasks.
    let is_few = |tasks: &[Task]| {
        tasks.len() < wanted
            && tasks.iter().map(|task| task.lines.len()).sum::<usize>() < 8 * wanted
    };
    while left > 1 && (left == length || left > 3 && is_few(&tasks)) {
        let (mut deeper, mut places) = (Vec::<Task>::new(), HashMap::new());
        for task in &tasks {
            for (m, node) in searcher.children(&task.node, left) {
                if left < length || allows(m) {
                    let place = *places.entry(node.position.key()).or_insert_with(|| {
                        deeper.push(Task::new(node, Vec::new()));
                        deeper.len() - 1
                    });
                    let longer = task.lines.iter().map(|line| [&line[..], &[m]].concat());
                    deeper[place].lines.extend(longer);
                }
            }
        }
        (tasks, left) = (deeper, left - 1);
    }
    (tasks, left)
}
