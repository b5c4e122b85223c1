//! Help and series play: nobody resists, so a solution is a line.

mod pass;
mod race;
mod schedule;
mod search;

use std::io;

use deepmate_board::{Board, Geometry, Move, Position};
use deepmate_model::{
    Problem,
    analysis::{Analysis, Stage},
    stipulation::{Aim, Genre, Stipulation},
};
use pass::{Allows, Pass};
use race::Race;
use schedule::Schedule;
use search::Searcher;

use crate::{
    budget::Budget,
    kernels::{Ending, is_forced, order, sorted_moves},
    table::BoundsTable,
};

/// Solutions, and whether they are all.
type Lines = (Vec<Vec<Move>>, bool);

pub struct Search<'a> {
    pub problem: &'a Problem,
    pub stipulation: Stipulation,
    pub table: &'a BoundsTable,
    pub threads: usize,
    pub budget: &'a Budget<'a>,
}

impl Search<'_> {
    /// `allows` has a say on the first `fixed` half-moves, and always on the first.
    pub fn solutions<G: Geometry>(
        &self,
        root: Position,
        fixed: usize,
        allows: Allows,
    ) -> io::Result<Lines> {
        lines::<G>(self, root, &Schedule(self.stipulation).lengths(), fixed, allows)
    }

    /// Solves with the other side to move, and half a move less. Returns whether that is done.
    pub fn set_play<G: Geometry>(&self, analysis: &mut Analysis) -> io::Result<bool> {
        let (is_check, set) = (analysis.root().is_check(), analysis.root().pass());
        let lengths =
            if is_check { Vec::new() } else { Schedule(self.stipulation).set_play_lengths() };
        let (set_lines, are_all) = lines::<G>(self, set, &lengths, 0, &|_, _| true)?;
        analysis.set_lines = set_lines;
        if self.stipulation.genre() == Genre::SeriesSelf
            && !is_check
            && is_forced::<G>(&set, self.stipulation.aim())
        {
            analysis.set_lines = sorted_moves(&set).into_iter().map(|m| vec![m]).collect();
        }
        if analysis.complete && are_all {
            (analysis.stage, analysis.cut) = (Stage::Done, None);
        }
        Ok(are_all || !self.budget.is_stopped())
    }
}

/// The solutions of these lengths.
fn lines<G: Geometry>(
    &Search { problem, stipulation, table, threads, budget }: &Search,
    root: Position,
    lengths: &[u8],
    fixed: usize,
    allows: Allows,
) -> io::Result<Lines> {
    let (schedule, mut race) = (Schedule(stipulation), Race::new());
    let new_searcher = |_| Ok((Searcher::<G>::new(schedule, table, budget)?, Vec::new()));
    let mut workers = (0..threads.max(1)).map(new_searcher).collect::<io::Result<Vec<_>>>()?;
    let has_pictures =
        G::BOARD == Board::Standard && schedule.ending() == Ending::Reach(Aim::Stalemate);
    let mut solutions: Vec<Vec<Move>> = Vec::new();
    for &length in lengths {
        if problem.test.stops_at_shortest && !solutions.is_empty() {
            return Ok((solutions, false));
        }
        let pass = Pass::new(
            problem,
            schedule,
            &mut workers,
            (root, length),
            (fixed, allows),
            solutions.len(),
        );
        let first = solutions.len();
        let is_whole = match has_pictures {
            true => pass.run_race(&mut workers, budget, &mut race),
            false => pass.run(&mut workers, None),
        };
        workers.iter_mut().for_each(|(_, found)| solutions.append(found));
        solutions[first..]
            .sort_by(|a, b| a.iter().map(|&m| order(m)).cmp(b.iter().map(|&m| order(m))));
        if !is_whole {
            return Ok((solutions, false));
        }
    }
    Ok((solutions, true))
}
