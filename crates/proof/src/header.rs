//! The head of a proof: the board, the rules, the game so far and the claim.

use std::{
    collections::{HashMap, HashSet},
    io::BufRead,
};

use shakmaty::Color;

use crate::{
    CERTIFICATE_VERSION, Claim, MAGIC, VERSION,
    chess::{Move, Position},
    fen,
    lines::{Lines, number, quoted},
};

pub struct Header {
    /// Whether the file goes on to say what is ruled out.
    pub is_certificate: bool,
    pub claim: Claim,
    pub root: Position,
    pub counter: u32,
    /// The positions that the game has seen twice, the root counted. `None` under problem rules.
    seen_twice: Option<HashSet<Position>>,
}

impl Header {
    pub fn attacker(&self) -> Color {
        Color::from_white(self.claim.white_mates)
    }

    pub fn has_game_rules(&self) -> bool {
        self.seen_twice.is_some()
    }

    /// The rule by which the defender can claim a draw when a position arises, unless it is checkmate.
    /// He may claim after his own move too, by announcing it.
    #[inline]
    pub fn draw(&self, position: &Position, counter: u32) -> Option<&'static str> {
        let seen_twice = self.seen_twice.as_ref()?;
        if counter >= 100 {
            Some("the fifty-move rule")
        } else {
            seen_twice.contains(position).then_some("repetition")
        }
    }
}

pub fn read(lines: &mut Lines<impl BufRead>) -> Result<Header, String> {
    let version = match lines.next()?.split_once(' ') {
        Some((MAGIC, version)) => number(version)?,
        _ => return Err(format!("this is no proof file: it does not start with \"{MAGIC}\"")),
    };
    let is_certificate = version == CERTIFICATE_VERSION;
    if version != VERSION && !is_certificate {
        return Err(format!(
            "the proof has version {version}, but this release reads {VERSION} and {CERTIFICATE_VERSION}"
        ));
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

    let (mated, within) = match lines.field("claim")? {
        "no-mate" if is_certificate => (false, None),
        claim => {
            let (kind, within) = claim.split_once(' ').ok_or("the claim has no number")?;
            (one_of(kind, ["mate", "mated"])? == "mated", Some(number(within)?))
        }
    };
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
    let claim = Claim {
        board,
        rules,
        start,
        moves,
        fen,
        white_mates: root.turn.is_white() != mated,
        mated,
        within,
        at_least: Some(within.unwrap_or(1).min(1)),
        keys: None,
    };
    let seen_twice = history.map(|seen| {
        seen.into_iter().filter_map(|(position, times)| (times >= 2).then_some(position)).collect()
    });
    Ok(Header { is_certificate, claim, root, counter, seen_twice })
}

fn one_of(word: &str, [first, second]: [&str; 2]) -> Result<String, String> {
    if word == first || word == second {
        Ok(word.into())
    } else {
        Err(format!("expected {first} or {second}, found {}", quoted(word)))
    }
}
