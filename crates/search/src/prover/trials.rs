//! Examples for the network that ranks defences. Now and then the prover refutes an attack by
//! several defences, and notes what each has cost.

use deepmate_board::{Geometry, Move, Position};
use deepmate_model::{
    Distance,
    example::{Example, Label},
};
use fastrand::Rng;

use super::{
    schedule::{Schedule, Teach, Trials},
    search::Prover,
};
use crate::{control::Stopped, cost::log};

/// After so many examples, trials are a quarter as frequent. A long proof needs ever fewer, and each
/// worker of a large cluster must fit those of all.
const SETTLING_EXAMPLES: f64 = 30_000.0;
/// A defence is given up at this many times the nodes of the best so far.
const PATIENCE: u64 = 3;
/// A position takes about this long before its first node.
const OVERHEAD_NODES: u64 = 40;
const FIRST_DEFENCES: usize = 6;
const BATCH: usize = 64;

impl<'a, G: Geometry> Prover<'a, G> {
    /// The proof has had so many `examples`, here or on other machines.
    pub fn learn_with(&mut self, teach: Teach<'a>, rng: Rng, schedule: Schedule, examples: u64) {
        let growth = (1.0 + examples as f64 / SETTLING_EXAMPLES).powi(2);
        let pause = (f64::from(self.settings.trial_pause) * growth) as u64;
        // Examples may have come from elsewhere.
        let (examples, weights) = (Vec::new(), teach(Vec::new()));
        self.trials = Some(Box::new(Trials { teach, rng, pause, examples, weights }));
        self.schedule = schedule;
    }

    /// What is left of its pauses. Short tasks would spend too much on trials if each began afresh.
    pub fn next_schedule(&self) -> Schedule {
        self.schedule.after(self.kernel.searcher.nodes)
    }

    /// Tries the first defences in their order, and one of the others.
    #[cold]
    #[inline(never)]
    pub(super) fn trial(
        &mut self,
        position: &Position,
        ordered: &[Move],
        depth: Distance,
    ) -> Result<(), Stopped> {
        let Some(trials) = self.trials.as_mut().filter(|_| ordered.len() > 1) else {
            return Ok(());
        };
        let (first, others) = ordered.split_at(ordered.len().min(FIRST_DEFENCES));
        let pause = trials.pause;
        let mut defences = first.to_vec();
        defences.extend(trials.rng.choice(others));
        let mut schedule = std::mem::replace(&mut self.schedule, Schedule::NEVER);
        let start = self.kernel.searcher.nodes;
        let moves = self.compare(position, &defences, depth);
        let cost = self.kernel.searcher.nodes - start;
        schedule.0.iter_mut().for_each(|due| *due = due.saturating_add(cost));
        schedule.0[usize::from(depth)] = start + (cost + OVERHEAD_NODES * 8) * pause;
        self.schedule = schedule;
        // A trial that was stopped gets its pause too, or each short task would begin it again.
        let moves = moves?;
        let Some(trials) = &mut self.trials else { return Ok(()) };
        if moves.iter().any(|(_, label)| matches!(label, Label::Refutes(_))) {
            trials.examples.push(Example { position: *position, attacks: false, depth, moves });
        }
        if trials.examples.len() >= BATCH {
            trials.weights = (trials.teach)(std::mem::take(&mut trials.examples));
        }
        Ok(())
    }

    fn compare(
        &mut self,
        position: &Position,
        defences: &[Move],
        depth: Distance,
    ) -> Result<Vec<(Move, Label)>, Stopped> {
        let (mut moves, mut most) = (Vec::new(), u64::MAX);
        for &m in defences {
            let searcher = &mut self.kernel.searcher;
            let (child, start) = (searcher.play(position, m), searcher.nodes);
            if searcher.known.is_drawn(&child) {
                continue;
            }
            searcher.most_nodes = start.saturating_add(most);
            let key = searcher.known.key(&child);
            let found = self.decide(&child, key, depth);
            let searcher = &mut self.kernel.searcher;
            searcher.most_nodes = u64::MAX;
            searcher.poll()?;
            let nodes = searcher.nodes - start + OVERHEAD_NODES;
            let bits = |nodes: u64| log(nodes as f32) as i16;
            moves.push(match found {
                Ok(entry) if entry.interval.at_most <= depth => (m, Label::Mate(bits(nodes))),
                Ok(_) => {
                    most = most.min(PATIENCE * nodes);
                    (m, Label::Refutes(bits(nodes)))
                }
                Err(Stopped) => (m, Label::Refutes(bits(2 * nodes))),
            });
        }
        Ok(moves)
    }
}
