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
    let mut next = runtime.block_on(async { listen() }).context("cannot listen for signals")?;
    let (first, has_come) = watch::channel(false);
    let mut wait = async move || {
        next().await;
        let start = Instant::now();
        INTERRUPT.cancel();
        first.send_replace(true);
        loop {
            let status = next().await;
            if start.elapsed() > SAME_REQUEST {
                std::process::exit(status.into());
            }
        }
    };
    thread::Builder::new().spawn(move || runtime.block_on(wait()))?;
    Ok(has_come)
}

/// What it returns waits for a signal, and gives its exit status.
#[cfg(unix)]
fn listen() -> io::Result<impl AsyncFnMut() -> u8> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut ctrl_c, mut term) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move || tokio::select! { _ = ctrl_c.recv() => BY_CTRL_C, _ = term.recv() => 143 })
}

#[cfg(windows)]
fn listen() -> io::Result<impl AsyncFnMut() -> u8> {
    let mut ctrl_c = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        ctrl_c.recv().await;
        BY_CTRL_C
    })
}
