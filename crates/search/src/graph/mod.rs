//! The search for very long mates: best-first, on a stored graph with no depth in its keys.
//!
//! It works in rounds. A forward pass from the root follows edges in the order of their regret, on
//! into new positions. Backward passes then give each vertex its mate distance within the graph,
//! and the cost of improving on that. Costs only steer. A graph with no open edge that matters is
//! exhaustive, and so gives a lower bound too.

mod backward;
mod collect;
mod edge;
mod examples;
mod expand;
mod first_cost;
mod forward;
mod graft;
mod index;
mod lower_bound;
mod pool;
mod queue;
mod recost;
mod round;
mod search;
mod set;
mod store;
mod tally;
mod upkeep;
mod values;
mod vertex;

pub(crate) use self::{
    examples::SideLine,
    pool::{GraphLease, GraphPool},
    search::{GraphSearch, explore},
};
