//! How a caller limits and watches a search.

pub use deepmate_model::{Control, NodeLimit, Unlimited};

/// A search was cut short, and its unfinished part says nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stopped;
