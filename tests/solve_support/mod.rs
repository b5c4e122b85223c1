//! Running `deepmate solve` as a user would.
#![allow(dead_code)] // Each test file uses its own part.

use std::{
    io::Write,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;

pub const MORPHY: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";
/// A position that no search settles.
pub const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(child: Child) -> Run {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().expect("no signal ends it"), stdout, stderr }
    }

    pub fn objects(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn object(&self) -> Value {
        let [object] =
            self.objects().try_into().unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr));
        object
    }

    /// Those that a warning says have no effect.
    pub fn unused_flags(&self) -> Vec<&str> {
        let warnings = self.stderr.lines().filter_map(|line| line.strip_prefix("warning: "));
        warnings.filter_map(|text| Some(text.split_once(" has no effect")?.0)).collect()
    }

    /// One field of each object.
    pub fn column(&self, name: &str) -> Value {
        self.objects().iter().map(|object| object[name].clone()).collect()
    }
}

pub fn deepmate(args: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_deepmate"));
    command.env("DEEPMATE_TABLES", "none");
    command.args(args).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

pub fn start(args: &[&str]) -> Child {
    deepmate(&[&["solve"], args].concat())
}

pub fn solve(args: &[&str]) -> Run {
    Run::of(start(args))
}

pub fn solve_stdin(input: impl Into<Vec<u8>>, args: &[&str]) -> Run {
    let mut child = start(&[&["-"], args].concat());
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
    std::thread::spawn(move || stdin.write_all(&input));
    Run::of(child)
}

pub fn interrupt(child: &Child) {
    signal(child, "INT");
}

pub fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

pub fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "waited in vain");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
