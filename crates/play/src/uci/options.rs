//! The options: how they are announced and set.

use deepmate_board::{Move, Position, Rules};
use deepmate_search::{MAX_HASH_MB, MAX_THREADS};

/// The playing search has this much beside `Hash`.
const PLAYING_MB: usize = 8;
const MOST_LINES: usize = 500;
const LONGEST_OVERHEAD_MS: usize = 5000;

/// What a `go` without `mate` or `infinite` does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Auto,
    Solve,
    Play,
}

/// What the machine allows the option `Hash`.
#[derive(Clone, Copy)]
pub struct Memory {
    pub default_mb: usize,
    pub check_mb: fn(usize) -> Result<usize, String>,
}

#[derive(Clone, Copy)]
pub struct Options {
    memory: Memory,
    pub threads: usize,
    pub hash_mb: usize,
    pub multi_pv: usize,
    pub overhead_ms: usize,
    pub mode: Mode,
    pub rules: Rules,
    pub ponder: bool,
    pub chess960: bool,
}

impl Options {
    pub fn new(memory: Memory) -> Options {
        Options {
            memory,
            threads: 1,
            hash_mb: memory.default_mb,
            multi_pv: 1,
            overhead_ms: 30,
            mode: Mode::Auto,
            rules: Rules::Game,
            ponder: false,
            chess960: false,
        }
    }

    /// The sizes of the solver's tables and of the playing search's.
    pub fn tables_mb(&self) -> (usize, usize) {
        let lent = if self.mode == Mode::Play { self.hash_mb / 2 } else { 0 };
        (self.hash_mb - lent, PLAYING_MB + lent)
    }

    /// A move in the notation that the GUI has asked for.
    pub fn spell(&self, position: &Position, m: Move) -> String {
        if self.chess960 { position.uci_chess960(m) } else { position.uci(m) }
    }

    pub fn announcement(&self) -> String {
        let Options { threads, hash_mb, multi_pv, overhead_ms, rules, .. } =
            Options::new(self.memory);
        format!(
            "option name Threads type spin default {threads} min 1 max {MAX_THREADS}\n\
             option name Hash type spin default {hash_mb} min 1 max {MAX_HASH_MB}\n\
             option name MultiPV type spin default {multi_pv} min 1 max {MOST_LINES}\n\
             option name Mode type combo default auto var auto var solve var play\n\
             option name Rules type combo default {rules} var game var problem\n\
             option name Move Overhead type spin default {overhead_ms} min 0 max {LONGEST_OVERHEAD_MS}\n\
             option name Tables type string default <empty>\n\
             option name Ponder type check default false\n\
             option name UCI_Chess960 type check default false"
        )
    }

    /// These options with one changed. Case does not matter.
    pub fn with(mut self, name: &str, value: &str) -> Result<Options, String> {
        let spin = |least: usize, most: usize| {
            let number = value.parse().ok().filter(|number| (least..=most).contains(number));
            number.ok_or_else(|| format!("{name} must be from {least} to {most}, not {value:?}"))
        };
        let check = |flag: &str| {
            flag.parse().map_err(|_| format!("{name} must be true or false, not {value:?}"))
        };
        match (name.to_lowercase().as_str(), value.to_lowercase().as_str()) {
            ("threads", _) => self.threads = spin(1, MAX_THREADS)?,
            ("hash", _) => self.hash_mb = (self.memory.check_mb)(spin(1, MAX_HASH_MB)?)?,
            ("multipv", _) => self.multi_pv = spin(1, MOST_LINES)?,
            ("move overhead", _) => self.overhead_ms = spin(0, LONGEST_OVERHEAD_MS)?,
            ("mode", "auto") => self.mode = Mode::Auto,
            ("mode", "solve") => self.mode = Mode::Solve,
            ("mode", "play") => self.mode = Mode::Play,
            ("mode", _) => return Err(format!("unknown mode {value:?}: use auto, solve or play")),
            ("rules", rules) => self.rules = rules.parse()?,
            ("ponder", flag) => self.ponder = check(flag)?,
            ("uci_chess960", flag) => self.chess960 = check(flag)?,
            _ => return Err(format!("unknown option {name:?}")),
        }
        Ok(self)
    }
}
