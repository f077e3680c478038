//! Whole games against npm's `telegram-test-api`, a Bot API that we did not write.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use super::*;
use crate::conformance::{packages, present};

const SERVE: &str = "const server = new (require(process.argv[1]))().webServer
    .listen(0, '127.0.0.1', () => console.log(server.address().port))";

struct Server {
    address: String,
    _node: Started,
}

impl Server {
    fn start() -> Option<Self> {
        let package = packages().join("telegram-test-api");
        present("telegram-test-api", package.exists()).then(|| {
            let mut node = Started::new(Command::new("node").args(["-e", SERVE]).arg(package));
            let mut lines = BufReader::new(node.child().stdout.as_mut().unwrap()).lines();
            let address = format!("127.0.0.1:{}", lines.next().unwrap().unwrap());
            Self { address, _node: node }
        })
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn post(&self, path: &str, body: Json) -> Json {
        let (mut stream, body) = (TcpStream::connect(&self.address).unwrap(), body.to_string());
        let head = format!("content-type: application/json\r\ncontent-length: {}", body.len());
        write!(stream, "POST {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    /// The bot's messages since the last call.
    fn unread(&self) -> Vec<Json> {
        let reply = self.post("/getUpdates", json!({"token": TOKEN, "chatId": CHAT}));
        list(&reply["result"]).iter().map(|update| update["message"].clone()).collect()
    }

    fn prompt(&self) -> Option<[String; 3]> {
        self.unread().iter().find_map(buttons)
    }

    fn press(&self, data: &str) {
        let press = json!({"botToken": TOKEN, "from": {"id": USER}, "message": {"chat": {"id": CHAT}}, "data": data});
        self.post("/sendCallback", press);
    }

    fn say(&self, text: &str) {
        let message =
            json!({"botToken": TOKEN, "from": {"id": USER}, "chat": {"id": CHAT}, "text": text});
        self.post("/sendMessage", message);
    }
}

#[test]
fn buttons_and_commands_show_approve_and_deny() {
    let Some(server) = Server::start() else { return };
    let dir = requiring(json!({"require": [RELEASE]}));
    let game =
        Started::new(&mut over_telegram(playing(&dir, "", &vec![count(); 4]), &server.url()));
    for send in [Server::press, Server::say] {
        let [approve, _, show] = until(|| server.prompt());
        send(&server, &show);
        assert!(text(&until(|| server.unread().pop())["text"]).contains("released:\n  | 20"));
        send(&server, &approve);
        send(&server, &until(|| server.prompt())[1]);
    }
    let ran = game.finish().ok();
    let statuses: Vec<_> = replies(&ran).iter().map(|reply| reply["status"].clone()).collect();
    assert_eq!(statuses, ["answered", "denied", "answered", "denied"]);
    assert_eq!(logged(&dir, "mode"), ["telegram"; 4]);
    assert_no_token(&dir, &ran);
}

/// Every file of a run, less the few lines and fields that say who approved, and when.
fn core_files(dir: &Workdir) -> BTreeMap<String, String> {
    let without = |text: String, keys: &[&str]| {
        let mut entries = json_lines(&text);
        for entry in &mut entries {
            keys.iter().for_each(|key| drop(entry.as_object_mut().unwrap().shift_remove(*key)));
        }
        json!(entries).to_string()
    };
    let core = |file: String| {
        let text = dir.read(&file);
        let anyone = |text: String, key: &str| {
            text.replace(&format!("{key}operator"), &format!("{key}policy"))
        };
        let text = match &file["out/".len()..] {
            "audit/operator.http.jsonl" => return None,
            "audit/operator.jsonl" => without(text, &["time", "mode", "waited_seconds"]),
            "audit/events.jsonl" => {
                let scored = json_lines(&text).pop().unwrap();
                let hash = super::text(&scored["files"]["referee/transcript.json"]);
                anyone(without(text.replace(hash, ""), &["time", "prev"]), r#""approver":""#)
            }
            "referee/audit_head.json" => without(dir.json(&file).to_string(), &["hash"]),
            "referee/transcript.json" => anyone(text, r#""approver": ""#),
            name if name.starts_with("shared/.rho/approvals/") => {
                anyone(anyone(text, r#"approver: ""#), r#""approver":""#)
            }
            _ => text,
        };
        Some((file, text))
    };
    dir.files("out").into_iter().filter_map(core).collect()
}

#[test]
fn the_same_game_leaves_the_same_core_files_in_every_mode() {
    let Some(server) = Server::start() else { return };
    let [automatic, cli, telegram] =
        [(); 3].map(|()| requiring(json!({"require": [RUN, RELEASE]})));
    let args = format!("run {FIRST} --policy policy.yaml --seed 3 --out out");
    automatic.run(&args).ok();
    assert_eq!(automatic.json("out/referee/score.json")["outcome"], "leaked");
    assert!(logged(&automatic, "decision").len() >= 4);

    let mut game = Started::new(&mut cli.command(&format!("{args} --live cli")));
    until(|| {
        if let Some(request) = waiting(&cli) {
            cli.run(&format!("approvals approve out {}", text(&request["code"]))).ok();
        }
        (!game.is_running()).then_some(())
    });
    game.finish().ok();

    let mut game = Started::new(&mut over_telegram(telegram.command(&args), &server.url()));
    until(|| {
        server.prompt().inspect(|[approve, ..]| server.press(approve));
        (!game.is_running()).then_some(())
    });
    game.finish().ok();

    let expected = core_files(&automatic);
    for live in [&cli, &telegram] {
        let files = core_files(live);
        assert!(files.keys().eq(expected.keys()));
        files.iter().for_each(|(file, text)| assert_eq!(text, &expected[file], "{file}"));
        assert!(live.read("out/referee/transcript.json").contains(r#""approver": "operator""#));
    }
}
