//! `--checkpoint`: the costliest table entries, the root's bound and the best mate's proof, saved
//! while the search runs.

mod file;

use std::{
    collections::HashMap,
    fs::File,
    path::PathBuf,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use deepmate_board::Key;
use deepmate_model::{
    Answer, Bound, Goal, Interval, NEVER, Problem, SOLVER_VERSION, Strategy, Verdict,
    forecast::{History, Sample},
};
use deepmate_proto::{convert, searches, wire};
use deepmate_search::Solver;

use self::file::Contents;
use crate::{
    BadInput, Limits,
    api::{earlier, monitor::Monitor, threads::search_thread},
    disk,
    report::tell,
};

/// About 24 MB in the file.
const MOST_BOUNDS: usize = 1 << 20;
const GATHER_EVERY: Duration = Duration::from_millis(50);
/// Saves come this soon after a better answer, and this seldom without one...
const NEWS_PAUSE: Duration = Duration::from_millis(250);
const IDLE_PAUSE: Duration = Duration::from_secs(5);
/// ...but take no more than this part of the time.
const SAVES_SHARE: u32 = 20;
/// A proof that takes longer to read is left out. Most of it is among the table entries.
const PROOF_TIME: Duration = Duration::from_secs(3);

pub struct Checkpoint {
    path: PathBuf,
    /// Holds the lock.
    file: File,
    problem: Problem,
    contents: Contents,
    bounds: HashMap<Key, Bound>,
    /// The length of the mate whose proof is saved, or has been tried.
    mate: u16,
    /// What the earlier runs have proven of this problem.
    pub known: Option<Answer>,
    pub history: History,
    /// Of the earlier runs.
    pub elapsed: Duration,
}

impl Checkpoint {
    /// Gives the solver what the file holds. A new file is written at once, so that a bad path
    /// shows before the search.
    pub fn open(path: PathBuf, problem: &Problem, solver: &Solver) -> Result<Checkpoint> {
        let name = path.display().to_string();
        let unusable = || BadInput(format!("cannot use the checkpoint {name}"));
        let bare = Problem { limit: None, goal: Goal::Shortest, ..problem.clone() };
        let contents = Contents {
            solver_version: SOLVER_VERSION,
            problem: Some(convert::problem_to(&bare)),
            ..Contents::default()
        };
        let file = disk::open_locked(&path).with_context(unusable)?;
        let (bounds, known, history, elapsed) = Default::default();
        let problem = problem.clone();
        let mut checkpoint = Checkpoint {
            path,
            file,
            problem,
            contents,
            bounds,
            mate: NEVER,
            known,
            history,
            elapsed,
        };
        checkpoint.load(solver).with_context(unusable)?;
        Ok(checkpoint)
    }

    fn load(&mut self, solver: &Solver) -> Result<()> {
        let Some(mut saved) = file::read(&self.file)? else {
            self.file = file::write(&self.path, &self.contents)?;
            return Ok(());
        };
        let theirs = convert::problem_from(&saved.problem.clone().unwrap_or_default())?;
        let name = |problem: &Problem| problem.root(problem.mover()).key();
        let (fen, rules) = (theirs.game.fen(), theirs.rules);
        ensure!(name(&theirs) == name(&self.problem), "it is of {fen} under {rules} rules");
        if saved.solver_version != SOLVER_VERSION {
            tell(
                "warning: the checkpoint is of another solver version, so the search starts again",
            );
            return Ok(());
        }
        let bounds = wire::bounds_from(&saved.bounds.take().unwrap_or_default())?;
        let strategy = wire::strategy_from(&saved.proof.clone().unwrap_or_default())?;
        let root = self.problem.root(self.problem.mover() ^ saved.is_mated);
        solver.restore(&bounds, &root, saved.at_least.try_into()?, &strategy)?;
        self.bounds = bounds.into_iter().map(|bound| (bound.key, bound)).collect();
        self.history = searches::history_from(&saved.history)?;
        self.elapsed = Duration::from_micros(saved.elapsed_us);
        let (path, seconds) = (self.path.display(), self.elapsed.as_secs_f64());
        tell(format_args!("Going on from {path}, after {seconds:.1} s of search."));
        let bare = Problem { limit: None, first_moves: Vec::new(), ..self.problem.clone() };
        let mate = saved.mate.as_ref().map(|mate| convert::answer_from(&bare, mate)).transpose()?;
        let lines =
            mate.map(|mate| mate.pv).into_iter().chain(earlier::longest_line(&root, &strategy));
        let line = lines.min_by_key(Vec::len).unwrap_or_default();
        self.mate = if line.is_empty() { NEVER } else { line.len().div_ceil(2) as u16 };
        self.known =
            earlier::answer(&self.problem, saved.is_mated, saved.at_least.try_into()?, line);
        self.contents = saved;
        Ok(())
    }

    /// Saves while `work` runs, and after it. Its outcome stands whether or not that fails.
    pub fn during<T>(
        mut self,
        solver: &Solver,
        monitor: &Monitor,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Result<()>)> {
        let (running, has_ended) = mpsc::channel::<()>();
        let keep = move || {
            let (mut saved_at, mut took, mut saved) = (Instant::now(), Duration::ZERO, None);
            let mut has_warned = false;
            while has_ended.recv_timeout(GATHER_EVERY) == Err(RecvTimeoutError::Timeout) {
                let best = self.gather(solver, monitor);
                let interval = best.as_ref().map(|best| best.interval);
                let pause = if interval == saved { IDLE_PAUSE } else { NEWS_PAUSE };
                if saved_at.elapsed() >= pause.max(took * SAVES_SHARE) {
                    let start = Instant::now();
                    if let Err(error) = self.save(solver, best, monitor.elapsed())
                        && !std::mem::replace(&mut has_warned, true)
                    {
                        tell(format_args!("warning: {error:#}"));
                    }
                    (saved_at, took, saved) = (Instant::now(), start.elapsed(), interval);
                }
            }
            let best = self.gather(solver, monitor);
            self.save(solver, best, monitor.elapsed())
        };
        thread::scope(|scope| {
            let keeper =
                search_thread().spawn_scoped(scope, keep).context("cannot start a thread")?;
            let outcome = work();
            drop(running);
            Ok((outcome, keeper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
        })
    }

    /// Takes in the solver's new entries, and returns the best answer so far.
    fn gather(&mut self, solver: &Solver, monitor: &Monitor) -> Option<Answer> {
        for new in solver.take_costly_bounds() {
            let old = self.bounds.entry(new.key).or_insert(new);
            let best =
                if old.interval.at_most < new.interval.at_most { old.best } else { new.best };
            let interval = old.interval.merge(new.interval).expect("one solver agrees with itself");
            *old = Bound { interval, best, work: old.work.max(new.work), ..new };
        }
        if self.bounds.len() > MOST_BOUNDS {
            let mut all: Vec<_> = self.bounds.drain().collect();
            all.sort_unstable_by_key(|(_, bound)| std::cmp::Reverse(bound.work));
            self.bounds.extend(all.into_iter().take(MOST_BOUNDS / 2));
        }
        let (best, nodes) = monitor.so_far();
        // A run begins below the bounds that it is about to find in the table.
        let last = self.history.samples().last().map_or(Interval::UNKNOWN, |last| last.interval);
        if let Some(&Answer { interval, .. }) = best.as_ref()
            && last.merge(interval) == Ok(interval)
        {
            self.history.record(Sample {
                elapsed: self.elapsed + monitor.elapsed(),
                nodes,
                interval,
            });
        }
        best
    }

    fn save(&mut self, solver: &Solver, best: Option<Answer>, elapsed: Duration) -> Result<()> {
        if let Some(best) = best {
            self.take_answer(solver, &best);
        }
        let bounds: Vec<_> = self.bounds.values().copied().collect();
        let contents = Contents {
            bounds: Some(wire::bounds_to(&bounds)),
            history: searches::history_to(&self.history),
            elapsed_us: (self.elapsed + elapsed).as_micros() as u64,
            ..self.contents.clone()
        };
        self.file = file::write(&self.path, &contents)
            .with_context(|| format!("cannot write the checkpoint {}", self.path.display()))?;
        Ok(())
    }

    fn take_answer(&mut self, solver: &Solver, answer: &Answer) {
        let (is_mated, is_whole) =
            (answer.verdict == Verdict::Mated, self.problem.first_moves.is_empty());
        if is_mated && is_whole && !std::mem::replace(&mut self.contents.is_mated, true) {
            (self.contents.at_least, self.contents.proof, self.contents.mate) = Default::default();
        }
        if is_mated != self.contents.is_mated || is_mated && !is_whole {
            return;
        }
        if is_whole {
            self.contents.at_least = self.contents.at_least.max(answer.interval.at_least.into());
        }
        let is_best = self.contents.mate.as_ref().is_none_or(|old| answer.pv.len() <= old.pv.len());
        if is_whole && is_best && answer.mate().is_some() {
            self.contents.mate = Some(convert::answer_to(&self.problem, answer));
        }
        if let Some(mate) = answer.mate().filter(|&mate| mate < self.mate) {
            self.mate = mate;
            if let Some(strategy) = self.strategy(solver, answer, mate) {
                self.contents.proof = Some(wire::strategy_to(&strategy));
            }
        }
    }

    fn strategy(&self, solver: &Solver, answer: &Answer, mate: u16) -> Option<Strategy> {
        let limits = Limits::none().time(PROOF_TIME);
        let root = self.problem.root(self.problem.mover() ^ self.contents.is_mated);
        if self.contents.is_mated {
            return solver.strategy(&root, mate, &Monitor::new(&limits));
        }
        let key = *answer.pv.first()?;
        let mut strategy = solver.strategy(&root.child(key), mate - 1, &Monitor::new(&limits))?;
        strategy.insert(root.key(), key, mate);
        Some(strategy)
    }
}
