//! The search for the solutions of one length, shared out among the threads.

use std::{
    collections::HashMap,
    iter,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use deepmate_board::{Bitboard, Geometry, MOST_MOVES, Move, Position};
use deepmate_model::Problem;

use super::{
    race::Race,
    schedule::Schedule,
    search::{Node, Searcher},
};
use crate::{
    budget::{Budget, on_threads},
    pictures::{Pictures, Prospects},
};

/// The top of the tree is split until each thread has about this many subtrees to draw.
const TASKS_PER_THREAD: usize = 100;

/// Whether a move may be played at this half-move.
pub type Allows<'a> = &'a (dyn Fn(usize, Move) -> bool + Sync);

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

/// A thread's searcher, and the solutions that it has found.
pub type Worker<'a, G> = (Searcher<'a, G>, Vec<Vec<Move>>);

pub struct Pass<'a> {
    problem: &'a Problem,
    schedule: Schedule,
    allows: Allows<'a>,
    tasks: Vec<Task>,
    /// The half-moves that are left in each task.
    left: u8,
    /// The moves that all lines begin with, the position after them, and the half-moves left there.
    given: usize,
    start: Position,
    start_left: u8,
    /// How many solutions the shorter lengths have.
    shorter: usize,
}

impl<'a> Pass<'a> {
    /// For the lines of a length from the root. `allows` fixes their first `fixed` half-moves.
    pub fn new<G: Geometry>(
        problem: &'a Problem,
        schedule: Schedule,
        workers: &mut [Worker<G>],
        (root, length): (Position, u8),
        (fixed, allows): (usize, Allows<'a>),
        shorter: usize,
    ) -> Pass<'a> {
        let wanted = (workers.len() - 1) * 2 * TASKS_PER_THREAD;
        workers[0].0.prospects = None;
        let (tasks, left) = split(&mut workers[0].0, root, length, wanted, fixed, allows);
        let line = tasks.first().map_or(&[][..], |task| &task.lines[0]);
        let given = fixed.min(line.len());
        let moves = line[..given].iter().zip((0..=length).rev());
        let start = moves.fold(root, |position, (&m, left)| schedule.play(&position, m, left));
        let start_left = length - given as u8;
        Pass { problem, schedule, allows, tasks, left, given, start, start_left, shorter }
    }

    /// Runs with the pictures of its stalemates, or without them if that is over sooner.
    pub fn run_race<G: Geometry>(
        &self,
        workers: &mut [Worker<G>],
        budget: &Budget,
        race: &mut Race,
    ) -> bool {
        if self.tasks.is_empty() {
            return true;
        }
        let schedule = self.schedule;
        let loser = self.start.turn() ^ !schedule.turn(self.start_left).is_losers;
        let list = || Pictures::list(&self.start, loser, schedule.moves(self.start_left), budget);
        loop {
            if let Some((Some(pictures), spent)) = race.listing().map(|it| budget.attempt(it, list))
            {
                race.finish(true, spent);
                return self.run(workers, Some(pictures.into()));
            } else if budget.is_stopped() {
                return false;
            }
            let (is_whole, spent) = budget.attempt(race.search(), || self.run(workers, None));
            if is_whole || spent < race.search() || budget.is_stopped() {
                race.finish(false, spent);
                return is_whole;
            }
            race.go_on();
        }
    }

    /// Leaves the solutions with the workers, and returns whether they are all.
    pub fn run<G: Geometry>(
        &self,
        workers: &mut [Worker<G>],
        pictures: Option<Arc<Pictures>>,
    ) -> bool {
        let &Pass { problem, allows, ref tasks, left, .. } = self;
        let (next, count) = (AtomicUsize::new(0), AtomicUsize::new(self.shorter));
        let (is_cut, is_parallel) = (AtomicBool::new(false), workers.len() > 1);
        tasks.iter().for_each(|task| task.is_done.store(false, Relaxed));
        workers.iter_mut().for_each(|(_, found)| found.clear());
        on_threads(workers, |_, (searcher, found)| {
            searcher.has_shorter = self.shorter > 0;
            searcher.prospects = pictures.clone().map(Prospects::new);
            searcher.is_parallel = is_parallel;
            searcher.room = problem.most_solutions().max(MOST_MOVES);
            // A few subtrees take most of the time, so a thread with none left joins another's.
            let drawn = iter::from_fn(|| Some((tasks.get(next.fetch_add(1, Relaxed))?, true)));
            let all = drawn.chain(tasks.iter().map(|task| (task, false)));
            for (task, is_own) in all.take_while(|_| !is_cut.load(Relaxed)) {
                if task.is_done.load(Relaxed) {
                    continue;
                }
                searcher.follow(self.start, &task.lines[0][self.given..], self.start_left);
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
        !is_cut.into_inner()
    }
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
