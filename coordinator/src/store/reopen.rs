//! Taking results back into the search: at the user's wish, or since a faulty worker had a part in them.

use std::time::Duration;

use anyhow::Result;
use deepmate_model::{Answer, Check, Problem};
use deepmate_proto::{answer::result_from, problem::problem_from};
use deepmate_scheduler::{JobId, PositionId, VertexRecord};
use rusqlite::Connection;

use super::{
    Store,
    read::StoredPosition,
    rows::{at, place_of, run, select, signed},
    save::{clear, count_result, save_best, save_vertex, set},
};

/// A finished position with its problem, and its answer unless it failed.
pub(super) struct Finished {
    id: PositionId,
    pub elapsed_us: u64,
    problem: Problem,
    answer: Option<Answer>,
}

impl Finished {
    pub fn of(position: &StoredPosition) -> Result<Option<Finished>> {
        let Some(result) = &position.result else { return Ok(None) };
        let (id, problem) = (position.id, problem_from(&position.problem)?);
        let elapsed_us = result.elapsed_us.max(position.elapsed.as_micros() as u64);
        Ok(Some(Finished { id, elapsed_us, answer: result_from(&problem, result)?, problem }))
    }

    /// Whether more search could add to it.
    pub fn is_open(&self) -> bool {
        self.answer.as_ref().is_none_or(|answer| answer.is_open(&self.problem))
    }

    pub fn has_failed(&self) -> bool {
        self.answer.is_none()
    }

    /// `None` if it has failed.
    pub fn nodes(&self) -> Option<u64> {
        self.answer.as_ref().map(|answer| answer.nodes)
    }

    /// Reopens it with its bounds and its mate.
    pub fn resume(&self, db: &Connection) -> Result<()> {
        self.reopen(db)?;
        let Finished { id, ref problem, answer: Some(ref answer), .. } = *self else {
            return Ok(());
        };
        // Format 1 kept no bounds of a finished position but those of its answer. One that never
        // had its turn keeps its first try.
        let is_whole = problem.first_moves.is_empty() && problem.stipulation.is_none();
        let mut any = db.prepare_cached("SELECT 1 FROM vertices WHERE job = ? AND place = ?")?;
        if is_whole && answer.nodes > 0 && !any.exists(at(id))? {
            let root = problem.root(answer.attacker(problem));
            save_vertex(db, id, &VertexRecord::leaf(root.key(), answer.interval.at_least))?;
        }
        if answer.mate().is_some() { save_best(db, id, problem, Some(answer)) } else { Ok(()) }
    }

    /// Its time starts again.
    fn reopen(&self, db: &Connection) -> Result<()> {
        let (PositionId { job, index }, nodes) = (self.id, self.nodes());
        let update = "UPDATE positions SET result = NULL, nodes = max(nodes, ?1), elapsed_us = ?2,
                      clock_start_us = ?2 WHERE job = ?3 AND place = ?4";
        run(db, update, (signed(nodes.unwrap_or(0)), signed(self.elapsed_us), job, index))?;
        count_result(db, job, -1, nodes)
    }
}

impl Store {
    /// Ends a job's pause, and reopens each result that more search could add to. Returns those.
    /// With a new `time` for each position, where `Duration::MAX` is no limit, all clocks start again.
    pub fn resume(&mut self, job: JobId, time: Option<Duration>) -> Result<Vec<PositionId>> {
        let mut open = Vec::new();
        self.read_positions(job, 0, |position| {
            open.extend(Finished::of(&position)?.filter(Finished::is_open));
            Ok(true)
        })?;
        let db = self.begin()?;
        open.iter().try_for_each(|finished| finished.resume(&db))?;
        let unfinished = "id = ?1 AND finished < positions";
        run(&db, &format!("UPDATE jobs SET paused = 0, cancelled = 0 WHERE {unfinished}"), [job])?;
        if let Some(time) = time {
            let time_ms = (time != Duration::MAX).then(|| signed(time.as_millis()));
            run(&db, &format!("UPDATE jobs SET time_ms = ?2 WHERE {unfinished}"), (job, time_ms))?;
            run(&db, "UPDATE positions SET clock_start_us = elapsed_us WHERE job = ?", [job])?;
        }
        self.commit(db)?;
        Ok(open.iter().map(|finished| finished.id).collect())
    }

    /// Drops the unchecked mates that faulty workers had a part in, and reopens such results and drafts
    /// with no bounds. Returns those. The scheduler withdraws the bounds of the searches under way.
    pub fn withdraw(&mut self) -> Result<Vec<PositionId>> {
        let faulty = "worker IN (SELECT worker FROM faults)";
        let query = format!("SELECT DISTINCT job, place FROM sources WHERE {faulty}");
        let (db, mut reopened) = (self.begin()?, Vec::new());
        let is_checked = |answer: &Answer| answer.check == Check::Passed;
        for id in select(&db, &query, [], place_of)? {
            let Some(position) = self.position(id)? else { continue };
            let problem = problem_from(&position.problem)?;
            // An error has no bounds, and says who is at fault.
            let finished = Finished::of(&position)?.filter(|it| !it.has_failed());
            let result = finished.as_ref().and_then(|it| it.answer.clone()).filter(is_checked);
            let best = result.or(position.mate(&problem)?.filter(is_checked));
            save_best(&db, id, &problem, best.as_ref())?;
            match finished {
                Some(finished) => finished.reopen(&db)?,
                None if position.draft.is_none() || position.result.is_some() => continue,
                None => {}
            }
            set(&db, id, "draft", None)?;
            clear(&db, id, &["vertices", "history", "examples"])?;
            reopened.push(id);
        }
        run(&db, &format!("DELETE FROM sources WHERE {faulty}"), [])?;
        self.commit(db)?;
        Ok(reopened)
    }
}
