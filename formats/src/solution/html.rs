//! The tree as one page with a board, which loads nothing else.

use deepmate_board::{Game, Position};
use deepmate_model::solution::Solution;
use serde_json::{Value, json};

use super::{
    EXPORT_MARK,
    rows::{Kind, Row, phases},
    verdict,
};
use crate::facts::side_name;

pub fn html(game: &Game, solution: &Solution, title: Option<&str>) -> String {
    let root = game.position();
    let task = format!("{} to play and mate in {}", side_name(root.turn()), solution.within);
    let [set_play, tries, keys] =
        phases(root, solution).map(|rows| rows.iter().map(row).collect::<Value>());
    let squares: Vec<String> =
        root.rows().flatten().map(|square| root.label(square).to_string()).collect();
    let data = json!({
        "title": title.map_or(task.clone(), |title| format!("{title}: {task}")),
        "verdict": verdict(solution),
        "fen": game.fen(),
        "squares": squares,
        "men": men(root),
        "phases": [["Solution", keys], ["Tries", tries], ["Set play", set_play]],
    });
    // With no `<` in it, no title can end the script element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    format!(
        include_str!("page.html"),
        mark = EXPORT_MARK,
        style = include_str!("page.css"),
        data = data,
        script = include_str!("page.js"),
    )
}

fn men(position: &Position) -> String {
    let squares = position.rows().flatten();
    squares.map(|square| position.piece_at(square).map_or('.', |man| man.char())).collect()
}

fn row(row: &Row) -> Value {
    let (number, dots) = row.number();
    let text = format!("{number}{dots}{}{}", row.before.san(row.m), row.mark());
    let role = match row.kind {
        Kind::Threat => "threat",
        Kind::Refutation => "refutation",
        Kind::Dual if !row.is_idle => "dual",
        _ => "",
    };
    let sequel = row.sequel.trim_end_matches(':').replace("zugzwang.", "zugzwang");
    let after = men(&row.before.play(row.m));
    json!([row.ply, text, role, sequel, row.is_idle, row.before.uci(row.m), after])
}
