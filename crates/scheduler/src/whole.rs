//! The positions whose tasks are on the whole problem, and not on nodes of its tree: the first try
//! at a direct mate, the search under any other stipulation, and the review and the certificate
//! of an answer.
//!
//! Every task has a budget, and reports what it has found when that is spent. The rest is then
//! split by its next move or, where it cannot be, goes on in another turn on the same worker. So
//! other jobs get their turns, and a lost worker takes little with it.

mod certificate;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use deepmate_board::{Key, Move};
use deepmate_model::{
    Answer, Distance, MAX_MATE, Node, Problem, Review,
    refutation::{Refutations, RuledOut, Unrefuted},
    stipulation::Stipulation,
};

use crate::{
    clock::{Clock, Mode},
    message::{Assignment, PositionId, Report, TaskId, TaskKind, TaskResult, Work, WorkerId},
    priority::Priority,
    settings::Settings,
    submission::{Conclusion, Draft, Evidence, SearchState, StateChange, Submission},
    workers::Workers,
};

/// How long a stopped position waits for what its workers have found in their last turns.
const GRACE: Duration = Duration::from_secs(1);
/// With more parts than this, none is split.
const MOST_PARTS: usize = 20_000;

enum Piece {
    /// The solutions that begin with these moves.
    Solutions(Vec<Move>),
    Review,
    /// Positions of a certificate, which have no mate within so many moves.
    Batch(Vec<Node>, Distance),
}

/// A task that is still to be done.
struct Part {
    id: TaskId,
    piece: Piece,
    budget: u64,
    /// Whose table holds its earlier turns.
    home: Option<WorkerId>,
    /// While it is out.
    worker: Option<WorkerId>,
}

impl Part {
    fn start(&self) -> Option<&[Move]> {
        if let Piece::Solutions(start) = &self.piece { Some(start) } else { None }
    }

    fn lease(&mut self, worker: WorkerId) {
        self.worker = Some(worker);
        // Any worker can go on with a batch.
        self.home = self.worker.filter(|_| self.id.kind != TaskKind::Refute);
    }
}

pub(crate) struct WholeSearch {
    pub id: PositionId,
    pub problem: Arc<Problem>,
    /// So far.
    pub answer: Answer,
    evidence: Evidence,
    /// The next to hand out is the last.
    parts: Vec<Part>,
    /// Once only the certificate is left.
    refutations: Option<Result<Refutations, Unrefuted>>,
    /// The budget of a turn, unless it has shown that it needs more.
    turn: u64,
    /// The tasks that were taken back and have not reported.
    awaited: usize,
    pub clock: Clock,
    pub mode: Mode,
    pub failure: Option<String>,
    pub nodes: u64,
    pub sources: BTreeSet<WorkerId>,
    is_unsaved: bool,
    /// While the task is a first try at a direct mate: what its search goes on with if that fails.
    pub fallback: Option<Submission>,
    /// Whether it is the test of a moremover whose verdict is still being searched, beside it.
    pub is_early_test: bool,
    /// The time that its test had before the job, as from a checkpoint.
    earlier: Duration,
}

impl WholeSearch {
    pub fn suits(Submission { problem, state, has_first_try, .. }: &Submission) -> bool {
        // A proof file cannot hold a choice of defences, and a game that is over needs no worker.
        let is_tried = *has_first_try
            && state.nodes == 0
            && state.vertices.is_empty()
            && problem.first_moves.is_empty()
            && problem.game.ending(problem.rules).is_none();
        state.draft.as_ref().is_some_and(|draft| !draft.is_early_test(problem))
            || problem.stipulation.is_some()
            || is_tried
    }

    pub fn new(id: PositionId, mut submission: Submission, settings: &Settings) -> WholeSearch {
        let (problem, draft) = (submission.problem.clone(), submission.state.draft.take());
        let is_first_try = draft.is_none() && problem.stipulation.is_none();
        let is_early_test = draft.as_ref().is_some_and(|draft| draft.is_early_test(&problem));
        let budget = match &draft {
            _ if is_first_try => settings.first_try(),
            None => settings.turn() / 10,
            Some(_) => settings.turn(),
        };
        let Draft { answer, starts } = draft.unwrap_or_else(|| Draft {
            answer: Answer { is_stopped: true, ..Answer::unsearched(&problem) },
            starts: vec![Vec::new()],
        });
        let claim = (answer.review == Review::Certificate).then(|| RuledOut::of(&problem, &answer));
        let tested = answer.analysis.as_ref().map(|test| test.elapsed).unwrap_or_default();
        let mut search = WholeSearch {
            earlier: tested.saturating_sub(submission.state.elapsed),
            id,
            nodes: submission.state.nodes.max(answer.nodes),
            problem,
            answer,
            evidence: Evidence::NotNeeded,
            parts: Vec::new(),
            refutations: claim.and_then(Result::ok).map(|claim| Ok(Refutations::new(claim))),
            turn: settings.turn(),
            awaited: 0,
            clock: Clock::new(submission.state.elapsed, submission.clock_start),
            mode: Mode::Searching,
            failure: None,
            sources: submission.sources.clone(),
            is_unsaved: false,
            fallback: is_first_try.then_some(Submission { has_first_try: false, ..submission }),
            is_early_test,
        };
        starts.into_iter().for_each(|start| search.add_solutions(start, budget));
        search.review_if_due(None);
        search
    }

    fn add_solutions(&mut self, start: Vec<Move>, budget: u64) {
        let root = self.problem.game.position().key();
        let name = start.iter().fold(root, |key, m| key.with(m.to_bits().into()));
        self.add(TaskKind::Solve, name, Piece::Solutions(start), budget);
    }

    fn add(&mut self, kind: TaskKind, name: Key, piece: Piece, budget: u64) {
        let id = TaskId { position: self.id, node: name, kind, depth: 0 };
        self.parts.push(Part { id, piece, budget, home: None, worker: None });
    }

    fn review_if_due(&mut self, home: Option<WorkerId>) {
        if self.parts.is_empty() && self.answer.review < Review::Certificate {
            // A short first turn soon has something to show.
            let budget = if self.is_early_test { self.turn / 4 } else { self.turn };
            self.add(TaskKind::Review, self.problem.game.position().key(), Piece::Review, budget);
            self.parts[0].home = home;
        }
    }

    /// Lets an early test go on from a shorter mate.
    pub fn take_mate(&mut self, mate: Answer) {
        let Answer { interval, keys, pv, check, .. } = mate;
        self.answer = Answer { interval, keys, pv, check, ..self.answer.clone() };
        self.is_unsaved = true;
    }

    /// The next task for a worker, with up to `threads` for all that are open.
    pub fn take(
        &mut self,
        worker: WorkerId,
        workers: &Workers,
        threads: usize,
    ) -> Option<Assignment> {
        if self.mode != Mode::Searching {
            return None;
        }
        self.add_batch(threads);
        let is_away = |home| workers.get(&home).is_none_or(|home| home.is_draining);
        let is_free = |part: &&mut Part| {
            part.worker.is_none() && part.home.is_none_or(|home| home == worker || is_away(home))
        };
        let share = threads.div_ceil(self.parts.len().max(1) + usize::from(self.is_early_test));
        let part = self.parts.iter_mut().rev().find(is_free)?;
        part.lease(worker);
        let problem = self.problem.clone();
        let work = match &part.piece {
            Piece::Solutions(start) => Work::Solve { problem, start: start.clone() },
            Piece::Review => Work::Review { problem, answer: self.answer.clone().into() },
            Piece::Batch(nodes, within) => Work::Refute { nodes: nodes.clone(), within: *within },
        };
        // A short task waits in the worker's queue, and a whole turn has threads of its own.
        let free = workers[&worker].unreserved_threads().max(1);
        let threads =
            if part.budget < self.turn || self.refutations.is_some() { 0 } else { share.min(free) };
        let Part { id, budget, .. } = *part;
        Some(Assignment { id, work, budget, reach: MAX_MATE, threads, priority: Priority::URGENT })
    }

    /// Takes over a task that a worker has from before a restart, unless another worker has it.
    pub fn adopt(&mut self, id: TaskId, worker: WorkerId) -> bool {
        let part = self.parts.iter_mut().find(|part| part.id == id && part.worker.is_none());
        let part = part.filter(|_| self.mode == Mode::Searching);
        part.map(|part| part.lease(worker)).is_some()
    }

    /// Ends a worker's lease, and returns the task's budget.
    pub fn release(&mut self, id: TaskId, worker: WorkerId) -> u64 {
        let part = self.parts.iter_mut().find(|part| (part.id, part.worker) == (id, Some(worker)));
        part.map_or(0, |part| {
            part.worker = None;
            part.budget
        })
    }

    /// The tasks that are out, with their workers.
    pub fn tasks(&self) -> impl Iterator<Item = (WorkerId, TaskId)> {
        self.parts.iter().filter_map(|part| Some((part.worker?, part.id)))
    }

    /// The tasks to take back, if the position is not to be searched.
    pub fn recall(&mut self) -> Vec<(WorkerId, TaskId)> {
        if self.mode == Mode::Searching && self.failure.is_none() {
            self.awaited = 0;
            return Vec::new();
        }
        self.awaited += self.tasks().count();
        self.tasks().collect()
    }

    /// Takes in a result, whether or not its lease still holds. Returns false if a first try has
    /// not been enough.
    pub fn absorb(&mut self, worker: WorkerId, report: Report) -> bool {
        self.awaited = self.awaited.saturating_sub(1);
        self.nodes = self.nodes.saturating_add(report.nodes);
        let Some(place) = self.parts.iter().position(|part| part.id == report.id) else {
            return true;
        };
        let is_spent = report.nodes >= self.parts[place].budget;
        if self.refutations.is_some() {
            self.absorb_batch(place, report.result, is_spent);
            return true;
        }
        let TaskResult::Answered(_, found, proof) = report.result else { return true };
        // A mate beyond the limit comes without its proof.
        let found = Answer { longer: Vec::new(), ..*found };
        if self.fallback.is_some() {
            if found.is_stopped {
                return false;
            }
            // It is stored before its review goes on.
            let evidence = found.mate().map(|_| Evidence::Unseen(proof.into_iter().collect()));
            (self.answer, self.evidence) = (found, evidence.unwrap_or(Evidence::NotNeeded));
            self.parts.clear();
        } else if report.id.kind == TaskKind::Review {
            self.absorb_review(worker, found, is_spent);
        } else {
            self.absorb_solutions(place, found, is_spent);
            self.review_if_due(Some(worker));
        }
        if self.problem.stipulation.is_some() {
            self.answer.nodes = self.nodes;
        }
        self.is_unsaved = self.fallback.is_none();
        true
    }

    fn absorb_review(&mut self, worker: WorkerId, found: Answer, is_spent: bool) {
        let (answer, part) = (&mut self.answer, &mut self.parts[0]);
        // An earlier turn of another worker may know less than the answer does by now.
        if found.review != Review::Done && part.home.is_some_and(|home| home != worker) {
            return;
        }
        if (&found.audit, &found.analysis, found.review)
            != (&answer.audit, &answer.analysis, answer.review)
        {
            part.budget = self.turn.max(part.budget / 2);
        } else if is_spent {
            part.budget = part.budget.saturating_mul(2);
        }
        (answer.audit, answer.spoiled, answer.review) = (found.audit, found.spoiled, found.review);
        found.analysis.into_iter().for_each(|analysis| answer.set_analysis(analysis));
        answer.warnings.extend(found.warnings);
        // It travels in microseconds, and must come back as it went.
        let elapsed = Duration::from_micros((self.earlier + self.clock.elapsed).as_micros() as u64);
        answer.analysis.iter_mut().for_each(|test| Arc::make_mut(test).elapsed = elapsed);
        self.parts.retain(|_| answer.review != Review::Done);
    }

    fn absorb_solutions(&mut self, place: usize, found: Answer, is_spent: bool) {
        let (Some(old), Some(new)) = (self.answer.stipulated(), found.stipulated()) else { return };
        let (keys, lines) =
            ([&old.keys[..], &new.keys].concat(), [&old.lines[..], &new.lines].concat());
        let all = Answer::of_solutions(&self.problem, keys.clone(), lines.clone(), true);
        // The limit on the solutions has ended the part, or is passed by all parts together.
        let is_cut =
            !found.is_stopped && !new.complete || all.stipulated().is_some_and(|it| !it.complete);
        if !found.is_stopped && self.parts[place].start() == Some(&[]) {
            self.parts.clear();
            return self.answer = found;
        } else if is_cut {
            self.parts.clear();
        } else if !found.is_stopped {
            self.parts.remove(place);
        } else if is_spent {
            self.split(place);
        }
        let is_stopped = !self.parts.is_empty();
        let answer = Answer::of_solutions(&self.problem, keys, lines, !is_stopped && !is_cut);
        self.answer = Answer { is_stopped, warnings: found.warnings, ..answer };
    }

    /// Puts a part for each next move in the place of one that has spent its budget. If it cannot be
    /// split, its next turn is twice as long.
    fn split(&mut self, place: usize) {
        let start = self.parts[place].start().unwrap_or_default().to_vec();
        let moves = self.next_moves(&start);
        if moves.is_empty() || self.parts.len() > MOST_PARTS {
            let part = &mut self.parts[place];
            return part.budget = self.turn.max(part.budget.saturating_mul(2));
        }
        self.parts.remove(place);
        for m in moves {
            self.add_solutions([&start[..], &[m]].concat(), self.turn);
        }
    }

    fn next_moves(&self, start: &[Move]) -> Vec<Move> {
        let (problem, root) = (&self.problem, self.problem.game.position());
        // No part knows how short the others' solutions are, and one defence can refute a key.
        let is_divisible = |it: &Stipulation| {
            !problem.test.stops_at_shortest && (start.is_empty() || !it.has_defence())
        };
        let Some(stipulation) = problem.stipulation.filter(is_divisible) else { return Vec::new() };
        let (before, last) = (stipulation.positions(root, start).pop(), start.last());
        let Some(position) = before.zip(last).map(|(before, &m)| before.play(m)) else {
            return root.legal_moves().into_iter().filter(|&m| problem.allows(m)).collect();
        };
        // A series goes on with the same side, or ends with a move of the other.
        let again = (stipulation.is_series() && !position.is_check()).then(|| position.pass());
        again.iter().chain([&position]).flat_map(|it| it.legal_moves()).collect()
    }

    /// The answer so far, with all the work on it. A first try's waits for the checker.
    pub fn shown_answer(&self) -> Answer {
        let answer = if self.fallback.is_some() {
            let mover = self.problem.mover();
            let known = |attacker| self.problem.root(attacker).at_a_glance();
            Answer::new(&self.problem, known(mover), known(!mover), Vec::new())
        } else {
            self.answer.clone()
        };
        Answer { nodes: self.nodes, elapsed: self.clock.elapsed, ..answer }
    }

    /// What it has learned since the last call.
    pub fn take_state(&mut self) -> Option<StateChange> {
        let (draft, nodes, elapsed) = (Some(self.take_draft()?), self.nodes, self.clock.elapsed);
        let state = SearchState { draft, nodes, elapsed, ..SearchState::default() };
        Some((self.id, self.problem.clone(), state))
    }

    /// The answer so far, if it has changed since the last call.
    pub fn take_draft(&mut self) -> Option<Draft> {
        std::mem::take(&mut self.is_unsaved).then(|| {
            let starts = self.parts.iter().filter_map(Part::start).map(Vec::from).collect();
            Draft { answer: self.answer.clone(), starts }
        })
    }

    fn is_done(&self) -> bool {
        match &self.refutations {
            Some(Ok(refutations)) => self.parts.is_empty() && refutations.open() == 0,
            Some(Err(_)) => true,
            None => self.parts.is_empty(),
        }
    }

    pub fn is_over(&self) -> bool {
        let has_waited = self.awaited == 0 || self.clock.overtime > GRACE;
        self.is_done() || self.failure.is_some() || self.mode == Mode::Stopped && has_waited
    }

    pub fn conclude(mut self) -> Conclusion {
        let (elapsed, is_first_try) = (self.clock.elapsed, self.fallback.is_some());
        if is_first_try && self.answer.is_stopped {
            self.answer.begin_review(&self.problem, None);
        }
        // A direct mate's time is that of the search for its verdict.
        if is_first_try || self.problem.stipulation.is_some() {
            self.answer.elapsed = elapsed;
        }
        let is_done = self.is_done();
        if let Some(found) = self.refutations {
            let found = if is_done { found.map(Box::new) } else { Err(Unrefuted::Stopped) };
            self.evidence = Evidence::Refutations(found);
        }
        let goes_on = self.answer.review != Review::Done && self.mode != Mode::Stopped;
        let outcome = self.failure.map_or(Ok((self.answer, self.evidence)), Err);
        Conclusion { id: self.id, problem: self.problem, outcome, elapsed, goes_on }
    }
}
