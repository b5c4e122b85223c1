//! A problem under another stipulation than direct mate, split among the workers by its first moves.

use std::time::{Duration, Instant};

use deepmate_board::Move;
use deepmate_model::{analysis::Analysis, stipulation::Stipulation};
use deepmate_proto::{
    JobsClient, Link, pb,
    stipulations::{add_solutions, part_to},
};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};
use tonic::Status;

use super::client::{Client, RETRY_EVERY, failure, is_passing};
use crate::api::{
    Result,
    case::{Case, Solved},
    threads::TICK,
};

/// More parts even the load out, but each begins with an empty table.
const PARTS_PER_WORKER: usize = 3;
/// How long after the time is up the workers' last solutions may take to come.
const GRACE: Duration = Duration::from_secs(1);
const MOST_TRIES: usize = 100;

impl Client {
    pub(super) fn solve_parts(
        &self,
        case: &Case,
        stipulation: Stipulation,
        time: Option<Duration>,
        stop: &dyn Fn() -> bool,
    ) -> Result<Solved> {
        let (start, request) = (Instant::now(), case.request(stipulation));
        let list =
            self.call(async |client: &mut JobsClient| client.list(pb::ListRequest {}).await)?;
        if list.workers.is_empty() {
            (self.notify)("the problem is waiting for a worker");
        }
        let mut moves = request.position.legal_moves().to_vec();
        moves.retain(|&m| request.allows(m) && !request.is_key_played);
        let count =
            if list.workers.len() == 1 { 1 } else { PARTS_PER_WORKER * list.workers.len().max(1) };
        let share = |index| moves.iter().copied().skip(index).step_by(count).collect();
        let shares: Vec<Vec<Move>> = (0..count.min(moves.len())).map(share).collect();
        let mut found =
            Analysis { complete: true, ..Analysis::new(case.problem.game.clone(), stipulation) };
        let nodes = self.block_on(async {
            let (mut parts, mut nodes) = (JoinSet::new(), 0_u64);
            for (index, moves) in shares.iter().enumerate() {
                let most_solutions = request.most_solutions as u32;
                let part =
                    pb::Part { most_solutions, ..part_to(&request.position, stipulation, moves) };
                let solving = solve_part(self.link.clone(), part, start, time);
                parts.spawn(async move { (index, solving.await) });
            }
            let is_late = || time.is_some_and(|time| start.elapsed() > time.saturating_add(GRACE));
            while !parts.is_empty()
                && !stop()
                && !is_late()
                && found.count() <= request.most_solutions
            {
                let Ok(Some(joined)) = timeout(TICK, parts.join_next()).await else { continue };
                let (index, answer) = joined.map_err(failure)?;
                let answer = answer.map_err(|status| self.error(&status))?;
                add_solutions(&mut found, &shares[index], &answer)
                    .map_err(|cause| failure(format!("a worker is faulty: {cause}")))?;
                found.complete &= answer.complete;
                nodes = nodes.saturating_add(answer.nodes);
            }
            found.complete &= parts.is_empty();
            Result::Ok(nodes)
        })?;
        Ok(Solved::of_analysis(&case.problem, found, nodes, start.elapsed()))
    }
}

/// Asks again through a loss of the connection, or a restart of the coordinator.
async fn solve_part(
    link: Link,
    part: pb::Part,
    start: Instant,
    time: Option<Duration>,
) -> Result<pb::Solutions, Status> {
    let mut tries = 0;
    loop {
        let left = time.map(|time| time.saturating_sub(start.elapsed()).as_millis());
        let part =
            pb::Part { time_ms: left.map(|ms| ms.try_into().unwrap_or(u64::MAX)), ..part.clone() };
        match async { link.stipulations().await?.solve(part).await }.await {
            Err(status) if is_passing(&status) && tries < MOST_TRIES => sleep(RETRY_EVERY).await,
            answer => return Ok(answer?.into_inner()),
        }
        tries += 1;
    }
}
