//! A line of play as the page steps through it.

use deepmate_api::{Diagram, Problem};
use serde_json::{Value, json};

fn step(number: &str, m: &str, (san, after): &(String, Diagram)) -> Value {
    json!({ "text": format!("{number}{san}"), "move": m, "men": after.men() })
}

/// Plays a move in UCI notation, and gives its step.
pub(crate) fn play(diagram: &mut Diagram, m: &str, is_first: bool) -> Option<Value> {
    let number = match diagram.side() {
        "White" => format!("{}. ", diagram.move_number()),
        _ if is_first => format!("{}... ", diagram.move_number()),
        _ => String::new(),
    };
    let played = diagram.play(m)?;
    *diagram = played.1;
    Some(step(&number, m, &played))
}

/// Numbered as the problem's solution is.
pub(crate) fn of(problem: &Problem, moves: &[String]) -> Value {
    let is_composed = problem.has_test() || problem.stipulation().is_some();
    (if is_composed { of_solution } else { of_game })(problem.diagram(), moves)
}

fn of_game(mut diagram: Diagram, moves: &[String]) -> Value {
    moves.iter().enumerate().map_while(|(ply, m)| play(&mut diagram, m, ply == 0)).collect()
}

/// Either side may begin, or move twice running. Moves are numbered from 1, as problems have them.
fn of_solution(mut diagram: Diagram, moves: &[String]) -> Value {
    let (mut first_mover, mut number) = (None, 0);
    let play = |m: &String| {
        let by = |before: Diagram| Some((before.side(), before.play(m)?));
        let (side, played) = by(diagram).or_else(|| by(diagram.passed()?))?;
        diagram = played.1;
        let is_numbered = side == *first_mover.get_or_insert(side);
        number += u32::from(is_numbered);
        Some(step(&if is_numbered { format!("{number}. ") } else { String::new() }, m, &played))
    };
    moves.iter().map_while(play).collect()
}
