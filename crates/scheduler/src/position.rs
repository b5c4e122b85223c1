//! A direct mate, from its first task to its answer: both sides, the line, the other keys, the proof.

mod examples;
mod longer;
mod mates;
mod plan;
mod results;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use deepmate_board::Color;
use deepmate_model::{
    Answer, Contradiction, Distance, Interval, NEVER, Problem, Review, Verdict,
    driver::{MOVER, OPPONENT, Side, Stage, add_keys},
    forecast::Sample,
    hint::Hint,
};

use self::{
    longer::Longer,
    mates::{Mate, Mates},
};
use crate::{
    clock::{Clock, Mode},
    distance::DistanceSearch,
    fault::{Dispute, Fault},
    graph::{Graph, VertexId},
    load::LoadMeter,
    message::{Assignment, LongProof, PositionId, TaskId, TaskKind, Work, WorkerId},
    priority::Priority,
    recheck::Recheck,
    requests::{Slot, TaskRequest},
    root,
    solution::Lines,
    stats::{Growth, LearnedPool},
    submission::{Conclusion, Draft, Evidence, SearchState, StateChange, Submission},
    workers::Admission,
};

/// A task that is out with a worker.
#[derive(Clone, Copy)]
pub(crate) struct Lease {
    pub id: TaskId,
    pub worker: WorkerId,
    reach: Distance,
    priority: Priority,
    /// The search that was charged, and how much.
    charge: Option<(usize, u64)>,
}

pub(crate) struct MateSearch {
    pub id: PositionId,
    pub problem: Arc<Problem>,
    hint: Hint,
    pub graph: Graph,
    /// The mover's, the opponent's, and then one for each first move if all keys are wanted.
    searches: Vec<DistanceSearch>,
    /// The searches that the last plan was made for.
    open: Vec<usize>,
    /// Lines and proofs to ask for.
    pub mate_requests: Vec<TaskRequest>,
    pub leases: BTreeMap<Slot, Lease>,
    pub rechecks: Vec<Recheck>,
    lines: Lines,
    mates: Mates,
    longer: Longer,
    dispute: Option<Dispute>,
    /// For the scheduler to act on.
    pub fault: Option<Fault>,
    /// The faults that were found in this position.
    pub faults: usize,
    /// The workers that have reported on it, and those of them that did so to an earlier coordinator.
    pub sources: BTreeSet<WorkerId>,
    pub stored_sources: BTreeSet<WorkerId>,
    growth: Growth,
    /// The prover's examples, for each side.
    trials: [LearnedPool; 2],
    /// The changes since the last plan, and the tasks that it went through.
    news: usize,
    plan_size: usize,
    /// When the pause after a large plan ends, by the scheduler's clock.
    next_plan: Duration,
    mode: Mode,
    pub is_over: bool,
    pub failure: Option<String>,
    pub nodes: u64,
    saved_nodes: u64,
    has_unsaved_examples: bool,
    /// By its own clock.
    examples_saved_at: Duration,
    /// The interval of the last sample.
    sampled: Interval,
    pub clock: Clock,
    pub load: LoadMeter,
}

impl MateSearch {
    pub fn new(id: PositionId, submission: Submission) -> MateSearch {
        let Submission { problem, state, mate, clock_start, sources, .. } = submission;
        let mut search = MateSearch {
            id,
            is_over: problem.game.ending(problem.rules).is_some(),
            hint: problem.whole_hint(),
            problem,
            graph: Graph::default(),
            searches: Vec::new(),
            open: Vec::new(),
            mate_requests: Vec::new(),
            leases: BTreeMap::new(),
            rechecks: Vec::new(),
            lines: Lines::default(),
            mates: Mates::resume(mate.as_ref().filter(|it| it.mate().is_some())),
            longer: Longer::resume(mate.as_ref().filter(|it| it.mate().is_none())),
            dispute: None,
            fault: None,
            faults: 0,
            stored_sources: sources.clone(),
            sources,
            growth: Growth::default(),
            trials: Default::default(),
            news: 1,
            plan_size: 0,
            next_plan: Duration::ZERO,
            mode: Mode::Searching,
            failure: None,
            nodes: state.nodes,
            saved_nodes: state.nodes,
            has_unsaved_examples: false,
            examples_saved_at: state.elapsed,
            sampled: Interval::UNKNOWN,
            clock: Clock::new(state.elapsed, clock_start),
            load: LoadMeter::after(state.proving),
        };
        if let Err(contradiction) = search.recall(&state) {
            search.contest(contradiction);
        }
        search
    }

    /// Makes the roots, and grows the graph back from them.
    fn recall(&mut self, state: &SearchState) -> Result<(), Contradiction> {
        let MateSearch { problem, graph, .. } = self;
        for attacker in [problem.mover(), !problem.mover()] {
            let root = graph.restrict(problem.root(attacker), &problem.first_moves);
            let root = root.expect("what a position itself shows is true");
            self.searches.push(DistanceSearch::new(graph, root, problem.horizon()));
        }
        // A resumed search goes on with tasks of about the size that it had reached.
        for kind in [TaskKind::Prove, TaskKind::Root] {
            self.searches[MOVER].charge(kind, 0, state.nodes / 2);
        }
        for (id, _) in root::targets(&self.graph, self.searches[self.hinted_side()].root, 1) {
            self.graph[id].root_search.has_hint = self.hint_at(id).is_some();
        }
        self.graph.recall(&state.vertices)?;
        self.recall_examples(&state.examples);
        let Some(mate) = self.mates.announced() else { return Ok(()) };
        let root = self.searches[mate.side].root;
        let key = self.graph[root].edges.iter().find(|edge| Some(&edge.0) == mate.line.first());
        let on_line = key.filter(|_| mate.side == MOVER).map(|edge| [root, edge.1]);
        for (id, length) in root::targets(&self.graph, root, mate.length) {
            if on_line.is_none_or(|ids| ids.contains(&id)) {
                self.graph.narrow(id, Interval::mate_within(length))?;
            }
        }
        Ok(())
    }

    /// Starts again without what was learned from report number `since` on. A checked mate stays.
    pub fn withdraw(&mut self, since: u64) {
        let (vertices, nodes, elapsed) =
            (self.graph.records_before(since), self.nodes, self.clock.elapsed);
        (self.graph, self.searches, self.open, self.mate_requests) = Default::default();
        (self.leases, self.rechecks, self.dispute, self.fault) = Default::default();
        self.lines = Lines::default();
        self.mates.withdraw();
        self.longer.mates.withdraw();
        self.is_over = self.problem.game.ending(self.problem.rules).is_some();
        // What is left counts as stored, and so as suspect if any of its workers is found at fault.
        self.stored_sources.clone_from(&self.sources);
        if let Err(contradiction) =
            self.recall(&SearchState { vertices, nodes, elapsed, ..SearchState::default() })
        {
            self.contest(contradiction);
        }
        self.graph.touch_all();
        self.replan();
    }

    pub fn is_disputed(&self) -> bool {
        self.dispute.is_some()
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn set_mode(&mut self, mode: Mode) {
        if std::mem::replace(&mut self.mode, mode) != mode {
            self.offer_examples_again();
            self.replan();
        }
    }

    /// Asks for a new plan at once. Frequent events set `needs_plan` alone, and so wait for
    /// `next_plan`.
    pub fn replan(&mut self) {
        (self.graph.needs_plan, self.next_plan) = (true, Duration::ZERO);
    }

    pub fn charged(&self) -> u64 {
        self.searches.iter().map(DistanceSearch::charged).fold(0, u64::saturating_add)
    }

    /// The root of the side that mates, or else the mover's.
    pub fn main_root(&self) -> VertexId {
        self.searches[self.mates.announced().map_or(MOVER, |mate| mate.side)].root
    }

    fn hinted_side(&self) -> usize {
        let winner = self.hint.winner(self.problem.game.position());
        winner.map_or(MOVER, |winner| self.side_of(winner))
    }

    /// The hint's lines as they go on from a vertex that root searches search.
    fn hint_at(&self, id: VertexId) -> Option<Hint> {
        let root = self.searches[self.hinted_side()].root;
        let lines = match self.graph[root].edges.iter().find(|edge| edge.1 == id) {
            _ if id == root => self.hint.lines.clone(),
            Some(&(m, _)) if self.graph[root].is_restricted => {
                let rests = self.hint.lines.iter().filter_map(|line| line.strip_prefix(&[m]));
                rests.filter(|rest| !rest.is_empty()).map(<[_]>::to_vec).collect()
            }
            _ => Vec::new(),
        };
        (!lines.is_empty()).then_some(Hint { lines })
    }

    fn stage(&self) -> Stage {
        let is_hinted = |side| side == OPPONENT && self.hinted_side() == OPPONENT;
        let state = [MOVER, OPPONENT].map(|side| {
            let search = &self.searches[side];
            let root = &self.graph[search.root];
            Side {
                interval: root.interval,
                is_open: search.is_open(&self.graph),
                spent: search.charged(),
                proof_number: if is_hinted(side) { 0 } else { root.root_search.proof_number() },
            }
        });
        Stage::of(&self.problem, state)
    }

    pub fn has_subtrees(&self) -> bool {
        // Most positions fall to their first task, which is therefore the only one.
        !self.open.is_empty() && (self.nodes > 0 || self.leases.is_empty())
    }

    /// The next subtree for a worker, with the search that it serves.
    pub fn take(&mut self, worker: WorkerId, admission: Admission) -> Option<(usize, TaskRequest)> {
        let mut order = self.open.clone();
        if order == [MOVER, OPPONENT] {
            let Stage::Sides(next, other) = self.stage() else { return None };
            order = [next].into_iter().chain(other).collect();
            // The side that has had more is never held up for the other's sake.
            let charged = |place: usize| self.searches[order[place]].charged();
            if admission == Admission::Due && order.len() == 2 && charged(0) >= charged(1) {
                order.pop();
            }
        } else {
            order.sort_by_key(|&search| self.searches[search].charged());
        }
        for search in order {
            while let Some(request) = self.searches[search].take(worker, admission) {
                let TaskRequest { vertex, kind, depth, .. } = request;
                let is_open = self.graph[vertex].interval.decides(depth).is_none()
                    || kind == TaskKind::Root && root::is_last_try(&self.graph, vertex, depth);
                if is_open && !self.leases.contains_key(&request.slot()) {
                    return Some((search, request));
                }
            }
        }
        None
    }

    pub fn assign(
        &mut self,
        request: TaskRequest,
        search: Option<usize>,
        worker: WorkerId,
    ) -> Assignment {
        let TaskRequest {
            kind, depth, reach, priority, estimate, part, own_threads: threads, ..
        } = request;
        let has_hint = kind == TaskKind::Root
            && part.copy == 0
            && self.graph[request.vertex].root_search.has_hint;
        let hint = has_hint.then(|| self.hint_at(request.vertex)).flatten().unwrap_or_default();
        let is_long =
            |&search: &usize| kind == TaskKind::Prove && self.searches[search].is_long_proof;
        let long_proof = search.filter(is_long).map(|_| {
            let side = self.side_of(self.graph[request.vertex].node.attacker);
            let root = self.graph[self.searches[side].root].key;
            LongProof { root, learned: self.trials[side].take_for(worker, true) }
        });
        let vertex = &mut self.graph[request.vertex];
        let (node, known) = (vertex.node.clone(), vertex.interval);
        let work = match kind {
            TaskKind::Prove => {
                vertex.prover.home = Some(worker);
                Work::Prove { node, known, deepening: request.deepening, long_proof }
            }
            TaskKind::Root => {
                vertex.root_search.place(part.copy, worker, threads);
                let learned = vertex.root_search.learned.take_for(worker, part.is_trainer());
                Work::Root { node, known, hint, part, learned }
            }
            TaskKind::Line => Work::Line { node, known },
            _ => Work::Proof { node },
        };
        let id = TaskId { position: self.id, node: vertex.key, kind, depth };
        let charge = search.map(|search| (search, estimate));
        search.into_iter().for_each(|search| self.searches[search].charge(kind, 0, estimate));
        self.leases.insert(request.slot(), Lease { id, worker, reach, priority, charge });
        Assignment { id, work, budget: request.budget, reach, threads, priority }
    }

    /// The search of the whole position that has this attacker.
    fn side_of(&self, attacker: Color) -> usize {
        if attacker == self.problem.mover() { MOVER } else { OPPONENT }
    }

    /// Hands out the recheck at this place.
    pub fn assign_recheck(&mut self, place: usize, worker: WorkerId) -> Assignment {
        let Recheck { vertex, id, budget, .. } = self.rechecks[place];
        self.rechecks[place].worker = Some(worker);
        let work = Work::Recheck { node: self.graph[vertex].node.clone() };
        Assignment { id, work, budget, reach: id.depth, threads: 0, priority: Priority::URGENT }
    }

    /// The tasks that are out, with their workers.
    pub fn tasks(&self) -> impl Iterator<Item = (WorkerId, TaskId)> {
        let rechecks = self.rechecks.iter().filter_map(|task| Some((task.worker?, task.id)));
        self.leases.values().map(|lease| (lease.worker, lease.id)).chain(rechecks)
    }

    /// Takes over a task that a worker has from before a restart or a lost message, unless
    /// another worker has it.
    pub fn adopt(&mut self, id: TaskId, worker: WorkerId) -> bool {
        let free = |slot: &Slot| id.kind <= TaskKind::Root && !self.leases.contains_key(slot);
        let Some(slot @ (vertex, _, copy)) = self.slot(id, worker).filter(free) else {
            return false;
        };
        if id.kind == TaskKind::Root {
            self.graph[vertex].root_search.place(copy, worker, 0);
        }
        self.leases.insert(
            slot,
            Lease { id, worker, reach: NEVER, priority: Priority::URGENT, charge: None },
        );
        self.replan();
        true
    }

    /// Has the vertex of a task split, if its search is short of such. Returns whether that is news.
    pub fn mark_straggler(&mut self, task: TaskId) -> bool {
        let is_starved = self.open.iter().any(|&search| self.searches[search].is_prover_starved());
        let Some(id) = self.graph.find(task.node).filter(|_| is_starved) else { return false };
        !std::mem::replace(&mut self.graph[id].prover.is_straggler, true)
    }

    /// Where a worker's lease of this task is, or would be.
    fn slot(&self, id: TaskId, worker: WorkerId) -> Option<Slot> {
        let vertex = self.graph.find(id.node)?;
        let stats = &self.graph[vertex].root_search;
        let copy = || stats.copy_on(worker).unwrap_or_else(|| stats.first_free());
        Some((vertex, id.kind, if id.kind == TaskKind::Root { copy() } else { 0 }))
    }

    /// Ends a worker's lease, in which it did this much work, and returns what had been expected.
    pub fn release(&mut self, id: TaskId, worker: WorkerId, work: u64) -> u64 {
        let is_its = |task: &&mut Recheck| (task.id, task.worker) == (id, Some(worker));
        self.rechecks.iter_mut().filter(is_its).for_each(|task| task.worker = None);
        let Some(place) = self.slot(id, worker) else { return 0 };
        let is_same = |lease: &&Lease| lease.id == id && lease.worker == worker;
        let Some(&Lease { charge, .. }) = self.leases.get(&place).filter(is_same) else { return 0 };
        self.leases.remove(&place);
        self.graph.note_change(place.0);
        self.news += 1;
        // There is one of these at a time, so the next cannot wait for more results.
        self.graph.needs_plan |= id.kind != TaskKind::Prove;
        let Some((search, estimate)) = charge else { return 0 };
        self.searches[search].charge(id.kind, estimate, work);
        estimate
    }

    /// What it has learned since the last call, with the news of its early test. Bounds that have
    /// crossed are not worth keeping.
    pub fn take_state(&mut self, draft: Option<Draft>) -> Option<StateChange> {
        self.graph.has_unsaved_split = false;
        if self.graph.conflict.is_some() {
            return None;
        }
        let (vertices, nodes, elapsed) =
            (self.graph.take_records(), self.nodes, self.clock.elapsed);
        let has_news = std::mem::replace(&mut self.saved_nodes, nodes) != nodes;
        let examples = self.take_examples();
        if !has_news && vertices.is_empty() && examples.is_empty() && draft.is_none() {
            return None;
        }
        let proving = self.load.proving();
        let state = SearchState { vertices, draft, nodes, elapsed, proving, examples };
        Some((self.id, self.problem.clone(), state))
    }

    /// The interval that is shown, if it has changed since the last call.
    pub fn take_sample(&mut self) -> Option<Sample> {
        let at_most = self.mates.announced().map_or(NEVER, |mate| mate.length);
        let interval = Interval { at_most, ..self.graph[self.main_root()].interval };
        let (elapsed, nodes, proving) = (self.clock.elapsed, self.nodes, self.load.proving());
        let is_due = elapsed >= Sample::EARLIEST && self.graph.conflict.is_none();
        let is_news = is_due && std::mem::replace(&mut self.sampled, interval) != interval;
        is_news.then_some(Sample { elapsed, nodes, interval, proving })
    }

    /// A mate whose proof has come in since the last call.
    pub fn take_mate(&mut self) -> Option<Conclusion> {
        let (mate, evidence) = self.mates.take_news()?;
        Some(self.interim(self.answer(Some(&mate)), evidence))
    }

    fn interim(&self, answer: Answer, evidence: Evidence) -> Conclusion {
        let (id, problem, elapsed) = (self.id, self.problem.clone(), self.clock.elapsed);
        Conclusion { id, problem, outcome: Ok((answer, evidence)), elapsed, goes_on: false }
    }

    pub fn announce(&mut self, mate: &Answer) {
        if mate.mate().is_some() {
            return self.mates.announce(mate);
        }
        self.longer.mates.announce(mate);
        // A stopped search has waited for it.
        self.graph.needs_plan = true;
    }

    /// The best answer so far whose mate is stored.
    pub fn announced_answer(&self) -> Answer {
        Answer { check: self.mates.check(), ..self.answer(self.mates.announced()) }
    }

    fn answer(&self, mate: Option<&Mate>) -> Answer {
        let interval = |side: usize| {
            let at_most = mate.filter(|mate| mate.side == side).map_or(NEVER, |mate| mate.length);
            let root = &self.graph[self.searches[side].root];
            let is_sound = self.graph.conflict.is_none();
            let known = if is_sound { root.interval } else { root.node.at_a_glance() };
            Interval { at_least: known.at_least.min(at_most), at_most }
        };
        let line = mate.map(|mate| mate.line.clone()).unwrap_or_default();
        let mut answer = Answer::new(&self.problem, interval(MOVER), interval(OPPONENT), line);
        (answer.nodes, answer.elapsed) = (self.nodes, self.clock.elapsed);
        if let (None, Some(longer)) = (mate, self.longer.mates.announced()) {
            answer.longer.clone_from(&longer.line);
        }
        if self.searches.len() > OPPONENT + 1 && self.graph.conflict.is_none() {
            let edges = self.graph[self.searches[MOVER].root].edges.iter();
            let tried = edges.map(|&(first, id)| (first, self.graph[id].interval));
            add_keys(&self.problem, &mut answer, tried);
        }
        answer
    }

    /// `test` is the answer of its early test.
    pub fn conclude(mut self, test: Option<Answer>) -> Conclusion {
        let (mate, evidence) = std::mem::take(&mut self.mates).into_best().unzip();
        let mut answer = self.answer(mate.as_ref());
        answer.is_stopped = self.mode == Mode::Stopped
            && answer.verdict != Verdict::GameOver
            && self.stage() != Stage::Done;
        let (test, audit) = test.map(|test| (test.analysis, test.audit)).unwrap_or_default();
        answer.analysis =
            test.filter(|test| answer.mate().is_some() && test.mate() <= answer.mate());
        answer.begin_review(&self.problem, audit.filter(|_| answer.analysis.is_some()));
        let goes_on = answer.review != Review::Done && self.mode != Mode::Stopped;
        let unsettled = self.dispute.map(|dispute| dispute.cause);
        let answer = (answer, evidence.unwrap_or(Evidence::NotNeeded));
        let outcome = self.failure.or(unsettled).map_or(Ok(answer), Err);
        Conclusion {
            id: self.id,
            problem: self.problem,
            outcome,
            elapsed: self.clock.elapsed,
            goes_on,
        }
    }
}
