//! The solver: its memory, and all that it can be asked.

use std::{
    panic::{RefUnwindSafe, UnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use deepmate_board::{Key, Move};
use deepmate_endgames::Tables;
use deepmate_model::{
    Answer, Bound, Contradiction, Distance, Interval, Node, Outcome, Problem, Strategy, Task,
    example::Example,
    refutation::{Defences, Refutations, RuledOut, Unrefuted},
};

use crate::{
    control::{Control, Unlimited},
    driver::{
        context::Context,
        distance::DistanceSearch,
        resources::{MAX_THREADS, Resources},
        resumable::{ResumableSearch, Turn, TurnOutcome},
    },
    guide::weights::{Purpose, Weights},
    moremover::UntilMate,
    prover::FirstOrder,
    tables::{endgames::Endgames, memory::HashError},
};

/// The test of a problem this long outgrows the small tables, which would lose the proof of its mate.
const LONG_TEST: Distance = 8;

/// Tables that outlive each question, and the threads to search with. Any number of callers may
/// ask one solver at once. With one thread and one caller, the same questions take the same nodes.
pub struct Solver {
    pub(crate) resources: Resources,
    /// Whether the table holds the next problem's own entries, which must not age.
    is_restored: AtomicBool,
}

// Its tables are atomic or behind locks that poison, and a panic leaves only true bounds in them.
impl UnwindSafe for Solver {}
impl RefUnwindSafe for Solver {}

impl Solver {
    pub fn new(hash_mb: usize, threads: usize) -> Result<Solver, HashError> {
        Ok(Solver { resources: Resources::new(hash_mb, threads)?, is_restored: false.into() })
    }

    /// It probes these endgame tables, and builds those of up to four men that a search earns.
    pub fn with_endgames(
        hash_mb: usize,
        threads: usize,
        tables: Option<Arc<Tables>>,
    ) -> Result<Solver, HashError> {
        let mut solver = Solver::new(hash_mb, threads)?;
        solver.resources.endgames = tables.map(Endgames::new);
        Ok(solver)
    }

    pub fn endgames(&self) -> Option<&Tables> {
        self.resources.endgames.as_ref().map(|endgames| &*endgames.tables)
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        self.resources.clear();
    }

    /// Forgets everything, and pays now for the pages that a search would touch first.
    pub fn warm_up(&mut self) {
        self.resources.grow();
        self.clear();
    }

    /// Pays now for the pages of the large tables. It forgets nothing, and searches may run meanwhile.
    pub fn map_pages(&self) {
        self.resources.grow();
        self.resources.tables().intervals.map_pages();
        self.resources.tables().proof_numbers.map_pages();
    }

    /// Lets what is stored give way to a new job. [`Solver::solve`] does this itself.
    pub fn age(&self) {
        self.resources.tables().intervals.age();
        self.resources.learners.forget_idle();
    }

    /// Answers a direct mate, looking at both sides. When stopped, it returns the best answer so far.
    /// Once a moremover has its mate, the rest may be left to its test in [`Solver::conclude`].
    pub fn solve(&self, problem: &Problem, control: &dyn Control) -> Answer {
        if !self.is_restored.swap(false, Relaxed) {
            self.age();
        }
        if !problem.is_tested_backwards() {
            return self.solve_without_ageing(problem, control);
        } else if problem.horizon() >= LONG_TEST {
            self.resources.grow();
        }
        self.solve_without_ageing(problem, &UntilMate::new(problem, control))
    }

    /// For an easy problem beside a long one, whose entries should not give way to it.
    pub fn solve_without_ageing(&self, problem: &Problem, control: &dyn Control) -> Answer {
        let mut context = Context::new(&self.resources, control);
        if !problem.has_long_solution() {
            context.expected = problem.solution_moves();
        }
        let (answer, hint) = context.solve(problem, &problem.whole_hint());
        Answer { hint: hint.filter(|_| answer.mate().is_none()), ..answer }
    }

    /// Works on a task until it is decided, the finder gives up, or the control stops it.
    /// If the control's depth cap falls below the task's depth, the cap is decided instead.
    pub fn run(&self, task: &Task, control: &dyn Control) -> Outcome {
        Context::new(&self.resources, control).run(task)
    }

    /// The same for a task of a long proof. The prover learns from all tasks with the key of that `root`.
    pub fn run_learning(&self, task: &Task, root: Key, control: &dyn Control) -> Outcome {
        let mut context = Context::new(&self.resources, control);
        context.join_long_proof(root, &task.node);
        context.run(task)
    }

    /// The prover's examples for a long proof that are new since the last call, for other machines.
    pub fn take_new_trials(&self, root: Key) -> Vec<Arc<Example>> {
        let learner = self.resources.learners.find(root);
        learner.map_or_else(Vec::new, |learner| learner.refutations.take_new_examples(1))
    }

    /// Has the prover learn from those of other machines. The `node` is one of the proof's.
    pub fn add_trials(&self, root: Key, node: &Node, examples: Vec<Example>) {
        self.resources.learners.begin(root, node.salt(), 0).refutations.add(examples, false);
    }

    /// The exact distance if it is at most `within`; else an interval that rules that out.
    /// `None` if stopped.
    pub fn distance(
        &self,
        node: &Node,
        within: Distance,
        control: &dyn Control,
    ) -> Option<Interval> {
        self.distance_on(self.resources.threads, node, within, control)
    }

    pub(crate) fn distance_on(
        &self,
        threads: usize,
        node: &Node,
        within: Distance,
        control: &dyn Control,
    ) -> Option<Interval> {
        let mut context = self.resume(node, control);
        context.most_threads = threads.clamp(1, MAX_THREADS);
        let mut search = DistanceSearch::new(node.clone());
        while search.is_open(within) {
            search.advance(&mut context, within).ok()?;
        }
        Some(search.interval)
    }

    /// Goes on with a search for one turn.
    pub fn advance(
        &self,
        search: &mut ResumableSearch,
        turn: Turn,
        control: &dyn Control,
    ) -> TurnOutcome {
        // A turn is part of something large.
        self.resources.grow();
        search.advance(&mut self.resume(search.node(), control), turn)
    }

    /// The main line of the mate that `known` holds, searching again where the table has lost it.
    /// If `known` is exact, both sides play best. If not, the line may prove a shorter mate than
    /// `known.at_most`: its length is the longest defence. `None` if stopped, or if `known` is false.
    pub fn line(&self, node: &Node, known: Interval, control: &dyn Control) -> Option<Vec<Move>> {
        self.resume(node, control).line(node, known).ok()
    }

    /// The attacker's moves of a whole proof of a mate within `within`, searching where the table
    /// has none. `None` if stopped, or if there is no such mate.
    pub fn strategy(
        &self,
        node: &Node,
        within: Distance,
        control: &dyn Control,
    ) -> Option<Strategy> {
        self.resume(node, control).strategy(node, within).ok()
    }

    /// The same for an answer's mate, which begins with the key of its line.
    pub fn strategy_of(
        &self,
        problem: &Problem,
        answer: &Answer,
        control: &dyn Control,
    ) -> Option<Strategy> {
        let (root, mate) = (problem.root(answer.attacker(problem)), answer.mate()?);
        if !root.attacker_to_move() {
            return self.strategy(&root, mate, control);
        }
        let key = *answer.pv.first()?;
        let (mut context, child) = (self.resume(&root, control), root.child(key));
        context.resume(&child);
        let mut strategy = context.strategy(&child, mate - 1).ok()?;
        strategy.insert(root.key(), key, mate);
        Some(strategy)
    }

    /// The defender's strategy that bears a claim out, searching where the table has none.
    pub fn refutations(
        &self,
        claim: RuledOut,
        control: &dyn Control,
    ) -> Result<Refutations, Unrefuted> {
        let (mut context, mut all) = (self.resume(&claim.root, control), Refutations::new(claim));
        context.complete(&mut all).map(|()| all)
    }

    /// A part of such a strategy: the defences of each node in turn.
    pub fn refute<'a>(
        &'a self,
        nodes: &'a [Node],
        within: Distance,
        control: &'a dyn Control,
    ) -> impl Iterator<Item = Result<Defences, Unrefuted>> {
        let mut context = Context::new(&self.resources, control);
        nodes.iter().map(move |node| {
            context.resume(node);
            context.refute(node, within, &|_, _| false)
        })
    }

    /// The costly entries made since the last call, for other machines to [`Solver::learn`].
    pub fn take_costly_bounds(&self) -> Vec<Bound> {
        self.resources.exports.take()
    }

    /// Trusts entries from a solver of the same version.
    pub fn learn(&self, bounds: &[Bound]) -> Result<(), Contradiction> {
        self.resources.grow();
        self.resources.tables().intervals.store_all(bounds)
    }

    /// What the guide is learning from in the search of a root. Empty until that has proved hard.
    pub fn examples(&self, root: &Node) -> Vec<Arc<Example>> {
        self.resources
            .learners
            .find(root.key())
            .map_or_else(Vec::new, |learner| learner.mates.examples())
    }

    /// Some of those that are new since the last call, for the trainer of so many machines.
    pub fn take_new_examples(&self, root: &Node, machines: usize) -> Vec<Arc<Example>> {
        let learner = self.resources.learners.find(root.key());
        learner.map_or_else(Vec::new, |learner| learner.mates.take_new_examples(machines))
    }

    /// How the guide differs from the built-in one, if it was fitted here since the last call.
    pub fn take_new_weights(&self, root: &Node) -> Option<Vec<i16>> {
        let weights = self.resources.learners.find(root.key())?.mates.take_new_weights()?;
        Some(weights.minus(&Weights::built_in(Purpose::Mates)?))
    }

    /// Has the search of a root go on with the guide that another machine has fitted.
    pub fn adopt_weights(&self, root: &Node, changes: &[i16]) {
        if let Some(weights) = Weights::built_in(Purpose::Mates).and_then(|it| it.plus(changes)) {
            self.resources.learners.begin(root.key(), root.salt(), 0).mates.adopt(weights);
        }
    }

    /// Has the search of a root learn from other machines or an earlier run. With another `seed`,
    /// it does not repeat that run's restarts.
    pub fn add_examples(&self, root: &Node, seed: usize, examples: Vec<Example>) {
        if !examples.is_empty() {
            let learner = self.resources.learners.begin(root.key(), root.salt(), seed);
            learner.mates.add(examples, false);
        }
    }

    /// Trusts what an earlier search of the next problem has left: costly entries, and a root's
    /// lower bound and proof.
    pub fn restore(
        &self,
        bounds: &[Bound],
        root: &Node,
        at_least: Distance,
        strategy: &Strategy,
    ) -> Result<(), Contradiction> {
        self.is_restored.store(true, Relaxed);
        self.learn(bounds)?;
        Context::new(&self.resources, &Unlimited).restore(root, at_least, strategy)
    }

    /// What the table and the position itself say of a mate within `depth`, without a search.
    pub fn lookup(&self, node: &Node, depth: Distance) -> Interval {
        self.resources.entry(node, depth).interval
    }

    /// The moves of a defender's node, the most promising first, without a search.
    pub fn defences(&self, node: &Node, depth: Distance) -> Vec<Move> {
        let (settings, position) = (&self.resources.settings, &node.position);
        position.board().dispatch(FirstOrder { settings, position, depth })
    }

    fn resume<'a>(&'a self, node: &Node, control: &'a dyn Control) -> Context<'a> {
        let mut context = Context::new(&self.resources, control);
        context.resume(node);
        context
    }
}
