//! Writing what the searches have found.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use deepmate_board::Move;
use deepmate_model::{Answer, Problem, forecast::Sample};
use deepmate_proto::{
    answer::{draft_to, result_to},
    pb,
};
use deepmate_scheduler::{Draft, JobId, PositionId, SearchState, VertexRecord, WorkerId};
use prost::Message;
use rusqlite::{Connection, params};

use super::{
    Store,
    integrity::{seal, vertex_checksum},
    rows::signed,
};

/// A conclusion that has been through the checker.
pub(crate) struct Checked {
    pub id: PositionId,
    pub problem: Arc<Problem>,
    pub answer: Result<Answer, String>,
    pub proof: Option<String>,
    pub elapsed: Duration,
    pub goes_on: bool,
}

impl Checked {
    /// Whether it is no result yet, since its review is to follow.
    pub fn is_draft(&self) -> bool {
        self.goes_on && self.answer.is_ok()
    }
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
    pub states: Vec<(PositionId, Arc<Problem>, SearchState)>,
    pub samples: Vec<(PositionId, Sample)>,
    /// Of searches that go on, each no longer than the one before.
    pub mates: Vec<Checked>,
    pub results: Vec<Checked>,
    /// The core time to add to each job's.
    pub used: BTreeMap<JobId, Duration>,
}

impl News {
    /// Whether it holds anything that someone waits for.
    pub fn is_urgent(&self) -> bool {
        !(self.faults.is_empty() && self.mates.is_empty() && self.results.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        let has_progress = !(self.states.is_empty() && self.samples.is_empty());
        !self.is_urgent() && !has_progress && self.sources.is_empty() && self.used.is_empty()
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
        for (job, used) in &news.used {
            db.prepare_cached("UPDATE jobs SET used_us = used_us + ? WHERE id = ?")?
                .execute(params![signed(used.as_micros()), job])?;
        }
        for (id, problem, state) in &news.states {
            save_state(&db, *id, problem, state)?;
        }
        news.samples.iter().try_for_each(|&(id, sample)| save_sample(&db, id, sample))?;
        for Checked { id, problem, answer, proof, .. } in &news.mates {
            save_best(&db, *id, problem, answer.as_ref().ok())?;
            proof.iter().try_for_each(|proof| set(&db, *id, "proof", Some(proof.as_bytes())))?;
        }
        news.results.iter().try_for_each(|result| save_result(&db, result))?;
        // A sample is a new interval of a root, which is shown.
        if news.is_urgent() || !news.samples.is_empty() { self.commit(db) } else { db.commit() }
    }
}

/// Sets a blob of a position.
pub(super) fn set(
    db: &Connection,
    id: PositionId,
    column: &str,
    bytes: Option<&[u8]>,
) -> rusqlite::Result<()> {
    db.prepare_cached(&format!("UPDATE positions SET {column} = ? WHERE job = ? AND place = ?"))?
        .execute(params![bytes.map(|bytes| seal(id, bytes)), id.job, id.index])
        .map(drop)
}

/// Removes a position's rows from a table.
pub(super) fn clear(db: &Connection, id: PositionId, table: &str) -> rusqlite::Result<()> {
    let mut delete =
        db.prepare_cached(&format!("DELETE FROM {table} WHERE job = ? AND place = ?"))?;
    delete.execute(params![id.job, id.index]).map(drop)
}

fn save_state(
    db: &Connection,
    id: PositionId,
    problem: &Problem,
    state: &SearchState,
) -> rusqlite::Result<()> {
    db.prepare_cached(
        "UPDATE positions SET nodes = ?, elapsed_us = ?, proving_us = ? WHERE job = ? AND place = ?",
    )?
    .execute(params![
        signed(state.nodes),
        signed(state.elapsed.as_micros()),
        signed(state.proving.as_micros()),
        id.job,
        id.index
    ])?;
    state
        .draft
        .iter()
        .try_for_each(|it| set(db, id, "draft", Some(&draft_to(problem, it).encode_to_vec())))?;
    if !state.examples.is_empty() {
        clear(db, id, "examples")?;
    }
    for (number, (root, batch)) in (0u32..).zip(&state.examples) {
        db.prepare_cached("INSERT INTO examples VALUES (?, ?, ?, ?, ?)")?.execute(params![
            id.job,
            id.index,
            number,
            root.0.to_le_bytes(),
            batch
        ])?;
    }
    state.vertices.iter().try_for_each(|vertex| save_vertex(db, id, vertex))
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
    let Sample { elapsed, nodes, interval, proving } = sample;
    let (least, most) = (interval.at_least, interval.at_most);
    db.prepare_cached(
        "DELETE FROM history WHERE job = ? AND place = ? AND (at_least > ? OR at_most < ?)",
    )?
    .execute(params![id.job, id.index, least, most])?;
    db.prepare_cached("INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?, ?, ?)")?
        .execute(params![
            id.job,
            id.index,
            least,
            most,
            elapsed.as_micros() as i64,
            signed(nodes),
            signed(proving.as_micros())
        ])
        .map(drop)
}

/// Only the mate is kept, since a lower bound may have to be withdrawn.
pub(super) fn save_best(
    db: &Connection,
    id: PositionId,
    problem: &Problem,
    best: Option<&Answer>,
) -> rusqlite::Result<()> {
    let bare = |best: &Answer| {
        let mut keys = best.keys.clone();
        keys.retain(|key| Some(&key.first) == best.pv.first());
        let Answer { verdict, mut interval, nodes, elapsed, check, .. } = *best;
        keys.iter_mut()
            .map(|key| &mut key.interval)
            .chain([&mut interval])
            .for_each(|it| it.at_least = 1);
        let mate = Answer {
            keys,
            pv: best.pv.clone(),
            nodes,
            elapsed,
            check,
            ..Answer::bare(verdict, interval)
        };
        result_to(problem, &mate).encode_to_vec()
    };
    set(db, id, "best", best.map(bare).as_deref())
}

fn save_result(db: &Connection, checked: &Checked) -> rusqlite::Result<()> {
    let Checked { id, ref problem, ref answer, ref proof, elapsed, .. } = *checked;
    proof.iter().try_for_each(|proof| set(db, id, "proof", Some(proof.as_bytes())))?;
    let (result, nodes) = match answer {
        Ok(answer) if checked.is_draft() => {
            save_best(db, id, problem, Some(answer).filter(|it| it.mate().is_some()))?;
            let draft = Some(Draft { answer: answer.clone(), starts: Vec::new() });
            let state =
                SearchState { draft, nodes: answer.nodes, elapsed, ..SearchState::default() };
            return save_state(db, id, problem, &state);
        }
        Ok(answer) => (result_to(problem, answer), answer.nodes),
        Err(error) => {
            let (error, elapsed_us) = (error.clone(), elapsed.as_micros() as u64);
            (pb::PositionResult { error, elapsed_us, ..Default::default() }, 0)
        }
    };
    // What more search could add to keeps all that the search goes on with.
    let is_open = answer.as_ref().is_ok_and(|answer| answer.is_open(problem));
    db.prepare_cached(
        "UPDATE positions SET result = ?, draft = iif(?, draft, NULL) WHERE job = ? AND place = ?",
    )?
    .execute(params![seal(id, &result.encode_to_vec()), is_open, id.job, id.index])?;
    db.prepare_cached("UPDATE jobs SET finished = finished + 1, failed = failed + ?, nodes = nodes + ? WHERE id = ?")?
        .execute(params![answer.is_err(), signed(nodes), id.job])?;
    if is_open {
        return Ok(());
    }
    ["vertices", "examples"].into_iter().try_for_each(|table| clear(db, id, table))
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Key, Position, Rules};
    use deepmate_model::Interval;
    use deepmate_proto::problem::problem_to;

    use super::*;

    #[test]
    fn the_latest_examples_are_kept_until_nothing_is_left_to_search() {
        let mut store = Store::temporary().unwrap();
        let problem = Arc::new(Problem::new(Position::initial(), Rules::Problem));
        let request =
            pb::SubmitRequest { problems: vec![problem_to(&problem)], ..Default::default() };
        let id = PositionId { job: store.add_job(&request, "").unwrap(), index: 0 };
        let batches = |bytes: &[u8]| Vec::from_iter(bytes.iter().map(|&it| (Key(7), vec![it])));
        for (saved, kept) in [(&[3, 1, 2][..], &[3, 1, 2][..]), (&[], &[3, 1, 2]), (&[4], &[4])] {
            let state = SearchState { examples: batches(saved), ..SearchState::default() };
            store
                .save(&News { states: vec![(id, problem.clone(), state)], ..News::default() })
                .unwrap();
            assert_eq!(store.submission(id).unwrap().state.examples, batches(kept));
        }
        let answer = Ok(Answer::new(&problem, Interval::NO_MATE, Interval::NO_MATE, Vec::new()));
        let result =
            Checked { id, problem, answer, proof: None, elapsed: Duration::ZERO, goes_on: false };
        store.save(&News { results: vec![result], ..News::default() }).unwrap();
        assert_eq!(store.submission(id).unwrap().state.examples, []);
    }
}
