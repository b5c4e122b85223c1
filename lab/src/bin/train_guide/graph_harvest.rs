//! Lessons for the graph search's network, from the graphs that it builds.

use std::{
    collections::{BTreeSet, HashMap},
    io::Write,
};

use anyhow::Result;
use deepmate_board::{Key, Move};
use deepmate_lab::suite::KnownMate;
use deepmate_search::{
    Solver,
    lab::{self, GRAPH_DEPTH, GraphVertex, Settings},
};
use fastrand::Rng;

use crate::{
    lesson::{Label, Lesson, defences_size},
    variation::vary,
};

/// Shorter problems are left to the finder.
const SHORTEST_PROBLEM: u16 = 8;
/// The node limit is that of a mate this long, and falls with the cube of the length.
const LONG_PROBLEM: u16 = 22;

pub fn harvest(
    suite: &[KnownMate],
    settings: &Settings,
    nodes: u64,
    variations: usize,
    rng: &mut Rng,
    out: &mut impl Write,
) -> Result<()> {
    let mut solver = Solver::new((nodes as usize >> 15).max(32), 1)?;
    lab::tune(&mut solver, settings.clone());
    let (mut solved, mut varied) = (0, 0);
    for (problem, known) in suite.iter().enumerate().filter(|(_, k)| k.mate >= SHORTEST_PROBLEM) {
        let scale = (f64::from(known.mate.min(LONG_PROBLEM)) / f64::from(LONG_PROBLEM)).powi(3);
        let mut study = |known: &KnownMate, nodes: f64, rng: &mut Rng| -> Result<usize> {
            let vertices = lab::explore(&mut solver, &known.root(), nodes as u64);
            if vertices.first().is_none_or(|root| root.mate.is_none_or(|m| m < SHORTEST_PROBLEM)) {
                return Ok(0);
            }
            let lessons = Proofs::new(&vertices).lessons(problem, rng);
            lessons.iter().try_for_each(|lesson| writeln!(out, "{lesson}"))?;
            Ok(1)
        };
        solved += study(known, nodes as f64 * scale, rng)?;
        // A variation of an unsolved problem may be easy, and still show its idea.
        for _ in 0..(variations as f64 * scale).round() as usize {
            let variation = KnownMate { position: vary(&known.position, rng), ..*known };
            varied += study(&variation, nodes as f64 * scale / 10.0, rng)?;
        }
    }
    eprintln!("within {nodes} nodes: {solved} problems, and {varied} variations");
    Ok(())
}

struct Proofs<'a> {
    /// The root first.
    vertices: &'a [GraphVertex],
    by_key: HashMap<Key, usize>,
    /// In bits, of each vertex that has a proof.
    sizes: Vec<Option<f32>>,
}

impl Proofs<'_> {
    fn new(vertices: &[GraphVertex]) -> Proofs<'_> {
        let by_key = vertices.iter().map(|vertex| vertex.position.key()).zip(0..).collect();
        let mut proofs = Proofs { vertices, by_key, sizes: vec![None; vertices.len()] };
        let mut proven: Vec<_> =
            (0..vertices.len()).filter(|&id| vertices[id].mate.is_some()).collect();
        proven.sort_by_key(|&id| (vertices[id].mate, !vertices[id].attacks));
        for id in proven {
            let vertex = &vertices[id];
            let quick = f32::from(vertex.mate.unwrap_or(1)).log2();
            let below = |&m: &Move| proofs.size_after(id, m);
            proofs.sizes[id] = Some(match vertex.attacks {
                true => vertex
                    .best
                    .as_ref()
                    .and_then(below)
                    .map_or(quick, |size| (size.exp2() + 2.0).log2()),
                false => defences_size(
                    &vertex.moves.iter().map(|m| below(m).unwrap_or(1.5)).collect::<Vec<_>>(),
                ),
            });
        }
        proofs
    }

    fn child(&self, id: usize, m: Move) -> Option<usize> {
        self.by_key.get(&self.vertices[id].position.play(m).key()).copied()
    }

    fn size_after(&self, id: usize, m: Move) -> Option<f32> {
        self.sizes[self.child(id, m)?]
    }

    /// Of lines through the proof, and of as many vertices from anywhere, which show where the
    /// search goes astray.
    fn lessons(&self, problem: usize, rng: &mut Rng) -> Vec<Lesson> {
        let mut chosen = BTreeSet::new();
        for _ in 0..(self.vertices.len() / 200 + 2).ilog2() {
            let mut next = Some(0);
            while let Some(id) = next {
                chosen.insert(id);
                next = self.step(id, rng);
            }
        }
        chosen.extend(
            (0..2 * chosen.len()).map(|_| rng.usize(..self.vertices.len())).collect::<Vec<_>>(),
        );
        chosen.into_iter().filter_map(|id| self.lesson(problem, id)).collect()
    }

    /// Goes down a proof, to the larger branches more often.
    fn step(&self, id: usize, rng: &mut Rng) -> Option<usize> {
        let vertex = &self.vertices[id];
        if vertex.attacks {
            return self
                .child(id, vertex.best?)
                .filter(|&child| self.vertices[child].mate < vertex.mate);
        }
        let mut draw = |&m: &Move| Some((self.size_after(id, m)?.exp2() / -rng.f32().ln(), m));
        let (_, m) =
            vertex.moves.iter().filter_map(&mut draw).max_by(|a, b| a.0.total_cmp(&b.0))?;
        self.child(id, m).filter(|&child| self.vertices[child].mate <= vertex.mate)
    }

    fn lesson(&self, problem: usize, id: usize) -> Option<Lesson> {
        let GraphVertex { position, attacks, mate, ref moves, ref open_moves, .. } =
            self.vertices[id];
        let label = |m: Move| match self.size_after(id, m) {
            Some(size) => Some((m, Label::Mate(size))),
            None if !attacks => open_moves.contains(&m).then_some((m, Label::Suspect)),
            None => (mate.is_some() || self.child(id, m).is_some()).then_some((m, Label::NoMate)),
        };
        let moves = if attacks { position.legal_moves().to_vec() } else { moves.clone() };
        let moves: Vec<_> = moves.into_iter().filter_map(label).collect();
        let has_mate = moves.iter().any(|(_, label)| matches!(label, Label::Mate(_)));
        // A quick mate's move has no vertex, so its position would teach that nothing mates.
        let is_sound = !moves.is_empty() && (has_mate || mate.is_none());
        is_sound.then_some(Lesson { problem, position, attacks, depth: GRAPH_DEPTH, moves })
    }
}
