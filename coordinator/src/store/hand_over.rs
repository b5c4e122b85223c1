//! A new job takes over what the jobs of an earlier run have done on the same problems. They are
//! matched one by one, since a resumed file leaves out those that have a result.

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use anyhow::{Context, Result};
use deepmate_proto::pb;
use deepmate_scheduler::{JobId, PositionId};
use prost::Message;
use rusqlite::{Connection, Row, params};

use super::{
    Store,
    integrity::unseal,
    jobs::delete,
    reopen::Finished,
    rows::{place_of, signed, vertex_from},
    save::{save_vertex, set},
};

/// The positions that the store had when it was opened, by a hash of their problems.
#[derive(Default)]
pub(crate) struct Earlier {
    hasher: RandomState,
    positions: HashMap<u64, PositionId>,
}

impl Store {
    pub fn earlier(&self) -> Result<Earlier> {
        let mut earlier = Earlier::default();
        let mut query =
            self.db.prepare("SELECT job, place, problem FROM positions ORDER BY job")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let id = place_of(row)?;
            let problem = unseal(id, row, "problem")?.unwrap_or_default();
            earlier.positions.insert(earlier.hasher.hash_one(problem), id);
        }
        Ok(earlier)
    }

    /// Each position of the new job gets the result of its like, or else its bounds and the rest of
    /// its time. The jobs that those were of are deleted, and their core time counts as the new one's.
    pub fn hand_over(
        &mut self,
        earlier: &Earlier,
        job: JobId,
        problems: &[pb::Problem],
    ) -> Result<()> {
        let (db, time) = (self.begin()?, self.rules(job)?.time.unwrap_or(Duration::MAX));
        let mut old_jobs = BTreeSet::new();
        for (index, problem) in (0..).zip(problems) {
            let hash = earlier.hasher.hash_one(&*problem.encode_to_vec());
            let old = earlier.positions.get(&hash).map(|&id| self.position(id)).transpose()?;
            let Some(old) = old.flatten().filter(|old| old.problem == *problem) else { continue };
            let id = PositionId { job, index };
            copy(&db, old.id, id)?;
            old_jobs.insert(old.id.job);

            let new = self.position(id)?.context("a position is missing")?;
            let Some(finished) = Finished::of(&new)? else { continue };
            let nodes = new.result.and_then(|it| it.answer).map_or(0, |answer| answer.nodes);
            db.execute(
                "UPDATE jobs SET finished = finished + 1, failed = failed + ?, nodes = nodes + ? WHERE id = ?",
                params![finished.has_failed(), signed(nodes), job],
            )?;
            let taken = Duration::from_micros(finished.elapsed_us).saturating_sub(old.clock_start);
            if finished.has_failed() || finished.is_open() && taken < time {
                finished.resume(&db)?;
                db.execute(
                    "UPDATE positions SET clock_start_us = ? WHERE job = ? AND place = ?",
                    params![signed(old.clock_start.as_micros()), job, index],
                )?;
            }
        }
        for old in old_jobs {
            db.execute(
                "UPDATE jobs SET used_us = used_us + (SELECT used_us FROM jobs WHERE id = ?) WHERE id = ?",
                [old, job],
            )?;
            delete(&db, old)?;
        }
        Ok(self.commit(db)?)
    }
}

/// Blobs and vertices are written anew, since their checksums cover their place.
fn copy(db: &Connection, from: PositionId, to: PositionId) -> Result<()> {
    let places = params![from.job, from.index, to.job, to.index];
    let (source, origin) = (&places[..2], "WHERE job = ?1 AND place = ?2");
    for statement in [
        format!(
            "UPDATE positions SET (nodes, elapsed_us, clock_start_us, proving_us) =
                (SELECT nodes, elapsed_us, clock_start_us, proving_us FROM positions {origin})
             WHERE job = ?3 AND place = ?4"
        ),
        format!("UPDATE history SET job = ?3, place = ?4 {origin}"),
        format!("UPDATE examples SET job = ?3, place = ?4 {origin}"),
        format!("UPDATE sources SET job = ?3, place = ?4 {origin}"),
    ] {
        db.prepare_cached(&statement)?.execute(places)?;
    }
    for column in ["best", "draft", "result", "proof"] {
        let read = |row: &Row| anyhow::Ok(unseal(from, row, column)?.map(<[u8]>::to_vec));
        let blob = db.query_row_and_then(
            &format!("SELECT {column} FROM positions {origin}"),
            source,
            read,
        )?;
        set(db, to, column, blob.as_deref())?;
    }
    let vertices: Vec<_> = (db.prepare_cached(&format!("SELECT * FROM vertices {origin}"))?)
        .query_map(source, vertex_from)?
        .collect::<Result<_, _>>()?;
    Ok(vertices.iter().try_for_each(|vertex| save_vertex(db, to, vertex))?)
}
