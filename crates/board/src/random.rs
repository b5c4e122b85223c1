//! Random positions for property tests and for training.

use shakmaty::{Bitboard, Color, Piece, Rank, Role, Square};

use crate::{
    geometry::Board,
    position::{CASTLES, Position},
};

impl Position {
    /// A position with two kings and about `others` more men, most of them the mover's and many
    /// near the other king, so that mates are common. `below(n)` gives a number under `n`.
    pub fn random(board: Board, others: usize, below: &mut dyn FnMut(usize) -> usize) -> Position {
        loop {
            let turn = Color::from_white(below(2) == 0);
            let men = scatter(board, turn, others, below);
            let Ok(position) = Position::from_men(&men, turn, board) else { continue };
            let passed =
                Square::from_coords(shakmaty::File::ALL[below(8)], turn.relative_rank(Rank::Sixth));
            let placement = position.epd().replace("- -", "");
            // Reading drops the flags that the placement cannot have.
            if let Ok(position) = Position::from_fen(&format!("{placement} KQkq {passed}"), board) {
                return position;
            }
        }
    }
}

fn scatter(
    board: Board,
    turn: Color,
    others: usize,
    below: &mut dyn FnMut(usize) -> usize,
) -> Vec<(Square, Piece)> {
    use Role::*;
    let mut men: Vec<(Square, Piece)> = Vec::new();
    let mut free = board.squares();
    let mut place = |piece: Piece, wanted: Bitboard, below: &mut dyn FnMut(usize) -> usize| {
        let choice = if (wanted & free).any() { wanted & free } else { free };
        let square = choice.into_iter().nth(below(choice.count().max(1)))?;
        free ^= square;
        men.push((square, piece));
        Some(square)
    };
    let castle = &CASTLES[below(4)];
    let castles = board.has_special_moves() && below(6) == 0;
    if castles {
        place(castle.color.rook(), castle.rook.into(), below);
    }
    let mut around_king = Bitboard::FULL;
    for color in [turn, !turn] {
        let home = match below(2) {
            _ if castles && color == castle.color => castle.king.into(),
            0 => Bitboard::EDGES,
            _ => Bitboard::FULL,
        };
        if let Some(king) = place(color.king(), home, below) {
            around_king =
                Square::ALL.into_iter().filter(|square| square.distance(king) <= 2).collect();
        }
    }
    for _ in 0..others {
        let role = [Pawn, Pawn, Pawn, Knight, Bishop, Rook, Rook, Queen][below(8)];
        let color = if below(5) < 3 { turn } else { !turn };
        let region = if below(3) == 0 { around_king } else { Bitboard::FULL };
        let banned = if role == Pawn && board.has_special_moves() {
            Bitboard::BACKRANKS
        } else {
            Bitboard::EMPTY
        };
        place(role.of(color), region & !banned, below);
    }
    men
}
