//! Prometheus metrics.

use std::{
    fmt::Write,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

macro_rules! metrics {
    ($($name:ident: $kind:ident $help:literal,)*) => {
        #[derive(Default)]
        pub(crate) struct Metrics {
            $(pub $name: Metric,)*
        }

        impl Metrics {
            /// In the text exposition format.
            pub fn render(&self) -> String {
                let mut text = String::new();
                $(self.$name.write(&mut text, stringify!($name), stringify!($kind), $help);)*
                text
            }
        }
    };
}

metrics! {
    workers: gauge "Workers that are connected.",
    worker_threads: gauge "Their search threads.",
    tasks: gauge "Tasks that are out with workers.",
    jobs: gauge "Unfinished jobs.",
    positions: gauge "Positions without a result, in all jobs.",
    store_failing: gauge "1 while the store cannot be written.",
    nodes_total: counter "Nodes that workers have reported.",
    tasks_assigned_total: counter "Tasks that were handed out.",
    tasks_lost_total: counter "Tasks that were taken from a lost or silent worker.",
    bounds_shared_total: counter "Table entries that were passed on to the workers.",
    positions_finished_total: counter "Positions whose result was stored.",
    positions_failed_total: counter "Positions whose results contradicted each other or the checker.",
    faults_total: counter "False results that were found and withdrawn.",
    proofs_checked_total: counter "Mates that passed the proof checker.",
}

#[derive(Default)]
pub(crate) struct Metric(AtomicU64);

impl Metric {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn set(&self, value: usize) {
        self.0.store(value as u64, Relaxed);
    }

    fn write(&self, text: &mut String, name: &str, kind: &str, help: &str) {
        let (name, value) = (format!("deepmate_{name}"), self.0.load(Relaxed));
        let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}");
    }
}
