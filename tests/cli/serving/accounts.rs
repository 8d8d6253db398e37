//! Accounts, passwords and tokens.

use std::io::BufRead;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{Person, RIGHT, Server, twice};
use crate::test_dir::TestDir;

#[test]
fn the_first_start_makes_an_admin_and_keeps_only_hashes() {
    let dir = TestDir::new();
    let mut server = Server::start(&dir, "");
    let mut line = String::new();
    server.said.read_line(&mut line).unwrap();

    let password = line.trim().strip_prefix("sign in as admin with the password ").unwrap().into();
    let admin = Person { name: "Admin".into(), password, ..server.stranger() }.signed_in();
    admin.page("/admin").is(200).says("Choose your own");
    admin.try_signing_in(&admin.password).is(401);
    admin.try_signing_in("").is(401);
    admin
        .post("/account/password", &[("new", "a password of my own")])
        .is(200)
        .omits("Choose your own");
    (0..2).for_each(|_| _ = admin.try_signing_in("a password of my own").is(303));
    admin.post("/account/password", &[("new", "one that lacks the last")]).is(403);
    let token = admin.post("/account/token", &[]).between("id=\"token\">", "<").to_owned();
    Person { token: token.clone(), ..server.stranger() }.get("/problems");

    assert_eq!(dir.path("tribunal-data").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let stored: String =
        dir.snapshot("tribunal-data").iter().map(|file| String::from_utf8_lossy(&file.1)).collect();
    assert!(stored.contains("$argon2id$"));
    for secret in [&admin.password, &token, admin.cookie.split_once('=').unwrap().1] {
        assert!(!stored.contains(secret));
    }

    let _again = server.restart(&dir, "");
    admin.page("/admin").is(200);
    assert_eq!(dir.run("user list --format json").json()["users"].as_array().unwrap().len(), 1);
}

#[test]
fn a_cookie_is_safe_and_signing_in_leads_to_no_other_site() {
    let dir = TestDir::new();
    let server = Server::start(&dir, "");
    let ann = server.add(&dir, "ann");
    let sign_in = |headers: &[(&str, &str)], next| {
        ann.post_with(
            "/sign-in",
            headers,
            &[("name", "ann"), ("password", &ann.password), ("next", next)],
        )
    };

    let plain = sign_in(&[], "/submissions?verdict=WA");
    let attributes = |cookie: &str| {
        let mut attributes: Vec<_> = cookie.split("; ").skip(1).collect();
        attributes.sort_unstable();
        attributes.join("; ")
    };
    let usual = "HttpOnly; Max-Age=1209600; Path=/; SameSite=Lax";
    assert!(plain.header("set-cookie").starts_with("tribunal_session="));
    assert_eq!(attributes(plain.header("set-cookie")), usual);
    assert_eq!(plain.header("location"), "/submissions?verdict=WA");
    let secure = sign_in(&[("x-forwarded-proto", "https")], "");
    assert_eq!(attributes(secure.header("set-cookie")), format!("{usual}; Secure"));

    let session = plain.header("set-cookie").split(';').next().unwrap();
    let among_others = format!("theme=dark; broken; old_tribunal_session=x;{session}; a=b");
    ann.try_send("GET /account", &[("cookie", &among_others)], b"").unwrap().is(200);

    for next in ["//example.org", "/\\example.org", "https://example.org", "/\t/example.org"] {
        assert_eq!(sign_in(&[], next).header("location"), "/");
    }
    assert_eq!(
        ann.page("/problems/two-coins").header("location"),
        "/sign-in?next=%2Fproblems%2Ftwo-coins"
    );
}

#[test]
fn guessing_is_limited_and_shuts_nobody_else_out() {
    let dir = TestDir::new();
    let server = Server::start(&dir, "");
    let [ann, bo] = ["ann", "bo"].map(|name| server.add(&dir, name));

    (0..10).for_each(|_| _ = ann.try_signing_in("guess").is(401));
    ann.try_signing_in(&ann.password).is(429).says("five minutes");
    bo.try_signing_in(&bo.password).is(303);
    let elsewhere = [("x-forwarded-for", "192.0.2.7")];
    ann.post_with("/sign-in", &elsewhere, &[("name", "ann"), ("password", &ann.password)]).is(303);
}

#[test]
fn a_new_password_ends_all_other_ways_in() {
    let dir = TestDir::new();
    let server = Server::start(&dir, "");
    let ann = server.add(&dir, "ann");
    let [here, there] = [(); 2].map(|()| ann.clone().signed_in());

    here.post("/account/password", &[("old", &ann.password), ("new", "short")]).is(422);
    here.post("/account/password", &[("old", &ann.password), ("new", "caf\u{e9} au lait")]).is(200);
    here.page("/").is(200);
    there.page("/").is(303);
    ann.call("GET /problems", Value::Null).is(401);
    ann.try_signing_in(&ann.password).is(401);
    ann.try_signing_in("cafe\u{301} au lait").is(303);

    here.post("/sign-out", &[]).is(303);
    here.page("/").is(303);
}

#[test]
fn a_removed_account_is_shut_out_and_comes_back_whole() {
    let dir = twice("");
    let server = Server::start(&dir, "");
    let ann = server.add(&dir, "Ann").signed_in();
    let id = ann.submit(RIGHT);

    dir.run("user add ann").exits(2).says("exists already");
    dir.run("user add ../ann").exits(2).says("cannot be a name");
    dir.run("user remove anne").exits(2).says("Ann");
    dir.run("user remove ann").exits(0);
    ann.page("/").is(303);
    ann.call("GET /problems", Value::Null).is(401);
    ann.try_signing_in(&ann.password).is(401);

    dir.run("user add ann").exits(2).says("was removed");
    let token = dir.run("user reset ann --format json").json()["token"].as_str().unwrap().into();
    assert_eq!(Person { token, ..ann }.wait(id)["verdict"], "AC");
    dir.run("user list --data nowhere").exits(2).says("holds no server's data");
}

#[test]
fn a_roster_gives_each_new_person_an_account_or_nobody() {
    let dir = TestDir::new();
    let names = |roster: &str| {
        let enrolled =
            dir.file("r.csv", roster).run("user import r.csv --format json").exits(0).json();
        let users = enrolled["users"].as_array().unwrap().iter();
        (
            users.map(|user| json!([user["name"], user["full_name"]])).collect::<Value>(),
            enrolled["existing"].clone(),
        )
    };

    let canvas = "\u{feff}Student,ID,SIS User ID,SIS Login ID,Section\r\n  Points Possible,,,,\r\n\"Lee, Ann\",17,S1,alee,A\r\n";
    assert_eq!(names(canvas), (json!([["alee", "Lee, Ann"]]), json!([])));
    assert_eq!(names("ALee\n\nBo Chen\n"), (json!([["Bo-Chen", "Bo Chen"]]), json!(["alee"])));
    assert_eq!(names("이름;학번\n김민준;20271234\n").0, json!([["20271234", "김민준"]]));

    let spaced = "username, name, email\nann1, \"Example, Ann\", ann@example.org\n";
    assert_eq!(names(spaced).0, json!([["ann1", "Example, Ann"]]));
    let classroom = "identifier,github_username,github_id,name\n\"Fox, Ed\",moon-cat,11,\n\"Roe, Di\",,,\n,,12,\n";
    assert_eq!(names(classroom).0, json!([["moon-cat", "Fox, Ed"], ["Roe-Di", "Roe, Di"]]));
    dir.run("user import r.csv").says("already: moon-cat, Roe-Di").says("r.csv:4 has no name");

    dir.file("r.csv", "Cy\nDee Day\ndee day\n")
        .run("user import r.csv")
        .exits(2)
        .says("rows 2 and 3");
    dir.run("user list").says("Bo-Chen").omits("Cy");
}
