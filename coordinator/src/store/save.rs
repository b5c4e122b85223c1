//! Writing what the searches have found.

use deepmate_board::Move;
use deepmate_model::forecast::Sample;
use deepmate_proto::pb;
use deepmate_scheduler::{PositionId, SearchState, VertexRecord, WorkerId};
use prost::Message;
use rusqlite::{Connection, params};

use super::{
    Store,
    integrity::{seal, vertex_checksum},
    signed,
};

/// An answer that has been through the checker.
pub(crate) struct Checked {
    pub id: PositionId,
    pub result: pb::PositionResult,
    pub proof: Option<String>,
    /// Whether more search could add to it.
    pub is_open: bool,
}

pub(crate) struct FaultRecord {
    pub position: PositionId,
    pub worker: Option<WorkerId>,
    pub name: String,
    pub cause: String,
}

#[derive(Default)]
pub(crate) struct News {
    pub faults: Vec<FaultRecord>,
    pub sources: Vec<(PositionId, WorkerId)>,
    pub progress: Vec<(PositionId, SearchState)>,
    pub samples: Vec<(PositionId, Sample)>,
    /// Of searches that go on, each no longer than the one before.
    pub mates: Vec<Checked>,
    pub results: Vec<Checked>,
}

impl News {
    /// Whether it holds anything that someone waits for.
    pub fn is_urgent(&self) -> bool {
        !(self.faults.is_empty() && self.mates.is_empty() && self.results.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        let has_progress = !(self.progress.is_empty() && self.samples.is_empty());
        !self.is_urgent() && !has_progress && self.sources.is_empty()
    }
}

impl Store {
    /// Stores all of it or none.
    pub fn save(&mut self, news: &News) -> rusqlite::Result<()> {
        let db = self.begin()?;
        for FaultRecord { position, worker, name, cause } in &news.faults {
            db.execute(
                "INSERT INTO faults (job, place, worker, name, cause) VALUES (?, ?, ?, ?, ?)",
                params![position.job, position.index, worker.map(u64::cast_signed), name, cause],
            )?;
        }
        for (id, worker) in &news.sources {
            db.prepare_cached("INSERT OR IGNORE INTO sources VALUES (?, ?, ?)")?
                .execute(params![id.job, id.index, worker.cast_signed()])?;
        }
        for (id, SearchState { vertices, nodes, elapsed }) in &news.progress {
            db.prepare_cached(
                "UPDATE positions SET nodes = ?, elapsed_us = ? WHERE job = ? AND place = ?",
            )?
            .execute(params![
                signed(*nodes),
                elapsed.as_micros() as i64,
                id.job,
                id.index
            ])?;
            vertices.iter().try_for_each(|vertex| save_vertex(&db, *id, vertex))?;
        }
        news.samples.iter().try_for_each(|&(id, sample)| save_sample(&db, id, sample))?;
        for Checked { id, result, proof, .. } in &news.mates {
            save_best(&db, *id, Some(result))?;
            save_proof(&db, *id, proof.as_deref())?;
        }
        news.results.iter().try_for_each(|result| save_result(&db, result))?;
        // A sample is a new interval of a root, which is shown.
        if news.is_urgent() || !news.samples.is_empty() { self.commit(db) } else { db.commit() }
    }
}

pub(super) fn save_vertex(
    db: &Connection,
    id: PositionId,
    vertex: &VertexRecord,
) -> rusqlite::Result<()> {
    let mut insert =
        db.prepare_cached("REPLACE INTO vertices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    let row = params![
        id.job,
        id.index,
        vertex.key.0.to_le_bytes(),
        vertex.interval.at_least,
        vertex.interval.at_most,
        vertex.best.map(Move::to_bits),
        vertex.expanded,
        vertex.split_for_prover,
        vertex.split_for_finder,
        vertex_checksum(id, vertex),
    ];
    insert.execute(row).map(drop)
}

/// A sample that is wider than earlier ones takes their place.
fn save_sample(db: &Connection, id: PositionId, sample: Sample) -> rusqlite::Result<()> {
    let Sample { elapsed, nodes, interval } = sample;
    let (least, most) = (interval.at_least, interval.at_most);
    db.prepare_cached(
        "DELETE FROM history WHERE job = ? AND place = ? AND (at_least > ? OR at_most < ?)",
    )?
    .execute(params![id.job, id.index, least, most])?;
    db.prepare_cached("INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?, ?)")?
        .execute(params![id.job, id.index, least, most, elapsed.as_micros() as i64, signed(nodes)])
        .map(drop)
}

/// Only the mate is kept, since a lower bound may have to be withdrawn.
pub(super) fn save_best(
    db: &Connection,
    id: PositionId,
    best: Option<&pb::PositionResult>,
) -> rusqlite::Result<()> {
    let mut best = best.cloned();
    if let Some(answer) = best.as_mut().and_then(|best| best.answer.as_mut()) {
        answer.all_keys = false;
        answer.keys.retain(|key| Some(&key.first) == answer.pv.first());
        let keys = answer.keys.iter_mut().flat_map(|key| &mut key.interval);
        keys.chain(&mut answer.interval).for_each(|interval| interval.at_least = Some(1));
    }
    db.prepare_cached("UPDATE positions SET best = ? WHERE job = ? AND place = ?")?
        .execute(params![best.map(|best| seal(id, &best.encode_to_vec())), id.job, id.index])
        .map(drop)
}

fn save_proof(db: &Connection, id: PositionId, proof: Option<&str>) -> rusqlite::Result<()> {
    let Some(proof) = proof else { return Ok(()) };
    db.prepare_cached("UPDATE positions SET proof = ? WHERE job = ? AND place = ?")?
        .execute(params![seal(id, proof.as_bytes()), id.job, id.index])
        .map(drop)
}

fn save_result(db: &Connection, checked: &Checked) -> rusqlite::Result<()> {
    let Checked { id: id @ PositionId { job, index }, result, proof, is_open } = checked;
    let nodes = result.answer.as_ref().map_or(0, |answer| answer.nodes);
    db.prepare_cached("UPDATE positions SET result = ? WHERE job = ? AND place = ?")?
        .execute(params![seal(*id, &result.encode_to_vec()), job, index])?;
    save_proof(db, *id, proof.as_deref())?;
    db.prepare_cached(
        "UPDATE jobs SET finished = finished + 1, failed = failed + ?, nodes = nodes + ? WHERE id = ?",
    )?
    .execute(params![result.answer.is_none(), signed(nodes), job])?;
    if !is_open || result.answer.is_none() {
        db.prepare_cached("DELETE FROM vertices WHERE job = ? AND place = ?")?
            .execute(params![job, index])?;
    }
    Ok(())
}
