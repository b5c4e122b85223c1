//! Reading positions back.

use std::time::Duration;

use anyhow::{Context, Result};
use deepmate_board::{Key, Move};
use deepmate_model::{
    Interval, Problem,
    forecast::{History, Sample},
    hint::Hint,
};
use deepmate_proto::{convert, pb, searches};
use deepmate_scheduler::{
    Background, JobId, PositionId, ProofState, SearchState, StoredMate, Submission, VertexRecord,
};
use rusqlite::{OptionalExtension, Row, params};

use super::{
    Store,
    integrity::{message, unseal},
    signed,
};

const COLUMNS: &str =
    "job, place, problem, guidance, best, result, nodes, elapsed_us, clock_start_us";

pub(crate) struct StoredPosition {
    pub id: PositionId,
    pub problem: pb::Problem,
    pub guidance: Option<pb::Guidance>,
    /// The best mate that was announced before the result, with no lower bound.
    pub best: Option<pb::PositionResult>,
    pub result: Option<pb::PositionResult>,
    pub nodes: u64,
    pub elapsed: Duration,
    clock_start: Duration,
}

impl StoredPosition {
    fn from(row: &Row) -> Result<StoredPosition> {
        let id = place_of(row)?;
        Ok(StoredPosition {
            id,
            problem: message(id, row, "problem")?.unwrap_or_default(),
            guidance: message(id, row, "guidance")?,
            best: message(id, row, "best")?,
            result: message(id, row, "result")?,
            nodes: row.get("nodes")?,
            elapsed: Duration::from_micros(row.get("elapsed_us")?),
            clock_start: Duration::from_micros(row.get("clock_start_us")?),
        })
    }

    pub fn read_problem(&self) -> Result<(Problem, Hint)> {
        let mut problem = convert::problem_from(&self.problem)?;
        let hint = self.guidance.as_ref().map(|it| searches::guidance_from(&mut problem, it));
        Ok((problem, hint.transpose()?.unwrap_or_default()))
    }
}

pub(crate) fn stored_mate(problem: &Problem, best: &pb::PositionResult) -> Result<StoredMate> {
    let answer = convert::answer_from(problem, best.answer.as_ref().context("a mate is missing")?)?;
    let proof = match best.check() {
        pb::Check::Passed => ProofState::Checked,
        pb::Check::ProofTooLarge | pb::Check::None => ProofState::Uncheckable,
        pb::Check::ProofTooLate => ProofState::Missing,
    };
    Ok(StoredMate { answer, proof })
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
        self.read_positions(id.job, id.index, |position| Ok(found.replace(position).is_some()))?;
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
            Ok(Sample { elapsed, nodes, interval: interval_from(row)? })
        };
        query.query_map(params![signed(id.job), id.index], read)?.collect()
    }

    /// All that a position's search goes on with.
    pub fn submission(&self, position: &StoredPosition) -> Result<(Submission, Background)> {
        let StoredPosition { id: PositionId { job, index }, nodes, elapsed, clock_start, .. } =
            *position;
        let (problem, hint) = position.read_problem()?;
        let vertices =
            (self.db.prepare_cached("SELECT * FROM vertices WHERE job = ? AND place = ?")?)
                .query_map(params![job, index], vertex_from)?
                .collect::<Result<_, _>>()?;
        let sources =
            (self.db.prepare_cached("SELECT worker FROM sources WHERE job = ? AND place = ?")?)
                .query_map(params![job, index], |row| row.get(0).map(i64::cast_unsigned))?
                .collect::<Result<_, _>>()?;
        let mate = position.best.as_ref().map(|best| stored_mate(&problem, best)).transpose()?;
        let submission =
            Submission { index, problem, progress: SearchState { vertices, nodes, elapsed } };
        Ok((submission, Background { hint, mate, clock_start, sources }))
    }
}

pub(super) fn place_of(row: &Row) -> rusqlite::Result<PositionId> {
    Ok(PositionId { job: row.get("job")?, index: row.get("place")? })
}

fn interval_from(row: &Row) -> rusqlite::Result<Interval> {
    Ok(Interval { at_least: row.get("at_least")?, at_most: row.get("at_most")? })
}

pub(super) fn vertex_from(row: &Row) -> rusqlite::Result<VertexRecord> {
    Ok(VertexRecord {
        key: Key(u128::from_le_bytes(row.get("key")?)),
        interval: interval_from(row)?,
        best: row.get::<_, Option<u16>>("best")?.and_then(Move::from_bits),
        expanded: row.get("expanded")?,
        split_for_prover: row.get("split_for_prover")?,
        split_for_finder: row.get("split_for_finder")?,
    })
}
