//! Moves and squares as text, in the coordinates that the position was given in.

use shakmaty::{
    File, Rank, Role, Square,
    san::{San, SanPlus},
};

use crate::{
    geometry::{Board, Standard},
    moves::{Move, MoveKind},
    position::Position,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MoveError {
    #[error("{0:?} is not a move")]
    Unreadable(String),
    #[error("{0} is not a legal move")]
    Illegal(String),
    #[error("{0} is ambiguous: say which man moves")]
    Ambiguous(String),
}

/// Where the rook stands, if the move castles.
fn castling_rook(m: Move) -> Option<Square> {
    let file = if m.to() > m.from() { File::H } else { File::A };
    (m.kind() == MoveKind::Castle).then(|| Square::from_coords(file, m.from().rank()))
}

impl Position {
    /// The name of a square in this position's coordinates.
    pub fn label(&self, square: Square) -> Square {
        if self.renamed { Square::new(square as u32 % 40) } else { square }
    }

    /// The board's squares as a diagram has them: the top rank first, each from the left.
    pub fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = Square> + use<>> + use<> {
        let side = if self.board == Board::Mini { 3 } else { 8 };
        let row = move |rank| {
            File::ALL.into_iter().take(side).map(move |file| Square::from_coords(file, rank))
        };
        Rank::ALL.into_iter().rev().take(side).map(row)
    }

    pub fn uci(&self, m: Move) -> String {
        let mut text = String::with_capacity(5);
        self.label(m.from()).append_to_string(&mut text);
        self.label(m.to()).append_to_string(&mut text);
        text.extend(m.promotion().map(Role::char));
        text
    }

    /// As UCI spells a move in Chess960, where the king castles by taking its rook.
    pub fn uci_chess960(&self, m: Move) -> String {
        castling_rook(m).map_or_else(|| self.uci(m), |rook| format!("{}{rook}", m.from()))
    }

    /// A legal move in standard algebraic notation, with its `+` or `#`.
    pub fn san(&self, m: Move) -> String {
        self.san_to(m, &self.play(m))
    }

    fn san_to(&self, m: Move, next: &Position) -> String {
        let role = self.role_of(m.from());
        let attackers = || self.pass().their_attackers(m.to(), self.occupied());
        let has_twin = role != Role::Pawn && (self.by_role(role) & attackers()).more_than_one();
        let mut rivals = shakmaty::MoveList::new();
        if has_twin {
            let moves = self.legal_moves();
            let to_there = moves.iter().filter(|rival| rival.to() == m.to());
            rivals.extend(to_there.map(|&rival| self.spelled_out(rival)));
        }
        let mut text = String::with_capacity(8);
        San::disambiguate(self.spelled_out(m), &rivals).append_to_string(&mut text);
        if next.is_check() {
            text.push(if next.has_legal_move() { '+' } else { '#' });
        }
        text
    }

    pub fn uci_line(&self, line: &[Move]) -> Vec<String> {
        line.iter().map(|&m| self.uci(m)).collect()
    }

    pub fn san_line(&self, line: &[Move]) -> Vec<String> {
        let mut position = *self;
        let write_and_play = |&m: &Move| {
            let next = position.play(m);
            let text = position.san_to(m, &next);
            position = next;
            text
        };
        line.iter().map(write_and_play).collect()
    }

    /// Reads a legal move in UCI notation or SAN. Castling may be written with zeros, or as the
    /// king taking its rook.
    pub fn parse_move(&self, text: &str) -> Result<Move, MoveError> {
        if let Ok(shakmaty::uci::UciMove::Normal { from, to, promotion }) = text.parse() {
            let plain = Move::normal(from, to);
            if self.board == Board::Standard
                && promotion.is_none()
                && self.is_legal_normal_on::<Standard>(plain)
            {
                return Ok(plain);
            }
            let wanted = (from, to, promotion);
            let is_wanted = |&m: &Move| {
                let mut targets = [self.label(m.to())].into_iter().chain(castling_rook(m));
                targets.any(|to| (self.label(m.from()), to, m.promotion()) == wanted)
            };
            return self
                .legal_moves()
                .into_iter()
                .find(is_wanted)
                .ok_or_else(|| MoveError::Illegal(text.into()));
        }
        let plain = text.trim_end_matches(['!', '?']).replace('0', "O");
        let san = plain.parse::<SanPlus>().map_err(|_| MoveError::Unreadable(text.into()))?.san;
        let mut matching =
            self.legal_moves().into_iter().filter(|&m| san.matches(self.spelled_out(m)));
        match (matching.next(), matching.next()) {
            (Some(m), None) => Ok(m),
            (None, _) => Err(MoveError::Illegal(text.into())),
            _ => Err(MoveError::Ambiguous(text.into())),
        }
    }

    /// The move as shakmaty writes it, in this position's coordinates.
    fn spelled_out(&self, m: Move) -> shakmaty::Move {
        let (from, to) = (self.label(m.from()), self.label(m.to()));
        match m.kind() {
            MoveKind::EnPassant => shakmaty::Move::EnPassant { from, to },
            _ if let Some(rook) = castling_rook(m) => shakmaty::Move::Castle { king: from, rook },
            _ => shakmaty::Move::Normal {
                role: self.role_of(m.from()),
                from,
                capture: self.piece_at(m.to()).map(|piece| piece.role),
                to,
                promotion: m.promotion(),
            },
        }
    }
}
