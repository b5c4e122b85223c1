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
    Problem,
    analysis::{Analysis, Stage},
    stipulation::{Genre, Stipulation},
};
use schedule::Schedule;
use search::{Node, Searcher};

use crate::{
    budget::{Budget, on_threads},
    kernels::{is_forced, order, sorted_moves},
    table::BoundsTable,
};

/// The top of the tree is split until each thread has about this many subtrees to draw.
const TASKS_PER_THREAD: usize = 100;

/// Whether a move may be played at this half-move.
type Allows<'a> = &'a (dyn Fn(usize, Move) -> bool + Sync);
/// Solutions, and whether they are all.
type Lines = (Vec<Vec<Move>>, bool);

pub struct Search<'a> {
    pub problem: &'a Problem,
    pub stipulation: Stipulation,
    pub table: &'a BoundsTable,
    pub threads: usize,
    pub budget: &'a Budget<'a>,
}

impl Search<'_> {
    /// `allows` has a say on the first `fixed` half-moves, and always on the first.
    pub fn solutions<G: Geometry>(
        &self,
        root: Position,
        fixed: usize,
        allows: Allows,
    ) -> io::Result<Lines> {
        lines::<G>(self, root, &Schedule(self.stipulation).lengths(), fixed, allows)
    }

    /// Solves with the other side to move, and half a move less. Returns whether that is done.
    pub fn set_play<G: Geometry>(&self, analysis: &mut Analysis) -> io::Result<bool> {
        let (is_check, set) = (analysis.root().is_check(), analysis.root().pass());
        let lengths =
            if is_check { Vec::new() } else { Schedule(self.stipulation).set_play_lengths() };
        let (set_lines, are_all) = lines::<G>(self, set, &lengths, 0, &|_, _| true)?;
        analysis.set_lines = set_lines;
        if self.stipulation.genre() == Genre::SeriesSelf
            && !is_check
            && is_forced::<G>(&set, self.stipulation.aim())
        {
            analysis.set_lines = sorted_moves(&set).into_iter().map(|m| vec![m]).collect();
        }
        if analysis.complete && are_all {
            (analysis.stage, analysis.cut) = (Stage::Done, None);
        }
        Ok(are_all || !self.budget.is_stopped())
    }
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

/// The solutions of these lengths.
fn lines<G: Geometry>(
    &Search { problem, stipulation, table, threads, budget }: &Search,
    root: Position,
    lengths: &[u8],
    fixed: usize,
    allows: Allows,
) -> io::Result<Lines> {
    let new_searcher =
        |_| Ok((Searcher::<G>::new(Schedule(stipulation), table, budget)?, Vec::new()));
    let mut workers = (0..threads.max(1)).map(new_searcher).collect::<io::Result<Vec<_>>>()?;
    let mut solutions: Vec<Vec<Move>> = Vec::new();
    for &length in lengths {
        if problem.test.stops_at_shortest && !solutions.is_empty() {
            return Ok((solutions, false));
        }
        let wanted = (workers.len() - 1) * 2 * TASKS_PER_THREAD;
        let (tasks, left) = split(&mut workers[0].0, root, length, wanted, fixed, allows);
        let (next, count) = (AtomicUsize::new(0), AtomicUsize::new(solutions.len()));
        let is_cut = AtomicBool::new(false);
        on_threads(&mut workers, |_, (searcher, found)| {
            searcher.has_shorter = !solutions.is_empty();
            searcher.is_parallel = wanted > 0;
            searcher.room = problem.most_solutions().max(MOST_MOVES);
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
                for line in joined.filter(|line| (0..).zip(line).all(|(ply, &m)| allows(ply, m))) {
                    if count.fetch_add(1, Relaxed) >= problem.most_solutions() {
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

/// Plays the first move and the fixed ones, and more until there are `wanted` tasks. Returns the half-moves left.
fn split<G: Geometry>(
    searcher: &mut Searcher<G>,
    root: Position,
    length: u8,
    wanted: usize,
    fixed: usize,
    allows: Allows,
) -> (Vec<Task>, u8) {
    let node = Node { position: root, targets: Bitboard::FULL };
    let (mut tasks, mut left) = (vec![Task::new(node, vec![Vec::new()])], length);
    // Transpositions multiply the lines without adding tasks.
    let is_few = |tasks: &[Task]| {
        tasks.len() < wanted
            && tasks.iter().map(|task| task.lines.len()).sum::<usize>() < 8 * wanted
    };
    let ply = |left: u8| usize::from(length - left);
    while left > 1 && (ply(left) < fixed.max(1) || left > 3 && is_few(&tasks)) {
        let (mut deeper, mut places) = (Vec::<Task>::new(), HashMap::new());
        for task in &tasks {
            for (m, node) in searcher.children(&task.node, left) {
                if allows(ply(left), m) {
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
