//! Coordinators and workers that end with the test.

use std::{
    fs::{self, File},
    io::{Read, Write},
    net::TcpStream,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use serde_json::Value;
use tempfile::TempDir;

use crate::solve_support::{Run, wait_until};

pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits for the end, and gives the exit status.
    pub fn status(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_deepmate"));
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("DEEPMATE_"))
    {
        command.env_remove(name);
    }
    command.env("DEEPMATE_TABLES", "none");
    command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn run(args: &[&str]) -> Run {
    Run::of(command(args).spawn().unwrap())
}

pub struct Cluster {
    pub coordinator: Process,
    pub url: String,
    pub directory: TempDir,
}

impl Cluster {
    pub fn start(flags: &[&str]) -> Cluster {
        Cluster::start_in(TempDir::new().unwrap(), flags)
    }

    pub fn start_in(directory: TempDir, flags: &[&str]) -> Cluster {
        let (coordinator, url) = coordinator(&directory, "127.0.0.1:0", flags);
        Cluster { coordinator, url, directory }
    }

    /// Kills the coordinator and starts another on its port and store. Returns the old one's log.
    pub fn restart(&mut self, flags: &[&str]) -> String {
        self.coordinator.signal("KILL");
        self.coordinator.status();
        let log = self.coordinator.log();
        self.coordinator = coordinator(&self.directory, self.address(), flags).0;
        log
    }

    fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    pub fn path(&self, name: &str) -> String {
        self.directory.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn file(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    pub fn worker(&self, flags: &[&str]) -> Process {
        let args = ["worker", "--coordinator", &self.url, "--threads", "1", "--hash", "16"];
        spawn(&self.directory, &[&args, flags].concat())
    }

    pub fn workers<const COUNT: usize>(&self) -> [Process; COUNT] {
        let workers = std::array::from_fn(|_| self.worker(&[]));
        wait_until(|| self.metric("workers") >= COUNT as u64);
        workers
    }

    pub fn client(&self, args: &[&str]) -> Child {
        command(args).args(["--cluster", &self.url]).spawn().unwrap()
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.client(args))
    }

    pub fn jobs(&self) -> Vec<Value> {
        self.run(&["jobs", "list", "--json"]).objects()
    }

    /// The whole response. Each header ends with CRLF.
    pub fn get(&self, path: &str, headers: &str) -> String {
        self.request("GET", path, headers, "")
    }

    pub fn request(&self, method: &str, path: &str, headers: &str, body: &str) -> String {
        let mut stream = TcpStream::connect(self.address()).unwrap();
        let host = if headers.contains("Host:") {
            "".into()
        } else {
            format!("Host: {}\r\n", self.address())
        };
        let end = format!("Content-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len());
        write!(stream, "{method} {path} HTTP/1.1\r\n{host}{headers}{end}").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    pub fn metric(&self, name: &str) -> u64 {
        let (page, start) = (self.get("/metrics", ""), format!("deepmate_{name} "));
        page.lines().find_map(|line| line.strip_prefix(&start)).expect(name).parse().unwrap()
    }
}

pub fn spawn(directory: &TempDir, args: &[&str]) -> Process {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let log = directory.path().join(format!("{}.log", COUNT.fetch_add(1, Relaxed)));
    Process { child: command(args).stderr(File::create(&log).unwrap()).spawn().unwrap(), log }
}

fn coordinator(directory: &TempDir, address: &str, flags: &[&str]) -> (Process, String) {
    let state = directory.path().join("state");
    let args = ["coordinator", "--listen", address, "--state", state.to_str().unwrap()];
    let process = spawn(directory, &[&args, flags].concat());
    let url = || {
        let log = process.log();
        assert!(!log.contains("error:"), "{log}");
        Some(log.split_once("listening on ")?.1.split_once('\n')?.0.to_owned())
    };
    wait_until(|| url().is_some());
    let url = url().unwrap();
    (process, url)
}
