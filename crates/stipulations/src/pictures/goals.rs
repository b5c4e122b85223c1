//! Where a man must end, as his moves to get there from any place on an empty board.

use std::collections::HashMap;

use deepmate_board::{Bitboard, Color, Rank, Role, Square, pawn_attacks, pawn_pushes};

use super::men::Place;
use crate::routes::{NEVER, spread};

/// For each role, the squares on which a man may end in it.
pub type Ends = [Bitboard; 6];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Goal(u16);

impl Goal {
    /// One of the winner's men may then end anywhere or be taken. One of the loser's must be taken.
    pub const NONE: Goal = Goal(0);
}

/// By the role and the square, and last for a man that is taken.
type Distances = [[u8; 64]; 7];

pub struct Goals {
    distances: Vec<Distances>,
    known: HashMap<(Ends, Option<(Color, bool)>), Goal>,
}

impl Goals {
    pub fn new() -> Goals {
        Goals { distances: vec![[[0; 64]; 7]], known: HashMap::new() }
    }

    /// `pawn` is for a man who starts as one: his colour, and whether he has anything to capture.
    /// `None` if there are too many goals.
    pub fn add(&mut self, ends: Ends, pawn: Option<(Color, bool)>) -> Option<Goal> {
        if let Some(&goal) = self.known.get(&(ends, pawn)) {
            return Some(goal);
        }
        let goal = Goal(self.distances.len().try_into().ok()?);
        let mut distances = [[NEVER; 64]; 7];
        for (index, role) in
            Role::ALL.into_iter().enumerate().skip(1).filter(|&(it, _)| ends[it].any())
        {
            distances[index] = spread(role.of(Color::White), [0; 64], ends[index]);
        }
        if let Some((color, captures)) = pawn {
            distances[0] = pawn_distances(color, captures, ends[0], &distances);
        }
        self.distances.push(distances);
        self.known.insert((ends, pawn), goal);
        Some(goal)
    }

    #[inline(always)]
    pub fn distance(&self, goal: Goal, place: Place) -> u8 {
        self.distances[usize::from(goal.0)].as_flattened()[place.index()]
    }

    #[inline(always)]
    pub fn distances(&self, goal: Goal, role: Role) -> &[u8; 64] {
        &self.distances[usize::from(goal.0)][role as usize - 1]
    }
}

fn pawn_distances(color: Color, captures: bool, ends: Bitboard, pieces: &Distances) -> [u8; 64] {
    let mut distances = [NEVER; 64];
    for square in Bitboard::from_rank(color.relative_rank(Rank::Eighth)) {
        let promoted = pieces[1..5].iter().map(|role| role[square as usize]);
        distances[square as usize] = promoted.fold(NEVER, u8::min);
    }
    for rank in Rank::ALL[1..7].iter().rev().map(|&rank| color.relative_rank(rank)) {
        for square in Bitboard::from_rank(rank) {
            let next = pawn_moves(color, square, captures).into_iter();
            let moving = next.map(|to| distances[to as usize] + 1).fold(NEVER, u8::min);
            distances[square as usize] = if ends.contains(square) { 0 } else { moving };
        }
    }
    distances
}

fn pawn_moves(color: Color, from: Square, captures: bool) -> Bitboard {
    let from = Bitboard::from(from);
    let passed = pawn_pushes(color, from & color.relative_rank(Rank::Second));
    pawn_pushes(color, from | passed)
        | if captures { pawn_attacks(color, from) } else { Bitboard::EMPTY }
}
