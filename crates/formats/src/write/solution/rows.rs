//! The tree as the lines of a printed solution, which the text and the page both show.

use std::fmt;

use deepmate_board::{Move, Position};
use deepmate_model::analysis::{Analysis, Attack, Defence, Play};

use super::notation::{Step, steps};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    SetPlay,
    Tries,
    Solution,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowRole {
    Key,
    Try,
    Threat,
    Continuation,
    Dual,
    Defence,
    Refutation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sequel {
    None,
    Threat,
    Zugzwang,
    /// The tree goes no further.
    Cut,
}

impl Sequel {
    pub fn of(play: Option<&Play>, after: &Position) -> Sequel {
        match play {
            None if after.has_legal_move() => Sequel::Cut,
            Some(play) if !play.threats().is_empty() => Sequel::Threat,
            // A move that forces the end at once is not called zugzwang.
            Some(play) if play.length() == 1 && play.refutations.is_empty() => Sequel::None,
            Some(play) if play.is_zugzwang(after) => Sequel::Zugzwang,
            _ => Sequel::None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    pub kind: RowRole,
    /// 0 for a first move. A threat comes two plies after its move, and set play starts at 1.
    pub ply: usize,
    /// The attacker's moves are `1.`, `2.` and so on, whatever his colour.
    pub number: (usize, &'static str),
    pub before: Position,
    pub m: Move,
    pub sequel: Sequel,
    /// What is not yet tested after this move.
    pub untested: &'static str,
    /// Whether this is, or follows, a defence that parries no threat.
    pub is_idle: bool,
}

impl Row {
    fn new(kind: RowRole, ply: usize, before: Position, m: Move, is_idle: bool) -> Row {
        let number = (ply / 2 + 1, if ply.is_multiple_of(2) { "." } else { "..." });
        Row { kind, ply, number, before, m, sequel: Sequel::None, untested: "", is_idle }
    }

    pub fn mark(&self) -> &'static str {
        match self.kind {
            RowRole::Key | RowRole::Refutation => "!",
            RowRole::Try => "?",
            _ => "",
        }
    }
}

/// Calls `take` for each row, in reading order.
pub fn visit(
    analysis: &Analysis,
    phase: Phase,
    take: &mut dyn FnMut(&Row) -> fmt::Result,
) -> fmt::Result {
    let (root, mut rows) = (*analysis.root(), Rows(take));
    let first = |kind, attack: &Attack| Row::new(kind, 0, root, attack.m, false);
    match phase {
        Phase::SetPlay => {
            rows.lines(analysis, &analysis.set_lines)?;
            analysis.set_play.iter().try_for_each(|it| rows.defence(it, root.pass(), 1, false))
        }
        Phase::Tries => {
            analysis.tries.iter().try_for_each(|it| rows.attack(it, first(RowRole::Try, it)))
        }
        Phase::Solution => {
            rows.lines(analysis, &analysis.lines)?;
            analysis.post_key.iter().try_for_each(|play| rows.play(play, root, 0, false))?;
            analysis.keys.iter().try_for_each(|it| rows.attack(it, first(RowRole::Key, it)))
        }
    }
}

struct Rows<'a>(&'a mut dyn FnMut(&Row) -> fmt::Result);

impl Rows<'_> {
    /// Lines that begin alike share their first rows.
    fn lines(&mut self, analysis: &Analysis, lines: &[Vec<Move>]) -> fmt::Result {
        let mut previous: &[Move] = &[];
        for line in lines {
            let shared = line.iter().zip(previous).take_while(|(a, b)| a == b).count();
            for (ply, step) in steps(analysis, line).into_iter().enumerate().skip(shared) {
                let Step { before, m, number, leads } = step;
                let number = (number, if leads { "." } else { "..." });
                self.0(&Row { number, ..Row::new(RowRole::Continuation, ply, before, m, false) })?;
            }
            previous = line;
        }
        Ok(())
    }

    fn attack(&mut self, attack: &Attack, row: Row) -> fmt::Result {
        let (after, play) = (row.before.play(attack.m), attack.play.as_deref());
        let untested = match play {
            Some(play) if !play.has_all_defences => "other defences not tested",
            Some(play) if play.threats.is_none() && !after.is_check() => "threat not tested",
            _ => "",
        };
        self.0(&Row { sequel: Sequel::of(play, &after), untested, ..row })?;
        play.map_or(Ok(()), |play| self.play(play, after, row.ply, row.is_idle))
    }

    fn play(&mut self, play: &Play, after: Position, ply: usize, is_idle: bool) -> fmt::Result {
        for threat in play.threats() {
            self.attack(
                threat,
                Row::new(RowRole::Threat, ply + 2, after.pass(), threat.m, is_idle),
            )?;
        }
        for defence in &play.defences {
            self.defence(defence, after, ply + 1, is_idle)?;
        }
        let refutation =
            |&m: &Move| self.0(&Row::new(RowRole::Refutation, ply + 1, after, m, is_idle));
        play.refutations.iter().try_for_each(refutation)
    }

    fn defence(
        &mut self,
        defence: &Defence,
        before: Position,
        ply: usize,
        is_idle: bool,
    ) -> fmt::Result {
        let (m, is_idle) = (defence.m, is_idle || !defence.parries);
        let untested = if defence.has_all_continuations { "" } else { "duals not tested" };
        self.0(&Row { untested, ..Row::new(RowRole::Defence, ply, before, m, is_idle) })?;
        let kind =
            if defence.continuations.len() > 1 { RowRole::Dual } else { RowRole::Continuation };
        let row = |attack: &Attack| Row::new(kind, ply + 1, before.play(m), attack.m, is_idle);
        defence.continuations.iter().try_for_each(|attack| self.attack(attack, row(attack)))
    }
}
