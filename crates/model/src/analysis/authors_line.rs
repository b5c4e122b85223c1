//! Holding the author's line against the solution.

use deepmate_board::{Move, Position};

use super::{Analysis, Attack, Play, main_line::Choice};

/// The first attack of the author's line that is not one of the solution.
#[derive(Clone, Copy, Debug)]
pub struct Departure<'a> {
    /// The half-moves of the line before it.
    pub ply: usize,
    pub before: Position,
    pub played: Move,
    pub fault: LineFault,
    /// The quickest attack that is known there.
    pub better: Option<&'a Attack>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineFault {
    /// Another move mates in fewer moves than the line has left.
    Slow,
    /// It is proven not to mate as soon as the better move, or as stipulated.
    Fails,
    /// It is neither proven nor refuted.
    Open,
}

words!(LineFault: Slow "slow", Fails "fails", Open "open");

impl Analysis {
    /// The choice at each attack of a line, by its half-move, up to the first that is not in the tree.
    pub(crate) fn follow<'a>(&'a self, line: &[Move]) -> Vec<(usize, Choice<'a>)> {
        let reply = |play: &'a Play, ply: usize| {
            let defence = play.defences.iter().find(|defence| Some(&defence.m) == line.get(ply))?;
            Some((ply + 1, Choice::after(defence)))
        };
        let first =
            self.post_key.as_ref().map_or(Some((0, self.first_choice())), |it| reply(it, 0));
        let next = |&(ply, choice): &(usize, Choice<'a>)| {
            let attack = choice.attacks.iter().find(|attack| Some(&attack.m) == line.get(ply))?;
            reply(attack.play.as_deref()?, ply + 1)
        };
        std::iter::successors(first, next).take_while(|&(ply, _)| ply < line.len()).collect()
    }

    /// Where the author's line leaves the solution, if it does.
    pub fn departure(&self) -> Option<Departure<'_>> {
        let line = &self.authors_line;
        let (ply, Choice { attacks, is_whole }) = self.follow(line).pop()?;
        let (played, better) = (line[ply], attacks.first());
        if attacks.iter().any(|attack| attack.m == played) {
            return None;
        }
        let left = (line.len() - ply).div_ceil(2);
        let fault = match better {
            Some(better) if usize::from(better.length()) < left && ply > 0 => LineFault::Slow,
            _ if is_whole => LineFault::Fails,
            _ => LineFault::Open,
        };
        let before = line[..ply].iter().fold(*self.root(), |position, &m| position.play(m));
        Some(Departure { ply, before, played, fault, better })
    }
}
