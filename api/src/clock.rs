//! The clock, which WebAssembly's standard library lacks.

use std::time::Duration;

#[cfg(target_family = "wasm")]
#[link(wasm_import_module = "deepmate")]
unsafe extern "C" {
    safe fn now() -> f64;
}

/// Measures time on every platform. In WebAssembly, it imports `deepmate.now`, which gives
/// milliseconds as `performance.now` does.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(cfg_select! { target_family = "wasm" => f64, _ => std::time::Instant });

impl Stopwatch {
    /// Starts at zero.
    pub fn start() -> Stopwatch {
        Stopwatch(cfg_select! { target_family = "wasm" => now(), _ => std::time::Instant::now() })
    }

    /// The time since its start.
    pub fn elapsed(&self) -> Duration {
        cfg_select! {
            target_family = "wasm" => Duration::from_micros(((now() - self.0) * 1e3) as u64),
            _ => self.0.elapsed(),
        }
    }
}
