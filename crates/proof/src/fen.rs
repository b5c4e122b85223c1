//! FEN, read strictly: a checker assumes nothing and drops nothing.

use std::fmt;

use shakmaty::{Bitboard, Board, Color, File, Piece, Rank, Square};

use crate::{
    chess::{Area, Position},
    lines::{number, quoted},
};

const CASTLINGS: [(char, Color, Square, Square); 4] = [
    ('K', Color::White, Square::E1, Square::H1),
    ('Q', Color::White, Square::E1, Square::A1),
    ('k', Color::Black, Square::E8, Square::H8),
    ('q', Color::Black, Square::E8, Square::A8),
];

/// The position, the fifty-move counter and the move number.
pub fn parse(fen: &str, is_3x3: bool) -> Result<(Position, u32, u32), String> {
    let fields: Vec<&str> = fen.split_ascii_whitespace().collect();
    let [placement, turn, castling, en_passant, counter, move_number] = fields[..] else {
        return Err("the FEN must have six fields".into());
    };
    let (area, side) = match (is_3x3, placement.split('/').count()) {
        (false, 8) => (Area::Whole, 8),
        (true, 8) => (Area::A6ToC8, 8),
        (true, 3) => (Area::A1ToC3, 3),
        (_, ranks) => return Err(format!("a FEN of {ranks} ranks does not fit the board")),
    };
    let turn = match turn {
        "w" => Color::White,
        "b" => Color::Black,
        _ => return Err("the side to move must be w or b".into()),
    };
    let men = parse_men(placement, side)?;
    let mut position = Position { area, men, turn, castling: Bitboard::EMPTY, en_passant: None };
    check_men(&position)?;
    for letter in castling.chars().filter(|_| castling != "-") {
        let stands = |square, man| position.men.piece_at(square) == Some(man);
        let right = CASTLINGS.iter().find(|&&(name, color, king, rook)| {
            name == letter && stands(king, color.king()) && stands(rook, color.rook())
        });
        let (.., rook) = right.ok_or(format!("the castling right {letter:?} is impossible"))?;
        position.castling.add(*rook);
    }
    if en_passant != "-" {
        let square = en_passant.parse().ok().filter(|&square| was_passed(&position, square));
        let impossible = || format!("the en passant square {} is impossible", quoted(en_passant));
        position.offer_en_passant(square.ok_or_else(impossible)?);
    }
    Ok((position, number(counter)?, number(move_number)?))
}

fn parse_men(placement: &str, side: usize) -> Result<Board, String> {
    let mut men = Board::empty();
    for (rank, letters) in Rank::ALL.into_iter().zip(placement.rsplit('/')) {
        let malformed = || format!("rank {rank} of the FEN is malformed");
        let mut file = 0;
        for letter in letters.chars() {
            match (letter.to_digit(9), Piece::from_char(letter)) {
                (Some(gap @ 1..), _) => file += gap as usize,
                (_, Some(man)) if file < side => {
                    men.set_piece_at(Square::from_coords(File::ALL[file], rank), man);
                    file += 1;
                }
                _ => return Err(malformed()),
            }
        }
        if file != side {
            return Err(malformed());
        }
    }
    Ok(men)
}

fn check_men(position: &Position) -> Result<(), &'static str> {
    let Position { area, men, turn, .. } = position;
    let has_stray_pawn = |color: Color| {
        let last = Bitboard::from_rank(area.promotion_rank(color));
        let banned = if *area == Area::Whole { Bitboard::BACKRANKS } else { last };
        men.by_piece(color.pawn()).intersects(banned)
    };
    if Color::ALL.into_iter().any(|color| men.by_piece(color.king()).count() != 1) {
        Err("each side must have one king")
    } else if !men.occupied().is_subset(area.squares()) {
        Err("a man stands outside the 3x3 board")
    } else if Color::ALL.into_iter().any(has_stray_pawn) {
        Err("a pawn stands on a rank where none can")
    } else if position.is_in_check(!*turn) {
        Err("the side that is not on move is in check")
    } else {
        Ok(())
    }
}

/// Whether a pawn can just have passed this square with a double step.
fn was_passed(Position { area, men, turn, .. }: &Position, square: Square) -> bool {
    let man_on = |rank| men.piece_at(Square::from_coords(square.file(), turn.relative_rank(rank)));
    *area == Area::Whole
        && square.rank() == turn.relative_rank(Rank::Sixth)
        && [Rank::Fifth, Rank::Sixth, Rank::Seventh].map(man_on)
            == [Some((!*turn).pawn()), None, None]
}

/// The first four fields of the FEN.
impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = if self.area == Area::A1ToC3 { 3 } else { 8 };
        let row = |&rank: &Rank| -> String {
            let squares = File::ALL[..side].iter().map(|&file| Square::from_coords(file, rank));
            squares.map(|square| self.men.piece_at(square).map_or('1', Piece::char)).collect()
        };
        let mut placement = Rank::ALL[..side].iter().rev().map(row).collect::<Vec<_>>().join("/");
        for gap in (2..=8).rev() {
            placement = placement.replace(&"1".repeat(gap), &gap.to_string());
        }
        let rights = CASTLINGS.iter().filter(|(.., rook)| self.castling.contains(*rook));
        let rights: String = rights.map(|(letter, ..)| letter).collect();
        let rights = if rights.is_empty() { "-" } else { &rights };
        let en_passant = self.en_passant.map_or("-".into(), |square| square.to_string());
        write!(f, "{placement} {} {rights} {en_passant}", self.turn.char())
    }
}
