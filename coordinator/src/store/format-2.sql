-- From format 1 to 2. From here on, each blob but a request and a key ends with a checksum.

ALTER TABLE jobs ADD paused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD listing BLOB;

ALTER TABLE positions ADD guidance BLOB;
-- The best mate that was announced before the result. `proof` is that of the best checked one.
ALTER TABLE positions ADD best BLOB;
-- The elapsed time from which the limit counts.
ALTER TABLE positions ADD clock_start_us INTEGER NOT NULL DEFAULT 0;

-- Vertices now outlive a result that leaves something to search.
ALTER TABLE vertices ADD checksum INTEGER NOT NULL DEFAULT 0;

-- Each change of a position's interval.
CREATE TABLE history (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    place INTEGER NOT NULL,
    at_least INTEGER NOT NULL,
    at_most INTEGER NOT NULL,
    elapsed_us INTEGER NOT NULL,
    nodes INTEGER NOT NULL,
    PRIMARY KEY (job, place, at_least, at_most)
) WITHOUT ROWID;

-- The workers that a position's bounds are from.
CREATE TABLE sources (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    place INTEGER NOT NULL,
    worker INTEGER NOT NULL,
    PRIMARY KEY (job, place, worker)
) WITHOUT ROWID;

-- False results. `worker` is null where the sender could not be told.
CREATE TABLE faults (
    time INTEGER NOT NULL DEFAULT (unixepoch()),
    job INTEGER NOT NULL,
    place INTEGER NOT NULL,
    worker INTEGER,
    name TEXT NOT NULL,
    cause TEXT NOT NULL
);
