//! The men of a Popeye problem: `Forsyth` and `Pieces`.

use std::collections::BTreeMap;

use deepmate_board::{Bitboard, Color, File, Piece, Position, Rank, Role, Square};

use super::{
    tokens::{Tokens, squares},
    words::{COLORS, Language},
};
use crate::read::fen;

#[derive(Clone, Default)]
pub struct Diagram {
    pub men: BTreeMap<Square, Piece>,
    pub has_moved: Bitboard,
    pub en_passant: Option<Square>,
    /// What followed the placement, if `Forsyth` gave a whole FEN.
    pub fen_fields: Option<String>,
}

pub fn role(name: &str, language: Language) -> Result<Role, String> {
    let is_named =
        |role: &Role| name.eq_ignore_ascii_case(&language.letters().of(*role).to_string());
    Role::ALL.into_iter().find(is_named).ok_or_else(|| match name {
        "N" | "n" => {
            let knight = language.letters().of(Role::Knight);
            format!("N is Popeye's nightrider, a fairy piece: write {knight} for the knight")
        }
        _ => format!("the fairy piece {name} is not supported"),
    })
}

/// `white Kc8 Pa2b2 black K a8`.
pub fn read_men(tokens: &mut Tokens) -> Result<Vec<(Square, Piece)>, String> {
    let mut men = Vec::new();
    while let Some(name) = tokens.keyword(COLORS)? {
        let name = name.to_lowercase();
        let Ok(color) = name.parse::<Color>() else {
            return Err(format!("{name} men are fairy pieces, which are not supported"));
        };
        let count = men.len();
        while !tokens.is_too_long() {
            let word = tokens.peek();
            let (letters, rest) = word.split_at_checked(2 - word.len() % 2).unwrap_or_default();
            let is_piece = letters.starts_with(char::is_alphanumeric) && squares(letters).is_none();
            let is_placed =
                if rest.is_empty() { letters.len() <= 1 } else { squares(rest).is_some() };
            if !is_piece || !is_placed {
                break;
            }
            tokens.take();
            let man = role(letters, tokens.language)?.of(color);
            let first = if rest.is_empty() { tokens.peek() } else { rest.into() };
            let mut places = squares(&first).ok_or(format!("{word} has no square"))?;
            if rest.is_empty() {
                tokens.take();
            }
            places.extend(further_squares(tokens)?);
            men.extend(places.into_iter().map(|square| (square, man)));
        }
        if men.len() == count {
            let word = tokens.peek();
            return Err(format!(
                "{word:?} is a fairy piece or a typing error: men are written like Kc8"
            ));
        }
    }
    if men.is_empty() { Err("men must begin with their colour".into()) } else { Ok(men) }
}

/// Popeye takes one word of squares for a piece. More are read, unless one could be a piece.
fn further_squares(tokens: &mut Tokens) -> Result<Vec<Square>, String> {
    const FAIRY_NAMES: [Square; 5] = [Square::B1, Square::B2, Square::B3, Square::G2, Square::G3];
    let mut all = Vec::new();
    while let Some(more) = squares(&tokens.peek()).filter(|_| !tokens.is_too_long()) {
        let word = tokens.take();
        if FAIRY_NAMES.contains(&more[0]) {
            return Err(format!(
                "{} is a fairy piece to Popeye: write the squares of a man as one word, like Pa2b2",
                &word[..2]
            ));
        }
        all.extend(more);
    }
    Ok(all)
}

impl Diagram {
    /// Slashes are optional, gaps may span ranks, and the last gap may be left out.
    pub fn read_forsyth(&mut self, tokens: &mut Tokens) -> Result<(), String> {
        let (mut placement, mut language) = (tokens.take(), tokens.language);
        if matches!(tokens.peek_in_line(), "w" | "b") {
            let mut fields = vec![placement.clone(), tokens.take()];
            let is_field = |word: &str| {
                word.chars().all(|c| "KQkq-".contains(c) || c.is_ascii_digit()) && !word.is_empty()
                    || squares(word).is_some()
            };
            while fields.len() < 6 && is_field(tokens.peek_in_line()) {
                fields.push(tokens.take());
            }
            let whole = fen::whole(&fields.join(" "))?;
            self.fen_fields = whole.split_once(' ').map(|(_, fields)| fields.into());
            // In a whole FEN, N can only be the knight.
            (placement, language) =
                (placement.replace('N', "S").replace('n', "s"), Language::English);
        }
        let (mut index, mut gap, mut color) = (0_usize, 0_usize, None);
        for letter in placement.chars() {
            if let Some(digit) = letter.to_digit(10) {
                gap = (gap * 10 + digit as usize).min(100);
                continue;
            }
            index += std::mem::take(&mut gap);
            match letter {
                '/' if index.is_multiple_of(8) => {}
                '/' => return Err(format!("a rank of {placement} does not have 8 squares")),
                '.' | '=' => return Err("fairy pieces are not supported".into()),
                '+' | '-' => color = Some(Color::from_white(letter == '+')),
                _ if index >= 64 => return Err(format!("{placement} has more than 64 squares")),
                _ => {
                    let color = color.take().unwrap_or(Color::from_white(letter.is_uppercase()));
                    let man = role(&letter.to_string(), language)?.of(color);
                    self.men.insert(Square::ALL[index].flip_vertical(), man);
                    index += 1;
                }
            }
        }
        if index + gap > 64 { Err(format!("{placement} has more than 64 squares")) } else { Ok(()) }
    }

    pub fn read_pieces(&mut self, tokens: &mut Tokens) -> Result<(), String> {
        let is_taken = |&(square, man): &(Square, Piece)| self.men.insert(square, man).is_some();
        match read_men(tokens)?.into_iter().find(is_taken) {
            Some((square, _)) => Err(format!("two men stand on {square}")),
            None => Ok(()),
        }
    }

    pub fn set_up_game(&mut self) {
        let start = Position::initial();
        self.men =
            Square::ALL.into_iter().filter_map(|at| Some((at, start.piece_at(at)?))).collect();
    }

    pub fn placement(&self) -> String {
        let letter = |file, rank| {
            self.men.get(&Square::from_coords(file, rank)).map_or('1', |man| man.char())
        };
        let row = |rank| File::ALL.into_iter().map(|file| letter(file, rank)).collect::<String>();
        Rank::ALL.into_iter().rev().map(row).collect::<Vec<_>>().join("/")
    }

    pub fn fen(&self, turn: Color, warnings: &mut Vec<String>) -> Result<String, String> {
        if self.men.is_empty() {
            return Err("the problem has no Forsyth or Pieces".into());
        } else if let Some(fields) = &self.fen_fields {
            return Ok(format!("{} {fields}", self.placement()));
        }
        let is_home = |square, piece| {
            self.men.get(&square) == Some(&piece) && !self.has_moved.contains(square)
        };
        let mut rights = String::new();
        for color in [Color::White, Color::Black] {
            let at = |file| Square::from_coords(file, color.backrank());
            for (file, side) in [(File::H, color.king()), (File::A, color.queen())] {
                if is_home(at(File::E), color.king()) && is_home(at(file), color.rook()) {
                    rights.push(side.char());
                }
            }
        }
        if rights.is_empty() {
            rights.push('-');
        } else {
            warnings.push(format!("assumed the castling rights {rights}, as Popeye does"));
        }
        let en_passant = self.en_passant.map_or("-".into(), |square| square.to_string());
        Ok(format!("{} {} {rights} {en_passant}", self.placement(), turn.char()))
    }
}
