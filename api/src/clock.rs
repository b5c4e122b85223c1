//! The clock, which WebAssembly's standard library lacks.

#[cfg(not(target_family = "wasm"))]
use std::time;
use std::time::Duration;

/// Measures time on every platform. In WebAssembly, it imports `deepmate.now`, which gives
/// milliseconds as `performance.now` does.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(time::Instant);

impl Stopwatch {
    /// Starts at zero.
    pub fn start() -> Stopwatch {
        Stopwatch(time::Instant::now())
    }

    /// The time since its start.
    pub fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }
}

#[cfg(target_family = "wasm")]
mod time {
    use std::time::Duration;

    #[link(wasm_import_module = "deepmate")]
    unsafe extern "C" {
        safe fn now() -> f64;
    }

    #[derive(Clone, Copy, Debug)]
    pub struct Instant(f64);

    impl Instant {
        pub fn now() -> Instant {
            Instant(now())
        }

        pub fn elapsed(&self) -> Duration {
            Duration::from_micros(((now() - self.0) * 1e3) as u64)
        }
    }
}
