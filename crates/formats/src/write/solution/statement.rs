//! How far a direct mate is tested, in words that an editor can quote.

use std::time::Duration;

use deepmate_board::{Move, Position};
use deepmate_model::analysis::{Analysis, Attack, Departure, LineFault, MainMove, Soundness};

use crate::notation::{Pieces, counted};

/// No more moves than this are named in one place.
const MOST_NAMED: usize = 6;

/// `C+`, or `C+ from move 9; no cook or dual found in moves 1 to 8 in 10 minutes`. `None` under
/// another stipulation than direct mate.
pub fn statement(analysis: &Analysis, pieces: Pieces) -> Option<String> {
    let (moves, time) = (analysis.main_moves(), within(analysis.elapsed));
    let first =
        |keys: &[&Attack]| choice(analysis, 1, analysis.root(), keys.iter().map(|it| it.m), pieces);
    Some(match (analysis.soundness(), moves.first()) {
        _ if !analysis.stipulation.is_direct_mate() => return None,
        (Soundness::Cooked, Some(key)) if analysis.authors_line.first() == Some(&key.attack.m) => {
            format!("Cooked by {}", first(&key.others))
        }
        (Soundness::Cooked, _) => format!("Cooked: {}", first(&Vec::from_iter(&analysis.keys))),
        (Soundness::Short, _) => match analysis.keys.first() {
            Some(key) => format!("Short solution: {} mates in {}", first(&[key]), key.length()),
            None => "Short solution".into(),
        },
        (Soundness::NoSolution, _) if analysis.keys.is_empty() => "No solution".into(),
        (Soundness::NoSolution, _) => "Fewer solutions than intended".into(),
        (Soundness::Unknown, None) => format!("No solution found{time}"),
        (soundness, _) => tested_part(&moves, soundness == Soundness::Sound, &time),
    })
}

fn tested_part(moves: &[MainMove], is_sound: bool, time: &str) -> String {
    let (open, tested) =
        moves.split_at(moves.iter().rposition(|it| !it.is_tested).map_or(0, |it| it + 1));
    let has_dual = |main: &&MainMove| main.number > 1 && !main.others.is_empty();
    let duals = Vec::from_iter(moves.iter().filter(has_dual).map(|main| main.number.to_string()));
    let mut parts = Vec::from_iter(match tested.first() {
        _ if is_sound => Some("C+".into()),
        first => first.map(|first| format!("C+ from move {}", first.number)),
    });
    parts.extend(match duals.as_slice() {
        [] => None,
        [only] => Some(format!("a dual at move {only}")),
        all => Some(format!("duals at moves {}", listed(all))),
    });
    let open = Vec::from_iter(open.iter().skip_while(|main| main.is_tested));
    if let Some((first, last)) = open.first().zip(open.last()) {
        let dual = if open.iter().any(has_dual) { "other dual" } else { "dual" };
        let (fault, place) = match (first.number, last.number) {
            (1, 1) => ("cook".into(), String::new()),
            (1, last) => (format!("cook or {dual}"), format!(" in moves 1 to {last}")),
            (first, last) if first == last => (dual.into(), format!(" at move {first}")),
            (first, last) => (dual.into(), format!(" in moves {first} to {last}")),
        };
        parts.push(format!("no {fault} found{place}{time}"));
    }
    let mut text = parts.join("; ");
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}

/// ` in 10 minutes`, rounded down, or nothing if no time is known.
fn within(time: Duration) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let seconds = time.as_secs();
    match units.into_iter().find(|&(unit, _)| seconds >= 2 * unit) {
        _ if time.is_zero() => String::new(),
        Some((unit, name)) => format!(" in {}", counted(seconds / unit, name)),
        None if seconds == 0 => " in less than a second".into(),
        None => format!(" in {}", counted(seconds, "second")),
    }
}

/// `a, b and c`.
pub(super) fn listed(parts: &[impl AsRef<str>]) -> String {
    let parts = Vec::from_iter(parts.iter().map(AsRef::as_ref));
    match parts.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

/// `7.Sg6/Sf7`.
fn choice(
    analysis: &Analysis,
    number: usize,
    before: &Position,
    moves: impl IntoIterator<Item = Move>,
    pieces: Pieces,
) -> String {
    let name = |m| pieces.short(before, m, analysis.stipulation.aim()).replace('\u{a0}', " ");
    let mut names = Vec::from_iter(moves.into_iter().take(MOST_NAMED + 1).map(name));
    names.get_mut(MOST_NAMED).into_iter().for_each(|last| *last = "...".into());
    format!("{number}.{}", names.join("/"))
}

/// The duals of the main line: `7.Sg6/Sf7, 9.Kb6/Kc6`.
pub(super) fn named_duals(analysis: &Analysis, pieces: Pieces) -> String {
    let name = |MainMove { number, before, attack, others, .. }: &MainMove| {
        let moves = [attack].into_iter().chain(others).map(|attack| attack.m);
        (*number > 1 && !others.is_empty())
            .then(|| choice(analysis, *number, before, moves, pieces))
    };
    Vec::from_iter(analysis.main_moves().iter().filter_map(name)).join(", ")
}

/// The line of an attack in the place of a move of the main line: `7.Sf7 Kb8 8.Rh8#`.
pub fn line_of(analysis: &Analysis, main: &MainMove, attack: &Attack, pieces: Pieces) -> String {
    let words = pieces.variation(main.before, attack, main.number, analysis.stipulation.aim());
    words.join(" ").replace('\u{a0}', " ")
}

/// Where the author's line leaves the solution, as a sentence without its full stop.
pub(super) fn departure(analysis: &Analysis, pieces: Pieces) -> Option<String> {
    let Departure { ply, before, played, fault, better } = analysis.departure()?;
    let name = |m| choice(analysis, ply.div_ceil(2) + 1, &before, [m], pieces);
    let (played, within) = (name(played), analysis.stipulation.moves());
    Some(match (fault, better.map(|better| (name(better.m), better.length()))) {
        (LineFault::Slow, Some((better, length))) => {
            format!("The author's {played} is too slow: {better} mates in {length}")
        }
        (LineFault::Fails, Some((better, length))) if ply > 0 => {
            format!("The author's {played} does not mate in {length}, as {better} does")
        }
        (LineFault::Fails, _) => format!("The author's {played} does not mate in {within}"),
        _ => format!("The author's {played} is not proven to mate in time"),
    })
}
