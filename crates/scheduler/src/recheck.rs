//! Searching a sample of the "no mate" results again, on another worker. A mate has a proof, but
//! a lower bound has only its worker's word.

use std::collections::BTreeMap;

use deepmate_model::Distance;

use crate::{
    graph::VertexId,
    message::{TaskId, WorkerId},
};

/// So many of each worker's first results are all searched again.
const PROBATION: u64 = 3;
/// A worker that lies about a bound may lie about its work too.
const LEAST_BUDGET: u64 = 600_000;
/// A position's answer waits for the rechecks of up to this size.
const LARGEST_AWAITED: u64 = 4_000_000;

pub(crate) struct Recheck {
    pub vertex: VertexId,
    pub id: TaskId,
    pub claimant: WorkerId,
    pub budget: u64,
    /// Once it is out.
    pub worker: Option<WorkerId>,
}

impl Recheck {
    /// Of a result that took this much work. The other worker starts with a cold table.
    pub fn new(vertex: VertexId, id: TaskId, claimant: WorkerId, work: u64) -> Recheck {
        let budget = work.saturating_mul(2).saturating_add(LEAST_BUDGET);
        Recheck { vertex, id, claimant, budget, worker: None }
    }

    pub fn is_awaited(&self) -> bool {
        self.budget <= LARGEST_AWAITED
    }
}

/// Picks the results.
#[derive(Default)]
pub(crate) struct Sampler {
    claims: BTreeMap<WorkerId, u64>,
}

impl Sampler {
    /// After probation it picks one in so many; none at all for 0.
    pub fn picks(&mut self, one_in: u32, worker: WorkerId, task: TaskId, depth: Distance) -> bool {
        let claims = self.claims.entry(worker).or_default();
        *claims += 1;
        let lot = task.node.with(depth.into()).with(*claims).0 as u64;
        one_in > 0 && (*claims <= PROBATION || lot.is_multiple_of(one_in.into()))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use deepmate_board::{Position, Rules};
    use deepmate_model::{Interval, Problem};

    use crate::*;

    /// The tasks that go out after worker 1 has reported these bounds of the root.
    fn tasks_after(claims: &[Interval]) -> Vec<Assignment> {
        let mut scheduler = Scheduler::new(Settings::default(), Duration::ZERO);
        [1, 2].into_iter().for_each(|id| scheduler.join(id, 1, Duration::from_millis(1)));
        let problem = Problem::new(Position::initial(), Rules::Problem);
        let submission = Submission { has_first_try: false, ..Submission::new(0, problem) };
        scheduler.add(1, JobRules::default(), vec![submission]);
        let tasks = |scheduler: &mut Scheduler| {
            let orders = scheduler.advance(Duration::ZERO).orders.into_iter();
            Vec::from_iter(orders.filter_map(|(_, order)| match order {
                Order::Assign(task) => Some(*task),
                _ => None,
            }))
        };
        let id = tasks(&mut scheduler)[0].id;
        for &interval in claims {
            let searched = Searched::of(interval);
            scheduler.report(1, Report { id, nodes: 1, result: TaskResult::Searched(searched) });
        }
        tasks(&mut scheduler)
    }

    #[test]
    fn no_recheck_goes_out_during_a_dispute() {
        let denial = Interval::no_mate_within(4);
        assert!(tasks_after(&[denial]).iter().any(|task| task.id.kind == TaskKind::Recheck));
        let tasks = tasks_after(&[denial, Interval::mate_within(3)]);
        assert_eq!(Vec::from_iter(tasks.iter().map(|task| task.id.kind)), [TaskKind::Proof]);
    }
}
