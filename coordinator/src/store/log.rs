//! SQLite's write-ahead log. It spares the scheduler a wait for the disk at each split, but all that
//! is shown to anyone goes on into the store's own file, which can then be copied alone.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rusqlite::{Connection, Transaction};

use super::{FILE_NAME, Store};

/// The bounds below a root wait this long in the log. A worker has more than that unreported.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(1);
const HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;

impl Store {
    /// Commits, and puts the change into the store's own file, safe from a power cut.
    pub(super) fn commit(&self, change: Transaction) -> anyhow::Result<()> {
        change.commit()?;
        self.checkpoint();
        Ok(())
    }

    /// To be called often.
    pub fn checkpoint_if_due(&self) {
        if self.last_checkpoint.get().elapsed() >= CHECKPOINT_EVERY {
            self.checkpoint();
        }
    }

    /// After a failure the changes are still in the log, and must not be made twice.
    fn checkpoint(&self) {
        self.last_checkpoint.set(Instant::now());
        // A log that is left in place would, once damaged, put old pages over new ones.
        let outcome = self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        if let (false, Err(error)) = (self.is_behind.replace(outcome.is_err()), outcome) {
            tracing::error!(
                "cannot write {FILE_NAME}, so it is not whole without its log: {error}"
            );
        }
    }
}

/// A log as a killed coordinator has left it.
pub(super) struct Log {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Log {
    pub fn read(directory: &Path) -> io::Result<Log> {
        let path = directory.join(format!("{FILE_NAME}-wal"));
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        Ok(Log { path, bytes })
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// SQLite reads a log up to its first damaged frame, and says nothing of the rest. If that held
    /// a commit, this keeps a copy and returns the words for it. Call it before any write.
    pub fn loss(&self, db: &Connection) -> anyhow::Result<Option<String>> {
        let Some((header, frames)) = self.bytes.split_at_checked(HEADER_BYTES) else {
            return Ok(None);
        };
        let page: usize = db.pragma_query_value(None, "page_size", |row| row.get(0))?;
        let read: i64 = db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |row| row.get(1))?;
        // Frames of earlier passes through the file have other salts, and damage may be in one of the two.
        let is_commit = |frame: &&[u8]| {
            frame[4..8] != [0; 4]
                && (frame[8..12] == header[16..20] || frame[12..16] == header[20..24])
        };
        let unread = frames.chunks_exact(FRAME_HEADER_BYTES + page).skip(read.max(0) as usize);
        let lost = unread.filter(is_commit).count();
        if lost == 0 {
            return Ok(None);
        }
        let copy = self.path.with_added_extension("damaged");
        fs::write(&copy, &self.bytes)?;
        Ok(Some(format!(
            "the store's log is damaged, so its last {lost} changes are lost, which may be jobs and \
             results; the log is kept as {}",
            copy.display()
        )))
    }
}
