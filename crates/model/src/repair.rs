//! The small changes to a diagram that might mend a cook or a dual.

mod legality;

use std::{collections::HashSet, fmt};

use deepmate_board::{Board, Color, Fen, Move, Piece, Position, Role, Square};
pub use legality::is_plainly_illegal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Remove(Square, Piece),
    Move(Square, Piece, Square),
    /// The old man, and the new one.
    Replace(Square, Piece, Piece),
    /// So many files to the right, and ranks up.
    Shift(i32, i32),
    Add(Square, Piece),
}

/// A diagram with one change.
#[derive(Clone, Copy, Debug)]
pub struct Version {
    pub position: Position,
    pub change: Change,
}

/// Every version of an 8x8 diagram, those with the fewest men first. None is plainly illegal, unless
/// the diagram itself is.
pub fn versions(original: &Position) -> Vec<Version> {
    let (men, mut seen) = (men(original), HashSet::from([original.key()]));
    let may_be_illegal = is_plainly_illegal(original);
    let version = |change: Change| {
        let position = diagram(original, &change.apply(&men)?, change)?;
        let is_wanted =
            seen.insert(position.key()) && (may_be_illegal || !is_plainly_illegal(&position));
        is_wanted.then_some(Version { position, change })
    };
    changes(original).into_iter().filter_map(version).collect()
}

fn men(position: &Position) -> Vec<(Square, Piece)> {
    let man = |square| Some((square, position.piece_at(square)?));
    position.occupied().into_iter().filter_map(man).collect()
}

fn changes(position: &Position) -> Vec<Change> {
    // The plainest men come first.
    let roles = [Role::Pawn, Role::Knight, Role::Bishop, Role::Rook, Role::Queen];
    let new_men = roles.into_iter().flat_map(|role| Color::ALL.map(|color| role.of(color)));
    let (men, empty, mut changes) = (men(position), !position.occupied(), Vec::new());
    let others = || men.iter().copied().filter(|(_, man)| man.role != Role::King);
    changes.extend(others().map(|(square, man)| Change::Remove(square, man)));
    changes
        .extend((-7..=7).flat_map(|files| (-7..=7).map(move |ranks| Change::Shift(files, ranks))));
    for (square, old) in others() {
        changes.extend(new_men.clone().map(|new| Change::Replace(square, old, new)));
    }
    for &(from, man) in &men {
        changes.extend(empty.into_iter().map(|to| Change::Move(from, man, to)));
    }
    for new in new_men {
        changes.extend(empty.into_iter().map(|square| Change::Add(square, new)));
    }
    changes
}

/// With the original's side to move. A king and a rook that are newly at home may castle.
fn diagram(original: &Position, men: &[(Square, Piece)], change: Change) -> Option<Position> {
    let field = |position: &Position, index| position.epd().split(' ').nth(index).map(String::from);
    let at_home = |position: &Position| {
        let text = format!("{} {}", field(position, 0)?, position.turn().char());
        let mut fen = Fen::parse(&text, Board::Standard).ok()?;
        fen.assume_castling();
        field(&fen.position, 2)
    };
    let position = Position::from_men(men, original.turn(), Board::Standard).ok()?;
    let (mut rights, were_home, had) =
        (at_home(&position)?, at_home(original)?, field(original, 2)?);
    rights.retain(|right| right != '-' && (had.contains(right) || !were_home.contains(right)));
    let rights = if rights.is_empty() { "-" } else { &rights };
    let passed = original.en_passant().and_then(|square| change.shifted(square));
    let passed = passed.map_or("-".into(), |square| square.to_string());
    let fen = format!("{} {} {rights} {passed}", field(&position, 0)?, original.turn().char());
    Position::from_fen(&fen, Board::Standard).ok()
}

impl Change {
    fn apply(self, men: &[(Square, Piece)]) -> Option<Vec<(Square, Piece)>> {
        let (gone, new) = match self {
            Change::Remove(square, _) => (Some(square), None),
            Change::Move(from, man, to) => (Some(from), Some((to, man))),
            Change::Replace(square, _, man) => (Some(square), Some((square, man))),
            Change::Add(square, man) => (None, Some((square, man))),
            Change::Shift(..) => (None, None),
        };
        let men = men.iter().copied().filter(|&(square, _)| Some(square) != gone).chain(new);
        men.map(|(square, man)| Some((self.shifted(square)?, man))).collect()
    }

    fn shifted(self, square: Square) -> Option<Square> {
        let Change::Shift(files, ranks) = self else { return Some(square) };
        Some(Square::from_coords(square.file().offset(files)?, square.rank().offset(ranks)?))
    }
}

impl Version {
    /// A line of the original as it is played here, if it is legal. A man that was moved begins on
    /// its new square, or is taken there.
    pub fn carry(&self, line: &[Move]) -> Option<Vec<Move>> {
        let (mut position, change) = (self.position, self.change);
        let mut moved =
            if let Change::Move(old, _, new) = change { Some((old, new)) } else { None };
        let carry = |m: &Move| {
            let (from, to) = (change.shifted(m.from())?, change.shifted(m.to())?);
            let elsewhere = moved.take_if(|&mut (old, _)| old == from || old == to);
            let place = |square| elsewhere.filter(|it| it.0 == square).map_or(square, |it| it.1);
            let legal = position.legal_moves();
            let find = |from, to| {
                let squares = (from, to, m.promotion());
                legal.iter().copied().find(|m| (m.from(), m.to(), m.promotion()) == squares)
            };
            let m = find(place(from), place(to)).or_else(|| find(place(from), to))?;
            position = position.play(m);
            Some(m)
        };
        line.iter().map(carry).collect()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |Piece { color, role }| {
            let roles = ["pawn", "knight", "bishop", "rook", "queen", "king"];
            format!("{color} {}", roles[role as usize - 1])
        };
        match *self {
            Change::Remove(square, man) => write!(f, "remove the {} on {square}", name(man)),
            Change::Move(from, man, to) => write!(f, "move the {} from {from} to {to}", name(man)),
            Change::Replace(square, old, new) => {
                write!(f, "replace the {} on {square} with a {}", name(old), name(new))
            }
            Change::Add(square, man) => write!(f, "add a {} on {square}", name(man)),
            Change::Shift(files, ranks) => {
                let steps = [(files, "right", "left"), (ranks, "up", "down")].into_iter();
                let steps = steps.filter(|step| step.0 != 0).map(|(count, forth, back)| {
                    format!("{} {}", count.abs(), if count > 0 { forth } else { back })
                });
                write!(f, "shift the board {}", Vec::from_iter(steps).join(" and "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(fen: &str, change: &str) -> Option<Version> {
        let all = versions(&Position::from_fen(fen, Board::Standard).unwrap());
        all.into_iter().find(|version| version.change.to_string() == change)
    }

    #[test]
    fn castling_rights_stay_as_they_were_and_are_assumed_for_men_newly_at_home() {
        let fen = "r3k3/p7/8/8/8/8/8/R3K3 w Q - 0 1";
        let epd = |change| version(fen, change).unwrap().position.epd();
        assert_eq!(epd("add a black rook on h8"), "r3k2r/p7/8/8/8/8/8/R3K3 w Qk -");
        assert_eq!(epd("shift the board 1 right"), "1r3k2/1p6/8/8/8/8/8/1R3K2 w - -");
    }

    #[test]
    fn a_line_follows_the_man_that_was_moved_and_the_board_that_was_shifted() {
        let fen = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";
        let mut game = Fen::parse(fen, Board::Standard).unwrap().game();
        let line = ["Ra6", "bxa6", "b7"].map(|text| game.push_text(text).unwrap());
        let carried = |change| {
            let version = version(fen, change).unwrap();
            version.carry(&line).map(|line| version.position.uci_line(&line).join(" "))
        };
        assert_eq!(carried("move the white rook from a1 to a3").unwrap(), "a3a6 b7a6 b6b7");
        assert_eq!(carried("shift the board 2 right").unwrap(), "c1c6 d7c6 d6d7");
        assert_eq!(carried("move the white rook from a1 to h1"), None);
    }
}
