//! What the scheduler shows of its state.

use std::{collections::BTreeSet, sync::Arc};

use deepmate_model::{Answer, GraphProgress, KeyMove, NEVER, Problem, forecast::Load};

use crate::{
    message::{JobId, PositionId, WorkerId},
    position::MateSearch,
    root,
    scheduler::Scheduler,
    workers,
};

/// A position that is being searched.
#[derive(Clone, Debug)]
pub struct PositionView {
    pub index: u32,
    pub problem: Arc<Problem>,
    /// The best so far. Its mate is the last one that was announced.
    pub answer: Answer,
}

#[derive(Clone, Copy, Debug)]
pub struct WorkerView {
    pub id: WorkerId,
    pub threads: usize,
    pub tasks: usize,
    pub nodes: u64,
    pub is_draining: bool,
}

/// What the workers are doing on a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    /// Those of the cluster, and those of them that have a task of the position.
    pub threads: usize,
    pub busy_threads: usize,
    pub graph: GraphProgress,
}

impl Scheduler {
    /// The positions of a job that are being searched, in order.
    pub fn positions(&self, job: JobId) -> impl Iterator<Item = PositionView> {
        let job = self.jobs.get(&job);
        let indices = job.iter().flat_map(|job| job.mates.keys().chain(job.wholes.keys()));
        BTreeSet::from_iter(indices.copied()).into_iter().filter_map(move |index| {
            let (problem, answer) = match (job?.mates.get(&index), job?.wholes.get(&index)) {
                (Some(search), test) => {
                    let analysis = test.and_then(|test| test.answer.analysis.clone());
                    (&search.problem, Answer { analysis, ..search.announced_answer() })
                }
                (_, search) => (&search?.problem, search?.shown_answer()),
            };
            Some(PositionView { index, problem: problem.clone(), answer })
        })
    }

    /// The nodes of those positions so far.
    pub fn running_nodes(&self, job: JobId) -> u64 {
        let Some(job) = self.jobs.get(&job) else { return 0 };
        let mates = job.mates.values().map(|search| search.nodes);
        mates.chain(job.wholes.values().map(|search| search.nodes)).fold(0, u64::saturating_add)
    }

    /// Each first move of a position that is being searched, with its bounds on the mate that the answer
    /// is about and the tasks that are out below it. There are none until the root is split.
    pub fn first_moves(&self, job: JobId, index: u32) -> Vec<(KeyMove, usize)> {
        self.mate_search(job, index).map(MateSearch::first_moves).unwrap_or_default()
    }

    /// What works on a direct mate that is being searched.
    pub fn load(&self, job: JobId, index: u32) -> Option<Load> {
        Some(self.mate_search(job, index)?.load.on(self.threads_per_position()))
    }

    pub fn activity(&self, id: PositionId) -> Activity {
        let search = self.mate_search(id.job, id.index);
        Activity {
            threads: workers::threads(&self.workers),
            busy_threads: self.workers.values().map(|worker| worker.threads_on(id)).sum(),
            graph: search.map(MateSearch::graph_progress).unwrap_or_default(),
        }
    }

    pub fn has_jobs(&self) -> bool {
        !self.jobs.is_empty()
    }

    pub fn workers(&self) -> impl Iterator<Item = WorkerView> {
        self.workers.iter().map(|(&id, worker)| WorkerView {
            id,
            threads: worker.threads,
            tasks: worker.tasks.len(),
            nodes: worker.nodes,
            is_draining: worker.is_draining,
        })
    }

    fn mate_search(&self, job: JobId, index: u32) -> Option<&MateSearch> {
        self.jobs.get(&job)?.mates.get(&index)
    }
}

impl MateSearch {
    /// Of the side that the answer is about. A root with only some of its moves has a graph for each.
    fn graph_progress(&self) -> GraphProgress {
        let roots = root::targets(&self.graph, self.main_root(), 1);
        let graphs = roots.into_iter().map(|(id, _)| self.graph[id].root_search.graph);
        graphs.fold(GraphProgress::default(), |all, graph| GraphProgress {
            positions: all.positions.saturating_add(graph.positions),
            longest_side_line: all.longest_side_line.max(graph.longest_side_line),
        })
    }

    fn first_moves(&self) -> Vec<(KeyMove, usize)> {
        if self.graph.conflict.is_some() {
            return Vec::new();
        }
        let (graph, root) = (&self.graph, &self.graph[self.main_root()]);
        let announced = self.announced_answer().interval.at_most;
        let mut moves: Vec<_> = (root.edges.iter())
            .map(|&(first, child)| {
                let below = graph[child].interval;
                let mut interval = below;
                if root.node.attacker_to_move() {
                    interval = below.plus_one();
                    // A mate is shown only once it is stored.
                    if interval.at_most < announced {
                        interval.at_most = NEVER;
                    }
                }
                (KeyMove { first, interval }, 0)
            })
            .collect();
        for &(vertex, ..) in self.leases.keys() {
            // A transposition counts for the move that it was first reached by.
            let mut path = std::iter::successors(Some(vertex), |&id| graph.first_parent(id));
            let place = path.find_map(|id| root.edges.iter().position(|edge| edge.1 == id));
            place.into_iter().for_each(|place| moves[place].1 += 1);
        }
        moves
    }
}
