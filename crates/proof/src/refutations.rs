//! The defender's strategy. A refutation says of one position that the attacker, on move, has no
//! mate within so many moves, and gives a defence to each attack.

use std::collections::HashMap;

use crate::{
    MOST_REFUTATIONS,
    chess::{Area, Move, Packed, Position},
    fen,
    header::Header,
    lines::{number, quoted},
};

/// A number of attacker's moves that stands for any number.
pub const NEVER: u32 = u32::MAX;

/// The moves that are left after one of `within`.
pub fn one_less(within: u32) -> u32 {
    if within == NEVER { NEVER } else { within - 1 }
}

/// A number from 1 up, or `never`.
pub fn moves(word: &str) -> Result<u32, String> {
    match word {
        "never" => Ok(NEVER),
        _ => Some(number(word)?)
            .filter(|moves| (1..NEVER).contains(moves))
            .ok_or_else(|| format!("{} is not a number of moves", quoted(word))),
    }
}

pub struct Refutation {
    pub line: u64,
    pub position: Position,
    /// It holds for any higher counter too. Under problem rules it is 0.
    pub counter: u32,
    pub within: u32,
    /// The defence to each attack that has none of its own.
    pub usual: Option<Move>,
    /// Attacks with their defences.
    pub others: Box<[(Move, Move)]>,
    /// The one before it that is for the same position.
    earlier: Option<u32>,
}

#[derive(Default)]
pub struct Refutations {
    pub all: Vec<Refutation>,
    /// The last one for each position.
    last: HashMap<Packed, u32>,
}

impl Refutations {
    /// Adds the refutation of a line, of which `text` is all but the first word.
    pub fn read(&mut self, header: &Header, line: u64, text: &str) -> Result<(), String> {
        if self.all.len() == MOST_REFUTATIONS {
            return Err(format!(
                "there are more than {MOST_REFUTATIONS} refutations, which is the limit"
            ));
        }
        let mut words = text.split_ascii_whitespace();
        let within = moves(words.next().unwrap_or(""))?;
        let fen = Vec::from_iter(words.by_ref().take(6)).join(" ");
        let (position, counter, _) = fen::parse(&fen, header.root.area != Area::Whole)?;
        if position.area != header.root.area {
            return Err("the refutation is for other squares than the claim".into());
        } else if position.turn != header.attacker() {
            return Err("the attacker must be on move in a refutation".into());
        }
        let usual = match words.next().unwrap_or("") {
            "-" => None,
            word => Some(Move::parse(word)?),
        };
        let pair = |word: &str| {
            let (attack, defence) = word.split_once(':').unwrap_or((word, ""));
            Ok((Move::parse(attack)?, Move::parse(defence)?))
        };
        let others = words.map(pair).collect::<Result<_, String>>()?;
        let counter = if header.has_game_rules() { counter } else { 0 };
        let earlier = self.last.insert(position.packed(), self.all.len() as u32);
        self.all.push(Refutation { line, position, counter, within, usual, others, earlier });
        Ok(())
    }

    /// Whether one of them says that there is no mate `within` so many moves.
    pub fn cover(&self, position: &Position, counter: u32, within: u32) -> bool {
        let at = |index: u32| &self.all[index as usize];
        let last = self.last.get(&position.packed()).copied().map(at);
        std::iter::successors(last, |refutation| refutation.earlier.map(at))
            .any(|refutation| refutation.within >= within && refutation.counter <= counter)
    }
}
