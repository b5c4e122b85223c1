//! The side to move, in words.

use deepmate_board::Color;

const WHITE: [&str; 10] =
    ["w", "wtm", "white", "weiss", "weiß", "blancs", "blancas", "bianco", "wit", "белые"];
const BLACK: [&str; 11] = [
    "b",
    "btm",
    "black",
    "schwarz",
    "noirs",
    "negras",
    "nero",
    "zwart",
    "чёрные",
    "черные",
    "noir",
];

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

fn of_word(word: &str) -> Option<Color> {
    let is_white = WHITE.contains(&word);
    (is_white || BLACK.contains(&word)).then_some(Color::from_white(is_white))
}

/// The side that a text begins with: `b`, `Black` or `Black to move`.
pub fn named(text: &str) -> Option<Color> {
    of_word(&words(text).next()?)
}

/// The side of `Black to move` or `White plays`, anywhere in a text.
pub fn in_prose(text: &str) -> Option<Color> {
    let words: Vec<_> = words(text).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    (0..words.len()).find_map(|at| match words[at..] {
        [side, "to", "move" | "play" | "mate", ..]
        | [side, "plays" | "moves", ..]
        | [side, "am", "zug", ..] => of_word(side),
        _ => None,
    })
}
