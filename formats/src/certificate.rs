//! Writing a strategy as a proof file.
