//! An exploration's bounds in words.

use deepmate_formats::notation::side_name;
use deepmate_model::{Distance, Interval};

use super::{branch::Branch, place::Place};

/// No more refutations are named in a headline.
const MOST_NAMED: usize = 3;

/// Of one move.
pub(super) fn bounds(place: &Place, interval: Interval) -> String {
    match (place.stipulation, interval.decides(place.left)) {
        (None, _) if interval.at_least <= 1 && interval.mate().is_none() => "open".into(),
        (None, _) => interval.to_string(),
        (_, None) => "open".into(),
        (_, Some(false)) => "no solution".into(),
        _ if place.help_play().is_some() => "solves".into(),
        _ if interval.at_most == 0 => "ends it".into(),
        _ => format!("solved in {}", interval.at_most),
    }
}

/// The moves are in their order of rank.
pub(super) fn headline(place: &Place, moves: &[&Branch]) -> String {
    let interval = place.interval(moves.iter().map(|branch| branch.interval));
    if place.is_solved() {
        return if place.position().is_check() { "Checkmate" } else { "Stalemate" }.into();
    } else if let Some(ending) = place.game.ending(place.rules).filter(|_| moves.is_empty()) {
        return format!("That is {ending}, which solves nothing");
    } else if place.node().is_drawn() {
        return format!("{} can claim a draw", side_name(!place.attacker));
    } else if place.help_play().is_some() {
        return match interval.decides(place.left) {
            Some(true) => "A solution goes on from here",
            Some(false) => "No solution goes on from here",
            None => "No solution is known from here yet",
        }
        .into();
    }
    // Lengths are told from the attack that has just been played, if there is one.
    let attack = place.last.as_deref().filter(|_| place.is_defenders_turn());
    let (interval, left) = match attack {
        Some(_) => (interval.plus_one(), place.left + 1),
        None => (interval, place.left),
    };
    let subject = attack.unwrap_or(side_name(place.attacker));
    let verb = if place.stipulation.is_some() { "solve it" } else { "mate" };
    let third_person = if place.stipulation.is_some() { "solves it" } else { "mates" };
    let is_exact = interval.is_exact() || place.stipulation.is_some();
    let length = |most: Distance| format!("{}{most}", if is_exact { "" } else { "at most " });
    let refuting = refuting(place, moves);
    let within = if place.has_length { format!(" in {left}") } else { String::new() };
    let failure = format!("{subject} does not {verb}{within}{refuting}");
    let is_late = place.is_late || left == 0;
    match (interval.decides(left), interval.mate()) {
        (_, Some(mate)) if is_late => {
            format!("{subject} {third_person} in {}, which is too late", length(mate))
        }
        _ if is_late => format!("{} has no move left to {verb} in time", side_name(place.attacker)),
        (Some(true), _) => format!("{subject} {third_person} in {}", length(interval.at_most)),
        (Some(false), Some(mate)) => format!("{failure}. It mates later, in {}", length(mate)),
        (Some(false), None) if !place.has_length => format!("There is {interval}{refuting}"),
        (Some(false), None) => failure,
        (None, _) => {
            let so_far =
                if interval.at_least > 2 { format!(". So far: {interval}") } else { String::new() };
            format!("It is still open whether {subject} {third_person}{within}{so_far}")
        }
    }
}

/// `: a5 and b5 refute it`, or nothing.
fn refuting(place: &Place, moves: &[&Branch]) -> String {
    let refutes = |it: &&&Branch| place.is_defenders_turn() && it.interval.at_least > place.left;
    let all = Vec::from_iter(moves.iter().filter(refutes).map(|it| place.position().san(it.m)));
    match all.as_slice() {
        [] => String::new(),
        [only] => format!(": {only} refutes it"),
        [first @ .., last] if all.len() <= MOST_NAMED => {
            format!(": {} and {last} refute it", first.join(", "))
        }
        [first, rest @ ..] => format!(": {first} and {} other moves refute it", rest.len()),
    }
}
