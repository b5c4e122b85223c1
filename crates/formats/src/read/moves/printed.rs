//! One move in short or long algebraic notation, with letters or figurines.

use deepmate_board::{File, Move, MoveError, MoveKind, Position, Rank, Role};

const CAPTURES: [char; 7] = ['x', 'X', ':', '×', '✕', '*', 'х'];
pub const DASHES: [char; 6] = ['-', '\u{2010}', '\u{2011}', '\u{2013}', '\u{2014}', '\u{2212}'];
pub const MATE_MARKS: [char; 3] = ['#', '‡', '≠'];
const OTHER_MARKS: &str = "+†!?‼⁇⁈⁉:=/.±∓⩲⩱∞□⊙→↑";
/// Files and ranks, and where a dash or a capture sign may stand; the longest first.
const SHAPES: [&str; 5] = ["fr-fr", "f-fr", "r-fr", "-fr", "f-f"];

/// What a move's text says of it.
#[derive(Clone, Copy, Default)]
pub struct Printed {
    role: Option<Role>,
    from: (Option<File>, Option<Rank>),
    to: (Option<File>, Option<Rank>),
    promotion: Option<Role>,
    is_castling: bool,
    pub is_mate: bool,
    /// It has a piece letter that is not English.
    pub is_foreign: bool,
}

pub fn role(letter: char) -> Option<Role> {
    Some(match letter.to_ascii_uppercase() {
        '♔' | '♚' => Role::King,
        '♕' | '♛' => Role::Queen,
        '♖' | '♜' => Role::Rook,
        '♗' | '♝' => Role::Bishop,
        // Problemists write S for the knight.
        '♘' | '♞' | 'S' => Role::Knight,
        '♙' | '♟' => Role::Pawn,
        letter => Role::from_char(letter)?,
    })
}

/// Russian texts mix in the Cyrillic letters that look the same.
fn file(letter: char) -> Option<File> {
    File::from_char(match letter {
        'а' => 'a',
        'с' => 'c',
        'е' => 'e',
        _ => letter,
    })
}

fn first_letter(text: &str) -> Option<(char, &str)> {
    let mut letters = text.chars();
    let letter = letters.next()?;
    // Phones add a variation selector to a figurine.
    Some((letter, letters.as_str().trim_start_matches(['\u{fe0e}', '\u{fe0f}'])))
}

fn is_word_end(text: &str) -> bool {
    !text.starts_with(char::is_alphanumeric)
}

impl Printed {
    /// The move that a text starts with, and the text after it and its marks.
    pub fn read(text: &str) -> Option<(Printed, &str)> {
        if let Some(plain) = Printed::plain_squares(text) {
            return Some((plain, &text[4..]));
        }
        if let Some((castling, rest)) = Printed::castling(text) {
            return castling.with_marks(rest);
        }
        let (letter, after) = first_letter(text)?;
        let with_squares = |start: Printed, text| {
            SHAPES.iter().find_map(|shape| {
                let (printed, rest) = start.with_squares(shape, text, file)?;
                printed.with_promotion(rest).or_else(|| printed.with_marks(rest))
            })
        };
        let foreign = Printed { is_foreign: true, ..Printed::default() };
        let read = match role(letter) {
            _ if file(letter).is_some() => with_squares(Printed::default(), text),
            _ if matches!(letter, 'K' | 'К') && after.starts_with(['p', 'р']) => {
                with_squares(foreign, first_letter(after)?.1)
            }
            Some(role) => {
                let after = if letter.is_ascii() { after } else { after.trim_start() };
                with_squares(Printed { role: Some(role), ..Printed::default() }, after)
            }
            None if letter.is_uppercase() => with_squares(foreign, after),
            None => None,
        };
        read.or_else(|| {
            let capital = |letter: char| File::from_char(letter.to_ascii_lowercase());
            let (printed, rest) = Printed::default().with_squares(SHAPES[0], text, capital)?;
            printed.with_promotion(rest).or_else(|| printed.with_marks(rest))
        })
    }

    /// `e2e4` before another move or the end: nearly every move of a large file, so it is tried first.
    fn plain_squares(text: &str) -> Option<Printed> {
        let (&[a, b, c, d], [] | [b' '] | [b' ', b'a'..=b'h', ..]) =
            text.as_bytes().split_first_chunk()?
        else {
            return None;
        };
        let square = |file: u8, rank: u8| {
            Some((Some(File::from_char(file.into())?), Some(Rank::from_char(rank.into())?)))
        };
        Some(Printed { from: square(a, b)?, to: square(c, d)?, ..Printed::default() })
    }

    fn castling(text: &str) -> Option<(Printed, &str)> {
        const RINGS: [char; 4] = ['O', '0', 'o', 'О'];
        fn next(text: &str) -> Option<&str> {
            text.strip_prefix(DASHES).unwrap_or(text).strip_prefix(RINGS)
        }
        let short = next(text.strip_prefix(RINGS)?)?;
        let (file, rest) = next(short).map_or((File::G, short), |long| (File::C, long));
        Some((Printed { is_castling: true, to: (Some(file), None), ..Printed::default() }, rest))
    }

    fn with_squares<'a>(
        mut self,
        shape: &str,
        mut text: &'a str,
        file: fn(char) -> Option<File>,
    ) -> Option<(Printed, &'a str)> {
        let mut square = &mut self.from;
        for part in shape.chars() {
            if part == '-' {
                let captured = text.trim_start_matches(' ').strip_prefix(CAPTURES);
                // `Ra6: b5` is two moves, and `R x a6` one.
                let is_spaced = text.starts_with(' ');
                let captured =
                    captured.map(|rest| if is_spaced { rest.trim_start() } else { rest });
                text = captured.or(text.strip_prefix(DASHES)).unwrap_or(text);
                square = &mut self.to;
                continue;
            }
            let letter;
            (letter, text) = first_letter(text)?;
            match part {
                'f' => square.0 = Some(file(letter)?),
                _ => square.1 = Some(Rank::from_char(letter)?),
            }
        }
        // `ba` is a pawn's capture, but `be` a word.
        let is_pawn_capture = |(from, to): (File, File)| from.distance(to) == 1;
        let is_whole = self.to.1.is_some()
            || self.role.is_none()
                && !self.is_foreign
                && self.from.0.zip(self.to.0).is_some_and(is_pawn_capture);
        is_whole.then_some((self, text))
    }

    fn with_promotion(mut self, text: &str) -> Option<(Printed, &str)> {
        let is_on_end_rank = matches!(self.to.1, Some(Rank::First | Rank::Eighth));
        let spaced =
            text.trim_start().strip_prefix('=').filter(|_| is_on_end_rank && self.role.is_none());
        let named = spaced.map(str::trim_start).or(text.strip_prefix(['=', '/', '(']));
        let (letter, rest) = first_letter(named.unwrap_or(text))?;
        let rest = if text.starts_with('(') { rest.strip_prefix(')')? } else { rest };
        self.promotion = role(letter);
        if self.promotion.is_none() {
            (letter.is_uppercase() && letter != 'X').then_some(())?;
            self.is_foreign = true;
        }
        self.with_marks(rest)
    }

    fn with_marks(mut self, mut text: &str) -> Option<(Printed, &str)> {
        let mut is_ended = false;
        loop {
            let word = |word: &str| text.strip_prefix(word).filter(|rest| is_word_end(rest));
            let mate =
                text.strip_prefix(MATE_MARKS).or(["mate", "X", "×"].into_iter().find_map(word));
            self.is_mate |= mate.is_some();
            // The slash before an alternative is left to be seen.
            let is_slash = text.starts_with('/') && !is_word_end(&text[1..]);
            let mark = |c: char| OTHER_MARKS.contains(c) || DASHES.contains(&c);
            let rest = mate
                .or(["e.p", "ep", "ch", "TN", "N", "x"].into_iter().find_map(word))
                .or(text.strip_prefix(mark).filter(|_| !is_slash));
            match rest {
                Some(rest) => {
                    // After a dash, more letters are a square that could not be read.
                    is_ended = !text.starts_with(DASHES) && !text.starts_with([':', '=']);
                    text = rest;
                }
                None => return (is_ended || is_word_end(text)).then_some((self, text)),
            }
        }
    }

    /// The legal move that is meant. `text` is for the error.
    pub fn find(self, position: &Position, text: &str) -> Result<Move, MoveError> {
        if self.is_foreign {
            return Err(MoveError::Unreadable(text.into()));
        }
        let mut moves = self.matching(position);
        if moves.is_empty() && self.role.is_none() && self.from == (Some(File::B), None) {
            let bishop = Printed { role: Some(Role::Bishop), from: (None, None), ..self };
            moves = bishop.matching(position);
        }
        // Books name no file where only one of two men mates, or checks.
        let marked = |test: fn(&Position) -> bool| -> Vec<Move> {
            moves.iter().copied().filter(|&m| test(&position.play(m))).collect()
        };
        match moves[..] {
            [] => Err(MoveError::Illegal(text.into())),
            [m] => Ok(m),
            _ if self.is_mate
                && let [m, ..] = marked(Position::is_checkmate)[..] =>
            {
                Ok(m)
            }
            _ if text.contains(['+', '†'])
                && let [m] = marked(Position::is_check)[..] =>
            {
                Ok(m)
            }
            _ => Err(MoveError::Ambiguous(text.into())),
        }
    }

    fn matching(self, position: &Position) -> Vec<Move> {
        let is_at = |(file, rank): (Option<File>, Option<Rank>), square| {
            let square = position.label(square);
            file.is_none_or(|file| file == square.file())
                && rank.is_none_or(|rank| rank == square.rank())
        };
        let has_origin = matches!(self.from, (Some(_), Some(_)));
        let is_match = |&m: &Move| {
            let role = position.role_of(m.from());
            let is_man = match self.role {
                _ if self.is_castling => m.kind() == MoveKind::Castle,
                _ if m.kind() == MoveKind::Castle && !has_origin => false,
                Some(named) => named == role,
                None if has_origin => true,
                None => role == Role::Pawn && self.from.0.is_some() == position.is_capture(m),
            };
            let is_promotion = match (self.promotion, m.promotion()) {
                // N is also the mark of a novelty.
                (None, _) | (Some(Role::Knight), None) => true,
                (named, promotion) => named == promotion,
            };
            is_man && is_promotion && is_at(self.from, m.from()) && is_at(self.to, m.to())
        };
        position.legal_moves().into_iter().filter(is_match).collect()
    }
}
