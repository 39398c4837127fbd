-- What is kept of each upload's text, to tell copies of it. `relative_id` is the upload that it was traced to.
CREATE TABLE sketches (
    upload_id BIGINT PRIMARY KEY REFERENCES uploads ON DELETE CASCADE,
    relative_id BIGINT,
    sketch BYTEA NOT NULL
);
CREATE INDEX sketches_by_relative ON sketches (relative_id);

-- The first few uploads that have each key of a sketch or a name. `name` is `owner/skill`.
CREATE TABLE listings (
    key BIGINT NOT NULL,
    upload_id BIGINT NOT NULL REFERENCES uploads ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (key, upload_id)
);
CREATE INDEX listings_by_upload ON listings (upload_id);

-- Where each upload holds an indicator. `wording` is a hash of that line, and `flagged` its gravest finding's outcome,
-- or empty where the indicator cannot have been planted.
CREATE TABLE indicators (
    key BIGINT NOT NULL,
    upload_id BIGINT NOT NULL REFERENCES uploads ON DELETE CASCADE,
    file TEXT NOT NULL,
    line BIGINT NOT NULL,
    wording BIGINT NOT NULL,
    flagged TEXT NOT NULL,
    PRIMARY KEY (key, upload_id)
);
CREATE INDEX indicators_by_upload ON indicators (upload_id);

-- One row for each indicator. `sharer` is the one skill that holds it, or empty once it may tie several together.
-- `interest` says how soon campaigns look at it, and is 0 for never. `sightings` only ever grows.
CREATE TABLE indicator_facts (
    key BIGINT PRIMARY KEY,
    label TEXT NOT NULL,
    shown TEXT NOT NULL,
    role BIGINT NOT NULL,
    shady BIGINT NOT NULL,
    sharer TEXT NOT NULL,
    interest BIGINT NOT NULL,
    sightings BIGINT NOT NULL,
    last_upload BIGINT NOT NULL
);
CREATE INDEX indicator_facts_shared ON indicator_facts (interest, last_upload) WHERE sharer = '';
