use deepmate_board::{Board, Fen, FenWarning, Position, Square};

#[test]
fn errors_name_their_cause() {
    for (fen, cause) in [
        ("", "the FEN is empty"),
        ("8/8/8/8/8/8/8/K6R w - - 0 1", "Black has no king"),
        ("kk6/8/8/8/8/8/8/K7 w - - 0 1", "Black has more than one king"),
        ("k7/8/8/8/8/8/8/R6K w - - 0 1", "Black is in check but not on move"),
        ("k7/8/8/8/8/8/8/P6K w - - 0 1", "a pawn stands on a1"),
        ("k8/8/8/8/8/8/8/7K w - - 0 1", "rank 8 of the FEN has 9 squares"),
        ("k7/8/8/8/8/8/7K w - - 0 1", "has 7 ranks"),
        ("k7/8/8/8/8/8/x7/7K w - - 0 1", "'x' on rank 2"),
        ("k7/8/8/8/8/8/8/SN5K w - - 0 1", "nightrider"),
        ("k7/8/8/8/8/8/8/7K x - - 0 1", "side to move"),
        ("1k6/8/8/8/8/8/8/R5KR w HA - 0 1", "Chess960"),
        ("k7/8/8/8/8/8/8/7K w - e9 0 1", "en passant field"),
        ("k7/8/8/8/8/8/8/7K w - - -3 1", "half-move counter"),
        ("k2/3/2K w - -", "--board 3x3"),
    ] {
        let error = Position::from_fen(fen, Board::Standard).unwrap_err().to_string();
        assert!(error.contains(cause), "{fen}: {error}");
    }
}

#[test]
fn impossible_flags_are_dropped_with_a_warning() {
    let fen = Fen::parse("6k1/5ppp/8/8/8/8/8/R3K3 w KQ e6 7 9", Board::Standard).unwrap();
    assert_eq!(fen.game().fen(), "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 7 9");
    assert_eq!(
        fen.warnings,
        [FenWarning::CastlingDropped('K'), FenWarning::EnPassantDropped(Square::E6)]
    );
}

#[test]
fn a_composed_position_keeps_all_its_moves() {
    let fen = "kBQQQQQQ/BR5Q/Q6Q/Q6Q/Q6Q/Q6Q/Q6Q/QQQQQQQK w - - 0 1";
    assert_eq!(Position::from_fen(fen, Board::Standard).unwrap().legal_moves().len(), 271);
}

#[test]
fn en_passant_does_not_answer_a_check_by_another_man() {
    let position =
        Position::from_fen("k7/8/8/3pP3/8/5n2/8/4K3 w - d6 0 1", Board::Standard).unwrap();
    assert!(position.parse_move("e5d6").is_err());
}

#[test]
fn the_small_board_answers_in_the_coordinates_it_was_given() {
    for (fen, uci, san) in [
        ("k2/2P/2K w - - 0 1", "c2c3r", "c3=R+"),
        ("k7/2P5/2K5/8/8/8/8/8 w - - 0 1", "c7c8r", "c8=R+"),
    ] {
        let position = Position::from_fen(fen, Board::Mini).unwrap();
        assert_eq!(position.fen(), fen);
        assert_eq!(position.san(position.parse_move(uci).unwrap()), san);
    }
}
