//! Solving on a cluster.
