//! The gRPC protocol: generated messages, their conversions, and the way to a coordinator.

mod analysis;
pub mod answer;
pub mod basics;
pub mod bounds;
pub mod examples;
mod link;
pub mod orders;
pub mod problem;
pub mod reports;

pub use link::{JobsClient, Link, LinkError, describe};

/// Generated from the files in `deepmate/v1`.
#[allow(clippy::all)]
pub mod pb {
    tonic::include_proto!("deepmate.v1");
}

/// For gRPC reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// Changes when a worker and a coordinator of different releases can no longer work together.
pub const PROTOCOL_VERSION: u32 = 5;

/// Of a client's request.
pub const MOST_REQUEST_BYTES: usize = 16 << 20;
/// Of a message with answers, which may list 100,000 long solutions.
pub const MOST_MESSAGE_BYTES: usize = 256 << 20;
/// In one job.
pub const MOST_POSITIONS: usize = 10_000;

type Result<T> = std::result::Result<T, BadMessage>;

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
