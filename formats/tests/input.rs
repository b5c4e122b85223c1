//! Files as people save them give the same positions as clean ones.

use std::io::{Cursor, Write};

use deepmate_board::Board;
use deepmate_formats::input::Reader;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

const MEN: &str = "kbK5/pp6/1P6/8/8/8/8/R7";
const FEN: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";
const SAMPLES: [&str; 4] = [
    include_str!("../../tests/files/problems.epd"),
    include_str!("../../tests/files/puzzles.csv"),
    include_str!("../../tests/files/games.pgn"),
    include_str!("../../tests/files/problems.inp"),
];

/// Each record as `FEN #stated [id] +plies of solution`, or as `line: cause`.
fn read(bytes: impl Into<Vec<u8>>) -> Vec<String> {
    let reader = match Reader::new(Cursor::new(bytes.into())) {
        Ok(reader) => reader,
        Err(error) => return vec![error.to_string()],
    };
    let describe = |record: deepmate_formats::input::Record| match record
        .puzzle(Board::Standard, None)
    {
        Ok(puzzle) => {
            let mut text = puzzle.game.fen();
            text.extend(puzzle.stated.map(|stated| format!(" #{}", stated.mate)));
            text.extend(record.id.map(|id| format!(" [{id}]")));
            text.extend(Some(puzzle.solution.len()).filter(|&n| n > 0).map(|n| format!(" +{n}")));
            text
        }
        Err(cause) => format!("{}: {cause}", record.line),
    };
    reader.map(|record| record.map_or_else(|error| error.to_string(), describe)).collect()
}

/// In both texts, `@` stands for the whole FEN and `~` for its placement.
#[track_caller]
fn check(input: &str, expected: &[&str]) {
    let fill = |text: &str| text.replace('@', FEN).replace('~', MEN);
    let found = read(fill(input));
    let is_same = |(found, expected): (&String, &&str)| match expected.strip_suffix("...") {
        Some(start) => found.starts_with(start),
        None => *found == fill(expected),
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_same),
        "{input:?} gave {found:#?}"
    );
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

#[test]
fn encodings_line_ends_and_compression_change_nothing() {
    const SKIPPABLE: &[u8] = b"\x50\x2a\x4d\x18\x04\0\0\0skip";
    for sample in SAMPLES {
        let text = sample.replace("Morphy", "Möller");
        let marked = format!("\u{feff}{text}");
        let (head, tail) = text.as_bytes().split_at(50);
        let saved: [Vec<u8>; 11] = [
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.chars().map(|letter| letter as u8).collect(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.trim_end().into(),
            [gzip(head), gzip(tail)].concat(),
            zstd(marked.as_bytes()),
            [SKIPPABLE, &zstd(head), SKIPPABLE, &zstd(tail), SKIPPABLE].concat(),
        ];
        let clean = read(text.as_str());
        assert!(clean.len() >= 3);
        for (index, bytes) in saved.into_iter().enumerate() {
            assert_eq!(read(bytes), clean, "variant {index}");
        }
    }
}

#[test]
fn titles_comments_and_blank_lines_change_nothing() {
    let positions =
        |text: &str| read(text).into_iter().filter(|found| found.contains('/')).collect::<Vec<_>>();
    for sample in SAMPLES {
        for title in
            ["My mates, 12/03/2024", "1. Easy ones", "Beginners' set; vol. 2", "```", "sep=,"]
        {
            let spaced = sample.replace('\n', "\n  \n# a comment\n// another\n");
            assert_eq!(
                positions(&format!("{title}\n\n{spaced}```\n")),
                positions(sample),
                "{title}"
            );
        }
    }
}

#[test]
fn a_damaged_archive_is_an_error_not_a_shorter_file() {
    for packed in [gzip(SAMPLES[0].as_bytes()), zstd(SAMPLES[0].as_bytes())] {
        let found = read(&packed[..packed.len() - 10]);
        assert!(found.last().unwrap().starts_with("cannot read line"), "{found:?}");
    }
    assert!(read(&zstd(SAMPLES[0].as_bytes())[..40])[0].ends_with("it is cut short"));
}

#[test]
fn epd() {
    check("~\n~ w\n~ w - -\n@\n\"@\"\nposition fen @", &["@"; 6]);
    check("~ bm #2;\n~ w - - dm 2\n@ #2\n@; bm #2\n@\tbm\t#2;", &["@ #2"; 5]);
    check("@ c0 \"a; dm 9\"; id \"x; y\"; dm 2;", &["@ #2 [x; y]"]);
    check("@\tid x\tdm 2\n@ dm 2 id x\nx: @ dm 2;", &["@ #2 [x]"; 3]);
    check("~ w - - 97 80\n~ w - - hmvc 97; fmvn 80;\n~;w;-;-;97;80", &["~ w - - 97 80"; 3]);
    check("~\u{a0}w \u{2013} \u{2013} 0 1 id \u{201c}x\u{201d};", &["@ [x]"]);
    check("@ bm Ra6; dm 2;\n@ bm #2; PV: a1a6 b7a6 b6b7;", &["@ #2 +1", "@ #2 +3"]);
    check("@ moves a1a6", &["kbK5/pp6/RP6/8/8/8/8/8 b - - 1 1"]);
    check(
        "https://lichess.org/analysis/~_w_-_-_0_1#0\nlichess.org/editor?fen=~%20w%20-%20-",
        &["@"; 2],
    );
    check(
        "@\nnonsense\n@ h#2\n@ dm two;\n~ x - -\n~ w AHah -\nhttps://lichess.org/analysis/atomic/~_w\n@",
        &[
            "@",
            "2: there is no FEN...",
            "3: the stipulation \"h#2\"...",
            "4: the stipulation \"two\"...",
            "5: the side to move...",
            "6: the castling field \"AHah\" is Chess960...",
            "7: the variant atomic...",
            "@",
        ],
    );
    check(&format!("@\n{}\n@", "x".repeat(1 << 20)), &["@", "2: the line is longer...", "@"]);
}

#[test]
fn tables() {
    for separator in [",", ";", "\t", "|", ", "] {
        let table =
            "Title\nId,Fen ,Mate In\n\"a\",\"@\",2\n,,\nb,~,2.0,\nId,Fen ,Mate In\nc,~ w - -,n/a\n";
        check(&table.replace(',', separator), &["@ #2 [a]", "@ #2 [b]", "@ [c]"]);
    }
    check("#,FEN\n#1,@\n", &["@"]);
    check("Name;Stellung\nx;@\n", &["@ [x]"]);
    check("x,@\ny,@\n", &["@ [x]", "@ [y]"]);
    check("FEN,Solution\n@,1. Ra6 bxa6 2. b7#\n", &["@ +3"]);
    check("FEN,To move\n~,Black\n", &["~ b - - 0 1"]);
    let headless = "x,k1K5/ppb5/1P6/8/8/8/8/R7 b - - 0 1,c7b8 a1a6 b7a6 b6b7,1,2,3,4,mateIn2,https://lichess.org/x";
    check(headless, &["~ w - - 1 2 #2 [x] +3"]);
    check(
        "id,FEN,note\n\"a\nb\",@,\"c\n\nd\"\nopen,@,\"e\nwide,@,f,g\nnone,,h\nlast,@,\"i\"\n",
        &[
            "@ [a\nb]",
            "6: a quote is not closed",
            "7: the row has 4 cells...",
            "8: the FEN is empty",
            "@ [last]",
        ],
    );
    check("id,FEN\n", &[]);
}

#[test]
fn pgn() {
    check("[FEN \"~\"]\n[FEN \"~ w - -\"] *\n[FEN \"@\"]\n\n*", &["@"; 3]);
    check(
        "[Event \"a \"b\" \\\"c\\\"\"][FEN \"@\"]1.Ra6!$1{x\n\n[y] (}bxa6(1...Bc7(1...a5))2.b7#;z\n1-0",
        &["@ [a \"b\" \"c\"] +3"],
    );
    check("1. f3 e5 2. g4", &["rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b KQkq - 0 2"]);
    check(
        "[Variant \"Chess960\"]\n1. e4 *\n[Event \"x\"]\n1. e4 e9 *\n[Event \"y\"]\n1. e4 {open\n[Event \"z\"]\n1. e4 (1. d4\n[FEN \"@\"]",
        &[
            "1: the variant Chess960...",
            "3: Black's move 1: \"e9\" is not a move",
            "5: the comment of line 6 is not closed",
            "7: a variation is not closed",
            "@",
        ],
    );
}

#[test]
fn popeye() {
    check(
        "beg fors ~ stip #2 next pie whi kc8 ra1 pb6 bla ka8 bb8 pa7b7 stip\n#2 end",
        &["@ #2"; 2],
    );
    check(
        "Forsyth kbK5pp7P38R\nStipulation # 2\nNextProblem\nForsyth @\nStipulation #2",
        &["@ #2"; 2],
    );
    check("Begin\nRemark next twin\nForsyth ~\nOption HalfDuplex\nStip #2", &["~ b - - 0 1 #2"]);
    let castles = "BeginProblem Forsyth r3k2r/8/8/Pp6/8/8/8/R3K2R Stip #1 Option NoCastling a1 e8 EnPassant b7b6b5";
    check(castles, &["r3k2r/8/8/Pp6/8/8/8/R3K2R w K b6 0 1 #1"]);
    check(
        "BeginProblem Forsyth ~ Stip #2\nTwin Move a1 b1\nTwin Continued Add black Sh1 Stip #3\nTwin Rotate 90",
        &[
            "@ #2 [a)]",
            "kbK5/pp6/1P6/8/8/8/8/1R6 w - - 0 1 #2 [b)]",
            "kbK5/pp6/1P6/8/8/8/8/1R5n w - - 0 1 #3 [c)]",
            "4: Rotate is not supported...",
        ],
    );
    for (clause, cause) in [
        ("Stipulation h#2", "1: the stipulation \"h#2\"..."),
        ("Stipulation =2", "1: the stipulation \"=2\"..."),
        ("Condition Circe", "1: the fairy condition Circe..."),
        ("Pieces white Gh1", "1: the fairy piece G..."),
        ("Pieces white Nh1", "1: N is Popeye's nightrider..."),
        ("Pieces neutral Sh1", "1: \"neutral\" is a fairy piece..."),
        ("Option Duplex", "1: the option Duplex..."),
    ] {
        check(
            &format!("BeginProblem Forsyth ~ {clause}\nNextProblem Forsyth ~ Stip #2"),
            &[cause, "@ #2"],
        );
    }
}

#[test]
fn other_files_are_refused_by_name() {
    check("", &["the input is empty"]);
    check("Dear Sir,\n", &["there is no position..."]);
    check("{\"fen\": \"@\"}", &["line 1: this is JSON..."]);
    check("PK\u{3}\u{4}", &["cannot read line 1: this is a zip archive..."]);
    assert!(Reader::new(std::io::repeat(b'x')).is_err());
    assert!(Reader::new(std::io::repeat(b'\n')).is_err());
}
