//! Jobs as a whole, and the faults that were found in them.

use std::time::Duration;

use anyhow::Result;
use deepmate_proto::pb;
use deepmate_scheduler::{JobId, JobRules, PositionId, WorkerId};
use prost::Message;
use rusqlite::{Connection, Params, Row};

use super::{
    Store,
    integrity::{message, seal},
    rows::{job_from, run, select, signed},
};

const FINISHED_JOBS_LISTED: u32 = 1000;
const FAULTS_LISTED: u32 = 20;
const JOB_COLUMNS: &str =
    "id, submitted, positions, finished, failed, cancelled, paused, nodes, fen, used_us, budget_us";

impl Store {
    pub fn job_of_request(&self, request: &[u8]) -> Result<Option<JobId>> {
        let query = "SELECT id FROM jobs WHERE request = ?";
        Ok(select(&self.db, query, [request], |row| Ok(row.get(0)?))?.pop())
    }

    /// `fen` is that of the first position.
    pub fn add_job(&mut self, request: &pb::SubmitRequest, fen: &str) -> Result<JobId> {
        let db = self.begin()?;
        let id = Some(&request.request_id).filter(|id| !id.is_empty());
        let (time_ms, budget_us) = (request.time_ms.map(signed), request.budget_us.map(signed));
        let row = (id, fen, time_ms, request.want_proof, request.problems.len(), budget_us);
        let insert = "INSERT INTO jobs (request, fen, time_ms, want_proof, positions, budget_us) VALUES (?, ?, ?, ?, ?, ?)";
        run(&db, insert, row)?;
        let job = db.last_insert_rowid() as JobId;
        request.others.iter().try_for_each(|others| set_listing(&db, job, others))?;
        for (index, problem) in (0..).zip(&request.problems) {
            let problem = seal(PositionId { job, index }, &problem.encode_to_vec());
            let insert = "INSERT INTO positions (job, place, problem) VALUES (?, ?, ?)";
            run(&db, insert, (job, index, problem))?;
        }
        self.commit(db)?;
        Ok(job)
    }

    /// Sets columns of a job, unless it is finished.
    pub fn mark(&mut self, job: JobId, marks: &'static str) -> Result<()> {
        let update = format!("UPDATE jobs SET {marks} WHERE id = ? AND finished < positions");
        self.change(&update, [job])
    }

    pub fn set_budget(&mut self, job: JobId, budget_us: Option<u64>) -> Result<()> {
        self.change("UPDATE jobs SET budget_us = ? WHERE id = ?", (budget_us.map(signed), job))
    }

    fn change(&self, statement: &str, params: impl Params) -> Result<()> {
        let db = self.begin()?;
        run(&db, statement, params)?;
        self.commit(db)
    }

    pub fn delete(&mut self, job: JobId) -> Result<()> {
        let db = self.begin()?;
        delete(&db, job)?;
        self.commit(db)
    }

    pub fn job(&self, id: JobId) -> Result<Option<pb::Job>> {
        let query = format!("SELECT {JOB_COLUMNS} FROM jobs WHERE id = ?");
        Ok(select(&self.db, &query, [signed(id)], job_from)?.pop())
    }

    /// The unfinished jobs and the latest finished ones, oldest first.
    pub fn jobs(&self) -> Result<Vec<pb::Job>> {
        let query = format!(
            "SELECT {JOB_COLUMNS} FROM jobs WHERE finished < positions OR id IN
                (SELECT id FROM jobs WHERE finished = positions ORDER BY id DESC LIMIT ?) ORDER BY id"
        );
        select(&self.db, &query, [FINISHED_JOBS_LISTED], job_from)
    }

    /// How many jobs are unfinished, and how many of their positions.
    pub fn backlog(&self) -> rusqlite::Result<(usize, usize)> {
        let query = "SELECT count(*), ifnull(sum(positions - finished), 0) FROM jobs WHERE finished < positions";
        self.db.query_row(query, [], |row| row.try_into())
    }

    pub fn rules(&self, job: JobId) -> Result<JobRules> {
        let query = "SELECT time_ms, want_proof FROM jobs WHERE id = ?";
        let (time_ms, want_proof): (Option<u64>, bool) =
            self.db.prepare_cached(query)?.query_row([job], |row| row.try_into())?;
        let grace = Duration::from_secs(if want_proof { 60 } else { 10 });
        Ok(JobRules { time: time_ms.map(Duration::from_millis), grace })
    }

    /// The records of a job's file that are no positions of it.
    pub fn others(&self, job: JobId) -> Result<Option<pb::Listing>> {
        listing(&self.db, job)
    }

    /// Every fault's worker and cause.
    pub fn faults(&self) -> Result<Vec<(Option<WorkerId>, String)>> {
        select(&self.db, "SELECT worker, cause FROM faults", [], |row| {
            Ok((row.get::<_, Option<i64>>(0)?.map(i64::cast_unsigned), row.get(1)?))
        })
    }

    /// The newest first.
    pub fn latest_faults(&self) -> Result<Vec<pb::Fault>> {
        let query = "SELECT time, job, place, name, cause FROM faults ORDER BY rowid DESC LIMIT ?";
        select(&self.db, query, [FAULTS_LISTED], |row| {
            let (time, job, index, worker, cause) = row.try_into()?;
            Ok(pb::Fault { time, job, index, worker, cause })
        })
    }
}

pub(super) fn listing(db: &Connection, job: JobId) -> Result<Option<pb::Listing>> {
    let read = |row: &Row| message(PositionId { job, index: 0 }, row, "listing");
    db.query_row_and_then("SELECT listing FROM jobs WHERE id = ?", [job], read)
}

pub(super) fn set_listing(db: &Connection, job: JobId, listing: &pb::Listing) -> Result<()> {
    let sealed = seal(PositionId { job, index: 0 }, &listing.encode_to_vec());
    run(db, "UPDATE jobs SET listing = ? WHERE id = ?", (sealed, job))
}

pub(super) fn delete(db: &Connection, job: JobId) -> Result<()> {
    run(db, "DELETE FROM vertices WHERE job = ?", [job])?;
    run(db, "DELETE FROM jobs WHERE id = ?", [job])
}
