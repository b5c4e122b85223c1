//! One line out of a checked proof, with the other defences at each of its moves.

use std::cmp::Reverse;

use deepmate_api::Diagram;
use serde_json::{Value, json};

use crate::line;

const DAMAGED: &str = "the stored proof cannot be read";

/// The attacker's move, and each defence with the index of its step.
fn read(step: &str) -> (Option<&str>, impl Iterator<Item = (&str, usize)>) {
    let mut words = step.split_whitespace().skip(1);
    let attack = words.next().filter(|&word| word != "-");
    let defences = words.filter_map(|word| {
        let (defence, number) = word.split_once(':')?;
        Some((defence, number.parse::<usize>().ok()?.checked_sub(1)?))
    });
    (attack, defences)
}

/// Follows the `chosen` defences, and after them those that the proof takes longest to mate.
pub(crate) fn line(mut diagram: Diagram, proof: &str, chosen: &[String]) -> Result<Value, String> {
    let is_step = |line: &&str| line.starts_with(|first: char| first.is_ascii_digit());
    let steps: Vec<_> = proof.lines().filter(is_step).collect();
    // A defence names a later step.
    let mut lengths = vec![0_u32; steps.len()];
    for (index, step) in steps.iter().enumerate().rev() {
        let longest = read(step).1.filter_map(|(_, next)| lengths.get(next).copied()).max();
        lengths[index] = longest.unwrap_or(0) + 1;
    }
    let (mut line, mut chosen, mut index) = (Vec::new(), chosen.iter(), 0);
    loop {
        let (attack, defences) = read(steps.get(index).ok_or(DAMAGED)?);
        if let Some(attack) = attack {
            line.push(line::play(&mut diagram, attack, line.is_empty()).ok_or(DAMAGED)?);
        }
        let is_later = |&(_, next): &(_, usize)| (index + 1..steps.len()).contains(&next);
        let mut defences: Vec<_> = defences.filter(is_later).collect();
        defences.sort_by_key(|&(_, next)| Reverse(lengths[next]));
        let &(defence, next) = match (chosen.next(), defences.first()) {
            (None, None) => return Ok(line.into()),
            (None, Some(longest)) => longest,
            (Some(wanted), _) => {
                let found = defences.iter().find(|(defence, _)| defence == wanted);
                found.ok_or_else(|| format!("the proof has no defence {wanted:?} there"))?
            }
        };
        let choice = |&(defence, next): &(_, usize)| {
            let (san, _) = diagram.play(defence).ok_or(DAMAGED)?;
            Ok(json!({ "san": san, "move": defence, "mate": lengths[next] }))
        };
        let choices = defences.iter().map(choice).collect::<Result<Value, &str>>()?;
        let mut step = line::play(&mut diagram, defence, line.is_empty()).ok_or(DAMAGED)?;
        step["defences"] = choices;
        line.push(step);
        index = next;
    }
}
