//! A game in the terminal: turns, claims and offers.

mod scoresheet;

use std::{
    io::{self, BufRead, Read, Write},
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use deepmate_board::{Board, Color, Ending, Fen, Game, Move, Position, Rules};
use deepmate_formats::notation::{diagram, numbered_line, side_name};
use deepmate_search::STACK_BYTES;
use scoresheet::{Finish, Scoresheet};

use crate::{
    claims::Claim,
    clock::Time,
    engine::Engine,
    lines::Score,
    request::{Request, Unwatched},
};

/// The 3x3 board has no start of its own. This one is a draw with best play.
const MINI_START: &str = "krp/3/PRK w - - 0 1";
const LONGEST_LINE: u64 = 4096;
const HELP: &str = "\
  e4, Nf3, e2e4   play a move
  moves           list the legal moves
  claim           claim a draw by threefold repetition or the fifty-move rule
  claim Nf3       claim it by announcing the move that brings it about
  draw            offer a draw, which is answered after your move
  undo            take your last move back
  resign          give the game up
  quit            leave it unfinished";

pub struct Config<'a> {
    pub fen: Option<&'a str>,
    pub board: Board,
    /// Those that are played already.
    pub moves: &'a str,
    /// Whether the person has White. The default is the side to move.
    pub is_white: Option<bool>,
    pub is_self_play: bool,
    /// The limits of each of the engine's moves.
    pub time: Duration,
    pub depth: Option<u32>,
    /// The file that the game is added to.
    pub pgn: Option<&'a Path>,
}

pub struct Terminal {
    game: Game,
    person: Option<Color>,
    engine: Engine,
    time: Time,
    depth: Option<u32>,
    sheet: Scoresheet,
    is_draw_offered: bool,
}

enum Next {
    Turn,
    Finished(Finish),
    Left,
}

fn drawn(reason: impl Into<String>) -> Next {
    Next::Finished(Finish { winner: None, reason: reason.into() })
}

impl Terminal {
    /// An error is the fault of the `config`.
    pub fn new(config: &Config, engine: Engine, warn: impl Fn(String)) -> Result<Terminal> {
        let start = config.fen.or((config.board == Board::Mini).then_some(MINI_START));
        let fen = start.map(|text| Fen::parse(text, config.board)).transpose()?;
        fen.iter().flat_map(|fen| &fen.warnings).for_each(|warning| warn(warning.to_string()));
        let mut game = fen.map_or_else(|| Position::initial().into(), |fen| fen.game());
        for (text, number) in config.moves.split_whitespace().zip(1..) {
            game.push_text(text).map_err(|error| anyhow!("move {number} of --moves: {error}"))?;
        }
        let person = (!config.is_self_play)
            .then(|| config.is_white.map_or(game.position().turn(), Color::from_white));
        let (sheet, time) = (Scoresheet::new(config.pgn, person)?, Time::fixed(config.time));
        Ok(Terminal {
            game,
            person,
            engine,
            time,
            depth: config.depth,
            sheet,
            is_draw_offered: false,
        })
    }

    /// Plays the game on the standard input and output. Returns the engine's notes.
    pub fn run(mut self) -> Result<Vec<String>> {
        let play = move || {
            self.play(&mut io::stdin().lock(), &mut io::stdout().lock())?;
            Ok(self.engine.take_notes())
        };
        let player = thread::Builder::new().stack_size(STACK_BYTES).spawn(play)?;
        player.join().ok().context("the search failed")?
    }

    fn play(&mut self, input: &mut impl BufRead, out: &mut impl Write) -> Result<()> {
        match self.person {
            Some(side) => writeln!(out, "You play {}. Type a move, or help.", side_name(side))?,
            None => writeln!(out, "{}", diagram(self.game.position()))?,
        }
        let mut saved = Ok(());
        let finish = loop {
            saved = saved.and_then(|()| self.sheet.save(&self.game, None));
            let next = match self.game.ending(Rules::Game) {
                _ if saved.is_err() => Next::Left,
                Some(Ending::Checkmate) => {
                    let winner = !self.mover();
                    let reason = format!("{} wins by checkmate", side_name(winner));
                    Next::Finished(Finish { winner: Some(winner), reason })
                }
                Some(ending) => drawn(ending.to_string()),
                None if self.person == Some(self.mover()) => self.person_turn(input, out)?,
                None => self.engine_turn(out)?,
            };
            match next {
                Next::Turn => {}
                Next::Finished(finish) => break Some(finish),
                Next::Left => break None,
            }
        };
        saved = saved.and_then(|()| self.sheet.save(&self.game, finish.as_ref()));
        if let Some(finish) = &finish {
            let board = diagram(self.game.position());
            writeln!(out, "\n{board}\n{}: {}.", finish.result(), finish.reason)?;
        }
        // A game that could not be saved is printed, so that it is not lost.
        match self.sheet.path().filter(|_| saved.is_ok()) {
            Some(path) => writeln!(out, "Saved in {}.", path.display())?,
            None => write!(out, "\n{}", self.sheet.text(&self.game, finish.as_ref()))?,
        }
        saved
    }

    fn mover(&self) -> Color {
        self.game.position().turn()
    }

    fn engine_turn(&mut self, out: &mut impl Write) -> io::Result<Next> {
        let Terminal { time, depth, .. } = *self;
        let request = Request { time, depth, ..Request::new(&self.game, Rules::Game) };
        let decision = self.engine.think(&request, &Unwatched);
        if let Some(claim) = decision.claim {
            return Ok(self.uphold(claim));
        }
        if std::mem::take(&mut self.is_draw_offered) {
            if decision.line.score.welcomes_draw() {
                writeln!(out, "deepmate accepts the draw.")?;
                return Ok(drawn("draw by agreement"));
            }
            writeln!(out, "deepmate declines the draw.")?;
        }
        let (m, mover) = (decision.line.moves[0], self.mover());
        let assessment = match decision.line.score {
            Score::Centipawns(value) => {
                format!("{:+.2}", f64::from(mover.fold_wb(value, -value)) / 100.0)
            }
            Score::Mate(moves) => format!("{} mates in {moves}", side_name(mover)),
            Score::Mated(moves) => format!("{} mates in {moves}", side_name(!mover)),
        };
        writeln!(out, "{:<16}{assessment}", numbered_line(&self.game, &[m]))?;
        self.game.push(m);
        Ok(Next::Turn)
    }

    fn uphold(&mut self, claim: Claim) -> Next {
        let mut reason = format!("{} claims a draw by {}", side_name(self.mover()), claim.ground);
        if let Some(m) = claim.announced {
            reason += &format!(", announcing {}", self.game.position().san(m));
            self.game.push(m);
        }
        drawn(reason)
    }

    fn person_turn(&mut self, input: &mut impl BufRead, out: &mut impl Write) -> io::Result<Next> {
        writeln!(out, "\n{}", diagram(self.game.position()))?;
        if self.game.position().is_check() {
            writeln!(out, "You are in check.")?;
        }
        loop {
            write!(out, "{}{} ", self.game.move_number(), self.mover().fold_wb(".", "..."))?;
            out.flush()?;
            let mut line = Vec::new();
            let length = input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
            if length == 0 {
                writeln!(out)?;
                return Ok(Next::Left);
            }
            if !line.ends_with(b"\n") && length as u64 == LONGEST_LINE {
                input.skip_until(b'\n')?;
                line = b"(too long)".into();
            }
            if let Some(next) = self.obey(&String::from_utf8_lossy(&line), out)? {
                return Ok(next);
            }
        }
    }

    /// `None` if the person is still to move in the same position.
    fn obey(&mut self, line: &str, out: &mut impl Write) -> io::Result<Option<Next>> {
        let position = *self.game.position();
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["help" | "?"] => writeln!(out, "{HELP}")?,
            ["quit" | "exit"] => return Ok(Some(Next::Left)),
            ["moves"] => {
                let mut moves: Vec<_> =
                    position.legal_moves().iter().map(|&m| position.san(m)).collect();
                moves.sort();
                writeln!(out, "{}", moves.join(" "))?;
            }
            ["resign"] => {
                let reason = format!("{} resigns", side_name(self.mover()));
                return Ok(Some(Next::Finished(Finish { winner: Some(!self.mover()), reason })));
            }
            ["undo"] if self.game.moves().len() < 2 => writeln!(out, "You have made no move.")?,
            ["undo"] => {
                self.game.pop();
                self.game.pop();
                self.is_draw_offered = false;
                return Ok(Some(Next::Turn));
            }
            ["draw"] => {
                self.is_draw_offered = true;
                writeln!(out, "Your offer is answered after your move.")?;
            }
            ["claim"] => return self.claim(None, out),
            ["claim", text] => match position.parse_move(text) {
                Ok(m) => return self.claim(Some(m), out),
                Err(error) => writeln!(out, "{error}.")?,
            },
            [text] => match position.parse_move(text) {
                Ok(m) => {
                    self.game.push(m);
                    return Ok(Some(Next::Turn));
                }
                Err(error) => writeln!(out, "{error}. Try moves or help.")?,
            },
            _ => writeln!(out, "Type one move or command. Try help.")?,
        }
        Ok(None)
    }

    fn claim(&mut self, announced: Option<Move>, out: &mut impl Write) -> io::Result<Option<Next>> {
        let refusal = match Claim::judge(&self.game, announced) {
            Ok(claim) => return Ok(Some(self.uphold(claim))),
            Err(refusal) => refusal,
        };
        writeln!(out, "The claim is refused: {refusal}.\nIt stands as a draw offer.")?;
        self.is_draw_offered = true;
        let Some(m) = announced else { return Ok(None) };
        writeln!(out, "The announced move, {}, is played.", self.game.position().san(m))?;
        self.game.push(m);
        Ok(Some(Next::Turn))
    }
}
