//! Play against a defence: selfmates, reflexmates and direct stalemates. A solution is a key.

mod search;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use deepmate_board::{Geometry, Move, Position};
use deepmate_model::{
    Answer, Distance, Node,
    analysis::{Analysis, Attack},
    composer::{self, Halt, Oracle},
};
use search::Searcher;

use crate::{
    budget::{Stopped, on_threads},
    kernels::sorted_moves,
    question::Question,
};

/// A first move, to be tried at one length.
struct Task {
    m: Move,
    length: u8,
    is_settled: AtomicBool,
    /// The next defence for a thread that comes to help.
    helpers: AtomicUsize,
    is_key: AtomicBool,
}

/// Finds the keys among the first moves that are allowed.
pub fn solve<G: Geometry>(question: &Question) -> Answer {
    let &Question { problem, stipulation, root, table, threads, budget, .. } = question;
    let (mut moves, within) = (sorted_moves(&root), stipulation.moves() as u8);
    moves.retain(|&m| question.allows(0, m) && !problem.test.is_key_played);
    let task = |m, length| Task {
        m,
        length,
        is_settled: false.into(),
        helpers: 0.into(),
        is_key: false.into(),
    };
    let rounds: Vec<Vec<Task>> =
        (1..=within).map(|length| moves.iter().map(|&m| task(m, length)).collect()).collect();
    let new_searcher = |_| Searcher::<G>::new(stipulation, table, budget);
    let mut searchers: Vec<_> = (0..threads).map(new_searcher).collect();

    let (mut keys, mut complete) = (Vec::<Attack>::new(), true);
    let is_obliged = searchers[0].is_obliged(&root);
    for round in rounds.iter().filter(|_| !is_obliged) {
        let is_open = |task: &&Task| keys.iter().all(|key| key.m != task.m);
        let tasks: Vec<&Task> = round.iter().filter(is_open).collect();
        run(&mut searchers, &root, &tasks);
        let found = tasks.iter().filter(|task| task.is_key.load(Relaxed));
        keys.extend(found.map(|task| Attack::new(task.m, task.length.into())));
        complete = tasks.iter().all(|task| task.is_settled.load(Relaxed))
            && keys.len() <= problem.most_solutions();
        complete &= !problem.test.stops_at_shortest || keys.is_empty() || round[0].length == within;
        if !complete {
            break;
        }
    }
    Answer::of_solutions(problem, keys, Vec::new(), complete)
}

/// Works out the play after the keys. Returns whether that is done.
pub fn grow<G: Geometry>(question: &Question, analysis: &mut Analysis) -> bool {
    let mut searcher = Searcher::<G>::new(question.stipulation, question.table, question.budget);
    composer::grow(&mut searcher, question.problem, analysis, question.budget.control).is_ok()
}

impl<G: Geometry> Oracle for Searcher<'_, G> {
    fn length(&mut self, node: &Node, within: Distance) -> Result<Option<Distance>, Halt> {
        let length = self.meter.poll().and_then(|()| self.length(&node.position, within as u8));
        Ok(length.map_err(|Stopped| Halt::Stopped)?.map(Distance::from))
    }

    fn succeeds(&mut self, node: &Node, length: Distance) -> Result<bool, Halt> {
        self.is_lost(&node.position, length as u8).map_err(|Stopped| Halt::Stopped)
    }
}

/// Each thread draws first moves. When none is left, it searches defences to those that are still
/// open, from the far end, and so fills the table for the thread that has the move.
fn run<'a, G: Geometry>(searchers: &mut [Searcher<'a, G>], root: &Position, tasks: &[&'a Task]) {
    let next = AtomicUsize::new(0);
    on_threads(searchers, |_, searcher| {
        while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
            searcher.is_settled = Some(&task.is_settled);
            match searcher.is_lost(&root.play(task.m), task.length) {
                Ok(is_key) => {
                    task.is_key.store(is_key, Relaxed);
                    task.is_settled.store(true, Relaxed);
                }
                Err(Stopped) if task.is_settled.load(Relaxed) => {}
                Err(Stopped) => return,
            }
        }
        for task in tasks.iter().filter(|task| task.length > 3) {
            searcher.is_settled = Some(&task.is_settled);
            if help(searcher, &root.play(task.m), task).is_err() && !task.is_settled.load(Relaxed) {
                return;
            }
        }
    });
}

fn help<G: Geometry>(
    searcher: &mut Searcher<G>,
    position: &Position,
    task: &Task,
) -> Result<(), Stopped> {
    let defences = position.legal_moves();
    while !task.is_settled.load(Relaxed)
        && let Some(&m) = defences.iter().rev().nth(task.helpers.fetch_add(1, Relaxed))
    {
        if !searcher.is_over(position) && searcher.refutes(position, m, task.length)? {
            task.is_settled.store(true, Relaxed);
        }
    }
    Ok(())
}
