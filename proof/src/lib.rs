//! The proof file format and its checker.
