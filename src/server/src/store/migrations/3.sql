-- Courses, problems and assignments become records, each with an id that outlasts its name.

CREATE TABLE courses (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL COLLATE NOCASE UNIQUE,
    title TEXT NOT NULL,
    timezone TEXT NOT NULL,
    is_archived INTEGER NOT NULL DEFAULT 0
) STRICT;
-- Whoever has no row in `members` for this course is a student in it.
INSERT INTO courses VALUES (1, 'default', 'Everybody', 'UTC', 0);

CREATE TABLE members (
    course INTEGER NOT NULL REFERENCES courses,
    user INTEGER NOT NULL REFERENCES users,
    role TEXT NOT NULL,
    is_dropped INTEGER NOT NULL,
    PRIMARY KEY (course, user)
) STRICT, WITHOUT ROWID;
CREATE INDEX members_by_user ON members (user);

-- The course system's latest export, which the marks go back into.
CREATE TABLE rosters (
    course INTEGER PRIMARY KEY REFERENCES courses,
    name TEXT NOT NULL,
    content BLOB NOT NULL,
    saved_at INTEGER NOT NULL
) STRICT;

CREATE TABLE problems (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    -- Its versions' digests are made under this name, so that a rename outdates no grade.
    first_name TEXT NOT NULL,
    -- 'listed' in the problems folder, 'elsewhere', 'built-in', or 'unknown' until it is first seen.
    place TEXT NOT NULL DEFAULT 'unknown',
    folder BLOB,
    -- What the file system knows the folder by, whatever its name.
    inode TEXT,
    -- Of its latest version.
    digest TEXT,
    title TEXT,
    max_score REAL,
    is_published INTEGER NOT NULL DEFAULT 0,
    is_gone INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO problems (name, first_name) SELECT DISTINCT problem, problem FROM submissions;
CREATE INDEX problems_by_name ON problems (name);

-- The courses whose teachers brought a problem to the site.
CREATE TABLE owners (
    problem INTEGER NOT NULL REFERENCES problems,
    course INTEGER NOT NULL REFERENCES courses,
    PRIMARY KEY (problem, course)
) STRICT, WITHOUT ROWID;

CREATE TABLE assignments (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    course INTEGER NOT NULL DEFAULT 1 REFERENCES courses,
    -- The file that it is edited in, or null if it is edited in the browser.
    file BLOB,
    -- Its last good terms, as TOML. They are null until its file is first named.
    terms TEXT,
    -- The event that last changed them.
    revision INTEGER NOT NULL DEFAULT 0,
    is_removed INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO assignments (name)
    SELECT assignment FROM submissions WHERE assignment NOTNULL
    UNION SELECT assignment FROM announcements WHERE assignment NOTNULL
    UNION SELECT assignment FROM freezes;

-- The problem that each `[[problems]]` table of the terms stands for.
CREATE TABLE assigned (
    assignment INTEGER NOT NULL REFERENCES assignments,
    position INTEGER NOT NULL,
    problem INTEGER NOT NULL REFERENCES problems,
    PRIMARY KEY (assignment, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE starter_files (
    assignment INTEGER NOT NULL REFERENCES assignments,
    problem INTEGER NOT NULL REFERENCES problems,
    name TEXT NOT NULL,
    content BLOB NOT NULL
) STRICT;
CREATE INDEX starter_files_by_assignment ON starter_files (assignment);

-- Everything that happens, written in the same transaction. Decisions are kept nowhere else.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    author INTEGER REFERENCES users,
    -- What it concerns. The arrival and the grading of a submission name only that submission.
    course INTEGER REFERENCES courses,
    assignment INTEGER REFERENCES assignments,
    user INTEGER REFERENCES users,
    problem INTEGER REFERENCES problems,
    submission INTEGER REFERENCES submissions,
    reason TEXT,
    -- JSON, with its `kind`.
    change TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_course ON events (course) WHERE course NOTNULL;
CREATE INDEX events_by_assignment ON events (assignment) WHERE assignment NOTNULL;
CREATE INDEX events_by_student ON events (assignment, user) WHERE user NOTNULL;
CREATE INDEX events_by_problem ON events (problem) WHERE problem NOTNULL AND assignment ISNULL;
CREATE TRIGGER events_are_not_changed BEFORE UPDATE ON events
    BEGIN SELECT raise(ABORT, 'events are only added'); END;
CREATE TRIGGER events_are_not_removed BEFORE DELETE ON events
    BEGIN SELECT raise(ABORT, 'events are only added'); END;

-- Events' ids go on from the clock, so `submissions.changed` is now an event's id.
INSERT INTO events (id, at, change)
    SELECT tick + 1, unixepoch() * 1000, '{"kind":"migrated"}' FROM clock;
DROP TABLE clock;

-- Until a server has started once, every problem that it finds is published.
CREATE TABLE site (has_started INTEGER NOT NULL) STRICT;
INSERT INTO site VALUES (0);

DROP INDEX submissions_by_problem;
DROP INDEX submissions_by_assignment;
DROP INDEX submissions_by_change;
DROP INDEX submissions_by_version;
ALTER TABLE submissions RENAME problem TO problem_name;
ALTER TABLE submissions RENAME assignment TO assignment_name;
ALTER TABLE submissions ADD problem INTEGER REFERENCES problems;
-- The assignment that it was meant for. Whether it counts follows from the terms as they are now.
ALTER TABLE submissions ADD assignment INTEGER REFERENCES assignments;
-- Whether its first grade was a CE or a JE, and so uses no attempt.
ALTER TABLE submissions ADD is_free INTEGER NOT NULL DEFAULT 0;
UPDATE submissions SET
    problem = (SELECT id FROM problems WHERE name = problem_name),
    assignment = (SELECT id FROM assignments WHERE name = assignment_name),
    is_free = coalesce((SELECT grades.verdict IN ('CE', 'JE') FROM grades INDEXED BY grades_by_submission
        WHERE submission = submissions.id ORDER BY grades.id LIMIT 1), 0);
ALTER TABLE submissions DROP problem_name;
ALTER TABLE submissions DROP assignment_name;
CREATE INDEX submissions_by_problem ON submissions (problem);
CREATE INDEX submissions_by_assignment ON submissions (assignment);
CREATE INDEX submissions_by_change ON submissions (assignment, changed);
DROP INDEX problems_by_name;

-- The names of the cases that a grade fails, one on each line.
ALTER TABLE grades ADD failed TEXT;
UPDATE grades SET failed = (
    SELECT group_concat(value ->> 'name', char(10)) FROM documents, json_each(whole, '$.cases')
    WHERE grade = grades.id AND value ->> 'verdict' IN ('WA', 'PE', 'RE', 'TLE', 'MLE', 'OLE')
) WHERE verdict != 'AC';

-- How many graded submissions there are of each kind, so that no page has to count them. A missing
-- assignment is 0, and a missing snapshot is empty.
CREATE TABLE tallies (
    problem INTEGER NOT NULL,
    assignment INTEGER NOT NULL,
    snapshot TEXT NOT NULL,
    partial INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (problem, assignment, snapshot, partial, verdict)
) STRICT, WITHOUT ROWID;
INSERT INTO tallies
    SELECT problem, coalesce(assignment, 0), coalesce(snapshot, ''), partial, verdict, count(*)
    FROM submissions WHERE verdict NOTNULL GROUP BY 1, 2, 3, 4, 5;
CREATE TRIGGER tally AFTER UPDATE OF problem, assignment, verdict ON submissions BEGIN
    UPDATE tallies SET count = count - 1 WHERE (problem, assignment, snapshot, partial, verdict)
        = (old.problem, coalesce(old.assignment, 0), coalesce(old.snapshot, ''), old.partial, old.verdict);
    INSERT INTO tallies
        SELECT new.problem, coalesce(new.assignment, 0), coalesce(new.snapshot, ''), new.partial, new.verdict, 1
        WHERE new.verdict NOTNULL ON CONFLICT DO UPDATE SET count = count + 1;
END;

ALTER TABLE announcements RENAME assignment TO assignment_name;
ALTER TABLE announcements ADD course INTEGER REFERENCES courses;
ALTER TABLE announcements ADD assignment INTEGER REFERENCES assignments;
UPDATE announcements
    SET course = 1, assignment = (SELECT id FROM assignments WHERE name = assignment_name);
ALTER TABLE announcements DROP assignment_name;

ALTER TABLE freezes RENAME TO named_freezes;
-- A freeze that has begun.
CREATE TABLE freezes (
    assignment INTEGER PRIMARY KEY REFERENCES assignments,
    -- The terms' `opens` and `freeze`. With others, it is another freeze.
    rule TEXT NOT NULL,
    since INTEGER NOT NULL,
    -- Once it is thawed, the moment that the terms then gave for it.
    thawed_for INTEGER
) STRICT;
INSERT INTO freezes SELECT assignments.id, rule, since, thawed_for
    FROM named_freezes JOIN assignments ON name = assignment;
DROP TABLE named_freezes;

-- The course that a regrade keeps within, if it is one.
ALTER TABLE regrades ADD course INTEGER REFERENCES courses;
-- Equal for two requests that would give the same grades.
ALTER TABLE regrades ADD request_digest TEXT;
