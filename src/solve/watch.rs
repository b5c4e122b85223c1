//! Ctrl-C, and SIGTERM as `timeout`, Slurm, systemd and Docker send it.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

/// `timeout` signals its child and then the whole group, so one request can come twice.
const SAME_REQUEST: Duration = Duration::from_millis(250);
const SIGINT: i32 = 2;

pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// The first signal stops the search, and the second the process.
pub fn catch_interrupts() -> Result<()> {
    ctrlc::set_handler(|| on_signal(SIGINT)).context("cannot listen for Ctrl-C")?;
    // ctrlc could take SIGTERM too, but only with SIGHUP, which would defeat `nohup`.
    #[cfg(unix)]
    signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM])
        .and_then(|mut signals| {
            std::thread::Builder::new().spawn(move || signals.forever().for_each(on_signal))
        })
        .context("cannot listen for SIGTERM")?;
    Ok(())
}

fn on_signal(number: i32) {
    static FIRST: OnceLock<Instant> = OnceLock::new();
    let first = FIRST.get_or_init(Instant::now);
    if INTERRUPTED.swap(true, Relaxed) && first.elapsed() > SAME_REQUEST {
        std::process::exit(128 + number);
    }
}
