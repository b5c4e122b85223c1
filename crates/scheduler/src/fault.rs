//! Results that cannot be true, and whose they are.
//!
//! Of two bounds that cross, the mate can be proven. If its proof holds, the workers that ruled
//! it out are at fault; if not, the one that claimed it is.

use std::collections::BTreeSet;

use deepmate_model::{Distance, Interval, Node, Strategy};

use crate::{
    graph::{Graph, VertexId},
    message::{PositionId, WorkerId},
    solution::ProofAssembly,
    submission::Evidence,
};

/// A false result. All that may rest on it has been withdrawn. The workers' tables may hold it
/// too, so they must be cleared, and no report from before that may be passed on.
#[derive(Clone, Debug)]
pub struct Fault {
    pub position: PositionId,
    /// Those who sent it, as far as that can be told.
    pub workers: BTreeSet<WorkerId>,
    pub cause: String,
}

/// A mate that is in doubt, while its proof is gathered.
pub(crate) struct Dispute {
    pub assembly: ProofAssembly,
    pub cause: String,
}

impl Dispute {
    pub fn new(graph: &mut Graph, id: VertexId, cause: impl std::fmt::Display) -> Dispute {
        let cause = format!("{cause} (at {})", graph[id].node.position.fen());
        Dispute { assembly: ProofAssembly::new(graph, id, true), cause }
    }

    /// Once no part of the proof is missing.
    pub fn settle(self, position: PositionId, graph: &mut Graph) -> Fault {
        let Evidence::Whole(strategy) = self.assembly.evidence() else {
            return Fault { position, workers: BTreeSet::new(), cause: self.cause };
        };
        for id in 0..graph.len() {
            if let Some(mate) = distance(&strategy, &graph[id].node) {
                // Crossed bounds are what is looked for.
                let is_position = !graph[id].is_restricted;
                let _ = is_position.then(|| graph.narrow(id, Interval::mate_within(mate)));
            }
        }
        let (mut workers, mut cause) = (BTreeSet::new(), self.cause);
        for vertex in (0..graph.len()).map(|id| &graph[id]) {
            let mate = vertex.interval.at_most;
            if let Some((_, worker)) = vertex.claim.filter(|&(at_least, _)| at_least > mate) {
                workers.insert(worker);
                let fen = vertex.node.position.fen();
                cause = format!("it ruled out a mate in {mate} that has a proof (at {fen})");
            }
        }
        Fault { position, workers, cause }
    }
}

/// The length within which a verified strategy mates from a node, if it covers the node.
fn distance(strategy: &Strategy, node: &Node) -> Option<Distance> {
    if node.attacker_to_move() {
        return strategy.step(node).map(|(_, distance)| distance);
    }
    let moves = node.position.legal_moves();
    let longest = |longest: Distance, &m| Some(longest.max(distance(strategy, &node.child(m))?));
    if moves.is_empty() || node.is_drawn() { None } else { moves.iter().try_fold(0, longest) }
}
