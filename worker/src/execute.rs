//! Doing one task.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use deepmate_board::Move;
use deepmate_model::{
    Answer, Control, Distance, Interval, Method, Node, Outcome, Problem, Task,
    effort::{RootPart, next_depth},
    hint::Hint,
    prefer_parry,
    refutation::Unrefuted,
};
use deepmate_scheduler::{
    Assignment, ChildBound, Learned, MOST_PROOF_STEPS, Searched, TaskResult, Work,
};
use deepmate_search::{ResumableSearch, Solver, Turn, TurnOutcome};

use crate::learned;

/// A proof is read with about one poll a step, so this many show that it is too large.
const MOST_PROOF_POLLS: u64 = 2 * MOST_PROOF_STEPS as u64;
/// The same for a first try, whose proof the coordinator checks at once.
const MOST_FIRST_TRY_POLLS: u64 = 4000;

/// A task runs until it is done, its budget is spent or the control stops it. The control sees the
/// nodes of the whole task.
pub(crate) struct Run<'a> {
    pub solver: &'a Solver,
    pub task: &'a Assignment,
    pub control: &'a dyn Control,
    pub nodes: u64,
}

/// The control of one call to the solver.
struct Meter<'a> {
    outer: &'a dyn Control,
    earlier: u64,
    budget: u64,
    most_polls: u64,
    polls: AtomicU64,
    nodes: AtomicU64,
    has_stopped: AtomicBool,
}

impl Control for Meter<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.nodes.fetch_max(nodes, Relaxed);
        let is_due = self.has_stopped.load(Relaxed)
            || self.outer.should_stop(self.earlier + nodes)
            || self.earlier + nodes >= self.budget
            || self.polls.fetch_add(1, Relaxed) >= self.most_polls;
        if is_due {
            self.has_stopped.store(true, Relaxed);
        }
        is_due
    }

    fn depth_cap(&self) -> Distance {
        if self.budget == u64::MAX { deepmate_model::MAX_MATE } else { self.outer.depth_cap() }
    }
}

impl<'a> Run<'a> {
    fn meter(&self, budget: u64, most_polls: u64) -> Meter<'a> {
        let (outer, earlier) = (self.control, self.nodes);
        let (polls, nodes, has_stopped) = Default::default();
        Meter { outer, earlier, budget, most_polls, polls, nodes, has_stopped }
    }

    fn search(&mut self, node: &Node, depth: Distance, budget: u64) -> Outcome {
        let task = Task { node: node.clone(), depth, method: Method::Prove };
        let meter = self.meter(budget.min(u64::MAX - 1), u64::MAX);
        let outcome = match &self.task.work {
            Work::Prove { long_proof: Some(proof), .. } => {
                self.solver.run_learning(&task, proof.root, &meter)
            }
            _ => self.solver.run(&task, &meter),
        };
        self.nodes += outcome.nodes;
        outcome
    }

    /// Deepens from what is known to the task's depth, and on towards its reach while that is cheap.
    pub fn prove(&mut self, node: &Node, known: Interval, deepening: u64) -> Searched {
        let Assignment { budget, id, .. } = self.task;
        let mut depth = known.at_least.min(id.depth);
        // The table need not hold what the earlier depths showed.
        let (mut interval, mut best) = (Interval::UNKNOWN, None);
        loop {
            if depth < id.depth {
                depth = next_depth(depth, self.control.depth_cap());
            }
            let outcome = self.search(node, depth, *budget);
            interval = interval.merge(outcome.interval).expect("one solver agrees with itself");
            best = outcome.best.or(best);
            let next = interval.at_least;
            let is_wanted = next <= id.depth || self.nodes < deepening;
            let goes_on = next > depth && next <= self.control.depth_cap() && is_wanted;
            if !goes_on || self.nodes >= *budget || self.control.should_stop(self.nodes) {
                let known = Interval { at_least: next.max(known.at_least), ..interval };
                let (children, depth_nodes) = (self.children(node, known, depth), outcome.nodes);
                return Searched { best, depth, depth_nodes, children, ..Searched::of(interval) };
            }
            depth = next;
        }
    }

    /// What the table says of the moves below the task, as far as the coordinator cannot infer it.
    fn children(&self, node: &Node, known: Interval, depth: Distance) -> Vec<ChildBound> {
        let below = node.depth_below(depth);
        let mut children = self.look_below(node, known, below);
        if node.attacker_to_move() {
            return children;
        }
        // An unfinished defender's node stopped in the middle of its most stubborn defence.
        let open =
            children.iter().filter(|child_bound| child_bound.interval.decides(depth).is_none());
        let stubborn = open.max_by_key(|child_bound| child_bound.interval.at_least).copied();
        if known.decides(depth).is_none()
            && let Some(ChildBound { first, interval, .. }) = stubborn
        {
            let deeper = self.look_below(&node.child(first), interval, depth.saturating_sub(1));
            let from_here = |it: ChildBound| ChildBound { first, second: Some(it.first), ..it };
            children.extend(deeper.into_iter().map(from_here));
        }
        // The order matters when the favourite is mated, at a later depth.
        let listed = |first| {
            let news =
                children.iter().filter(move |child_bound| child_bound.first == first).copied();
            let nothing = ChildBound::of(first, Interval::UNKNOWN);
            news.clone().chain(news.clone().next().is_none().then_some(nothing))
        };
        self.solver.defences(node, depth + 1).into_iter().flat_map(listed).collect()
    }

    fn look_below(&self, node: &Node, known: Interval, depth: Distance) -> Vec<ChildBound> {
        let look = |first| {
            let interval = self.solver.lookup(&node.child(first), depth);
            let is_news = interval.mate().is_some() || interval.at_least >= known.at_least.max(2);
            is_news.then_some(ChildBound::of(first, interval))
        };
        node.position.legal_moves().into_iter().filter_map(look).collect()
    }

    pub fn root(
        &mut self,
        search: &mut ResumableSearch,
        at_least: Distance,
        part: RootPart,
        given: &Learned,
    ) -> Searched {
        let Assignment { budget, threads, id, .. } = *self.task;
        let turn = Turn { horizon: id.depth, at_least, budget, part, threads };
        learned::take_in(self.solver, search.node(), given);
        let TurnOutcome { outcome, work: depth_nodes, proving, given_up: depth, graph } =
            self.solver.advance(search, turn, self.control);
        let Outcome { interval, best, proof_number, nodes } = outcome;
        self.nodes = nodes.max(1);
        let learned = learned::take_new(self.solver, search.node(), part);
        let searched =
            Searched { best, proof_number, depth, depth_nodes, ..Searched::of(interval) };
        Searched { learned, proving, graph, ..searched }
    }

    pub fn recheck(&mut self, node: &Node) -> Searched {
        let mut search = ResumableSearch::new(node.clone(), Hint::default());
        self.root(&mut search, 0, RootPart::default(), &Learned::default())
    }

    pub fn line(&mut self, node: &Node, known: Interval) -> TaskResult {
        let meter = self.meter(u64::MAX, u64::MAX);
        let mut line = self.solver.line(node, known, &meter);
        line.iter_mut()
            .filter(|_| known.is_exact())
            .for_each(|line| prefer_parry(&node.position, node.draws.rules(), line));
        self.nodes = meter.nodes.into_inner();
        match line {
            Some(moves) => TaskResult::Line { moves, is_best_play: known.is_exact() },
            None => self.failure(),
        }
    }

    pub fn proof(&mut self, node: &Node) -> TaskResult {
        let meter = self.meter(u64::MAX, MOST_PROOF_POLLS);
        let strategy = self.solver.strategy(node, self.task.id.depth, &meter);
        self.nodes = meter.nodes.into_inner();
        match strategy {
            Some(strategy) if strategy.steps().len() <= MOST_PROOF_STEPS => {
                TaskResult::Proof(strategy.steps().collect())
            }
            None if meter.polls.into_inner() <= MOST_PROOF_POLLS => self.failure(),
            _ => TaskResult::ProofTooLarge,
        }
    }

    pub fn refute(&mut self, nodes: &[Node], within: Distance) -> TaskResult {
        let solver = self.solver;
        self.metered(|control| {
            let refuted = solver.refute(nodes, within, control);
            let refuted = refuted.take_while(|it| *it != Err(Unrefuted::Stopped));
            refuted.collect::<Result<_, _>>().map_or(TaskResult::NoDefence, TaskResult::Refuted)
        })
    }

    /// A direct mate as a `Solver` of the library answers it, with its proof. If the budget is not
    /// enough for both, the answer says that it was stopped.
    pub fn first_try(&mut self, problem: &Arc<Problem>) -> TaskResult {
        let (solver, meter) = (self.solver, self.meter(self.task.budget, u64::MAX));
        let mut answer = solver.solve_without_ageing(problem, &meter);
        self.nodes = answer.nodes;
        answer.is_stopped = meter.has_stopped.into_inner();
        let mut proof = Vec::new();
        if answer.mate().is_some() && !answer.is_stopped {
            let meter = self.meter(u64::MAX, MOST_FIRST_TRY_POLLS);
            let strategy = solver.strategy_of(problem, &answer, &meter);
            answer.is_stopped = strategy.is_none();
            proof.extend(strategy.iter().flat_map(|strategy| strategy.steps()));
        }
        if !answer.is_stopped {
            self.metered(|control| solver.conclude(problem, &mut answer, None, control));
        }
        TaskResult::Answered(problem.clone(), answer.into(), proof)
    }

    /// Under another stipulation than direct mate. The whole problem gets its review too.
    pub fn solve(
        &mut self,
        solver: &deepmate_stipulations::Solver,
        problem: &Problem,
        start: &[Move],
    ) -> Answer {
        let threads = self.task.threads;
        let mut answer = self.metered(|control| solver.solve(problem, start, threads, control));
        self.nodes = answer.nodes;
        if start.is_empty() && !answer.is_stopped {
            self.metered(|control| solver.review(problem, &mut answer, threads, control));
        }
        answer
    }

    /// Runs a search within what is left of the budget.
    pub fn metered<T>(&mut self, search: impl FnOnce(&dyn Control) -> T) -> T {
        let meter = self.meter(self.task.budget, u64::MAX);
        let found = search(&meter);
        self.nodes += meter.nodes.into_inner();
        found
    }

    fn failure(&self) -> TaskResult {
        if self.control.should_stop(self.nodes) {
            TaskResult::Nothing
        } else {
            TaskResult::NoSuchMate
        }
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Board, Color, Game, Position, Rules};
    use deepmate_scheduler::{PositionId, Priority, TaskId, TaskKind};
    use deepmate_search::Unlimited;

    use super::*;

    fn black_defends(fen: &str) -> Node {
        let position = Position::from_fen(fen, Board::Standard).unwrap();
        Node::root(&Game::from(position), Rules::Problem, Color::White)
    }

    fn prove(solver: &Solver, node: &Node, depth: Distance, budget: u64) -> Searched {
        let position = PositionId { job: 1, index: 0 };
        let task = Assignment {
            id: TaskId { position, node: node.key(), kind: TaskKind::Prove, depth },
            work: Work::Prove {
                node: node.clone(),
                known: Interval::UNKNOWN,
                deepening: 0,
                long_proof: None,
            },
            budget,
            reach: depth,
            threads: 0,
            priority: Priority::URGENT,
        };
        Run { solver, task: &task, control: &Unlimited, nodes: 0 }.prove(node, Interval::UNKNOWN, 0)
    }

    #[test]
    fn a_task_that_is_cut_short_reports_the_depths_that_it_finished() {
        let node = black_defends("rnbqkbnr/ppppp1pp/8/5p1Q/4P3/8/PPPP1PPP/RNB1KBNR b KQkq - 0 2");
        let [only] = node.position.legal_moves()[..] else { panic!("there is one defence") };
        let solver = Solver::new(4, 1).unwrap();
        assert_eq!(prove(&solver, &node.child(only), 4, 1 << 30).interval.at_least, 5);
        let searched = prove(&solver, &node, 9, 2000);
        assert_eq!((searched.depth, searched.interval.at_least), (5, 5));
        assert_eq!(searched.best, Some(only));
    }

    #[test]
    fn every_defence_is_listed_and_the_most_promising_first() {
        let node = black_defends("rnbqkbnr/ppp1pppp/8/3p4/6Q1/4P3/PPPP1PPP/RNB1KBNR b KQkq - 0 2");
        let children = prove(&Solver::new(4, 1).unwrap(), &node, 3, 1 << 30).children;
        assert_eq!(children.len(), node.position.legal_moves().len());
        assert_eq!(node.position.san(children[0].first), "Bxg4");
    }
}
