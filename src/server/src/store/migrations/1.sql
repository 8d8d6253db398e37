-- Times are milliseconds since 1970, in UTC.

CREATE TABLE users (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    -- The name without letter case or Unicode form.
    key TEXT NOT NULL UNIQUE,
    full_name TEXT,
    is_admin INTEGER NOT NULL,
    is_removed INTEGER NOT NULL DEFAULT 0,
    password_hash TEXT NOT NULL
) STRICT;

-- A browser's session expires, and a script's token does not.
CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    user INTEGER NOT NULL REFERENCES users,
    expires_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX tokens_by_user ON tokens (user);

CREATE TABLE submissions (
    id INTEGER PRIMARY KEY,
    user INTEGER NOT NULL REFERENCES users,
    problem TEXT NOT NULL,
    assignment TEXT,
    language TEXT,
    submitted_at INTEGER NOT NULL,
    idempotency_key TEXT,
    request_digest TEXT NOT NULL,
    -- The clock's tick at its last change.
    changed INTEGER NOT NULL,
    -- The last regrade that it was part of.
    regrade INTEGER REFERENCES regrades,

    -- Its latest grade, and what lists need of that. `verdict` is null while it waits for one.
    grade INTEGER REFERENCES grades,
    verdict TEXT,
    share REAL,
    snapshot TEXT,
    partial INTEGER
) STRICT;
CREATE UNIQUE INDEX submissions_by_key ON submissions (user, idempotency_key)
    WHERE idempotency_key IS NOT NULL;
CREATE INDEX submissions_by_user ON submissions (user);
CREATE INDEX submissions_by_problem ON submissions (problem);
CREATE INDEX submissions_by_assignment ON submissions (assignment);
CREATE INDEX submissions_by_verdict ON submissions (verdict);
CREATE INDEX submissions_by_change ON submissions (assignment, changed);
CREATE INDEX submissions_by_version ON submissions (problem, assignment, snapshot, partial);

CREATE TABLE clock (tick INTEGER NOT NULL) STRICT;
INSERT INTO clock VALUES (0);

CREATE TABLE files (
    submission INTEGER NOT NULL REFERENCES submissions,
    name TEXT NOT NULL,
    content BLOB NOT NULL
) STRICT;
CREATE INDEX files_by_submission ON files (submission);

CREATE TABLE grades (
    id INTEGER PRIMARY KEY,
    submission INTEGER NOT NULL REFERENCES submissions,
    graded_at INTEGER NOT NULL,
    snapshot TEXT,
    language TEXT NOT NULL,
    verdict TEXT NOT NULL,
    score REAL NOT NULL,
    max_score REAL NOT NULL,
    share REAL NOT NULL
) STRICT;
CREATE INDEX grades_by_submission ON grades (submission);

-- A grade's JSON, as a solver may see it and whole.
CREATE TABLE documents (
    grade INTEGER PRIMARY KEY REFERENCES grades,
    public TEXT NOT NULL,
    whole TEXT NOT NULL
) STRICT;

CREATE TABLE regrades (
    id INTEGER PRIMARY KEY,
    user INTEGER NOT NULL REFERENCES users,
    scope TEXT NOT NULL,
    asked_at INTEGER NOT NULL
) STRICT;

CREATE TABLE regraded (
    regrade INTEGER NOT NULL REFERENCES regrades,
    submission INTEGER NOT NULL REFERENCES submissions,
    earlier INTEGER NOT NULL REFERENCES grades,
    later INTEGER REFERENCES grades,
    PRIMARY KEY (regrade, submission)
) STRICT, WITHOUT ROWID;

CREATE TABLE searches (
    grade INTEGER PRIMARY KEY REFERENCES grades,
    snapshot TEXT NOT NULL,
    result TEXT NOT NULL
) STRICT;

CREATE TABLE announcements (
    id INTEGER PRIMARY KEY,
    assignment TEXT,
    text TEXT NOT NULL,
    posted_at INTEGER NOT NULL
) STRICT;

-- A freeze that has begun.
CREATE TABLE freezes (
    assignment TEXT PRIMARY KEY,
    -- The file's `opens` and `freeze`. With others, it is another freeze.
    rule TEXT NOT NULL,
    since INTEGER NOT NULL,
    -- Once it is thawed, the moment that the file then gave for it.
    thawed_for INTEGER
) STRICT;
