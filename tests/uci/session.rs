//! A `deepmate uci` process, and checks on all that it says.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use deepmate_board::{Board, Position};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Session {
    process: Child,
    lines: Receiver<String>,
}

/// An `info` line with a score.
#[derive(Debug, PartialEq)]
pub struct Info {
    pub score: String,
    pub pv: Vec<String>,
}

/// All that was said up to `bestmove`.
#[derive(Debug)]
pub struct Reply {
    pub text: String,
    /// The last of each `multipv`.
    pub ranks: Vec<Info>,
    pub best: String,
    pub nodes: u64,
}

impl Session {
    pub fn start() -> Session {
        let mut command = Command::new(env!("CARGO_BIN_EXE_deepmate"));
        command.env("DEEPMATE_TABLES", "none");
        command.arg("uci").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        let mut session = Session { process, lines };
        session.send("setoption name Hash value 8");
        session
    }

    pub fn send(&mut self, text: impl AsRef<[u8]>) {
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(&[text.as_ref(), b"\n"].concat()).unwrap();
    }

    /// All up to the first line with `mark` in it, that line included.
    pub fn until(&mut self, mark: &str) -> String {
        let (mut text, deadline) = (String::new(), Instant::now() + PATIENCE);
        while !text.contains(mark) {
            let line = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            text += &line.unwrap_or_else(|_| panic!("no {mark:?} after:\n{text}"));
            text.push('\n');
        }
        text
    }

    /// Whether the process ends well at the end of its input.
    pub fn close(&mut self) -> bool {
        self.process.stdin = None;
        self.process.wait().unwrap().success()
    }

    /// `setup` is a FEN, perhaps with `moves`.
    pub fn go(&mut self, setup: &str, limits: &str) -> Reply {
        self.send(format!("position fen {setup}\ngo {limits}"));
        Reply::read(setup, self.until("bestmove"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn after(start: Position, m: &str) -> Position {
    start.play(start.parse_move(m).unwrap())
}

/// The depth never falls, and changes only where a report begins.
fn check_depths(text: &str) {
    let mut last = 0;
    for line in text.lines().filter_map(|line| line.strip_prefix("info depth ")) {
        let depth: u32 = line.split(' ').next().unwrap().parse().unwrap();
        let is_first = !line.contains(" multipv ") || line.contains(" multipv 1 ");
        assert!(depth == last || depth > last && is_first, "{text}");
        last = depth;
    }
}

impl Reply {
    /// Checks that every line is legal, and that every exact mate has its whole line.
    pub fn read(setup: &str, text: String) -> Reply {
        let (fen, moves) = setup.split_once(" moves ").unwrap_or((setup, ""));
        let board = if fen.matches('/').count() == 2 { Board::Mini } else { Board::Standard };
        let root = moves.split_whitespace().fold(Position::from_fen(fen, board).unwrap(), after);
        check_depths(&text);
        let (mut ranks, mut nodes) = (Vec::new(), 0);
        for (head, pv) in text.lines().filter_map(|line| line.split_once(" pv ")) {
            let field = |name| head.split_once(name).unwrap().1.split(" n").next().unwrap();
            let (score, pv) =
                (field(" score "), pv.split(' ').map(String::from).collect::<Vec<_>>());
            let mut seen = HashSet::from([root.key()]);
            let end = pv.iter().fold(root, |position, m| {
                let next = after(position, m);
                seen.insert(next.key());
                next
            });
            if let Some(Ok(mate)) = score.strip_prefix("mate ").map(str::parse::<i32>) {
                assert_eq!(pv.len() as i32, if mate > 0 { 2 * mate - 1 } else { -2 * mate });
                assert!(end.is_checkmate() && seen.len() == pv.len() + 1, "{text}");
            }
            nodes = field(" nodes ").parse().unwrap();
            ranks.truncate(
                field(" multipv ").split(' ').next().unwrap().parse::<usize>().unwrap() - 1,
            );
            ranks.push(Info { score: score.into(), pv });
        }
        let best: String = text.rsplit_once("bestmove ").unwrap().1.trim().into();
        assert_eq!(best, ranks.first().map_or("(none)", |info| &info.pv[0]), "{text}");
        Reply { text, ranks, best, nodes }
    }

    pub fn scores(&self) -> Vec<&str> {
        self.ranks.iter().map(|info| info.score.as_str()).collect()
    }
}
