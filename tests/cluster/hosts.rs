//! `solve --hosts`, with a stand-in for ssh whose hosts are folders of this machine.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    harness::{self, Process},
    solve_support::{MORPHY, Run, START, assert_has, wait_until},
};

/// A host exists while its home folder does.
const SSH: &str = r#"
    HOME=$(dirname "$0")/hosts/$1
    [ -d "$HOME" ] || { echo "ssh: connect to host $1 port 22: No route to host" >&2; exit 255; }
    unset XDG_CACHE_HOME
    echo $$ >>"$HOME/processes"
    printf 'Welcome, with no end of line'
    exec "$2"
"#;
/// A long mate is found at once here, but not proven shortest.
const LONG_MATE: &str = "1r5r/8/8/8/8/p7/p5Q1/k2K4 w - -";

struct Site(TempDir);

impl Site {
    fn with(hosts: &[&str]) -> Site {
        let site = Site(TempDir::new().unwrap());
        fs::write(site.path("the ssh"), SSH).unwrap();
        hosts.iter().for_each(|host| site.add(host));
        site
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn home(&self, host: &str) -> PathBuf {
        self.0.path().join("hosts").join(host)
    }

    fn add(&self, host: &str) {
        fs::create_dir_all(self.home(host)).unwrap();
    }

    fn with_args<T>(&self, args: &[&str], start: impl Fn(&[&str]) -> T) -> T {
        let (ssh, state) = (format!("sh '{}'", self.path("the ssh")), self.path("runs"));
        let flags = ["solve", "--ssh", &ssh, "--state", &state, "--threads", "1", "--hash", "16"];
        start(&[&flags, args].concat())
    }

    fn solve(&self, args: &[&str]) -> Run {
        let run = self.with_args(args, harness::run);
        assert_eq!(self.running(), 0, "{}", run.stderr);
        run
    }

    /// Its results go to `--output`, or are dropped.
    fn start(&self, args: &[&str]) -> Process {
        self.with_args(args, |args| harness::spawn(&self.0, args))
    }

    fn processes(&self, host: &str) -> Vec<String> {
        let text = fs::read_to_string(self.home(host).join("processes")).unwrap_or_default();
        text.lines().map(String::from).collect()
    }

    fn running(&self) -> usize {
        let hosts = fs::read_dir(self.path("hosts")).into_iter().flatten();
        let all =
            hosts.flat_map(|host| self.processes(host.unwrap().file_name().to_str().unwrap()));
        all.filter(|process| is_running(process)).count()
    }

    fn unfinished_runs(&self) -> usize {
        fs::read_dir(self.path("runs")).unwrap().count()
    }

    fn results(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        text.lines().map_while(|line| serde_json::from_str(line).ok()).collect()
    }
}

fn kill(signal: &str, process: &str) -> bool {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("kill -{signal} {process}")]).stderr(Stdio::null());
    command.status().unwrap().success()
}

/// An orphan that has ended may wait long for its new parent.
fn is_running(process: &str) -> bool {
    let state = fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    kill("0", process) && !state.contains(") Z ")
}

#[test]
fn one_command_copies_the_program_solves_and_leaves_nothing() {
    let odd = "b;touch${IFS}spoilt";
    let (site, hosts) = (Site::with(&["me@a", odd]), format!("me@a\r\n{odd},nowhere,"));
    let proof = site.path("proof");
    let run = site.solve(&[MORPHY, "--hosts", &hosts, "--json", "--proof", &proof]);
    assert_eq!((run.status, &run.object()["mate"]), (0, &json!(2)), "{}", run.stderr);
    assert_has(&run.stderr, "connect to host nowhere port 22: No route to host");
    assert_eq!(harness::run(&["verify", &proof, "--json"]).object()["mate"], 2);
    assert_eq!((site.processes(odd).len(), site.unfinished_runs()), (1, 0));

    let copies = || {
        let files = fs::read_dir(site.home("me@a").join(".cache/deepmate/programs")).unwrap();
        Vec::from_iter(files.map(|file| file.unwrap().metadata().unwrap().modified().unwrap()))
    };
    let helpmate = ["8/6P1/8/8/8/8/2R5/K6k b - -", "--stip", "h#2", "--all-keys", "--json"];
    let on_host = || site.solve(&[&helpmate[..], &["--hosts", "me@a"]].concat()).object();
    let local = harness::run(&[&["solve"], &helpmate[..]].concat()).object();
    assert_eq!(
        (&on_host()["solutions"], &local["verdict"]),
        (&local["solutions"], &json!("solved"))
    );
    let first = copies();
    on_host();
    assert_eq!((copies(), first.len()), (first, 1));
}

#[test]
fn hosts_that_cannot_work_are_named() {
    let site = Site::with(&["a"]);
    let other_system = site.path("other");
    fs::write(&other_system, "#!/bin/sh\necho 'wrong ELF class' >&2; exit 126").unwrap();
    let run = site.solve(&[MORPHY, "--hosts", "a,b", "--binary", &other_system]);
    assert_eq!((run.status, run.stdout.as_str(), site.unfinished_runs()), (1, "", 0));
    for part in [
        "host a is left out: it cannot run the program",
        "wrong ELF class",
        "no connection to host b",
        "error: no host has started a worker",
    ] {
        assert_has(&run.stderr, part);
    }
    for (hosts, cause) in
        [("--hosts=a,-oProxyCommand=x", "not a host's name"), ("--hosts=,", "names no host")]
    {
        let run = site.solve(&[MORPHY, hosts]);
        assert_has(&run.stderr, cause);
        assert_eq!(run.status, 2);
    }
}

#[test]
fn a_host_that_comes_late_or_comes_back_joins_and_a_killed_client_leaves_nothing() {
    let site = Site::with(&["a"]);
    let args = [START, "--hosts", "a,b", "--json"];
    let client = site.start(&args);
    wait_until(|| {
        client.log().contains("no connection to host b") && client.log().contains("nodes")
    });
    site.add("b");
    wait_until(|| client.log().contains("host b has joined"));
    assert!(kill("KILL", &site.processes("a")[0]));
    wait_until(|| client.log().contains("host a has joined"));
    wait_until(|| (4..9).any(|depth| client.log().contains(&format!("in {depth} or fewer"))));
    assert_eq!(site.running(), 2);
    drop(client);
    wait_until(|| site.running() == 0);

    // Its time is used up, so all that it says is from before.
    let answer = site.solve(&[&args[..], &["--time", "1ms"]].concat()).object();
    assert!(answer["at_least"].as_u64() > Some(3), "{answer}");
}

#[test]
fn the_same_command_goes_on_after_ctrl_c() {
    let site = Site::with(&["a"]);
    let (output, proof) = (site.path("first.jsonl"), site.path("proof"));
    let args = [LONG_MATE, "--hosts", "a", "--json", "--proof", &proof];
    let mut client = site.start(&[&args[..], &["--output", &output]].concat());
    wait_until(|| client.log().contains("White mates in at most"));
    // A terminal signals the client's whole group, which ssh must not be in.
    assert!(kill("0", &format!("-{}", site.processes("a")[0])));
    client.signal("INT");
    assert_eq!((client.status(), site.running(), site.unfinished_runs()), (Some(0), 0, 1));
    assert_has(&client.log(), "goes on with it");
    let first = site.results("first.jsonl").remove(0);

    fs::remove_file(&proof).unwrap();
    let time = (first["seconds"].as_f64().unwrap() + 0.3).to_string();
    let second = site.solve(&[&args[..], &["--time", &time]].concat()).object();
    let number = |answer: &Value, name: &str| answer[name].as_f64().unwrap();
    assert!(number(&second, "mate") <= number(&first, "mate"));
    for name in ["at_least", "nodes", "seconds"] {
        assert!(number(&second, name) >= number(&first, name), "{name}: {first} {second}");
    }
    assert_eq!((harness::run(&["verify", &proof]).status, site.unfinished_runs()), (0, 0));
}

#[test]
fn a_resumed_file_keeps_the_work_on_its_open_positions_and_what_it_has_used() {
    let site = Site::with(&["a"]);
    let (input, output) = (site.path("three.fen"), site.path("results.jsonl"));
    fs::write(&input, format!("{MORPHY}\n{START}\n{MORPHY}\n")).unwrap();
    let args = [&input, "--hosts", "a", "--output", &output, "--resume"];
    let solve = |flags: &[&str]| site.solve(&[&args, flags].concat());
    let mut seconds = 1;
    while site.results("results.jsonl").is_empty() {
        seconds *= 2;
        let run = solve(&["--time", "none", "--budget", &format!("{seconds}s")]);
        assert_eq!(run.status, 1);
        assert_has(&run.stderr, "with a larger --budget");
    }
    let again = solve(&["--time", "none", "--budget", "1s"]);
    assert_has(&again.stderr, "of a budget of 1.0 core-seconds");
    assert!(!again.stderr.contains("has used 1."), "{}", again.stderr);

    assert_eq!(solve(&["--time", "500ms"]).status, 0);
    let results = site.results("results.jsonl");
    assert_eq!(
        Vec::from_iter(results.iter().map(|it| it["mate"].as_u64())),
        [Some(2), None, Some(2)]
    );
    assert!(results[1]["seconds"].as_f64() > Some(0.6), "{}", results[1]);
    assert_eq!(site.unfinished_runs(), 0);
}
