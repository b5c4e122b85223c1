//! Moves and lines as problemists write them.

use deepmate_board::{Move, MoveKind, Position, Role};
use deepmate_model::{
    analysis::{Analysis, Attack},
    stipulation::Aim,
};

use crate::notation::Pieces;

impl Pieces {
    /// `Sc3`, `exd6 e.p.`, `f8=S#`, `0-0`.
    pub(super) fn short(self, before: &Position, m: Move, aim: Aim) -> String {
        let letter = |letter: char| match Role::from_char(letter) {
            Some(role) if letter.is_ascii_uppercase() => self.of(role),
            _ if letter == 'O' => '0',
            _ => letter,
        };
        let mut text: String =
            before.san(m).trim_end_matches(['+', '#']).chars().map(letter).collect();
        if m.kind() == MoveKind::EnPassant {
            text += "\u{a0}e.p.";
        }
        text.extend(sign(&before.play(m), aim));
        text
    }

    /// The main line of the attack of this number, a word for each move: `7.Sf7`, `Kb8`, `8.Rh8#`.
    pub(super) fn variation(
        self,
        mut at: Position,
        attack: &Attack,
        number: usize,
        aim: Aim,
    ) -> Vec<String> {
        let mut line = Vec::new();
        attack.main_line(&mut line);
        let word = |(ply, m): (usize, Move)| {
            let name = self.short(&at, m, aim);
            at = at.play(m);
            if ply % 2 == 0 { format!("{}.{name}", number + ply / 2) } else { name }
        };
        line.into_iter().enumerate().map(word).collect()
    }

    /// `Sb1-c3`, `e5*d6 ep.`, `f7-f8=S #`.
    pub(super) fn long(self, before: &Position, m: Move, aim: Aim) -> String {
        let (from, to) = (before.label(m.from()), before.label(m.to()));
        let link = if before.is_capture(m) { '*' } else { '-' };
        let mut text = match (m.kind(), before.role_of(m.from())) {
            (MoveKind::Castle, _) => if to > from { "0-0" } else { "0-0-0" }.into(),
            (MoveKind::EnPassant, _) => format!("{from}{link}{to} ep."),
            (_, Role::Pawn) => format!("{from}{link}{to}"),
            (_, role) => format!("{}{from}{link}{to}", self.of(role)),
        };
        m.promotion().inspect(|&role| text.extend(['=', self.of(role)]));
        sign(&before.play(m), aim).inspect(|&sign| text.extend([' ', sign]));
        text
    }
}

fn sign(after: &Position, aim: Aim) -> Option<char> {
    match after.is_check() {
        true => Some(if after.has_legal_move() { '+' } else { '#' }),
        false => (aim == Aim::Stalemate && !after.has_legal_move()).then_some('='),
    }
}

/// A move of a line, which may have several in a row by one side.
pub(super) struct Step {
    pub before: Position,
    pub m: Move,
    pub number: usize,
    /// Whether it is by the side whose moves are `1.`, `2.` and so on.
    pub leads: bool,
}

pub(super) fn steps(analysis: &Analysis, line: &[Move]) -> Vec<Step> {
    let (root, stipulation) = (analysis.root(), analysis.stipulation);
    let leader = root.turn() ^ (analysis.post_key.is_some() || stipulation.has_half_move());
    // The half-move is move 1, even where the set play leaves it out.
    let mut number = usize::from(stipulation.has_half_move());
    let step = |(before, &m): (Position, &Move)| {
        let leads = before.turn() == leader;
        number += usize::from(leads || number == 0);
        Step { before, m, number, leads }
    };
    stipulation.positions(root, line).into_iter().zip(line).map(step).collect()
}

/// `1.Kg1 g8=Q+ 2.Kh1 Qg2#`. A key has its exclamation mark.
pub fn numbered(analysis: &Analysis, line: &[Move], pieces: Pieces) -> String {
    let word = |(index, Step { before, m, number, leads }): (usize, Step)| {
        let text = pieces.short(&before, m, analysis.stipulation.aim());
        match (leads, index) {
            (true, 0) if analysis.stipulation.has_defence() => format!("1.{text}!"),
            (true, _) => format!("{number}.{text}"),
            (false, 0) => format!("1...{text}"),
            (false, _) => text,
        }
    };
    let words: Vec<_> = steps(analysis, line).into_iter().enumerate().map(word).collect();
    words.join(" ").replace('\u{a0}', " ")
}

pub fn uci_line(analysis: &Analysis, line: &[Move]) -> Vec<String> {
    steps(analysis, line).iter().map(|step| step.before.uci(step.m)).collect()
}

pub fn san_line(analysis: &Analysis, line: &[Move]) -> Vec<String> {
    steps(analysis, line).iter().map(|step| step.before.san(step.m)).collect()
}
