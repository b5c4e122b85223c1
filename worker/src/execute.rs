//! Doing one task.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use deepmate_board::Move;
use deepmate_model::{Distance, Interval, Method, Node, Outcome, Task, hint::Hint};
use deepmate_scheduler::{
    Assignment, ChildBound, MOST_PROOF_STEPS, Report, Searched, SurveyDetails, TaskKind, TaskResult,
};
use deepmate_search::{Control, ResumableSearch, Solver, Turn, TurnOutcome};

/// A proof is read with about one poll a step, so this many show that it is too large.
const MOST_PROOF_POLLS: u64 = 2 * MOST_PROOF_STEPS as u64;

/// Runs a task until it is done, its budget is spent or the control stops it. The control sees
/// the nodes of the whole task.
pub fn execute(solver: &Solver, task: &Assignment, control: &dyn Control) -> Report {
    execute_with(solver, task, control, &mut None, &SurveyDetails::default())
}

/// A survey goes on with `search`, and leaves it there if it has more to do.
pub(crate) fn execute_with(
    solver: &Solver,
    task: &Assignment,
    control: &dyn Control,
    search: &mut Option<ResumableSearch>,
    details: &SurveyDetails,
) -> Report {
    let mut run = Run { solver, task, control, nodes: 0 };
    let finding = match task.id.kind {
        TaskKind::Prove => TaskResult::Searched(run.prove()),
        TaskKind::Find => TaskResult::Searched(run.find()),
        TaskKind::Survey => TaskResult::Searched(run.survey(search, details)),
        TaskKind::Line => run.line(),
        TaskKind::Proof => run.proof(),
    };
    Report { id: task.id, nodes: run.nodes, finding }
}

fn glimpse(first: Move, interval: Interval) -> ChildBound {
    ChildBound { first, second: None, interval, proof_number: 0, nodes: 0 }
}

struct Run<'a> {
    solver: &'a Solver,
    task: &'a Assignment,
    control: &'a dyn Control,
    nodes: u64,
}

/// The control of one call to the solver.
struct Meter<'a> {
    outer: &'a dyn Control,
    earlier: u64,
    budget: u64,
    most_polls: u64,
    polls: AtomicU64,
    nodes: AtomicU64,
}

impl Control for Meter<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.nodes.fetch_max(nodes, Relaxed);
        self.outer.should_stop(self.earlier + nodes)
            || self.earlier + nodes >= self.budget
            || self.polls.fetch_add(1, Relaxed) >= self.most_polls
    }

    fn depth_cap(&self) -> Distance {
        if self.budget == u64::MAX { deepmate_model::MAX_MATE } else { self.outer.depth_cap() }
    }
}

impl<'a> Run<'a> {
    fn meter(&self, budget: u64, most_polls: u64) -> Meter<'a> {
        let (polls, nodes) = Default::default();
        Meter { outer: self.control, earlier: self.nodes, budget, most_polls, polls, nodes }
    }

    fn search(&mut self, node: &Node, depth: Distance, method: Method, budget: u64) -> Outcome {
        let task = Task { node: node.clone(), depth, method };
        let outcome = self.solver.run(&task, &self.meter(budget.min(u64::MAX - 1), u64::MAX));
        self.nodes += outcome.nodes;
        outcome
    }

    /// Deepens from what is known to the task's depth, and on towards its reach while that is cheap.
    fn prove(&mut self) -> Searched {
        let Assignment { node, known, budget, thrift, id, .. } = self.task;
        let mut depth = known.at_least.min(id.depth);
        // The table need not hold what the earlier depths showed.
        let (mut interval, mut best) = (Interval::UNKNOWN, None);
        loop {
            let outcome = self.search(node, depth, Method::Prove, *budget);
            interval = interval.merge(outcome.interval).expect("one solver agrees with itself");
            best = outcome.best.or(best);
            let next = interval.at_least;
            let is_wanted = next <= id.depth || self.nodes < *thrift;
            let goes_on = next > depth && next <= self.control.depth_cap() && is_wanted;
            if !goes_on || self.nodes >= *budget || self.control.should_stop(self.nodes) {
                let known = Interval { at_least: next.max(known.at_least), ..interval };
                let (glimpses, depth_nodes) = (self.glimpses(known, depth), outcome.nodes);
                return Searched { interval, best, proof_number: 0, depth, depth_nodes, glimpses };
            }
            depth = next;
        }
    }

    /// What the table says of the moves below the task, as far as the coordinator cannot infer it.
    fn glimpses(&self, known: Interval, depth: Distance) -> Vec<ChildBound> {
        let node = &self.task.node;
        let below = node.depth_below(depth);
        let mut glimpses = self.look_below(node, known, below);
        if node.attacker_to_move() {
            return glimpses;
        }
        // An unfinished defender's node stopped in the middle of its most stubborn defence.
        let open = glimpses.iter().filter(|glimpse| glimpse.interval.decides(depth).is_none());
        let stubborn = open.max_by_key(|glimpse| glimpse.interval.at_least).copied();
        if known.decides(depth).is_none()
            && let Some(ChildBound { first, interval, .. }) = stubborn
        {
            let deeper = self.look_below(&node.child(first), interval, depth.saturating_sub(1));
            glimpses.extend(deeper.into_iter().map(|g| ChildBound {
                first,
                second: Some(g.first),
                ..g
            }));
        }
        // The order matters when the favourite is mated, at a later depth.
        let listed = |first| {
            let news = glimpses.iter().filter(move |glimpse| glimpse.first == first).copied();
            let nothing = glimpse(first, Interval::UNKNOWN);
            news.clone().chain(news.clone().next().is_none().then_some(nothing))
        };
        self.solver.defences(node, depth + 1).into_iter().flat_map(listed).collect()
    }

    fn look_below(&self, node: &Node, known: Interval, depth: Distance) -> Vec<ChildBound> {
        let look = |first| {
            let interval = self.solver.lookup(&node.child(first), depth);
            let is_news = interval.mate().is_some() || interval.at_least >= known.at_least.max(2);
            is_news.then_some(glimpse(first, interval))
        };
        node.position.legal_moves().into_iter().filter_map(look).collect()
    }

    fn find(&mut self) -> Searched {
        let Assignment { node, budget, id, .. } = self.task;
        let cap = self.control.depth_cap();
        let Outcome { interval, best, mut proof_number, nodes } =
            self.search(node, id.depth, Method::Find, *budget);
        let depth = id.depth.min(self.control.depth_cap());
        if depth < cap.min(id.depth) && interval.decides(depth).is_none() {
            // The number may be of either depth.
            proof_number = proof_number.min(u64::MAX - 1);
        }
        let mut glimpses = self.look_below(node, interval, node.depth_below(depth));
        if !matches!(proof_number, 0 | u64::MAX) && self.task.rates_moves {
            glimpses = self.rate_moves(depth);
        }
        Searched { interval, best, proof_number, depth, depth_nodes: nodes, glimpses }
    }

    /// Asks the finder, for a moment each, what it thinks of the moves of a node that will be split.
    fn rate_moves(&mut self, depth: Distance) -> Vec<ChildBound> {
        let node = &self.task.node;
        let effort = self.solver.effort(node, depth);
        let rate = |first| {
            let Outcome { interval, proof_number, .. } =
                self.search(&node.child(first), node.depth_below(depth), Method::Find, 0);
            let nodes =
                effort.iter().find(|tried| tried.0 == first).map_or(0, |tried| tried.1 as u64);
            ChildBound { first, second: None, interval, proof_number, nodes }
        };
        node.position.legal_moves().into_iter().map(rate).collect()
    }

    fn survey(&mut self, kept: &mut Option<ResumableSearch>, details: &SurveyDetails) -> Searched {
        let SurveyDetails { threads, first_variant, .. } = *details;
        let Assignment { ref node, known, budget, thrift, id, .. } = *self.task;
        let search =
            kept.get_or_insert_with(|| ResumableSearch::new(node.clone(), Hint::default()));
        let (horizon, at_least) = (id.depth, known.at_least);
        let turn =
            Turn { horizon, at_least, budget, is_graph_only: thrift == 0, threads, first_variant };
        let TurnOutcome { outcome, work, given_up } =
            self.solver.advance(search, turn, self.control);
        let Outcome { interval, best, proof_number, nodes } = outcome;
        kept.take_if(|search| !search.is_open(horizon));
        self.nodes = nodes.max(1);
        let (depth, depth_nodes, glimpses) = (given_up, work, Vec::new());
        Searched { interval, best, proof_number, depth, depth_nodes, glimpses }
    }

    fn line(&mut self) -> TaskResult {
        let Assignment { node, known, .. } = self.task;
        let meter = self.meter(u64::MAX, u64::MAX);
        let line = self.solver.line(node, *known, &meter);
        self.nodes = meter.nodes.into_inner();
        match line {
            Some(moves) => TaskResult::Line { moves, is_best_play: known.is_exact() },
            None => self.failure(),
        }
    }

    fn proof(&mut self) -> TaskResult {
        let meter = self.meter(u64::MAX, MOST_PROOF_POLLS);
        let strategy = self.solver.strategy(&self.task.node, self.task.id.depth, &meter);
        self.nodes = meter.nodes.into_inner();
        match strategy {
            Some(strategy) if strategy.steps().len() <= MOST_PROOF_STEPS => {
                TaskResult::Proof(strategy.steps().collect())
            }
            None if meter.polls.into_inner() <= MOST_PROOF_POLLS => self.failure(),
            _ => TaskResult::ProofTooLarge,
        }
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
    use deepmate_scheduler::{PositionId, TaskId};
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
            node: node.clone(),
            known: Interval::UNKNOWN,
            budget,
            reach: depth,
            thrift: 0,
            rates_moves: false,
            rank: 0,
        };
        Run { solver, task: &task, control: &Unlimited, nodes: 0 }.prove()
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
        let glimpses = prove(&Solver::new(4, 1).unwrap(), &node, 3, 1 << 30).glimpses;
        assert_eq!(glimpses.len(), node.position.legal_moves().len());
        assert_eq!(node.position.san(glimpses[0].first), "Bxg4");
    }
}
