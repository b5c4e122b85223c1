//! What bringing a store of an earlier format to the next takes, beside new tables and columns.

use anyhow::{Context, Result};
use deepmate_proto::{answer::answer_from, pb, problem::problem_from};
use deepmate_scheduler::PositionId;
use prost::Message;
use rusqlite::{Connection, Row, params};

use super::{
    integrity::{message, name, seal, vertex_checksum},
    rows::{place_of, vertex_from},
};

/// Gives all that format 1 holds its checksum, once it is seen to make sense.
pub(super) fn seal_all(db: &Connection) -> Result<()> {
    let places: Vec<_> = (db.prepare("SELECT job, place FROM positions")?)
        .query_map([], place_of)?
        .collect::<Result<_, _>>()?;
    let mut read =
        db.prepare("SELECT problem, result, proof FROM positions WHERE job = ? AND place = ?")?;
    let mut write = db.prepare(
        "UPDATE positions SET problem = ?, result = ?, proof = ? WHERE job = ? AND place = ?",
    )?;
    for place @ PositionId { job, index } in places {
        let blobs: (Vec<u8>, Option<Vec<u8>>, Option<Vec<u8>>) =
            read.query_row(params![job, index], |row| row.try_into())?;
        check_meaning(&blobs.0, blobs.1.as_deref()).with_context(|| name(place))?;
        let [problem, result, proof] =
            [Some(blobs.0), blobs.1, blobs.2].map(|blob| blob.map(|bytes| seal(place, &bytes)));
        write.execute(params![problem, result, proof, job, index])?;
    }
    let vertices: Vec<_> = (db.prepare("SELECT * FROM vertices")?)
        .query_map([], |row| Ok((place_of(row)?, vertex_from(row)?)))?
        .collect::<Result<_, _>>()?;
    let mut write =
        db.prepare("UPDATE vertices SET checksum = ? WHERE job = ? AND place = ? AND key = ?")?;
    for (place, vertex) in vertices {
        let (sum, key) = (vertex_checksum(place, &vertex), vertex.key.0.to_le_bytes());
        write.execute(params![sum, place.job, place.index, key])?;
    }
    Ok(())
}

fn check_meaning(problem: &[u8], result: Option<&[u8]>) -> Result<()> {
    let problem = problem_from(&pb::Problem::decode(problem)?)?;
    if let Some(answer) =
        result.map(pb::PositionResult::decode).transpose()?.and_then(|it| it.answer)
    {
        answer_from(&problem, &answer)?;
    }
    Ok(())
}

/// Format 2 kept a problem's guidance in a column of its own, and its record in its job's listing.
pub(super) fn join_problems(db: &Connection) -> Result<()> {
    let read = |row: &Row| {
        let first = PositionId { job: row.get("id")?, index: 0 };
        anyhow::Ok((
            first,
            message::<pb::Listing>(first, row, "listing")?,
            row.get::<_, u32>("positions")?,
        ))
    };
    let jobs: Vec<_> =
        db.prepare("SELECT * FROM jobs")?.query_and_then([], read)?.collect::<Result<_>>()?;
    for (first, listing, positions) in jobs {
        let (mut records, mut others) = (Vec::new(), Vec::new());
        for record in listing.unwrap_or_default().records {
            match record.error.is_some() || record.unsearched.is_some() {
                true => others.push(pb::Record { before: records.len() as u32, ..record }),
                false => records.push(record),
            }
        }
        let others = seal(first, &pb::Listing { records: others }.encode_to_vec());
        db.execute("UPDATE jobs SET listing = ? WHERE id = ?", params![others, first.job])?;
        let mut records = records.into_iter();
        (0..positions).try_for_each(|index| {
            join_problem(db, PositionId { index, ..first }, records.next())
        })?;
    }
    Ok(())
}

fn join_problem(db: &Connection, id: PositionId, record: Option<pb::Record>) -> Result<()> {
    let query = "SELECT problem, guidance, result, cancelled, time_ms, clock_start_us
                 FROM positions JOIN jobs ON id = job WHERE job = ? AND place = ?";
    let mut query = db.prepare_cached(query)?;
    let mut rows = query.query(params![id.job, id.index])?;
    let row =
        rows.next()?.with_context(|| format!("job {} has lost positions or results", id.job))?;
    let (guidance, record) = (message(id, row, "guidance")?, record.map(Box::new));
    // A stated mate by the other side is wrong only after a whole search, which format 2 did not tell.
    let mut result: Option<pb::PositionResult> = message(id, row, "result")?;
    if let (Some(pb::PositionResult { answer: Some(answer), elapsed_us, .. }), Some(record)) =
        (&mut result, &record)
    {
        let used_ms = elapsed_us.saturating_sub(row.get("clock_start_us")?) / 1000;
        let is_late = row.get::<_, Option<u64>>("time_ms")?.is_some_and(|time| used_ms >= time);
        answer.stopped = (record.either_side || record.stated_mate.is_some_and(|mate| mate < 0))
            && (is_late || row.get("cancelled")?);
    }
    let problem =
        pb::Problem { guidance, record, ..message(id, row, "problem")?.unwrap_or_default() };
    let (problem, result) =
        (seal(id, &problem.encode_to_vec()), result.map(|it| seal(id, &it.encode_to_vec())));
    drop(rows);
    let mut write = db.prepare_cached(
        "UPDATE positions SET problem = ?, result = ? WHERE job = ? AND place = ?",
    )?;
    Ok(write.execute(params![problem, result, id.job, id.index]).map(drop)?)
}
