//! Composes problems at random, as EPD lines, to test and tune on.
//!
//! Arguments: a stipulation, how many problems, the fewest and the most men, a seed, and the nodes
//! that one may take to solve. Then `special`, if a solution must castle or take en passant, or
//! `balanced`, if each side must have a third of the men.
//!
//! It changes a man or two at a time, and keeps a change unless the solutions get shorter or too
//! many. Between two problems, it keeps as many changes as there are men.

use std::{error::Error, ops::RangeInclusive};

use deepmate_board::{
    Bitboard, Board, Color, File, Move, MoveKind, Piece, Position, Rank, Role, Rules, Square,
    attacks::attacks, pawn_pushes,
};
use deepmate_model::{NodeLimit, Problem, Test, stipulation::Stipulation};
use deepmate_stipulations::Solver;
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
        Role::King if rng.bool() => rng.choice(Bitboard::BACKRANKS).expect("it has squares"),
        Role::Rook if rng.u8(..3) == 0 => {
            let corners = color.fold_wb([Square::A1, Square::H1], [Square::A8, Square::H8]);
            corners[rng.usize(..2)]
        }
        _ => Square::ALL[rng.usize(..64)],
    };
    (square, role.of(color))
}

/// A white man, with the chance `white`, or a black one.
fn any_man(rng: &mut Rng, white: f32) -> (Square, Piece) {
    use Role::*;
    let role = [Pawn, Pawn, Pawn, Pawn, Pawn, Knight, Knight, Bishop, Bishop, Rook, Rook, Queen];
    let (role, color) = (role[rng.usize(..role.len())], Color::from_white(rng.f32() < white));
    random_man(rng, role, color)
}

/// With every right to castle and to take en passant that the placement allows.
fn position(men: &Men, turn: Color) -> Option<Position> {
    let is_apart = |index: usize| men[..index].iter().all(|man| man.0 != men[index].0);
    let bare = Position::from_men(men, turn, Board::Standard).ok()?;
    if !(0..men.len()).all(is_apart) {
        return None;
    }
    let start = bare.epd().replace("- -", "KQkq");
    let with_flag =
        |flag: &str| Position::from_fen(&format!("{start} {flag}"), Board::Standard).ok();
    let stepped = bare.by_role(Role::Pawn) & bare.them() & turn.relative_rank(Rank::Fifth);
    let flag = |pawn: Square| format!("{}{}", pawn.file().char(), turn.fold_wb(6, 3));
    let mut passed = stepped.into_iter().filter_map(|pawn| with_flag(&flag(pawn)));
    passed.find(|position| position.en_passant().is_some()).or_else(|| with_flag("-"))
}

/// Lets a side castle, or the first mover take en passant.
fn add_special_men(men: &mut Men, turn: Color, rng: &mut Rng) {
    if rng.bool() {
        let color = Color::from_white(rng.bool());
        let at = |file| Square::from_coords(file, color.backrank());
        men.iter_mut().filter(|man| man.1 == color.king()).for_each(|man| man.0 = at(File::E));
        men.push((at(if rng.bool() { File::A } else { File::H }), color.rook()));
    } else {
        let at = |file| Square::from_coords(File::new(file), turn.relative_rank(Rank::Fifth));
        let (file, left) = (rng.u32(..7), Color::from_white(rng.bool()));
        men.extend([(at(file), left.pawn()), (at(file + 1), (!left).pawn())]);
    }
}

/// With a move of each side taken back, which often makes a solution longer.
fn retracted(men: &Men, rng: &mut Rng) -> Men {
    let mut men = men.clone();
    for color in Color::ALL {
        let occupied: Bitboard = men.iter().map(|man| man.0).collect();
        let own: Vec<_> = men.iter_mut().filter(|man| man.1.color == color).collect();
        let (square, piece) = rng.choice(own).expect("each side has a king");
        let starts = match piece.role {
            Role::Pawn => pawn_pushes(!color, (*square).into()) & !Bitboard::BACKRANKS,
            _ => attacks(*square, *piece, occupied),
        };
        *square = rng.choice(starts & !occupied).unwrap_or(*square);
    }
    men
}

/// With a man added, removed or replaced. The kings come first.
fn changed(men: &Men, counts: &RangeInclusive<usize>, rng: &mut Rng) -> Men {
    let (mut men, index) = (men.clone(), rng.usize(..men.len()));
    let Piece { role, color } = men[index].1;
    match rng.u8(..6) {
        0 if men.len() < *counts.end() => men.push(any_man(rng, 0.5)),
        1 if men.len() > *counts.start() && index >= 2 => _ = men.remove(index),
        2 | 3 if index >= 2 => men[index] = any_man(rng, 0.5),
        _ => men[index] = random_man(rng, role, color),
    }
    men
}

fn first_men(counts: &RangeInclusive<usize>, rng: &mut Rng) -> Men {
    let mut men = Color::ALL.map(|color| random_man(rng, Role::King, color)).to_vec();
    // A stalemate or a zugzwang needs one side to have few men.
    let white = rng.f32();
    men.resize_with(rng.usize(counts.clone()), || any_man(rng, white));
    men
}

fn is_balanced(men: &Men) -> bool {
    let count = |color| men.iter().filter(|man| man.1.color == color).count();
    Color::ALL.into_iter().all(|color| 3 * count(color) >= men.len())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    let [wants_special, wants_balance] =
        ["special", "balanced"].map(|word| arguments.pop_if(|last| last == word).is_some());
    let [text, count, fewest, most, seed, nodes] = arguments.as_slice() else {
        return Err(
            "give a stipulation, a count, the fewest and the most men, a seed and nodes".into()
        );
    };
    let (whole, half) = text.split_at(text.find('.').unwrap_or(text.len()));
    let prefix = whole.trim_end_matches(|c: char| c.is_ascii_digit());
    let most_moves: usize = whole[prefix.len()..].parse()?;
    let (stipulation, mut rng): (Stipulation, _) = (text.parse()?, Rng::with_seed(seed.parse()?));
    let (counts, most_nodes) = (fewest.parse::<usize>()?.max(3)..=most.parse()?, nodes.parse()?);
    let (mut left, mut changes): (usize, _) = (count.parse()?, 0);
    let (mut kept, mut moves, mut least_length, mut most_solutions) = (None, 0, 0, 200);
    while left > 0 {
        let mut men = match &kept {
            Some(men) if moves < most_moves && rng.bool() => retracted(men, &mut rng),
            Some(men) => changed(men, &counts, &mut rng),
            None => first_men(&counts, &mut rng),
        };
        if wants_special && moves == 0 && men.len() < *counts.end() && rng.bool() {
            add_special_men(&mut men, stipulation.first_mover(), &mut rng);
        } else if wants_balance && !is_balanced(&men) {
            continue;
        }
        let Some(position) = position(&men, stipulation.first_mover()) else { continue };
        // Most changes fail, so a solution is sought only one move deeper than the last.
        let depth = most_moves.min(moves + 1);
        let longest = Some(format!("{prefix}{depth}{half}").parse()?);
        let test = Test { most_solutions, stops_at_shortest: true, ..Test::default() };
        let problem =
            Problem { stipulation: longest, test, ..Problem::new(position, Rules::Problem) };
        let answer = Solver::new(16).solve(&problem, &[], 1, &NodeLimit(most_nodes));
        let found = answer.stipulated().ok_or("a direct mate is no stipulation here")?;
        let lengths = found.keys.iter().map(|key| key.length().into());
        let length = lengths.chain(found.lines.iter().map(Vec::len)).min();
        let is_special = |m: &Move| matches!(m.kind(), MoveKind::Castle | MoveKind::EnPassant);
        let is_wanted = !wants_special || found.solutions().iter().flatten().any(is_special);
        let is_full = found.short() == 0;
        let Some(length) = length.filter(|&length: &usize| length >= least_length) else {
            continue;
        };
        if !is_wanted && moves == 0 {
            // Solutions are rare, and one that is special is sooner found near another.
            kept = Some(men);
            continue;
        } else if !is_wanted || is_full && !found.complete {
            continue;
        }
        moves = if is_full { depth } else { moves };
        (kept, least_length, changes) = (Some(men.clone()), length, changes + 1);
        if is_full && depth == most_moves {
            most_solutions = found.count().max(FEW);
            if changes >= men.len() {
                println!("{} stip \"{stipulation}\";", position.epd());
                (left, changes) = (left - 1, 0);
            }
        }
    }
    Ok(())
}
