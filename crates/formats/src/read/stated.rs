//! The mate that a file states.

use deepmate_model::{StatedMate, stipulation::Stipulation};

use crate::instructions::intended_solutions;

/// What stands before the length, without spaces; the longest first.
const BEFORE: [&str; 14] = [
    "checkmatein",
    "matesin",
    "matein",
    "mateen",
    "mattin",
    "mattoin",
    "maten",
    "matin",
    "matw",
    "mate",
    "#",
    "‡",
    "≠",
    "m",
];
const SIDES: [&str; 6] = ["white", "black", "toplay", "tomove", "and", "to"];
const AFTER: [&str; 9] = ["#", "‡", "≠", "moves", "move", "-mover", "mover", "zügen", "coups"];
const NUMBERS: [&str; 10] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// Whether a cell holds one of a spreadsheet's words for nothing.
pub(crate) fn is_nothing(text: &str) -> bool {
    let words =
        ["", "-", "\u{2013}", "?", "n/a", "#n/a", "na", "nan", "null", "none", "\\n", "{}", "[]"];
    let text = text.trim();
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Also as spreadsheets write it: `2.0`, `2,00` or `2e+00`.
fn whole_number(text: &str) -> Option<i16> {
    let text = text.strip_suffix("e+00").unwrap_or(text);
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// The signed length, and whether anything but the number says that it is a mate's.
fn length(text: &str) -> Option<(i16, bool)> {
    let plain: String = text.split_whitespace().collect::<String>().to_lowercase();
    let plain = plain.replace(['\u{2013}', '\u{2212}'], "-");
    // Problemists add `*` for set play and `v` for tries.
    let plain = plain.trim_end_matches(['*', 'v', '.', '!']);
    let plain = SIDES.iter().fold(plain, |rest, word| rest.strip_prefix(word).unwrap_or(rest));
    let (sign, plain) = plain.strip_prefix('-').map_or((1, plain), |rest| (-1, rest));
    let plain = plain.strip_prefix('+').unwrap_or(plain);
    let number = BEFORE.iter().find_map(|mark| plain.strip_prefix(mark)).unwrap_or(plain);
    let number = AFTER.iter().find_map(|mark| number.strip_suffix(mark)).unwrap_or(number);
    let in_words = NUMBERS.iter().zip(1..).find(|(word, _)| **word == number && number != plain);
    let mate = match in_words {
        Some((_, mate)) => mate,
        None => whole_number(number)?,
    };
    Some((mate.checked_mul(sign)?, number != plain))
}

/// Reads `#2`, `2#`, `‡2`, `2`, `#-2`, `M2`, `mate in two` and the like. `None` for 0, which
/// databases give where there is no mate, and for a spreadsheet's words for nothing.
pub(crate) fn parse(text: &str) -> Result<Option<StatedMate>, String> {
    if is_nothing(text) {
        return Ok(None);
    }
    let (mate, _) = length(text)
        .ok_or_else(|| format!("the stipulation {text:?} is not a direct mate, such as #2"))?;
    let stated = StatedMate::new(mate.unsigned_abs(), mate < 0);
    Ok(Some(stated).filter(|_| mate != 0))
}

/// Whether a text of unknown purpose is a stipulation, as `#2` and `h#2` are and `2` need not be.
pub(crate) fn is_spelled_out(text: &str) -> bool {
    length(text).is_some_and(|(_, is_marked)| is_marked) || is_only_stipulation(text)
}

/// What Lichess's themes say: `mateIn1` to `mateIn5`, or just `mate`.
pub(crate) fn in_themes(themes: &str) -> Option<StatedMate> {
    let stated = |theme: &str| {
        let exact = theme.strip_prefix("mateIn").and_then(|mate| mate.parse().ok());
        let mate = exact.filter(|&mate| mate > 0).or((theme == "mate").then_some(1))?;
        Some(StatedMate { or_more: mate == 5 || exact.is_none(), ..StatedMate::new(mate, false) })
    };
    let all = themes.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(stated);
    all.max_by_key(|stated| (!stated.or_more, stated.mate))
}

/// Whether Lichess's themes say that a puzzle wins material or saves the game instead.
pub(crate) fn has_other_goal(themes: &str) -> bool {
    let mut themes = themes.split(|c: char| !c.is_ascii_alphanumeric());
    themes.any(|theme| matches!(theme, "advantage" | "crushing" | "equality"))
}

/// The stipulation that a text is or begins with, and what follows it.
pub(crate) fn split_stipulation(text: &str) -> Option<(Stipulation, &str)> {
    const LONGEST: usize = 40;
    let ends = text.char_indices().take(LONGEST).filter(|(_, c)| " \t*v;(".contains(*c));
    let ends = ends.map(|(at, _)| at).chain((text.len() <= LONGEST).then_some(text.len()));
    ends.filter_map(|end| Some((text[..end].parse().ok()?, &text[end..]))).next()
}

/// Whether a text of unknown purpose is a stipulation, with at most its count of solutions.
pub(crate) fn is_only_stipulation(text: &str) -> bool {
    let is_count = |rest: &str| rest.is_empty() || intended_solutions(rest).is_some();
    (text.contains(['#', '=', '‡', '≠']) || text.contains("ate in "))
        && split_stipulation(text.trim())
            .is_some_and(|(_, rest)| is_count(rest.trim_start_matches(['*', 'v', ' '])))
}
