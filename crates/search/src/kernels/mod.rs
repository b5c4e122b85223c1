//! The last few plies, each with code of its own: mate in 1, 2 and 3.

mod covering;
pub(crate) mod kernel;
mod king_zone;
pub(crate) mod mate_in_one;
mod mate_in_three;
mod mate_in_two;
mod move_sets;
mod replies;
mod sieve;
