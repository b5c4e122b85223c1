-- From format 2 to 3. A problem now holds its guidance and its record, and may have any
-- stipulation. A job's listing has only the records that are no positions of it.

ALTER TABLE positions DROP guidance;

-- An answer that workers still add to. Like the vertices, it outlives a result that is open.
ALTER TABLE positions ADD draft BLOB;

-- The core time that a job has had, and that after which it is paused.
ALTER TABLE jobs ADD used_us INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD budget_us INTEGER;

-- The core time that a position's prover has had.
ALTER TABLE positions ADD proving_us INTEGER NOT NULL DEFAULT 0;
ALTER TABLE history ADD proving_us INTEGER NOT NULL DEFAULT 0;

-- The latest batches of examples of a position's roots. They only steer, so they have no checksum.
CREATE TABLE examples (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    place INTEGER NOT NULL,
    number INTEGER NOT NULL,
    root BLOB NOT NULL,
    batch BLOB NOT NULL,
    PRIMARY KEY (job, place, number)
);
