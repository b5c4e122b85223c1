//! Reading positions back.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use deepmate_board::Key;
use deepmate_model::{
    Answer, Problem,
    forecast::{History, Sample},
};
use deepmate_proto::{
    answer::{draft_from, result_from},
    pb,
    problem::problem_from,
};
use deepmate_scheduler::{JobId, PositionId, SearchState, Submission, VertexRecord};
use rusqlite::{Connection, Row};

use super::{
    Store,
    integrity::{message, unseal},
    rows::{at, interval_from, place_of, select, signed, time_from, vertex_from},
};

const COLUMNS: &str =
    "job, place, problem, best, draft, result, nodes, elapsed_us, clock_start_us, proving_us";

pub(crate) struct StoredPosition {
    pub id: PositionId,
    pub problem: pb::Problem,
    pub draft: Option<pb::Draft>,
    /// The best mate that was announced before the result, with no lower bound.
    pub best: Option<pb::PositionResult>,
    pub result: Option<pb::PositionResult>,
    pub nodes: u64,
    pub elapsed: Duration,
    pub clock_start: Duration,
    pub proving: Duration,
}

impl StoredPosition {
    fn from(row: &Row) -> Result<StoredPosition> {
        let id = place_of(row)?;
        Ok(StoredPosition {
            id,
            problem: message(id, row, "problem")?.unwrap_or_default(),
            draft: message(id, row, "draft")?,
            best: message(id, row, "best")?,
            result: message(id, row, "result")?,
            nodes: row.get("nodes")?,
            elapsed: time_from(row, "elapsed_us")?,
            clock_start: time_from(row, "clock_start_us")?,
            proving: time_from(row, "proving_us")?,
        })
    }

    /// The best mate that was announced, which may be beyond the limit.
    pub fn mate(&self, problem: &Problem) -> Result<Option<Answer>> {
        Ok(self.best.as_ref().map(|best| result_from(problem, best)).transpose()?.flatten())
    }
}

impl Store {
    /// Hands over a job's positions in order, for as long as `take` returns true.
    pub fn read_positions(
        &self,
        job: JobId,
        from: u32,
        mut take: impl FnMut(StoredPosition) -> Result<bool>,
    ) -> Result<()> {
        let query =
            format!("SELECT {COLUMNS} FROM positions WHERE job = ? AND place >= ? ORDER BY place");
        let mut query = self.db.prepare_cached(&query)?;
        let mut rows = query.query((signed(job), from))?;
        while let Some(row) = rows.next()?
            && take(StoredPosition::from(row)?)?
        {}
        Ok(())
    }

    pub fn position(&self, id: PositionId) -> Result<Option<StoredPosition>> {
        let query = format!("SELECT {COLUMNS} FROM positions WHERE job = ? AND place = ?");
        Ok(select(&self.db, &query, at(id), StoredPosition::from)?.pop())
    }

    /// Of the best mate that has been checked, whether or not the search is over.
    pub fn proof(&self, id: PositionId) -> Result<Option<Vec<u8>>> {
        blob(&self.db, id, "proof")
    }

    pub fn has_proof(&self, id: PositionId) -> rusqlite::Result<bool> {
        let query = "SELECT 1 FROM positions WHERE job = ? AND place = ? AND proof IS NOT NULL";
        self.db.prepare_cached(query)?.exists(at(id))
    }

    pub fn history(&self, id: PositionId) -> Result<History> {
        let query =
            "SELECT * FROM history WHERE job = ? AND place = ? ORDER BY at_least, at_most DESC";
        let read = |row: &Row| {
            let (elapsed, proving) = (time_from(row, "elapsed_us")?, time_from(row, "proving_us")?);
            Ok(Sample { elapsed, nodes: row.get("nodes")?, interval: interval_from(row)?, proving })
        };
        select(&self.db, query, at(id), read).map(History::from_iter)
    }

    /// The positions that a restarted coordinator goes on with, of one job or of all.
    pub fn unfinished(&self, job: Option<JobId>) -> Result<Vec<PositionId>> {
        let query = "SELECT job, place FROM jobs JOIN positions ON job = id
                     WHERE id = ifnull(?, id) AND finished < positions AND result IS NULL ORDER BY job, place";
        select(&self.db, query, [job], place_of)
    }

    /// All that the searches of these positions go on with, by their jobs.
    pub fn submissions(&self, ids: &[PositionId]) -> Result<BTreeMap<JobId, Vec<Submission>>> {
        let mut jobs = BTreeMap::<_, Vec<_>>::new();
        for &id in ids {
            let unreadable = || format!("cannot read job {}", id.job);
            jobs.entry(id.job).or_default().push(self.submission(id).with_context(unreadable)?);
        }
        Ok(jobs)
    }

    pub fn submission(&self, id @ PositionId { index, .. }: PositionId) -> Result<Submission> {
        let position = self.position(id)?.context("a position is missing")?;
        let StoredPosition { nodes, elapsed, clock_start, proving, .. } = position;
        let problem = Arc::new(problem_from(&position.problem)?);
        let query = "SELECT worker FROM sources WHERE job = ? AND place = ?";
        let read = |row: &Row| Ok(i64::cast_unsigned(row.get(0)?));
        let sources = select(&self.db, query, at(id), read)?.into_iter().collect();
        let query = "SELECT root, batch FROM examples WHERE job = ? AND place = ? ORDER BY number";
        let read = |row: &Row| Ok((Key(u128::from_le_bytes(row.get(0)?)), row.get(1)?));
        let examples = select(&self.db, query, at(id), read)?;
        let draft = position.draft.as_ref().map(|draft| draft_from(&problem, draft)).transpose()?;
        let (vertices, mate) = (vertices(&self.db, id)?, position.mate(&problem)?);
        let has_first_try = mate.is_none() && vertices.is_empty();
        let state = SearchState { vertices, draft, nodes, elapsed, proving, examples };
        Ok(Submission { index, problem, state, mate, clock_start, sources, has_first_try })
    }
}

/// A blob of a position.
pub(super) fn blob(db: &Connection, id: PositionId, column: &str) -> Result<Option<Vec<u8>>> {
    let query = format!("SELECT {column} FROM positions WHERE job = ? AND place = ?");
    let read = |row: &Row| Ok(unseal(id, row, column)?.map(<[u8]>::to_vec));
    Ok(select(db, &query, at(id), read)?.pop().flatten())
}

pub(super) fn vertices(db: &Connection, id: PositionId) -> Result<Vec<VertexRecord>> {
    select(db, "SELECT * FROM vertices WHERE job = ? AND place = ?", at(id), vertex_from)
}
