//! A search that can go on later: the costliest table entries, the root's bound, the best mate's
//! proof and the tree of a moremover's test, saved while it runs.

#[cfg(feature = "cluster")]
mod cluster;
mod earlier;
mod file;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use deepmate_board::Key;
use deepmate_formats::write::pace::Pace;
use deepmate_model::{
    self as model, Bound, Contradiction, NEVER, SOLVER_VERSION, Verdict, analysis::Analysis,
};
use deepmate_proto::{
    answer::{answer_from, answer_to, history_from, history_to, load_from, load_to},
    bounds::{bounds_from, bounds_to},
    examples::{examples_from, examples_to},
    pb,
    problem::{problem_from, problem_to},
    reports::{strategy_from, strategy_to},
};

use self::file::Contents;
use crate::{
    answer::{Answer, Progress},
    error::{Error, Result},
    limits::Limits,
    monitor::Monitor,
    problem::Problem,
    solver::Solver,
    threads::{on_own_stack, on_own_thread},
};

type Cause = Box<dyn std::error::Error>;

/// About 24 MB in the file.
const MOST_BOUNDS: usize = 1 << 20;

/// Saves come this soon after a better answer, and this seldom without one...
const NEWS_PAUSE: Duration = Duration::from_millis(250);
const IDLE_PAUSE: Duration = Duration::from_secs(5);
/// ...but take no more than this part of the time.
const SAVES_SHARE: u32 = 20;
/// A proof that takes longer to read is left out. Most of it is among the table entries.
const PROOF_TIME: Duration = Duration::from_secs(3);

/// The search for one direct mate, as bytes that the caller keeps. A later search goes on from them.
pub struct Checkpoint<'a> {
    solver: &'a Solver,
    problem: Problem,
    contents: Contents,
    bounds: HashMap<Key, Bound>,
    /// The length of the mate whose proof is saved, or has been tried.
    mate: u16,
    /// What the earlier runs have proven of this problem. No answer says less.
    known: Option<model::Answer>,
    /// How far they have tested it.
    test: Option<Arc<Analysis>>,
    pace: Pace,
    /// What the earlier runs took. `None` if there were none, or their bounds cannot be trusted
    /// since they are of another solver version.
    pub earlier: Option<Duration>,
}

impl<'a> Checkpoint<'a> {
    /// Every checkpoint starts with this.
    pub const MARK: &'static str = file::MAGIC;

    /// Gives the solver what was `saved` of the problem, which is empty for a new search.
    pub fn new(solver: &'a Solver, problem: &Problem, saved: &[u8]) -> Result<Checkpoint<'a>> {
        let asked = problem.asked();
        if asked.stipulation.is_some() {
            return Err(Error::bad_input("a checkpoint is for a direct mate"));
        }
        let bare = model::Problem::new(asked.game.clone(), asked.rules);
        let mut checkpoint = Checkpoint {
            solver,
            problem: problem.clone(),
            contents: Contents::new(&bare),
            bounds: HashMap::new(),
            mate: NEVER,
            known: None,
            test: None,
            pace: Pace::new(asked.limit, Default::default(), Duration::ZERO),
            earlier: None,
        };
        if !saved.is_empty() {
            on_own_stack(|| checkpoint.load(&bare, saved))?.map_err(Error::bad_input)?;
        }
        Ok(checkpoint)
    }

    fn load(&mut self, bare: &model::Problem, saved: &[u8]) -> Result<(), Cause> {
        let mut saved = file::read(saved)?;
        let theirs = problem_from(&saved.problem.clone().unwrap_or_default())?;
        if theirs.root(theirs.mover()).key() != bare.root(bare.mover()).key() {
            let (fen, rules) = (theirs.game.fen(), theirs.rules);
            return Err(format!("it is of {fen} under {rules} rules").into());
        } else if saved.solver_version != SOLVER_VERSION {
            return Ok(());
        }
        let bounds = bounds_from(&saved.bounds.take().unwrap_or_default())?;
        let strategy = strategy_from(&saved.proof.clone().unwrap_or_default())?;
        let (root, at_least) =
            (bare.root(bare.mover() ^ saved.is_mated), saved.at_least.try_into()?);
        self.solver.search.mates.restore(&bounds, &root, at_least, &strategy)?;
        // A later run tries other restarts than the last.
        let examples = examples_from(&saved.examples, root.position.board());
        self.solver.search.mates.add_examples(&root, saved.elapsed_us as usize, examples);
        self.bounds = bounds.into_iter().map(|bound| (bound.key, bound)).collect();
        let earlier = *self.earlier.insert(Duration::from_micros(saved.elapsed_us));
        self.pace = Pace::new(self.problem.limit(), history_from(&saved.history)?, earlier)
            .after(load_from(saved.load));
        let mate = saved.mate.as_ref().map(|mate| answer_from(bare, mate)).transpose()?;
        let lines =
            mate.map(|mate| mate.pv).into_iter().chain(earlier::longest_line(&root, &strategy));
        let line = lines.min_by_key(Vec::len).unwrap_or_default();
        self.mate = if line.is_empty() { NEVER } else { line.len().div_ceil(2) as u16 };
        self.known = earlier::answer(self.problem.asked(), saved.is_mated, at_least, line);
        let test = saved.test.as_ref().filter(|_| saved.tested == Some(self.tested()));
        let test = test.map(|test| answer_from(self.problem.asked(), test)).transpose()?;
        self.test = test.and_then(|answer| answer.analysis);
        self.contents = saved;
        Ok(())
    }

    /// A tree holds for one limit, one author's line and one set of options.
    fn tested(&self) -> pb::Problem {
        let asked = self.problem.asked().clone();
        problem_to(&model::Problem { source: Default::default(), is_strict: false, ..asked })
    }

    /// Like [`Solver::solve_with_progress`]. `save` gets the whole checkpoint soon after each better
    /// answer, every few seconds otherwise, and at the end.
    pub fn solve(
        mut self,
        limits: &Limits,
        mut save: impl FnMut(&[u8]),
        mut progress: impl FnMut(&Progress),
    ) -> Result<Answer> {
        let (search, problem) = (&self.solver.search, self.problem.clone());
        let (asked, known, test) = (problem.asked(), self.known.take(), self.test.take());
        let monitor = Monitor::observed(limits, asked.source.time);
        let completed = |new| match &known {
            Some(old) => earlier::merged(asked, old, new),
            None => new,
        };
        let solve = || {
            let is_final = known.clone().filter(|known| earlier::is_final(asked, known));
            let answer = is_final.unwrap_or_else(|| completed(search.mates.solve(asked, &monitor)));
            let analysis = test.filter(|_| answer.begins_backward_test(asked));
            model::Answer { analysis, ..answer }
        };
        let work = || search.answer(&problem, search.find(asked, &monitor, solve), &monitor);
        let (mut saved_at, mut took, mut saved) = (Instant::now(), Duration::ZERO, None);
        let tick = || {
            let mut best = monitor.best().map(completed).or(known.clone());
            progress(&monitor.progress(&problem, best.clone(), &mut self.pace));
            self.gather();
            let interval = best.as_ref().map(|best| best.interval);
            let pause = if interval == saved { IDLE_PAUSE } else { NEWS_PAUSE };
            if saved_at.elapsed() >= pause.max(took * SAVES_SHARE) {
                let start = Instant::now();
                best.iter_mut().for_each(|best| best.add_test_time(monitor.elapsed()));
                if let Ok(bytes) = on_own_stack(|| self.bytes(best.as_ref(), monitor.elapsed())) {
                    save(&bytes);
                }
                (saved_at, took, saved) = (Instant::now(), start.elapsed(), interval);
            }
        };
        let answer = on_own_thread(&monitor, work, tick)?;
        self.gather();
        self.pace.update(answer.nodes, answer.elapsed, Some(answer.found.interval));
        save(&on_own_stack(|| self.bytes(Some(&answer.found), monitor.elapsed()))?);
        Ok(answer)
    }

    /// The checkpoint as it stands before the search.
    pub fn to_bytes(&mut self) -> Vec<u8> {
        self.bytes(None, Duration::ZERO)
    }

    /// Takes in the solver's new entries.
    fn gather(&mut self) {
        self.add(self.solver.search.mates.take_costly_bounds())
            .expect("one solver agrees with itself");
    }

    fn add(&mut self, bounds: Vec<Bound>) -> Result<(), Contradiction> {
        for new in bounds {
            let old = self.bounds.entry(new.key).or_insert(new);
            let best =
                if old.interval.at_most < new.interval.at_most { old.best } else { new.best };
            let interval = old.interval.merge(new.interval)?;
            *old = Bound { interval, best, work: old.work.max(new.work), ..new };
        }
        if self.bounds.len() > MOST_BOUNDS {
            let mut all: Vec<_> = self.bounds.drain().collect();
            all.sort_unstable_by_key(|(_, bound)| std::cmp::Reverse(bound.work));
            self.bounds.extend(all.into_iter().take(MOST_BOUNDS / 2));
        }
        Ok(())
    }

    fn bytes(&mut self, best: Option<&model::Answer>, elapsed: Duration) -> Vec<u8> {
        best.into_iter().for_each(|best| self.take_answer(best));
        let asked = self.problem.asked();
        let examples =
            self.solver.search.mates.examples(&asked.root(asked.mover() ^ self.contents.is_mated));
        if !examples.is_empty() {
            self.contents.examples = examples_to(&examples);
        }
        file::write(&Contents {
            bounds: Some(bounds_to(&Vec::from_iter(self.bounds.values().copied()))),
            history: history_to(self.pace.history()),
            load: load_to(self.pace.load()),
            elapsed_us: (self.earlier.unwrap_or_default() + elapsed).as_micros() as u64,
            ..self.contents.clone()
        })
    }

    fn take_answer(&mut self, answer: &model::Answer) {
        let (asked, is_mated) = (self.problem.asked(), answer.verdict == Verdict::Mated);
        let is_whole = asked.first_moves.is_empty();
        if is_mated && is_whole && !std::mem::replace(&mut self.contents.is_mated, true) {
            (self.contents.at_least, self.contents.proof, self.contents.mate) = Default::default();
        }
        if is_mated != self.contents.is_mated || is_mated && !is_whole {
            return;
        }
        if answer.analysis.is_some() && answer.begins_backward_test(asked) {
            self.contents.test = Some(answer_to(asked, answer));
            self.contents.tested = Some(self.tested());
        }
        if is_whole {
            self.contents.at_least = self.contents.at_least.max(answer.interval.at_least.into());
        }
        let is_best = self.contents.mate.as_ref().is_none_or(|old| answer.pv.len() <= old.pv.len());
        if is_whole && is_best && answer.mate().is_some() {
            let bare = model::Answer::bare(answer.verdict, answer.interval);
            let mate = model::Answer { pv: answer.pv.clone(), ..bare };
            self.contents.mate = Some(answer_to(asked, &mate));
        }
        if let Some(mate) = answer.mate().filter(|&mate| mate < self.mate) {
            self.mate = mate;
            let limits = Limits::none().time(PROOF_TIME);
            let monitor = Monitor::new(&limits, None, None);
            if let Some(strategy) = self.solver.search.mates.strategy_of(asked, answer, &monitor) {
                self.contents.proof = Some(strategy_to(&strategy));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_guide_has_learned_from_reaches_the_next_run() {
        let problem = Problem::new("r3k3/1pp5/8/8/8/8/1PPQ4/4K1N1 w - -").unwrap();
        let new_solver = || Solver::builder().threads(1).hash_mb(64).build().unwrap();
        let (first, second, mut saved) = (new_solver(), new_solver(), Vec::new());
        let checkpoint = Checkpoint::new(&first, &problem, &[]).unwrap();
        checkpoint
            .solve(&Limits::none().nodes(5_000_000), |bytes| saved = bytes.to_vec(), |_| {})
            .unwrap();
        Checkpoint::new(&second, &problem, &saved).unwrap();
        let root = problem.asked().root(problem.asked().mover());
        let [before, after] = [first, second].map(|solver| solver.search.mates.examples(&root));
        assert!(after.len() > 100 && after.len() > before.len() * 9 / 10, "{}", after.len());
        assert_eq!(after.last(), before.last());
    }
}
