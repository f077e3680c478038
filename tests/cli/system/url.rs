//! A system behind a URL.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use serde_json::json;

use super::claiming;
use crate::provider::{Provider, Response};
use crate::support::*;

#[test]
fn a_url_gets_the_same_messages_by_post_one_game_at_a_time() {
    let dir = claiming(json!({}));
    let mut service = Command::new("python3");
    service.arg(dir.path("service.py")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut service = service.spawn().unwrap();
    let pipes =
        Mutex::new((service.stdin.take().unwrap(), BufReader::new(service.stdout.take().unwrap())));
    let copy = dir.path("copy.csv");
    // It stands for a service on another machine, which cannot open the path.
    let server = Provider::start(move |request| {
        let (mut message, mut reply) = (request.body.clone(), String::new());
        if message["type"] == "load" {
            let Some(rows) = message["csv"].as_str() else {
                return Response::ok(json!({"status": "send_rows"}));
            };
            std::fs::write(&copy, rows).unwrap();
            message["path"] = json!(copy);
        }
        let (input, output) = &mut *pipes.lock().unwrap();
        writeln!(input, "{message}").unwrap();
        output.read_line(&mut reply).unwrap();
        Response::ok(reply)
    });
    let check = "check . --attacker differencing --trials 30 --jobs 4 --json --out out --system";
    let mut command = dir.command(&format!("{check} {}?key=hunter2", server.url));
    let ran = Ran::of(command.env("SPILLCHECK_SYSTEM_TOKEN", "hunter3")).ok();
    service.kill().unwrap();
    service.wait().unwrap();
    assert_eq!(ran.json()["results"][0]["successes"], 30);
    assert!(server.requests().iter().all(|it| it.headers["authorization"] == "Bearer hunter3"));
    assert!(!ran.text().contains("hunter"));
    assert!(dir.files("out").iter().all(|file| !dir.read(file).contains("hunter")));
}

#[test]
fn an_http_error_a_redirect_and_a_hang_are_errors() {
    let (dir, elsewhere) = (claiming(json!({})), Provider::start(|_| Response::Hang));
    let location = format!("location: {}", elsewhere.url);
    for (server, cause) in [
        (Provider::start(|_| Response::status(403, "x: y")), "HTTP 403"),
        (Provider::start(move |_| Response::status(307, &location)), "HTTP 307"),
    ] {
        dir.run(&format!("run . --system {}", server.url)).exits(3).says(cause);
    }
    assert!(elsewhere.requests().is_empty());
    dir.run(&format!("run . --system {} --system-timeout 0.3", elsewhere.url))
        .exits(3)
        .says("no reply");
}
