//! Scored lines, and the ranking of the solver's among the playing search's.

use std::{cmp::Reverse, collections::HashSet};

use deepmate_board::{Move, Position};
use deepmate_model::{Answer, Distance, Verdict};

/// For the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    Centipawns(i32),
    /// Proven: it mates within this many moves.
    Mate(Distance),
    /// Proven: it is mated within this many moves.
    Mated(Distance),
}

impl Score {
    /// Higher is better.
    fn merit(self) -> (i8, i32) {
        match self {
            Score::Mate(moves) => (1, -i32::from(moves)),
            Score::Centipawns(value) => (0, value),
            Score::Mated(moves) => (-1, i32::from(moves)),
        }
    }

    /// Whether a draw would be at least as good.
    pub fn welcomes_draw(self) -> bool {
        self.merit() <= Score::Centipawns(0).merit()
    }
}

/// Legal moves. Those of a proven mate go all the way to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub score: Score,
    pub moves: Vec<Move>,
}

impl Line {
    /// Whether a position comes twice. A mate's line does that only when its first move was
    /// prescribed and best play returns to the start.
    pub fn repeats(&self, start: &Position) -> bool {
        let (mut position, mut seen) = (*start, HashSet::from([start.key()]));
        self.moves.iter().any(|&m| {
            position = position.play(m);
            !seen.insert(position.key())
        })
    }
}

/// What is known of the first moves.
#[derive(Default)]
pub(crate) struct Ranking {
    /// At most one for a first move.
    proven: Vec<Line>,
    /// First moves that are proven to lose, with or without a line yet.
    lost: HashSet<Move>,
    pub guesses: Vec<Line>,
}

impl Ranking {
    /// Notes the solver's answer on a choice among `moves`.
    pub fn record(&mut self, answer: &Answer, moves: &[Move]) {
        let pv = if answer.mate().is_some() { &answer.pv } else { &answer.longer };
        let (Some(length), Some(&first)) = (answer.any_mate(), pv.first()) else {
            return;
        };
        let score = if answer.verdict == Verdict::Mated {
            self.lost.extend(moves);
            // No other choice holds out longer, so a longer line for one was a loose bound.
            self.proven
                .retain(|line| !moves.contains(&line.moves[0]) || line.moves.len() <= pv.len());
            Score::Mated(length)
        } else {
            Score::Mate(length)
        };
        let is_rival = |line: &Line| line.moves[0] == first;
        if !self.proven.iter().any(|line| is_rival(line) && line.moves.len() < pv.len()) {
            self.proven.retain(|line| !is_rival(line));
            // Among equals, the newest line is the best informed.
            self.proven.insert(0, Line { score, moves: pv.clone() });
        }
    }

    pub fn is_decided(&self, m: Move) -> bool {
        self.lost.contains(&m) || self.proven.iter().any(|line| line.moves[0] == m)
    }

    pub fn undecided(&self, moves: &[Move]) -> Vec<Move> {
        moves.iter().copied().filter(|&m| !self.is_decided(m)).collect()
    }

    pub fn wins(&self) -> usize {
        self.proven.iter().filter(|line| matches!(line.score, Score::Mate(_))).count()
    }

    pub fn best(&self, count: usize) -> Vec<Line> {
        let open = self.guesses.iter().filter(|line| !self.is_decided(line.moves[0]));
        let mut lines: Vec<&Line> = self.proven.iter().chain(open).collect();
        lines.sort_by_key(|line| Reverse(line.score.merit()));
        lines.into_iter().take(count).cloned().collect()
    }
}
