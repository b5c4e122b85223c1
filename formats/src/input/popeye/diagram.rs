//! The men of a Popeye problem: `Forsyth`, `Pieces` and the changes of twins.

use std::collections::BTreeMap;

use deepmate_board::{Bitboard, Color, File, Piece, Rank, Role, Square};

use super::keyword;
use crate::input::fen;

#[derive(Clone)]
pub struct Diagram {
    men: BTreeMap<Square, Piece>,
    pub turn: Color,
    pub has_moved: Bitboard,
    en_passant: Option<Square>,
    /// What followed the placement, if `Forsyth` gave a whole FEN.
    fen_fields: Option<String>,
}

impl Default for Diagram {
    fn default() -> Diagram {
        Diagram {
            men: BTreeMap::new(),
            turn: Color::White,
            has_moved: Bitboard::EMPTY,
            en_passant: None,
            fen_fields: None,
        }
    }
}

pub fn color(word: &str) -> Option<Color> {
    keyword(word, &["white", "black"]).map(|name| Color::from_white(name == "white"))
}

/// The squares of a word such as `a2b2`.
pub fn squares(word: &str) -> Option<Vec<Square>> {
    let names = word.as_bytes().chunks(2);
    names.map(|name| Square::from_ascii(&name.to_ascii_lowercase()).ok()).collect()
}

fn role(letter: char) -> Result<Role, String> {
    match letter.to_ascii_lowercase() {
        's' => Ok(Role::Knight),
        'n' => Err("N is Popeye's nightrider, a fairy piece: write S for the knight".into()),
        plain => Role::from_char(plain).ok_or(format!("the fairy piece {letter} is not supported")),
    }
}

impl Diagram {
    /// Slashes are optional, gaps may span ranks, and the last gap may be left out.
    pub fn read_forsyth(&mut self, words: &[String]) -> Result<(), String> {
        let mut placement = words.first().ok_or("Forsyth has no position")?.clone();
        if words.len() > 1 {
            let whole = fen::whole(&words.join(" "))?;
            self.fen_fields = whole.split_once(' ').map(|(_, fields)| fields.into());
            // In a whole FEN, N can only be the knight.
            placement = placement.replace('N', "S").replace('n', "s");
        }
        let (mut index, mut gap) = (0_usize, 0_usize);
        for letter in placement.chars() {
            if let Some(digit) = letter.to_digit(10) {
                gap = (gap * 10 + digit as usize).min(100);
                continue;
            }
            index += std::mem::take(&mut gap);
            match letter {
                '/' if index.is_multiple_of(8) => {}
                '/' => return Err(format!("a rank of {placement} does not have 8 squares")),
                '.' | '=' | '+' | '-' => return Err("fairy pieces are not supported".into()),
                _ if index >= 64 => return Err(format!("{placement} has more than 64 squares")),
                _ => {
                    let color = Color::from_white(letter.is_uppercase());
                    self.men.insert(Square::ALL[index].flip_vertical(), role(letter)?.of(color));
                    index += 1;
                }
            }
        }
        if index + gap > 64 { Err(format!("{placement} has more than 64 squares")) } else { Ok(()) }
    }

    /// `white Kc8 Pa2b2 black Ka8`.
    pub fn read_pieces(&mut self, words: &[String]) -> Result<(), String> {
        let mut side = None;
        for word in words {
            if let Some(named) = color(word) {
                side = Some(named);
                continue;
            }
            let mut letters = word.chars();
            let (Some(letter), Some(places)) = (letters.next(), squares(letters.as_str())) else {
                return Err(format!(
                    "{word:?} is a fairy piece or a typing error: men are written like Kc8"
                ));
            };
            let piece = role(letter)?.of(side.ok_or("Pieces must start with white or black")?);
            for square in places {
                if self.men.insert(square, piece).is_some() {
                    return Err(format!("two men stand on {square}"));
                }
            }
        }
        Ok(())
    }

    /// The square passed over, alone or between the two ends of the double step.
    pub fn read_en_passant(&mut self, squares: &[Square]) -> Result<(), String> {
        let (&[passed] | &[_, passed, _]) = squares else {
            return Err("EnPassant takes the three squares of a double step".into());
        };
        self.en_passant = Some(passed);
        Ok(())
    }

    /// Makes the changes of a twin.
    pub fn change(&mut self, mut words: &[String]) -> Result<(), String> {
        const CHANGES: [&str; 5] = ["continued", "move", "exchange", "remove", "add"];
        const REFUSED: [&str; 5] = ["rotate", "mirror", "shift", "polishtype", "substitute"];
        let is_change =
            |word: &String| keyword(word, &CHANGES).or(keyword(word, &REFUSED)).is_some();
        while let [word, rest @ ..] = words {
            let (operands, rest) =
                rest.split_at(rest.iter().position(is_change).unwrap_or(rest.len()));
            words = rest;
            let places = squares(&operands.concat()).unwrap_or_default();
            let mut lift =
                |square| self.men.remove(&square).ok_or(format!("no man stands on {square}"));
            match (keyword(word, &CHANGES), places.as_slice()) {
                (Some("continued"), []) => {}
                (Some("add"), _) => {
                    let mut added = Diagram::default();
                    added.read_pieces(operands)?;
                    self.men.extend(added.men);
                }
                (Some("remove"), [_, ..]) => {
                    places.iter().try_for_each(|&square| lift(square).map(drop))?
                }
                (Some("move"), &[from, to]) => {
                    let man = lift(from)?;
                    self.men.insert(to, man);
                }
                (Some("exchange"), &[one, other]) => {
                    let men = [(other, lift(one)?), (one, lift(other)?)];
                    self.men.extend(men);
                }
                (Some(_), _) => return Err(format!("the twin's {word} has the wrong squares")),
                (None, _) => return Err(format!("{word} is not supported here")),
            }
        }
        Ok(())
    }

    pub fn fen(&self, warnings: &mut Vec<String>) -> Result<String, String> {
        if self.men.is_empty() {
            return Err("the problem has no Forsyth or Pieces".into());
        }
        let letter = |file, rank| {
            self.men.get(&Square::from_coords(file, rank)).map_or('1', |man| man.char())
        };
        let row = |rank| File::ALL.into_iter().map(|file| letter(file, rank)).collect::<String>();
        let placement = Rank::ALL.into_iter().rev().map(row).collect::<Vec<_>>().join("/");
        if let Some(fields) = &self.fen_fields {
            return Ok(format!("{placement} {fields}"));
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
        Ok(format!("{placement} {} {rights} {en_passant}", self.turn.char()))
    }
}
