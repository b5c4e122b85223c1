//! Files as people save them give the same positions as clean ones.

mod support;

use std::io::{Cursor, Write};

use deepmate_board::Board;
use deepmate_formats::read::{MAY_BE_SOLUTION, PgnMoves, Reader};
use support::*;

const SAMPLES: [&str; 4] = [
    include_str!("../../../tests/files/problems.epd"),
    include_str!("../../../tests/files/puzzles.csv"),
    include_str!("../../../tests/files/games.pgn"),
    include_str!("../../../tests/files/problems.inp"),
];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

/// As `zstd --long=28` packs a pipe.
fn zstd_long(bytes: &[u8]) -> Vec<u8> {
    let mut packer = zstd::Encoder::new(Vec::new(), 1).unwrap();
    packer.window_log(28).unwrap();
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// The warnings of the first record.
fn warnings(input: &str, role: Option<PgnMoves>) -> Vec<String> {
    let record = reader(input.replace('@', FEN)).unwrap().next().unwrap();
    record.unwrap().puzzle(Board::Standard, role).unwrap().source.warnings
}

#[test]
fn encodings_line_ends_and_compression_change_nothing() {
    const SKIPPABLE: &[u8] = b"\x50\x2a\x4d\x18\x04\0\0\0skip";
    for sample in SAMPLES {
        let text = sample.replace("Morphy", "Möller");
        let marked = format!("\u{feff}{text}");
        let (head, tail) = text.as_bytes().split_at(50);
        let saved: [Vec<u8>; 10] = [
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.trim_end().into(),
            [gzip(head), gzip(tail)].concat(),
            zstd_long(text.as_bytes()),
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
fn files_that_were_joined_may_each_have_a_mark() {
    let ids = |text: String| read(text).into_iter().filter(|found| found.contains('/')).count();
    for sample in SAMPLES {
        assert_eq!(ids(format!("\u{feff}{sample}").repeat(2)), 2 * ids(sample.into()));
    }
}

#[test]
fn another_encoding_is_named_and_never_guessed() {
    let file = [FEN.as_bytes(), b" id \"Dvo\xf8\xe1k\";\n"].concat().repeat(2);
    let read_as = |label: &str, file: &[u8]| {
        let mut reader =
            Reader::new(Cursor::new(file.to_vec()), label.parse().unwrap(), false).unwrap();
        let id = reader.by_ref().last().unwrap().unwrap().id.unwrap();
        (id, reader.take_warnings().iter().filter(|it| it.1.contains("--encoding")).count())
    };
    assert_eq!(read_as("cp1250", &file), ("Dvořák".into(), 0));
    assert_eq!(read_as("latin-1", &file), ("Dvoøák".into(), 0));
    assert_eq!(read_as("utf-8", &file), ("Dvo\u{fffd}\u{fffd}k".into(), 1));
    let text = format!("{FEN} id \"Dvořák\";\n");
    assert_eq!(read_as("cp1250", format!("\u{feff}{text}").as_bytes()), ("Dvořák".into(), 0));
    let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_as("utf-16le", &wide), ("Dvořák".into(), 0));
    assert!(read(wide)[0].contains("--encoding utf-16le"));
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
    let junk = read([gzip(SAMPLES[0].as_bytes()), b"\0\0junk, and more junk".into()].concat());
    assert!(junk.len() == 6 && junk[5].starts_with("cannot read line 6"), "{junk:?}");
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
        "@\nnonsense\n@ h#2\n@ dm two;\n~ x - -\n1k6/8/8/8/8/8/8/R5KR w AH -\nhttps://lichess.org/analysis/atomic/~_w\n@",
        &[
            "@",
            "2: there is no FEN...",
            "@",
            "4: the stipulation \"two\"...",
            "5: the side to move...",
            "6: the castling field \"AH\" is Chess960...",
            "7: the variant atomic...",
            "@",
        ],
    );
    check(&format!("@\n{}\n@", "x".repeat(1 << 20)), &["@", "2: the line is longer...", "@"]);
}

#[test]
fn epd_strings_may_escape_their_quotes_or_not() {
    check("@ c0 \"see,k7/8/2K5/8/8/8/8/1R6 w - -,too\";", &["@"]);
    check(r#"@ id "the \"gem\"; or \\";"#, &[r#"@ [the "gem"; or \]"#]);
    check(r#"@ id "the "gem" of 1856"; dm 2;"#, &[r#"@ #2 [the "gem" of 1856]"#]);
    check(r#"@ id "C:\mates\"; c0 "x"; dm 2;"#, &[r"@ #2 [C:\mates\]"]);
    check(r#"@ id "x" dm 2"#, &["@ #2 [x]"]);
}

#[test]
fn stipulations_are_read_in_any_spelling() {
    for text in [
        "2#",
        "‡2",
        "2‡",
        "≠2",
        "# 2",
        "#2*",
        "#2vv",
        "M2",
        "+M2",
        "Mate in two",
        "mate in 2 moves",
        "White mates in 2.",
        "White to play and mate in two",
        "Matt in 2 Zügen",
        "mat en 2",
        "two-mover",
    ] {
        check(&format!("FEN,Stipulation\n@,{text}\n"), &["@ #2"]);
        check(&format!("x|@|{text}\n"), &["@ #2 [x]"]);
    }
    check("FEN;Mate\n@;2.00\n@;2,0\n@;2E+00\n@;2.5", &["@ #2", "@ #2", "@ #2", "5: the stip..."]);
    check("@ dm 0;\n@ bm #0;", &["@"; 2]);
    check("@ Mate in 2\n@ 2#\n@ ‡2", &["@ #2"; 3]);
}

#[test]
fn shredder_letters_are_castling_rights_where_the_men_are_at_home() {
    let men = "r3k2r/8/8/8/8/8/8/R3K2R";
    check(&format!("{men} w HAah -"), &[&format!("{men} w KQkq - 0 1")]);
    check(&format!("{men} w Ah -"), &[&format!("{men} w Qk - 0 1")]);
    check("4k3/8/8/8/8/8/8/R4K1R w HA -", &["1: the castling field \"HA\" is Chess960..."]);
}

#[test]
fn a_position_may_have_its_title_above_and_its_solution_below() {
    const LINE: &str = "1. Ra6 bxa6 2. b7#";
    for block in [
        "T\n@\n$\n",
        "T\n@\n$\n\n",
        "T\n@\n\n$\n\n",
        "T\nFEN: @\nSolution: $\n----\n",
        "T\n@\n[ Ra6 bxa6 b7# ]\n",
        "T\n@\n1. Ra6\nbxa6 2. b7#\n",
        "T\n@\n$\nA gem.\n\n",
    ] {
        let block = block.replace('$', LINE);
        check(
            &(block.replace('T', "One") + &block.replace('T', "Two")),
            &["@ [One] +3", "@ [Two] +3"],
        );
    }
    check(&format!("@\n{LINE}\n@\n@\nRa6"), &["@ +3", "@", "@ +1"]);
    check(&format!("@\nMate in 2\n{LINE}\n"), &["@ #2 +3"]);
    check("One\n@\nTwo\n@\n", &["@ [One]", "@ [Two]"]);
    check(&format!("@ {LINE}\n~ w - - {LINE}\n@; Ra6 bxa6 b7#\n@\t{LINE}"), &["@ +3"; 4]);
    check(&format!("@ #2 {LINE}"), &["@ #2 +3"]);
    check(
        &format!("One\n@\n{LINE}\nTwo\n8/8/8 w - -\n{LINE}"),
        &["@ [One] +3", "5: there is no FEN..."],
    );
    check("@\n1. Xq9 bxa6 2. b7#", &["1: half-move 1 of the solution..."]);
    check(
        &format!("@\n{}@", "prose\n".repeat(900)),
        &["@", "2: there is no FEN from here to line 901", "@"],
    );
}

#[test]
fn solutions_are_found_in_columns_of_any_name_or_none() {
    for table in [
        "x|@|first|1.Ra6 bxa6 2.b7#",
        "x,@,Ra6,a1a6 b7a6 b6b7,1500",
        "x,@,Ra6,bxa6,b7#",
        "Id,FEN,\nx,@,Ra6 bxa6 b7#",
        "Id,FEN,Key,Solution (SAN)\nx,@,Ra6,Ra6 bxa6 b7#",
        "Name;Stellung;Lösung\nx;@;1.Ra6 b:a6 2.b7#",
    ] {
        check(table, &["@ [x] +3"]);
    }
    check("x,@\ny,@,Ra6 bxa6 b7#", &["@ [x]", "@ [y] +3"]);
    check("x,@,easy\ny,@,hard,Ra6 bxa6 b7#", &["@ [x]", "@ [y] +3"]);
    check("x,k1K5/ppb5/1P6/8/8/8/8/R7 b - - 0 1,c7b8 a1a6 b7a6 b6b7", &["~ w - - 1 2 [x] +3"]);
    check("x,@,a1,Morphy's gem\ny,@,1500,", &["@ [x]", "@ [y]"]);
    check("FEN,Solution\n@,n/a\n", &["@"]);
    check("FEN,Answer\n@,1.Xq9\n", &["2: half-move 1 of the solution..."]);
    check("FEN,Moves\n@,a1a6 b7a6 b6b7\n", &["@ +3"]);
    assert!(warnings("FEN,Moves\n@,a1a2 b8c7 a2a1\n", None)[0].contains("odd number of Moves"));
    let opening = "FEN,Opening\n@,1. e4 e5\n";
    check(opening, &["@"]);
    assert!(warnings(opening, None)[0].contains("\"Opening\" were not read"));
}

#[test]
fn no_row_vanishes() {
    let ids = ["%50", "//x", "# 4", "#a", "```"];
    let expected = ids.map(|id| format!("@ [{id}]"));
    let expected = expected.each_ref().map(String::as_str);
    for separator in [",", ";", "\t", "|"] {
        let rows = ids.map(|id| format!("{id}{separator}@\n")).concat();
        check(&format!("Id{separator}FEN\n{rows}"), &expected);
        check(&rows, &expected);
    }
    check("Id,FEN\n%a,8/8/8 w\nb,@", &["2: the FEN has 3 ranks...", "@ [b]"]);
    check("a,8/8 w\nb,@", &["1: the FEN has 2 ranks...", "@ [b]"]);
    check("\"Puzzle\nId\",FEN,\"Mate\nin\"\n\"a\n# b\",@,2\n", &["@ #2 [a\n# b]"]);
    check("Id,FEN,Note,Twin\na,@,\"two\nlines\",@\nb,@,\"see\n@\nabove\",\n", &["@ [a]", "@ [b]"]);
    check("\"a\nb\",@,\"c\nd\"\ne,@,f", &["@ [a\nb]", "@ [e]"]);
    check("Id,FEN,Note\na,@,\"open\n\"b\",\"@\",c\n", &["2: a quote is not closed", "@ [b]"]);
    check("Id,FEN\n<b>a</b>,@\n", &["@ [<b>a</b>]"]);
    check("Note,FEN\n\"a\nStipulation #2\n1. e4 e5\n<p>\nb\",@\nc,@", &["@"; 2]);
    let twin = "FEN,Note\n@,\"compare\n@, its twin\nabove\"\n@,x\n";
    check(twin, &["@"; 2]);
    assert!(warnings(twin, None)[0].contains("looks like a row"));
    check("| Id | FEN |\n|---|:-:|\n| a | @ |\n", &["@ [a]"]);
}

#[test]
fn a_skipped_comment_that_holds_a_fen_gets_a_warning() {
    for file in
        ["# note\n# @\n@\n//@\n", "FEN,Id\n#@,a\n@,b\n% @,c", "\n% @\n[FEN \"@\"]\n;[FEN \"@\"]"]
    {
        let mut reader = reader(file.replace('@', FEN)).unwrap();
        assert_eq!(reader.by_ref().count(), 1, "{file}");
        let lines: Vec<_> = reader.take_warnings().iter().map(|(line, _)| *line).collect();
        assert_eq!(lines, [2, 4], "{file}");
    }
    check("# @\n", &["there is no position but in comments, as on line 1"]);
}

#[test]
fn json_lines() {
    check(
        "{\"id\": 7, \"fen\": \"@\", \"solution\": [\"a1a6\", \"b7a6\", \"b6b7\"]}\n{\"fen\":\n{}\n{\"FEN\":\"@\",\"mateIn\":2}",
        &[
            "@ [7] +3",
            "2: the line is not a JSON object...",
            "3: the object has no \"fen\"",
            "@ #2",
        ],
    );
    check("{\"fen\": \"@\", \"a\": NaN}\n{\"fen\": \"@\"}", &["1: the line is not a JSON...", "@"]);
    check("[\n{\"fen\": \"@\"},\n{\"fen\": \"@\"}\n]", &["@"; 2]);
}

#[test]
fn pgn_puzzles() {
    check(
        "[Event \"x\"]\n[FEN \"@\"]\n[Variant \"Chess\"]\n[Variant \"Chess\"]\n[FEN \"@\"]\n1.Ra6 bxa6 2.b7#",
        &["@ [x] +3"],
    );
    check("[FEN \"@\"]\n[FEN \"@\"]\n", &["@"; 2]);
    check(&"[FEN \"@\"] 1.Ra1-a6 ! N b7*a6 2.b6-b7 #1-0\n".repeat(2), &["@ +3"; 2]);
    check(
        "[FEN \"8/5P1k/5K2/8/8/8/8/8 w - -\"] 1.f8(R) Kh6 2.Rh8#*",
        &["8/5P1k/5K2/8/8/8/8/8 w - - 0 1 +3"],
    );
    let before = "[FEN \"k1K5/ppb5/1P6/8/8/8/8/R7 b - - 0 1\"]";
    check(&format!("{before} 1...Bb8 2.Ra6 bxa6 3.b7#"), &["~ w - - 1 2 +3"]);
    check(
        &format!("{before}[Stipulation \"#2\"][Result \"1-0\"] 1...Bb8 2.Ra6"),
        &["~ w - - 1 2 #2 +1"],
    );
    check(
        &format!("{before}[Stipulation \"#-2\"] 1...Bb8 2.Ra6 bxa6 3.b7#"),
        &["k1K5/ppb5/1P6/8/8/8/8/R7 b - - 0 1 #2 +4"],
    );

    let key = "[FEN \"@\"] 1.Ra6 *";
    assert_eq!(warnings(key, None), [MAY_BE_SOLUTION]);
    for (game, role) in
        [(key, Some(PgnMoves::History)), (key, Some(PgnMoves::Solution)), ("1. e4 *", None)]
    {
        assert!(warnings(game, role).is_empty());
    }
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
fn other_files_are_refused_by_name() {
    check("", &["the input is empty"]);
    check("Dear Sir,\n", &["there is no position..."]);
    check("[{\"fen\": \"@\"}]", &["line 1: this is JSON..."]);
    check("{\n  \"problems\": [\n    {\"fen\": \"@\"}", &["line 2: this is JSON..."]);
    for (file, kind) in [
        ("<?xml version=\"1.0\"?>\n<fen>@</fen>", "HTML or XML"),
        ("<td> @ </td>", "HTML or XML"),
        ("{\\rtf1\\ansi\n@\\par", "an RTF document"),
        ("rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1", "xiangqi"),
        ("lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1", "shogi"),
        ("CREATE TABLE mates (\n", "SQL"),
        ("SQLite format 3\0@", "an SQLite database"),
        ("a.epd\0\0\0ustar\0\0@", "a tar archive"),
        ("deepmate-proof 1\nfen @", "a proof"),
    ] {
        check(file, &[&format!("line 1: this is {kind}...")]);
    }
    check("%PDF-1.7", &["cannot read line 1: this is a PDF file..."]);
    assert!(read(gzip(b"PK\x03\x04"))[0].contains("a zip archive"));
    check("PK\u{3}\u{4}", &["cannot read line 1: this is a zip archive..."]);
    assert!(Reader::new(std::io::repeat(b'x'), Default::default(), false).is_err());
    assert!(Reader::new(std::io::repeat(b'\n'), Default::default(), false).is_err());
}
