//! A department's term on one site: 20 courses, 5,000 people and 500,000 submissions.

use std::cell::RefCell;

use serde_json::json;

use crate::bench_dir::{BenchDir, peak_kib, timed};
use crate::site::{MB, Person, Site, multiply, program};
use crate::{DOUBLE, note, row};

const COURSES: usize = 20;

/// Each course has 250 students, each of whom submits four times to each of its 25 problems. The
/// account `s0`, which has the key 2, is one of the first course's.
const TERM: &str = "
    INSERT INTO users (id, name, key, is_admin, password_hash)
        SELECT i + 10, 'u' || i, 'u' || i, 0, '' FROM numbers WHERE i < 5000;
    CREATE TEMP TABLE seats AS SELECT i % 5000 AS seat, iif(i = 5001, 2, i + 10) AS user,
        (SELECT id FROM courses WHERE name = 'c' || ((i - 1) % 20)) AS course
        FROM numbers WHERE i < 5000 OR i = 5001;
    INSERT OR IGNORE INTO members SELECT course, user, 'student', 0 FROM seats;
    CREATE TEMP TABLE tasks AS SELECT course, assignment, problem,
        row_number() OVER (PARTITION BY course ORDER BY assignment, position) - 1 AS task
        FROM assigned JOIN assignments ON id = assignment;
    CREATE TEMP TABLE wanted AS SELECT i, user, assignment, problem
        FROM numbers JOIN seats ON seat = i % 5000
        JOIN tasks ON tasks.course = seats.course AND task = i / 20000;";

const STUDENT_PAGES: &[&str] = &[
    "/",
    "/courses",
    "/courses/c0",
    "/assignments/c0-a0",
    "/assignments/c0-a0/scoreboard",
    "/problems/c0-a0-p0",
    "/submissions",
    "/submissions/1",
];

const STAFF_PAGES: &[&str] = &[
    "/submissions?verdict=JE",
    "/submissions?assignment=c0-a3&verdict=RE",
    "/submissions?user=u21",
    "/courses/c0/people",
    "/courses/c0/gradebook",
    "/courses/c0/gradebook.csv",
    "/courses/c0/history",
    "/courses/c0/problems",
    "/courses/c0/new-assignment",
    "/assignments/c0-a1/edit",
    "/admin/assignments/c0-a1",
    "/assignments/c0-a1/marks/u21/c0-a1-p0",
    "/problems/c0-a0-p0/manage",
];

/// Makes the courses, and returns an admin, and a teacher and a student of the first course.
fn set_up(dir: &BenchDir) -> [Person; 3] {
    let assignments: Vec<_> = (0..COURSES * 5)
        .map(|at| (format!("c{}", at / 5), format!("c{}-a{}", at / 5, at % 5)))
        .collect();
    let problems_of = |assignment: &str| [0, 1, 2, 3, 4].map(|at| format!("{assignment}-p{at}"));
    for id in assignments.iter().flat_map(|(_, assignment)| problems_of(assignment)) {
        dir.problem(&id, "", 10);
    }

    let site = Site::new(dir, "");
    let admin = site.admin(dir);
    let [student, teacher] = site.solvers(dir, 2).try_into().ok().unwrap();
    for id in (0..COURSES).map(|at| format!("c{at}")) {
        admin.send("POST", "/courses", &json!({ "id": id, "title": id }));
    }
    admin.send("PUT", "/courses/c0/members/s0", &json!({ "role": "student" }));
    admin.send("PUT", "/courses/c0/members/s1", &json!({ "role": "teacher" }));
    for (course, id) in &assignments {
        let rubric = json!([{ "id": "style", "points": 5 }]);
        let problems = problems_of(id).map(|id| json!({ "id": id, "rubric": rubric }));
        let terms = json!({ "course": course, "scoreboard": "points", "problems": problems });
        admin.send("PUT", &format!("/assignments/{id}"), &terms);
    }

    student.verdict(student.submit("c0-a0-p0", "a.c", &program(DOUBLE, 0)));
    [admin, teacher, student].map(Person::signed_in)
}

pub fn courses(_: &BenchDir) {
    // The other parts' problems would be served too, so this has a folder of its own.
    let dir = &BenchDir::new();
    let people = set_up(dir);
    multiply(dir, TERM);

    let site = RefCell::new(None);
    let start = timed(&|| *site.borrow_mut() = Some(Site::start(dir, "")));
    let site = site.into_inner().unwrap();
    row("seconds to start, with 500,000 submissions", start, ..=2.0);

    // Each page is timed at its first request, when the server has kept nothing for it.
    let [admin, teacher, student] = people.map(|person| person.at(&site));
    let staff_pages = || STUDENT_PAGES.iter().chain(STAFF_PAGES).map(|path| path.to_string());
    let gradebooks = (0..COURSES).map(|at| format!("/courses/c{at}/gradebook"));
    let admin_pages = ["/admin", "/admin/people"].map(String::from);
    let visits: [(_, _, Vec<_>); 3] = [
        ("a student's", student, staff_pages().take(STUDENT_PAGES.len()).collect()),
        ("a teacher's", teacher, staff_pages().collect()),
        ("an admin's", admin, staff_pages().chain(admin_pages).chain(gradebooks).collect()),
    ];
    for (whose, person, paths) in visits {
        let times = paths.iter().map(|path| (timed(&|| drop(person.get(path))) * 1000.0, path));
        let (slowest, path) = times.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        row(&format!("ms for {whose} slowest page"), slowest, ..=200.0);
        note("  and for that page again", person.slowest_ms(&[path]), path);
    }
    row("the server's peak, in MB", peak_kib(site.server.0.id()).unwrap() / MB, ..150.0);
}
