//! The cluster end to end: real processes and sockets on the loopback.

mod access;
mod answers;
mod budgets;
mod certificates;
mod checkpoints;
mod faults;
mod front_ends;
mod harness;
#[cfg(unix)]
mod hosts;
mod learning;
mod leaving;
mod liars;
mod moremovers;
mod resume;
#[path = "../solve_support/mod.rs"]
mod solve_support;
mod stipulations;
mod store;
