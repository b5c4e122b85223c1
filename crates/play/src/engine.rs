//! The engine: its memory, and its decision on a move.

use std::sync::Arc;

use deepmate_board::{Move, Rules};
use deepmate_endgames::Tables;
use deepmate_model::Distance;
use deepmate_search::{HashError, Solver};

use crate::{
    claims::Claim,
    eval::Weights,
    lines::{Line, Score},
    request::{Approach, Request, Watcher},
    search::Searcher,
    thought::Thought,
};

/// The first touch of a large table can cost more than a fast game allows for a move.
const LOOKOUT_MB: usize = 4;

pub struct Engine {
    solver: Solver,
    /// The solver of [`Approach::Play`].
    lookout: Solver,
    searcher: Searcher,
    is_untouched: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    /// It starts with the move to play, and is empty when there is no legal move.
    pub line: Line,
    /// Made when a draw is the best there is. An announced move is the line's first.
    pub claim: Option<Claim>,
    /// Proven: the side to move has no mate in this many moves or fewer.
    pub no_mate_within: Distance,
}

impl Engine {
    /// Takes the sizes of the solver's tables and of the playing search's.
    pub fn new(
        solver_mb: usize,
        playing_mb: usize,
        threads: usize,
        tables: Option<Arc<Tables>>,
    ) -> Result<Engine, HashError> {
        Ok(Engine {
            solver: Solver::with_endgames(solver_mb, threads, tables.clone())?,
            lookout: Solver::with_endgames(LOOKOUT_MB, threads, tables)?,
            searcher: Searcher::new(Weights::learned(), playing_mb, threads),
            is_untouched: true,
        })
    }

    /// What there is to say of the endgame tables, since the last call.
    pub fn take_notes(&self) -> Vec<String> {
        self.solver.endgames().map(|tables| tables.take_notes()).unwrap_or_default()
    }

    /// Has the system hand over the pages of a new solver now. In a search, their first touch
    /// can delay a stop by tenths of a second.
    pub fn warm_up(&mut self) {
        if std::mem::take(&mut self.is_untouched) {
            self.solver.warm_up();
        }
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        self.solver.clear();
        self.lookout.clear();
        self.searcher.clear();
    }

    /// Searches until a limit is reached, the watcher stops it, or nothing is left to find.
    pub fn think(&mut self, request: &Request, watcher: &dyn Watcher) -> Decision {
        let position = request.game.position();
        let mut moves = position.legal_moves().to_vec();
        if moves.iter().any(|m| request.first_moves.contains(m)) {
            moves.retain(|m| request.first_moves.contains(m));
        }
        if moves.is_empty() {
            let score = if position.is_check() { Score::Mated(0) } else { Score::Centipawns(0) };
            let line = Line { score, moves: Vec::new() };
            return Decision { line, claim: None, no_mate_within: deepmate_model::NEVER };
        }
        self.is_untouched &= request.approach == Approach::Play;
        let solver = if request.approach == Approach::Play { &self.lookout } else { &self.solver };
        let thought = Thought::new(request, watcher, solver, &moves);
        let mut line = thought.run(&mut self.searcher);
        let claim = claim(request, &line, &moves);
        if let Some(m) = claim.and_then(|claim| claim.announced) {
            line = Line { score: Score::Centipawns(0), moves: vec![m] };
            thought.show(std::slice::from_ref(&line));
        }
        Decision { line, claim, no_mate_within: thought.no_mate_within() }
    }
}

fn claim(request: &Request, best: &Line, moves: &[Move]) -> Option<Claim> {
    let is_wanted = request.rules == Rules::Game && best.score.welcomes_draw();
    let best_first = best.moves.iter().take(1).chain(moves).copied();
    is_wanted.then(|| Claim::find(request.game, best_first))?
}
