//! An analysis in a sentence.

use deepmate_model::analysis::{Analysis, Cut, Duals, Soundness, Stage};

use super::{
    notation::numbered,
    statement::{departure, listed, named_duals},
};
use crate::notation::{Pieces, counted};

fn at_least(is_whole: bool) -> &'static str {
    if is_whole { "" } else { "at least " }
}

/// Without its full stop: `Helpmate in 2: 1 solution`.
pub fn headline(analysis: &Analysis) -> String {
    let mut name = analysis.stipulation.name();
    name[..1].make_ascii_uppercase();
    let shorter = Some(analysis.short()).filter(|&count| count > 0);
    let shorter = shorter.map(|count| format!(", {count} shorter than stipulated"));
    match (analysis.count(), analysis.complete) {
        _ if analysis.is_key_played => format!("{name}, after the key: {}", post_key(analysis)),
        (0, true) => format!("{name}: no solution"),
        (0, false) => format!("{name}: no solution found yet"),
        (count, is_whole) => {
            let (count, shorter) = (counted(count, "solution"), shorter.unwrap_or_default());
            format!("{name}: {}{count}{shorter}", at_least(is_whole))
        }
    }
}

/// A line of text for each solution. The first key has its main line.
pub fn solutions(analysis: &Analysis, pieces: Pieces) -> Vec<String> {
    let main_line = Some(analysis.main_line()).filter(|line| !line.is_empty());
    let lines = main_line.into_iter().chain(analysis.solutions().into_iter().skip(1));
    lines.map(|line| numbered(analysis, &line, pieces)).collect()
}

fn post_key(analysis: &Analysis) -> String {
    let Some(play) = &analysis.post_key else { return String::new() };
    match play.refutations.len() {
        0 if analysis.is_key_played && analysis.soundness() == Soundness::NoSolution => {
            "the defender has no move".into()
        }
        0 if play.has_all_defences => "every defence is met".into(),
        0 => "no refutation found yet".into(),
        count => format!("{}{}", at_least(play.has_all_defences), counted(count, "refutation")),
    }
}

fn judgement(analysis: &Analysis) -> String {
    let Analysis { stipulation, keys, complete, intended, .. } = analysis;
    let (within, count, short) = (stipulation.moves(), analysis.count(), analysis.short());
    let (is_mate, bound) = (stipulation.is_direct_mate(), at_least(*complete));
    let shorter = if short > 0 { format!(", {short} of them sooner") } else { String::new() };
    let found = counted(count, if stipulation.has_defence() { "key" } else { "solution" });
    let task = if is_mate { format!("in {within}") } else { format!("to {stipulation}") };
    match analysis.soundness() {
        _ if analysis.post_key.is_some() => {
            format!("With the defender to move, {}", post_key(analysis))
        }
        Soundness::Sound if is_mate && count == 1 => format!("Sound: one key mates in {within}"),
        Soundness::Sound => format!("Sound: {found} {task}"),
        Soundness::Cooked if is_mate => {
            format!("Cooked: {bound}{found} mate within {within}{shorter}")
        }
        Soundness::Cooked => format!("Cooked: {bound}{found} {task}{shorter}; {intended} intended"),
        Soundness::Short if is_mate => {
            format!("Unsound: a short solution, {} instead of {within}", keys[0].distance)
        }
        Soundness::Short => format!("Unsound: a short solution {task}"),
        Soundness::NoSolution if count == 0 => format!("Unsound: no solution {task}"),
        Soundness::NoSolution => format!("Unsound: {found} {task}; {intended} intended"),
        Soundness::Unknown => "Soundness unknown".into(),
    }
}

/// The parts of the test that are not finished, as a list in words.
pub(super) fn untested(analysis: &Analysis) -> String {
    let stages =
        [Stage::Variations, Stage::Duals, Stage::ShortVariations, Stage::Tries, Stage::SetPlay];
    let is_open = |stage: &Stage| {
        *stage >= analysis.stage && (analysis.post_key.is_none() || *stage < Stage::Tries)
    };
    let names: Vec<_> = stages.into_iter().filter(is_open).map(Stage::name).collect();
    if names.is_empty() { "nothing".into() } else { listed(&names) }
}

/// `: 1 in the main line (7.Sg6/Sf7) and 4 in short variations`.
fn duals_apart(analysis: &Analysis, pieces: Pieces) -> String {
    let Duals { main_line, full_length, short, .. } = analysis.duals_apart();
    let main = match main_line {
        0 => "none in the main line".into(),
        count => format!("{count} in the main line ({})", named_duals(analysis, pieces)),
    };
    let others = [(full_length, "other variations of full length"), (short, "short variations")];
    let others = others.into_iter().filter(|&(count, _)| count > 0);
    let parts = [main].into_iter().chain(others.map(|(count, kind)| format!("{count} in {kind}")));
    format!(": {}", listed(&Vec::from_iter(parts)))
}

/// The soundness and the duals in words, and what is missing if the test was cut short.
pub fn soundness(analysis: &Analysis, pieces: Pieces) -> String {
    let mut text = judgement(analysis);
    let is_cut = matches!(analysis.cut, Some(Cut::TooLarge(_)));
    let has_all_duals = analysis.stage > Stage::ShortVariations && analysis.complete && !is_cut;
    // A dual that is not fully tested may still give way to a quicker move.
    let bound = if analysis.stage <= Stage::Duals { "so far " } else { at_least(has_all_duals) };
    match (analysis.duals(), bound) {
        (0, _) if !has_all_duals || analysis.keys.is_empty() => {}
        (0, _) => text += "; no duals",
        (1, at_least) => text += &format!("; {at_least}1 variation has a dual"),
        (duals, at_least) => text += &format!("; {at_least}{duals} variations have duals"),
    }
    if analysis.duals() > 0 {
        text += &duals_apart(analysis, pieces);
    }
    text.extend(departure(analysis, pieces).map(|sentence| format!(". {sentence}")));
    let noun = if analysis.stipulation.has_defence() { "keys" } else { "solutions" };
    text + &match analysis.cut {
        None => ".".into(),
        Some(_) if !analysis.complete => {
            format!(". The search was stopped before all {noun} were known.")
        }
        Some(Cut::Stopped) => {
            format!(". The search was stopped: {} may be missing.", untested(analysis))
        }
        Some(Cut::TooLarge(moves)) => {
            format!(". The tree is cut at its limit of {moves} moves: its deepest play is missing.")
        }
    }
}
