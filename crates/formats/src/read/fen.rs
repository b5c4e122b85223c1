//! Finding a FEN in a line of text, and where it ends.

use percent_encoding::percent_decode_str;

const LICHESS_VARIANTS: [&str; 8] = [
    "chess960",
    "crazyhouse",
    "antichess",
    "atomic",
    "horde",
    "kingofthehill",
    "racingkings",
    "threecheck",
];

/// Whether a character shows as nothing. Text from a web page has such of no width, and so have
/// files that were joined.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace()
        || c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

pub fn is_opcode(word: &str) -> bool {
    matches!(word, "bm" | "dm" | "am" | "sm" | "pm" | "pv" | "PV:" | "id" | "ce" | "moves")
        || matches!(word, "hmvc" | "fmvn" | "acd" | "acn" | "acs" | "stip")
        || matches!(word.as_bytes(), [b'c', b'0'..=b'9'])
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '\u{2018}'..='\u{201f}')
}

fn is_gap(c: char) -> bool {
    is_blank(c) || is_quote(c)
}

/// Whether a word is meant as a placement, rightly written or not. Dates and paths are not.
fn is_placement(word: &str) -> bool {
    let slashes = word.bytes().filter(|&byte| byte == b'/').count();
    let is_man =
        |byte: u8| matches!(byte.to_ascii_lowercase(), b'p' | b'n' | b'b' | b'r' | b'q' | b'k');
    // With no early end, this runs on many bytes at once.
    let is_plain = word
        .bytes()
        .fold(true, |all, byte| all & (is_man(byte) | matches!(byte, b'1'..=b'9' | b'/')));
    let is_short = |rank: &str| !rank.is_empty() && rank.len() <= 10;
    slashes >= 2 && is_plain && word.contains(char::is_alphabetic)
        || slashes >= 6 && (is_plain || word.split('/').take(6).all(is_short))
}

pub fn is_url(word: &str) -> bool {
    ["http://", "https://", "lichess.org/", "www."].iter().any(|start| word.starts_with(start))
}

/// Where the first placement, or URL with one, starts.
pub fn find(text: &str) -> Option<usize> {
    let holds_position = |word: &str| {
        if is_url(word) { in_url(word).is_some() } else { is_placement(word) }
    };
    let is_break = |c| is_gap(c) || matches!(c, ',' | ';' | '|');
    let mut rest = text.trim_start_matches(is_break);
    while !rest.is_empty() {
        let (word, after) = split_word(rest, is_break);
        if holds_position(word) {
            return Some(text.len() - rest.len());
        }
        rest = after.trim_start_matches(is_break);
    }
    None
}

/// The FEN of `lichess.org/analysis/FEN`, `lichess.org/editor/FEN` or `...?fen=FEN`.
fn in_url(url: &str) -> Option<Result<String, String>> {
    let url = url.split('#').next()?;
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let written = match query.split('&').find_map(|pair| pair.strip_prefix("fen=")) {
        Some(fen) => fen,
        None => path.split_once("/analysis/").or(path.split_once("/editor/"))?.1,
    };
    let decoded = percent_decode_str(written).decode_utf8_lossy().replace(['_', '+'], " ");
    let (first, rest) = decoded.split_once('/')?;
    let named = query.split('&').find_map(|pair| pair.strip_prefix("variant=")).unwrap_or(first);
    if LICHESS_VARIANTS.contains(&named.to_lowercase().as_str()) {
        return Some(Err(format!("the variant {named} is not supported")));
    }
    let fen = if matches!(first, "standard" | "fromPosition") { rest } else { &decoded };
    let fen = fen.trim_end_matches('/');
    is_placement(fen.split(' ').next()?).then(|| Ok(fen.into()))
}

/// Parts the FEN of one to six fields that a text starts with from what follows it.
pub fn split(text: &str) -> Result<(String, &str), String> {
    let (placement, mut rest) = next_word(text, false);
    let mut fen = String::with_capacity(96);
    if is_url(placement) {
        let no_fen = || Err("the URL holds no FEN, and deepmate fetches nothing".into());
        fen = in_url(placement).unwrap_or_else(no_fen)?;
    } else {
        fen.push_str(placement);
    }
    // Semicolons part the fields too if one stands before the side to move.
    let has_semicolons =
        rest.trim_start().starts_with(';') && matches!(next_word(rest, true).0, "w" | "b");
    for field in fen.split_ascii_whitespace().count()..6 {
        let (word, after) = next_word(rest, has_semicolons);
        let is_dash = matches!(word, "-" | "\u{2010}" | "\u{2013}" | "\u{2014}" | "\u{2212}");
        let is_field = match field {
            _ if word.is_empty() || word.starts_with('#') => false,
            _ if is_move_number(word) => false,
            // c3 and c6 are squares as well as opcodes.
            3 if matches!(word, "c3" | "c6") => true,
            0..=3 => !is_opcode(word) && !rest.trim_start().starts_with(is_quote),
            _ => is_dash || word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()),
        };
        if !is_field {
            break;
        }
        fen.push(' ');
        fen.push_str(if is_dash { "-" } else { word });
        rest = after;
    }
    Ok((fen, rest.strip_prefix(is_quote).unwrap_or(rest)))
}

/// `1.` or `1.Ra6`, where a solution follows a FEN that has fewer than six fields.
fn is_move_number(word: &str) -> bool {
    word.split_once(['.', '\u{2026}']).is_some_and(|(number, rest)| {
        number.parse::<u32>().is_ok() && !rest.starts_with(|c: char| c.is_ascii_digit())
    })
}

/// A text that is a FEN and nothing else, in plain spelling.
pub fn whole(text: &str) -> Result<String, String> {
    let (fen, rest) = split(text)?;
    match rest.trim_matches(|c| is_gap(c) || c == ';') {
        "" => Ok(fen),
        rest => Err(format!("unexpected {rest:?} after the FEN")),
    }
}

fn next_word(text: &str, skips_semicolons: bool) -> (&str, &str) {
    let text = text.trim_start_matches(|c| is_gap(c) || skips_semicolons && c == ';');
    split_word(text, |c| is_gap(c) || c == ';')
}

/// No letter, digit or slash is a break, so those need not be decoded.
fn split_word(text: &str, is_break: impl Fn(char) -> bool) -> (&str, &str) {
    let plain = text.bytes().take_while(|byte| matches!(byte, b'-'..=b'9' | b'A'..=b'z')).count();
    text.split_at(text[plain..].find(is_break).map_or(text.len(), |end| plain + end))
}
