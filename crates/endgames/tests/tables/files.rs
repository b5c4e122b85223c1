use std::{
    fs,
    ops::ControlFlow,
    path::Path,
    time::{Duration, SystemTime},
};

use deepmate_board::{Board, Position};
use deepmate_endgames::{Tables, Value};
use tempfile::tempdir;

use crate::{ROOK, build, material, probe, successors::check_successors};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/format-1");

fn open(folder: impl AsRef<Path>) -> Tables {
    Tables::new(Some(folder.as_ref().into()))
}

fn sample_rook() -> Vec<u8> {
    fs::read(Path::new(SAMPLES).join("KRvK.dtm")).unwrap()
}

#[test]
fn files_of_format_1_give_right_values() {
    let (samples, fresh) = (open(SAMPLES), Tables::new(None));
    assert_eq!(probe(&samples, ROOK), Some(Value::Win(16)));
    assert_eq!(probe(&samples, "k7/2KN4/8/3N4/8/8/8/8 b - - 0 1"), Some(Value::Draw));
    assert_eq!(probe(&samples, "k7/2K5/1NN5/8/8/8/8/8 b - - 0 1"), Some(Value::Loss(0)));
    build(&fresh, "KPvK");
    let (mut random, mut compared) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..3000 {
        let position = Position::random(Board::Standard, 1, &mut |n| random.usize(..n));
        if let Some(value) = samples.probe(&position) {
            assert_eq!(fresh.probe(&position), Some(value), "{position:?}");
            compared += 1;
        }
    }
    assert!(compared > 1000);
    assert_eq!(samples.missing(material("KPvK")), ["KQvK", "KBvK", "KNvK"].map(material));
    assert!(samples.take_notes().is_empty());
}

#[test]
fn only_a_build_writes_and_another_store_finds_its_files() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("a/b");
    let (reader, rook) = (open(&folder), material("KRvK"));
    assert_eq!((probe(&reader, ROOK), reader.missing(rook)), (None, vec![rook]));
    assert_eq!(fs::read_dir(&parent).unwrap().count(), 0);

    build(&open(&folder), "KRvK");
    assert_eq!(probe(&reader, ROOK), None, "a probe remembers the miss");
    assert_eq!(reader.missing(rook), []);
    assert_eq!(probe(&reader, ROOK), Some(Value::Win(16)));
}

#[test]
fn no_change_to_a_file_is_believed() {
    let (folder, intact, rook) = (tempdir().unwrap(), sample_rook(), material("KRvK"));
    let mut random = fastrand::Rng::with_seed(4);
    let places = (0..120).chain((0..40).map(|_| random.usize(..intact.len())));
    let changed = places.flat_map(|at| {
        let mut flipped = intact.clone();
        flipped[at] ^= 1 << (at % 8);
        [flipped, intact[..at].to_vec()]
    });
    for bytes in changed.chain([[&intact[..], b"more"].concat()]) {
        fs::write(folder.path().join("KRvK.dtm"), bytes).unwrap();
        let tables = open(&folder);
        assert!(check_successors(&tables, rook).is_none());
        assert_eq!((probe(&tables, ROOK), tables.missing(rook)), (None, vec![rook]));
        assert_eq!(tables.take_notes().len(), 1);
        build(&tables, "KRvK");
        assert_eq!(probe(&tables, ROOK), Some(Value::Win(16)));
        assert_eq!(probe(&open(&folder), ROOK), Some(Value::Win(16)));
        assert!(tables.take_notes().is_empty());
    }
}

#[test]
fn a_file_under_another_tables_name_is_not_believed() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("KQvK.dtm"), sample_rook()).unwrap();
    assert_eq!(open(&folder).missing(material("KQvK")), [material("KQvK")]);
}

#[test]
fn a_sub_table_that_is_cut_while_open_is_built_again() {
    let (folder, pawn) = (tempdir().unwrap(), material("KPvK"));
    fs::write(folder.path().join("KRvK.dtm"), sample_rook()).unwrap();
    let tables = open(&folder);
    assert_eq!(tables.missing(material("KRvK")), []);
    fs::write(folder.path().join("KRvK.dtm"), "").unwrap();
    build(&tables, "KPvK");
    assert_eq!(tables.take_notes().len(), 1);
    assert_eq!(check_successors(&open(&folder), pawn).unwrap().longest, 28);
}

#[test]
fn a_folder_that_takes_no_file_means_memory_and_one_note() {
    // Permissions would not stop root.
    let file = tempfile::NamedTempFile::new().unwrap();
    let tables = open(file.path().join("tables"));
    build(&tables, "KPvK");
    assert_eq!(probe(&tables, ROOK), Some(Value::Win(16)));
    let notes = tables.take_notes();
    assert!(matches!(&notes[..], [note] if note.contains("cannot save")), "{notes:?}");
    build(&tables, "KNNvK");
    assert!(tables.has_failed_to_save() && tables.take_notes().is_empty());
}

#[test]
fn a_build_that_is_stopped_while_it_writes_leaves_nothing() {
    let folder = tempdir().unwrap();
    let files = || fs::read_dir(&folder).unwrap().count();
    let stop_at_a_file =
        |_| if files() > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    assert!(open(&folder).build(material("KRvK"), 1, &stop_at_a_file).is_err());
    assert_eq!(files(), 0);
}

#[test]
fn a_build_clears_away_only_what_a_killed_process_left() {
    let folder = tempdir().unwrap();
    let yesterday = SystemTime::now() - Duration::from_secs(86_400);
    let [killed, running, other] =
        [".deepmate-table-a", ".deepmate-table-b", "notes"].map(|name| folder.path().join(name));
    for (path, time) in [(&killed, yesterday), (&running, SystemTime::now()), (&other, yesterday)] {
        fs::File::create(path).unwrap().set_modified(time).unwrap();
    }
    build(&open(&folder), "KRvK");
    assert_eq!([killed, running, other].map(|path| path.exists()), [false, true, true]);
}
