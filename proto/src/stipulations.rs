//! The parts of a problem under another stipulation than direct mate, and their solutions.

use deepmate_board::{Board, Move, Position};
use deepmate_model::{
    analysis::{Analysis, Attack},
    stipulation::{Genre, Stipulation},
};

use crate::{
    BadMessage,
    convert::{board_to, move_from},
    pb,
};

pub fn part_to(position: &Position, stipulation: Stipulation, first_moves: &[Move]) -> pb::Part {
    pb::Part {
        fen: position.fen(),
        board: board_to(position.board()),
        stipulation: stipulation.to_string(),
        first_moves: first_moves.iter().map(|&m| position.uci(m)).collect(),
        ..pb::Part::default()
    }
}

pub fn part_from(part: &pb::Part) -> Result<(Position, Stipulation, Vec<Move>), BadMessage> {
    let board = if part.board() == pb::Board::Standard { Board::Standard } else { Board::Mini };
    let position = Position::from_fen(&part.fen, board).map_err(BadMessage::new)?;
    let first_moves = part.first_moves.iter().map(|text| move_from(&position, text));
    let first_moves = first_moves.collect::<Result<_, _>>()?;
    Ok((position, part.stipulation.parse().map_err(BadMessage::new)?, first_moves))
}

/// As many solutions as fit into a message.
pub fn solutions_to(analysis: &Analysis, nodes: u64) -> pb::Solutions {
    let one = |line: &[Move], length| pb::Solution {
        moves: line.iter().map(|&m| analysis.root().uci(m)).collect(),
        length,
    };
    let keys = analysis.keys.iter().map(|key| one(&[key.m], key.length().into()));
    let room = crate::MOST_MESSAGE_BYTES / (8 * (analysis.stipulation.plies() + 1));
    let solutions = keys.chain(analysis.lines.iter().take(room).map(|line| one(line, 0))).collect();
    pb::Solutions { solutions, complete: analysis.complete && analysis.lines.len() <= room, nodes }
}

/// Adds the solutions of a part. A line is played through; a key is only checked to be legal.
pub fn add_solutions(
    analysis: &mut Analysis,
    first_moves: &[Move],
    message: &pb::Solutions,
) -> Result<(), BadMessage> {
    let (root, stipulation) = (*analysis.root(), analysis.stipulation);
    for pb::Solution { moves, length } in &message.solutions {
        let false_solution =
            || BadMessage::new(format!("{} does not solve {stipulation}", moves.join(" ")));
        let line = read_line(&root, moves).ok_or_else(false_solution)?;
        let is_in_time = (1..=stipulation.moves().into()).contains(length);
        match line[..] {
            [first, ..] if !first_moves.contains(&first) => return Err(false_solution()),
            [key] if stipulation.has_defence() && is_in_time => {
                analysis.keys.push(Attack::new(key, *length as u16));
            }
            _ if is_solution(stipulation, &root, &line) => analysis.lines.push(line),
            _ => return Err(false_solution()),
        }
    }
    Ok(())
}

/// Legal moves, of either side in any order.
fn read_line(root: &Position, moves: &[String]) -> Option<Vec<Move>> {
    let mut position = *root;
    let read = |text: &String| {
        if position.parse_move(text).is_err() && !position.is_check() {
            position = position.pass();
        }
        position.parse_move(text).ok().inspect(|&m| position = position.play(m))
    };
    moves.iter().map(read).collect()
}

/// For help and series play.
fn is_solution(stipulation: Stipulation, root: &Position, line: &[Move]) -> bool {
    let positions = stipulation.positions(root, line);
    let (Some(last), Some(&m)) = (positions.last(), line.last()) else { return false };
    let is_by_first_mover = |ply: usize| match stipulation.genre() {
        Genre::Series => true,
        Genre::SeriesHelp | Genre::SeriesSelf => ply + 1 < line.len(),
        _ => ply.is_multiple_of(2),
    };
    let has_turns =
        (0..).zip(&positions).all(|(ply, it)| (it.turn() == root.turn()) == is_by_first_mover(ply));
    let has_parity = stipulation.is_series() || line.len() % 2 == stipulation.plies() % 2;
    let reaches = |&m: &Move| stipulation.aim().is_reached(&last.play(m));
    let has_end =
        reaches(&m) && (!stipulation.ends_by_force() || last.legal_moves().iter().all(reaches));
    !stipulation.has_defence()
        && line.len() <= stipulation.plies()
        && has_turns
        && has_parity
        && has_end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_no_solution_is_refused() {
        let root = Position::from_fen("8/8/8/8/8/1K6/7R/2k5 b - -", Board::Standard).unwrap();
        for (stipulation, line, is_solution) in [
            ("ser-h#2", "c1b1 b1a1 h2h1", true),
            ("ser-h#1", "c1b1 b1a1 h2h1", false),
            ("h#2", "c1b1 b1a1 h2h1", false),
            ("h#2", "c1b1 h2h1", true),
            ("h=2", "c1b1 h2h1", false),
            ("h#2", "c1d1 h2h1", false),
            ("ser-h#3", "c1b1 h2g2 b1a1 g2g1", false),
            ("h#2", "c1c2", false),
            ("h#2", "", false),
        ] {
            let mut analysis = Analysis::new(root.into(), stipulation.parse().unwrap());
            let moves = line.split_whitespace().map(String::from).collect();
            let solutions = vec![pb::Solution { moves, length: 0 }];
            let message = pb::Solutions { solutions, complete: true, nodes: 0 };
            let added = add_solutions(&mut analysis, &root.legal_moves(), &message);
            assert_eq!(added.is_ok(), is_solution, "{stipulation} {line}");
        }
    }
}
