//! The gRPC protocol: generated messages, their conversions, and the way to a coordinator.

mod bounds;
pub mod convert;
mod link;
pub mod searches;
pub mod stipulations;
pub mod wire;

pub use link::{JobsClient, Link, LinkError, WorkersClient, describe};
pub use link::{SearchesClient, StipulationsClient, TasksClient};

/// Generated from the files in `deepmate/v1`.
#[allow(clippy::all)]
pub mod pb {
    tonic::include_proto!("deepmate.v1");
}

/// For gRPC reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// Changes when a worker and a coordinator of different releases can no longer work together.
pub const PROTOCOL_VERSION: u32 = 1;

pub const MOST_MESSAGE_BYTES: usize = 16 << 20;
/// In one job.
pub const MOST_POSITIONS: usize = 10_000;

/// A message that is well formed, but says something impossible.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadMessage(String);

impl BadMessage {
    fn new(cause: impl ToString) -> BadMessage {
        BadMessage(cause.to_string())
    }
}

impl From<BadMessage> for tonic::Status {
    fn from(error: BadMessage) -> tonic::Status {
        tonic::Status::invalid_argument(error.0)
    }
}
