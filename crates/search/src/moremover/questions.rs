//! The open questions of some lines, and which of them each search takes next.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashSet},
};

use deepmate_model::Distance;

use super::vertices::{Id, Vertices};
use crate::{
    control::Stopped,
    cost::{Cost, log},
};

/// How many times the work of a search for a dual each other question gets.
pub(super) const SHORTER_MATE: u64 = 4;
pub(super) const COOK: u64 = 6;
pub(super) const DUAL: u64 = 1;

/// Whether a vertex has a mate within a length.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Question {
    within: Distance,
    id: Id,
    weight: u64,
}

#[derive(Default)]
pub(super) struct Questions {
    asked: HashSet<(Id, Distance)>,
    /// The nearest to the mate first. A shorter mate is ruled out before the duals are.
    for_prover: BinaryHeap<Reverse<(Distance, bool, Question)>>,
    /// By the work that each has had, times its proof number and over its weight.
    for_finder: BinaryHeap<Reverse<(Cost, Question)>>,
}

impl Questions {
    pub fn ask(&mut self, vertices: &Vertices, id: Id, within: Distance, weight: u64) {
        if vertices.is_open(id, within) && self.asked.insert((id, within)) {
            let question = Question { within, id, weight };
            let is_after_attack = !vertices[id].node.attacker_to_move();
            self.for_prover.push(Reverse((within, is_after_attack, question)));
            self.queue(vertices, question);
        }
    }

    pub fn ask_for_shorter(&mut self, vertices: &Vertices, id: Id) {
        if let Some(within) = vertices.mate(id).checked_sub(1) {
            self.ask(vertices, id, within, SHORTER_MATE);
        }
    }

    /// Whether the other moves of an expanded vertex mate within this length.
    pub fn ask_for_others(&mut self, vertices: &Vertices, id: Id, within: Distance, weight: u64) {
        for &(_, child) in &vertices[id].edges {
            self.ask(vertices, child, within - 1, weight);
        }
    }

    /// Whether the threat after an attack is as long as the attack's mate, or there is none.
    pub fn ask_for_threat(&mut self, vertices: &Vertices, threat: Id, length: Distance) {
        self.ask(vertices, threat, length, DUAL);
    }

    fn queue(&mut self, vertices: &Vertices, question: Question) {
        let vertex = &vertices[question.id];
        // Where the finder has given up, the prover is often quick.
        let doubt = if vertex.proof_number == u64::MAX { 1 << 30 } else { vertex.proof_number };
        let turn = log(vertex.spent as f32 * doubt.max(1) as f32 / question.weight as f32);
        self.for_finder.push(Reverse((turn, question)));
    }

    /// A turn of the prover. Returns whether there was any question for it.
    pub fn prove(&mut self, vertices: &mut Vertices, budget: u64) -> bool {
        while let Some(&Reverse((.., Question { id, within, .. }))) = self.for_prover.peek() {
            if vertices.is_open(id, within) {
                vertices.prove(id, within, budget);
                return true;
            }
            self.for_prover.pop();
        }
        false
    }

    /// The same for the selective searches.
    pub fn seek(&mut self, vertices: &mut Vertices) -> Result<bool, Stopped> {
        while let Some(Reverse((_, question))) = self.for_finder.pop() {
            if vertices.is_open(question.id, question.within) {
                vertices.seek(question.id, question.within)?;
                self.queue(vertices, question);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
