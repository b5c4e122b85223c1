//! What bringing a store of an earlier format to the next takes, beside new tables and columns.

use anyhow::{Context, Result};
use deepmate_proto::{answer::result_from, pb, problem::problem_from};
use deepmate_scheduler::{JobId, PositionId};
use prost::Message;
use rusqlite::{Connection, Row};

use super::{
    integrity::{message, name},
    jobs::{listing, set_listing},
    rows::{at, place_of, select, vertex_from},
    save::{save_vertex, set},
};

/// Gives all that format 1 holds its checksum, once it is seen to make sense.
pub(super) fn seal_all(db: &Connection) -> Result<()> {
    for id in select(db, "SELECT job, place FROM positions", [], place_of)? {
        let query = "SELECT problem, result, proof FROM positions WHERE job = ? AND place = ?";
        let (problem, result, proof): (Vec<u8>, Option<Vec<u8>>, Option<Vec<u8>>) =
            db.prepare_cached(query)?.query_row(at(id), |row| row.try_into())?;
        check_meaning(&problem, result.as_deref()).with_context(|| name(id))?;
        set(db, id, "problem", Some(&problem))?;
        set(db, id, "result", result.as_deref())?;
        set(db, id, "proof", proof.as_deref())?;
    }
    let read = |row: &Row| Ok((place_of(row)?, vertex_from(row)?));
    let vertices = select(db, "SELECT * FROM vertices", [], read)?;
    vertices.iter().try_for_each(|(id, vertex)| save_vertex(db, *id, vertex))
}

fn check_meaning(problem: &[u8], result: Option<&[u8]>) -> Result<()> {
    let problem = problem_from(&pb::Problem::decode(problem)?)?;
    result_from(&problem, &pb::PositionResult::decode(result.unwrap_or_default())?)?;
    Ok(())
}

/// Format 2 kept a problem's guidance in a column of its own, and its record in its job's listing.
pub(super) fn join_problems(db: &Connection) -> Result<()> {
    let read = |row: &Row| Ok(<(JobId, u32)>::try_from(row)?);
    for (job, positions) in select(db, "SELECT id, positions FROM jobs", [], read)? {
        let (mut records, mut others) = (Vec::new(), Vec::new());
        for record in listing(db, job)?.unwrap_or_default().records {
            match record.error.is_some() || record.unsearched.is_some() {
                true => others.push(pb::Record { before: records.len() as u32, ..record }),
                false => records.push(record),
            }
        }
        set_listing(db, job, &pb::Listing { records: others })?;
        let mut records = records.into_iter().map(Box::new);
        for index in 0..positions {
            join_problem(db, PositionId { job, index }, records.next())?;
        }
    }
    Ok(())
}

fn join_problem(db: &Connection, id: PositionId, record: Option<Box<pb::Record>>) -> Result<()> {
    let query = "SELECT problem, guidance, result, cancelled, time_ms, clock_start_us
                 FROM positions JOIN jobs ON id = job WHERE job = ? AND place = ?";
    let mut query = db.prepare_cached(query)?;
    let mut rows = query.query(at(id))?;
    let row =
        rows.next()?.with_context(|| format!("job {} has lost positions or results", id.job))?;
    // A stated mate by the other side is wrong only after a whole search, which format 2 did not tell.
    let mut result: Option<pb::PositionResult> = message(id, row, "result")?;
    if let Some(pb::PositionResult { answer: Some(answer), elapsed_us, .. }) = &mut result
        && let Some(record) = &record
    {
        let used_ms = elapsed_us.saturating_sub(row.get("clock_start_us")?) / 1000;
        let is_late = row.get::<_, Option<u64>>("time_ms")?.is_some_and(|time| used_ms >= time);
        answer.stopped = (record.either_side || record.stated_mate.is_some_and(|mate| mate < 0))
            && (is_late || row.get("cancelled")?);
    }
    let (guidance, problem) = (message(id, row, "guidance")?, message(id, row, "problem")?);
    let problem = pb::Problem { guidance, record, ..problem.unwrap_or_default() };
    drop(rows);
    set(db, id, "problem", Some(&problem.encode_to_vec()))?;
    set(db, id, "result", result.map(|result| result.encode_to_vec()).as_deref())
}
