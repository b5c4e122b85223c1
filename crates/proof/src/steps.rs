//! The proof of a mate. A step is one move of the attacker with every defence to it, and each
//! defence names a later step. So there is no cycle, and when a step's turn comes all the ways
//! to it are known: it is checked once, for the worst of them.

use std::{collections::BTreeMap, io::BufRead};

use crate::{
    Verified,
    chess::{Move, Position},
    header::Header,
    lines::{Lines, number},
};

/// Keeps the checker's memory under about 750 MB, whatever the file.
const MOST_AWAITED: usize = 4_000_000;

/// A position, with the highest fifty-move counter and the most attacker's moves of any way to it.
struct Arrival {
    position: Position,
    counter: u32,
    moves: u32,
}

struct Checker<'a> {
    header: &'a Header,
    within: u32,
    /// The steps that were named and have not come yet.
    awaited: BTreeMap<u32, Arrival>,
    longest: u32,
    found: &'a mut Verified,
}

/// Checks the claim of a mate `within` so many moves, and counts what it has checked in `found`. The
/// line after the last step is left to be read.
pub fn check(
    header: &Header,
    within: u32,
    lines: &mut Lines<impl BufRead>,
    found: &mut Verified,
) -> Result<(), String> {
    let root = Arrival { position: header.root.clone(), counter: header.counter, moves: 0 };
    let awaited = BTreeMap::from([(1, root)]);
    let mut checker = Checker { header, within, awaited, longest: 0, found };
    loop {
        match lines.next()? {
            "end" => break,
            line if header.is_certificate && line.starts_with("at-least") => break,
            line => checker.step(line)?,
        }
    }
    lines.put_back();
    if let Some((step, Arrival { position, .. })) = checker.awaited.first_key_value() {
        return Err(format!("the proof is incomplete: step {step}, for {position}, is missing"));
    }
    match checker.longest {
        longest if longest == within => Ok(()),
        longest => {
            Err(format!("the claim says {within} moves, but the longest line has {longest}"))
        }
    }
}

impl Checker<'_> {
    fn step(&mut self, line: &str) -> Result<(), String> {
        let mut words = line.split_ascii_whitespace();
        let step = number(words.next().unwrap_or(""))?;
        self.found.steps += 1;
        if u64::from(step) != self.found.steps {
            return Err(format!("expected step {}, found step {step}", self.found.steps));
        }
        let arrival = self.awaited.remove(&step);
        let arrival = arrival.ok_or_else(|| format!("no defence leads to step {step}"))?;
        self.attack(step, &arrival, words.next().unwrap_or(""))
            .and_then(|attacked| self.defend(step, &attacked, words))
            .map_err(|cause| format!("step {step}, in {}: {cause}", arrival.position))
    }

    /// Plays the attacker's move. Where the defender is on move at the root, there is none.
    fn attack(&mut self, step: u32, from: &Arrival, word: &str) -> Result<Arrival, String> {
        if step == 1 && self.found.claim.mated {
            let root = Arrival { position: from.position.clone(), ..*from };
            return if word == "-" { Ok(root) } else { Err("expected - for the move".into()) };
        }
        let m = Move::parse(word)?;
        let position = from.position.play(m).ok_or_else(|| format!("{m} is not a legal move"))?;
        let counter = from.position.counter_after(m, from.counter);
        let attacked = Arrival { position, counter, moves: from.moves + 1 };
        if attacked.moves > self.within {
            return Err(format!("{m} is move {} of a line: more than claimed", attacked.moves));
        }
        self.longest = self.longest.max(attacked.moves);
        // Checkmate comes before a claim.
        match self.check_draws(m, &attacked) {
            Err(draw) if !attacked.position.legal_moves().is_empty() => Err(draw),
            _ => Ok(attacked),
        }
    }

    /// Checks that the words are exactly the legal defences, and that it is mate if there is none.
    fn defend<'w>(
        &mut self,
        step: u32,
        from: &Arrival,
        words: impl Iterator<Item = &'w str>,
    ) -> Result<(), String> {
        let mut unanswered = from.position.legal_moves();
        if unanswered.is_empty() {
            if !from.position.is_in_check(from.position.turn) {
                return Err("the defender is stalemated".into());
            }
            self.found.checkmates += 1;
        }
        for word in words {
            let (m, next) = word.split_once(':').unwrap_or((word, ""));
            let (m, next) = (Move::parse(m)?, number(next)?);
            let position = from.position.play(m);
            let position = position.ok_or_else(|| format!("the defence {m} is not legal"))?;
            let index = unanswered.iter().position(|&other| other == m);
            unanswered.swap_remove(index.ok_or_else(|| format!("the defence {m} comes twice"))?);
            if next <= step {
                return Err(format!("{m} leads back to step {next}, which could be a cycle"));
            }
            let counter = from.position.counter_after(m, from.counter);
            let arrival = Arrival { position, counter, moves: from.moves };
            self.check_draws(m, &arrival)?;
            self.await_step(next, m, arrival)?;
            self.found.defences += 1;
        }
        unanswered.first().map_or(Ok(()), |m| Err(format!("the defence {m} has no answer")))
    }

    /// A repetition inside a line needs no test. If a mate can be forced with these two draws
    /// avoided, the quickest way to force it repeats no position, and is no longer than the proof.
    fn check_draws(&self, m: Move, arrival: &Arrival) -> Result<(), String> {
        let draw = self.header.draw(&arrival.position, arrival.counter);
        draw.map_or(Ok(()), |rule| Err(format!("with {m} the defender can claim a draw by {rule}")))
    }

    fn await_step(&mut self, step: u32, m: Move, arrival: Arrival) -> Result<(), String> {
        if let Some(known) = self.awaited.get_mut(&step) {
            if known.position != arrival.position {
                return Err(format!("{m} leads to step {step}, which is for another position"));
            }
            known.counter = known.counter.max(arrival.counter);
            known.moves = known.moves.max(arrival.moves);
        } else if self.awaited.len() < MOST_AWAITED {
            self.awaited.insert(step, arrival);
        } else {
            return Err(format!("more than {MOST_AWAITED} steps are awaited, which is the limit"));
        }
        Ok(())
    }
}
