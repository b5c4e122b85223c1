//! Reading positions back.

use std::{collections::BTreeMap, time::Duration};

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
use deepmate_scheduler::{JobId, PositionId, SearchState, Submission};
use rusqlite::{OptionalExtension, Row, params};

use super::{
    Store,
    integrity::{message, unseal},
    rows::{interval_from, place_of, signed, vertex_from},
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
            elapsed: Duration::from_micros(row.get("elapsed_us")?),
            clock_start: Duration::from_micros(row.get("clock_start_us")?),
            proving: Duration::from_micros(row.get("proving_us")?),
        })
    }

    /// The best mate that was announced.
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
        let mut rows = query.query(params![signed(job), from])?;
        while let Some(row) = rows.next()?
            && take(StoredPosition::from(row)?)?
        {}
        Ok(())
    }

    pub fn position(&self, id: PositionId) -> Result<Option<StoredPosition>> {
        let mut found = None;
        self.read_positions(id.job, id.index, |position| {
            found = Some(position);
            Ok(false)
        })?;
        Ok(found)
    }

    /// Of the best mate that has been checked, whether or not the search is over.
    pub fn proof(&self, id: PositionId) -> Result<Option<Vec<u8>>> {
        let query = "SELECT proof FROM positions WHERE job = ? AND place = ?";
        let read = |row: &Row| Ok(unseal(id, row, "proof").map(|proof| proof.map(<[u8]>::to_vec)));
        let found = self.db.query_row(query, params![signed(id.job), id.index], read).optional()?;
        found.unwrap_or(Ok(None))
    }

    pub fn has_proof(&self, id: PositionId) -> rusqlite::Result<bool> {
        let query = "SELECT 1 FROM positions WHERE job = ? AND place = ? AND proof IS NOT NULL";
        self.db.prepare_cached(query)?.exists(params![signed(id.job), id.index])
    }

    pub fn history(&self, id: PositionId) -> rusqlite::Result<History> {
        let mut query = self.db.prepare_cached(
            "SELECT * FROM history WHERE job = ? AND place = ? ORDER BY at_least, at_most DESC",
        )?;
        let read = |row: &Row| {
            let (elapsed, nodes) =
                (Duration::from_micros(row.get("elapsed_us")?), row.get("nodes")?);
            let proving = Duration::from_micros(row.get("proving_us")?);
            Ok(Sample { elapsed, nodes, interval: interval_from(row)?, proving })
        };
        query.query_map(params![signed(id.job), id.index], read)?.collect()
    }

    /// The positions that a restarted coordinator goes on with, of one job or of all.
    pub fn unfinished(&self, job: Option<JobId>) -> rusqlite::Result<Vec<PositionId>> {
        let query = "SELECT job, place FROM jobs JOIN positions ON job = id
                     WHERE id = ifnull(?, id) AND finished < positions AND result IS NULL ORDER BY job, place";
        self.db.prepare(query)?.query_map([job], place_of)?.collect()
    }

    /// All that the searches of these positions go on with, by their jobs.
    pub fn submissions(
        &self,
        positions: &[PositionId],
    ) -> Result<BTreeMap<JobId, Vec<Submission>>> {
        let mut jobs = BTreeMap::<_, Vec<_>>::new();
        for &id in positions {
            let submission =
                self.submission(id).with_context(|| format!("cannot read job {}", id.job))?;
            jobs.entry(id.job).or_default().push(submission);
        }
        Ok(jobs)
    }

    pub fn submission(&self, id @ PositionId { job, index }: PositionId) -> Result<Submission> {
        let position = self.position(id)?.context("a position is missing")?;
        let StoredPosition { nodes, elapsed, clock_start, proving, .. } = position;
        let problem = problem_from(&position.problem)?;
        let vertices =
            (self.db.prepare_cached("SELECT * FROM vertices WHERE job = ? AND place = ?")?)
                .query_map(params![job, index], vertex_from)?
                .collect::<Result<_, _>>()?;
        let sources =
            (self.db.prepare_cached("SELECT worker FROM sources WHERE job = ? AND place = ?")?)
                .query_map(params![job, index], |row| row.get(0).map(i64::cast_unsigned))?
                .collect::<Result<_, _>>()?;
        let query = "SELECT root, batch FROM examples WHERE job = ? AND place = ? ORDER BY number";
        let read = |row: &Row| Ok((Key(u128::from_le_bytes(row.get(0)?)), row.get(1)?));
        let examples = (self.db.prepare_cached(query)?)
            .query_map(params![job, index], read)?
            .collect::<Result<_, _>>()?;
        let draft = position.draft.as_ref().map(|draft| draft_from(&problem, draft)).transpose()?;
        let (state, mate) = (
            SearchState { vertices, draft, nodes, elapsed, proving, examples },
            position.mate(&problem)?,
        );
        let has_first_try = mate.is_none() && state.vertices.is_empty();
        Ok(Submission {
            index,
            problem: problem.into(),
            state,
            mate,
            clock_start,
            sources,
            has_first_try,
        })
    }
}
