//! Jobs, their results and their proven bounds, in one SQLite file.

mod integrity;
mod log;
mod positions;
mod reopen;
mod save;
mod solver_keys;

use std::{
    cell::Cell,
    fs,
    io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem},
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use deepmate_proto::pb;
use deepmate_scheduler::{Background, JobId, PositionId, Submission, WorkerId};
use prost::Message;
use rusqlite::{
    Connection, ErrorCode, OptionalExtension, Row,
    config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, params,
};

use self::{
    integrity::{message, seal},
    log::Log,
};
pub(crate) use self::{
    positions::{StoredPosition, stored_mate},
    reopen::is_open,
    save::{Checked, FaultRecord, News},
};
use crate::handle::JobOptions;

const FILE_NAME: &str = "jobs.sqlite";
const FORMAT_VERSION: u32 = 2;
/// "DMJS".
const APPLICATION_ID: u32 = 0x444d_4a53;
const FINISHED_JOBS_LISTED: u32 = 1000;
const FAULTS_LISTED: u32 = 20;
const JOB_COLUMNS: &str = "id, submitted, positions, finished, failed, cancelled, nodes, fen";

const DAMAGED: &str = "it is damaged; restore it from a copy, or move it away to start afresh";

pub(crate) struct OpenJob {
    pub id: JobId,
    pub options: JobOptions,
    pub is_cancelled: bool,
    pub is_paused: bool,
    pub positions: Vec<(Submission, Background)>,
}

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
        ensure!(
            is_new || pragma("application_id")? == APPLICATION_ID,
            "{FILE_NAME} is not a job store"
        );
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
            integrity::seal_all(&change).context(DAMAGED)?;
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

    pub fn job_of_request(&self, request: &[u8]) -> rusqlite::Result<Option<JobId>> {
        self.db
            .query_row("SELECT id FROM jobs WHERE request = ?", [request], |row| row.get(0))
            .optional()
    }

    pub fn add_job(
        &mut self,
        request: Option<&[u8]>,
        fen: &str,
        options: JobOptions,
        problems: &[pb::Problem],
        description: &pb::Description,
    ) -> rusqlite::Result<JobId> {
        let change = self.begin()?;
        change.execute(
            "INSERT INTO jobs (request, fen, time_ms, want_proof, positions) VALUES (?, ?, ?, ?, ?)",
            params![request, fen, options.time.map(milliseconds), options.want_proof, problems.len()],
        )?;
        let job = change.last_insert_rowid() as JobId;
        if let Some(listing) = &description.listing {
            let listing = seal(PositionId { job, index: 0 }, &listing.encode_to_vec());
            change.execute("UPDATE jobs SET listing = ? WHERE id = ?", params![listing, job])?;
        }
        for (index, problem) in (0..).zip(problems) {
            let id = PositionId { job, index };
            let guidance = description.guidance.get(&index).map(|it| seal(id, &it.encode_to_vec()));
            change
                .prepare_cached(
                    "INSERT INTO positions (job, place, problem, guidance) VALUES (?, ?, ?, ?)",
                )?
                .execute(params![job, index, seal(id, &problem.encode_to_vec()), guidance])?;
        }
        self.commit(change)?;
        Ok(job)
    }

    pub fn cancel(&mut self, job: JobId) -> rusqlite::Result<()> {
        self.mark(job, "cancelled = 1, paused = 0")
    }

    pub fn pause(&mut self, job: JobId) -> rusqlite::Result<()> {
        self.mark(job, "paused = NOT cancelled")
    }

    fn mark(&mut self, job: JobId, marks: &str) -> rusqlite::Result<()> {
        let change = self.begin()?;
        let update = format!("UPDATE jobs SET {marks} WHERE id = ? AND finished < positions");
        change.execute(&update, [job])?;
        self.commit(change)
    }

    pub fn delete(&mut self, job: JobId) -> rusqlite::Result<()> {
        let change = self.begin()?;
        change.execute("DELETE FROM vertices WHERE job = ?", [job])?;
        change.execute("DELETE FROM jobs WHERE id = ?", [job])?;
        self.commit(change)
    }

    pub fn job(&self, id: JobId) -> rusqlite::Result<Option<pb::Job>> {
        let query = format!("SELECT {JOB_COLUMNS} FROM jobs WHERE id = ?");
        self.db.prepare_cached(&query)?.query_row([signed(id)], job_from).optional()
    }

    /// The unfinished jobs and the latest finished ones, oldest first.
    pub fn jobs(&self) -> rusqlite::Result<Vec<pb::Job>> {
        let query = format!(
            "SELECT {JOB_COLUMNS} FROM jobs WHERE finished < positions OR id IN
                (SELECT id FROM jobs WHERE finished = positions ORDER BY id DESC LIMIT ?) ORDER BY id"
        );
        self.db.prepare_cached(&query)?.query_map([FINISHED_JOBS_LISTED], job_from)?.collect()
    }

    pub fn description(&self, job: JobId) -> Result<pb::Description> {
        let read = |row: &Row| message(PositionId { job, index: 0 }, row, "listing");
        let listing =
            self.db.query_row_and_then("SELECT listing FROM jobs WHERE id = ?", [job], read)?;
        let mut description = pb::Description { listing, ..Default::default() };
        self.read_positions(job, 0, |position| {
            description.guidance.extend(position.guidance.map(|it| (position.id.index, it)));
            Ok(true)
        })?;
        Ok(description)
    }

    /// Every fault's worker and cause.
    pub fn faults(&self) -> rusqlite::Result<Vec<(Option<WorkerId>, String)>> {
        let read =
            |row: &Row| Ok((row.get::<_, Option<i64>>(0)?.map(i64::cast_unsigned), row.get(1)?));
        self.db.prepare("SELECT worker, cause FROM faults")?.query_map([], read)?.collect()
    }

    /// The newest first.
    pub fn latest_faults(&self) -> rusqlite::Result<Vec<pb::Fault>> {
        let query = "SELECT time, job, place, name, cause FROM faults ORDER BY rowid DESC LIMIT ?";
        let read = |row: &Row| {
            let (time, job, index, worker, cause) = row.try_into()?;
            Ok(pb::Fault { time, job, index, worker, cause })
        };
        self.db.prepare_cached(query)?.query_map([FAULTS_LISTED], read)?.collect()
    }

    /// All that a restarted coordinator goes on with.
    pub fn open_jobs(&self) -> Result<Vec<OpenJob>> {
        let mut query = self.db.prepare("SELECT id FROM jobs WHERE finished < positions")?;
        let read = |row: &Row| {
            let id = row.get(0)?;
            self.open_job(id, |_| true).with_context(|| format!("cannot read job {id}"))
        };
        query.query_and_then([], read)?.collect()
    }

    /// A job with those of its unfinished positions that are wanted.
    pub fn open_job(&self, id: JobId, is_wanted: impl Fn(PositionId) -> bool) -> Result<OpenJob> {
        let query = "SELECT time_ms, want_proof, cancelled, paused FROM jobs WHERE id = ?";
        let (time_ms, want_proof, is_cancelled, is_paused): (Option<u64>, _, _, _) =
            self.db.query_row(query, [id], |row| row.try_into())?;
        let mut positions = Vec::new();
        self.read_positions(id, 0, |position| {
            if position.result.is_none() && is_wanted(position.id) {
                positions.push(self.submission(&position)?);
            }
            Ok(true)
        })?;
        let options = JobOptions { time: time_ms.map(Duration::from_millis), want_proof };
        Ok(OpenJob { id, options, is_cancelled, is_paused, positions })
    }
}

fn milliseconds(time: Duration) -> i64 {
    time.as_millis().try_into().unwrap_or(i64::MAX)
}

fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

fn job_from(row: &Row) -> rusqlite::Result<pb::Job> {
    Ok(pb::Job {
        id: row.get("id")?,
        submitted: row.get("submitted")?,
        positions: row.get("positions")?,
        finished: row.get("finished")?,
        failed: row.get("failed")?,
        cancelled: row.get("cancelled")?,
        nodes: row.get("nodes")?,
        fen: row.get("fen")?,
    })
}
