//! Testing the versions of a problem on all threads, the easy ones first.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Mutex, MutexGuard},
    thread,
};

use deepmate_board::{Board, Move, Rules};
use deepmate_formats::{notation::Pieces, write::solution::soundness};
use deepmate_model::{
    Control, Goal, Problem, Test,
    analysis::{Analysis, Attack, Duals, Soundness},
    hint::Hint,
    repair::{Version, versions},
};
use deepmate_search::Solver;

use super::found::{Repair, Repairs};
use crate::{
    error::{Error, Result},
    monitor::Monitor,
    threads::{caught, no_thread, search_thread},
};

/// A version that takes more nodes waits until the others have had theirs, and then gets more.
const FIRST_BUDGET: u64 = 20_000_000;
const BUDGET_GROWTH: u64 = 8;

pub(super) struct RepairSearch<'a> {
    solver: &'a Solver,
    /// With the author's line as its hint.
    original: Problem,
    monitor: &'a Monitor<'a>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    repairs: Repairs,
    /// The versions that nobody works on, each with its next budget.
    waiting: VecDeque<(Version, u64)>,
    /// How many versions are undecided, by their count of men.
    open: BTreeMap<usize, usize>,
}

/// What a version must keep and what it must mend.
struct Aim {
    /// One of these must work.
    lines: Vec<Vec<Move>>,
    keys: Vec<Move>,
    /// Of an original that is sound.
    duals: Option<Duals>,
}

impl<'a> RepairSearch<'a> {
    pub fn new(solver: &'a Solver, asked: &Problem, monitor: &'a Monitor<'a>) -> Result<Self> {
        let (position, line) = (*asked.game.position(), asked.authors_line());
        let is_mate = Hint { lines: vec![line.into()] }.winner(&position) == Some(asked.mover());
        let (length, illegal) =
            (line.len().div_ceil(2), asked.solution.iter().find_map(|it| it.illegal.as_ref()));
        let is_lost = asked.stated.is_some_and(|stated| stated.is_lost);
        let cause = match asked.limit.or(u16::try_from(length).ok().filter(|_| is_mate)) {
            _ if asked.stipulation.is_some() || is_lost || position.board() != Board::Standard => {
                "a repair is for a direct mate on the 8x8 board, with the attacker to move".into()
            }
            _ if illegal.is_some() => {
                let (place, word) = (asked.solution_moves().len() + 1, illegal.map_or("", |it| it));
                format!("half-move {place} of the solution, {word:?}, is not a legal move")
            }
            None => "a repair needs the number of moves, or a solution that ends in mate".into(),
            Some(limit) if length > limit.into() => {
                format!("the solution has {length} moves, and the problem {limit}")
            }
            limit => {
                let test = Test {
                    intended: asked.test.intended,
                    has_tree: true,
                    refutations: 0,
                    set_play: false,
                    ..Test::default()
                };
                let bare = Problem::new(position, Rules::Problem);
                let original =
                    Problem { limit, goal: Goal::AllKeys, test, hint: hint_of(line), ..bare };
                return Ok(RepairSearch { solver, original, monitor, state: Mutex::default() });
            }
        };
        Err(Error::bad_input(cause).at(asked.source.line))
    }

    pub fn so_far(&self) -> Repairs {
        self.state().repairs.clone()
    }

    /// The caller's thread is one of the `threads`.
    pub fn run(&self, threads: usize) -> Result<()> {
        let Some(answer) = self.solver.test(&self.original, threads, self.monitor) else {
            return Ok(());
        };
        let test =
            answer.analysis.ok_or_else(|| Error::bad_input("the game is over in the diagram"))?;
        if let Some(aim) = self.aim(&test)? {
            self.list_versions(&aim);
            let work = || caught(|| self.work(&aim)).inspect_err(|_| self.monitor.stop());
            thread::scope(|scope| {
                let spawn = |_| search_thread().spawn_scoped(scope, work).map_err(no_thread);
                let helpers: Result<Vec<_>> = (1..threads).map(spawn).collect();
                let helpers = helpers.inspect_err(|_| self.monitor.stop())?;
                work()?;
                helpers.into_iter().try_for_each(|it| it.join().expect("its panics are caught"))
            })?;
        }
        let State { repairs, open, .. } = &mut *self.state();
        (repairs.complete, repairs.settled) = (open.is_empty(), repairs.found.len());
        Ok(())
    }

    /// `None` if there is nothing to mend.
    fn aim(&self, test: &Analysis) -> Result<Option<Aim>> {
        self.state().repairs.verdict = Some(soundness(test, Pieces::N));
        let is_sound = test.soundness() == Soundness::Sound && test.departure().is_none();
        let duals = is_sound.then(|| test.duals_apart());
        let mut lines = self.original.hint.lines.clone();
        let within = self.original.horizon();
        let is_candidate = |key: &&Attack| key.length() == within && test.authors_line.is_empty();
        for key in test.keys.iter().filter(is_candidate) {
            key.main_line(lines.push_mut(Vec::new()));
        }
        if lines.is_empty() {
            let cause = format!(
                "no key mates in exactly {within}, so a repair needs the author's solution"
            );
            return Err(Error::bad_input(cause));
        }
        let keys = test.keys.iter().map(|key| key.m).collect();
        Ok((duals != Some(Duals::default())).then_some(Aim { lines, keys, duals }))
    }

    fn list_versions(&self, aim: &Aim) {
        let mut all = versions(self.original.game.position());
        all.retain(|version| aim.lines.iter().any(|line| version.carry(line).is_some()));
        let State { repairs, waiting, open } = &mut *self.state();
        repairs.versions = all.len();
        for version in all {
            *open.entry(version.position.occupied().count()).or_default() += 1;
            waiting.push_back((version, FIRST_BUDGET));
        }
    }

    fn work(&self, aim: &Aim) {
        let next = || (!self.monitor.should_stop(0)).then(|| self.state().waiting.pop_front())?;
        while let Some((version, budget)) = next() {
            let outcome = self.test(version, aim, &self.monitor.capped(budget));
            let State { repairs, waiting, open } = &mut *self.state();
            let Some(repair) = outcome else {
                if self.monitor.limits.nodes.is_none_or(|most| budget < most) {
                    waiting.push_back((version, budget.saturating_mul(BUDGET_GROWTH)));
                }
                continue;
            };
            open.entry(version.position.occupied().count()).and_modify(|count| *count -= 1);
            open.retain(|_, count| *count > 0);
            repairs.tested += 1;
            repairs.found.extend(repair);
            repairs.found.sort_by(|a, b| a.rank().cmp(&b.rank()));
            let fewest_open = open.keys().next().copied().unwrap_or(usize::MAX);
            repairs.settled = repairs.found.partition_point(|repair| repair.men < fewest_open);
        }
    }

    /// The outer `None` if stopped, and the inner one if the version is no repair.
    fn test(&self, version: Version, aim: &Aim, control: &dyn Control) -> Option<Option<Repair>> {
        let suspects =
            Vec::from_iter(aim.keys.iter().filter_map(|&key| version.carry(&[key])).flatten());
        for line in aim.lines.iter().filter_map(|line| version.carry(line)) {
            let (game, hint) = (version.position.into(), hint_of(&line));
            let problem = Problem { game, hint, ..self.original.clone() };
            if !self.solver.is_worth_testing(&problem, &suspects, control)? {
                continue;
            }
            self.solver.age();
            let Some(test) = self.solver.test(&problem, 1, control)?.analysis else { continue };
            let is_better = aim.duals.is_none_or(|duals| test.duals_apart() < duals);
            if test.soundness() == Soundness::Sound && test.departure().is_none() && is_better {
                return Some(Some(Repair::new(version, &test)));
            }
        }
        Some(None)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder of this lock panics")
    }
}

fn hint_of(line: &[Move]) -> Hint {
    Hint { lines: Vec::from_iter((!line.is_empty()).then(|| line.to_vec())) }
}
