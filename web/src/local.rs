//! The requests that need no job, and are answered where they arrive.

use std::{
    sync::{Mutex, OnceLock},
    time::Duration,
};

use deepmate_api::{Solver, Tables};
use serde_json::Value;

use crate::{explore, file, form, refusal::Refusal, repair, scan, view};

/// A browser's time is its user's own.
const REPAIR_TIME: Duration =
    if cfg!(target_family = "wasm") { Duration::MAX } else { Duration::from_secs(15) };

#[derive(Default)]
pub(crate) struct Local {
    hash_mb: usize,
    /// Made when a request first searches.
    solver: OnceLock<Solver>,
    explorations: explore::Recent,
    repairing: Mutex<()>,
}

impl Local {
    pub fn new(hash_mb: usize) -> Local {
        Local { hash_mb, ..Local::default() }
    }

    pub fn solver(&self) -> Result<&Solver, Refusal> {
        if let Some(solver) = self.solver.get() {
            return Ok(solver);
        }
        let solver =
            Solver::builder().threads(1).hash_mb(self.hash_mb).tables(Tables::Memory).build()?;
        Ok(self.solver.get_or_init(|| solver))
    }

    /// Each answer has a limit on its time. The page asks again for more.
    pub fn answer(&self, name: &str, query: &str, body: &[u8]) -> Result<Value, Refusal> {
        match name {
            "preview" => Ok(view::preview(&form::read(body, false)?.0)),
            "file" => file::entries(body, query),
            "scan" => scan::games(self.solver()?, body, query),
            "moves" => explore::unsearched(body),
            "explore" => self.explorations.search(self.solver()?, body),
            "repairs" => {
                let busy =
                    |_| Refusal(503, "other repairs are being looked for: try again soon".into());
                let _turn = self.repairing.try_lock().map_err(busy)?;
                repair::repairs(self.solver()?, body, REPAIR_TIME)
            }
            _ => Err(Refusal::missing("such address")),
        }
    }
}
