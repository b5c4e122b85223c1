//! One thread's depth-first search for all lines of one length.

use std::marker::PhantomData;

use arrayvec::ArrayVec;
use deepmate_board::{Bitboard, Board, Geometry, Key, Move, MoveList, Position, Square, hot};

use super::schedule::Schedule;
use crate::{
    budget::{Budget, Meter, Stopped},
    kernels::{self, Ending, ring},
    mating_net::{Family, MatingNets, Side, within_reach},
    table::{Bounds, Table},
};

/// A position to search, with the squares on which the loser's king may still end.
#[derive(Clone, Copy)]
pub struct Node {
    pub position: Position,
    pub targets: Bitboard,
}

struct Child {
    node: Node,
    key: Key,
    m: Move,
}

/// For each possible last square of the king, what the side that is not on move can do there.
type Waiting = ArrayVec<(Square, Family), 64>;

pub struct Searcher<'a, G> {
    schedule: Schedule,
    table: &'a Table,
    meter: Meter<'a>,
    nets: MatingNets,
    /// While the problem has no shorter solution, a position that fails in so many moves fails in
    /// fewer too. Once it has one, each length gets its own entry.
    pub has_shorter: bool,
    pub line: Vec<Move>,
    pub found: Vec<Vec<Move>>,
    /// The search stops when it has found this many.
    pub room: usize,
    /// The children of all nodes on the line.
    stack: Vec<Child>,
    geometry: PhantomData<fn() -> G>,
}

impl<'a, G: Geometry> Searcher<'a, G> {
    pub fn new(schedule: Schedule, table: &'a Table, budget: &'a Budget<'a>) -> Self {
        Searcher {
            schedule,
            table,
            meter: Meter::new(budget),
            nets: MatingNets::new(schedule.0.aim()),
            has_shorter: false,
            line: Vec::new(),
            found: Vec::new(),
            room: 0,
            stack: Vec::new(),
            geometry: PhantomData,
        }
    }

    /// Records every line of `left` more half-moves.
    pub fn solve(&mut self, node: &Node, left: u8) -> Result<(), Stopped> {
        self.stack.clear();
        self.visit(node, self.key(&node.position, left), left)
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

    #[inline(always)]
    fn visit(&mut self, node: &Node, key: Key, left: u8) -> Result<(), Stopped> {
        if left == 1 {
            self.finish(&node.position)
        } else if self.table.get(key).fails >= left {
            Ok(())
        } else {
            self.search(node, key, left)
        }
    }

    fn search(&mut self, node: &Node, key: Key, left: u8) -> Result<(), Stopped> {
        hot!(G, {
            self.meter.poll()?;
            let (first, found) = (self.stack.len(), self.found.len());
            self.expand(node, left);
            for index in first..self.stack.len() {
                let Child { node, key, m } = self.stack[index];
                self.line.push(m);
                self.visit(&node, key, left - 1)?;
                self.line.pop();
            }
            self.stack.truncate(first);
            if self.found.len() == found {
                self.table.set(key, Bounds { fails: left, ..Bounds::UNKNOWN });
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
            let is_bounded = G::BOARD == Board::Standard;
            let mut waiting = Waiting::new();
            let targets =
                if is_bounded { self.narrow(node, left, &mut waiting) } else { node.targets };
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
            for &m in &moves {
                let mut child = Node { position: position.play_on::<G>(m), targets };
                if moves_again {
                    if child.position.is_check() {
                        continue;
                    }
                    child.position = child.position.pass();
                }
                if is_bounded && moves_left > 0 {
                    let side = Side::of(&child.position, color, moves_left);
                    if turn.is_losers {
                        child.targets &= within_reach(&side);
                    }
                    // One possible square will do. The child looks at the others if it is searched.
                    for (target, theirs) in &waiting {
                        if child.targets.contains(*target) {
                            let ours = match turn.is_losers {
                                true => self.nets.flights::<G>(&side, *target),
                                false => self.nets.guards::<G>(&side, *target),
                            };
                            if ours.intersects(theirs) {
                                break;
                            }
                            child.targets ^= *target;
                        }
                    }
                    if child.targets.is_empty() {
                        continue;
                    }
                }
                let mut key = Key::default();
                if left > 2 {
                    key = self.key(&child.position, left - 1);
                    self.table.prefetch(key);
                }
                self.stack.push(Child { node: child, key, m });
            }
        })
    }

    /// The squares on which the loser's king may end.
    #[inline(always)]
    fn narrow(&mut self, node: &Node, left: u8, waiting: &mut Waiting) -> Bitboard {
        let turn = self.schedule.turn(left);
        let winner = node.position.turn() ^ turn.is_losers;
        let loser = Side::of(&node.position, !winner, turn.loser_moves);
        let winner = Side::of(&node.position, winner, turn.winner_moves);
        let mut targets = Bitboard::EMPTY;
        for target in node.targets & within_reach(&loser) {
            let guards = self.nets.guards::<G>(&winner, target);
            if guards == Family::EMPTY {
                continue;
            }
            let flights = self.nets.flights::<G>(&loser, target);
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
            let mut line = [&self.line[..], &[m]].concat();
            if let Ending::Force(_) = ending {
                line.push(kernels::sorted_moves(&position.play(m))[0]);
            }
            self.found.push(line);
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
