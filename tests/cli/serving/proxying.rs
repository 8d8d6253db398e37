//! The site behind nginx with TLS, set up as the manual says.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use super::{RIGHT, Server, twice};
use crate::child::Running;
use crate::test_dir::{TestDir, has, wait_until};

const MANUAL: &str = include_str!("../../../docs/deploying.md");

struct Nginx {
    _process: Running,
    url: String,
}

impl Nginx {
    /// Its certificate is signed by `ca.pem`.
    fn before(server: &Server, dir: &TestDir) -> Self {
        dir.certificates();
        let location = MANUAL.split("```text\n").find(|it| it.starts_with("location")).unwrap();
        let location = location.split("```").next().unwrap();
        let location = location.replace("http://127.0.0.1:8080", &server.url);

        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let folders = folders.map(|it| format!("{it}_temp_path {it};")).concat();
        dir.file(
            "nginx.conf",
            format!(
                "daemon off; master_process off; pid nginx.pid; events {{}}
                http {{ access_log off; {folders} server {{
                    listen {address} ssl; ssl_certificate own.pem; ssl_certificate_key own.key; {location}
                }} }}"
            ),
        );

        let words = ["-e", "stderr", "-p", &dir.at(""), "-c", "nginx.conf"];
        let process = Running(Command::new("nginx").args(words).spawn().unwrap());
        let nginx = Self { _process: process, url: format!("https://{address}") };
        wait_until("nginx listens", || TcpStream::connect(address).is_ok());
        nginx
    }
}

#[test]
fn people_sign_in_and_submit_through_a_proxy_that_they_trust() {
    if !["nginx", "openssl", "curl"].into_iter().all(has) {
        return;
    }
    let dir = twice("");
    let server = Server::start(&dir, "");
    let (ann, nginx) = (server.add(&dir, "ann"), Nginx::before(&server, &dir));
    let url = &nginx.url;

    let signed_in = dir.tool(&format!(
        "curl -si --noproxy 127.0.0.1 --cacert ca.pem -H Origin:{url} -d name=ann -d password={} {url}/sign-in",
        ann.password
    ));
    assert!(signed_in.starts_with("HTTP/1.1 303") && signed_in.contains("Secure"), "{signed_in}");

    let submit = format!("submit p a.sh --server {url} --token {}", ann.token);
    dir.file("a.sh", RIGHT).run(&submit).exits(3).says("certificate");
    let authority = dir.at("ca.pem");
    dir.with_env("SSL_CERT_FILE", &authority).run(&submit).exits(0).says("AC");
}
