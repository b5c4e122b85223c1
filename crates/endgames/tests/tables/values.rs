use std::sync::LazyLock;

use deepmate_board::{Board, Position};
use deepmate_endgames::{Material, Tables, Value};

use crate::{
    build, material, position, probe,
    successors::{self, check_successors},
};

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let tables = Tables::new(None);
    for name in ["KPvKP", "KPPvK"] {
        build(&tables, name);
    }
    tables
});

/// The longest mates are the published ones.
#[test]
fn whole_tables_follow_from_their_successors() {
    for (name, longest) in [
        ("KQvK", 10),
        ("KRvK", 16),
        ("KPvK", 28),
        ("KBNvK", 33),
        ("KBBvK", 19),
        ("KQvKR", 35),
        ("KPvKP", 33),
    ] {
        assert_eq!(check_successors(&TABLES, material(name)).unwrap().longest, longest, "{name}");
    }
}

fn best_move(position: &Position) -> Value {
    successors::best_move(position, |next| TABLES.probe(next)).unwrap()
}

/// Unlike the check of whole tables, this meets both colours and all corners of the board.
#[test]
fn random_positions_of_every_material_follow_from_their_successors() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut materials = std::collections::HashSet::new();
    for _ in 0..30_000 {
        let others = random.usize(..=2);
        let position = Position::random(Board::Standard, others, &mut |n| random.usize(..n));
        let castles = position.may_castle(position.turn()) || position.may_castle(!position.turn());
        let material = Material::of(&position).filter(|material| material.men() <= 4 && !castles);
        assert_eq!(TABLES.probe(&position), material.map(|_| best_move(&position)), "{position:?}");
        materials.extend(material);
    }
    assert_eq!(materials.len(), 36);
}

#[test]
fn en_passant_is_exact() {
    let mut changed = 0;
    for kings in 0..64 * 64 {
        for (pawns, passed) in [("Pp......", "a3"), ("......pP", "h3")] {
            let mut squares = [['.'; 8]; 8];
            squares[4].iter_mut().zip(pawns.chars()).for_each(|(square, man)| *square = man);
            let squares = squares.as_flattened_mut();
            (squares[kings / 64], squares[kings % 64]) = ('K', 'k');
            let ranks: Vec<String> = squares.chunks(8).map(String::from_iter).collect();
            let mut placement = ranks.join("/");
            for empty in (1..=8).rev() {
                placement = placement.replace(&".".repeat(empty), &empty.to_string());
            }
            let fen = format!("{placement} b - {passed} 0 1");
            let with = Position::from_fen(&fen, Board::Standard).ok();
            let Some(with) = with.filter(|with| with.en_passant().is_some()) else { continue };
            assert_eq!(TABLES.probe(&with), Some(best_move(&with)), "{fen}");
            let without = position(&format!("{placement} b - - 0 1"));
            changed += usize::from(TABLES.probe(&with) != TABLES.probe(&without));
        }
    }
    assert!(changed > 1000, "{changed}");
}

#[test]
fn castling_rights_have_no_value() {
    assert_eq!(probe(&TABLES, "4k3/8/8/8/8/8/8/R3K3 w Q - 0 1"), None);
    assert!(matches!(probe(&TABLES, "4k3/8/8/8/8/8/8/R3K3 w - - 0 1"), Some(Value::Win(_))));
}
