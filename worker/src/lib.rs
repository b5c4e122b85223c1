//! A worker: it takes subtrees from a coordinator and searches them.
//!
//! [`Desk`] and [`execute`] do no I/O, so the simulator runs them as they are. The `network`
//! feature puts them behind a gRPC stream.

mod desk;
mod execute;
#[cfg(feature = "network")]
mod network;
#[cfg(feature = "network")]
mod pool;

pub use desk::{Desk, Signal};
pub use execute::execute;
#[cfg(feature = "network")]
#[doc(hidden)]
pub use network::run_with_tables;
#[cfg(feature = "network")]
pub use network::{Config, run};
