//! Taking results back into the search: at the user's wish, or since a faulty worker had a part in them.

use anyhow::Result;
use deepmate_model::{Answer, Goal, Interval, MAX_MATE, NEVER, Problem, Verdict};
use deepmate_proto::{convert, pb};
use deepmate_scheduler::{JobId, PositionId, VertexRecord};
use rusqlite::{Connection, params};

use super::{
    Store, StoredPosition, milliseconds,
    positions::place_of,
    save::{save_best, save_vertex},
    signed,
};
use crate::handle::NewTime;

/// Whether more search could add to an answer.
pub(crate) fn is_open(problem: &Problem, answer: &Answer, check: pb::Check) -> bool {
    match answer.verdict {
        Verdict::GameOver(_) | Verdict::NoMate => false,
        Verdict::Unknown => answer.interval.at_least <= MAX_MATE,
        _ if check == pb::Check::ProofTooLate => true,
        _ if problem.goal == Goal::Any => false,
        Verdict::Mate if problem.goal == Goal::AllKeys => !answer.all_keys,
        Verdict::Mate | Verdict::Mated => !answer.is_shortest(),
    }
}

/// A finished position with its problem, and its answer unless it failed.
struct Finished {
    position: StoredPosition,
    result: pb::PositionResult,
    problem: Problem,
    answer: Option<Answer>,
}

impl Finished {
    fn of(mut position: StoredPosition) -> Result<Option<Finished>> {
        let Some(result) = position.result.take() else { return Ok(None) };
        let problem = position.read_problem()?.0;
        let answer = result.answer.as_ref().map(|answer| convert::answer_from(&problem, answer));
        Ok(Some(Finished { answer: answer.transpose()?, position, result, problem }))
    }

    fn has_mate(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.mate().is_some())
    }

    /// Its time starts again.
    fn reopen(&self, db: &Connection) -> rusqlite::Result<()> {
        let PositionId { job, index } = self.position.id;
        let nodes = signed(self.answer.as_ref().map_or(0, |answer| answer.nodes));
        db.execute(
            "UPDATE positions SET result = NULL, nodes = max(nodes, ?1), elapsed_us = ?2,
                clock_start_us = ?2 WHERE job = ?3 AND place = ?4",
            params![nodes, signed(self.result.elapsed_us), job, index],
        )?;
        db.execute(
            "UPDATE jobs SET finished = finished - 1, failed = failed - ?, nodes = nodes - ? WHERE id = ?",
            params![self.answer.is_none(), nodes, job],
        )
        .map(drop)
    }

    /// Format 1 kept no bounds of a finished position but those of its answer.
    fn seed_root(&self, db: &Connection) -> rusqlite::Result<()> {
        let id = self.position.id;
        let mut any = db.prepare_cached("SELECT 1 FROM vertices WHERE job = ? AND place = ?")?;
        let Some(answer) = self.answer.as_ref().filter(|_| self.problem.first_moves.is_empty())
        else {
            return Ok(());
        };
        if any.exists(params![id.job, id.index])? {
            return Ok(());
        }
        let root = self.problem.root(self.problem.mover() ^ (answer.verdict == Verdict::Mated));
        let (key, interval) = (root.key(), Interval { at_most: NEVER, ..answer.interval });
        let (best, expanded, split_for_prover, split_for_finder) = Default::default();
        let vertex =
            VertexRecord { key, interval, best, expanded, split_for_prover, split_for_finder };
        save_vertex(db, id, &vertex)
    }
}

impl Store {
    /// Ends a job's pause, and reopens each result that more search could add to. Returns those.
    pub fn resume(&mut self, job: JobId, time: NewTime) -> Result<Vec<PositionId>> {
        let mut open = Vec::new();
        self.read_positions(job, 0, |position| {
            open.extend(Finished::of(position)?.filter(|it| {
                it.answer
                    .as_ref()
                    .is_none_or(|answer| is_open(&it.problem, answer, it.result.check()))
            }));
            Ok(true)
        })?;
        let db = self.begin()?;
        for finished in &open {
            finished.reopen(&db)?;
            finished.seed_root(&db)?;
            if finished.has_mate() {
                save_best(&db, finished.position.id, Some(&finished.result))?;
            }
        }
        let unfinished = "id = ?1 AND finished < positions";
        db.execute(
            &format!("UPDATE jobs SET paused = 0, cancelled = 0 WHERE {unfinished}"),
            [job],
        )?;
        if let NewTime::Set(time) = time {
            let update = format!("UPDATE jobs SET time_ms = ?2 WHERE {unfinished}");
            db.execute(&update, params![job, time.map(milliseconds)])?;
            db.execute("UPDATE positions SET clock_start_us = elapsed_us WHERE job = ?", [job])?;
        }
        self.commit(db)?;
        Ok(open.iter().map(|finished| finished.position.id).collect())
    }

    /// Drops the unchecked mates that faulty workers had a part in, and reopens such results with
    /// no bounds. Returns those. The scheduler withdraws the bounds of unfinished positions.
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
        let is_checked = |result: &pb::PositionResult| result.check() == pb::Check::Passed;
        for position in suspects.into_iter().flatten() {
            let id = position.id;
            save_best(&db, id, position.best.as_ref().filter(|best| is_checked(best)))?;
            // An error has no bounds, and says who is at fault.
            let Some(finished) = Finished::of(position)?.filter(|it| it.answer.is_some()) else {
                continue;
            };
            finished.reopen(&db)?;
            if is_checked(&finished.result) {
                save_best(&db, id, Some(&finished.result))?;
            }
            for table in ["vertices", "history"] {
                let delete = format!("DELETE FROM {table} WHERE job = ? AND place = ?");
                db.execute(&delete, params![id.job, id.index])?;
            }
            reopened.push(id);
        }
        db.execute(&format!("DELETE FROM sources WHERE {faulty}"), [])?;
        self.commit(db)?;
        Ok(reopened)
    }
}
