//! Which subtrees the prover should search next.
//!
//! Every vertex deepens by itself: its question is whether there is a mate in `at_least`. All of
//! the attacker's moves are searched at once, since all must fail; of the defences only the
//! favourite is, since one is enough. A subtree that is done with the root's depth goes on to the
//! next, so no worker waits for an iteration to end. A favourite that is mated, or a task that overran,
//! takes many round trips to clear up, so those tasks are urgent, while there is other work to do.

mod choice;
mod plan;
mod visit;

pub(crate) use self::{plan::ProverPlan, visit::Terms};
