//! Access control: every route is tried by every kind of caller.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Person, Reply, Server, WRONG, assignment, in_minutes, twice};
use crate::test_dir::{CHECKOUT, TestDir, c, levels};

/// A route, what is sent to it, and its status for a stranger, the solver who owns submission 1,
/// another solver and an admin. For a form, 303 is success; for a page, it leads to signing in.
const ROUTES: [(&str, &str, [u16; 4]); 52] = [
    ("GET /healthz", "", [200, 200, 200, 200]),
    ("GET /metrics", "", [401, 403, 403, 200]),
    ("GET /api/{*rest}", "", [404, 404, 404, 404]),
    ("GET /api/v1/openapi.json", "", [200, 200, 200, 200]),
    ("GET /api/v1/problems", "", [401, 200, 200, 200]),
    ("GET /api/v1/problems/{id}", "", [401, 200, 200, 200]),
    ("GET /api/v1/languages", "", [401, 200, 200, 200]),
    ("GET /api/v1/assignments", "", [401, 200, 200, 200]),
    ("GET /api/v1/assignments/{id}", "", [401, 200, 200, 200]),
    ("GET /api/v1/assignments/{id}/scoreboard", "", [401, 200, 200, 200]),
    ("GET /api/v1/assignments/{id}/gradebook.csv", "", [401, 403, 403, 200]),
    ("GET /api/v1/submissions", "", [401, 200, 200, 200]),
    ("GET /api/v1/submissions/{id}", "", [401, 200, 404, 200]),
    ("GET /api/v1/submissions/{id}/files", "", [401, 200, 404, 200]),
    ("GET /api/v1/submissions/{id}/events", "", [401, 200, 404, 200]),
    ("GET /api/v1/regrades/{id}", "", [401, 403, 403, 200]),
    ("POST /api/v1/submissions/{id}/counterexample", "", [401, 200, 404, 200]),
    (
        "POST /api/v1/runs",
        r#"{"problem": "p", "files": [{"name": "a.sh", "text": "cat * $*"}]}"#,
        [401, 200, 200, 200],
    ),
    (
        "POST /api/v1/submissions",
        r#"{"problem": "p", "files": [{"name": "a.sh", "text": "cat"}]}"#,
        [401, 202, 202, 202],
    ),
    ("GET /assets/{name}", "", [200, 200, 200, 200]),
    ("GET /sign-in", "", [200, 200, 200, 200]),
    ("POST /sign-in", "name=nobody", [401, 401, 401, 401]),
    ("GET /", "", [303, 200, 200, 200]),
    ("GET /account", "", [303, 200, 200, 200]),
    ("GET /problems/{problem}", "?from=1", [303, 200, 404, 200]),
    ("POST /problems/{problem}", "action=run&language=bash&code=cat", [401, 200, 200, 200]),
    ("GET /problems/{problem}/pictures/{number}", "", [303, 200, 200, 200]),
    ("GET /problems/{problem}/samples/{number}/{side}", "", [303, 200, 200, 200]),
    ("GET /submissions", "?user=owner", [303, 200, 200, 200]),
    ("GET /submissions/{submission}", "", [303, 200, 404, 200]),
    ("GET /submissions/{submission}/events", "", [303, 200, 404, 200]),
    ("GET /submissions/{submission}/diff", "?with=2", [303, 404, 404, 200]),
    ("POST /submissions/{submission}/counterexample", "", [401, 303, 404, 303]),
    ("GET /assignments/{assignment}", "", [303, 200, 200, 200]),
    ("GET /assignments/{assignment}/scoreboard", "", [303, 200, 200, 200]),
    ("GET /admin", "", [303, 403, 403, 200]),
    ("GET /admin/people", "", [303, 403, 403, 200]),
    ("POST /admin/people", "name=newcomer", [401, 403, 403, 200]),
    ("POST /admin/announcements", "text=Hello", [401, 403, 403, 303]),
    ("GET /admin/regrades/{regrade}", "", [303, 403, 403, 200]),
    ("GET /admin/assignments/{assignment}", "", [303, 403, 403, 200]),
    ("GET /admin/assignments/{assignment}/gradebook.csv", "", [303, 403, 403, 200]),
    ("GET /admin/assignments/{assignment}/sources.zip", "", [303, 403, 403, 200]),
    ("POST /admin/assignments/{assignment}/thaw", "", [401, 403, 403, 303]),
    ("POST /admin/regrades", "problem=p", [401, 403, 403, 303]),
    ("POST /api/v1/assignments/{id}/thaw", "", [401, 403, 403, 204]),
    ("DELETE /api/v1/assignments/{id}/thaw", "", [401, 403, 403, 204]),
    ("POST /api/v1/submissions/{id}/regrade", "", [401, 403, 404, 202]),
    ("POST /api/v1/regrades", r#"{"problem": "p"}"#, [401, 403, 403, 202]),
    ("POST /account/password", "old=wrong&new=long+enough+now", [401, 403, 403, 403]),
    ("POST /account/token", "", [401, 200, 200, 200]),
    ("POST /sign-out", "", [401, 303, 303, 303]),
];

/// Texts that a solver must never see: a secret case's name, input, answer, stderr, checker's
/// message, file and argument, and the contents of an assignment that has not opened.
const SECRETS: [&str; 9] =
    ["zebra", "31337", "62674", "Quokka", "Walrus", "Ocelot", "Narwhal", "Unopened", "Marmot"];

const CHECKER: &str = r#"int said = 0, answer;
    fscanf(fopen(argv[2], "r"), "%d", &said); fscanf(fopen(argv[3], "r"), "%d", &answer);
    if (answer > 9999) fputs("Walrus", stderr);
    return said != answer;"#;

fn guarded() -> TestDir {
    let dir = twice(
        "reference = 'right.c'\ninput.shape = 'n: 1..40'\nchecker.path = 'checker.c'
        [[groups]]\nname = 'secret/zebra'\npoints = 10
        [[cases]]\nmatch = 'secret'\nfiles = 'data'\nargs = ['Narwhal']",
    );
    dir.file("problems/p/right.c", c(crate::adding::DOUBLE))
        .file("problems/p/checker.c", c(CHECKER));
    dir.file("problems/p/data/key.txt", "Ocelot").file("problems/p/a.svg", "<svg/>");
    dir.file("problems/p/statement.md", "![](a.svg)");

    dir.tool("cp -R problems/p problems/q");
    dir.file("problems/q/problem.toml", "title = 'Unopened'")
        .file("problems/q/statement.md", "Unopened ![](a.svg)");
    let frozen = format!(
        "due = {}\nfreeze = '2h'\nscoreboard = 'icpc'\ncounterexamples = true",
        in_minutes(60)
    );
    let later = format!(
        "title = 'Marmot'\nopens = {}\nscoreboard = 'points'\n[[problems]]\nid = 'q'",
        in_minutes(60)
    );
    dir.file("now.toml", assignment(&frozen)).file("next.toml", later);
    dir
}

fn ask(person: &Person, route: &str, sent: &str, [problem, assignment]: [&str; 2]) -> Reply {
    let mut route = route
        .replace("problems/{id}", "problems/{problem}")
        .replace("assignments/{id}", "assignments/{assignment}");
    for (name, value) in [
        ("problem", problem),
        ("assignment", assignment),
        ("number", "0"),
        ("side", "input"),
        ("name", "site.css"),
    ] {
        route = route.replace(&format!("{{{name}}}"), value);
    }
    for name in ["{id}", "{submission}", "{regrade}", "{*rest}"] {
        route = route.replace(name, "1");
    }

    let sent = sent.replace(r#""p""#, &json!(problem).to_string());
    match route.split_once(' ').unwrap() {
        (_, path) if path.starts_with("/api/") || path == "/metrics" => {
            let token = format!("Bearer {}", person.token);
            person.try_send(&route, &[("authorization", &token)], sent.as_bytes()).unwrap()
        }
        ("GET", path) => person.page(&format!("{path}{sent}")),
        (_, path) => {
            let fields: Vec<(String, String)> = serde_urlencoded::from_str(&sent).unwrap();
            person
                .post(path, &fields.iter().map(|field| (&*field.0, &*field.1)).collect::<Vec<_>>())
        }
    }
}

#[test]
fn the_table_has_every_route() {
    let dir = TestDir::new();
    let server = Server::start(&dir, "");
    let mut routes = BTreeSet::new();
    for (path, item) in server.stranger().get("/openapi.json")["paths"].as_object().unwrap() {
        routes.extend(
            item.as_object()
                .unwrap()
                .keys()
                .map(|method| format!("{} {path}", method.to_uppercase())),
        );
    }

    // Routes outside the OpenAPI document are found by reading the source.
    let sources = walkdir::WalkDir::new(format!("{CHECKOUT}/src")).into_iter().flatten();
    for text in sources.flat_map(|entry| std::fs::read_to_string(entry.path())) {
        for call in text.split(".route(").skip(1) {
            let (path, handlers) =
                call.split('"').nth(1).zip(call.split("\n        .").next()).unwrap();
            let before = routes.len();
            for (word, method) in [
                ("get(", "GET"),
                ("any(", "GET"),
                ("post(", "POST"),
                ("put(", "PUT"),
                ("delete(", "DELETE"),
                ("patch(", "PATCH"),
            ] {
                routes.extend(handlers.contains(word).then(|| format!("{method} {path}")));
            }
            assert!(routes.len() > before, "{call}");
        }
    }
    assert_eq!(routes, ROUTES.iter().map(|route| route.0.to_owned()).collect());
}

#[test]
fn each_route_gives_each_caller_only_their_own() {
    let dir = guarded();
    let server = Server::start(&dir, "--assignment now.toml --assignment next.toml");
    let [owner, other, admin] =
        ["owner", "other", "boss --admin"].map(|name| server.add(&dir, name).signed_in());

    // The secret that it prints to stderr does not appear in its source.
    let own = format!("# Mine\n{WRONG}; [ $n -gt 9999 ] && echo Quo''kka >&2; true");
    assert_eq!((owner.submit(&own), other.submit(WRONG)), (1, 2));
    admin.wait(2);
    admin.call("POST /submissions/2/regrade", Value::Null).is(202);
    admin.post("/admin/announcements", &[("assignment", "next"), ("text", "Marmot")]).is(303);

    let whole = admin.wait(1).to_string();
    assert!(SECRETS[..5].iter().all(|secret| whole.contains(secret)), "{whole}");

    for (route, sent, statuses) in ROUTES {
        for (at, person) in [&server.stranger(), &owner, &other, &admin].into_iter().enumerate() {
            // Something that has not opened gets the same response as something that does not exist.
            if at < 3
                && (route.contains("problems/{")
                    || route.contains("assignments/{")
                    || sent.starts_with('{'))
            {
                let [hidden, absent] =
                    [["q", "next"], ["zz", "zzzz"]].map(|names| ask(person, route, sent, names));
                assert!(
                    hidden.status == absent.status && hidden.status >= 303,
                    "{route}: {}",
                    hidden.text
                );
                SECRETS.iter().for_each(|secret| _ = hidden.omits(secret));
            }

            let reply = ask(person, route, sent, ["p", "now"]);
            assert_eq!(reply.status, statuses[at], "{route} as `{}`: {}", person.name, reply.text);
            assert!(
                reply.header("content-security-policy").starts_with("default-src 'none'"),
                "{route}"
            );

            let unseen =
                SECRETS.iter().filter(|_| at < 3).chain((at % 2 == 0).then_some(&"# Mine"));
            for secret in unseen {
                assert!(
                    !reply.text.contains(secret),
                    "{route} gives `{}` {secret}: {}",
                    person.name,
                    reply.text
                );
            }
        }
    }
}

#[test]
fn another_site_can_send_no_form_and_a_cookie_is_no_token() {
    let dir = twice("");
    let server = Server::start(&dir, "");
    let admin = server.add(&dir, "boss --admin").signed_in();
    let forged = Person { check: "guessed".into(), ..admin.clone() };

    for (route, ..) in
        ROUTES.iter().filter(|route| route.0.starts_with("POST") && !route.0.contains("/api/"))
    {
        let path = route[5..]
            .replace("{problem}", "p")
            .replace("{submission}", "1")
            .replace("{assignment}", "a");
        for header in
            [("origin", "http://example.org"), ("origin", "null"), ("sec-fetch-site", "same-site")]
        {
            admin.post_with(&path, &[header], &[]).is(403).says("another site");
        }
        if path != "/sign-in" {
            forged.post_with(&path, &[], &[]).is(403).says("earlier visit");
        }
    }

    admin.page("/api/v1/problems").is(401);
    let session = admin.cookie.split_once('=').unwrap().1.into();
    Person { token: session, ..admin.clone() }.call("GET /problems", Value::Null).is(401);
    Person { cookie: format!("tribunal_session={}", admin.token), ..admin }.page("/").is(303);
}

#[test]
fn a_submission_reads_neither_the_data_nor_the_problems() {
    let mut dirs = TestDir::for_each_user();
    // Programs may read the folders around this one.
    if rustix::process::geteuid().is_root() {
        dirs.push(TestDir::inside("/usr/local/share".as_ref()));
    }

    for (dir, level) in
        dirs.iter().flat_map(|dir| levels().into_iter().map(move |level| (dir, level)))
    {
        dir.problem("").case("sample/1", "1\n", "2\n").file("week/assignment.toml", assignment(""));
        let server = Server::start(dir, &format!("--sandbox {level} --assignment week"));
        let ann = server.add(dir, &format!("ann-{level}"));

        let own =
            ["tribunal-data/tribunal.db", "problems/p/tests/sample/1.out", "week/assignment.toml"];
        let paths = own.map(|path| dir.at(path)).join(" ");
        let script =
            format!("for f in {paths} /bin/sh; do head -c 1 $f >/dev/null 2>&1 && echo $f; done");
        let ran = ann.call("POST /runs", Person::request("p", &script)).is(200).json();
        assert_eq!([&ran["sandbox"], &ran["output"]], [level, "/bin/sh\n"]);

        let include = json!({ "files": [{ "name": "a.c", "text": format!("#include \"{}\"", dir.at(own[2])) }] });
        ann.call("POST /runs", include).says("\"CE\"").omits("points");
    }
}

#[test]
fn it_does_not_start_without_a_sandbox() {
    let dir = TestDir::new();
    dir.run("serve --sandbox none --listen 127.0.0.1:0").exits(2).says("needs a sandbox");
    assert!(!dir.path("tribunal-data").exists());
}

#[test]
fn a_request_names_no_path() {
    let dir = twice("");
    let server = Server::start(&dir, "");
    let ann = server.add(&dir, "ann");

    for problem in ["./problems/p", "problems/p", "../problems/p", &dir.at("problems/p"), ".", ""] {
        ann.call("POST /submissions", Person::request(problem, "cat")).is(404);
    }
    ann.call("GET /problems/..%2Fproblems%2Fp", Value::Null).is(404);

    for names in [
        &["../a.sh"][..],
        &["/a.sh"],
        &["x/../a.sh"],
        &["a\\b.sh"],
        &["a\0.sh"],
        &[""],
        &["a.sh", "a.sh"],
        &["a.sh", "a.sh/b.sh"],
    ] {
        let files: Vec<_> =
            names.iter().map(|name| json!({ "name": name, "text": "cat" })).collect();
        ann.call("POST /submissions", json!({ "problem": "p", "files": files })).is(422);
    }
    assert_eq!(ann.get("/submissions")["submissions"], json!([]));
}

#[test]
fn peoples_text_stays_text() {
    const MARKUP: &str = "<img src=x onerror=go()>";
    let dir = twice("");
    dir.file("problems/p/problem.toml", format!("title = '{MARKUP}'"));
    dir.file(
        "problems/p/statement.md",
        format!("{MARKUP} <script>go()</script> $\\text{{{MARKUP}}}$"),
    );
    let server = Server::start(&dir, "");
    let admin = server.add(&dir, "boss --admin").signed_in();

    let file = json!({ "name": format!("{MARKUP}.sh"), "text": format!("echo '{MARKUP}'") });
    admin.call("POST /submissions", json!({ "problem": "p", "files": [file] })).is(202);
    admin.wait(admin.submit("cat"));
    admin.wait(1);
    admin.post("/admin/announcements", &[("text", MARKUP)]).is(303);
    admin.post("/admin/people", &[("name", "ann"), ("full_name", MARKUP)]).is(200);

    for path in [
        "/",
        "/problems/p?from=1",
        "/submissions/1",
        "/submissions/1/events",
        "/submissions/1/diff?with=2",
        "/admin",
        "/admin/people",
    ] {
        admin.page(path).is(200).says("&lt;img").omits("<img src").omits("<script>");
    }
}
