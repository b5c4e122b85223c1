//! Statements, and values as the columns have them.

use std::time::Duration;

use anyhow::Result;
use deepmate_board::{Key, Move};
use deepmate_model::Interval;
use deepmate_proto::pb;
use deepmate_scheduler::{PositionId, VertexRecord};
use rusqlite::{Connection, Params, Row};

pub(super) fn run(db: &Connection, statement: &str, params: impl Params) -> Result<()> {
    Ok(db.prepare_cached(statement)?.execute(params).map(drop)?)
}

pub(super) fn select<T>(
    db: &Connection,
    query: &str,
    params: impl Params,
    read: impl FnMut(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    db.prepare_cached(query)?.query_and_then(params, read)?.collect()
}

/// The parameters of `job = ? AND place = ?`.
pub(super) fn at(id: PositionId) -> impl Params {
    (signed(id.job), id.index)
}

/// SQLite has no larger numbers.
pub(super) fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub(super) fn time_from(row: &Row, column: &str) -> Result<Duration> {
    Ok(Duration::from_micros(row.get(column)?))
}

pub(super) fn job_from(row: &Row) -> Result<pb::Job> {
    Ok(pb::Job {
        id: row.get("id")?,
        submitted: row.get("submitted")?,
        positions: row.get("positions")?,
        finished: row.get("finished")?,
        failed: row.get("failed")?,
        cancelled: row.get("cancelled")?,
        paused: row.get("paused")?,
        nodes: row.get("nodes")?,
        fen: row.get("fen")?,
        used_us: row.get("used_us")?,
        budget_us: row.get("budget_us")?,
    })
}

pub(super) fn place_of(row: &Row) -> Result<PositionId> {
    Ok(PositionId { job: row.get("job")?, index: row.get("place")? })
}

pub(super) fn interval_from(row: &Row) -> Result<Interval> {
    Ok(Interval { at_least: row.get("at_least")?, at_most: row.get("at_most")? })
}

pub(super) fn vertex_from(row: &Row) -> Result<VertexRecord> {
    Ok(VertexRecord {
        key: Key(u128::from_le_bytes(row.get("key")?)),
        interval: interval_from(row)?,
        best: row.get::<_, Option<u16>>("best")?.and_then(Move::from_bits),
        expanded: row.get("expanded")?,
        split_for_prover: row.get("split_for_prover")?,
    })
}
