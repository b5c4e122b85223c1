-- Format 1. Problems and results are the messages of deepmate/v1/jobs.proto.

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    request BLOB UNIQUE,
    submitted INTEGER NOT NULL DEFAULT (unixepoch()),
    fen TEXT NOT NULL,
    time_ms INTEGER,
    want_proof INTEGER NOT NULL,
    cancelled INTEGER NOT NULL DEFAULT 0,
    positions INTEGER NOT NULL,
    finished INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    nodes INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE positions (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    place INTEGER NOT NULL,
    problem BLOB NOT NULL,
    nodes INTEGER NOT NULL DEFAULT 0,
    elapsed_us INTEGER NOT NULL DEFAULT 0,
    result BLOB,
    proof BLOB,
    PRIMARY KEY (job, place)
);

-- The top of the tree of each unfinished position.
CREATE TABLE vertices (
    job INTEGER NOT NULL,
    place INTEGER NOT NULL,
    key BLOB NOT NULL,
    at_least INTEGER NOT NULL,
    at_most INTEGER NOT NULL,
    best INTEGER,
    expanded INTEGER NOT NULL,
    split_for_prover INTEGER NOT NULL,
    split_for_finder INTEGER NOT NULL,
    PRIMARY KEY (job, place, key)
) WITHOUT ROWID;

-- The solver version that the vertices are from.
CREATE TABLE solver (version INTEGER NOT NULL);
INSERT INTO solver VALUES (0);
