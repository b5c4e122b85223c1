//! PGN: games and set-up positions. pgn-reader would skip bad tokens without a word, and gives no
//! line numbers.

use deepmate_board::Position;

use super::{
    Language,
    fen::{self, is_blank},
    lines::{LONGEST_LINE, Line, Lines, TOO_LONG},
    moves::{self, move_words, next_move},
    record::{Record, UNPLAYED},
};
use crate::names::is_orthodox;

const HIDDEN_MOVES: &str =
    "the moves in a comment were not read; if they are the solution, take the braces away";
const LONGEST_VARIATIONS: usize = 1 << 14;
const MOST_TAGS: usize = 200;
const RESULTS: [&str; 13] = [
    "*",
    "1-0",
    "0-1",
    "1/2-1/2",
    "½-½",
    "1\u{2013}0",
    "0\u{2013}1",
    "½\u{2013}½",
    "0.5-0.5",
    "1/2-0",
    "0-1/2",
    "½-0",
    "0-½",
];

/// What stands before the result that a token ends with: nothing, or the move that it is glued to.
fn before_result(token: &str) -> Option<&str> {
    RESULTS.iter().find_map(|result| token.strip_suffix(result))
}

/// The text after the `Q)` of `e8(Q)`.
fn promotion(text: &str) -> Option<&str> {
    text.strip_prefix(['Q', 'R', 'B', 'N', 'S'])?.strip_prefix(')')
}

/// The word, the bracket or the annotation glyph that a text starts with, and the text after it.
fn split_token(text: &str) -> (&str, &str) {
    let end = match text.strip_prefix('$') {
        Some(glyph) => glyph.find(|c: char| !c.is_ascii_digit()).map(|end| end + 1),
        None => text.find(|c: char| c.is_whitespace() || "{();$".contains(c)),
    };
    text.split_at(end.unwrap_or(text.len()).max(1))
}

/// Whether a line starts a game that has no tags.
pub(super) fn is_first_move(text: &str) -> bool {
    let start = Position::initial().into();
    let is_legal = |word| Language::all().any(|it| next_move(&start, &it.translate(word)).is_ok());
    match text.trim_start_matches(is_blank).starts_with("1.") {
        true => move_words(text).next().is_some_and(is_legal),
        false => {
            move_words(text).count() > 1
                && moves::is_line(text)
                && moves::after(&Position::initial(), text, 2).is_some()
        }
    }
}

/// The name and the value of the tag that a text starts with, and the text after it.
pub fn tag(text: &str) -> Option<(&str, String, &str)> {
    let text = text.trim_start_matches(is_blank).strip_prefix('[')?;
    let (name, quoted) = text.split_once(['"', '\u{201c}'])?;
    let is_straight = text[name.len()..].starts_with('"');
    let name = name.trim();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
        return None;
    }
    let mut value = String::new();
    let mut letters = quoted.chars();
    // How far from the end of the line the last straight quote closes a tag.
    let last_end = quoted.rfind("\"]").map(|at| quoted.len() - at);
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        match letter {
            '\\' if rest.starts_with(['\\', '"']) && rest.trim_end() != "\"]" => {
                value.extend(letters.next());
            }
            // A quote that is not escaped ends the value only before the bracket.
            '\u{201d}' if is_straight && last_end.is_some_and(|end| rest.len() >= end) => {
                value.push(letter)
            }
            '"' | '\u{201d}' if rest.trim_start().starts_with(']') => {
                return Some((name, value, &rest.trim_start()[1..]));
            }
            _ => value.push(letter),
        }
    }
    None
}

fn stipulation(record: &Record) -> Option<&str> {
    ["Stipulation", "Stip"].into_iter().filter_map(|name| record.field(name)).find(|it| *it != "?")
}

#[derive(Default)]
struct Draft {
    record: Record,
    has_movetext: bool,
    open_variations: usize,
    /// The line on which the comment that is still open began.
    open_comment: Option<u64>,
    /// A comment before any move holds moves.
    has_hidden_moves: bool,
    /// The variation that is open, in a problem with a stipulation.
    variation: Option<String>,
    /// For a game with no tags: how much of its text has been played, and to what position.
    followed: (usize, Option<Position>),
}

pub(super) fn read(lines: &mut Lines) -> Option<Record> {
    let mut draft = Draft::default();
    while let Some(line) = lines.read() {
        if draft.open_comment.is_none() && line.is_idle() {
            lines.skip_comment(&line);
            continue;
        }
        if let Some(rest) = draft.take(&line) {
            lines.put_back(Line { text: rest.into(), ..line });
            break;
        }
    }
    draft.finish()
}

impl Draft {
    /// Takes a line. If the game ends in or before it, returns what is left of it.
    fn take<'a>(&mut self, line: &'a Line) -> Option<&'a str> {
        let mut text = line.text.trim_start_matches(is_blank);
        if line.is_cut {
            self.begin(line).fail(TOO_LONG);
            return None;
        }
        if self.is_next_game(text) {
            return Some(text);
        }
        while !text.is_empty() {
            if let Some(opened) = self.open_comment {
                if tag(text).is_some_and(|(name, ..)| name == "Event" || name == "FEN") {
                    self.break_off(line, format!("the comment of line {opened} is not closed"));
                    return Some(text);
                }
                let comment = text.split('}').next().unwrap_or(text);
                self.has_hidden_moves |= !self.has_movetext && moves::is_line(comment);
                text = text.split_once('}')?.1;
                self.open_comment = None;
            } else if let Some((name, value, rest)) = tag(text) {
                let known = self.record.field(name);
                // Some exports give a tag twice. But a list may have nothing but FEN tags.
                let is_copy = known == Some(&value) && self.record.fields[0].0 != name;
                let is_repeated = matches!(name, "Event" | "FEN") && known.is_some() && !is_copy;
                if self.has_movetext || is_repeated {
                    return Some(text);
                } else if known != Some(&value) {
                    self.add_tag(line, name, &value);
                }
                text = rest;
            } else if text.starts_with('[') && !self.has_movetext {
                self.begin(line).fail(format!("the tag on line {} is malformed", line.number));
                return None;
            } else {
                let (token, rest) = split_token(text);
                match token {
                    ";" => return None,
                    "{" => self.open_comment = Some(line.number),
                    "(" if self.open_variations == 0
                        && let Some(after) = promotion(rest) =>
                    {
                        let moves = &mut self.record.movetext;
                        moves.truncate(moves.trim_end().len());
                        self.add_move(line, &text[..text.len() - after.len()]);
                        text = after.trim_start();
                        continue;
                    }
                    "(" => self.open_variation(),
                    ")" if self.open_variations > 0 => self.close_variation(),
                    ")" => self.break_off(line, format!("line {} has a stray )", line.number)),
                    _ if self.open_variations > 0 => {
                        let kept =
                            self.variation.as_mut().filter(|it| it.len() < LONGEST_VARIATIONS);
                        kept.into_iter().for_each(|variation| variation.extend([token, " "]));
                    }
                    _ if before_result(token) == Some("") && self.record.line == 0 => {}
                    _ if let Some(last) = before_result(token) => {
                        self.add_move(line, last);
                        return Some(rest);
                    }
                    _ => self.add_move(line, token),
                }
                text = rest;
            }
            text = text.trim_start_matches(is_blank);
        }
        None
    }

    /// Whether a line starts another game, where neither tags nor a result part the two.
    fn is_next_game(&mut self, text: &str) -> bool {
        if !self.has_movetext || self.open_variations > 0 || self.open_comment.is_some() {
            return false;
        } else if text.starts_with("1.") {
            return self.record.field("FEN").is_none() && is_first_move(text);
        } else if !self.record.fields.is_empty()
            || text.starts_with(char::is_numeric)
            || !is_first_move(text)
        {
            return false;
        }
        let (moves, (length, position)) = (&self.record.movetext, self.followed);
        let position = if length == 0 { Some(Position::initial()) } else { position };
        let new = moves.get(length..).unwrap_or_default();
        let position = position.and_then(|it| moves::after(&it, new, usize::MAX));
        self.followed = (moves.len(), position);
        position.and_then(|it| moves::after(&it, text, usize::MAX)).is_none()
    }

    fn open_variation(&mut self) {
        self.open_variations += 1;
        if self.open_variations == 1 && self.record.variations.len() < LONGEST_VARIATIONS {
            self.variation = stipulation(&self.record).map(|_| String::new());
        }
    }

    fn close_variation(&mut self) {
        self.open_variations -= 1;
        if let Some(variation) = self.variation.take_if(|_| self.open_variations == 0) {
            self.record.variations.insert_str(0, &variation);
        }
    }

    /// The moves so far still stand.
    fn break_off(&mut self, line: &Line, cause: String) {
        self.begin(line).broken.get_or_insert(cause);
    }

    fn begin(&mut self, line: &Line) -> &mut Record {
        if self.record.line == 0 {
            self.record.line = line.number;
        }
        &mut self.record
    }

    fn add_tag(&mut self, line: &Line, name: &str, value: &str) {
        let record = self.begin(line);
        let size: usize = record.fields.iter().map(|(name, value)| name.len() + value.len()).sum();
        if record.fields.len() < MOST_TAGS && size < LONGEST_LINE {
            record.add_field(name, value);
        } else {
            record.fail(format!("the game has more than {MOST_TAGS} tags, or 256 KB of them"));
        }
    }

    fn add_move(&mut self, line: &Line, token: &str) {
        self.has_movetext = true;
        let record = self.begin(line);
        if record.movetext.len() > LONGEST_LINE {
            record.fail("the game has more than 256 KB of moves");
        } else if record.broken.is_none() {
            record.movetext.extend([token, " "]);
        }
    }

    fn finish(self) -> Option<Record> {
        let mut record = Some(self.record).filter(|record| record.line > 0)?;
        if let Some(opened) = self.open_comment {
            record.broken.get_or_insert(format!("the comment of line {opened} is not closed"));
        } else if self.open_variations > 0 {
            record.broken.get_or_insert("a variation is not closed".into());
        }
        // A double forfeit is written like castling, and other odd results like nothing known.
        let is_unplayed = record.field("FEN").is_none() && record.movetext.trim() == "0-0";
        let result = if is_unplayed { Some("0-0") } else { record.field("Result") };
        let moves = result.and_then(|result| record.movetext.trim_end().strip_suffix(result));
        if let Some(moves) = moves.filter(|it| it.is_empty() || it.ends_with(' ')) {
            record.movetext = moves.into();
        }
        if move_words(&record.movetext).next().is_none() {
            record.movetext.clear();
            if self.has_hidden_moves {
                record.has_unread_solution = true;
                record.warnings.push(HIDDEN_MOVES.into());
            }
        }
        let field = |name| record.field(name).filter(|value| *value != "?").map(String::from);
        let (start, variant, themes) = (field("FEN"), field("Variant"), field("Themes"));
        let stipulation = stipulation(&record).map(String::from);
        record.id = ["PuzzleId", "Id", "Event"].into_iter().find_map(field);
        if let Some(variant) = variant
            && !is_orthodox(&variant)
        {
            record.fail(format!("the variant {variant} is not supported"));
        }
        match start {
            Some(start) => record.set_fen(fen::whole(&start)),
            None if record.movetext.is_empty() => {
                let cause = record.broken.take();
                record.fail(cause.unwrap_or(UNPLAYED.into()));
            }
            None => record.fen = Position::initial().fen(),
        }
        themes.inspect(|themes| record.take_themes(themes));
        stipulation.inspect(|text| record.state(text));
        Some(record)
    }
}
