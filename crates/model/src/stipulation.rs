//! What a problem asks, in Popeye's spelling.

use std::{fmt, str::FromStr};

use deepmate_board::{Color, Move, Position};

use crate::interval::MAX_MATE;

/// The longest stipulation other than direct mate, in moves.
const MOST_MOVES: u16 = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Genre {
    /// White reaches the aim against any defence.
    Direct,
    /// Both sides play so that White reaches it.
    Help,
    /// White forces Black to reach it.
    SelfPlay,
    /// As in self play, but either side must reach the aim when one move does.
    Reflex,
    /// Only Black must.
    SemiReflex,
    /// Help play up to the last move, which is self play.
    HelpSelf,
    /// White alone moves, and checks only with the last move.
    Series,
    /// Black alone moves, and then White reaches the aim in one.
    SeriesHelp,
    /// White alone moves, and the last move forces Black to reach the aim.
    SeriesSelf,
}

/// The prefix and the name of each genre.
const GENRES: [(Genre, &str, &str); 9] = [
    (Genre::Direct, "", ""),
    (Genre::Help, "h", "help"),
    (Genre::SelfPlay, "s", "self"),
    (Genre::Reflex, "r", "reflex"),
    (Genre::SemiReflex, "semi-r", "semi-reflex"),
    (Genre::HelpSelf, "hs", "helpself"),
    (Genre::Series, "ser-", "series "),
    (Genre::SeriesHelp, "ser-h", "series help"),
    (Genre::SeriesSelf, "ser-s", "series self"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aim {
    Mate,
    Stalemate,
}

impl Aim {
    /// Whether the side to move is mated, or stalemated.
    pub fn is_reached(self, position: &Position) -> bool {
        position.is_check() == (self == Aim::Mate) && !position.has_legal_move()
    }

    fn is_in_reach(self, position: &Position) -> bool {
        position.legal_moves().iter().any(|&m| self.is_reached(&position.play(m)))
    }

    pub fn sign(self) -> char {
        if self == Aim::Mate { '#' } else { '=' }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stipulation {
    genre: Genre,
    aim: Aim,
    moves: u16,
    has_half: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StipulationError {
    #[error(
        "the stipulation {0:?} is not supported: use one such as #2, h#3, h=2.5, s#3, r#2, \
         semi-r#2, hs#3, ser-#8 or ser-h#8"
    )]
    Unknown(String),
    #[error("the stipulation {0:?} must have from 1 to {1} moves")]
    Length(String, u16),
    #[error("the stipulation {0:?} has a half-move, which only help play can have")]
    HalfMove(String),
}

impl Stipulation {
    pub fn direct_mate(moves: u16) -> Stipulation {
        Stipulation { genre: Genre::Direct, aim: Aim::Mate, moves, has_half: false }
    }

    /// The same with this many moves, as what is left of it after some have been played.
    #[must_use]
    pub fn within(self, moves: u16) -> Stipulation {
        Stipulation { moves, ..self }
    }

    pub fn genre(self) -> Genre {
        self.genre
    }

    pub fn aim(self) -> Aim {
        self.aim
    }

    /// The whole moves: 2 for `h#2.5`.
    pub fn moves(self) -> u16 {
        self.moves
    }

    pub fn has_half_move(self) -> bool {
        self.has_half
    }

    pub fn is_direct_mate(self) -> bool {
        (self.genre, self.aim) == (Genre::Direct, Aim::Mate)
    }

    /// Whether one side resists, so that a solution is a key and not a line.
    pub fn has_defence(self) -> bool {
        matches!(self.genre, Genre::Direct | Genre::SelfPlay | Genre::Reflex | Genre::SemiReflex)
    }

    pub fn is_reflex(self) -> bool {
        matches!(self.genre, Genre::Reflex | Genre::SemiReflex)
    }

    /// With the attacker to move: whether he has to reach the aim himself, and so fails.
    pub fn is_obliged(self, position: &Position) -> bool {
        self.genre == Genre::Reflex && self.aim.is_in_reach(position)
    }

    /// With the defender to move: whether the attacker's last move has ended the problem.
    pub fn is_over(self, position: &Position) -> bool {
        let reaches = |&m: &Move| self.aim.is_reached(&position.play(m));
        match self.genre {
            Genre::Reflex | Genre::SemiReflex => self.aim.is_in_reach(position),
            Genre::SelfPlay => {
                position.has_legal_move() && position.legal_moves().iter().all(reaches)
            }
            _ => self.aim.is_reached(position),
        }
    }

    pub fn is_series(self) -> bool {
        matches!(self.genre, Genre::Series | Genre::SeriesHelp | Genre::SeriesSelf)
    }

    /// Whether the last move of a line is one that the move before it forced.
    pub fn ends_by_force(self) -> bool {
        matches!(self.genre, Genre::HelpSelf | Genre::SeriesSelf)
    }

    /// The side that begins, by the convention of problem chess.
    pub fn first_mover(self) -> Color {
        Color::from_white(matches!(self.genre, Genre::Help | Genre::SeriesHelp) == self.has_half)
    }

    /// The half-moves of a line of full length.
    pub fn plies(self) -> usize {
        let moves = usize::from(self.moves);
        match self.genre {
            Genre::Direct => 2 * moves - 1,
            Genre::Series => moves,
            Genre::SeriesHelp | Genre::SeriesSelf => moves + 1,
            _ => 2 * moves + usize::from(self.has_half),
        }
    }

    /// Help play with the first half-move left out, as Popeye's `WhiteToPlay` has it.
    pub fn without_first_half_move(self) -> Option<Stipulation> {
        let plies = self.plies() as u16 - 1;
        let is_possible = self.genre == Genre::Help || self.genre == Genre::HelpSelf && plies > 1;
        let shorter = Stipulation { moves: plies / 2, has_half: plies % 2 == 1, ..self };
        (is_possible && plies > 0).then_some(shorter)
    }

    /// The position before each move of a line. In a series, one side moves again and again.
    pub fn positions(self, start: &Position, line: &[Move]) -> Vec<Position> {
        let mut position = *start;
        let before = |&m: &Move| {
            if !position.us().contains(m.from()) {
                position = position.pass();
            }
            let next = position.play(m);
            std::mem::replace(&mut position, next)
        };
        line.iter().map(before).collect()
    }

    /// Whether a line of legal moves solves a problem of help or series play.
    pub fn is_solved_by(self, start: &Position, line: &[Move]) -> bool {
        let positions = self.positions(start, line);
        let (Some(last), Some(m)) = (positions.last(), line.last()) else { return false };
        let is_by_first_mover = |ply: usize| match self.genre {
            Genre::Series => true,
            Genre::SeriesHelp | Genre::SeriesSelf => ply + 1 < line.len(),
            _ => ply.is_multiple_of(2),
        };
        let mut turns = positions.iter().map(|it| it.turn() == start.turn()).enumerate();
        let reaches = |&m: &Move| self.aim.is_reached(&last.play(m));
        !self.has_defence()
            && line.len() <= self.plies()
            && turns.all(|(ply, is_first_mover)| is_first_mover == is_by_first_mover(ply))
            && (self.is_series() || line.len() % 2 == self.plies() % 2)
            && reaches(m)
            && (!self.ends_by_force() || last.legal_moves().iter().all(reaches))
    }

    /// In words: `helpmate in 2.5`.
    pub fn name(self) -> String {
        let aim = if self.aim == Aim::Mate { "mate" } else { "stalemate" };
        format!("{}{aim} in {}", self.spelling().1, self.length())
    }

    fn spelling(self) -> (&'static str, &'static str) {
        let found = GENRES.iter().find(|(genre, ..)| *genre == self.genre);
        found.map_or(("", ""), |&(_, prefix, name)| (prefix, name))
    }

    fn length(self) -> String {
        format!("{}{}", self.moves, if self.has_half { ".5" } else { "" })
    }
}

impl fmt::Display for Stipulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.spelling().0, self.aim.sign(), self.length())
    }
}

impl FromStr for Stipulation {
    type Err = StipulationError;

    /// Case and spaces do not matter, and `h‡2,5`, `h#2½`, `sh#8` and `Helpmate in 2` are read too.
    fn from_str(text: &str) -> Result<Stipulation, StipulationError> {
        let unknown = || StipulationError::Unknown(text.into());
        let plain = text.split_whitespace().collect::<String>().to_lowercase();
        let plain = plain.replace(['‡', '≠'], "#").replace(',', ".").replace('½', ".5");
        let plain = plain.replace("stalematein", "=").replace("matein", "#");
        let (prefix, length) = plain.split_once(['#', '=']).ok_or_else(unknown)?;
        let aim = if plain.contains('#') { Aim::Mate } else { Aim::Stalemate };
        let bare = |prefix: &str| prefix.replace(['-', '.', ' ', '\u{2013}'], "");
        let prefix = match bare(prefix).as_str() {
            "sh" => "serh".into(),
            "sd" => "ser".into(),
            "ss" => "sers".into(),
            other => other.to_owned(),
        };
        let is_named = |it: &&(Genre, &str, &str)| [bare(it.1), bare(it.2)].contains(&prefix);
        let &(genre, ..) = GENRES.iter().find(is_named).ok_or_else(unknown)?;
        let (moves, fraction) = length.split_once('.').unwrap_or((length, "0"));
        let is_number = !moves.is_empty() && moves.bytes().all(|byte| byte.is_ascii_digit());
        if !is_number || !matches!(fraction, "0" | "5") {
            return Err(unknown());
        }
        let (moves, has_half) = (moves.parse().unwrap_or(u16::MAX), fraction == "5");
        let most = if (genre, aim) == (Genre::Direct, Aim::Mate) { MAX_MATE } else { MOST_MOVES };
        if has_half && !matches!(genre, Genre::Help | Genre::HelpSelf) {
            Err(StipulationError::HalfMove(text.into()))
        } else if moves > most || moves == 0 && !(has_half && genre == Genre::Help) {
            Err(StipulationError::Length(text.into(), most))
        } else {
            Ok(Stipulation { genre, aim, moves, has_half })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_are_read_and_written_as_popeye_has_them() {
        for (text, written, name, first) in [
            ("H#2", "h#2", "helpmate in 2", Color::Black),
            ("h‡2,5", "h#2.5", "helpmate in 2.5", Color::White),
            ("Self-mate in 2", "s#2", "selfmate in 2", Color::White),
            ("s = 3", "s=3", "selfstalemate in 3", Color::White),
            ("Semi-R#2", "semi-r#2", "semi-reflexmate in 2", Color::White),
            ("hs#3½", "hs#3.5", "helpselfmate in 3.5", Color::Black),
            ("sh#12", "ser-h#12", "series helpmate in 12", Color::Black),
            ("ser.=7", "ser-=7", "series stalemate in 7", Color::White),
        ] {
            let read: Stipulation = text.parse().unwrap();
            assert_eq!((&*read.to_string(), &*read.name()), (written, name));
            assert_eq!(read.first_mover(), first, "{text}");
        }
    }

    #[test]
    fn a_line_that_is_no_solution_is_told_from_one() {
        let start = Position::from_fen("8/8/8/8/8/1K6/7R/2k5 b - -", Default::default()).unwrap();
        for (stipulation, line, is_solution) in [
            ("ser-h#2", "c1b1 b1a1 h2h1", true),
            ("ser-h#1", "c1b1 b1a1 h2h1", false),
            ("h#2", "c1b1 b1a1 h2h1", false),
            ("h#2", "c1b1 h2h1", true),
            ("h=2", "c1b1 h2h1", false),
            ("h#2", "c1d1 h2h1", false),
            ("ser-h#3", "c1b1 h2g2 b1a1 g2g1", false),
            ("h#2", "", false),
        ] {
            let square = |text: &str| text.parse().unwrap();
            let read = |word: &str| Move::normal(square(&word[..2]), square(&word[2..]));
            let moves: Vec<_> = line.split_whitespace().map(read).collect();
            let read: Stipulation = stipulation.parse().unwrap();
            assert_eq!(read.is_solved_by(&start, &moves), is_solution, "{stipulation} {line}");
        }
    }

    #[test]
    fn other_stipulations_are_refused() {
        for text in ["", "h#", "h==2", "h#=2", "#-2", "hr#2", "s#2.5", "h#0", "h#99999", "h#2.3"] {
            assert!(text.parse::<Stipulation>().is_err(), "{text}");
        }
    }
}
