//! Ctrl-C, and SIGTERM as `timeout`, Slurm, systemd and Docker send it. The first one asks the work to
//! end in good order. A second ends the process, with the status that a shell gives such an end.

use std::{
    io,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use deepmate_api::Cancel;
#[cfg(unix)]
use tokio::signal::unix;
use tokio::sync::watch;

/// `timeout` signals its child and then the whole group, so one request can come twice.
const SAME_REQUEST: Duration = Duration::from_millis(250);
pub const BY_CTRL_C: u8 = 130;

/// Is set by the first signal.
pub static INTERRUPT: LazyLock<Cancel> = LazyLock::new(Cancel::new);

pub fn is_interrupted() -> bool {
    INTERRUPT.is_cancelled()
}

/// What it returns turns true at the first signal.
pub fn catch() -> Result<watch::Receiver<bool>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut signals =
        runtime.block_on(async { Signals::new() }).context("cannot listen for signals")?;
    let (first, has_come) = watch::channel(false);
    let wait = async move {
        signals.next().await;
        let start = Instant::now();
        INTERRUPT.cancel();
        first.send_replace(true);
        loop {
            let status = signals.next().await;
            if start.elapsed() > SAME_REQUEST {
                std::process::exit(status.into());
            }
        }
    };
    thread::Builder::new().spawn(move || runtime.block_on(wait))?;
    Ok(has_come)
}

#[cfg(unix)]
struct Signals(unix::Signal, unix::Signal);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Signals> {
        Ok(Signals(
            unix::signal(unix::SignalKind::interrupt())?,
            unix::signal(unix::SignalKind::terminate())?,
        ))
    }

    /// Waits for one, and gives its exit status.
    async fn next(&mut self) -> u8 {
        tokio::select! { _ = self.0.recv() => BY_CTRL_C, _ = self.1.recv() => 143 }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Signals> {
        tokio::signal::windows::ctrl_c().map(Signals)
    }

    async fn next(&mut self) -> u8 {
        self.0.recv().await;
        BY_CTRL_C
    }
}
