//! The tasks that run local mode's driver on a root. The graph search and a hint keep their state
//! on one worker, so each turn goes back there.

use deepmate_model::{Distance, MAX_MATE, effort::GRAPH_DEPTH};

use crate::{
    graph::{Graph, VertexId},
    message::{Kind, Searched, WorkerId},
    requests::TaskRequest,
    settings::LONGEST_TURN,
};

/// A search that has had this much work keeps its thread between turns.
const LONG_SEARCH: u64 = 2_000_000;

/// The surveys of one vertex.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SurveyStats {
    pub home: Option<WorkerId>,
    pub has_hint: bool,
    /// The finder's; 0 if there is none.
    pub proof_number: u64,
    /// The graph search sees no mate within this depth.
    pub given_up: Distance,
    spent: u64,
}

impl SurveyStats {
    pub fn record(&mut self, searched: &Searched, work: u64) {
        self.spent = self.spent.saturating_add(work.max(1));
        self.given_up = self.given_up.max(searched.depth);
        self.proof_number = searched.proof_number;
    }

    pub fn is_long(&self) -> bool {
        self.spent >= LONG_SEARCH
    }
}

/// The vertices that surveys of a root search, each with its depth.
pub(crate) fn targets(graph: &Graph, root: VertexId, depth: Distance) -> Vec<(VertexId, Distance)> {
    if !graph[root].is_restricted {
        return vec![(root, depth)];
    }
    let below = graph[root].node.depth_below(depth);
    graph[root].edges.iter().map(|&(_, child)| (child, below)).collect()
}

/// The next turn of a vertex, if it has any use for one. Unless it `is_alone` on the position,
/// only its first turn runs the prover and the finder too, which answers an easy problem at once.
pub(crate) fn request(
    graph: &Graph,
    (id, depth): (VertexId, Distance),
    smallest_grain: u64,
    is_alone: bool,
) -> Option<TaskRequest> {
    let (interval, stats) = (graph[id].interval, graph[id].survey);
    let is_open = interval.decides(depth).is_none();
    let has_use = (depth >= GRAPH_DEPTH || stats.has_hint) && stats.given_up < depth;
    let budget = (stats.spent / 2).min(LONGEST_TURN).max(smallest_grain.saturating_mul(2));
    (is_open && (is_alone || has_use) || is_last_try(graph, id, depth)).then(|| TaskRequest {
        // Most first turns end long before their budget.
        estimate: if stats.spent == 0 { smallest_grain / 4 } else { budget },
        thrift: if is_alone || stats.spent == 0 { u64::MAX } else { 0 },
        home: stats.home,
        is_exclusive: stats.is_long(),
        ..TaskRequest::new(id, Kind::Survey, depth, budget)
    })
}

/// Whether the prover has reached the longest mate, so that only a closed graph can say more.
pub(crate) fn is_last_try(graph: &Graph, id: VertexId, depth: Distance) -> bool {
    let vertex = &graph[id];
    (depth, vertex.interval.at_least) == (MAX_MATE, MAX_MATE + 1)
        && vertex.survey.given_up < MAX_MATE
        && !vertex.is_restricted
}
