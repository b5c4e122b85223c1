//! The game as PGN, kept up to date at the end of a file.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::Context;
use deepmate_board::{Board, Color, Game, Position};
use deepmate_formats::{notation::numbered_line, write::pgn};

/// How a game ended.
pub struct Finish {
    /// `None` for a draw.
    pub winner: Option<Color>,
    pub reason: String,
}

impl Finish {
    pub fn result(&self) -> &'static str {
        self.winner.map_or("1/2-1/2", pgn::win_for)
    }
}

pub struct Scoresheet {
    person: Option<Color>,
    date: String,
    file: Option<Tail>,
}

/// The part of a file after the games that it already had.
struct Tail {
    path: PathBuf,
    file: File,
    start: u64,
}

impl Scoresheet {
    pub fn new(path: Option<&Path>, person: Option<Color>) -> anyhow::Result<Scoresheet> {
        let open = |path: &Path| {
            Tail::open(path).with_context(|| format!("cannot save to {}", path.display()))
        };
        let now = humantime::format_rfc3339(SystemTime::now()).to_string();
        Ok(Scoresheet {
            person,
            date: now[..10].replace('-', "."),
            file: path.map(open).transpose()?,
        })
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|tail| tail.path.as_path())
    }

    pub fn save(&mut self, game: &Game, finish: Option<&Finish>) -> anyhow::Result<()> {
        let text = self.text(game, finish);
        let Some(tail) = &mut self.file else { return Ok(()) };
        tail.replace(&text).with_context(|| format!("cannot save to {}", tail.path.display()))
    }

    pub fn text(&self, game: &Game, finish: Option<&Finish>) -> String {
        let name = |color| if self.person == Some(color) { "Player" } else { "deepmate" };
        let (result, fen) = (finish.map_or("*", Finish::result), game.start_fen());
        let mut tags = vec![
            ("Event", "Casual game"),
            ("Site", "?"),
            ("Date", &self.date),
            ("Round", "-"),
            ("White", name(Color::White)),
            ("Black", name(Color::Black)),
            ("Result", result),
        ];
        if fen != Position::initial().fen() {
            tags.extend([("SetUp", "1"), ("FEN", &fen)]);
        }
        if game.start().board() == Board::Mini {
            tags.push(("Board", "3x3"));
        }
        let mut start = game.clone();
        while start.pop().is_some() {}
        let comment = finish.map(|finish| format!("{{{}}}", finish.reason)).unwrap_or_default();
        let text =
            pgn::game(tags, &format!("{} {comment}", numbered_line(&start, game.moves())), result);
        format!("{}\n", text.trim_end())
    }
}

impl Tail {
    fn open(path: &Path) -> io::Result<Tail> {
        let file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
        // A file system without locks is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another game is being saved there"));
        }
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Tail { path: path.into(), file, start: metadata.len() })
    }

    fn replace(&mut self, game: &str) -> io::Result<()> {
        let text = if self.start == 0 { game.into() } else { format!("\n{game}") };
        self.file.seek(SeekFrom::Start(self.start))?;
        self.file.write_all(text.as_bytes())?;
        self.file.set_len(self.start + text.len() as u64)
    }
}
