-- All of these follow from the tables below. A row with no standing is filled in when a process starts.
ALTER TABLE releases ADD COLUMN standing TEXT NOT NULL DEFAULT '';
ALTER TABLE releases ADD COLUMN need TEXT NOT NULL DEFAULT '';
ALTER TABLE releases ADD COLUMN is_latest INTEGER NOT NULL DEFAULT 0;
ALTER TABLE releases ADD COLUMN is_judged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE releases ADD COLUMN is_last INTEGER NOT NULL DEFAULT 0;
ALTER TABLE releases ADD COLUMN changes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE releases ADD COLUMN changed_at TEXT NOT NULL DEFAULT '';
ALTER TABLE releases ADD COLUMN moderation TEXT NOT NULL DEFAULT '';
CREATE INDEX releases_by_standing ON releases (standing, id);
CREATE INDEX releases_by_need ON releases (need, id);

-- An upload's audit as it applies to one release. The last two are empty unless its name changes the audit.
CREATE TABLE readings (
    release_id INTEGER PRIMARY KEY REFERENCES releases,
    digest TEXT NOT NULL,
    alarms TEXT NOT NULL,
    is_disputed INTEGER NOT NULL,
    breaches INTEGER NOT NULL,
    summary TEXT NOT NULL,
    json TEXT NOT NULL
) STRICT;
CREATE INDEX readings_by_digest ON readings (digest, release_id);

-- The rules that have had a finding.
CREATE TABLE rules (id TEXT PRIMARY KEY) STRICT;

-- `alarms` are those that the moderator saw.
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    release_id INTEGER NOT NULL REFERENCES releases,
    outcome TEXT NOT NULL,
    alarms TEXT NOT NULL,
    reason TEXT NOT NULL,
    actor TEXT NOT NULL,
    at TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX verdicts_by_name ON verdicts (name, release_id);
CREATE INDEX verdicts_by_release ON verdicts (release_id);

CREATE TABLE takedowns (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    release_id INTEGER NOT NULL REFERENCES releases,
    all_versions INTEGER NOT NULL,
    reason TEXT NOT NULL,
    actor TEXT NOT NULL,
    at TEXT NOT NULL
) STRICT;
CREATE INDEX takedowns_by_name ON takedowns (name);
CREATE INDEX takedowns_by_release ON takedowns (release_id);

CREATE TABLE blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tag TEXT NOT NULL UNIQUE,
    reason TEXT NOT NULL,
    actor TEXT NOT NULL,
    at TEXT NOT NULL
) STRICT;

CREATE TABLE appeals (
    id INTEGER PRIMARY KEY,
    release_id INTEGER NOT NULL REFERENCES releases,
    upload_id INTEGER NOT NULL,
    state TEXT NOT NULL,
    text TEXT NOT NULL,
    actor TEXT NOT NULL,
    at TEXT NOT NULL,
    answer TEXT NOT NULL DEFAULT '',
    answered_by TEXT NOT NULL DEFAULT '',
    answered_at TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX appeals_by_release ON appeals (release_id);
CREATE INDEX appeals_by_state ON appeals (state, id);

-- A revoked token keeps its name, so that a name in the log means one token for ever.
CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    owner TEXT NOT NULL,
    created_at TEXT NOT NULL,
    revoked_at TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE TABLE sessions (sha256 TEXT PRIMARY KEY, token_sha256 TEXT NOT NULL, expires_at TEXT NOT NULL) STRICT;

CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    actor TEXT NOT NULL,
    act TEXT NOT NULL,
    release_id INTEGER NOT NULL DEFAULT 0,
    owner TEXT NOT NULL DEFAULT '',
    skill TEXT NOT NULL DEFAULT '',
    version TEXT NOT NULL DEFAULT '',
    outcome TEXT NOT NULL DEFAULT '',
    standing TEXT NOT NULL DEFAULT '',
    subject TEXT NOT NULL,
    reason TEXT NOT NULL
) STRICT;
CREATE INDEX log_by_time ON log (at);
CREATE INDEX log_by_act ON log (act, id);
CREATE INDEX log_by_actor ON log (actor, id);
CREATE INDEX log_by_owner ON log (owner, id);
CREATE INDEX log_by_skill ON log (skill, id);
CREATE INDEX log_by_standing ON log (standing, id);

CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    secret TEXT NOT NULL,
    acts TEXT NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0,
    given_up INTEGER NOT NULL DEFAULT 0,
    last_error TEXT NOT NULL DEFAULT ''
) STRICT;

-- What is still to be sent. Each row has a job in the queue.
CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id INTEGER NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    log_id INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TRIGGER log_is_not_updated BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER log_is_not_deleted BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER log_is_not_replaced BEFORE INSERT ON log WHEN NEW.id IN (SELECT id FROM log)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;

INSERT INTO settings (name, value) VALUES ('instance', lower(hex(randomblob(16))));
UPDATE releases SET changed_at = max(submitted_at, (SELECT audited_at FROM uploads WHERE id = upload_id));
