//! Jobs, their results and their proven bounds, in one SQLite file.

use std::{
    fs,
    io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use deepmate_board::{Key, Move};
use deepmate_model::Interval;
use deepmate_proto::{convert, pb};
use deepmate_scheduler::{JobId, PositionId, Progress, Submission, VertexRecord};
use prost::Message;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, params};

use crate::{handle::JobOptions, migration};

const FILE_NAME: &str = "jobs.sqlite";
const FORMAT_VERSION: u32 = 1;
/// "DMJS".
const APPLICATION_ID: u32 = 0x444d_4a53;
const FINISHED_JOBS_LISTED: u32 = 1000;
const JOB_COLUMNS: &str = "id, submitted, positions, finished, failed, cancelled, nodes, fen";

/// A position's last word.
pub(crate) struct Finished {
    pub job: JobId,
    pub result: pb::PositionResult,
    pub proof: Option<String>,
}

pub(crate) struct OpenJob {
    pub id: JobId,
    pub options: JobOptions,
    pub is_cancelled: bool,
    pub positions: Vec<Submission>,
}

pub(crate) struct Store {
    db: Connection,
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
        let db = Connection::open(directory.join(FILE_NAME))?;
        ensure!(!db.is_readonly(rusqlite::MAIN_DB)?, "{FILE_NAME} is read-only for this user");
        db.busy_timeout(Duration::from_secs(2))?;
        db.pragma_update(None, "locking_mode", "exclusive")?;
        let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
        let version = match pragma("user_version") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                bail!("another coordinator is using it")
            }
            other => other?,
        };
        let is_new = pragma("schema_version")? == 0;
        ensure!(
            is_new || pragma("application_id")? == APPLICATION_ID,
            "{FILE_NAME} is not a job store"
        );
        ensure!(
            version <= FORMAT_VERSION,
            "it has format {version}, and this release reads up to {FORMAT_VERSION}: upgrade deepmate"
        );
        db.pragma_update(None, "journal_mode", "wal")?;
        db.pragma_update(None, "foreign_keys", true)?;
        let mut store = Store { db };
        let change = store.begin(true)?;
        if is_new {
            change.execute_batch(include_str!("schema.sql"))?;
            change.pragma_update(None, "application_id", APPLICATION_ID)?;
            change.pragma_update(None, "user_version", FORMAT_VERSION)?;
        }
        migration::carry_bounds_over(&change)?;
        change.commit()?;
        Ok(store)
    }

    /// Makes the store act as if the disk held only this much.
    pub fn limit(&self, bytes: u64) -> rusqlite::Result<()> {
        let page: u64 = self.db.pragma_query_value(None, "page_size", |row| row.get(0))?;
        self.db.pragma_update(None, "max_page_count", (bytes / page).clamp(1, u32::MAX.into()))
    }

    /// Any commit survives a killed process; a durable one survives a power cut too.
    fn begin(&mut self, is_durable: bool) -> rusqlite::Result<rusqlite::Transaction<'_>> {
        self.db.pragma_update(None, "synchronous", if is_durable { "full" } else { "normal" })?;
        self.db.transaction()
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
    ) -> rusqlite::Result<JobId> {
        let time_ms = options.time.map(|time| time.as_millis().min(i64::MAX as u128) as i64);
        let change = self.begin(true)?;
        change.execute(
            "INSERT INTO jobs (request, fen, time_ms, want_proof, positions) VALUES (?, ?, ?, ?, ?)",
            params![request, fen, time_ms, options.want_proof, problems.len()],
        )?;
        let id = change.last_insert_rowid();
        for (index, problem) in problems.iter().enumerate() {
            change
                .prepare_cached("INSERT INTO positions (job, place, problem) VALUES (?, ?, ?)")?
                .execute(params![id, index, problem.encode_to_vec()])?;
        }
        change.commit()?;
        Ok(id as JobId)
    }

    /// Stores all of it or none.
    pub fn save(
        &mut self,
        progress: &[(PositionId, Progress)],
        finished: &[Finished],
    ) -> rusqlite::Result<()> {
        let change = self.begin(!finished.is_empty())?;
        for (PositionId { job, index }, Progress { vertices, nodes, elapsed }) in progress {
            change
                .prepare_cached(
                    "UPDATE positions SET nodes = ?, elapsed_us = ? WHERE job = ? AND place = ?",
                )?
                .execute(params![signed(*nodes), elapsed.as_micros() as i64, job, index])?;
            let mut insert = change
                .prepare_cached("REPLACE INTO vertices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
            for vertex in vertices {
                insert.execute(params![
                    job,
                    index,
                    vertex.key.0.to_le_bytes(),
                    vertex.interval.at_least,
                    vertex.interval.at_most,
                    vertex.best.map(Move::to_bits),
                    vertex.expanded,
                    vertex.split_for_prover,
                    vertex.split_for_finder,
                ])?;
            }
        }
        for Finished { job, result, proof } in finished {
            let nodes = result.answer.as_ref().map_or(0, |answer| answer.nodes);
            change
                .prepare_cached(
                    "UPDATE positions SET result = ?, proof = ? WHERE job = ? AND place = ?",
                )?
                .execute(params![
                    result.encode_to_vec(),
                    proof.as_ref().map(String::as_bytes),
                    job,
                    result.index
                ])?;
            change
                .prepare_cached("UPDATE jobs SET finished = finished + 1, failed = failed + ?, nodes = nodes + ? WHERE id = ?")?
                .execute(params![result.answer.is_none(), signed(nodes), job])?;
            change
                .prepare_cached("DELETE FROM vertices WHERE job = ? AND place = ?")?
                .execute(params![job, result.index])?;
        }
        change.commit()
    }

    pub fn cancel(&mut self, job: JobId) -> rusqlite::Result<()> {
        let change = self.begin(true)?;
        change.execute(
            "UPDATE jobs SET cancelled = 1 WHERE id = ? AND finished < positions",
            [job],
        )?;
        change.commit()
    }

    pub fn delete(&mut self, job: JobId) -> rusqlite::Result<()> {
        self.db.execute("DELETE FROM jobs WHERE id = ?", [job]).map(drop)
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

    /// Hands over a job's positions in order, with their results if they have any, for as long as
    /// `take` returns true.
    pub fn read_positions(
        &self,
        job: JobId,
        from: u32,
        mut take: impl FnMut(pb::PositionResult, bool) -> bool,
    ) -> Result<()> {
        let mut query = self.db.prepare_cached(
            "SELECT place, problem, result FROM positions WHERE job = ? AND place >= ? ORDER BY place",
        )?;
        let mut rows = query.query(params![signed(job), from])?;
        while let Some(row) = rows.next()? {
            let problem = Some(pb::Problem::decode(row.get_ref(1)?.as_blob()?)?);
            let result =
                row.get_ref(2)?.as_blob_or_null()?.map(pb::PositionResult::decode).transpose()?;
            let is_finished = result.is_some();
            if !take(
                pb::PositionResult { index: row.get(0)?, problem, ..result.unwrap_or_default() },
                is_finished,
            ) {
                break;
            }
        }
        Ok(())
    }

    pub fn proof(&self, job: JobId, index: u32) -> rusqlite::Result<Option<Vec<u8>>> {
        let query = "SELECT proof FROM positions WHERE job = ? AND place = ?";
        Ok(self
            .db
            .query_row(query, params![signed(job), index], |row| row.get(0))
            .optional()?
            .flatten())
    }

    /// All that a restarted coordinator goes on with.
    pub fn open_jobs(&self) -> Result<Vec<OpenJob>> {
        let mut query = self.db.prepare(
            "SELECT id, time_ms, want_proof, cancelled FROM jobs WHERE finished < positions",
        )?;
        let read = |row: &Row| {
            let id = row.get(0)?;
            let time = row.get::<_, Option<u64>>(1)?.map(Duration::from_millis);
            let positions =
                self.open_positions(id).with_context(|| format!("cannot read job {id}"))?;
            let options = JobOptions { time, want_proof: row.get(2)? };
            Ok(OpenJob { id, options, is_cancelled: row.get(3)?, positions })
        };
        query.query_and_then([], read)?.collect()
    }

    fn open_positions(&self, job: JobId) -> Result<Vec<Submission>> {
        let mut positions = self.db.prepare(
            "SELECT place, problem, nodes, elapsed_us FROM positions WHERE job = ? AND result IS NULL ORDER BY place",
        )?;
        let mut vertices = self.db.prepare("SELECT * FROM vertices WHERE job = ? AND place = ?")?;
        let read = |row: &Row| {
            let index: u32 = row.get(0)?;
            let problem = convert::problem_from(&pb::Problem::decode(row.get_ref(1)?.as_blob()?)?)?;
            let vertices =
                vertices.query_map(params![job, index], vertex_from)?.collect::<Result<_, _>>()?;
            let progress = Progress {
                vertices,
                nodes: row.get(2)?,
                elapsed: Duration::from_micros(row.get(3)?),
            };
            Ok(Submission { index, problem, progress })
        };
        positions.query_and_then([job], read)?.collect()
    }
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

fn vertex_from(row: &Row) -> rusqlite::Result<VertexRecord> {
    Ok(VertexRecord {
        key: Key(u128::from_le_bytes(row.get("key")?)),
        interval: Interval { at_least: row.get("at_least")?, at_most: row.get("at_most")? },
        best: row.get::<_, Option<u16>>("best")?.and_then(Move::from_bits),
        expanded: row.get("expanded")?,
        split_for_prover: row.get("split_for_prover")?,
        split_for_finder: row.get("split_for_finder")?,
    })
}
