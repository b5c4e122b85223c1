//! What a worker keeps from task to task: its tables, and the searches that go on in turns.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, OnceLock},
};

use deepmate_board::Position;
use deepmate_endgames::Tables;
use deepmate_model::{Control, Node, Problem, stipulation::Stipulation};
use deepmate_scheduler::{Assignment, Report, TaskId, TaskResult, Work};
use deepmate_search::{HashError, ResumableSearch, Solver};

use crate::{execute::Run, learned::with_trials};

/// Nobody says when a position is finished, so the oldest make way.
const MOST_SEARCHES: usize = 4096;
const MOST_RECHECK_MB: usize = 32;
/// The tables of other stipulations come on top of the worker's own, each with this part of its size.
const MOST_STIPULATED: usize = 2;
const STIPULATED_SHARE: usize = 4;
/// For a short task under another stipulation, whose table is not kept.
const SHORT_TASK_MB: usize = 16;

pub struct Executor {
    pub solver: Solver,
    /// Has only what it has searched itself, and so can check other workers.
    rechecker: OnceLock<Result<Solver, HashError>>,
    hash_mb: usize,
    tables: Option<Arc<Tables>>,
    /// The latest last, in both.
    searches: Mutex<VecDeque<(TaskId, ResumableSearch)>>,
    stipulated: Mutex<VecDeque<(Key, Arc<deepmate_stipulations::Solver>)>>,
}

/// What the table of a problem under another stipulation is good for.
type Key = (Position, Option<Stipulation>);

impl Executor {
    pub fn new(hash_mb: usize, tables: Option<Arc<Tables>>) -> Result<Executor, HashError> {
        let solver = Solver::with_endgames(hash_mb, 1, tables.clone())?;
        let (rechecker, searches, stipulated) = Default::default();
        Ok(Executor { solver, rechecker, hash_mb, tables, searches, stipulated })
    }

    pub fn execute(&self, task: &Assignment, control: &dyn Control) -> Report {
        let mut run = Run { solver: self.solver_for(task), task, control, nodes: 0 };
        let result = match &task.work {
            Work::Prove { node, known, deepening, long_proof } => {
                let prove = || run.prove(node, *known, *deepening);
                TaskResult::Searched(with_trials(&self.solver, node, long_proof.as_ref(), prove))
            }
            Work::Line { node, known } => run.line(node, *known),
            Work::Proof { node } => run.proof(node),
            Work::Refute { nodes, within } => run.refute(nodes, *within),
            Work::Recheck { node } => TaskResult::Searched(run.recheck(node)),
            Work::Root { node, known, hint, part, learned } => {
                let new = || ResumableSearch::new(node.clone(), hint.clone());
                let mut search = self.take_search(task.id).unwrap_or_else(new);
                let searched = run.root(&mut search, known.at_least, *part, learned);
                if search.is_open(task.id.depth) {
                    keep(&mut lock(&self.searches), (task.id, search), MOST_SEARCHES);
                }
                TaskResult::Searched(searched)
            }
            Work::Solve { problem, .. } if problem.stipulation.is_none() => run.first_try(problem),
            Work::Solve { problem, start } => {
                let answer = run.solve(&self.stipulated(problem, task), problem, start);
                TaskResult::Answered(problem.clone(), answer.into(), Vec::new())
            }
            Work::Review { problem, answer } => {
                let (mut answer, threads) = (answer.clone(), task.threads);
                run.metered(|control| match problem.stipulation {
                    None => self.solver.review(problem, &mut answer, threads, control),
                    Some(_) => {
                        let solver = self.stipulated(problem, task);
                        solver.review(problem, &mut answer, threads, control);
                    }
                });
                TaskResult::Answered(problem.clone(), answer, Vec::new())
            }
        };
        Report { id: task.id, nodes: run.nodes, result }
    }

    /// The shared entries may deny a mate that a recheck has found, so its proof is read there too.
    fn solver_for(&self, task: &Assignment) -> &Solver {
        let new =
            || Solver::with_endgames(self.hash_mb.min(MOST_RECHECK_MB), 1, self.tables.clone());
        let has_mate = |solver: &Solver, node: &Node| {
            solver.lookup(node, task.id.depth).at_most <= task.id.depth
        };
        match (&task.work, self.rechecker.get()) {
            (Work::Recheck { .. }, _) => {
                self.rechecker.get_or_init(new).as_ref().unwrap_or(&self.solver)
            }
            (Work::Proof { node }, Some(Ok(rechecker))) if has_mate(rechecker, node) => rechecker,
            _ => &self.solver,
        }
    }

    fn take_search(&self, task: TaskId) -> Option<ResumableSearch> {
        let mut kept = lock(&self.searches);
        let place = kept
            .iter()
            .rposition(|(id, _)| (id.position, id.node) == (task.position, task.node))?;
        kept.remove(place).map(|(_, search)| search)
    }

    /// The parts and the turns of one problem share a table.
    fn stipulated(
        &self,
        problem: &Problem,
        task: &Assignment,
    ) -> Arc<deepmate_stipulations::Solver> {
        let new = |hash_mb| Arc::new(deepmate_stipulations::Solver::new(hash_mb));
        let (hash_mb, key) =
            (self.hash_mb / STIPULATED_SHARE, (*problem.game.position(), problem.stipulation));
        if task.threads == 0 {
            return new(hash_mb.min(SHORT_TASK_MB));
        }
        let mut kept = lock(&self.stipulated);
        let old =
            kept.iter().position(|(other, _)| *other == key).and_then(|place| kept.remove(place));
        let solver = old.map_or_else(|| new(hash_mb), |(_, solver)| solver);
        keep(&mut kept, (key, solver.clone()), MOST_STIPULATED);
        solver
    }
}

pub(crate) fn lock<T>(kept: &Mutex<T>) -> MutexGuard<'_, T> {
    kept.lock().expect("no holder of this lock panics")
}

/// The oldest makes way.
pub(crate) fn keep<T>(kept: &mut VecDeque<T>, value: T, most: usize) {
    if kept.len() == most {
        kept.pop_front();
    }
    kept.push_back(value);
}
