//! Judging the solution that comes with a puzzle.
