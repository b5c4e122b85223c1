//! The searches on one game.

use std::sync::atomic::AtomicBool;

use deepmate_board::{Board, Color, Game, Move, Position, Rules};
use deepmate_formats::{
    notation::{numbered_line, side_name},
    read::Record,
};
use deepmate_model::{
    Distance, Interval, Node, Problem, Verdict,
    audit::{Audit, Audited, Judgement},
};
use deepmate_search::Solver;

use super::{Finding, FindingKind, Puzzle, ScanOptions, ScannedGame, puzzle};
use crate::{
    error::{Error, Result},
    limits::Limits,
    monitor::Monitor,
};

pub(super) struct Scanner<'a> {
    pub search: &'a Solver,
    pub options: &'a ScanOptions,
    pub limits: &'a Limits,
    pub is_dropped: &'a AtomicBool,
}

impl Scanner<'_> {
    pub fn scan(&self, number: u64, mut record: Record) -> Result<ScannedGame> {
        self.options.text.language.inspect(|&language| record.translate(language));
        let line = record.line;
        let bad = |cause| Error::bad_input(cause).at(line);
        let (played, broken, warnings) = match record.game(Board::Standard) {
            Err(_) if record.is_unplayed_game() => {
                (Game::from(Position::initial()).into(), None, Vec::new())
            }
            game => game.map_err(bad)?,
        };
        let mut scanned = ScannedGame {
            number,
            line,
            tags: record.fields,
            findings: Vec::new(),
            puzzles: Vec::new(),
            undecided: 0,
            warnings,
            error: broken.as_ref().map(|broken| broken.cause.clone()),
            unread: broken.map(|broken| broken.rest).unwrap_or_default(),
            played: Game::from(Position::initial()).into(),
            limit: self.options.mate,
        };
        let (mut first_ply, plies) = (0, played.plies());
        for game in played.parts() {
            self.scan_part(game, first_ply, &mut scanned);
            first_ply += game.moves().len() + 1;
        }
        let is_null = |found: &&mut Finding| found.played.is_none() && found.ply < plies;
        for finding in scanned.findings.iter_mut().filter(is_null) {
            (finding.played, finding.played_san) = (Some("0000".into()), Some("--".into()));
        }
        match scanned.error {
            // Most likely all of it is misread.
            Some(cause) if plies < 2 && scanned.findings.is_empty() => Err(bad(cause)),
            _ => Ok(ScannedGame { played, ..scanned }),
        }
    }

    /// The moves between two null moves, which come after so many half-moves of the whole game.
    fn scan_part(&self, game: &Game, first_ply: usize, scanned: &mut ScannedGame) {
        let mut so_far = game.clone();
        while so_far.pop().is_some() {}
        // For each side: whether a mate that it has now would only go on with its last puzzle.
        let mut is_in_puzzle = [false; 2];
        for played in game.moves().iter().copied().map(Some).chain([None]) {
            let side = &mut is_in_puzzle[so_far.position().turn() as usize];
            *side = self.examine(&mut so_far, first_ply, played, *side, scanned);
            played.inspect(|&played| so_far.push(played));
        }
    }

    /// Adds the findings of the mate at the end of `game`, if there is one. Returns whether the
    /// move played goes on with a puzzle.
    fn examine(
        &self,
        game: &mut Game,
        first_ply: usize,
        played: Option<Move>,
        is_in_puzzle: bool,
        scanned: &mut ScannedGame,
    ) -> bool {
        // This comes first: the history that a search needs grows without end in a drawn game.
        if game.ending(Rules::Game).is_some() {
            return false;
        }
        let (position, limit) = (*game.position(), self.options.mate);
        let root = Node::root(game, Rules::Game, position.turn());
        let known = self.distance(&root, limit, scanned);
        if known.at_most > limit {
            return false;
        }
        let Some(line) = self.search.line(&root, known, &self.monitor()) else {
            scanned.undecided += 1;
            return false;
        };
        let mate = line.len().div_ceil(2) as Distance;
        let (shortest, numbered) = (known.at_least == mate, numbered_line(game, &line));
        // The mate is the same for the move that allowed it and for the move that had it.
        let finding = |kind, game: &Game, played: Option<Move>| Finding {
            kind,
            side: side_name(game.position().turn()),
            move_number: game.move_number(),
            ply: first_ply + game.moves().len(),
            fen: game.fen(),
            played: played.map(|m| game.position().uci(m)),
            played_san: played.map(|m| game.position().san(m)),
            played_mate: None,
            escape: None,
            mate,
            shortest,
            pv: position.uci_line(&line),
            san: position.san_line(&line),
            line: numbered.clone(),
        };
        let mut puzzle = None;
        if let Some(blunder) = game.pop() {
            if let Some(escape) = self.escape(game, blunder, position.turn(), scanned) {
                let escape = Some(game.position().san(escape));
                let allowed = finding(FindingKind::Allowed, game, Some(blunder));
                scanned.findings.push(Finding { escape, ..allowed });
            }
            if self.options.puzzles && !is_in_puzzle && shortest {
                puzzle = self.puzzle(game, first_ply, blunder, mate, scanned);
            }
            game.push(blunder);
        }
        let after = played.map(|m| self.distance(&root.child(m), limit - 1, scanned).plus_one());
        let played_mate = after.map(|after| after.at_most).filter(|&mate| mate <= limit);
        let is_missed = after.is_some_and(|after| after.at_least > limit);
        let kind = if is_missed { FindingKind::Missed } else { FindingKind::Had };
        scanned.findings.push(Finding { played_mate, ..finding(kind, game, played) });
        let goes_on = played_mate.is_some() && (is_in_puzzle || puzzle.is_some());
        scanned.puzzles.extend(puzzle);
        goes_on
    }

    fn monitor(&self) -> Monitor<'_> {
        Monitor::new(self.limits, None, Some(self.is_dropped))
    }

    /// Exact if it is within `limit`, and else rules that out, unless the search is stopped.
    fn distance(&self, node: &Node, limit: Distance, scanned: &mut ScannedGame) -> Interval {
        self.search.distance(node, limit, &self.monitor()).unwrap_or_else(|| {
            scanned.undecided += 1;
            self.search.lookup(node, limit)
        })
    }

    /// A move at the end of `game` after which, unlike after `blunder`, `attacker` has no mate.
    fn escape(
        &self,
        game: &mut Game,
        blunder: Move,
        attacker: Color,
        scanned: &mut ScannedGame,
    ) -> Option<Move> {
        // One allowance for them all: a lost position may have dozens of moves.
        let (monitor, limit) = (self.monitor(), self.options.mate);
        let mut others = game.position().legal_moves().into_iter().filter(|&m| m != blunder);
        let escape = others.find(|&m| {
            game.push(m);
            let after = Node::root(game, Rules::Game, attacker);
            game.pop();
            self.search.distance(&after, limit, &monitor).is_some_and(|it| it.at_least > limit)
        });
        scanned.undecided += usize::from(escape.is_none() && monitor.has_stopped());
        escape
    }

    /// A puzzle has none of the game's history, so it is solved and audited as its reader would.
    fn puzzle(
        &self,
        game: &Game,
        first_ply: usize,
        blunder: Move,
        mate: Distance,
        scanned: &mut ScannedGame,
    ) -> Option<Puzzle> {
        let mut bare = Game::new(*game.position(), game.move_number());
        bare.push(blunder);
        let problem = Problem { limit: Some(mate), ..Problem::new(bare, Rules::Game) };
        let monitor = self.monitor();
        let answer = self.search.solve(&problem, &monitor);
        let mut audit = Audited::open(problem.game.position(), problem.mover(), &answer.pv);
        self.search.audit(&problem, answer.interval, &mut audit, &monitor);
        scanned.undecided += usize::from(monitor.has_stopped());
        let has_one_key =
            matches!(audit.plies.first()?.judgement, Judgement::Quickest { rival: None, .. });
        let is_sound = answer.verdict == Verdict::Mate && audit.verdict() == Audit::Sound;
        if !is_sound || !has_one_key || !answer.is_shortest() {
            return None;
        }
        let ply = first_ply + game.moves().len() + 1;
        Some(Puzzle {
            id: format!("g{}p{ply}", scanned.number),
            fen: game.fen(),
            moves: game.position().uci_line(&[&[blunder], answer.pv.as_slice()].concat()),
            mate: answer.mate()?,
            url: ["Site", "Link"].into_iter().find_map(|name| puzzle::url(scanned.tag(name)?, ply)),
        })
    }
}
