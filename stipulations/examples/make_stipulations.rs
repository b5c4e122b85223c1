//! Composes problems at random, as EPD lines, to test and tune on.
//!
//! Arguments: a stipulation, how many problems, the fewest and the most men, a seed, and the nodes
//! that one may take to solve. It changes one man at a time, and keeps a change unless the solutions
//! get shorter or too many. Between two problems, it keeps as many changes as there are men.

use std::{error::Error, ops::RangeInclusive};

use deepmate_board::{Board, Color, Piece, Position, Rank, Role, Square};
use deepmate_model::stipulation::Stipulation;
use deepmate_stipulations::{Request, solve};
use fastrand::Rng;

/// A problem may have this many solutions, or as many as the one before it.
const FEW: usize = 8;

type Men = Vec<(Square, Piece)>;

fn random_man(rng: &mut Rng, role: Role, color: Color) -> (Square, Piece) {
    let file = Square::ALL[rng.usize(..8)].file();
    let square = match role {
        Role::Pawn if rng.bool() => {
            let rank = [Rank::Second, Rank::Fourth, Rank::Fifth, Rank::Seventh][rng.usize(..4)];
            Square::from_coords(file, rank)
        }
        Role::Pawn => Square::ALL[rng.usize(8..56)],
        Role::King if rng.u8(..4) == 0 => color.fold_wb(Square::E1, Square::E8),
        Role::Rook if rng.u8(..3) == 0 => {
            let corners = color.fold_wb([Square::A1, Square::H1], [Square::A8, Square::H8]);
            corners[rng.usize(..2)]
        }
        _ => Square::ALL[rng.usize(..64)],
    };
    (square, role.of(color))
}

fn any_man(rng: &mut Rng) -> (Square, Piece) {
    use Role::*;
    let role = [Pawn, Pawn, Pawn, Pawn, Pawn, Knight, Knight, Bishop, Bishop, Rook, Rook, Queen];
    let (role, color) = (role[rng.usize(..role.len())], Color::from_white(rng.bool()));
    random_man(rng, role, color)
}

/// With every right to castle and to take en passant that the placement allows.
fn position(men: &Men, turn: Color) -> Option<Position> {
    let is_apart = |index: usize| men[..index].iter().all(|man| man.0 != men[index].0);
    let bare = Position::from_men(men, turn, Board::Standard).ok()?;
    let start = bare.epd().replace("- -", "KQkq");
    let with_flag =
        |flag: &str| Position::from_fen(&format!("{start} {flag}"), Board::Standard).ok();
    let passed = ('a'..='h').filter_map(|file| with_flag(&format!("{file}{}", turn.fold_wb(6, 3))));
    let best = passed.max_by_key(|position| position.en_passant().is_some());
    best.filter(|_| (0..men.len()).all(is_apart))
}

/// With a man added, removed or replaced. The kings come first.
fn changed(men: &Men, counts: &RangeInclusive<usize>, rng: &mut Rng) -> Men {
    let (mut men, index) = (men.clone(), rng.usize(..men.len()));
    let Piece { role, color } = men[index].1;
    match rng.u8(..6) {
        0 if men.len() < *counts.end() => men.push(any_man(rng)),
        1 if men.len() > *counts.start() && index >= 2 => _ = men.remove(index),
        2 | 3 if index >= 2 => men[index] = any_man(rng),
        _ => men[index] = random_man(rng, role, color),
    }
    men
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [stipulation, count, fewest, most, seed, nodes] = arguments.as_slice() else {
        return Err(
            "give a stipulation, a count, the fewest and the most men, a seed and nodes".into()
        );
    };
    let (stipulation, mut rng): (Stipulation, _) =
        (stipulation.parse()?, Rng::with_seed(seed.parse()?));
    let (counts, most_nodes) = (fewest.parse::<usize>()?.max(3)..=most.parse()?, nodes.parse()?);
    let (mut left, mut changes): (usize, _) = (count.parse()?, 0);
    let (mut kept, mut least_length, mut most_solutions) = (None, 0, 200);
    while left > 0 {
        let men = match &kept {
            Some(men) => changed(men, &counts, &mut rng),
            None => {
                let mut men =
                    Color::ALL.map(|color| random_man(&mut rng, Role::King, color)).to_vec();
                men.resize_with(rng.usize(counts.clone()), || any_man(&mut rng));
                men
            }
        };
        let Some(position) = position(&men, stipulation.first_mover()) else { continue };
        let mut request = Request::new(position, stipulation);
        (request.most_solutions, request.hash_mb) = (most_solutions, 2);
        let found = solve(&request, &|nodes| nodes > most_nodes)?.analysis;
        let lengths = found.keys.iter().map(|key| key.length().into());
        let length = lengths.chain(found.lines.iter().map(Vec::len)).min();
        let Some(length) = length.filter(|&length| found.complete && length >= least_length) else {
            continue;
        };
        changes += 1;
        if found.short() == 0 && changes >= men.len() {
            println!("{} stip \"{stipulation}\";", position.epd());
            (left, changes) = (left - 1, 0);
        }
        most_solutions = if found.short() == 0 { found.count().max(FEW) } else { most_solutions };
        (kept, least_length) = (Some(men), length);
    }
    Ok(())
}
