//! What follows a false result: its worker is named and turned away, the others clear their
//! tables, and the results that it had a part in are searched again.

use deepmate_scheduler::{Conclusion, Fault};

use super::Engine;
use crate::store::FaultRecord;

impl Engine {
    /// Acts on the scheduler's faults, and names their workers in the conclusions that they ended.
    pub(super) fn take_faults(&mut self, faults: Vec<Fault>, conclusions: &mut [Conclusion]) {
        for Fault { position, workers, cause } in faults {
            let connections = &self.handle.shared.connections;
            self.handle.shared.metrics.faults_total.add(1);
            let (mut names, unknown) = (Vec::new(), workers.is_empty().then_some(None));
            for worker in workers.into_iter().map(Some).chain(unknown) {
                let name = worker.map(|id| connections.name(id)).unwrap_or_default();
                let (job, index, cause) = (position.job, position.index, cause.clone());
                tracing::error!(worker = name, job, position = index, "a false result: {cause}");
                names.extend(worker.map(|_| format!("worker {name}")));
                connections.distrust(worker, &cause);
                self.unsaved.faults.push(FaultRecord { position, worker, name, cause });
            }
            let ended = conclusions.iter_mut().filter(|it| it.id == position && !names.is_empty());
            for error in ended.filter_map(|conclusion| conclusion.outcome.as_mut().err()) {
                *error = format!("{} sent a false result: {error}", names.join(" and "));
            }
            self.has_suspects = true;
        }
    }

    /// To be called when all is stored. It waits for the answers that are with the checker.
    pub(super) fn withdraw_results(&mut self) -> anyhow::Result<()> {
        if self.has_suspects && self.checking == 0 {
            let reopened = self.store.withdraw()?;
            self.has_suspects = false;
            if !reopened.is_empty() {
                let positions = reopened.len();
                tracing::warn!(positions, "results of a faulty worker are searched again");
            }
            self.restart(&reopened)?;
        }
        Ok(())
    }
}
