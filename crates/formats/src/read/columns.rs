//! What the named cells of a row mean, in a table or in JSON.

use super::{
    fen,
    moves::{self, move_words},
    record::Record,
    side,
    stated::{self, is_nothing},
};
use crate::names::{COLUMNS, OTHER_INPUT};

pub const SEPARATORS: [char; 4] = [',', '\t', ';', '|'];

const FEN_NAMES: [&str; 3] = ["fen", "epd", "position"];
/// A column with one of these in its name holds the solution, if it holds moves.
const SOLUTION_WORDS: [&str; 12] = [
    "solu",
    "answer",
    "lösung",
    "loesung",
    "oplossing",
    "решение",
    "key",
    "best",
    "bm",
    "pv",
    "line",
    "variation",
];
const TURN_NAMES: [&str; 10] = [
    "sidetomove",
    "tomove",
    "turn",
    "toplay",
    "sidetoplay",
    "stm",
    "activecolor",
    "activecolour",
    "whosemove",
    "amzug",
];
/// These may as well hold something else.
const LOOSE_TURN_NAMES: [&str; 4] = ["side", "color", "colour", "player"];
/// Beside one of these, `mate` is an engine's score.
const ENGINE_NAMES: [&str; 7] =
    ["cp", "centipawns", "eval", "evaluation", "score", "depth", "knodes"];
/// What a column without a name is called, before its number.
const UNNAMED: &str = "column";

/// For whom the mates in a table of engine scores count.
#[derive(Clone, Copy)]
enum Scores {
    /// As in Lichess's evaluations.
    ForWhite,
    /// UCI counts for the side to move, and most databases for White.
    ForEither,
}

#[derive(Default)]
pub struct Columns {
    /// None is empty, and none comes twice.
    pub names: Vec<String>,
    pub fen: usize,
    id: Option<usize>,
    turn: Option<usize>,
    loose_turn: Option<usize>,
    scores: Option<Scores>,
    moves: Option<usize>,
    solution: Option<usize>,
    stated: Option<usize>,
    themes: Option<usize>,
    /// Where the table is deepmate's own, its `verdict` and `shortest`.
    results: Option<(usize, usize)>,
    /// The columns that mean none of the above.
    likely_solutions: Vec<usize>,
    unnamed: Vec<usize>,
    others: Vec<usize>,
}

/// A column's name without case, spaces and punctuation.
fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn column(names: &[String], wanted: &[&str]) -> Option<usize> {
    wanted.iter().find_map(|wanted| names.iter().position(|name| plain(name) == *wanted))
}

pub fn names_fen(name: &str) -> bool {
    FEN_NAMES.contains(&plain(name).as_str())
}

/// Where deepmate's own results begin among the columns, if they are there.
fn first_result(names: &[String]) -> Option<usize> {
    let is_named = |name: &String, ours| name.trim_start_matches("result_") == ours;
    let is_ours =
        |names: &[String]| names.iter().zip(COLUMNS).all(|(name, ours)| is_named(name, ours));
    names.windows(COLUMNS.len()).position(is_ours)
}

/// The column of the position, if one is named so. `found` holds a position in the first row.
pub fn fen_column(names: &[String], found: Option<usize>) -> Option<usize> {
    let named = column(names, &FEN_NAMES)?;
    let input = &names[..first_result(names).unwrap_or(names.len())];
    let found = found.filter(|_| input != OTHER_INPUT);
    Some(column(input, &["fen"]).or(found).unwrap_or(named))
}

impl Columns {
    pub fn new(mut names: Vec<String>, fen: usize) -> Columns {
        for index in 0..names.len() {
            if names[index].is_empty() || names[..index].contains(&names[index]) {
                let stem = if names[index].is_empty() { UNNAMED } else { &names[index] };
                names[index] = format!("{stem}{}", index + 1);
            }
        }
        let first_result = first_result(&names);
        let input = &names[..first_result.unwrap_or(names.len())];
        let place = |name| COLUMNS.iter().position(|&ours| ours == name).unwrap_or(0);
        let stated = column(input, &["stipulation", "stip", "dm", "matein", "mate"]);
        let is_score = stated.is_some() && stated == column(input, &["mate"]);
        let scores = match column(input, &["knodes"]) {
            Some(_) => Some(Scores::ForWhite),
            None => column(input, &ENGINE_NAMES).map(|_| Scores::ForEither),
        };
        let mut columns = Columns {
            fen,
            id: column(input, &["puzzleid", "id", "name"]),
            turn: column(input, &TURN_NAMES),
            loose_turn: column(input, &LOOSE_TURN_NAMES),
            scores: scores.filter(|_| is_score),
            moves: column(input, &["moves"]),
            solution: column(input, &["solution"]),
            stated,
            themes: column(input, &["themes"]),
            results: first_result
                .map(|first| (first + place("verdict"), first + place("shortest"))),
            ..Columns::default()
        };
        let Columns { id, turn, moves, solution, stated, themes, .. } = columns;
        let known = [Some(fen), id, turn, moves, solution, stated, themes];
        for (index, name) in input.iter().enumerate().filter(|(at, _)| !known.contains(&Some(*at)))
        {
            let name = plain(name);
            let is_unnamed = [UNNAMED, "unnamed"].iter().any(|stem| name.starts_with(stem));
            match SOLUTION_WORDS.iter().any(|word| name.contains(word)) {
                true => columns.likely_solutions.push(index),
                false if is_unnamed => columns.unnamed.push(index),
                false => columns.others.push(index),
            }
        }
        Columns { names, ..columns }
    }

    /// `cells` has one for each name.
    pub fn fill(&self, record: &mut Record, mut cells: Vec<String>) {
        if self.results.is_some() {
            // The quote that kept a spreadsheet from running the cell.
            let is_defused = |cell: &str| {
                cell.strip_prefix('\'').is_some_and(|rest| rest.starts_with(['=', '+', '-', '@']))
            };
            cells.iter_mut().filter(|cell| is_defused(cell)).for_each(|cell| _ = cell.remove(0));
        }
        let cell =
            |column: Option<usize>| Some(cells[column?].as_str()).filter(|cell| !cell.is_empty());
        record.id = cell(self.id).map(String::from);
        record.set_fen(fen::whole(&cells[self.fen]));
        let filled = |column| cell(column).filter(|cell| !is_nothing(cell));
        let (moves, solution) = (filled(self.moves), filled(self.solution));
        moves.inspect(|moves| take_moves(record, moves));
        match (filled(self.turn).map(|turn| (turn, side::named(turn))), cell(self.loose_turn)) {
            (Some((_, Some(side))), _) => record.set_turn(side),
            (Some((turn, None)), _) if !record.fen.contains(' ') => {
                record.fail(format!("the side to move is {turn:?}, but must be White or Black"));
            }
            (None, Some(loose)) if !record.fen.contains(' ') => {
                side::named(loose).inspect(|&side| record.set_turn(side));
            }
            _ => {}
        }
        if let Some((verdict, shortest)) = self.results {
            state_result(record, &cells[verdict], &cells[verdict + 1], &cells[shortest]);
        }
        if let Some(themes) = filled(self.themes) {
            record.take_themes(themes);
            let is_mate = |word: &[u8]| word.eq_ignore_ascii_case(b"mate");
            record.has_other_goal |= moves.is_some() && !themes.as_bytes().windows(4).any(is_mate);
        }
        cell(self.stated).inspect(|text| record.state(text));
        // Lichess has neither other stipulations, nor a Solution beside an odd number of Moves.
        let is_line = record.has_odd_moves && !record.solution.is_empty() && solution.is_some();
        if let Some(moves) = moves.filter(|_| is_line || record.stipulation.is_some()) {
            (record.history, record.solution, record.has_odd_moves) =
                (String::new(), moves.into(), false);
        }
        if let Some(solution) = solution {
            (record.solution, record.has_odd_moves) = (solution.into(), false);
        }
        if self.solution.is_none() && record.solution.is_empty() {
            self.find_solution(record, &cells);
        }
        self.scores.inspect(|&scores| take_score(record, scores));
        record.fields = self.names.iter().cloned().zip(cells).collect();
    }

    fn find_solution(&self, record: &mut Record, cells: &[String]) {
        let holds_moves = |cell: &&String| {
            moves::is_line(cell) || moves::is_one_move(cell) || moves::is_numbered(cell)
        };
        let likely = self.likely_solutions.iter().map(|&at| &cells[at]).filter(holds_moves);
        // The whole solution rather than its key.
        if let Some(solution) = likely.min_by_key(|cell| moves::is_one_move(cell)) {
            return record.guess_solution(solution);
        }
        let unnamed: Vec<_> = self.unnamed.iter().map(|&at| cells[at].clone()).collect();
        self.guess_from(&unnamed, record);
        if record.solution.is_empty()
            && let Some(&at) = self.others.iter().find(|&&at| moves::is_line(&cells[at]))
        {
            let name = &self.names[at];
            record.has_unread_solution = true;
            record.warnings.push(format!(
                "the moves in the column {name:?} were not read; if they are the solution, name it Solution"
            ));
        }
    }

    /// Takes a stipulation and a solution from cells that have no name.
    pub fn guess_from(&self, cells: &[String], record: &mut Record) {
        cells.iter().for_each(|cell| record.take_turn_from(cell));
        // `#12` may be a serial number, so only what follows the position counts.
        let is_after_fen = self.unnamed.first().is_none_or(|&first| first > self.fen);
        if let Some(cell) = cells.iter().find(|cell| stated::is_spelled_out(cell))
            && record.stated.is_none()
            && is_after_fen
        {
            record.state(cell);
        }
        let Some(first) = cells.iter().position(|cell| moves::is_line(cell)) else {
            // The last cell also holds those that the first row had no column for.
            let mut surplus = cells.last().into_iter().flat_map(|cell| cell.split(SEPARATORS));
            let line = surplus.find(|part| moves::is_line(part) && !moves::is_one_move(part));
            return line.into_iter().for_each(|line| record.guess_solution(line));
        };
        // Each move may have a cell of its own.
        let singles = cells[first..].iter().take_while(|cell| moves::is_one_move(cell)).count();
        match &cells[first..first + singles] {
            // Or the key may be there twice, in two notations.
            singles @ [_, _, _, ..] => record.guess_solution(&singles.join(" ")),
            _ => {
                let lines = cells.iter().filter(|cell| moves::is_line(cell));
                let whole = lines.min_by_key(|cell| moves::is_one_move(cell));
                whole.inspect(|solution| record.guess_solution(solution));
            }
        }
    }
}

/// A mate that deepmate has proven shortest is stated. Any other is only a bound.
pub fn state_result(record: &mut Record, verdict: &str, mate: &str, shortest: &str) {
    if shortest.eq_ignore_ascii_case("true") && !mate.is_empty() {
        record.state(&format!("{}{mate}", if verdict == "mated" { "-" } else { "" }));
    }
}

fn take_score(record: &mut Record, scores: Scores) {
    (record.is_pv, record.is_solution_guessed) = (true, false);
    let is_in_doubt = record.is_black_to_move() && record.history.is_empty();
    match (record.stated.as_mut().filter(|_| is_in_doubt), scores) {
        (Some(stated), Scores::ForWhite) => stated.is_lost = !stated.is_lost,
        (Some(stated), Scores::ForEither) => stated.is_either_side = true,
        (None, _) => {}
    }
}

/// The first move leads to the puzzle, and the rest solve it.
fn take_moves(record: &mut Record, moves: &str) {
    let mut words = move_words(moves);
    record.history = words.next().unwrap_or_default().into();
    record.solution = String::with_capacity(moves.len());
    let count = words.inspect(|word| record.solution.extend([word, " "])).count();
    record.has_odd_moves = count.is_multiple_of(2) && !record.history.is_empty();
}
