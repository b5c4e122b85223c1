//! Writing what the searches have found.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::Result;
use deepmate_board::Move;
use deepmate_model::{Answer, Interval, Problem, forecast::Sample};
use deepmate_proto::{
    answer::{draft_to, result_to},
    pb,
};
use deepmate_scheduler::{Draft, JobId, PositionId, SearchState, VertexRecord, WorkerId};
use prost::Message;
use rusqlite::Connection;

use super::{
    Store,
    integrity::{seal, vertex_checksum},
    rows::{at, run, signed},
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
    pub fn save(&mut self, news: &News) -> Result<()> {
        let db = self.begin()?;
        for FaultRecord { position: id, worker, name, cause } in &news.faults {
            let insert =
                "INSERT INTO faults (job, place, worker, name, cause) VALUES (?, ?, ?, ?, ?)";
            run(&db, insert, (id.job, id.index, worker.map(u64::cast_signed), name, cause))?;
        }
        for (id, worker) in &news.sources {
            let row = (id.job, id.index, worker.cast_signed());
            run(&db, "INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", row)?;
        }
        for (job, used) in &news.used {
            let update = "UPDATE jobs SET used_us = used_us + ? WHERE id = ?";
            run(&db, update, (signed(used.as_micros()), job))?;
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
        let is_shown = news.is_urgent() || !news.samples.is_empty();
        if is_shown { self.commit(db) } else { Ok(db.commit()?) }
    }
}

/// Sets a blob of a position.
pub(super) fn set(db: &Connection, id: PositionId, name: &str, bytes: Option<&[u8]>) -> Result<()> {
    let update = format!("UPDATE positions SET {name} = ? WHERE job = ? AND place = ?");
    run(db, &update, (bytes.map(|bytes| seal(id, bytes)), id.job, id.index))
}

/// Removes a position's rows from these tables.
pub(super) fn clear(db: &Connection, id: PositionId, tables: &[&str]) -> Result<()> {
    let delete = |table| format!("DELETE FROM {table} WHERE job = ? AND place = ?");
    tables.iter().try_for_each(|table| run(db, &delete(table), at(id)))
}

/// Adds a result to its job's totals, or with a `sign` of -1 takes it back. A failure has no `nodes`.
pub(super) fn count_result(
    db: &Connection,
    job: JobId,
    sign: i8,
    nodes: Option<u64>,
) -> Result<()> {
    let update = "UPDATE jobs SET finished = finished + ?1, failed = failed + ?1 * ?2, nodes = nodes + ?1 * ?3 WHERE id = ?4";
    run(db, update, (sign, nodes.is_none(), signed(nodes.unwrap_or(0)), job))
}

fn save_state(db: &Connection, id: PositionId, asked: &Problem, state: &SearchState) -> Result<()> {
    let [elapsed, proving] = [state.elapsed, state.proving].map(|time| signed(time.as_micros()));
    let update = "UPDATE positions SET nodes = ?, elapsed_us = ?, proving_us = ? WHERE job = ? AND place = ?";
    run(db, update, (signed(state.nodes), elapsed, proving, id.job, id.index))?;
    if let Some(draft) = &state.draft {
        set(db, id, "draft", Some(&draft_to(asked, draft).encode_to_vec()))?;
    }
    if !state.examples.is_empty() {
        clear(db, id, &["examples"])?;
    }
    for (number, (root, batch)) in (0u32..).zip(&state.examples) {
        let row = (id.job, id.index, number, root.0.to_le_bytes(), batch);
        run(db, "INSERT INTO examples VALUES (?, ?, ?, ?, ?)", row)?;
    }
    state.vertices.iter().try_for_each(|vertex| save_vertex(db, id, vertex))
}

pub(super) fn save_vertex(db: &Connection, id: PositionId, vertex: &VertexRecord) -> Result<()> {
    let row = (
        id.job,
        id.index,
        vertex.key.0.to_le_bytes(),
        vertex.interval.at_least,
        vertex.interval.at_most,
        vertex.best.map(Move::to_bits),
        vertex.expanded,
        vertex.split_for_prover,
        vertex_checksum(id, vertex),
    );
    // The format has a column for splits by the finder, which makes none.
    run(db, "REPLACE INTO vertices VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?)", row)
}

/// A sample that is wider than earlier ones takes their place.
fn save_sample(db: &Connection, id: PositionId, sample: Sample) -> Result<()> {
    let (least, most) = (sample.interval.at_least, sample.interval.at_most);
    let [elapsed, proving] = [sample.elapsed, sample.proving].map(|time| signed(time.as_micros()));
    let delete =
        "DELETE FROM history WHERE job = ? AND place = ? AND (at_least > ? OR at_most < ?)";
    run(db, delete, (id.job, id.index, least, most))?;
    let row = (id.job, id.index, least, most, elapsed, signed(sample.nodes), proving);
    run(db, "INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?, ?, ?)", row)
}

/// Only the mate is kept, since a lower bound may have to be withdrawn.
pub(super) fn save_best(
    db: &Connection,
    id: PositionId,
    problem: &Problem,
    best: Option<&Answer>,
) -> Result<()> {
    let Some(best) = best else { return set(db, id, "best", None) };
    let Answer { verdict, interval, nodes, elapsed, check, .. } = *best;
    let (mut keys, pv) = (best.keys.clone(), best.pv.clone());
    keys.retain(|key| Some(&key.first) == pv.first());
    keys.iter_mut().for_each(|key| key.interval.at_least = 1);
    let bare = Answer::bare(verdict, Interval { at_least: 1, ..interval });
    let mate = Answer { keys, pv, longer: best.longer.clone(), nodes, elapsed, check, ..bare };
    set(db, id, "best", Some(&result_to(problem, &mate).encode_to_vec()))
}

fn save_result(db: &Connection, checked: &Checked) -> Result<()> {
    let Checked { id, ref problem, ref answer, ref proof, elapsed, .. } = *checked;
    proof.iter().try_for_each(|proof| set(db, id, "proof", Some(proof.as_bytes())))?;
    let result = match answer {
        Ok(answer) if checked.is_draft() => {
            // A mate beyond the limit is stored already.
            if answer.longer.is_empty() {
                save_best(db, id, problem, Some(answer).filter(|it| it.mate().is_some()))?;
            }
            let draft = Some(Draft { answer: answer.clone(), starts: Vec::new() });
            let state = SearchState { draft, nodes: answer.nodes, elapsed, ..Default::default() };
            return save_state(db, id, problem, &state);
        }
        Ok(answer) => result_to(problem, answer),
        Err(error) => {
            let (error, elapsed_us) = (error.clone(), elapsed.as_micros() as u64);
            pb::PositionResult { error, elapsed_us, ..Default::default() }
        }
    };
    // What more search could add to keeps all that the search goes on with.
    let is_open = answer.as_ref().is_ok_and(|answer| answer.is_open(problem));
    let update =
        "UPDATE positions SET result = ?, draft = iif(?, draft, NULL) WHERE job = ? AND place = ?";
    run(db, update, (seal(id, &result.encode_to_vec()), is_open, id.job, id.index))?;
    count_result(db, id.job, 1, answer.as_ref().ok().map(|answer| answer.nodes))?;
    if is_open { Ok(()) } else { clear(db, id, &["vertices", "examples"]) }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Key, Position, Rules};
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
