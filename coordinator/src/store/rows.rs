//! Values as the columns have them.

use deepmate_board::{Key, Move};
use deepmate_model::Interval;
use deepmate_proto::pb;
use deepmate_scheduler::{PositionId, VertexRecord};
use rusqlite::Row;

/// SQLite has no larger numbers.
pub(super) fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub(super) fn job_from(row: &Row) -> rusqlite::Result<pb::Job> {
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

pub(super) fn place_of(row: &Row) -> rusqlite::Result<PositionId> {
    Ok(PositionId { job: row.get("job")?, index: row.get("place")? })
}

pub(super) fn interval_from(row: &Row) -> rusqlite::Result<Interval> {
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
