//! Lists of FENs or EPD lines. A position may have its title above it and its solution below.

use super::{
    epd, fen,
    lines::{LONGEST_LINE, Line, Lines, TOO_LONG},
    moves,
    record::Record,
    side, stated,
};

const MOST_TITLE_LINES: usize = 4;
/// How far to look past blank lines and comments.
const MOST_IDLE_LINES: usize = 20;

pub struct List {
    /// What stands right above the first position. It may be the title of the whole file.
    first_title: Option<String>,
    has_titles: bool,
    /// Positions have been seen with lines of their own above or below them.
    has_blocks: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Blank,
    Comment,
    Position,
    Moves,
    Text,
}

fn join<'a>(title: impl Iterator<Item = &'a Line>) -> String {
    title.map(|line| line.text.trim()).collect::<Vec<_>>().join(" ")
}

impl List {
    /// The list whose first position comes after these lines.
    pub fn under<'a>(above: impl Iterator<Item = &'a Line>) -> List {
        let above: Vec<_> = above.collect();
        let start = above.iter().rposition(|line| line.is_idle()).map_or(0, |idle| idle + 1);
        let has_titles = (1..=MOST_TITLE_LINES).contains(&(above.len() - start));
        let first_title = has_titles.then(|| join(above[start..].iter().copied()));
        List { first_title, has_titles, has_blocks: false }
    }

    fn content(&self, line: &Line) -> Content {
        let text = line.text.trim();
        let is_damaged_fen = || {
            !fen::is_url(text) && text.split(' ').any(|word| word.matches('/').count() > 2)
                || text.contains(" w - ")
                || text.contains(" b - ")
        };
        if line.is_cut {
            Content::Position
        } else if !text.contains(|c: char| c.is_alphanumeric() || c == '/') {
            Content::Blank
        } else if line.is_idle() {
            Content::Comment
        } else if fen::find(text).is_some() || fen::is_url(text) && !self.has_blocks {
            Content::Position
        } else if moves::is_line(text) {
            Content::Moves
        } else if is_damaged_fen() {
            Content::Position
        } else {
            Content::Text
        }
    }

    /// A program that sends a position and waits for its answer must get it, so a line that has
    /// not come yet is awaited only in a file, or where positions take several lines.
    fn ahead(&self, lines: &mut Lines, index: usize) -> Option<Content> {
        (self.has_titles || self.has_blocks || lines.is_at_hand(index)).then_some(())?;
        lines.peek(index).map(|line| self.content(line))
    }

    pub fn read(&mut self, lines: &mut Lines) -> Option<Record> {
        let (mut title, mut follows_blank) = (None, false);
        loop {
            let line = lines.read()?;
            match self.content(&line) {
                Content::Blank => follows_blank = true,
                Content::Comment => lines.skip_comment(&line),
                Content::Position => return Some(self.read_position(&line, title, lines)),
                Content::Moves => {
                    // Sent alone, they are a bad request, whose writer waits for each answer.
                    self.has_blocks |= lines.is_at_hand(0);
                    let cause = "these moves have no position right above them";
                    return Some(Record::bad(line.number, cause));
                }
                Content::Text => {
                    let mut text = vec![line];
                    let mut last = text[0].number;
                    while self.ahead(lines, 0) == Some(Content::Text) {
                        text.truncate(MOST_TITLE_LINES);
                        text.extend(lines.read().inspect(|line| last = line.number));
                    }
                    let (first, is_short) = (&text[0], text.len() <= MOST_TITLE_LINES);
                    let may_be_title = follows_blank || self.has_titles || self.has_blocks;
                    if is_short && may_be_title && self.ahead(lines, 0) == Some(Content::Position) {
                        title = Some(join(text.iter()));
                        self.has_blocks = true;
                    } else if is_short && self.has_blocks {
                        lines.warn(first.number, "no position and no moves: skipped");
                    } else if last == first.number {
                        return Some(epd::parse(last, &first.text));
                    } else {
                        let cause = format!("there is no FEN from here to line {last}");
                        return Some(Record::bad(first.number, cause));
                    }
                }
            }
        }
    }

    fn read_position(&mut self, line: &Line, title: Option<String>, lines: &mut Lines) -> Record {
        let mut record = match line.is_cut {
            true => Record::bad(line.number, TOO_LONG),
            false => epd::parse(line.number, &line.text),
        };
        let (mut solution, mut idle) = (String::new(), 0);
        let next = loop {
            match self.ahead(lines, idle) {
                Some(Content::Blank | Content::Comment) if idle < MOST_IDLE_LINES => idle += 1,
                Some(Content::Moves) => {
                    for _ in 0..std::mem::take(&mut idle) {
                        lines.read().inspect(|line| lines.skip_comment(line));
                    }
                    let moves = lines.read().map(|line| line.text).unwrap_or_default();
                    match solution.len() < LONGEST_LINE {
                        true => solution.extend([&moves, "\n"]),
                        false => record.fail("the solution is longer than 256 KB"),
                    }
                    self.has_blocks = true;
                }
                Some(Content::Text) if idle == 0 && self.take_stipulation(&mut record, lines) => {}
                next => break next,
            }
        };
        if !solution.is_empty() {
            record.guess_solution(&solution);
        }
        let first_title = self.first_title.take();
        let first_title = first_title.filter(|_| self.has_blocks || next == Some(Content::Text));
        let title = title.or(first_title);
        title.as_ref().inspect(|title| record.take_turn_from(title));
        record.id = record.id.or(title);
        record
    }

    /// Takes a line such as `Mate in 2` or `Black to move` below a position, unless it is the next one's title.
    fn take_stipulation(&self, record: &mut Record, lines: &mut Lines) -> bool {
        let text = lines.peek(0).map(|line| line.text.clone()).unwrap_or_default();
        let is_stated = stated::is_spelled_out(&text);
        let is_taken = (is_stated || side::in_prose(&text).is_some())
            && self.ahead(lines, 1) != Some(Content::Position);
        if is_taken {
            record.take_turn_from(&text);
            if is_stated {
                record.state(&text);
            }
            lines.read();
        }
        is_taken
    }
}
