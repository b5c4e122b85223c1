//! What a worker keeps from task to task: its tables, and the searches that go on in turns.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, OnceLock},
};

use deepmate_board::Key;
use deepmate_endgames::Tables;
use deepmate_model::{Node, hint::Hint};
use deepmate_scheduler::{Assignment, PositionId, Report, SurveyDetails, TaskId, TaskKind};
use deepmate_search::{Control, HashError, ResumableSearch, Solver};

use crate::execute::{execute, execute_with};

/// Nobody says when a position is finished, so the oldest make way.
const MOST_KEPT: usize = 4096;
const MOST_RECHECK_MB: usize = 32;

pub struct Executor {
    pub solver: Solver,
    /// Has only what it has searched itself, and so can check other workers.
    rechecker: OnceLock<Result<Solver, HashError>>,
    hash_mb: usize,
    tables: Option<Arc<Tables>>,
    searches: Kept<ResumableSearch>,
    details: Kept<SurveyDetails>,
}

impl Executor {
    pub fn new(hash_mb: usize, tables: Option<Arc<Tables>>) -> Result<Executor, HashError> {
        let (solver, rechecker) = (solver(hash_mb, tables.clone())?, OnceLock::new());
        let (searches, details) = (Kept(Mutex::default()), Kept(Mutex::default()));
        Ok(Executor { solver, rechecker, hash_mb, tables, searches, details })
    }

    /// For a survey that is about to be assigned.
    pub fn prepare(&self, task: TaskId, details: SurveyDetails) {
        self.details.put(task, details);
    }

    pub fn execute(&self, task: &Assignment, control: &dyn Control) -> Report {
        let Assignment { id, ref node, .. } = *task;
        if let Some(rechecker) = self.rechecker_for(task) {
            return execute(rechecker, task, control);
        }
        if id.kind != TaskKind::Survey {
            return execute(&self.solver, task, control);
        }
        let mut details = self.details.take(id).unwrap_or_default();
        let hint = std::mem::take(&mut details.hint);
        let new = || is_legal(&hint, node).then(|| ResumableSearch::new(node.clone(), hint));
        let mut search = self.searches.take(id).or_else(new);
        let report = execute_with(&self.solver, task, control, &mut search, &details);
        search.into_iter().for_each(|search| self.searches.put(id, search));
        report
    }

    /// The shared entries may deny a mate that a recheck has found, so its proof is read there too.
    fn rechecker_for(&self, task: &Assignment) -> Option<&Solver> {
        if task.is_recheck() {
            let new = || solver(self.hash_mb.min(MOST_RECHECK_MB), self.tables.clone());
            return self.rechecker.get_or_init(new).as_ref().ok();
        }
        let rechecker =
            self.rechecker.get()?.as_ref().ok().filter(|_| task.id.kind == TaskKind::Proof);
        let has_mate =
            |solver: &Solver| solver.lookup(&task.node, task.id.depth).at_most <= task.id.depth;
        rechecker.filter(|rechecker| has_mate(rechecker))
    }
}

fn solver(hash_mb: usize, tables: Option<Arc<Tables>>) -> Result<Solver, HashError> {
    let mut solver = Solver::new(hash_mb, 1)?;
    solver.use_endgames(tables);
    Ok(solver)
}

fn is_legal(hint: &Hint, node: &Node) -> bool {
    hint.lines.iter().all(|line| {
        let play = |position: deepmate_board::Position, m| {
            position.legal_moves().contains(m).then(|| position.play(*m))
        };
        line.iter().try_fold(node.position, play).is_some()
    })
}

/// Values by the position and the node of a task.
struct Kept<T>(Mutex<VecDeque<((PositionId, Key), T)>>);

impl<T> Kept<T> {
    fn take(&self, task: TaskId) -> Option<T> {
        let mut kept = self.0.lock().expect("no holder of this lock panics");
        let place = kept.iter().rposition(|(name, _)| *name == (task.position, task.node))?;
        kept.remove(place).map(|(_, value)| value)
    }

    fn put(&self, task: TaskId, value: T) {
        self.take(task);
        let mut kept = self.0.lock().expect("no holder of this lock panics");
        if kept.len() == MOST_KEPT {
            kept.pop_front();
        }
        kept.push_back(((task.position, task.node), value));
    }
}
