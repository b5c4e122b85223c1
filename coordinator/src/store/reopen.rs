//! Taking results back into the search: at the user's wish, or since a faulty worker had a part in them.

use std::time::Duration;

use anyhow::Result;
use deepmate_model::{Answer, Check, Problem};
use deepmate_proto::{answer::result_from, problem::problem_from};
use deepmate_scheduler::{JobId, PositionId, VertexRecord};
use rusqlite::{Connection, params};

use super::{
    Store,
    read::StoredPosition,
    rows::{place_of, signed},
    save::{clear, save_best, save_vertex, set},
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

    /// Reopens it with its bounds and its mate.
    pub fn resume(&self, db: &Connection) -> rusqlite::Result<()> {
        self.reopen(db)?;
        self.seed_root(db)?;
        match self.answer.as_ref().filter(|answer| answer.mate().is_some()) {
            Some(mate) => save_best(db, self.id, &self.problem, Some(mate)),
            None => Ok(()),
        }
    }

    /// Its time starts again.
    fn reopen(&self, db: &Connection) -> rusqlite::Result<()> {
        let PositionId { job, index } = self.id;
        let nodes = signed(self.answer.as_ref().map_or(0, |answer| answer.nodes));
        db.execute(
            "UPDATE positions SET result = NULL, nodes = max(nodes, ?1), elapsed_us = ?2,
                clock_start_us = ?2 WHERE job = ?3 AND place = ?4",
            params![nodes, signed(self.elapsed_us), job, index],
        )?;
        db.execute(
            "UPDATE jobs SET finished = finished - 1, failed = failed - ?, nodes = nodes - ? WHERE id = ?",
            params![self.answer.is_none(), nodes, job],
        )
        .map(drop)
    }

    /// Format 1 kept no bounds of a finished position but those of its answer.
    fn seed_root(&self, db: &Connection) -> rusqlite::Result<()> {
        let id = self.id;
        let mut any = db.prepare_cached("SELECT 1 FROM vertices WHERE job = ? AND place = ?")?;
        let Some(answer) = self
            .answer
            .as_ref()
            .filter(|_| self.problem.first_moves.is_empty() && self.problem.stipulation.is_none())
        else {
            return Ok(());
        };
        // A position that never had its turn keeps its first try.
        if answer.nodes == 0 || any.exists(params![id.job, id.index])? {
            return Ok(());
        }
        let root = self.problem.root(answer.attacker(&self.problem));
        save_vertex(db, id, &VertexRecord::leaf(root.key(), answer.interval.at_least))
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
        db.execute(
            &format!("UPDATE jobs SET paused = 0, cancelled = 0 WHERE {unfinished}"),
            [job],
        )?;
        if let Some(time) = time {
            let update = format!("UPDATE jobs SET time_ms = ?2 WHERE {unfinished}");
            db.execute(
                &update,
                params![job, (time != Duration::MAX).then(|| signed(time.as_millis()))],
            )?;
            db.execute("UPDATE positions SET clock_start_us = elapsed_us WHERE job = ?", [job])?;
        }
        self.commit(db)?;
        Ok(open.iter().map(|finished| finished.id).collect())
    }

    /// Drops the unchecked mates that faulty workers had a part in, and reopens such results and drafts
    /// with no bounds. Returns those. The scheduler withdraws the bounds of the searches under way.
    pub fn withdraw(&mut self) -> Result<Vec<PositionId>> {
        let faulty = "worker IN (SELECT worker FROM faults)";
        let suspects: Vec<_> = (self
            .db
            .prepare(&format!("SELECT DISTINCT job, place FROM sources WHERE {faulty}"))?)
        .query_map([], place_of)?
        .collect::<Result<_, _>>()?;
        let suspects: Result<Vec<_>> = suspects.into_iter().map(|id| self.position(id)).collect();
        let (suspects, mut reopened) = (suspects?, Vec::new());
        let db = self.begin()?;
        let is_checked = |answer: &Answer| answer.check == Check::Passed;
        for position in suspects.into_iter().flatten() {
            let (id, problem) = (position.id, problem_from(&position.problem)?);
            // An error has no bounds, and says who is at fault.
            let finished = Finished::of(&position)?.filter(|it| it.answer.is_some());
            let result = finished.as_ref().and_then(|it| it.answer.clone()).filter(is_checked);
            save_best(
                &db,
                id,
                &problem,
                result.or(position.mate(&problem)?.filter(is_checked)).as_ref(),
            )?;
            match finished {
                Some(finished) => finished.reopen(&db)?,
                None if position.draft.is_none() || position.result.is_some() => continue,
                None => {}
            }
            set(&db, id, "draft", None)?;
            ["vertices", "history", "examples"]
                .into_iter()
                .try_for_each(|table| clear(&db, id, table))?;
            reopened.push(id);
        }
        db.execute(&format!("DELETE FROM sources WHERE {faulty}"), [])?;
        self.commit(db)?;
        Ok(reopened)
    }
}
