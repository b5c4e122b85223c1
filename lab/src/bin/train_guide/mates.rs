//! Solving the suite and variations of it, for examples.

use std::collections::HashSet;

use anyhow::Result;
use deepmate_lab::suite::KnownMate;
use deepmate_model::{Distance, MAX_MATE};
use deepmate_search::{
    Solver,
    lab::{self, Settings, vary},
};
use fastrand::Rng;

use crate::{attempt::Attempt, examples::Examples};

/// From this length on, a problem has the graph search too.
const GRAPH_LENGTH: Distance = 7;
/// From this length on, it has three times the variations, and these twice the nodes.
const LONG: Distance = 15;
/// A variation gets this part of a problem's nodes.
const VARIATIONS_PART: u64 = 8;
/// A mate that is found in fewer nodes is too plain to take its problem's place.
const PLAIN_NODES: u64 = 10_000;

pub struct Sources<'a> {
    pub suite: &'a [KnownMate],
    /// For each problem, the last variation that was about as long and no plain one. The next are
    /// made from that, so they drift ever further from the suite, towards what the guide finds hard.
    pub latest: Vec<KnownMate>,
    pub nodes: u64,
    pub variations: usize,
}

impl Sources<'_> {
    /// Goes once through the suite, from where the last run stopped.
    pub fn round(
        &mut self,
        settings: &Settings,
        examples: &mut Examples,
        rng: &mut Rng,
    ) -> Result<()> {
        let new_solver = |nodes: u64| -> Result<Solver> {
            let mut solver = Solver::new((nodes as usize >> 14).max(4), 1)?;
            lab::tune(&mut solver, settings.clone());
            Ok(solver)
        };
        let (suite, nodes) = (self.suite, self.nodes);
        let (mut large, mut small) = (new_solver(nodes)?, new_solver(2 * nodes / VARIATIONS_PART)?);
        let first = examples.all.last().map_or(0, |(problem, _)| problem + 1);
        let taught: HashSet<usize> = examples.all.iter().map(|&(problem, _)| problem).collect();
        let (mut solved, mut varied, mut kept) = (0, 0, 0);
        for (problem, known) in suite.iter().enumerate().cycle().skip(first).take(suite.len()) {
            let (has_graph, is_long) = (known.mate >= GRAPH_LENGTH, known.mate >= LONG);
            if !taught.contains(&problem) {
                let mut attempt = Attempt::new(&mut large, nodes, rng);
                let by_finder = attempt.find(known);
                let by_graph = has_graph.then(|| attempt.explore(known)).flatten();
                solved += usize::from(by_finder.or(by_graph).is_some());
                examples.add(problem, attempt.examples)?;
            }
            let (latest, nodes) =
                (&mut self.latest[problem], (nodes / VARIATIONS_PART) << u8::from(is_long));
            for _ in 0..self.variations * if is_long { 3 } else { 1 } {
                let position = (0..rng.usize(1..=3))
                    .fold(latest.position, |it, _| vary(&it, rng).unwrap_or(it));
                let mate = if rng.usize(..3) == 0 { MAX_MATE } else { latest.mate + rng.u16(2..8) };
                let variation = KnownMate { position, mate: mate.min(MAX_MATE), ..*known };
                let by_graph = has_graph && rng.bool();
                let mut attempt = Attempt::new(&mut small, nodes, rng);
                let found =
                    if by_graph { attempt.explore(&variation) } else { attempt.shorten(variation) };
                examples.add(problem, attempt.examples)?;
                let Some(found) = found else { continue };
                varied += 1;
                let lengths = (2 * known.mate / 3).min(LONG)..=known.mate + 6;
                if found.nodes >= PLAIN_NODES && lengths.contains(&found.mate) {
                    (*latest, kept) = (KnownMate { mate: found.mate, ..variation }, kept + 1);
                }
            }
        }
        eprintln!("solved {solved} problems and {varied} variations, of which {kept} were kept");
        Ok(())
    }
}
