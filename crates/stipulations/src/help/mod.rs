//! Help and series play: nobody resists, so a solution is a line.

mod pass;
mod race;
mod schedule;
mod search;

use std::io;

use deepmate_board::{Board, Geometry, Move};
use deepmate_model::{
    Answer,
    analysis::{Analysis, Stage},
    stipulation::{Aim, Genre},
};
use pass::Pass;
use race::Race;
use schedule::Schedule;
use search::Searcher;

use crate::{
    kernels::{Ending, is_forced, order, sorted_moves},
    question::Question,
    table::BoundsTable,
};

pub fn solve<G: Geometry>(question: &Question) -> io::Result<Answer> {
    let (lines, complete) = lines::<G>(question, &Schedule(question.stipulation).lengths())?;
    Ok(Answer::of_solutions(question.problem, Vec::new(), lines, complete))
}

/// Solves with the other side to move, and half a move less. Returns whether that is done.
pub fn set_play<G: Geometry>(
    question: &Question,
    hash_mb: usize,
    analysis: &mut Analysis,
) -> io::Result<bool> {
    let &Question { stipulation, root, budget, .. } = question;
    let (is_check, set) = (root.is_check(), root.pass());
    let lengths = if is_check { Vec::new() } else { Schedule(stipulation).set_play_lengths() };
    // The other side is to move, which the table's keys do not always tell.
    let table = &BoundsTable::new(hash_mb)?;
    let (set_lines, are_all) =
        lines::<G>(&Question { root: set, first_moves: &[], table, ..*question }, &lengths)?;
    analysis.set_lines = set_lines;
    if stipulation.genre() == Genre::SeriesSelf
        && !is_check
        && is_forced::<G>(&set, stipulation.aim())
    {
        analysis.set_lines = sorted_moves(&set).into_iter().map(|m| vec![m]).collect();
    }
    if analysis.complete && are_all {
        (analysis.stage, analysis.cut) = (Stage::Done, None);
    }
    Ok(are_all || !budget.is_stopped())
}

/// The solutions of these lengths, and whether they are all.
fn lines<G: Geometry>(question: &Question, lengths: &[u8]) -> io::Result<(Vec<Vec<Move>>, bool)> {
    let &Question { problem, stipulation, table, threads, budget, .. } = question;
    let (schedule, mut race) = (Schedule(stipulation), Race::new());
    let new_searcher = |_| Ok((Searcher::<G>::new(schedule, table, budget)?, Vec::new()));
    let mut workers = (0..threads).map(new_searcher).collect::<io::Result<Vec<_>>>()?;
    let has_pictures =
        G::BOARD == Board::Standard && schedule.ending() == Ending::Reach(Aim::Stalemate);
    let mut solutions: Vec<Vec<Move>> = Vec::new();
    for &length in lengths {
        if problem.test.stops_at_shortest && !solutions.is_empty() {
            return Ok((solutions, false));
        }
        let first = solutions.len();
        let pass = Pass::new(question, &mut workers, length, first);
        let mut search = |pictures| pass.run(&mut workers, pictures);
        let is_whole = match has_pictures && !pass.is_empty() {
            true => race.run(budget, || pass.pictures(), search),
            false => search(None),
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
