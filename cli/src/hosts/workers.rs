//! Keeping a worker on each host, through lost connections.

use std::{sync::Arc, time::Duration};

use deepmate_api::Link;
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{Instant, timeout},
};

use super::ssh::{Failure, Launch};
use crate::{signals::INTERRUPT, status::interject};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// How the hosts stand.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub has_any_started: bool,
    /// Those whose first try is still under way,
    pub untried: usize,
    /// and those that are not given up.
    pub left: usize,
}

/// A task for each host, which closes its connection and ends once `end` turns true.
pub fn start(
    hosts: &[String],
    launch: Launch,
    link: &Link,
    end: &watch::Receiver<bool>,
) -> (JoinSet<()>, watch::Receiver<Count>) {
    let all = Count { has_any_started: false, untried: hosts.len(), left: hosts.len() };
    let (launch, (count, counted)) = (Arc::new(launch), watch::channel(all));
    let task = |host: &String| {
        keep(host.clone(), launch.clone(), link.clone(), count.clone(), end.clone())
    };
    (hosts.iter().map(task).collect(), counted)
}

async fn keep(
    host: String,
    launch: Arc<Launch>,
    link: Link,
    count: watch::Sender<Count>,
    end: watch::Receiver<bool>,
) {
    let ended = async || _ = end.clone().wait_for(|&has_ended| has_ended).await;
    // What was said last of the host, while it is away.
    let (mut told, mut pause, mut is_first) = (None, FIRST_PAUSE, true);
    while !*end.borrow() {
        let mut started = None;
        let on_start = || {
            started = Some(Instant::now());
            count.send_modify(|count| count.has_any_started = true);
            told.take().inspect(|_| interject(format_args!("host {host} has joined")));
        };
        let Failure { cause, is_lasting } = launch.serve(&host, &link, on_start, ended()).await;
        if *end.borrow() {
            if started.is_none() && told.is_none() {
                interject(format_args!("warning: host {host} had no part in this run: {cause}"));
            }
            return;
        } else if is_lasting {
            interject(format_args!("warning: host {host} is left out: {cause}"));
        } else if told.as_ref() != Some(&cause) {
            interject(format_args!(
                "warning: no connection to host {host}, which is tried again: {cause}"
            ));
        }
        told = Some(cause);
        count.send_modify(|count| {
            count.untried -= usize::from(std::mem::take(&mut is_first));
            count.left -= usize::from(is_lasting);
            if count.left == 0 {
                INTERRUPT.cancel();
            }
        });
        if is_lasting {
            return;
        } else if started.is_some_and(|start| start.elapsed() > LONGEST_PAUSE) {
            pause = FIRST_PAUSE;
        }
        _ = timeout(pause, ended()).await;
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}
