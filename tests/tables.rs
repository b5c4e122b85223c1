//! `deepmate tables`, run as a user would.

mod solve_support;

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

use solve_support::Run;
use tempfile::tempdir;

/// A command whose user has `home` as the home folder.
fn command(home: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_deepmate"));
    command.arg("tables").args(args).current_dir(home).env("HOME", home);
    command.env_remove("XDG_CACHE_HOME").env_remove("DEEPMATE_TABLES");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn start(home: &Path, args: &[&str]) -> Child {
    command(home, &[args, &["--tables", "t"]].concat()).spawn().unwrap()
}

fn succeed(home: &Path, args: &[&str]) -> Run {
    let run = Run::of(start(home, args));
    assert_eq!(run.status, 0, "{}", run.stderr);
    run
}

fn names(folder: &Path) -> Vec<String> {
    let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().flatten().map(name).collect();
    names.sort();
    names
}

#[test]
fn builds_lists_and_removes() {
    let home = tempdir().unwrap();
    let (home, folder) = (home.path(), home.path().join("t"));
    assert!(succeed(home, &["list"]).stdout.starts_with("0 tables"));
    assert!(!folder.exists());

    let built = succeed(home, &["build", "k-kp", "KRK", "--threads", "2"]);
    assert!(built.stderr.starts_with("Building 5 tables in t: about"), "{}", built.stderr);
    assert!(built.stderr.contains("of memory"));
    assert_eq!(names(&folder), ["KBvK.dtm", "KNvK.dtm", "KPvK.dtm", "KQvK.dtm", "KRvK.dtm"]);
    assert!(succeed(home, &["build", "KPvK"]).stdout.starts_with("Nothing to build"));

    fs::write(folder.join("KQvK.txt"), "mine").unwrap();
    fs::write(folder.join("kvkq.dtm"), "mine").unwrap();
    succeed(home, &["remove", "KvKQ", "kqk", "KNvK"]);
    assert_eq!(names(&folder), ["KBvK.dtm", "KPvK.dtm", "KQvK.txt", "KRvK.dtm", "kvkq.dtm"]);
    let listed = succeed(home, &["list"]).stdout;
    let lines: Vec<_> = listed.lines().collect();
    assert!(lines[2].starts_with("KPvK") && lines[2].ends_with("lacks 2 sub-tables"), "{listed}");
    assert!(lines[3].starts_with("3 tables"), "{listed}");
}

#[test]
fn builds_damaged_files_again() {
    let home = tempdir().unwrap();
    let home = home.path();
    succeed(home, &["build", "KQvK", "KRvK"]);
    let [queen, rook] = ["t/KQvK.dtm", "t/KRvK.dtm"].map(|name| home.join(name));
    let intact = [&queen, &rook].map(|path| fs::read(path).unwrap());
    fs::write(&queen, &intact[0][..1000]).unwrap();
    let mut changed = intact[1].clone();
    changed[1000] ^= 1;
    fs::write(&rook, changed).unwrap();
    assert!(succeed(home, &["list"]).stdout.lines().next().unwrap().ends_with("is damaged"));

    let rebuilt = succeed(home, &["build", "KQvK", "KRvK"]);
    assert_eq!(rebuilt.stderr.matches("is damaged").count(), 2, "{}", rebuilt.stderr);
    assert_eq!([&queen, &rook].map(|path| fs::read(path).unwrap()), intact);
}

#[test]
fn processes_share_a_folder() {
    let home = tempdir().unwrap();
    for child in [(); 3].map(|()| start(home.path(), &["build", "KPvK"])) {
        let run = Run::of(child);
        assert_eq!((run.status, run.stderr.contains("damaged")), (0, false), "{}", run.stderr);
    }
    assert_eq!(names(&home.path().join("t")).len(), 5);
    assert!(succeed(home.path(), &["build", "KPvK"]).stdout.starts_with("Nothing to build"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_folder_comes_from_the_flag_the_environment_or_the_users_cache() {
    let home = tempdir().unwrap();
    let home = home.path();
    let build = |variable: Option<&str>, args: &[&str]| {
        let mut command = command(home, &[&["build"], args].concat());
        command.envs(variable.map(|folder| ("DEEPMATE_TABLES", folder)));
        assert_eq!(Run::of(command.spawn().unwrap()).status, 0);
    };
    build(None, &["KQvK"]);
    build(Some("variable"), &["KRvK"]);
    build(Some("variable"), &["KBvK", "--tables", "flag"]);
    assert_eq!(names(&home.join(".cache/deepmate/tables")), ["KQvK.dtm"]);
    assert_eq!(names(&home.join("variable")), ["KRvK.dtm"]);
    assert_eq!(names(&home.join("flag")), ["KBvK.dtm"]);
}

#[test]
fn bad_input_is_named() {
    let home = tempdir().unwrap();
    fs::write(home.path().join("file"), "").unwrap();
    for (args, cause) in [
        ("build KRPPvKR", "6 men"),
        ("build KXvK", "'X' is no man"),
        ("build RvK", "one king"),
        ("build", "<MATERIAL>"),
        ("build KRvK --threads 0", "--threads"),
        ("build KRvK --tables none", "needs a folder"),
        ("list --tables file", "file is not a folder"),
        ("build KRvK --tables file/below", "cannot write to file/below"),
        ("remove KRvK --tables t", "t has no table KRvK"),
        ("remove ../file", "'.' is no man"),
    ] {
        let args: Vec<_> = args.split(' ').collect();
        let run = Run::of(command(home.path(), &args).spawn().unwrap());
        assert_eq!((run.status, run.stderr.contains(cause)), (2, true), "{args:?}: {}", run.stderr);
    }
    assert_eq!(names(home.path()), ["file"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_only_finished_tables() {
    let home = tempdir().unwrap();
    let mut child = start(home.path(), &["build", "KPPvKP", "--threads", "1"]);
    let mut first = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first).unwrap();
    assert!(first.contains("built in"), "{first}");
    let kill = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(Run::of(child).status, 130);

    let files = names(&home.path().join("t"));
    let listed = succeed(home.path(), &["list"]).stdout;
    assert!(!files.is_empty() && !listed.contains("damaged"), "{listed}");
    assert_eq!(listed.lines().count(), files.len() + 1, "{files:?}");
}
