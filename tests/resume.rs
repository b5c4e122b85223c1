//! `--resume` under other flags gives what a fresh run gives.

mod solve_support;

use std::{fs, io::Cursor};

use deepmate::{Format, results::Piece};
use solve_support::*;

const FORMATS: [(&str, Format); 4] =
    [("jsonl", Format::Json), ("epd", Format::Epd), ("csv", Format::Csv), ("pgn", Format::Pgn)];
const FIELDS: [&str; 7] = ["fen", "verdict", "mate", "stip", "stated", "audit", "soundness"];
/// Morphy's; a mate that a draw spoils; a lone king that is mated in 2; two keys; bad input.
const POSITIONS: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1
k7/8/8/8/2R2P2/3K4/7R/8 w - - 98 90
1k6/8/2K5/8/8/8/8/7R b - - 0 1
7k/8/8/8/8/8/1R6/R6K w - - 0 1
8/8/8/8/8/8/8/K7 w - - 0 1
";

/// What each result of a file says.
fn findings(path: &str, format: Format) -> Vec<String> {
    let bytes = fs::read(path).unwrap();
    let header = if format == Format::Csv {
        bytes.iter().position(|&it| it == b'\n').unwrap() + 1
    } else {
        0
    };
    let mut file = Cursor::new(&bytes[header..]);
    let next = || match Piece::read(format, &mut file).unwrap() {
        Piece::Whole(it, _) => {
            Some(format!("{:?} {}", FIELDS.map(|name| it.get(name)), it.count()))
        }
        _ => None,
    };
    std::iter::from_fn(next).collect()
}

/// Each set of flags follows each other one.
fn check(input: &str, sets: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    fs::write(path("input"), input).unwrap();
    for (extension, format) in FORMATS {
        let output = path(&format!("out.{extension}"));
        let run = |flags: &str, mode| {
            let fixed = [&path("input"), "-o", &output, mode, "--threads=1", "--hash=16"];
            let run = solve(&[&fixed[..], &flags.split_whitespace().collect::<Vec<_>>()].concat());
            (run.status, findings(&output, format), run.stderr)
        };
        let fresh =
            |flags: &&str| (run(flags, "--overwrite"), fs::read_to_string(&output).unwrap());
        let fresh: Vec<_> = sets.iter().map(fresh).collect();
        for (flags, ((status, wanted, _), _)) in sets.iter().zip(&fresh) {
            for (earlier, (_, file)) in sets.iter().zip(&fresh) {
                fs::write(&output, file).unwrap();
                let (got_status, got, said) = run(flags, "--resume");
                assert_eq!(
                    (got_status, &got),
                    (*status, wanted),
                    "{extension}: {earlier}, then {flags}: {said}"
                );
                assert!(
                    flags != earlier || fs::read_to_string(&output).unwrap() == *file,
                    "{flags}"
                );
                let (before, all) = (format!("({} from before)", got.len()), got.len() > 1);
                assert!(flags != earlier || !all || said.contains(&before), "{flags}: {said}");
            }
        }
    }
}

#[test]
fn the_limit_the_rules_and_the_test_are_compared() {
    let sets = [
        "--mate 1",
        "--mate 2",
        "--mate 3",
        "--mate 3 --rules game",
        "--mate 2 --rules game",
        "--mate 3 --strict",
        "--mate 2 --all-keys",
        "--mate 3 --all-keys",
        "--mate 2 --all-keys --intended 2",
    ];
    check(POSITIONS, &sets);
}

#[test]
fn stipulations_and_first_moves_are_compared() {
    let sets = [
        "--stip h#1",
        "--stip h#1 --intended 2",
        "--stip h#2",
        "--stip =1",
        "--stip #1",
        "--stip #2",
        "--mate 2 --first Kb8",
    ];
    check("k7/8/1K6/8/8/8/6R1/7R b - - 0 1\n", &sets);
    check(MORPHY, &["", "--first Ra6", "--first Ra5 --mate 2", "--solution Ra6", "--solution Ra5"]);
}

#[test]
fn the_way_that_moves_are_read_is_compared() {
    check(
        &format!("[FEN \"{MORPHY}\"]\n\n1. Ra6 *\n"),
        &["--pgn-moves history", "--pgn-moves solution"],
    );
    check("FEN,Solution\nk7/8/2K5/8/8/8/8/1R6 w - - 0 1,Rc7\n", &["", "--language fr"]);
}

#[test]
fn results_of_the_last_release_are_solved_again_only_where_the_flags_could_matter() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("input");
    fs::write(&input, POSITIONS).unwrap();
    for (extension, format) in FORMATS {
        let output = folder.path().join(format!("out.{extension}"));
        let [input, output] = [&input, &output].map(|path| path.to_str().unwrap());
        let resume = |sample: &str, flags: &[&str]| {
            let files = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files");
            fs::copy(format!("{files}/results-v1-{sample}.{extension}"), output).unwrap();
            let said = solve(&[&[input, "-o", output, "--resume"], flags].concat()).stderr;
            let resumed = findings(output, format);
            solve(&[&[input, "-o", output, "--overwrite"], flags].concat());
            assert_eq!(resumed, findings(output, format), "{extension}: {sample}, then {flags:?}");
            said
        };
        assert_has(&resume("mate-1", &["--mate", "1"]), "(4 from before)");
        assert_has(&resume("mate-1", &["--mate", "5"]), "3 mate, 1 mated");
        assert_has(&resume("mate-2", &["--mate", "2", "--rules", "game"]), "1 no-mate");
        assert_has(&resume("mate-2", &["--mate", "2", "--strict"]), "cooked");
    }
}

#[test]
fn what_a_result_lacks_is_added() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let file = format!("Id,FEN,Solution\nMöller,{MORPHY},Ra6\nb,{MORPHY},Ta6\n");
    fs::write(path("input"), encoding_rs::WINDOWS_1252.encode(&file).0).unwrap();
    let resume = |flags: &[&str]| {
        let run = solve(&[&[&path("input"), "-o", &path("out.jsonl"), "--resume"], flags].concat());
        Run { stdout: fs::read_to_string(path("out.jsonl")).unwrap(), ..run }
    };
    assert_eq!(resume(&[]).objects()[1]["verdict"], "error");
    assert_eq!(resume(&["--language=de"]).objects()[1]["audit"], "sound");
    assert_has(&resume(&[]).stderr, "which is bad");
    assert_eq!(resume(&["--language=de", "--encoding=latin1"]).objects()[0]["id"], "Möller");
    assert_eq!(resume(&["--language=de", "--proof", &path("proofs")]).status, 0);
    assert_eq!(fs::read_dir(path("proofs")).unwrap().count(), 2);
}

#[test]
fn a_mate_that_still_holds_is_not_given_up_for_less() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.jsonl");
    let run = |flags: &[&str]| {
        let fixed =
            ["KrN/Pnn/PPk w - -", "--board=3x3", "--resume", "-o", output.to_str().unwrap()];
        let run = solve(&[&fixed, flags].concat());
        Run { stdout: fs::read_to_string(&output).unwrap(), ..run }
    };
    run(&[]);
    let short = run(&["--all-keys", "--nodes=1", "--threads=1"]);
    assert_has(&short.stderr, "still those of earlier flags");
    assert_eq!((short.status, short.object()["mate"].as_u64()), (1, Some(16)));
}
