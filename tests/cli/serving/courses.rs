//! Courses: their terms, their people, looking as a student, copying and archiving.

use serde_json::{Value, json};

use super::{Class, Person, RIGHT, Reply, WRONG, in_minutes, twice};
use crate::test_dir::wait_until;

fn submit(person: &Person, script: &str) -> Reply {
    person.call("POST /submissions", Person::request("p", script))
}

#[test]
fn an_extension_counts_work_that_came_before_it() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let Class { teacher, ann, bo, .. } = &class;
    class.assign(json!({ "due": in_minutes(-10), "languages": ["bash"] }));
    assert_eq!([ann.verdict(RIGHT), bo.verdict(RIGHT)], ["AC", "AC"]);
    assert_eq!(teacher.marks("a"), ["ann,missing,0", "bo,missing,0"]);
    assert!(ann.get("/submissions/1")["note"].as_str().unwrap().contains("practice"));

    let extended = teacher.put(
        "/assignments/a/extensions/ann",
        json!({ "due": in_minutes(10), "reason": "Was ill" }),
    );
    assert_eq!(extended["status"], "open");
    teacher.put("/assignments/a/extensions/bo", json!({ "due": in_minutes(-99) }));
    assert_eq!(teacher.marks("a"), ["ann,30,30", "bo,missing,0"]);
    assert_eq!(bo.get("/assignments/a")["due"], teacher.get("/assignments/a")["due"]);
    assert_eq!(ann.get("/submissions/1")["assignment"], "a");

    teacher.put("/assignments/a/extensions/ann", json!({}));
    assert_eq!(teacher.marks("a")[0], "ann,missing,0");
    teacher
        .page("/assignments/a/marks/ann/p")
        .says("<b>tess</b> gave an extension")
        .says("Why: Was ill")
        .says("withdrew");
    teacher.call("PUT /assignments/a/extensions/ann", json!({ "due": "2027-03-09" })).is(422);
    teacher.call("PUT /assignments/a/extensions/abe", json!({})).is(404);
}

#[test]
fn an_extension_brings_no_end_and_keeps_its_time_in_another_zone() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let Class { teacher, ann, bo, .. } = &class;
    class.assign(json!({
        "timezone": "Asia/Seoul", "due": in_minutes(-60), "late": { "percent_per_day": 10 },
        "students": { "bo": { "due": "2099-01-01T09:00" } },
    }));
    ann.verdict(RIGHT);
    teacher.put(
        "/assignments/a/extensions/ann",
        json!({ "due": in_minutes(-50), "closes": in_minutes(-40) }),
    );
    assert_eq!(teacher.marks("a")[0], "ann,27,27");

    let form = [("title", "A"), ("problem.0.id", "p"), ("due", "2098-01-01T00:00")];
    teacher.post("/assignments/a/edit", &form).is(303);
    assert_eq!(bo.get("/assignments/a")["due"], "2099-01-01T00:00:00Z");
}

#[test]
fn a_teacher_cannot_take_a_published_problem_off_the_site() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    class.assign(json!({ "opens": in_minutes(60) }));
    class.teacher.call("DELETE /assignments/a", Value::Null).is(204);
    class.ann.get("/problems/p");
}

#[test]
fn attempts_are_limited_and_a_compile_error_uses_none() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let Class { teacher, ann, bo, .. } = &class;
    class.assign(json!({ "attempts": 2 }));
    assert_eq!(
        ["if", WRONG, "if", RIGHT].map(|script| ann.verdict(script)),
        ["CE", "WA", "CE", "AC"]
    );
    submit(ann, RIGHT).is(403).says("2 attempts");
    ann.page("/problems/p").says("0 of 2 attempts left");

    let taken = std::thread::scope(|scope| {
        let requests = [(); 8].map(|()| scope.spawn(|| submit(bo, WRONG).status));
        requests
            .map(|request| request.join().unwrap())
            .iter()
            .filter(|status| **status == 202)
            .count()
    });
    assert_eq!(taken, 2);
    (0..3).for_each(|_| _ = submit(teacher, RIGHT).is(202));

    class.assign(json!({ "attempts": 1 }));
    assert_eq!(teacher.marks("a")[0], "ann,0,0");

    // A regrade that fails gives no attempt back.
    dir.file("problems/p/broken.sh", "exit 9");
    dir.file("problems/p/problem.toml", "title = ''\nchecker.path = 'broken.sh'");
    teacher.call("POST /regrades", json!({ "assignment": "a" })).is(202);
    assert_eq!(ann.wait(4)["verdict"], "JE");
    submit(ann, RIGHT).is(403);
}

#[test]
fn feedback_and_reveal_decide_how_much_of_a_grade_a_student_sees() {
    let dir = twice("[[groups]]\nname = 'secret'\npoints = 10");
    let class = Class::start(&dir, "");
    let Class { teacher, ann, .. } = &class;
    class.assign(json!({ "scoreboard": "icpc" }));
    let id = ann.submit(&format!("{WRONG}; sleep 0.3"));
    ann.call(&format!("GET /submissions/{id}/events"), Value::Null).says("done").omits("sample");

    let lengths = |person: &Person| {
        let grade = &person.get("/submissions")["submissions"][0]["grade"];
        assert_eq!((grade, &grade["verdict"]), (&person.wait(id), &json!("WA")));
        ["cases", "groups"].map(|key| grade[key].as_array().unwrap().len())
    };
    assert_eq!([lengths(ann), lengths(teacher)], [[0, 0], [3, 1]]);
    ann.page("/submissions/1").says("WA").omits("passed");
    dir.file("a.sh", WRONG)
        .run(&format!("submit p a.sh --server {} --token {}", ann.url, ann.token))
        .exits(1)
        .says("WA wrong answer")
        .omits("passed");
    let id = 2;
    let cases = |person: &Person| person.wait(id)["cases"].to_string();

    class.assign(json!({ "feedback": "groups" }));
    assert_eq!((cases(ann).as_str(), &ann.wait(id)["groups"][0]["name"]), ("[]", &json!("secret")));
    class.assign(json!({ "reveal": "after_close", "due": in_minutes(10) }));
    assert!(cases(ann).contains("sample/1") && !cases(ann).contains("31337"));

    class.assign(json!({ "reveal": "after_close", "due": in_minutes(-10) }));
    assert!(cases(ann).contains("31337"));
    teacher.put("/assignments/a/extensions/bo", json!({ "due": in_minutes(10) }));
    assert!(!cases(ann).contains("31337"), "while somebody has an extension");
    teacher.put("/assignments/a/extensions/bo", json!({}));
    teacher.put("/assignments/resit", json!({ "course": "c", "problems": [{ "id": "p" }] }));
    assert!(!cases(ann).contains("31337"), "while another assignment has the problem");
}

#[test]
fn terms_from_a_request_are_checked_and_name_no_file() {
    let dir = twice("");
    dir.file("secret.txt", "Ocelot");
    let class = Class::start(&dir, "");
    let put = |mut terms: Value| {
        terms["course"] = "c".into();
        class.teacher.call("PUT /assignments/a", terms)
    };

    for (terms, words) in [
        (json!({ "problems": [{ "id": "./problems/p" }] }), "not a path"),
        (json!({ "problems": [{ "id": "p", "starter": "secret.txt" }] }), "not as paths"),
        (json!({ "problems": [{ "id": "nothing" }] }), "no problem has the id"),
        (json!({ "problems": [{ "id": "p" }, { "id": "p" }] }), "listed twice"),
        (json!({ "problems": [{ "id": "p" }], "atempts": 1 }), "attempts"),
        (json!({ "problems": [{ "id": "p" }], "attempts": 0 }), "1 or more"),
        (
            json!({ "problems": [{ "id": "p" }], "due": "2027-02-01T00:00", "closes": "2027-01-01T00:00" }),
            "before `due`",
        ),
        (
            json!({ "problems": [{ "id": "p", "rubric": [{ "id": "a", "points": 1 }, { "id": "a", "points": 2 }] }] }),
            "of its own",
        ),
        (json!({}), "problems"),
    ] {
        assert!([400, 422].contains(&put(terms).says(words).status));
    }
    assert_eq!(class.teacher.get("/assignments")["assignments"], json!([]));
}

#[test]
fn the_form_keeps_what_was_typed_and_notices_another_edit() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let Class { teacher, ann, .. } = &class;
    teacher
        .post(
            "/courses/c/settings",
            &[("action", "save"), ("title", "C"), ("timezone", "america/new york")],
        )
        .is(303);

    let fields = |more: &[(&'static str, &'static str)]| {
        let usual = [
            ("action", "save"),
            ("title", "Week 1"),
            ("due", "2099-07-01T23:59"),
            ("problem.0.id", "p"),
            ("problem.0.points", "7,5"),
            ("problem.0.rubric.0.title", "Good style"),
            ("problem.0.rubric.0.points", "2"),
        ];
        [more, &usual].concat()
    };
    teacher
        .post("/courses/c/new-assignment", &fields(&[("grace", "soon")]))
        .is(422)
        .says("give a unit")
        .says("value=\"Good style\"");
    let made = teacher.upload(
        "/courses/c/new-assignment",
        &fields(&[]),
        &[("problem.0.starter", "start.sh", b"read n\n")],
    );
    assert_eq!(made.is(303).header("location"), "/assignments/c-week-1");

    let seen = ann.get("/assignments/c-week-1");
    assert_eq!(
        [&seen["due"], &seen["problems"][0]["points"]],
        [&json!("2099-07-02T03:59:00Z"), &json!(7.5)]
    );
    ann.page("/assignments/c-week-1/starter/0").says("read n");
    submit(ann, "read n").is(422).says("starter code");

    let form = teacher.page("/assignments/c-week-1/edit");
    let revision =
        form.says("value=\"2099-07-01T23:59\"").between("name=\"revision\" value=\"", "\"");
    let save = |more| {
        teacher.post(
            "/assignments/c-week-1/edit",
            &[&[("revision", revision)], &fields(more)[..]].concat(),
        )
    };
    save(&[("problem.0.rubric.0.id", "good-style"), ("problem.0.rubric.0.title", "Style")]).is(303);
    save(&[("attempts", "3")]).is(409).says("has changed").says("value=\"3\"");
    let rubric = json!([{ "id": "good-style", "points": 2, "title": "Style" }]);
    assert_eq!(ann.get("/assignments/c-week-1")["problems"][0]["rubric"], rubric);
    ann.page("/assignments/c-week-1/starter/0").is(200);
}

#[test]
fn a_roster_can_be_imported_again_as_it_changes() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let Class { admin, teacher, ann, .. } = &class;
    class.assign(json!({}));
    ann.verdict(RIGHT);
    admin.post("/admin/people", &[("name", "dlee"), ("full_name", "Dana Lee")]).is(200);
    let import = |rows: &str| {
        teacher.upload(
            "/courses/c/people",
            &[],
            &[("roster", "r.csv", format!("name,username\n{rows}").as_bytes())],
        )
    };

    let first = import("Bo Chen,bo\nCy Müller,cy\nDavid Lee,dlee\nAbe Ray,abe\n");
    first.is(200).says("1 student joined").says("the account dlee may be somebody else");
    assert!(first.between("id=\"absent\"", "</form>").contains("value=\"ann\""));
    let password = first.between("<code>", "<").into();
    Person { name: "cy".into(), password, ..class.server.stranger() }
        .signed_in()
        .page("/assignments/a")
        .is(200);
    teacher.page("/courses/c/people?search=muller").says("Cy Müller").omits(">ann<");

    teacher.post("/courses/c/people", &[("action", "drop"), ("name", "ann")]).is(303);
    ann.call("GET /assignments/a", Value::Null).is(404);
    assert_eq!(teacher.marks("a"), ["bo,missing,0", "cy,missing,0"]);
    import("Ann Lee,ann\nAnn Low,ANN\n").is(422).says("letter case");
    import("Ann Lee,ann\n").says("1 student joined");
    assert_eq!(teacher.marks("a")[0], "ann,30,30");
    let odd =
        import(&format!("Al Admin,boss\nAnn Other,dlee\n\"Student, Test\",{}\n", "3f".repeat(20)));
    odd.says("0 students joined").says("the account boss may be").says("test student");
    class.assistant.get("/courses/c/members");
    teacher.call("DELETE /courses/c/members/tess", Value::Null).is(409);
}

#[test]
fn a_teacher_resets_only_a_password_that_opens_nothing_else() {
    let dir = twice("");
    let Class { server, admin, teacher, ann, .. } = &Class::start(&dir, "");
    server.add(&dir, "otto");
    admin.call("POST /courses", json!({ "id": "d" })).is(201);
    admin.put("/courses/d/members/bo", json!({ "role": "student" }));
    teacher.put("/courses/c/members/boss", json!({ "role": "student" }));

    server.add(&dir, "vic").verdict(RIGHT);
    teacher.put("/courses/c/members/vic", json!({ "role": "student" }));
    ann.verdict(RIGHT);

    let reset = |name| teacher.post("/courses/c/people", &[("action", "reset"), ("name", name)]);
    ["bo", "boss", "otto", "tess", "vic"].into_iter().for_each(|name| _ = reset(name).is(403));
    let password = reset("ann").is(200).between("<code>", "<").to_owned();
    ann.page("/").is(303);
    ann.try_signing_in(&password).is(303);

    admin.put("/assignments/exam", json!({ "problems": [{ "id": "p" }] }));
    reset("ann").is(403);
}

#[test]
fn a_teacher_sees_the_site_as_a_student_and_only_in_their_course() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let Class { admin, teacher, ann, .. } = &class;
    admin.call("POST /courses", json!({ "id": "d", "title": "Pelican" })).is(201);
    admin.put("/courses/d/members/ann", json!({ "role": "student" }));
    admin.put("/assignments/other", json!({ "course": "d", "problems": [{ "id": "two-coins" }] }));
    ann.call("POST /submissions", Person::request("two-coins", RIGHT)).is(202);
    class.assign(json!({}));
    ann.verdict(WRONG);

    let cookie = teacher
        .post("/view-as", &[("course", "c"), ("student", "ann")])
        .header("set-cookie")
        .split(';')
        .next()
        .unwrap()
        .to_owned();
    let looking = |person: &Person| Person {
        cookie: format!("{}; {cookie}", person.cookie),
        ..person.clone()
    };
    let as_ann = looking(teacher);
    as_ann.page("/submissions/2").says("as ann does").says("secret/2").omits("31337");
    as_ann.page("/submissions").says("#2").omits("#1");
    as_ann.page("/").omits("Pelican").omits("tried</b>");
    for (path, status) in
        [("/submissions/1", 404), ("/courses/d", 404), ("/admin/assignments/a", 403)]
    {
        as_ann.page(path).is(status);
    }
    as_ann.post("/problems/p", &[("language", "bash"), ("code", RIGHT)]).is(403);
    as_ann.post("/account/token", &[]).is(403);
    looking(&class.bo).page("/submissions/2").is(404);
}

#[test]
fn a_course_is_copied_with_its_dates_shifted_and_then_archived() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let Class { admin, teacher, assistant, ann, .. } = &class;
    let problems =
        json!([{ "id": "p", "points": 30, "starter": [{ "name": "start.sh", "text": "read n" }] }]);
    class.assign(json!({ "timezone": "America/New_York", "due": "2099-01-15T23:59", "problems": problems, "students": { "bo": { "problems": { "p": { "score": 1 } } } } }));
    ann.verdict(RIGHT);

    let copy =
        [("action", "copy"), ("title", "Next"), ("from", "2099-01-15"), ("to", "2099-07-15")];
    assert_eq!(teacher.post("/courses/c/settings", &copy).header("location"), "/courses/next");
    assert_eq!(assistant.get("/assignments/next-a")["due"], "2099-07-16T03:59:00Z");
    assistant.page("/assignments/next-a/starter/0").says("read n");
    ann.call("GET /assignments/next-a", Value::Null).is(404);
    teacher.put("/courses/next/members/bo", json!({ "role": "student" }));
    assert_eq!(teacher.marks("next-a"), ["bo,missing,0"]);

    teacher.post("/courses/c/settings", &[("action", "archive")]).is(303);
    assert_eq!(ann.get("/assignments/a")["status"], "closed");
    assert_eq!(ann.get(&format!("/submissions/{}", ann.submit(WRONG)))["assignment"], Value::Null);
    teacher.call("PUT /assignments/a/marks/ann/p", json!({ "score": 1 })).is(403).says("archived");
    ann.wait(2);
    assert_eq!(admin.call("POST /regrades", json!({ "problem": "p" })).json()["total"], 1);
    assert_eq!(teacher.marks("a"), ["ann,30,30", "bo,1,1"]);

    teacher.post("/courses/c/settings", &[("action", "reopen")]).is(303);
    teacher.put("/assignments/a/marks/ann/p", json!({ "score": 1 }));
}

#[test]
fn a_courses_marks_go_into_each_systems_own_sheet() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let Class { teacher, ann, bo, .. } = &class;
    class.assign(json!({ "title": "Week 1" }));
    let rubric = json!([{ "id": "style", "points": 5 }]);
    teacher.put("/assignments/b", json!({ "course": "c", "title": "Week 2", "problems": [{ "id": "two-coins", "points": 1, "rubric": rubric }] }));
    ann.verdict(RIGHT);
    bo.verdict(WRONG);
    bo.call("POST /submissions", Person::request("two-coins", "true")).is(202);
    bo.wait(3);

    teacher
        .page("/courses/c/gradebook.csv")
        .says("student,a,b,total\r\nann,30,0,30\r\nbo,0,unsettled,\r\n");
    teacher
        .page("/courses/c/gradebook")
        .says("1 mark to be made by hand")
        .says("Not begun: 1 of 2")
        .says("p: secret/zebra");

    let sheet = |export: &str, query: &str| {
        teacher
            .upload("/courses/c/upload", &[], &[("roster", "export.csv", export.as_bytes())])
            .is(303);
        teacher.page(&format!("/courses/c/upload.csv?{query}"))
    };
    let (one, both) = ("assignment=a", "assignment=a&assignment=b");
    let canvas = "Student,ID,SIS Login ID,Section,Quiz (7),Week 1 (8),Week 2 (9)\nPoints Possible,,,,5,30,6\n\"Lee, Ann\",11,ann,A,4,,\n\"Chen, Bo\",12,bo,A,3,,2\n";
    assert_eq!(
        sheet(canvas, both).text,
        "Student,ID,SIS Login ID,Section,Week 1 (8),Week 2 (9)\r\nPoints Possible,,,,30,6\r\n\"Lee, Ann\",11,ann,A,30,0\r\n"
    );
    teacher
        .page(&format!("/courses/c/upload?{both}"))
        .says("not settled for these, so they are left out: bo");

    let brightspace = "OrgDefinedId,Username,End-of-Line Indicator\n#1,#ann,#\n";
    sheet(brightspace, both)
        .says("Week 1 Points Grade,Week 2 Points Grade,End-of-Line Indicator\r\n#1,#ann,30,0,#");
    let blackboard = "Last Name,First Name,Username,Availability,Week 1 [Total Pts: 30 Score] |5\nChen,Bo,bo,Yes,\n";
    sheet(blackboard, one).says("Chen,Bo,bo,Yes,0\r\n");
    let moodle = "Identifier,Full name,Email address,Grade,Maximum Grade,Last modified (grade)\nParticipant 4,Ann Lee,ann@example.org,,30,-\n";
    sheet(moodle, one).says("ann@example.org,30,30,-");
    sheet(moodle, both).is(422).says("one assignment");
}

#[test]
fn an_archived_mark_keeps_its_scale_when_the_problem_changes() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    class.assign(json!({ "problems": [{ "id": "p" }] }));
    class.ann.verdict(RIGHT);
    class.teacher.post("/courses/c/settings", &[("action", "archive")]).is(303);

    dir.file(
        "problems/p/problem.toml",
        "title = 'New'\ngroups = [{ name = 'secret', points = 7 }]",
    );
    wait_until("it is reloaded", || class.admin.get("/problems/p")["title"] == "New");
    assert!(class.teacher.marks("a")[0].starts_with("ann,100,100"));
}

#[test]
fn forms_catch_the_usual_slips() {
    let dir = twice("");
    let class = Class::start(&dir, "");
    let teacher = &class.teacher;
    let add = |due, points| {
        let form =
            [("title", "HW"), ("problem.0.id", "p"), ("problem.0.points", points), ("due", due)];
        teacher.post("/courses/c/new-assignment", &form)
    };
    add("0027-01-01T09:00", "10").is(422).says("whole year");
    add("2099-01-01T09:00", "1,000").is(422).says("thousands");
    add("2099-01-01T09:00", "9,5").is(303);
    add("2099-01-01T09:00", "9,5").is(409).says("this title already");

    let decide = |fields: &[(&str, &str)]| teacher.post("/assignments/c-hw/marks/ann/p", fields);
    decide(&[("action", "extend"), ("due", "2098-01-02T09:00")]).is(422).says("only be later");
    let mark = [("action", "save"), ("revision", "0"), ("score", "100"), ("extra", "on")];
    decide(&mark[..3]).is(422).says("worth only 9.5").says("extra credit");
    decide(&mark).is(303);
    decide(&mark).is(303);
    assert_eq!(teacher.marks("c-hw")[0], "ann,100,100");
}

#[test]
fn lost_passwords_are_made_again_for_those_who_have_not_used_theirs() {
    let dir = twice("");
    let Class { teacher, ann, .. } = &Class::start(&dir, "");
    teacher.post("/courses/c/people", &[("name", "cy"), ("role", "student")]).is(200);

    let page = teacher.post("/courses/c/people", &[("action", "reset-unused")]);
    let listed = page.is(200).between("New passwords", "</table>");
    assert!(listed.contains("cy") && !listed.contains("ann"), "{listed}");
    ann.page("/").is(200);
}
