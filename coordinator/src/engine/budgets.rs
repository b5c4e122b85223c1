//! The core time of jobs, and pausing those that have spent their budgets.

use std::time::Duration;

use deepmate_proto::pb;
use deepmate_scheduler::JobId;

use super::Engine;

impl Engine {
    /// Notes what is left of the budget of a job that is about to run.
    pub(super) fn open_budget(&mut self, job: &pb::Job) {
        let unsaved = self.unsaved.used.get(&job.id).copied().unwrap_or_default();
        self.budgets_left.remove(&job.id);
        if let Some(budget_us) = job.budget_us {
            let left = Duration::from_micros(budget_us.saturating_sub(job.used_us));
            self.budgets_left.insert(job.id, left.saturating_sub(unsaved));
        }
    }

    pub(super) fn spend(&mut self, used: Vec<(JobId, Duration)>) {
        for (job, time) in used {
            *self.unsaved.used.entry(job).or_default() += time;
            self.budgets_left.entry(job).and_modify(|left| *left = left.saturating_sub(time));
        }
    }

    /// The workers are freed even while the pause cannot be stored.
    pub(super) fn pause_spent_jobs(&mut self) {
        let spent = self.budgets_left.iter().filter(|(_, left)| left.is_zero());
        for job in Vec::from_iter(spent.map(|(&job, _)| job)) {
            self.scheduler.pause(job);
            self.save();
            if self.trouble.is_none() && self.store.mark(job, "paused = NOT cancelled").is_ok() {
                tracing::info!(job, "has spent its budget");
                self.budgets_left.remove(&job);
                self.handle.shared.results.send_replace(());
            }
        }
    }
}
