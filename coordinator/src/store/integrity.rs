//! Checksums, and the check of the whole store at the start. SQLite notices a broken page, but not
//! a changed bound.

use anyhow::{Result, bail, ensure};
use deepmate_scheduler::{PositionId, VertexRecord};
use prost::Message;
use rusqlite::{Connection, Row};

use super::rows::{job_from, place_of, select, vertex_from};

fn checksum(place: PositionId, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&place.job.to_le_bytes());
    hasher.update(&place.index.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize()
}

/// A blob as it is stored for this position. One of a whole job counts as its first position's.
pub(super) fn seal(place: PositionId, bytes: &[u8]) -> Vec<u8> {
    [bytes, &checksum(place, bytes).to_le_bytes()].concat()
}

/// A column's blob without its checksum.
pub(super) fn unseal<'a>(
    place: PositionId,
    row: &'a Row,
    column: &str,
) -> Result<Option<&'a [u8]>> {
    let Some(blob) = row.get_ref(column)?.as_blob_or_null()? else { return Ok(None) };
    match blob.split_last_chunk() {
        Some((bytes, &sum)) if u32::from_le_bytes(sum) == checksum(place, bytes) => Ok(Some(bytes)),
        _ => bail!("the {column} of {} has changed on the disk", name(place)),
    }
}

pub(super) fn message<M: Message + Default>(
    place: PositionId,
    row: &Row,
    column: &str,
) -> Result<Option<M>> {
    Ok(unseal(place, row, column)?.map(M::decode).transpose()?)
}

pub(super) fn vertex_checksum(place: PositionId, vertex: &VertexRecord) -> u32 {
    let ends = [vertex.interval.at_least, vertex.interval.at_most].map(u16::to_le_bytes);
    checksum(place, &[&vertex.key.0.to_le_bytes(), ends.as_flattened()].concat())
}

pub(super) fn name(PositionId { job, index }: PositionId) -> String {
    format!("position {} of job {job}", u64::from(index) + 1)
}

/// What SQLite can check, in any format.
pub(super) fn check_pages(db: &Connection) -> Result<()> {
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", "{}", verdict.lines().last().unwrap_or_default());
    Ok(())
}

/// Reads everything that could be served later.
pub(super) fn check_rows(db: &Connection) -> Result<()> {
    let for_each_row = |query, check: &dyn Fn(PositionId, &Row) -> Result<()>| {
        select(db, query, [], |row| check(place_of(row)?, row))
    };
    for_each_row("SELECT *, id AS job, 0 AS place FROM jobs", &|place, row| {
        let job = job_from(row)?;
        let query = "SELECT count(*), count(result), max(place) + 1 FROM positions WHERE job = ?";
        let found: (u32, u32, Option<u32>) =
            db.prepare_cached(query)?.query_row([job.id], |row| row.try_into())?;
        let wanted = (job.positions, job.finished, Some(job.positions));
        ensure!(found == wanted, "job {} has lost positions or results", job.id);
        unseal(place, row, "listing").map(drop)
    })?;
    for_each_row("SELECT * FROM positions", &|place, row| {
        let columns = ["problem", "draft", "best", "result", "proof"];
        columns.iter().try_for_each(|column| unseal(place, row, column).map(drop))
    })?;
    for_each_row("SELECT * FROM vertices", &|place, row| {
        let (stored, sum): (u32, _) =
            (row.get("checksum")?, vertex_checksum(place, &vertex_from(row)?));
        ensure!(stored == sum, "a bound of {} has changed on the disk", name(place));
        Ok(())
    })?;
    ensure!(!db.prepare("PRAGMA foreign_key_check")?.exists([])?, "a job is missing");
    Ok(())
}
