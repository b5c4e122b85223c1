//! Jobs, their results and their proven bounds, in one SQLite file.

mod hand_over;
mod integrity;
mod jobs;
mod log;
mod read;
mod reopen;
mod rows;
mod save;
mod solver_keys;
mod upgrade;

use std::{
    cell::Cell,
    fs,
    io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem},
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rusqlite::{Connection, ErrorCode, config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE};

use self::log::Log;
pub(crate) use self::{
    hand_over::Earlier,
    read::StoredPosition,
    save::{Checked, FaultRecord, News},
};

const FILE_NAME: &str = "jobs.sqlite";
const FORMAT_VERSION: u32 = 3;
/// "DMJS".
const APPLICATION_ID: u32 = 0x444d_4a53;
const DAMAGED: &str = "it is damaged; restore it from a copy, or move it away to start afresh";
/// Enough for every statement that the store has.
const CACHED_STATEMENTS: usize = 96;

pub(crate) struct Store {
    db: Connection,
    last_checkpoint: Cell<Instant>,
    /// The last checkpoint failed.
    is_behind: Cell<bool>,
    /// What it was found to have lost when it was opened.
    pub loss: Option<String>,
}

impl Store {
    /// Opens or makes the store in a directory, and keeps other processes out of it.
    pub fn open(directory: &Path) -> Result<Store> {
        // SQLite would say only that it is "unable to open database file".
        match fs::create_dir_all(directory).and_then(|()| tempfile::tempfile_in(directory)) {
            Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => {
                bail!("the directory is read-only for this user: {error}")
            }
            made => drop(made?),
        }
        let (path, log) = (directory.join(FILE_NAME), Log::read(directory)?);
        let size = fs::metadata(&path).ok().map(|file| file.len());
        if size.unwrap_or(0) == 0 && !log.is_empty() {
            return Err(anyhow!("{FILE_NAME} is missing or empty, and only its log is left"))
                .context(DAMAGED);
        }
        let db = Connection::open(&path)?;
        ensure!(!db.is_readonly(rusqlite::MAIN_DB)?, "{FILE_NAME} is read-only for this user");
        // A store that is refused keeps its log too.
        db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.busy_timeout(Duration::from_secs(2))?;
        db.pragma_update(None, "locking_mode", "exclusive")?;
        let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
        let version = match pragma("user_version") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                bail!("another coordinator is using it")
            }
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseCorrupt) => {
                return Err(error).context(DAMAGED);
            }
            other => other?,
        };
        // A new store has its tables before it has a log. Earlier releases had even those in the log.
        let is_new = pragma("schema_version")? == 0;
        if is_new && pragma("page_count")? > 0 {
            return Err(anyhow!("its jobs were in {FILE_NAME}-wal, which is missing or damaged"))
                .context(DAMAGED);
        }
        let is_ours = is_new || pragma("application_id")? == APPLICATION_ID;
        ensure!(is_ours, "{FILE_NAME} is not a job store");
        ensure!(
            version <= FORMAT_VERSION,
            "it has format {version}, and this release reads up to {FORMAT_VERSION}: upgrade deepmate"
        );
        integrity::check_pages(&db).context(DAMAGED)?;
        let was_emptied = (size == Some(0))
            .then(|| format!("{FILE_NAME} was empty, so any jobs that it had are lost"));
        let loss = log.loss(&db)?.or(was_emptied);
        let store = Store::prepared(db, version, loss)?;
        store.db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        Ok(store)
    }

    /// A store that leaves no file, however the process ends.
    pub fn temporary() -> Result<Store> {
        Store::prepared(Connection::open("")?, 0, None)
    }

    /// Brings a store to the present format. A new one has version 0.
    fn prepared(db: Connection, version: u32, loss: Option<String>) -> Result<Store> {
        db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        // macOS needs `fullfsync` for a write to reach the disk.
        for pragma in ["foreign_keys", "fullfsync", "checkpoint_fullfsync"] {
            db.pragma_update(None, pragma, true)?;
        }
        let (last_checkpoint, is_behind) = (Instant::now().into(), false.into());
        let store = Store { db, last_checkpoint, is_behind, loss };
        let change = store.begin()?;
        if version == 0 {
            change.execute_batch(include_str!("store/format-1.sql"))?;
            change.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        solver_keys::carry_bounds_over(&change).context(DAMAGED)?;
        if version < 2 {
            change.execute_batch(include_str!("store/format-2.sql"))?;
            upgrade::seal_all(&change).context(DAMAGED)?;
        }
        if version < 3 {
            upgrade::join_problems(&change).context(DAMAGED)?;
            change.execute_batch(include_str!("store/format-3.sql"))?;
            change.pragma_update(None, "user_version", FORMAT_VERSION)?;
        }
        integrity::check_rows(&change).context(DAMAGED)?;
        store.commit(change)?;
        store.db.pragma_update(None, "journal_mode", "wal")?;
        // Each checkpoint waits for the disk, so a commit need not.
        store.db.pragma_update(None, "synchronous", "normal")?;
        // Reading takes the lock that keeps other processes out.
        store.db.pragma_query_value(None, "user_version", |_| Ok(()))?;
        Ok(store)
    }

    /// Makes the store act as if the disk held only this much.
    pub fn limit(&self, bytes: u64) -> rusqlite::Result<()> {
        let page: u64 = self.db.pragma_query_value(None, "page_size", |row| row.get(0))?;
        self.db.pragma_update(None, "max_page_count", (bytes / page).clamp(1, u32::MAX.into()))
    }

    fn begin(&self) -> rusqlite::Result<rusqlite::Transaction<'_>> {
        self.db.unchecked_transaction()
    }
}
