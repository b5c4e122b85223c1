//! The commands of UCI, read from text.

use std::{sync::Arc, time::Duration};

use deepmate_board::Color;

use super::{
    setup::{Setup, ignored},
    signals::Signals,
};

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
    SetOption { name: String, value: String },
    Position(Result<Setup, String>),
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
    /// On what was ignored.
    pub warnings: Vec<String>,
}

impl Command {
    /// Unknown words before a command are skipped, as the protocol asks.
    pub fn parse(line: &str) -> Command {
        let words: Vec<&str> = line.split_whitespace().collect();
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
                let name =
                    if name.contains(&"name") { split_at_word(name, "name").1 } else { name };
                Order::SetOption { name: name.join(" "), value: value.join(" ") }
            }
            "position" => Order::Position(Setup::parse(rest)),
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

type Setter = fn(&mut Limits, i64);

/// The words of `go` that take a number.
const NUMBERED: [(&str, Setter); 9] = [
    ("mate", |it, moves| it.mate = Some(moves.unsigned_abs())),
    ("depth", |it, plies| it.depth = Some(count(plies))),
    ("nodes", |it, nodes| it.nodes = Some(count(nodes))),
    ("movestogo", |it, moves| it.moves_to_go = (moves > 0).then_some(count(moves))),
    ("movetime", |it, ms| it.move_time = Some(time(ms))),
    ("wtime", |it, ms| it.clock[Color::White as usize] = Some(time(ms))),
    ("btime", |it, ms| it.clock[Color::Black as usize] = Some(time(ms))),
    ("winc", |it, ms| it.increment[Color::White as usize] = time(ms)),
    ("binc", |it, ms| it.increment[Color::Black as usize] = time(ms)),
];

fn count(number: i64) -> u64 {
    number.clamp(0, 1 << 60) as u64
}

/// A clock that has run out is sent as a negative time.
fn time(milliseconds: i64) -> Duration {
    Duration::from_millis(milliseconds.clamp(0, 1 << 40) as u64)
}

impl Limits {
    /// Unknown words are ignored, and so is a limit without its number, unless no other is left.
    fn parse(words: &[&str]) -> Result<Limits, String> {
        let (mut limits, mut unknown) = (Limits::default(), Vec::new());
        let setter = |word: &str| NUMBERED.iter().find(|(name, _)| *name == word);
        let is_known = |word: &str| {
            matches!(word, "infinite" | "ponder" | "searchmoves") || setter(word).is_some()
        };
        for group in words.chunk_by(|_, next| !is_known(next)) {
            let (word, mut rest) = (group[0], group[1..].to_vec());
            let found = rest.iter().enumerate().find_map(|(at, text)| Some((at, number(text)?)));
            match (word, setter(word), found) {
                ("infinite", ..) => limits.infinite = true,
                ("ponder", ..) => limits.ponder = true,
                ("searchmoves", ..) => limits.search_moves.extend(rest.drain(..).map(String::from)),
                (_, None, _) => unknown.push(word),
                (_, Some(_), None) => limits.warnings.push(format!("{word} needs a number")),
                (_, Some((_, set)), Some((at, number))) => {
                    rest.remove(at);
                    set(&mut limits, number);
                }
            }
            unknown.extend(rest);
        }
        if limits.is_unlimited() && !limits.infinite && !limits.warnings.is_empty() {
            return Err(limits.warnings.join(", "));
        }
        limits.warnings.extend(ignored(&unknown));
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

/// Scripts send `1500.0` and `1e6` too.
fn number(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).map(|number| number as i64)
}
