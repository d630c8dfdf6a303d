"""The journal's file format. Every later release must open what this one writes."""

FILE_NAME = "journal.sqlite"
APPLICATION_ID = int.from_bytes(b"fdjn")
FORMAT_VERSION = 1

CREATE = f"""
BEGIN;
CREATE TABLE entry (
    number  INTEGER PRIMARY KEY,  -- the order of events, which never depends on a clock
    id      TEXT NOT NULL UNIQUE,
    kind    TEXT NOT NULL,        -- 'measurement', 'reference', 'meter'...; readers pass over unknown kinds
    time    TEXT NOT NULL,        -- UTC
    about   TEXT,                 -- the id of the first measurement of the sample that this one concerns
    key     TEXT,                 -- names a cause that must be recorded only once
    topic   TEXT,                 -- where `message` is published, if anywhere
    seq     INTEGER,              -- counts that topic's entries from 1, without gaps
    message TEXT,                 -- JSON, exactly as published
    detail  TEXT NOT NULL,        -- JSON: whatever else this kind of entry keeps
    data    BLOB NOT NULL         -- little-endian float32, laid out as `detail` says; last, as it is large
);
CREATE INDEX entry_kind ON entry (kind);
CREATE INDEX entry_about ON entry (about) WHERE about IS NOT NULL;
CREATE UNIQUE INDEX entry_key ON entry (key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX entry_seq ON entry (topic, seq) WHERE topic IS NOT NULL;
CREATE TRIGGER entry_is_never_changed BEFORE UPDATE ON entry
    BEGIN SELECT RAISE(ABORT, 'journal entries are never changed'); END;
CREATE TRIGGER entry_is_never_deleted BEFORE DELETE ON entry
    BEGIN SELECT RAISE(ABORT, 'journal entries are never deleted'); END;

CREATE TABLE delivery (
    topic TEXT PRIMARY KEY,
    seq   INTEGER NOT NULL        -- the broker has acknowledged everything up to here
) WITHOUT ROWID;

CREATE TABLE memory (             -- what the station must know after a restart, such as its place in the list
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL           -- JSON
);

CREATE TABLE listed (             -- the sample list in use
    row       INTEGER PRIMARY KEY,
    sample_id TEXT NOT NULL,
    columns   TEXT NOT NULL,      -- JSON
    done      TEXT                -- the id of the sample that was measured for this row; '' if it was skipped
);
CREATE INDEX listed_sample ON listed (sample_id);
CREATE INDEX listed_done ON listed (done) WHERE done IS NOT NULL;

PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

# It only makes a search faster, so a journal of this format may lack it, and the writer adds it when it can.
SAMPLE_ID = "json_extract(message, '$.sample_id')"
GIVES_AN_ID = "kind IN ('measurement', 'relabel') AND json_extract(message, '$.accepted') IS NOT 0"
CREATE_ID_INDEX = f"CREATE INDEX IF NOT EXISTS entry_sample_id ON entry ({SAMPLE_ID}) WHERE {GIVES_AN_ID}"
