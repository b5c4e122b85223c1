//! Reading and writing FEN, with errors that name their cause.

use std::fmt::Write;

use shakmaty::{Bitboard, Color, File, Piece, Rank, Role, Square};

use crate::{
    game::Game,
    geometry::Board,
    position::{CASTLES, Castle, Position},
    threats::pawn_pushes,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FenError {
    #[error("the FEN is empty")]
    Empty,
    #[error("the FEN has 3 ranks: that needs --board 3x3")]
    NeedsMiniBoard,
    #[error("the FEN has {found} ranks, but the board is {board}")]
    RankCount { found: usize, board: Board },
    #[error("rank {rank} of the FEN has {found} squares instead of {expected}")]
    RankLength { rank: usize, found: usize, expected: usize },
    #[error("{letter:?} on rank {rank} of the FEN is not a chess man")]
    UnknownMan { letter: char, rank: usize },
    #[error(
        "the FEN has both S and N: if S is the knight, N is a nightrider, which is not supported"
    )]
    Nightrider,
    #[error("the {field} of the FEN is {text:?}, but must be {expected}")]
    Field { field: &'static str, text: String, expected: &'static str },
    #[error("the castling field {0:?} is Chess960 castling, which is not supported")]
    Chess960(String),
    #[error("unexpected {0:?} after the six fields of the FEN")]
    Trailing(String),
    #[error("{} has no king", .0.fold_wb("White", "Black"))]
    NoKing(Color),
    #[error("{} has more than one king", .0.fold_wb("White", "Black"))]
    TooManyKings(Color),
    #[error("a pawn stands on {0}, on the first or last rank")]
    PawnOnEndRank(Square),
    #[error("a man stands on {0}, outside a6 to c8, the 3x3 board")]
    OffBoard(Square),
    #[error("{} is in check but not on move", .0.fold_wb("White", "Black"))]
    WaitingSideInCheck(Color),
}

/// Something in a FEN that was dropped or assumed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FenWarning {
    #[error("the FEN gives only the placement: assumed White to move, no castling, no en passant")]
    OnlyPlacement,
    #[error("the FEN has no castling field: assumed no castling and no en passant")]
    NoCastlingField,
    #[error("the diagram has no castling field: assumed the rights {0}, as problemists do")]
    CastlingAssumed(String),
    #[error("read S as the knight, and the diagram's other letters in English")]
    ProblemistsKnight,
    #[error("the FEN gives only the placement: assumed White to move")]
    TurnAssumed,
    #[error("dropped the castling right {0}, which this board cannot have")]
    CastlingDropped(char),
    #[error("dropped the en passant square {0}, which this board cannot have")]
    EnPassantDropped(Square),
}

/// All that a FEN of one to six fields says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fen {
    pub position: Position,
    pub move_number: u32,
    pub warnings: Vec<FenWarning>,
}

impl Fen {
    /// On the 3x3 board it takes three ranks, or eight with all men on a6 to c8.
    pub fn parse(text: &str, board: Board) -> Result<Fen, FenError> {
        let mut fields = text.split_whitespace();
        let (placement, mut warnings) = (fields.next().ok_or(FenError::Empty)?, Vec::new());
        let (men, renamed) = match parse_placement(placement, board) {
            Err(FenError::UnknownMan { letter: 'S' | 's', .. }) => {
                warnings.push(FenWarning::ProblemistsKnight);
                if placement.contains(['N', 'n']) {
                    return Err(FenError::Nightrider);
                }
                parse_placement(&placement.replace('S', "N").replace('s', "n"), board)?
            }
            parsed => parsed?,
        };
        let (turn, castling) = (fields.next(), fields.next());
        let color = match turn {
            Some("w" | "W") | None => Color::White,
            Some("b" | "B") => Color::Black,
            Some(text) => return Err(bad_field("side to move", text, "w or b")),
        };
        let mut position = Position::assemble(&men, color, board, renamed)?;
        match (turn, castling) {
            (None, _) => warnings.push(FenWarning::OnlyPlacement),
            (_, None) => warnings.push(FenWarning::NoCastlingField),
            (_, Some(rights)) => position.read_castling(rights, &mut warnings)?,
        }
        position.read_en_passant(fields.next().unwrap_or("-"), &mut warnings)?;
        let mut number = |field, default| match fields.next() {
            None | Some("-") => Ok(default),
            Some(text) => text.parse::<u32>().map_err(|_| bad_field(field, text, "a number")),
        };
        position.counter = u8::try_from(number("half-move counter", 0)?).unwrap_or(u8::MAX);
        let move_number = number("move number", 1)?.max(1);
        match fields.next() {
            Some(rest) => Err(FenError::Trailing(rest.into())),
            None => Ok(Fen { position, move_number, warnings }),
        }
    }

    /// With no castling field, a king and a rook at home may castle, as in a composed problem.
    pub fn assume_castling(&mut self) {
        use FenWarning::{CastlingAssumed, NoCastlingField, OnlyPlacement, TurnAssumed};
        let is_missing = |it: &FenWarning| matches!(it, OnlyPlacement | NoCastlingField);
        let Some(at) = self.warnings.iter().position(is_missing) else { return };
        let mut rights = String::new();
        for (index, castle) in CASTLES.iter().enumerate() {
            if self.position.is_at_home(castle) {
                self.position.castling |= 1 << index;
                rights.push(castle.letter);
            }
        }
        if !rights.is_empty() {
            let turn = (self.warnings[at] == OnlyPlacement).then_some(TurnAssumed);
            self.warnings.splice(at..=at, turn.into_iter().chain([CastlingAssumed(rights)]));
        }
    }

    /// A game that starts here.
    pub fn game(&self) -> Game {
        Game::new(self.position, self.move_number)
    }
}

fn bad_field(field: &'static str, text: &str, expected: &'static str) -> FenError {
    FenError::Field { field, text: text.into(), expected }
}

/// The squares of each role and of each colour. The first of the roles is none.
#[derive(Default)]
struct Men {
    roles: [Bitboard; 7],
    colors: [Bitboard; 2],
}

/// For each letter of a placement: its role or 0, and the files that it takes, or 0 if it is unknown.
const LETTERS: [(u8, u8); 256] = {
    let (mut letters, mut index) = ([(0, 0); 256], 0);
    while index < 9 {
        letters[(b'1' + index) as usize] = (0, index + 1);
        if index < 6 {
            letters[b"pnbrqk"[index as usize] as usize] = (index + 1, 1);
            letters[b"PNBRQK"[index as usize] as usize] = (index + 1, 1);
        }
        index += 1;
    }
    letters
};

/// The men, and whether they were given on a1 to c3.
fn parse_placement(text: &str, board: Board) -> Result<(Men, bool), FenError> {
    let side = match (text.bytes().filter(|&byte| byte == b'/').count() + 1, board) {
        (8, _) => 8,
        (3, Board::Mini) => 3,
        (3, Board::Standard) => return Err(FenError::NeedsMiniBoard),
        (found, board) => return Err(FenError::RankCount { found, board }),
    };
    let (mut men, mut row, mut file) = (Men::default(), 0, 0);
    // Gaps and men take one path, since a branch between them is seldom foreseen.
    for (index, byte) in text.bytes().chain([b'/']).enumerate() {
        let ((role, width), rank) = (LETTERS[usize::from(byte)], side - row);
        if width > 0 {
            let square = Bitboard(u64::from(role > 0) << (56 - 8 * row + file % 8));
            men.roles[usize::from(role)] |= square;
            men.colors[Color::from_white(byte.is_ascii_uppercase()) as usize] |= square;
            file += usize::from(width);
        } else if byte != b'/' {
            let letter = text[index..].chars().next().unwrap_or_default();
            return Err(FenError::UnknownMan { letter, rank });
        } else if file != side {
            return Err(FenError::RankLength { rank, found: file, expected: side });
        } else {
            (row, file) = (row + 1, 0);
        }
    }
    Ok((men, side == 3))
}

impl Position {
    /// Reads a FEN and drops its warnings; [`Fen::parse`] keeps them.
    pub fn from_fen(text: &str, board: Board) -> Result<Position, FenError> {
        Fen::parse(text, board).map(|fen| fen.position)
    }

    /// A position with these men, one to a square, and no castling or en passant.
    pub fn from_men(
        men: &[(Square, Piece)],
        turn: Color,
        board: Board,
    ) -> Result<Position, FenError> {
        let mut sets = Men::default();
        for &(square, piece) in men {
            sets.roles[piece.role as usize] |= square;
            sets.colors[piece.color as usize] |= square;
        }
        Position::assemble(&sets, turn, board, false)
    }

    /// The position at the start of a game of chess.
    pub fn initial() -> Position {
        let fen = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
        Position::from_fen(fen, Board::Standard).expect("the initial position is valid")
    }

    fn assemble(men: &Men, turn: Color, board: Board, renamed: bool) -> Result<Position, FenError> {
        let Men { roles, colors } = men;
        let role = |role: Role| roles[role as usize];
        let king = |color: Color| match role(Role::King) & colors[color as usize] {
            kings if kings.more_than_one() => Err(FenError::TooManyKings(color)),
            kings => kings.first().ok_or(FenError::NoKing(color)),
        };
        let position = Position {
            pawns: role(Role::Pawn),
            knights: role(Role::Knight),
            diagonal: role(Role::Bishop) | role(Role::Queen),
            straight: role(Role::Rook) | role(Role::Queen),
            us: colors[turn as usize],
            them: colors[!turn as usize],
            our_king: king(turn)?,
            their_king: king(!turn)?,
            turn,
            castling: 0,
            en_passant: None,
            counter: 0,
            board,
            renamed,
        };
        if let Some(square) = (position.occupied() & !board.squares()).first() {
            return Err(FenError::OffBoard(square));
        }
        for color in Color::ALL {
            let forbidden = if board == Board::Mini {
                board.promotion_rank(color)
            } else {
                Bitboard::BACKRANKS
            };
            if let Some(square) = (position.pawns & position.men_of(color) & forbidden).first() {
                return Err(FenError::PawnOnEndRank(position.label(square)));
            }
        }
        if position.pass().is_check() {
            return Err(FenError::WaitingSideInCheck(!turn));
        }
        Ok(position)
    }

    fn is_at_home(&self, castle: &Castle) -> bool {
        self.piece_at(castle.king) == Some(castle.color.king())
            && self.piece_at(castle.rook) == Some(castle.color.rook())
    }

    fn read_castling(
        &mut self,
        text: &str,
        warnings: &mut Vec<FenWarning>,
    ) -> Result<(), FenError> {
        for letter in text.chars().filter(|_| text != "-") {
            // Shredder-FEN names the rook's file.
            let color = Color::from_white(letter.is_ascii_uppercase());
            let file = File::from_char(letter.to_ascii_lowercase());
            let rook = file.map(|file| Square::from_coords(file, color.backrank()));
            let is_named = |castle: &Castle| castle.letter == letter || Some(castle.rook) == rook;
            let is_chess960 = |rook: Square| {
                self.piece_at(rook) == Some(color.rook())
                    && (self.by_role(Role::King) & self.men_of(color)).intersects(rook.rank())
            };
            match CASTLES.iter().position(is_named) {
                Some(index) if self.is_at_home(&CASTLES[index]) => self.castling |= 1 << index,
                None if rook.is_none() => {
                    return Err(bad_field("castling field", text, "- or letters out of KQkq"));
                }
                _ if rook.is_some_and(is_chess960) => return Err(FenError::Chess960(text.into())),
                _ => warnings.push(FenWarning::CastlingDropped(letter)),
            }
        }
        Ok(())
    }

    fn read_en_passant(
        &mut self,
        text: &str,
        warnings: &mut Vec<FenWarning>,
    ) -> Result<(), FenError> {
        if text == "-" {
            return Ok(());
        }
        let square: Square =
            text.parse().map_err(|_| bad_field("en passant field", text, "- or a square"))?;
        let passed = Bitboard::from(square);
        if self.board.has_special_moves()
            && square.rank() == self.turn.relative_rank(Rank::Sixth)
            && pawn_pushes(!self.turn, passed).intersects(self.pawns & self.them)
            && (passed | pawn_pushes(self.turn, passed)).is_disjoint(self.occupied())
        {
            self.offer_en_passant(square);
        } else {
            warnings.push(FenWarning::EnPassantDropped(square));
        }
        Ok(())
    }

    /// The first four fields of the FEN.
    pub fn epd(&self) -> String {
        let side = if self.renamed { 3 } else { 8 };
        let (mut text, white) = (String::with_capacity(96), self.men_of(Color::White));
        for &rank in Rank::ALL.iter().rev().take(side.into()) {
            // A gap is written and then cut off if it is empty, since a branch here is seldom foreseen.
            let mut push = |gap: u8, next: u8| {
                let end = text.len() + usize::from(gap > 0);
                text.push(char::from((b'0' + gap) & 127));
                text.truncate(end);
                text.push(char::from(next & 127));
            };
            let mut file = 0;
            for square in self.occupied() & rank {
                let case = u8::from(white.contains(square)) * (b'a' - b'A');
                push(square.file() as u8 - file, self.role_of(square).char() as u8 - case);
                file = square.file() as u8 + 1;
            }
            push(side - file, b'/');
        }
        text.pop();
        text.extend([' ', self.turn.char(), ' ']);
        let rights =
            CASTLES.iter().enumerate().filter(|(index, _)| self.castling >> index & 1 != 0);
        text.extend(rights.map(|(_, castle)| castle.letter));
        text.push_str(if self.castling == 0 { "- " } else { " " });
        match self.en_passant {
            Some(square) => square.append_to_string(&mut text),
            None => text.push('-'),
        }
        text
    }

    /// All six fields, with 1 as the move number; [`Game::fen`] knows the true one.
    pub fn fen(&self) -> String {
        self.fen_at_move(1)
    }

    pub(crate) fn fen_at_move(&self, number: u32) -> String {
        let mut text = self.epd();
        write!(text, " {} {number}", self.counter).expect("a string takes any text");
        text
    }
}
