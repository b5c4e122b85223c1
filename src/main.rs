//! The command line: flags and orchestration. The crates do the work.

fn main() {}
