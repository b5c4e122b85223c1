//! The core time that a position's prover has had, which forecasts go by.

use std::time::Duration;

use deepmate_model::forecast::Load;

#[derive(Default)]
pub(crate) struct LoadMeter {
    /// The prover's, before this coordinator had the position.
    earlier: Duration,
    /// Of all searches since, with their work and the prover's part of that.
    pub core_time: Duration,
    work: u64,
    proving: u64,
}

impl LoadMeter {
    pub fn after(earlier: Duration) -> LoadMeter {
        LoadMeter { earlier, ..LoadMeter::default() }
    }

    pub fn add(&mut self, work: u64, proving: u64) {
        self.work = self.work.saturating_add(work);
        self.proving = self.proving.saturating_add(proving);
    }

    pub fn proving(&self) -> Duration {
        self.earlier + self.core_time.mul_f64(self.provers_share())
    }

    pub fn on(&self, threads: usize) -> Load {
        Load { threads, proving: self.proving(), provers_share: self.provers_share() }
    }

    fn provers_share(&self) -> f64 {
        self.proving as f64 / self.work.max(1) as f64
    }
}
