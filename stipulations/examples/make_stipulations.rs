//! Composes problems at random, as EPD lines, to test and tune on.
//!
//! Arguments: a stipulation, how many problems, the fewest and the most men, a seed, and the nodes
//! that composing one may take. It changes one man at a time, and keeps a change unless the solutions get shorter or more numerous.

use std::error::Error;

use deepmate_board::{Board, Color, Piece, Position, Rank, Role, Square};
use deepmate_model::stipulation::Stipulation;
use deepmate_stipulations::{Request, solve};
use fastrand::Rng;

/// Setting a search up costs about as much as this many nodes.
const NODES_TO_START: u64 = 4000;

/// The length of the shortest solution, and how few solutions there are.
type Score = (usize, isize);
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

fn compose(
    stipulation: Stipulation,
    count: usize,
    most_nodes: u64,
    rng: &mut Rng,
) -> Option<Position> {
    let (mut best, mut nodes): (Option<(Men, Position, Score)>, _) = (None, 0);
    while nodes < most_nodes {
        let men = match &best {
            Some((men, ..)) => {
                let (mut men, index) = (men.clone(), rng.usize(..count));
                let Piece { role, color } = men[index].1;
                men[index] = if index < 2 { random_man(rng, role, color) } else { any_man(rng) };
                men
            }
            None => {
                let mut men = Color::ALL.map(|color| random_man(rng, Role::King, color)).to_vec();
                men.resize_with(count, || any_man(rng));
                men
            }
        };
        let Some(position) = position(&men, stipulation.first_mover()) else { continue };
        let mut request = Request::new(position, stipulation);
        request.most_solutions = 60;
        let limit = if best.is_some() { most_nodes / 4 } else { most_nodes / 20 };
        let report = solve(&request, &|nodes| nodes > limit).ok()?;
        nodes += report.nodes + NODES_TO_START;
        let report = report.analysis;
        let Some(first) = report.solutions().into_iter().next() else { continue };
        let length = report.keys.first().map_or(first.len(), |key| key.length().into());
        let score = (length, -(report.count() as isize + 60 * isize::from(!report.complete)));
        if report.short() == 0 && report.complete && report.count() <= 4 {
            return Some(position);
        } else if best.as_ref().is_none_or(|best| score >= best.2) {
            best = Some((men, position, score));
        }
    }
    best.filter(|best| best.2.1 >= -60).map(|best| best.1)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [stipulation, count, fewest, most, seed, nodes] = arguments.as_slice() else {
        return Err(
            "give a stipulation, a count, the fewest and the most men, a seed and nodes".into()
        );
    };
    let (stipulation, mut rng) = (stipulation.parse()?, Rng::with_seed(seed.parse()?));
    let nodes = nodes.parse()?;
    let men = fewest.parse::<usize>()?.max(3)..=most.parse()?;
    let composed =
        std::iter::repeat_with(|| compose(stipulation, rng.usize(men.clone()), nodes, &mut rng));
    for position in composed.flatten().take(count.parse()?) {
        println!("{} stip \"{stipulation}\";", position.epd());
    }
    Ok(())
}
