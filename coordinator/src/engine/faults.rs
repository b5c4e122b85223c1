//! What follows a false result: its worker is named and turned away, the others clear their
//! tables, and the results that it had a part in are searched again.

use deepmate_scheduler::{Conclusion, Fault};

use super::Engine;
use crate::store::FaultRecord;

impl Engine {
    /// Acts on the scheduler's faults, and names their workers in the conclusions that they ended.
    pub(super) fn take_faults(&mut self, faults: Vec<Fault>, conclusions: &mut [Conclusion]) {
        for Fault { position, workers, cause } in faults {
            let shared = self.handle.shared.clone();
            shared.metrics.faults_total.add(1);
            let mut names = Vec::new();
            for worker in
                workers.iter().copied().map(Some).chain(workers.is_empty().then_some(None))
            {
                let name = worker.map(|id| shared.connections.name(id)).unwrap_or_default();
                let (job, index) = (position.job, position.index);
                tracing::error!(worker = name, job, position = index, "a false result: {cause}");
                names.extend(worker.map(|_| format!("worker {name}")));
                shared.connections.distrust(worker, &cause);
                self.unsaved.faults.push(FaultRecord {
                    position,
                    worker,
                    name,
                    cause: cause.clone(),
                });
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
