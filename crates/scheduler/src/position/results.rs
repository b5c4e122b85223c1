//! Taking in what workers report.

use std::collections::BTreeSet;

use deepmate_board::MOST_MOVES;
use deepmate_model::Contradiction;

use super::MateSearch;
use crate::{
    fault::{Dispute, Fault},
    graph::VertexId,
    message::{Report, Searched, TaskId, TaskKind, TaskResult, WorkerId},
    recheck::Recheck,
    solution::Trouble,
};

impl MateSearch {
    /// The search that would check a report's lower bound, if that bound is news.
    pub fn recheck_of(&self, worker: WorkerId, report: &Report) -> Option<Recheck> {
        let TaskResult::Searched(Searched { interval, .. }) = report.result else { return None };
        let vertex = self.graph.find(report.id.node)?;
        let depth = interval.at_least.saturating_sub(1).min(self.problem.horizon());
        let id = TaskId { kind: TaskKind::Recheck, depth, ..report.id };
        let is_news = depth >= self.graph[vertex].interval.at_least;
        is_news.then(|| Recheck::new(vertex, id, worker, report.work()))
    }

    /// Takes in a result, whether or not its lease still holds.
    pub fn absorb(&mut self, worker: WorkerId, report: Report) {
        self.nodes = self.nodes.saturating_add(report.nodes);
        self.load.add(report.work(), report.proving());
        self.news += 1;
        let Some(id) = self.graph.find(report.id.node) else { return };
        match self.apply(id, worker, report) {
            Ok(()) => {}
            Err(Trouble::Contradiction(contradiction)) => self.contest(contradiction),
            Err(Trouble::Lie(cause)) => self.blame(Some(worker), id, cause),
        }
    }

    fn apply(&mut self, id: VertexId, worker: WorkerId, report: Report) -> Result<(), Trouble> {
        let (work, Report { id: task, result, .. }) = (report.work(), report);
        let steps = match result {
            TaskResult::Nothing
            | TaskResult::Answered(..)
            | TaskResult::Refuted(_)
            | TaskResult::NoDefence => return Ok(()),
            TaskResult::Proof(steps) => Some(steps),
            TaskResult::ProofTooLarge => None,
            TaskResult::NoSuchMate => {
                self.doubt(id, worker, task);
                return Ok(());
            }
            // The bounds stand still while their proof is gathered.
            _ if self.dispute.is_some() => return Ok(()),
            TaskResult::Searched(searched) => {
                self.record(id, worker, task, &searched, work);
                self.graph.note_change(id);
                self.graph.learn(id, searched.interval, Some(worker))?;
                return Ok(self.graph.learn_children(id, searched.children, Some(worker))?);
            }
            TaskResult::Line { moves, is_best_play } => {
                self.replan();
                return self.lines.add(&mut self.graph, id, moves, is_best_play, worker);
            }
        };
        self.replan();
        let disputed = self.dispute.as_mut().map(|dispute| &mut dispute.assembly);
        let assembly = disputed.or(self.mates.assembly()).or(self.longer.mates.assembly());
        assembly.map_or(Ok(()), |proof| proof.add(&self.graph, id, task.depth, steps.as_deref()))
    }

    fn record(
        &mut self,
        id: VertexId,
        worker: WorkerId,
        task: TaskId,
        found: &Searched,
        work: u64,
    ) {
        let recheck = |other: &Recheck| (other.id, other.worker) == (task, Some(worker));
        if let Some(place) = self.rechecks.iter().position(recheck) {
            self.rechecks.remove(place);
            self.graph.needs_plan = true;
            return;
        }
        let side = self.side_of(self.graph[id].node.attacker);
        let vertex = &mut self.graph[id];
        match task.kind {
            TaskKind::Root => {
                vertex.root_search.record(found, work, worker);
                let (pool, learned) = (&mut vertex.root_search.learned, &found.learned);
                self.has_unsaved_examples |= pool.add_examples(Some(worker), &learned.examples);
                pool.set_weights(worker, &learned.weights);
            }
            TaskKind::Prove => {
                vertex.prover.record(found, work, &mut self.growth);
                self.trials[side].add_examples(Some(worker), &found.learned.examples);
                vertex.best = found.best.or(vertex.best);
                if !vertex.node.attacker_to_move() {
                    let defences = found.children.iter().filter(|child| child.second.is_none());
                    vertex.defences = defences.map(|child| child.first).take(MOST_MOVES).collect();
                }
            }
            _ => {}
        }
    }

    /// A worker cannot find a mate that the graph holds.
    fn doubt(&mut self, id: VertexId, worker: WorkerId, task: TaskId) {
        let cause = format!("a mate in {} could not be found again", task.depth);
        let vertex = &self.graph[id];
        // A line of best play also fails if the mate is shorter than someone has said.
        if task.kind == TaskKind::Line && vertex.interval.mate().is_some() {
            if self.dispute.is_none() {
                self.dispute = Some(Dispute::new(&mut self.graph, id, cause));
            }
            return self.replan();
        }
        self.blame(vertex.witness.filter(|&witness| witness == worker), id, &cause);
    }

    /// Opens a dispute over the first bounds that have crossed.
    pub(super) fn contest(&mut self, contradiction: Contradiction) {
        if let (Some(id), None) = (self.graph.conflict, &self.dispute) {
            self.dispute = Some(Dispute::new(&mut self.graph, id, contradiction));
        }
        self.replan();
    }

    fn blame(&mut self, worker: Option<WorkerId>, id: VertexId, cause: &str) {
        let cause = format!("{cause} (at {})", self.graph[id].node.position.fen());
        let (position, workers) = (self.id, BTreeSet::from_iter(worker));
        self.fault.get_or_insert(Fault { position, workers, cause });
    }
}
