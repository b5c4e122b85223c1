//! One position, from its first task to its answer: both sides, the line, the other keys, the proof.

mod plan;

use std::{collections::BTreeMap, time::Duration};

use deepmate_board::{MOST_MOVES, Move};
use deepmate_model::{
    Answer, Distance, Interval, KeyMove, NEVER, Problem, Verdict,
    effort::{UNDERDOG_SHARE, mover_looks_lost},
};

use crate::{
    agenda::Want,
    closing::{Gathering, Lines},
    crew::Appetite,
    graph::{Graph, VertexId},
    job::{Evidence, Submission},
    message::{Assignment, Finding, Kind, PositionId, Report, TaskId, WorkerId},
    prove::Growth,
    quest::Quest,
};

const MOVER: usize = 0;
const OPPONENT: usize = 1;

/// A task that is out with a worker.
#[derive(Clone, Copy)]
pub(crate) struct Lease {
    pub id: TaskId,
    pub worker: WorkerId,
    reach: Distance,
    rank: u8,
    /// The quest that was charged, and how much.
    charge: Option<(usize, u64)>,
}

/// The best mate that there is a line for.
struct Shown {
    side: usize,
    interval: Interval,
    line: Vec<Move>,
}

pub(crate) struct Inquiry {
    pub id: PositionId,
    pub problem: Problem,
    pub graph: Graph,
    /// The mover's, the opponent's, and then one for each first move if all keys are wanted.
    quests: Vec<Quest>,
    /// The quests that the last plan was made for.
    open: Vec<usize>,
    /// Lines and proofs to ask for.
    pub errands: Vec<Want>,
    pub leases: BTreeMap<(VertexId, Kind), Lease>,
    lines: Lines,
    shown: Option<Shown>,
    gathering: Option<Gathering>,
    growth: Growth,
    /// The changes since the last plan, and that plan's size.
    news: usize,
    plan_size: usize,
    is_stopped: bool,
    pub is_over: bool,
    pub failure: Option<String>,
    pub nodes: u64,
    pub saved_nodes: u64,
    pub elapsed: Duration,
}

impl Inquiry {
    pub fn new(id: PositionId, submission: Submission) -> Inquiry {
        let Submission { problem, progress, .. } = submission;
        let mut graph = Graph::default();
        let quest = |attacker| Quest::new(graph.intern(problem.root(attacker)), problem.horizon());
        let mut quests = Vec::from([problem.mover(), !problem.mover()].map(quest));
        let failure = graph.recall(&progress.vertices).err().map(|error| error.to_string());
        // A resumed search goes on with tasks of about the size that it had reached.
        for kind in [Kind::Prove, Kind::Find] {
            quests[MOVER].charge(kind, 0, progress.nodes / 2);
        }
        Inquiry {
            id,
            is_over: problem.game.ending(problem.rules).is_some(),
            problem,
            graph,
            quests,
            open: Vec::new(),
            errands: Vec::new(),
            leases: BTreeMap::new(),
            lines: Lines::default(),
            shown: None,
            gathering: None,
            growth: Growth::default(),
            news: 1,
            plan_size: 0,
            is_stopped: false,
            failure,
            nodes: progress.nodes,
            saved_nodes: progress.nodes,
            elapsed: progress.elapsed,
        }
    }

    /// Ends the search; the mate in hand still gets its line and its proof.
    pub fn stop(&mut self) {
        if !std::mem::replace(&mut self.is_stopped, true) {
            self.shake();
        }
    }

    /// Asks for a new plan at once.
    pub fn shake(&mut self) {
        self.graph.is_shaken = true;
    }

    pub fn charged(&self) -> u64 {
        self.quests.iter().map(Quest::charged).fold(0, u64::saturating_add)
    }

    /// The root of the side that mates, or else the mover's.
    pub fn main_root(&self) -> VertexId {
        self.quests[self.shown.as_ref().map_or(MOVER, |shown| shown.side)].root
    }

    pub fn has_subtrees(&self) -> bool {
        // Most positions fall to their first task, which is therefore the only one.
        !self.open.is_empty() && (self.nodes > 0 || self.leases.is_empty())
    }

    /// The next subtree for a worker, with the quest that it serves.
    pub fn take(&mut self, worker: WorkerId, appetite: Appetite) -> Option<(usize, Want)> {
        let mut order = self.open.clone();
        if order == [MOVER, OPPONENT] {
            let [mover, opponent] = [&self.quests[MOVER], &self.quests[OPPONENT]];
            if mover_looks_lost(mover.proof_number, opponent.proof_number) {
                order.reverse();
            }
            let [favourite, underdog] = [0, 1].map(|place| self.quests[order[place]].charged());
            if underdog < favourite / UNDERDOG_SHARE {
                order.reverse();
            } else if appetite == Appetite::Due {
                order.pop();
            }
        } else {
            order.sort_by_key(|&quest| self.quests[quest].charged());
        }
        for quest in order {
            while let Some(want) = self.quests[quest].take(worker, appetite) {
                let is_open = self.graph[want.vertex].interval.decides(want.depth).is_none();
                if is_open && !self.leases.contains_key(&(want.vertex, want.kind)) {
                    return Some((quest, want));
                }
            }
        }
        None
    }

    pub fn assign(&mut self, want: Want, quest: Option<usize>, worker: WorkerId) -> Assignment {
        let Want { kind, depth, reach, thrift, rates_moves, rank, .. } = want;
        let vertex = &mut self.graph[want.vertex];
        match kind {
            Kind::Prove => vertex.effort.home = Some(worker),
            Kind::Find => vertex.prospect.home = Some(worker),
            Kind::Survey => {
                vertex.effort.home.get_or_insert(worker);
            }
            Kind::Line | Kind::Proof => {}
        }
        let id = TaskId { position: self.id, node: vertex.key, kind, depth };
        let charge = quest.map(|quest| (quest, want.estimate));
        quest.into_iter().for_each(|quest| self.quests[quest].charge(kind, 0, want.estimate));
        self.leases.insert((want.vertex, kind), Lease { id, worker, reach, rank, charge });
        let (node, known) = (vertex.node.clone(), vertex.interval);
        Assignment {
            id,
            node,
            known,
            budget: want.budget / kind.node_cost(),
            reach,
            thrift,
            rates_moves,
            rank,
        }
    }

    /// Takes over a task that a worker has from before a restart or a lost message, unless
    /// another worker has it.
    pub fn adopt(&mut self, id: TaskId, worker: WorkerId) -> bool {
        let free = |&vertex: &VertexId| !self.leases.contains_key(&(vertex, id.kind));
        let Some(vertex) = self.graph.find(id.node).filter(free) else { return false };
        self.leases
            .insert((vertex, id.kind), Lease { id, worker, reach: NEVER, rank: 0, charge: None });
        self.shake();
        true
    }

    /// Ends a worker's lease, in which it did this much work, and returns what had been expected.
    pub fn release(&mut self, id: TaskId, worker: WorkerId, work: u64) -> u64 {
        let Some(place) = self.graph.find(id.node).map(|vertex| (vertex, id.kind)) else {
            return 0;
        };
        let is_same = |lease: &&Lease| lease.id == id && lease.worker == worker;
        let Some(&Lease { charge, .. }) = self.leases.get(&place).filter(is_same) else { return 0 };
        self.leases.remove(&place);
        self.news += 1;
        let Some((quest, estimate)) = charge else { return 0 };
        self.quests[quest].charge(id.kind, estimate, work);
        estimate
    }

    /// Takes in a result, whether or not its lease still holds.
    pub fn absorb(&mut self, worker: WorkerId, report: Report) {
        self.nodes = self.nodes.saturating_add(report.nodes);
        self.news += 1;
        if let Some(vertex) = self.graph.find(report.id.node)
            && let Err(cause) = self.apply(vertex, worker, report)
        {
            let fen = self.graph[vertex].node.position.fen();
            self.failure = Some(format!("{cause} (at {fen}, from worker {worker:016x})"));
        }
    }

    fn apply(&mut self, id: VertexId, worker: WorkerId, report: Report) -> Result<(), String> {
        let Report { id: task, nodes, finding } = report;
        let steps = match finding {
            Finding::Searched(searched) => {
                let vertex = &mut self.graph[id];
                if task.kind == Kind::Find {
                    vertex.prospect.record(
                        &searched,
                        nodes.saturating_mul(task.kind.node_cost()),
                        worker,
                    );
                } else if task.kind == Kind::Prove {
                    vertex.effort.record(&searched, nodes, &mut self.growth);
                    vertex.best = searched.best.or(vertex.best);
                    if !vertex.node.attacker_to_move() {
                        let moves = searched.glimpses.iter().filter(|seen| seen.second.is_none());
                        vertex.defences = moves.map(|seen| seen.first).take(MOST_MOVES).collect();
                    }
                }
                self.graph.is_shaken |= searched.interval.at_most < self.graph[id].interval.at_most;
                let learned = self.graph.learn(id, searched.interval, Some(worker));
                let seen =
                    learned.and_then(|()| self.graph.glimpse(id, searched.glimpses, Some(worker)));
                return seen.map_err(|contradiction| contradiction.to_string());
            }
            Finding::Line { moves, is_best_play } => {
                self.shake();
                self.graph[id].witness = Some(worker);
                return self.lines.add(&mut self.graph, id, moves, is_best_play);
            }
            Finding::NoSuchMate => {
                return Err(format!("a mate in {} could not be found again", task.depth));
            }
            Finding::Nothing => return Ok(()),
            Finding::Proof(steps) => Some(steps),
            Finding::ProofTooLarge => None,
        };
        if let Some(gathering) = &mut self.gathering {
            gathering.add(id, task.depth, steps);
        }
        Ok(())
    }

    /// The best answer so far. It holds a mate only if there is a line for it.
    pub fn answer(&self) -> Answer {
        let interval = |side: usize| {
            let shown = self.shown.as_ref().filter(|shown| shown.side == side);
            let at_most = shown.map_or(NEVER, |shown| shown.interval.at_most);
            Interval { at_most, ..self.graph[self.quests[side].root].interval }
        };
        let line = self.shown.as_ref().map(|shown| shown.line.clone()).unwrap_or_default();
        let mut answer = Answer::new(&self.problem, interval(MOVER), interval(OPPONENT), line);
        answer.nodes = self.nodes;
        let key_quests = &self.quests[OPPONENT + 1..];
        if answer.verdict == Verdict::Mate && !key_quests.is_empty() {
            let main = answer.keys[0].first;
            let edges = &self.graph[self.quests[MOVER].root].edges;
            let others = edges.iter().zip(key_quests).filter(|(edge, _)| edge.0 != main);
            answer.keys.extend(others.filter(|(_, quest)| quest.has_mate(&self.graph)).map(
                |(&(first, id), _)| KeyMove { first, interval: self.graph[id].interval.plus_one() },
            ));
            answer.keys.sort_by_key(|key| key.interval.at_most);
            answer.all_keys = !key_quests.iter().any(|quest| quest.is_open(&self.graph));
        }
        answer
    }

    pub fn conclude(self) -> Result<(Answer, Evidence), String> {
        let answer = self.answer();
        let evidence = match (self.gathering, answer.mate()) {
            (_, None) => Evidence::NotNeeded,
            (None, _) => Evidence::NotInTime,
            (Some(gathering), _) => gathering.evidence(),
        };
        self.failure.map_or(Ok((answer, evidence)), Err)
    }
}
