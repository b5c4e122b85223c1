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
use rusqlite::{Connection, Row};

use super::{
    Store,
    integrity::unseal,
    jobs::delete,
    read::{blob, vertices},
    reopen::Finished,
    rows::{place_of, run, select, signed},
    save::{count_result, save_vertex, set},
};

/// The positions that the store had when it was opened, by a hash of their problems.
pub(crate) struct Earlier {
    hasher: RandomState,
    positions: HashMap<u64, PositionId>,
}

impl Store {
    pub fn earlier(&self) -> Result<Earlier> {
        let hasher = RandomState::new();
        let read = |row: &Row| {
            let id = place_of(row)?;
            Ok((hasher.hash_one(unseal(id, row, "problem")?.unwrap_or_default()), id))
        };
        let query = "SELECT job, place, problem FROM positions ORDER BY job";
        let positions = HashMap::from_iter(select(&self.db, query, [], read)?);
        Ok(Earlier { hasher, positions })
    }

    /// Each position of the new job gets the result of its like, or else its bounds and the rest of
    /// its time. The jobs that those were of are deleted, and their core time counts as the new one's.
    pub fn hand_over(&self, earlier: &Earlier, job: JobId, problems: &[pb::Problem]) -> Result<()> {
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
            count_result(&db, job, 1, finished.nodes())?;
            let taken = Duration::from_micros(finished.elapsed_us).saturating_sub(old.clock_start);
            if finished.has_failed() || finished.is_open() && taken < time {
                finished.resume(&db)?;
                let update = "UPDATE positions SET clock_start_us = ? WHERE job = ? AND place = ?";
                run(&db, update, (signed(old.clock_start.as_micros()), job, index))?;
            }
        }
        for old in old_jobs {
            let update = "UPDATE jobs SET used_us = used_us + (SELECT used_us FROM jobs WHERE id = ?) WHERE id = ?";
            run(&db, update, [old, job])?;
            delete(&db, old)?;
        }
        self.commit(db)
    }
}

/// Blobs and vertices are written anew, since their checksums cover their place.
fn copy(db: &Connection, from: PositionId, to: PositionId) -> Result<()> {
    let places = (from.job, from.index, to.job, to.index);
    let update = "UPDATE positions SET (nodes, elapsed_us, clock_start_us, proving_us) =
            (SELECT nodes, elapsed_us, clock_start_us, proving_us FROM positions WHERE job = ? AND place = ?)
         WHERE job = ? AND place = ?";
    run(db, update, places)?;
    for table in ["history", "examples", "sources"] {
        let update =
            format!("UPDATE {table} SET job = ?3, place = ?4 WHERE job = ?1 AND place = ?2");
        run(db, &update, places)?;
    }
    for column in ["best", "draft", "result", "proof"] {
        set(db, to, column, blob(db, from, column)?.as_deref())?;
    }
    vertices(db, from)?.iter().try_for_each(|vertex| save_vertex(db, to, vertex))
}
