//! The selective search: depth-first proof-number search with learned initial numbers.
//!
//! The attacker follows the cheapest move and the defender the dearest, each until the cost leaves
//! a window. There are no disproof numbers, since the finder never rules a mate out. Costs only
//! steer: a mate is stored when a move has one, or when every defence, generated afresh, has one.

mod choice;
mod expand;
mod quick_mate;
mod search;

pub(crate) use self::search::Finder;
