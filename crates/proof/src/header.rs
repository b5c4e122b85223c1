//! The head of a proof: the board, the rules, the game so far and the claim.

use std::{collections::HashMap, io::BufRead};

use crate::{
    Claim, MAGIC, VERSION,
    chess::{Move, Position},
    fen,
    lines::{Lines, number, quoted},
};

pub struct Header {
    pub claim: Claim,
    pub root: Position,
    pub counter: u32,
    /// How often the game has seen each position, the root included. `None` under problem rules.
    pub history: Option<HashMap<Position, u32>>,
}

pub fn read(lines: &mut Lines<impl BufRead>) -> Result<Header, String> {
    let version = match lines.next()?.split_once(' ') {
        Some((MAGIC, version)) => number(version)?,
        _ => return Err(format!("this is no proof file: it does not start with \"{MAGIC}\"")),
    };
    if version != VERSION {
        return Err(format!("the proof has version {version}, but this release reads {VERSION}"));
    }
    let board = one_of(lines.field("board")?, ["8x8", "3x3"])?;
    let rules = one_of(lines.field("rules")?, ["problem", "game"])?;
    let start = lines.field("start")?.to_owned();
    let (mut root, mut counter, mut move_number) = fen::parse(&start, board == "3x3")?;

    let moves: Vec<String> =
        lines.field("moves")?.split_ascii_whitespace().map(String::from).collect();
    let mut seen = HashMap::from([(root.clone(), 1)]);
    for text in &moves {
        let m = Move::parse(text)?;
        counter = root.counter_after(m, counter);
        move_number = move_number.saturating_add(root.turn.is_black().into());
        root = root.play(m).ok_or_else(|| format!("the game's move {m} is illegal in {root}"))?;
        *seen.entry(root.clone()).or_default() += 1;
    }

    let (kind, within) = lines.field("claim")?.split_once(' ').ok_or("the claim has no number")?;
    let mated = one_of(kind, ["mate", "mated"])? == "mated";
    let history = (rules == "game").then_some(seen);
    if let Some(seen) = &history {
        // An attacker on move need not claim, so only the automatic draws stop him.
        let (plies, times) = if mated { (100, 3) } else { (150, 5) };
        if counter >= plies {
            return Err(format!("the game is drawn: its fifty-move counter is at {counter}"));
        } else if seen[&root] >= times {
            return Err(format!("the game is drawn: it has seen {root} {} times", seen[&root]));
        }
    }
    let fen = format!("{root} {counter} {move_number}");
    let (white_mates, within) = (root.turn.is_white() != mated, number(within)?);
    let claim = Claim { board, rules, start, moves, fen, white_mates, mated, within };
    Ok(Header { claim, root, counter, history })
}

fn one_of(word: &str, [first, second]: [&str; 2]) -> Result<String, String> {
    if word == first || word == second {
        Ok(word.into())
    } else {
        Err(format!("expected {first} or {second}, found {}", quoted(word)))
    }
}
