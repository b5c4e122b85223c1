//! The cluster's decisions as a pure state machine.
