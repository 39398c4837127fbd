-- What is kept of each upload's text, to tell copies of it. `relative_id` is the upload that it was traced to.
CREATE TABLE sketches (
    upload_id INTEGER PRIMARY KEY REFERENCES uploads ON DELETE CASCADE,
    relative_id INTEGER,
    sketch BLOB NOT NULL
) STRICT;
CREATE INDEX sketches_by_relative ON sketches (relative_id);

-- The first few uploads that have each key of a sketch or a name. `name` is `owner/skill`.
CREATE TABLE listings (
    key INTEGER NOT NULL,
    upload_id INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (key, upload_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX listings_by_upload ON listings (upload_id);

-- Where each upload holds an indicator. `wording` is a hash of that line, and `flagged` its gravest finding's outcome,
-- or empty where the indicator cannot have been planted.
CREATE TABLE indicators (
    key INTEGER NOT NULL,
    upload_id INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    wording INTEGER NOT NULL,
    flagged TEXT NOT NULL,
    PRIMARY KEY (key, upload_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX indicators_by_upload ON indicators (upload_id);

-- One row for each indicator. `sharer` is the one skill that holds it, or empty once it may tie several together.
-- `interest` says how soon campaigns look at it, and is 0 for never. `sightings` only ever grows.
CREATE TABLE indicator_facts (
    key INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    shown TEXT NOT NULL,
    role INTEGER NOT NULL,
    shady INTEGER NOT NULL,
    sharer TEXT NOT NULL,
    interest INTEGER NOT NULL,
    sightings INTEGER NOT NULL,
    last_upload INTEGER NOT NULL
) STRICT;
CREATE INDEX indicator_facts_shared ON indicator_facts (interest, last_upload) WHERE sharer = '';
