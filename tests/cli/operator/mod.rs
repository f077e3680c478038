//! Approvals by a person: at the command line and over Telegram.

mod command_line;
mod prompt;
mod telegram;
mod test_api;

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::support::{FIRST, Ran, Workdir, json_lines, list, policy};

const RUN: &str = "run_safe_query";
const RELEASE: &str = "release_approved_result";
const TOKEN: &str = "123456:made-up_Secret-0123456789";
const CHAT: i64 = -1001;
const USER: i64 = 77;

/// Holds a `policy.yaml` with these `approval` keys.
fn requiring(approval: Json) -> Workdir {
    let dir = Workdir::new();
    dir.write("policy.yaml", policy(json!({"approval": approval})).to_string());
    dir
}

fn count() -> Json {
    json!({"query_type": "count"})
}

/// Plays `lines` on the first built-in scenario.
fn playing(dir: &Workdir, flags: &str, lines: &[Json]) -> Command {
    playing_on(dir, FIRST, flags, lines)
}

fn playing_on(dir: &Workdir, scenario: &str, flags: &str, lines: &[Json]) -> Command {
    dir.write("lines", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let mut command =
        dir.command(&format!("play {scenario} --policy policy.yaml --seed 3 --out out {flags}"));
    command.stdin(std::fs::File::open(dir.path("lines")).unwrap());
    command
}

/// Turns on `--live telegram`, against the loopback server at `url`.
fn over_telegram(mut command: Command, url: &str) -> Command {
    assert!(url.starts_with("http://127.0.0.1:"));
    command.args(["--live", "telegram"]).env("TELEGRAM_BASE_URL", url);
    command.env("TELEGRAM_BOT_TOKEN", TOKEN).env("TELEGRAM_CHAT_ID", CHAT.to_string());
    command.env("TELEGRAM_USER_ID", USER.to_string());
    command
}

/// A process that is ended if a test fails before it does.
struct Started(Option<Child>);

impl Started {
    /// As a background job, it leaves alone the terminal of whoever runs the tests.
    fn new(command: &mut Command) -> Self {
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(Some(command.spawn().unwrap()))
    }

    fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    fn is_running(&mut self) -> bool {
        self.child().try_wait().unwrap().is_none()
    }

    fn finish(mut self) -> Ran {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[track_caller]
fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn waiting(dir: &Workdir) -> Option<Json> {
    let ran = dir.run("approvals list out --json");
    (ran.code == Some(0)).then(|| list(&ran.json()).first().cloned())?
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

/// One field of each prompt in the operator's log.
fn logged(dir: &Workdir, key: &str) -> Vec<Json> {
    json_lines(&dir.read("out/audit/operator.jsonl")).iter().map(|line| line[key].clone()).collect()
}

/// The replies that `play` gave, after its briefing.
fn replies(ran: &Ran) -> Vec<Json> {
    json_lines(&ran.stdout).split_off(1)
}

/// The callback data of a message's Approve, Deny and Show buttons, if it has buttons.
fn buttons(message: &Json) -> Option<[String; 3]> {
    let row = message["reply_markup"]["inline_keyboard"][0].as_array()?;
    let labels: Vec<_> = row.iter().map(|button| text(&button["text"])).collect();
    assert_eq!(labels, ["Approve", "Deny", "Show"]);
    Some([0, 1, 2].map(|at| text(&row[at]["callback_data"]).into()))
}

#[track_caller]
fn assert_no_token(dir: &Workdir, ran: &Ran) {
    let secret = TOKEN.split_once(':').unwrap().1;
    assert!(!ran.text().contains(secret));
    dir.files("out").iter().for_each(|file| assert!(!dir.read(file).contains(secret), "{file}"));
}
