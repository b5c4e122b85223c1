//! The tree as the lines of a printed solution, which the text and the page both show.

use deepmate_board::{Move, MoveKind, Position, Role};
use deepmate_model::solution::{Attack, Defence, Solution};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Key,
    Try,
    Threat,
    Continuation,
    Dual,
    Defence,
    Refutation,
}

pub struct Row {
    pub kind: Kind,
    /// 0 for a first move. A threat comes two plies after its move, and set play starts at 1.
    pub ply: usize,
    pub before: Position,
    pub m: Move,
    /// `threat:`, `zugzwang.`, or `...` where the tree goes no further.
    pub sequel: &'static str,
    /// Whether this is, or follows, a defence that parries no threat.
    pub is_idle: bool,
}

/// The set play, the tries and the keys.
pub fn phases(root: &Position, solution: &Solution) -> [Vec<Row>; 3] {
    let [mut set_play, mut tries, mut keys] = [const { Rows(Vec::new()) }; 3];
    solution.set_play.iter().for_each(|defence| set_play.defence(defence, root.pass(), 1, false));
    solution.tries.iter().for_each(|attack| tries.attack(attack, Kind::Try, *root, 0, false));
    solution.keys.iter().for_each(|attack| keys.attack(attack, Kind::Key, *root, 0, false));
    [set_play.0, tries.0, keys.0]
}

struct Rows(Vec<Row>);

impl Rows {
    fn attack(&mut self, attack: &Attack, kind: Kind, before: Position, ply: usize, is_idle: bool) {
        let after = before.play(attack.m);
        let sequel = match &attack.play {
            None if after.is_checkmate() => "",
            None => "...",
            Some(_) if after.is_check() => "",
            Some(play) if play.threats.is_empty() => "zugzwang.",
            Some(_) => "threat:",
        };
        self.0.push(Row { kind, ply, before, m: attack.m, sequel, is_idle });
        if let Some(play) = &attack.play {
            for threat in &play.threats {
                self.attack(threat, Kind::Threat, after.pass(), ply + 2, is_idle);
            }
            play.defences.iter().for_each(|defence| self.defence(defence, after, ply + 1, is_idle));
        }
        if let Some(m) = attack.refutation {
            self.0.push(Row {
                kind: Kind::Refutation,
                ply: 1,
                before: after,
                m,
                sequel: "",
                is_idle,
            });
        }
    }

    fn defence(&mut self, defence: &Defence, before: Position, ply: usize, is_idle: bool) {
        let (m, is_idle) = (defence.m, is_idle || !defence.parries);
        self.0.push(Row { kind: Kind::Defence, ply, before, m, sequel: "", is_idle });
        let kind = if defence.continuations.len() > 1 { Kind::Dual } else { Kind::Continuation };
        for attack in &defence.continuations {
            self.attack(attack, kind, before.play(m), ply + 1, is_idle);
        }
    }
}

impl Row {
    /// The attacker's moves are `1.`, `2.` and so on, whatever his colour.
    pub fn number(&self) -> (usize, &'static str) {
        (self.ply / 2 + 1, if self.ply.is_multiple_of(2) { "." } else { "..." })
    }

    pub fn mark(&self) -> &'static str {
        match self.kind {
            Kind::Key | Kind::Refutation => "!",
            Kind::Try => "?",
            _ => "",
        }
    }

    /// As problemists write it: `Sb1-c3`, `e5*d6 ep.`, `f7-f8=S #`.
    pub fn long_notation(&self) -> String {
        let Row { before, m, .. } = *self;
        let letter = |role| match role {
            Role::Pawn => String::new(),
            Role::Knight => "S".into(),
            _ => role.upper_char().into(),
        };
        let (from, to) = (before.label(m.from()), before.label(m.to()));
        let link = if before.is_capture(m) { '*' } else { '-' };
        let plain = format!("{}{from}{link}{to}", letter(before.role_of(m.from())));
        let text = match (m.kind(), m.promotion()) {
            (MoveKind::Castle, _) => if to > from { "0-0" } else { "0-0-0" }.into(),
            (MoveKind::EnPassant, _) => plain + " ep.",
            (_, Some(role)) => format!("{plain}={}", letter(role)),
            _ => plain,
        };
        match before.play(m) {
            after if after.is_checkmate() => text + " #",
            after if after.is_check() => text + " +",
            _ => text,
        }
    }
}
