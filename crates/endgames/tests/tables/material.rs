use deepmate_board::{Board, Position};
use deepmate_endgames::{Material, MaterialError, Tables};

use crate::{material, position};

#[test]
fn names_are_read_as_people_type_them() {
    for text in ["KRPvKR", "krpvkr", "KRP-KR", "KRPKR", "KRvKRP", "KPRVKR", "K+R+P vs K+R"] {
        assert_eq!(material(text).to_string(), "KRPvKR", "{text}");
    }
    assert_eq!(material("KPvKQ").to_string(), "KQvKP");
    assert_eq!(material("KQvKPP").to_string(), "KPPvKQ");
    for text in ["", "K", "KRv", "KRvR", "RKvK", "KvKvK", "vKK", "KKv", "KvvK", "KQvRK"] {
        assert_eq!(text.parse::<Material>(), Err(MaterialError::Kings), "{text}");
    }
    assert_eq!("KévK".parse::<Material>(), Err(MaterialError::UnknownLetter('é')));
    assert_eq!("KQQvKQQ".parse::<Material>(), Err(MaterialError::TooManyMen(6)));
}

#[test]
fn a_positions_material_is_that_of_its_letters() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..2000 {
        let position = Position::random(Board::Standard, round % 6, &mut |n| random.usize(..n));
        let mut letters: Vec<_> = position.epd().chars().take_while(|&c| c != ' ').collect();
        letters.retain(char::is_ascii_alphabetic);
        letters.sort_by_key(|&c| (c.is_lowercase(), !"Kk".contains(c)));
        let expected = String::from_iter(&letters).parse::<Material>().ok();
        assert_eq!(Material::of(&position), expected, "{position:?}");
        assert_eq!(expected.map(Material::men), Some(letters.len()).filter(|&men| men <= 5));
    }
    let mini = Position::random(Board::Mini, 1, &mut |n| random.usize(..n));
    assert_eq!((Material::of(&mini), Tables::new(None).probe(&mini)), (None, None));
}

#[test]
fn sub_tables_come_first() {
    let tables = Tables::new(None);
    let all = tables.missing(material("KPPvKP"));
    assert_eq!(all.iter().filter(|table| table.men() < 5).count(), 35);
    assert_eq!(all.iter().filter(|table| table.men() == 5).count(), 75);
    for (index, &table) in all.iter().enumerate() {
        assert!(tables.missing(table).iter().all(|sub_table| all[..=index].contains(sub_table)));
    }
    assert_eq!(tables.missing(Material::of(&position("k7/8/K7/8/8/8/8/8 w - - 0 1")).unwrap()), []);
}
