CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- One row for each distinct archive. `revision` counts the audits stored for it: 0 while it waits.
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    outcome TEXT NOT NULL DEFAULT 'pending',
    risk TEXT NOT NULL DEFAULT '',
    summary TEXT NOT NULL DEFAULT '',
    engine TEXT NOT NULL DEFAULT '',
    audited_at TEXT NOT NULL DEFAULT '',
    provisional INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX uploads_waiting ON uploads (id) WHERE revision = 0;

CREATE TABLE archives (upload_id INTEGER PRIMARY KEY REFERENCES uploads, bytes BLOB NOT NULL) STRICT;
CREATE TABLE audits (upload_id INTEGER PRIMARY KEY REFERENCES uploads, json TEXT NOT NULL) STRICT;

-- `name` is `owner/skill`. The outcome is repeated here so that a search scans only these narrow rows.
CREATE TABLE releases (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    skill TEXT NOT NULL,
    version TEXT NOT NULL,
    upload_id INTEGER NOT NULL REFERENCES uploads,
    outcome TEXT NOT NULL,
    submitted_at TEXT NOT NULL,
    UNIQUE (name, version)
) STRICT;
CREATE INDEX releases_by_upload ON releases (upload_id);
CREATE INDEX releases_by_owner ON releases (owner, id);
CREATE INDEX releases_by_skill ON releases (skill, id);
CREATE INDEX releases_by_outcome ON releases (outcome, id);

CREATE TABLE skills (name TEXT PRIMARY KEY, latest_id INTEGER UNIQUE REFERENCES releases) STRICT;

-- `rule:ID` and `host:NAME`.
CREATE TABLE tags (
    tag TEXT NOT NULL,
    release_id INTEGER NOT NULL REFERENCES releases,
    PRIMARY KEY (tag, release_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_by_release ON tags (release_id);
