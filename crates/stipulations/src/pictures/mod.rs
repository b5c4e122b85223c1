//! A bound for stalemate by help: the final positions that can still be reached.
//!
//! In a stalemate each of the loser's men is taken, blocked or pinned, which few positions allow. So
//! they are listed before the search, as *pictures*: a goal for each man that has a part in one. A
//! picture stays in prospect while each side has the moves for its goals on an empty board, and the
//! men that must be taken have time to meet their takers. A line ends when none is left.

mod cages;
mod duties;
mod goals;
mod list;
mod men;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use deepmate_board::Position;
pub use list::Pictures;
use list::{Clock, Prospect};
use men::Men;

/// The pictures in prospect at each position of one thread's line.
pub struct Prospects {
    pictures: Arc<Pictures>,
    /// After each move: the men, and where the position's prospects begin.
    line: Vec<(Men, usize)>,
    stack: Vec<Prospect>,
}

impl Prospects {
    pub fn new(pictures: Arc<Pictures>) -> Prospects {
        Prospects { pictures, line: Vec::new(), stack: Vec::new() }
    }

    /// Goes back to the diagram.
    pub fn clear(&mut self) {
        self.line.clear();
        self.stack.clear();
    }

    #[inline(always)]
    fn current(&self) -> (Men, &[Prospect]) {
        match self.line.last() {
            Some(&(men, first)) => (men, &self.stack[first..]),
            None => (self.pictures.men, &self.pictures.at_start),
        }
    }

    /// How many there are at the end of the line.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.current().1.len()
    }

    /// Whether any is left after a move, with so many moves of the loser and of the winner to come.
    #[inline(always)]
    pub fn allow(&self, before: &Position, after: &Position, moves: [u8; 2]) -> bool {
        let (mut men, prospects) = self.current();
        let (change, clock) = (men.play(before, after), Clock::new(after, men.loser, moves));
        for prospect in prospects {
            if self.pictures.after(prospect, change, &men, clock).is_some() {
                return true;
            }
        }
        false
    }

    /// Adds that move to the line.
    #[inline(always)]
    pub fn push(&mut self, before: &Position, after: &Position, moves: [u8; 2]) {
        let ((mut men, _), count, first) = (self.current(), self.count(), self.stack.len());
        let (change, clock) = (men.play(before, after), Clock::new(after, men.loser, moves));
        for index in 0..count {
            let prospect = match self.line.last() {
                Some(&(_, start)) => &self.stack[start + index],
                None => &self.pictures.at_start[index],
            };
            if let Some(left) = self.pictures.after(prospect, change, &men, clock) {
                self.stack.push(left);
            }
        }
        self.line.push((men, first));
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        if let Some((_, first)) = self.line.pop() {
            self.stack.truncate(first);
        }
    }
}
