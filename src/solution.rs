//! What `solve` writes beside its answer: the proof and the composer's test.
