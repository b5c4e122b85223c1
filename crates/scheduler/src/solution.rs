//! The line and the proof of a mate: read from the graph as far as it goes, and asked of workers
//! from there on.

use std::collections::BTreeMap;

use deepmate_board::Move;
use deepmate_model::{Contradiction, Distance, Interval, Node, Strategy};

use crate::{
    graph::{Graph, VertexId},
    message::{Step, WorkerId},
    settings::MOST_PROOF_STEPS,
    submission::Evidence,
};

/// What is wrong with a report.
pub(crate) enum Trouble {
    /// It is false by itself.
    Lie(&'static str),
    /// It cannot be true together with others.
    Contradiction(Contradiction),
}

impl From<Contradiction> for Trouble {
    fn from(contradiction: Contradiction) -> Trouble {
        Trouble::Contradiction(contradiction)
    }
}

/// A larger part of a proof would hold the scheduler up, and is left to the independent checker.
const MOST_STEPS_VERIFIED: usize = 20_000;

struct Line {
    moves: Vec<Move>,
    length: Distance,
    is_best_play: bool,
}

/// The lines that workers have sent.
#[derive(Default)]
pub(crate) struct Lines(BTreeMap<VertexId, Line>);

pub(crate) enum Trace {
    Whole(Vec<Move>),
    /// The line goes on from this vertex, and a worker must say how.
    BreaksOff(VertexId),
}

impl Lines {
    /// Keeps a line, whose length is a bound too.
    pub fn add(
        &mut self,
        graph: &mut Graph,
        id: VertexId,
        moves: Vec<Move>,
        is_best_play: bool,
        worker: WorkerId,
    ) -> Result<(), Trouble> {
        let length = mate_length(&graph[id].node, &moves);
        let length = length.ok_or(Trouble::Lie("its line does not mate"))?;
        let at_least = if is_best_play { length } else { 0 };
        graph.learn(id, Interval { at_least, at_most: length }, Some(worker))?;
        // A late line may be that of a longer mate.
        if length == graph[id].interval.at_most {
            graph[id].witness = Some(worker);
        }
        let merit = |line: &Line| (line.is_best_play, Distance::MAX - line.length);
        let line = Line { moves, length, is_best_play };
        if self.0.get(&id).is_none_or(|old| merit(old) < merit(&line)) {
            self.0.insert(id, line);
        }
        Ok(())
    }

    /// The line of the root's mate: best play if its distance is exact, else the longest defence.
    pub fn trace(&self, graph: &mut Graph, root: VertexId) -> Result<Trace, Contradiction> {
        let is_exact = graph[root].interval.is_exact();
        let (mut id, mut moves) = (root, Vec::new());
        loop {
            let (vertex, distance) = (&graph[id], graph[id].interval.at_most);
            let fits = |line: &&Line| line.length == distance && (line.is_best_play || !is_exact);
            let rest = self.0.get(&id).filter(fits);
            if rest.is_some() || distance == 0 {
                moves.extend(rest.iter().flat_map(|line| &line.moves));
                return Ok(Trace::Whole(moves));
            }
            let below = vertex.node.depth_below(distance);
            let is_derived = graph.combined(id).at_most == distance;
            let continues = |known: Interval| {
                if is_exact && !vertex.node.attacker_to_move() {
                    known.at_least == below
                } else {
                    is_derived && known.at_most == below
                }
            };
            let next = vertex.edges.iter().find(|&&(_, child)| continues(graph[child].interval));
            let Some(&(m, child)) = next else { return Ok(Trace::BreaksOff(id)) };
            if is_exact {
                graph.narrow(child, Interval::exactly(below))?;
            }
            moves.push(m);
            id = child;
        }
    }
}

/// The attacker's moves in a line, if it is legal, passes no draw and ends in the attacker's mate.
fn mate_length(start: &Node, moves: &[Move]) -> Option<Distance> {
    let (mut node, mut length) = (start.clone(), 0 as Distance);
    for &m in moves {
        if node.is_drawn() || !node.position.legal_moves().contains(&m) {
            return None;
        }
        length = length.checked_add(node.attacker_to_move().into())?;
        node = node.child(m);
    }
    (node.at_a_glance() == Interval::exactly(0)).then_some(length)
}

/// A proof that is being put together.
pub(crate) struct ProofAssembly {
    strategy: Strategy,
    /// The vertices whose part is still to come, each with its bound.
    pub missing: BTreeMap<VertexId, Distance>,
    is_too_large: bool,
    /// Whether parts of any size are verified, since no checker will follow.
    verifies_all: bool,
}

impl ProofAssembly {
    pub fn new(graph: &mut Graph, root: VertexId, verifies_all: bool) -> ProofAssembly {
        let (mut strategy, mut missing) = (Strategy::default(), BTreeMap::new());
        let mut stack = vec![root];
        graph.start_walk();
        while let Some(id) = stack.pop() {
            let distance = graph[id].interval.at_most;
            if distance == 0 || !graph.first_visit(id) {
                continue;
            }
            let vertex = &graph[id];
            let quickest = vertex.edges.iter().min_by_key(|edge| graph[edge.1].interval.at_most);
            match quickest.filter(|_| graph.combined(id).at_most == distance) {
                None => drop(missing.insert(id, distance)),
                Some(&(m, child)) if vertex.node.attacker_to_move() => {
                    strategy.insert(vertex.node.key(), m, distance);
                    stack.push(child);
                }
                Some(_) => stack.extend(vertex.edges.iter().map(|edge| edge.1)),
            }
        }
        ProofAssembly { strategy, missing, is_too_large: false, verifies_all }
    }

    /// Takes in a vertex's part of the proof, or `None` if that was too large to send.
    pub fn add(
        &mut self,
        graph: &Graph,
        id: VertexId,
        within: Distance,
        steps: Option<&[Step]>,
    ) -> Result<(), Trouble> {
        if self.missing.get(&id) != Some(&within) {
            return Ok(());
        }
        self.is_too_large = steps.is_none();
        let mut part = Strategy::default();
        steps.into_iter().flatten().for_each(|&(key, m, distance)| part.insert(key, m, distance));
        if steps.is_some_and(|steps| self.verifies_all || steps.len() <= MOST_STEPS_VERIFIED) {
            let claimed = std::mem::take(&mut part);
            verify(&claimed, &graph[id].node, within, &mut part)
                .ok_or(Trouble::Lie("its proof does not mate"))?;
        }
        self.missing.remove(&id);
        part.steps().for_each(|(key, m, distance)| self.strategy.insert(key, m, distance));
        self.is_too_large |= self.strategy.steps().len() > MOST_PROOF_STEPS;
        if self.is_too_large {
            self.missing.clear();
        }
        Ok(())
    }

    /// How many were read.
    pub fn steps(&self) -> usize {
        self.strategy.steps().len().max(if self.is_too_large { MOST_PROOF_STEPS } else { 0 })
    }

    pub fn evidence(self) -> Evidence {
        match (self.is_too_large, self.missing.is_empty()) {
            (true, _) => Evidence::TooLarge,
            (_, true) => Evidence::Whole(self.strategy),
            (_, false) => Evidence::NotInTime,
        }
    }
}

/// The longest line of a strategy, if it mates from the node within the bound. The steps that are
/// used go into `verified`, with their true distances.
fn verify(
    strategy: &Strategy,
    node: &Node,
    within: Distance,
    verified: &mut Strategy,
) -> Option<Distance> {
    if !node.attacker_to_move() {
        let moves = node.position.legal_moves();
        if moves.is_empty() {
            return node.position.is_check().then_some(0);
        }
        let longest = |longest: Distance, &m| {
            Some(longest.max(verify(strategy, &node.child(m), within, verified)?))
        };
        return if node.is_drawn() { None } else { moves.iter().try_fold(0, longest) };
    }
    if let Some((_, distance)) = verified.step(node) {
        return (distance <= within).then_some(distance);
    }
    let (m, _) = strategy.step(node)?;
    if within == 0 || node.is_drawn() || !node.position.legal_moves().contains(&m) {
        return None;
    }
    let distance = 1 + verify(strategy, &node.child(m), within - 1, verified)?;
    verified.insert(node.key(), m, distance);
    Some(distance)
}
