//! The messages on their way to the coordinator.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use deepmate_model::Bound;
use deepmate_proto::{
    bounds::bounds_to,
    pb::{self, from_worker::Message as Up},
};
use tokio::sync::mpsc;
use tokio_stream::{Stream, StreamExt, wrappers::UnboundedReceiverStream};

/// No report or heartbeat waits behind more messages of table entries than this.
const MOST_UNSENT_BOUNDS: usize = 2;

pub struct Uplink {
    sender: mpsc::UnboundedSender<Up>,
    unsent_bounds: Arc<AtomicUsize>,
}

impl Uplink {
    /// With the stream that the connection reads as fast as the link allows.
    pub(crate) fn new() -> (Uplink, impl Stream<Item = pb::FromWorker>) {
        let ((sender, receiver), unsent) =
            (mpsc::unbounded_channel(), Arc::<AtomicUsize>::default());
        let uplink = Uplink { sender, unsent_bounds: unsent.clone() };
        let wrap = move |message| {
            unsent.fetch_sub(matches!(message, Up::Bounds(_)).into(), Relaxed);
            pb::FromWorker { message: Some(message) }
        };
        (uplink, UnboundedReceiverStream::new(receiver).map(wrap))
    }

    /// A lost connection shows on the way down.
    pub fn send(&self, message: Up) {
        self.unsent_bounds.fetch_add(matches!(message, Up::Bounds(_)).into(), Relaxed);
        let _ = self.sender.send(message);
    }

    /// Takes table entries only if the link has room. Until then the solver keeps the costliest.
    pub fn share(&self, take: impl FnOnce() -> Vec<Bound>) {
        if self.unsent_bounds.load(Relaxed) < MOST_UNSENT_BOUNDS {
            let bounds = take();
            if !bounds.is_empty() {
                self.send(Up::Bounds(bounds_to(&bounds)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::Key;
    use deepmate_model::Interval;

    use super::*;

    #[tokio::test]
    async fn a_heartbeat_waits_behind_few_entries_on_a_stalled_link() {
        let (uplink, mut link) = Uplink::new();
        let mut taken = 0;
        let mut share = || {
            uplink.share(|| {
                taken += 1;
                vec![Bound { key: Key(1), interval: Interval::UNKNOWN, best: None, work: 9 }]
            })
        };
        (0..1000).for_each(|_| share());
        uplink.send(Up::Heartbeat(pb::Heartbeat::default()));
        for _ in 0..MOST_UNSENT_BOUNDS {
            assert!(matches!(link.next().await.unwrap().message, Some(Up::Bounds(_))));
        }
        assert!(matches!(link.next().await.unwrap().message, Some(Up::Heartbeat(_))));
        share();
        assert_eq!(taken, MOST_UNSENT_BOUNDS + 1);
    }
}
