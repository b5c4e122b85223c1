//! One thread of the playing search: its state, and iterative deepening at the root.

use std::{
    cmp::Reverse,
    marker::PhantomData,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use deepmate_board::{FIFTY_MOVES, Geometry, Move, Position};

use super::{
    Guess, Guide, MATE, MATE_IN_SIGHT, MAX_PLY, Query,
    frame::{Frame, late_move_reduction},
    history::{Arrival, History},
    table::{Entry, Transpositions},
};
use crate::eval::{Weights, evaluate};

const POLL_NODES: u64 = 512;
/// A search that is stopped at once still has these nodes to find a sane move.
const GRACE_NODES: u64 = 2048;
const MAX_DEPTH: u32 = 100;
const FIRST_WINDOW: i32 = 18;
const SQUARE_PAIRS: usize = 1 << 12;

/// What the threads of one search share.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub query: &'a Query<'a>,
    pub guide: &'a dyn Guide,
    pub table: &'a Transpositions,
    pub weights: &'a Weights,
    pub is_over: &'a AtomicBool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Level {
    /// The move that is being tried.
    pub arrival: Arrival,
    pub standing: i32,
    pub killer: Option<Move>,
}

pub(super) struct Worker<'a, G> {
    pub shared: Shared<'a>,
    pub history: &'a mut History,
    /// The keys of the game and of the moves being tried.
    pub path: Vec<u64>,
    /// A ply's level is at `ply + 2`, so that every ply has two before it.
    pub stack: [Level; MAX_PLY + 3],
    /// The best line from each ply.
    pub lines: Vec<Vec<Move>>,
    pub is_stopped: bool,
    nodes: u64,
    nodes_counted: u64,
    /// The nodes below each first move, by its squares.
    effort: Vec<u64>,
    geometry: PhantomData<G>,
}

#[inline(always)]
pub(super) fn key(position: &Position) -> u64 {
    position.key().0 as u64
}

impl<'a, G: Geometry> Worker<'a, G> {
    pub fn new(shared: Shared<'a>, history: &'a mut History) -> Self {
        let recent = shared.query.game.positions().iter().rev().take(FIFTY_MOVES.into());
        Worker {
            shared,
            history,
            path: recent.rev().map(key).collect(),
            stack: [Level::default(); MAX_PLY + 3],
            lines: vec![Vec::new(); MAX_PLY + 1],
            is_stopped: false,
            nodes: 0,
            nodes_counted: 0,
            effort: vec![0; SQUARE_PAIRS],
            geometry: PhantomData,
        }
    }

    /// Searches deeper and deeper. Only the leading thread talks to the guide about it.
    pub fn deepen(&mut self, leads: bool) -> Vec<Guess> {
        let Shared { query, guide, weights, .. } = self.shared;
        let position = query.game.position();
        self.stack[2].standing = evaluate::<G>(weights, position);
        let at_first_sight =
            |&m: &Move| Guess { value: -evaluate::<G>(weights, &position.play(m)), moves: vec![m] };
        let mut roots: Vec<Guess> = query.moves.iter().map(at_first_sight).collect();
        roots.sort_by_key(|root| Reverse(root.value));
        let lines = query.lines.min(roots.len());
        for depth in 1..=query.depth.clamp(1, MAX_DEPTH) {
            for line in 0..lines {
                self.find_best(&mut roots[line..], depth as i32);
            }
            self.count();
            if self.is_stopped {
                break;
            }
            roots[..lines].sort_by_key(|root| Reverse(root.value));
            let doubt = 1.0 - *self.effort_of(roots[0].moves[0]) as f64 / self.nodes.max(1) as f64;
            if leads && !guide.goes_deeper(depth, &roots[..lines], doubt) {
                break;
            }
        }
        roots.truncate(lines);
        roots
    }

    /// Brings the best of `roots` to the front, with a window that widens from its last value.
    fn find_best(&mut self, roots: &mut [Guess], depth: i32) {
        let mut margin = if depth < 4 { 2 * MATE } else { FIRST_WINDOW };
        let (mut alpha, mut beta) = (roots[0].value - margin, roots[0].value + margin);
        while !self.is_stopped {
            let frame = Frame {
                alpha: alpha.max(-MATE),
                beta: beta.min(MATE),
                depth,
                ply: 0,
                is_cut: false,
            };
            let value = self.search_root(roots, frame);
            margin *= 2;
            if value <= alpha {
                alpha = value - margin;
            } else if value >= beta {
                beta = value + margin;
            } else {
                break;
            }
        }
    }

    fn search_root(&mut self, roots: &mut [Guess], mut frame: Frame) -> i32 {
        let position = self.shared.query.game.position();
        let mut best_value = -MATE;
        for index in 0..roots.len() {
            let m = roots[index].moves[0];
            let is_late = index > 2 && !position.is_capture(m);
            let reduction = if is_late {
                (late_move_reduction(frame.depth, index as i32) - 1).max(1)
            } else {
                0
            };
            let start = self.nodes;
            let value = self.try_move(position, m, frame, (index > 0).then_some(reduction));
            *self.effort_of(m) += self.nodes - start;
            if self.is_stopped {
                break;
            }
            best_value = best_value.max(value);
            if value > frame.alpha {
                frame.alpha = value;
                self.extend_line(0, m);
                roots[index] = Guess { value, moves: self.lines[0].clone() };
                roots[..=index].rotate_right(1);
            }
            if value >= frame.beta {
                break;
            }
        }
        best_value
    }

    fn effort_of(&mut self, m: Move) -> &mut u64 {
        &mut self.effort[usize::from(m.to_bits()) % SQUARE_PAIRS]
    }

    /// Counts a node, and says whether to stop.
    #[inline(always)]
    pub fn visit(&mut self) -> bool {
        self.nodes += 1;
        if self.nodes.is_multiple_of(POLL_NODES) || self.nodes >= self.shared.query.nodes {
            self.poll();
        }
        self.is_stopped
    }

    #[cold]
    fn poll(&mut self) {
        self.count();
        let Shared { query, guide, is_over, .. } = self.shared;
        self.is_stopped |= self.nodes >= query.nodes
            || is_over.load(Relaxed)
            || self.nodes >= GRACE_NODES && guide.should_stop();
    }

    fn count(&mut self) {
        self.shared.guide.count(self.nodes - self.nodes_counted);
        self.nodes_counted = self.nodes;
    }

    /// A position that the search itself repeats is a draw at once; one from the game, the third time.
    #[inline(always)]
    pub fn is_draw(&self, position: &Position, key: u64, ply: usize) -> bool {
        if position.counter() >= FIFTY_MOVES {
            return !position.is_checkmate();
        }
        let mut was_seen = false;
        for back in (4..=usize::from(position.counter()).min(self.path.len())).step_by(2) {
            if self.path[self.path.len() - back] == key {
                if back < ply || was_seen {
                    return true;
                }
                was_seen = true;
            }
        }
        position.is_insufficient_material()
    }

    pub fn extend_line(&mut self, ply: usize, m: Move) {
        if let [line, rest, ..] = &mut self.lines[ply..] {
            line.clear();
            line.push(m);
            line.extend_from_slice(rest);
        }
    }

    /// The table counts a mate from its position, the search from the root.
    #[inline(always)]
    pub fn probe(&self, key: u64, ply: usize) -> Option<Entry> {
        let entry = self.shared.table.probe(key)?;
        Some(Entry { value: nearer(entry.value, -(ply as i32)), ..entry })
    }

    #[inline(always)]
    pub fn store(&self, key: u64, ply: usize, entry: Entry) {
        self.shared.table.store(key, Entry { value: nearer(entry.value, ply as i32), ..entry });
    }
}

#[inline(always)]
fn nearer(value: i32, plies: i32) -> i32 {
    if value.abs() >= MATE_IN_SIGHT { value + value.signum() * plies } else { value }
}
