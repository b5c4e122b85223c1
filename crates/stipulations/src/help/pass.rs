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

use super::{
    schedule::Schedule,
    search::{Node, Searcher},
};
use crate::{
    budget::on_threads,
    pictures::{Pictures, Prospects},
    question::Question,
};

/// The top of the tree is split until each thread has about this many subtrees to draw.
const TASKS_PER_THREAD: usize = 100;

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
    question: &'a Question<'a>,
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
    /// For the lines of a length from the root.
    pub fn new<G: Geometry>(
        question: &'a Question,
        workers: &mut [Worker<G>],
        length: u8,
        shorter: usize,
    ) -> Pass<'a> {
        workers[0].0.prospects = None;
        let (tasks, left) = split(question, &mut workers[0].0, length);
        let line = tasks.first().map_or(&[][..], |task| &task.lines[0]);
        let (given, schedule) =
            (question.start.len().min(line.len()), Schedule(question.stipulation));
        let moves = line[..given].iter().zip((0..=length).rev());
        let start = moves.fold(question.root, |at, (&m, left)| schedule.play(&at, m, left));
        Pass { question, tasks, left, given, start, start_left: length - given as u8, shorter }
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Those of the stalemates that its lines may end in.
    pub fn pictures(&self) -> Option<Pictures> {
        let schedule = Schedule(self.question.stipulation);
        let loser = self.start.turn() ^ !schedule.turn(self.start_left).is_losers;
        Pictures::list(&self.start, loser, schedule.moves(self.start_left), self.question.budget)
    }

    /// Leaves the solutions with the workers, and returns whether they are all.
    pub fn run<G: Geometry>(
        &self,
        workers: &mut [Worker<G>],
        pictures: Option<Arc<Pictures>>,
    ) -> bool {
        let &Pass { question, ref tasks, left, .. } = self;
        let most = question.problem.most_solutions();
        let is_allowed =
            |line: &Vec<Move>| (0..).zip(line).all(|(ply, &m)| question.allows(ply, m));
        let (next, count) = (AtomicUsize::new(0), AtomicUsize::new(self.shorter));
        let (is_cut, is_parallel) = (AtomicBool::new(false), workers.len() > 1);
        tasks.iter().for_each(|task| task.is_done.store(false, Relaxed));
        workers.iter_mut().for_each(|(_, found)| found.clear());
        on_threads(workers, |_, (searcher, found)| {
            searcher.has_shorter = self.shorter > 0;
            searcher.prospects = pictures.clone().map(Prospects::new);
            searcher.is_parallel = is_parallel;
            searcher.room = most.max(MOST_MOVES);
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
                let starts = task.lines.iter();
                let joined =
                    starts.flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat()));
                for line in joined.filter(is_allowed) {
                    if count.fetch_add(1, Relaxed) >= most {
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

/// Plays the first move and the given ones, and more until the threads have enough tasks. Returns the half-moves left.
fn split<G: Geometry>(
    question: &Question,
    searcher: &mut Searcher<G>,
    length: u8,
) -> (Vec<Task>, u8) {
    let wanted = (question.threads - 1) * 2 * TASKS_PER_THREAD;
    let node = Node { position: question.root, targets: Bitboard::FULL };
    let (mut tasks, mut left) = (vec![Task::new(node, vec![Vec::new()])], length);
    // Transpositions multiply the lines without adding tasks.
    let is_few = |tasks: &[Task]| {
        tasks.len() < wanted
            && tasks.iter().map(|task| task.lines.len()).sum::<usize>() < 8 * wanted
    };
    let ply = |left: u8| usize::from(length - left);
    while left > 1 && (ply(left) < question.start.len().max(1) || left > 3 && is_few(&tasks)) {
        let (mut deeper, mut places) = (Vec::<Task>::new(), HashMap::new());
        for task in &tasks {
            for (m, node) in searcher.children(&task.node, left) {
                if question.allows(ply(left), m) {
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
