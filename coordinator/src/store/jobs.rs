//! Jobs as a whole, and the faults that were found in them.

use std::time::Duration;

use anyhow::Result;
use deepmate_proto::pb;
use deepmate_scheduler::{JobId, JobRules, PositionId, WorkerId};
use prost::Message;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{
    Store,
    integrity::{message, seal},
    rows::{job_from, signed},
};

const FINISHED_JOBS_LISTED: u32 = 1000;
const FAULTS_LISTED: u32 = 20;
const JOB_COLUMNS: &str =
    "id, submitted, positions, finished, failed, cancelled, paused, nodes, fen, used_us, budget_us";

impl Store {
    pub fn job_of_request(&self, request: &[u8]) -> rusqlite::Result<Option<JobId>> {
        self.db
            .query_row("SELECT id FROM jobs WHERE request = ?", [request], |row| row.get(0))
            .optional()
    }

    /// `fen` is that of the first position.
    pub fn add_job(&mut self, request: &pb::SubmitRequest, fen: &str) -> rusqlite::Result<JobId> {
        let pb::SubmitRequest {
            problems, time_ms, want_proof, request_id, others, budget_us, ..
        } = request;
        let change = self.begin()?;
        change.execute(
            "INSERT INTO jobs (request, fen, time_ms, want_proof, positions, budget_us) VALUES (?, ?, ?, ?, ?, ?)",
            params![Some(request_id).filter(|id| !id.is_empty()), fen, time_ms.map(signed), want_proof, problems.len(), budget_us.map(signed)],
        )?;
        let job = change.last_insert_rowid() as JobId;
        let others =
            others.as_ref().map(|it| seal(PositionId { job, index: 0 }, &it.encode_to_vec()));
        change.execute("UPDATE jobs SET listing = ? WHERE id = ?", params![others, job])?;
        for (index, problem) in (0..).zip(problems) {
            let problem = seal(PositionId { job, index }, &problem.encode_to_vec());
            let mut insert = change
                .prepare_cached("INSERT INTO positions (job, place, problem) VALUES (?, ?, ?)")?;
            insert.execute(params![job, index, problem])?;
        }
        self.commit(change)?;
        Ok(job)
    }

    /// Sets columns of a job, unless it is finished.
    pub fn mark(&mut self, job: JobId, marks: &'static str) -> rusqlite::Result<()> {
        let change = self.begin()?;
        change.execute(
            &format!("UPDATE jobs SET {marks} WHERE id = ? AND finished < positions"),
            [job],
        )?;
        self.commit(change)
    }

    pub fn set_budget(&mut self, job: JobId, budget_us: Option<u64>) -> rusqlite::Result<()> {
        let change = self.begin()?;
        change.execute(
            "UPDATE jobs SET budget_us = ? WHERE id = ?",
            params![budget_us.map(signed), job],
        )?;
        self.commit(change)
    }

    pub fn delete(&mut self, job: JobId) -> rusqlite::Result<()> {
        let change = self.begin()?;
        delete(&change, job)?;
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

    /// How many jobs are unfinished, and how many of their positions.
    pub fn backlog(&self) -> rusqlite::Result<(usize, usize)> {
        let query = "SELECT count(*), ifnull(sum(positions - finished), 0) FROM jobs WHERE finished < positions";
        self.db.query_row(query, [], |row| row.try_into())
    }

    pub fn rules(&self, job: JobId) -> rusqlite::Result<JobRules> {
        let mut query =
            self.db.prepare_cached("SELECT time_ms, want_proof FROM jobs WHERE id = ?")?;
        let (time_ms, want_proof): (Option<u64>, bool) =
            query.query_row([job], |row| row.try_into())?;
        let grace = Duration::from_secs(if want_proof { 60 } else { 10 });
        Ok(JobRules { time: time_ms.map(Duration::from_millis), grace })
    }

    /// The records of a job's file that are no positions of it.
    pub fn others(&self, job: JobId) -> Result<Option<pb::Listing>> {
        let read = |row: &Row| message(PositionId { job, index: 0 }, row, "listing");
        self.db.query_row_and_then("SELECT listing FROM jobs WHERE id = ?", [job], read)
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
}

pub(super) fn delete(db: &Connection, job: JobId) -> rusqlite::Result<()> {
    db.execute("DELETE FROM vertices WHERE job = ?", [job])?;
    db.execute("DELETE FROM jobs WHERE id = ?", [job]).map(drop)
}
