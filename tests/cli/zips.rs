//! A zip as a submission, on the command line and on the site.

use crate::test_dir::{TestDir, c};

const RIGHT: &[u8] = b"echo ok";

#[test]
fn a_zip_is_graded_as_the_folder_that_it_was_made_from() {
    let dir = TestDir::with_problem("");
    let main = c("#include \"word.h\"\nint main() { puts(word()); }");
    dir.zip(
        "hw.ZIP",
        &[
            ("out/hw/main.c", main.as_bytes()),
            ("out\\hw\\lib\\word.h", b"const char *word(void);"),
            ("out/hw/lib/word.c", b"const char *word(void) { return \"ok\"; }"),
            ("out/hw/build/old.c", b"int main() { return 1; }"),
            ("out/hw/.git/pack", &vec![0; 65 << 20]),
            ("__MACOSX/out/hw/._main.c", b"\0\x05"),
            ("out/.DS_Store", b"\0"),
        ],
    );
    assert_eq!(dir.grade("hw.ZIP").is("AC").json()["submission"], "hw.ZIP");
    assert_eq!(dir.run("run hw.ZIP").exits(0).stdout, "ok\n");
}

#[test]
fn nothing_comes_from_outside_the_zip() {
    let dir = TestDir::with_problem("");
    let link = format!("->{}", dir.at("problems/p/tests/secret/1.out"));
    dir.zip("link.zip", &[("a.sh", b"cat answer.txt"), ("answer.txt", link.as_bytes())]);
    dir.grade("link.zip").is("RE").says("No such file");

    dir.file("word.h", "#define WORD \"ok\"");
    dir.zip(
        "alone.zip",
        &[("a.c", c("#include \"word.h\"\nint main() { puts(WORD); }").as_bytes())],
    );
    dir.grade("alone.zip").is("CE").says("a.c:").says("word.h");
}

#[test]
fn a_bad_zip_is_refused_with_the_reason() {
    let dir = TestDir::with_problem("");
    let refused = |entries: &[(&str, &[u8])], words: &str| {
        dir.zip("a.zip", entries).grade("a.zip").exits(2).says("cannot unpack a.zip").says(words);
    };
    refused(&[("../a.sh", RIGHT)], "leads outside");
    refused(&[("a.sh", RIGHT), ("zeros", &vec![0; 65 << 20])], "unpacks to over 64 MiB");
    refused(&[("a.sh", RIGHT), ("./a.sh", b"echo no")], "two files called");
    refused(&[("a.sh", RIGHT), ("a.sh/b", RIGHT)], "the same name as a file");
    refused(&[("a.sh", RIGHT), ("b\0", RIGHT)], "cannot be a file's name");
    refused(&[(".hidden.sh", RIGHT), ("a.sh", b"->/bin/true")], "holds no files");
    let names: Vec<_> = (0..501).map(|number| format!("{number}.txt")).collect();
    refused(&Vec::from_iter(names.iter().map(|name| (&**name, RIGHT))), "over 500 files");
    dir.file("a.zip", "echo ok").grade("a.zip").exits(2).says("damaged or not a zip");

    // The directory is made to claim that the megabyte is 9 bytes long.
    dir.zip("a.zip", &[("a.sh", &vec![b' '; 1 << 20])]);
    let mut bytes = std::fs::read(dir.path("a.zip")).unwrap();
    let entry = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap();
    bytes[entry + 24..entry + 28].copy_from_slice(&9u32.to_le_bytes());
    dir.file("a.zip", bytes).grade("a.zip").exits(2).says("cannot unpack");

    dir.zip("a.jar", &[("a.sh", RIGHT)]).grade("a.jar").exits(2).says("in no known language");
}

#[cfg(feature = "server")]
#[test]
fn the_site_stores_shows_and_counts_the_files_of_a_zip() {
    use base64::Engine;
    use serde_json::json;

    let dir = TestDir::with_problem("");
    let server = crate::serving::Server::start(&dir, "--storage-limit 1MiB");
    let ann = server.add(&dir, "ann").signed_in();
    let zip = |notes: usize| {
        dir.zip("hw.zip", &[("hw/a.sh", RIGHT), ("hw/doc/notes.txt", &vec![b'.'; notes])]);
        std::fs::read(dir.path("hw.zip")).unwrap()
    };
    let send = |route: &str, zip: &[u8]| {
        let file =
            json!({ "name": "hw.zip", "base64": base64::prelude::BASE64_STANDARD.encode(zip) });
        let mut body = json!({ "problem": "p", "files": [file] });
        if route == "POST /runs" {
            body["input"] = "".into();
        }
        ann.call(route, body)
    };

    let id = send("POST /submissions", &zip(1)).is(202).json()["id"].as_i64().unwrap();
    assert_eq!(ann.wait(id)["verdict"], "AC");
    let stored = ann.get(&format!("/submissions/{id}/files"));
    assert_eq!([0, 1].map(|at| stored["files"][at]["name"].clone()), ["a.sh", "doc/notes.txt"]);
    assert_eq!(send("POST /runs", &zip(1)).is(200).json()["output"], "ok\n");

    // The form's menu of languages is for pasted code.
    let sent = ann.upload("/problems/p", &[("language", "c")], &[("files", "hw.zip", &zip(2))]);
    assert_eq!(ann.wait(id + 1)["verdict"], "AC");
    ann.page(sent.is(303).header("location")).says("doc/notes.txt").says("echo ok");
    dir.run(&format!("submit p hw.zip --server {} --token {}", server.url, ann.token)).exits(0);

    send("POST /submissions", &zip(2 << 20)).is(429).says("storage limit");
    send("POST /submissions", &zip(5 << 20)).is(422).says("unpacks to over 4 MiB");
    send("POST /submissions", b"PK").is(422).says("damaged or not a zip");
}

#[cfg(feature = "server")]
#[test]
fn batch_finds_the_same_program_in_the_sites_download_as_the_site_did() {
    let dir = TestDir::with_problem("");
    dir.file("a.toml", "[[problems]]\nid = 'p'");
    let server = crate::serving::Server::start(&dir, "--assignment a.toml");
    let [admin, ann] = ["boss --admin", "ann"].map(|name| server.add(&dir, name).signed_in());

    let main = c("char *word(void); int main() { puts(word()); }");
    let entries = [
        ("a_test.c", &b"int main() {}"[..]),
        ("main.c", main.as_bytes()),
        ("word.c", b"char *word(void) { return \"ok\"; }"),
    ];
    let zip = std::fs::read(dir.zip("hw.zip", &entries).path("hw.zip")).unwrap();
    let sent = ann.upload("/problems/p", &[], &[("files", "hw.zip", &zip)]);
    let id = sent.is(303).header("location").split(['/', '#']).nth(2).unwrap().parse().unwrap();
    assert_eq!(ann.wait(id)["verdict"], "AC");

    dir.file("sources.zip", admin.page("/admin/assignments/a/sources.zip").bytes);
    dir.run("batch sources.zip --out out").exits(0);
    assert!(crate::batching::marks(&dir).contains("ann,100,100"));
}
