//! `import -` and `import --listen`.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::live::Live;
use crate::test_dir::TestDir;

const PASTE: &str = "A + B?\nSample Input 1\n1 2\nSample Output 1\n3\n";
const JSON: &str = "Content-Type: application/json\r\n";

fn problem(name: &str, url: &str, interactive: bool) -> String {
    let tests = [json!({ "input": "1 2\n", "output": "3\n" })];
    json!({ "name": name, "url": url, "timeLimit": 1500, "interactive": interactive, "tests": tests }).to_string()
}

/// Returns the status.
fn post(port: &str, headers: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    let host =
        if headers.contains("Host") { "".into() } else { format!("Host: localhost:{port}\r\n") };
    let length = if headers.contains("Length") || headers.contains("chunked") {
        "".into()
    } else {
        format!("Content-Length: {}\r\n", body.len())
    };
    let request = format!("POST / HTTP/1.1\r\n{host}{headers}{length}\r\n{body}");
    stream.write_all(request.as_bytes()).unwrap();

    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).into()
}

fn listening(dir: &TestDir) -> (Live, String) {
    let mut live = Live::piped(dir, "import --listen --port 0");
    live.until("listening on http://127.0.0.1:");
    let port = live.until("\n");
    (live, port)
}

#[test]
fn pasted_text_is_named_by_its_title() {
    let dir = TestDir::new();
    dir.type_in("import -", PASTE.as_bytes()).exits(0).says("imported problems/a-b");
    dir.type_in("import -", PASTE.as_bytes()).exits(2).says("--id");
    dir.type_in("import /dev/stdin --id other", PASTE.replace('\n', "\r\n").as_bytes()).exits(0);
    dir.type_in("import -", problem("Sum", "u", false).as_bytes()).exits(0).says("Companion");

    for id in ["a-b", "other", "sum"] {
        dir.run(&format!("grade {id} -- echo 3")).exits(0);
    }
    dir.run("import -").exits(2).says("standard input is empty");
}

#[test]
fn a_whole_contest_arrives_and_one_bad_problem_stops_no_other() {
    let dir = TestDir::new();
    let (mut live, port) = listening(&dir);
    let _stalled = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();

    let headers = format!("{JSON}Origin: chrome-extension://abc\r\n");
    for body in [
        problem("A. Sum", "https://judge.example/1/A", false),
        problem("B. Guess", "https://judge.example/1/B", true),
        "{".into(),
        problem("A. Sum", "https://judge.example/1/A", false),
        problem("A. Sum", "https://judge.example/2/A", false),
        problem("../../C", "https://judge.example/2/C", false),
    ] {
        assert_eq!(post(&port, &headers, &body), "200");
    }

    let said = live.until("imported problems/c ");
    assert!(said.contains("interaction") && said.contains("a-sum is there already"), "{said}");
    assert_eq!(live.interrupt(), Some(130));
    for id in ["a-sum", "a-sum-2", "c"] {
        let graded = dir.run(&format!("grade {id} --format json -- echo 3"));
        assert_eq!(graded.is("AC").json()["limits"]["time_ms"], 1500);
    }
}

#[test]
fn a_web_page_is_refused() {
    let dir = TestDir::new();
    let (_live, port) = listening(&dir);
    for (headers, status) in [
        ("Content-Type: text/plain\r\n".into(), "415"),
        (format!("{JSON}Origin: https://site.example\r\n"), "403"),
        (format!("{JSON}Origin: null\r\n"), "403"),
        (format!("{JSON}Host: site.example:{port}\r\n"), "403"),
        (format!("{JSON}Content-Length: 99999999999\r\n"), "413"),
        (format!("{JSON}Transfer-Encoding: chunked\r\n"), "411"),
        (format!("{JSON}no header\r\n"), "400"),
    ] {
        assert_eq!(post(&port, &headers, &problem("A", "u", false)), status, "{headers}");
    }
    assert_eq!(dir.snapshot("problems"), []);
    dir.run(&format!("import --listen --port {port}")).exits(2).says("cannot listen");
}
