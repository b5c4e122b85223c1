//! The commands of UCI, read from text.

use std::{sync::Arc, time::Duration};

use deepmate_board::{Board, Color, Fen, Game, Position};

use super::signals::Signals;

pub enum Command {
    Nothing,
    Stop,
    PonderHit,
    Quit,
    Order(Order),
}

/// A command that waits for those before it.
pub enum Order {
    Uci,
    IsReady,
    NewGame,
    SetOption {
        name: String,
        value: String,
    },
    /// The game and the warnings on its FEN, or what is wrong with it.
    Position(Result<(Game, Vec<String>), String>),
    Go(Box<Result<Limits, String>>, Arc<Signals>),
    Complain(String),
}

/// All that a `go` says.
#[derive(Default)]
pub struct Limits {
    pub mate: Option<u64>,
    pub depth: Option<u64>,
    pub nodes: Option<u64>,
    pub move_time: Option<Duration>,
    /// By `Color as usize`, like the increments.
    pub clock: [Option<Duration>; 2],
    pub increment: [Duration; 2],
    pub moves_to_go: Option<u64>,
    pub infinite: bool,
    pub ponder: bool,
    pub search_moves: Vec<String>,
}

impl Command {
    /// Unknown words before a command are skipped, as the protocol asks.
    pub fn parse(line: &str) -> Command {
        let words: Vec<&str> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
        let known = (0..words.len()).find_map(|at| Command::named(words[at], &words[at + 1..]));
        known.unwrap_or_else(|| match words.first() {
            Some(word) => Command::Order(Order::Complain(format!("unknown command {word:?}"))),
            None => Command::Nothing,
        })
    }

    fn named(name: &str, rest: &[&str]) -> Option<Command> {
        Some(Command::Order(match name {
            _ if name.starts_with('#') => return Some(Command::Nothing),
            "debug" | "register" => return Some(Command::Nothing),
            "stop" => return Some(Command::Stop),
            "ponderhit" => return Some(Command::PonderHit),
            "quit" => return Some(Command::Quit),
            "uci" => Order::Uci,
            "isready" => Order::IsReady,
            "ucinewgame" => Order::NewGame,
            "setoption" => {
                let (name, value) = split_at_word(rest, "value");
                let name = name.strip_prefix(&["name"]).unwrap_or(name);
                Order::SetOption { name: name.join(" "), value: value.join(" ") }
            }
            "position" => Order::Position(parse_position(rest)),
            "go" => {
                let limits = Limits::parse(rest);
                let (infinite, ponder) = (rest.contains(&"infinite"), rest.contains(&"ponder"));
                let is_endless = infinite || limits.as_ref().is_ok_and(Limits::is_unlimited);
                Order::Go(Box::new(limits), Arc::new(Signals::new(is_endless, ponder)))
            }
            _ => return None,
        }))
    }
}

fn split_at_word<'a>(words: &'a [&'a str], word: &str) -> (&'a [&'a str], &'a [&'a str]) {
    match words.iter().position(|&other| other == word) {
        Some(at) => (&words[..at], &words[at + 1..]),
        None => (words, &[]),
    }
}

fn parse_position(words: &[&str]) -> Result<(Game, Vec<String>), String> {
    let (start, moves) = split_at_word(words, "moves");
    let (mut game, warnings) = match start {
        ["startpos"] => (Position::initial().into(), Vec::new()),
        ["fen", fields @ ..] => {
            let has_three_ranks = fields.first().is_some_and(|men| men.split('/').count() == 3);
            let board = if has_three_ranks { Board::Mini } else { Board::Standard };
            let fen = Fen::parse(&fields.join(" "), board).map_err(|error| error.to_string())?;
            (fen.game(), fen.warnings.iter().map(ToString::to_string).collect())
        }
        _ => return Err("expected `startpos` or `fen FEN`, then `moves`".into()),
    };
    for (text, number) in moves.iter().zip(1..) {
        game.push_text(text).map_err(|error| format!("move {number} of the list: {error}"))?;
    }
    Ok((game, warnings))
}

impl Limits {
    const WORDS: [&str; 12] = [
        "mate",
        "depth",
        "nodes",
        "movetime",
        "wtime",
        "btime",
        "winc",
        "binc",
        "movestogo",
        "infinite",
        "ponder",
        "searchmoves",
    ];

    fn parse(words: &[&str]) -> Result<Limits, String> {
        let mut limits = Limits::default();
        let mut words = words.iter().copied().peekable();
        while let Some(word) = words.next() {
            let mut signed = || {
                let text = words.next().unwrap_or_default();
                text.parse::<i128>().map_err(|_| format!("{word} needs a number, not {text:?}"))
            };
            // A clock that has run out is sent as a negative time.
            let mut number = || signed().map(|number| number.clamp(0, 1 << 60) as u64);
            let mut time = || number().map(|millis| Duration::from_millis(millis.min(1 << 40)));
            match word {
                "mate" => {
                    let moves = u64::try_from(signed()?.unsigned_abs()).unwrap_or(u64::MAX);
                    limits.mate = Some(moves);
                }
                "depth" => limits.depth = Some(number()?),
                "nodes" => limits.nodes = Some(number()?),
                "movestogo" => limits.moves_to_go = Some(number()?).filter(|&moves| moves > 0),
                "movetime" => limits.move_time = Some(time()?),
                "wtime" => limits.clock[Color::White as usize] = Some(time()?),
                "btime" => limits.clock[Color::Black as usize] = Some(time()?),
                "winc" => limits.increment[Color::White as usize] = time()?,
                "binc" => limits.increment[Color::Black as usize] = time()?,
                "infinite" => limits.infinite = true,
                "ponder" => limits.ponder = true,
                "searchmoves" => {
                    while let Some(m) = words.next_if(|word| !Limits::WORDS.contains(word)) {
                        limits.search_moves.push(m.into());
                    }
                }
                _ => return Err(format!("unknown word {word:?}")),
            }
        }
        Ok(limits)
    }

    pub fn has_clock(&self) -> bool {
        self.clock.iter().any(Option::is_some)
    }

    fn is_unlimited(&self) -> bool {
        self.mate.or(self.depth).or(self.nodes).is_none()
            && self.move_time.is_none()
            && !self.has_clock()
    }
}
