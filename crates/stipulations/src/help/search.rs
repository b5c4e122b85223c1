//! One thread's depth-first search for all lines of one length.

use std::{
    io,
    marker::PhantomData,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use arrayvec::ArrayVec;
use deepmate_board::{Bitboard, Board, Geometry, Key, Move, MoveList, Position, Square, hot};
use deepmate_model::stipulation::Aim;

use super::schedule::Schedule;
use crate::{
    budget::{Budget, Meter, Stopped},
    kernels::{self, Ending, ring},
    mating_net::{Family, LonePiece, MatingNets, Side, within_reach},
    pictures::Prospects,
    table::{Bounds, BoundsTable},
};

/// With fewer half-moves left, threads do not bother to keep out of each other's way.
const SHARED_LEFT: u8 = 6;
/// Help play has no use for [`Bounds::succeeds`], so this value there marks a position that a
/// thread is searching.
const BUSY: u8 = 0;

/// Testing so many pictures takes as long as a node.
const PROSPECTS_PER_NODE: usize = 4;

/// A position to search, with the squares on which the loser's king may still end.
#[derive(Clone, Copy)]
pub struct Node {
    pub position: Position,
    pub targets: Bitboard,
}

#[derive(Clone, Copy)]
struct Child {
    node: Node,
    key: Key,
    m: Move,
}

/// For each possible last square of the king, what the side that is not on move can do there.
type Waiting = ArrayVec<(Square, Family), 64>;

pub struct Searcher<'a, G> {
    schedule: Schedule,
    table: &'a BoundsTable,
    meter: Meter<'a>,
    nets: MatingNets,
    /// In the place of the nets, for a stalemate whose pictures are listed.
    pub prospects: Option<Prospects>,
    /// While the problem has no shorter solution, a position that fails in so many moves fails in
    /// fewer too. Once it has one, each length gets its own entry.
    pub has_shorter: bool,
    /// Other threads use the table too, so a position that one of them is in waits (ABDADA).
    pub is_parallel: bool,
    line: Vec<Move>,
    pub found: Vec<Vec<Move>>,
    /// The search stops when it has found this many.
    pub room: usize,
    /// The children of all nodes on the line.
    stack: Vec<Child>,
    /// The mover's men in each child of the node that is being expanded.
    sides: Vec<Side>,
    geometry: PhantomData<fn() -> G>,
}

impl<'a, G: Geometry> Searcher<'a, G> {
    pub fn new(
        schedule: Schedule,
        table: &'a BoundsTable,
        budget: &'a Budget<'a>,
    ) -> io::Result<Self> {
        Ok(Searcher {
            schedule,
            table,
            meter: Meter::new(budget),
            nets: MatingNets::new(schedule.0.aim())?,
            prospects: None,
            has_shorter: false,
            is_parallel: false,
            line: Vec::new(),
            found: Vec::new(),
            room: 0,
            stack: Vec::new(),
            sides: Vec::new(),
            geometry: PhantomData,
        })
    }

    /// Goes to the end of a line from the position of the pictures, which had `length` half-moves left.
    pub fn follow(&mut self, mut position: Position, line: &[Move], length: u8) {
        let Some(prospects) = &mut self.prospects else { return };
        prospects.clear();
        for (&m, left) in line.iter().zip((1..=length).rev()) {
            let next = self.schedule.play(&position, m, left);
            let (before, moves) = (&position, self.schedule.moves(left - 1));
            let prospects = &mut *prospects;
            hot!(G, { prospects.push(before, &next, moves) });
            position = next;
        }
    }

    /// Records every line of `left` more half-moves. It gives up once another thread `is_done`.
    pub fn solve(&mut self, node: &Node, left: u8, is_done: &AtomicBool) -> Result<(), Stopped> {
        self.stack.clear();
        self.line.clear();
        let key = self.key(&node.position, left);
        match left {
            1 => self.finish(&node.position),
            _ if self.table.get(key).fails >= left => Ok(()),
            _ => self.search(node, key, left, is_done),
        }
    }

    /// The moves that may lead to a solution. `left` is 2 or more.
    pub fn children(&mut self, node: &Node, left: u8) -> Vec<(Move, Node)> {
        self.stack.clear();
        self.expand(node, left);
        self.stack.drain(..).map(|child| (child.m, child.node)).collect()
    }

    #[inline(always)]
    fn key(&self, position: &Position, left: u8) -> Key {
        if self.has_shorter { position.key().with(left.into()) } else { position.key() }
    }

    fn search(
        &mut self,
        node: &Node,
        key: Key,
        left: u8,
        is_done: &AtomicBool,
    ) -> Result<(), Stopped> {
        hot!(G, {
            self.meter.poll()?;
            let is_shared = self.is_parallel && left >= SHARED_LEFT;
            if is_shared {
                if is_done.load(Relaxed) {
                    return Err(Stopped);
                }
                self.table.set(key, Bounds { succeeds: BUSY, ..self.table.get(key) });
            }
            let (first, found) = (self.stack.len(), self.found.len());
            self.expand(node, left);
            let (mut index, first_pass) = (first, self.stack.len());
            while let Some(&child) = self.stack.get(index) {
                index += 1;
                self.line.push(child.m);
                if left == 2 {
                    self.finish(&child.node.position)?;
                } else {
                    match self.table.get(child.key) {
                        Bounds { fails, .. } if fails >= left - 1 => {}
                        Bounds { succeeds: BUSY, .. } if index <= first_pass => {
                            self.stack.push(child);
                        }
                        _ => {
                            if let Some(prospects) = &mut self.prospects {
                                let moves = self.schedule.moves(left - 1);
                                prospects.push(&node.position, &child.node.position, moves);
                            }
                            self.search(&child.node, child.key, left - 1, is_done)?;
                            self.prospects.iter_mut().for_each(Prospects::pop);
                        }
                    }
                }
                self.line.pop();
            }
            self.stack.truncate(first);
            if self.found.len() == found {
                self.table.set(key, Bounds { fails: left, ..Bounds::UNKNOWN });
            } else if is_shared {
                self.table.set(key, Bounds { fails: self.table.get(key).fails, ..Bounds::UNKNOWN });
            }
            Ok(())
        })
    }

    /// Puts the children that pass the bound on the stack.
    #[inline(always)]
    fn expand(&mut self, node: &Node, left: u8) {
        hot!(G, {
            let (position, color) = (&node.position, node.position.turn());
            let (turn, moves_again) = (self.schedule.turn(left), self.schedule.moves_again(left));
            let is_bounded = G::BOARD == Board::Standard && self.prospects.is_none();
            let has_pictures = self.schedule.0.aim() == Aim::Mate && turn.loser_moves > 1;
            let lone = LonePiece::of(position, color ^ turn.is_losers).filter(|_| has_pictures);
            let mut waiting = Waiting::new();
            let targets =
                if is_bounded { self.narrow(node, left, lone, &mut waiting) } else { node.targets };
            if targets.is_empty() {
                return;
            }
            let mut moves = MoveList::new();
            kernels::generate::<G>(position, &mut moves);
            self.meter.count(moves.len());
            let moves_left = if turn.is_losers { turn.loser_moves } else { turn.winner_moves } - 1;
            if is_bounded && turn.is_losers && moves_left == 0 {
                keep_last_moves(position, &waiting, &mut moves);
            }
            // The children are made first and tested afterwards, so that their cache lines can come.
            let (first, is_tested) = (self.stack.len(), is_bounded && moves_left > 0);
            self.sides.clear();
            for &m in &moves {
                let mut child = Node { position: position.play_on::<G>(m), targets };
                if moves_again {
                    if child.position.is_check() {
                        continue;
                    }
                    child.position = child.position.pass();
                }
                if let Some(prospects) = &self.prospects {
                    self.meter.count(prospects.count() / PROSPECTS_PER_NODE);
                    if !prospects.allow(position, &child.position, self.schedule.moves(left - 1)) {
                        continue;
                    }
                }
                if is_tested {
                    let side = Side::of(&child.position, color, moves_left);
                    if turn.is_losers {
                        child.targets &= within_reach(&side);
                    }
                    let Some(target) = child.targets.first() else { continue };
                    self.nets.prefetch(&side, target);
                    if let Some(target) = child.targets.without_first().first() {
                        self.nets.prefetch(&side, target);
                    }
                    self.sides.push(side);
                }
                self.stack.push(Child { node: child, key: Key::default(), m });
            }
            let place =
                |target: Square| (targets.0 & ((1 << target as u32) - 1)).count_ones() as usize;
            let mut kept = first;
            for index in first..self.stack.len() {
                let mut targets = self.stack[index].node.targets;
                // One possible square will do. The child looks at the others if it is searched.
                while is_tested && let Some(target) = targets.first() {
                    let side = &self.sides[index - first];
                    let ours = match turn.is_losers {
                        true => self.nets.flights::<G>(side, target, lone),
                        false => self.nets.guards::<G>(side, target, lone),
                    };
                    if ours.intersects(&waiting[place(target)].1) {
                        break;
                    }
                    targets.discard_first();
                }
                if targets.any() {
                    let mut child = self.stack[index];
                    child.node.targets = targets;
                    if left > 2 {
                        child.key = self.key(&child.node.position, left - 1);
                        self.table.prefetch(child.key);
                    }
                    self.stack[kept] = child;
                    kept += 1;
                }
            }
            self.stack.truncate(kept);
        })
    }

    /// The squares on which the loser's king may end.
    #[inline(always)]
    fn narrow(
        &mut self,
        node: &Node,
        left: u8,
        lone: Option<LonePiece>,
        waiting: &mut Waiting,
    ) -> Bitboard {
        let turn = self.schedule.turn(left);
        let winner = node.position.turn() ^ turn.is_losers;
        let loser = Side::of(&node.position, !winner, turn.loser_moves);
        let winner = Side::of(&node.position, winner, turn.winner_moves);
        let mut targets = Bitboard::EMPTY;
        for target in node.targets & within_reach(&loser) {
            let guards = self.nets.guards::<G>(&winner, target, lone);
            if guards == Family::EMPTY {
                continue;
            }
            let flights = self.nets.flights::<G>(&loser, target, lone);
            if guards.intersects(&flights) {
                targets |= target;
                waiting.push((target, if turn.is_losers { guards } else { flights }));
            }
        }
        targets
    }

    #[inline(always)]
    fn finish(&mut self, position: &Position) -> Result<(), Stopped> {
        match self.schedule.ending().is_possible::<G>(position) {
            true => self.record(position),
            false => Ok(()),
        }
    }

    #[cold]
    fn record(&mut self, position: &Position) -> Result<(), Stopped> {
        let (ending, mut last_moves) = (self.schedule.ending(), MoveList::new());
        ending.find::<G>(position, Some(&mut last_moves));
        for m in last_moves {
            let line = [&self.line[..], &[m]].concat();
            if let Ending::Force(_) = ending {
                let forced = position.play(m).legal_moves().into_iter();
                self.found.extend(forced.map(|last| [&line[..], &[last]].concat()));
            } else {
                self.found.push(line);
            }
        }
        if self.found.len() > self.room { Err(Stopped) } else { Ok(()) }
    }
}

/// Keeps those of the loser's last moves after which the winner could guard every flight.
#[inline(always)]
fn keep_last_moves(position: &Position, waiting: &Waiting, moves: &mut MoveList) {
    let king = position.our_king();
    let men = position.us().without(king);
    let (mut steps, mut blocks) = (Bitboard::EMPTY, Bitboard::EMPTY);
    let mut staying = Family::EMPTY;
    for &(target, guards) in waiting {
        if target != king {
            steps.set(target, guards.contains(ring::byte(target, !men)));
        } else if guards.contains(ring::byte(king, !men)) {
            (staying, blocks) = (guards, Bitboard::FULL);
        } else {
            (staying, blocks) = (guards, deepmate_board::attacks::king_attacks(king));
        }
    }
    let mut kept = 0;
    for index in 0..moves.len() {
        let m = moves[index];
        let may_do = if m.from() == king {
            steps.contains(m.to()) | !m.is_normal()
        } else {
            blocks.contains(m.to())
                && staying.contains(ring::byte(king, !(men ^ m.from() ^ m.to())))
        };
        moves[kept] = m;
        kept += usize::from(may_do);
    }
    moves.truncate(kept);
}
