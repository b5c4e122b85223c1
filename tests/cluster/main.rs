//! The cluster end to end: real processes and sockets on the loopback.

mod access;
mod answers;
mod faults;
mod front_ends;
mod harness;
mod liars;
mod resume;
#[path = "../solve_support/mod.rs"]
mod solve_support;
mod stipulations;
mod store;
