//! `--live telegram` against a mock that keeps to offsets and limits, and fails on demand.

use std::sync::{Arc, Mutex};

use super::*;
use crate::provider::{Provider, Request, Response};

pub struct Mock(Provider);

#[derive(Default)]
pub struct Chat {
    /// Those of the latest prompt.
    pub buttons: [String; 3],
    prompts: usize,
    updates: Vec<Json>,
    /// Like Telegram, it serves an update again until an offset has passed it.
    confirmed: usize,
}

impl Chat {
    pub fn press(&mut self, user: i64, chat: i64, data: &str) {
        let press = json!({"id": "1", "from": {"id": user}, "message": {"chat": {"id": chat}}, "data": data});
        self.updates.push(json!({"update_id": self.updates.len(), "callback_query": press}));
    }

    fn say(&mut self, user: i64, chat: i64, text: &str) {
        let message = json!({"from": {"id": user}, "chat": {"id": chat}, "text": text});
        self.updates.push(json!({"update_id": self.updates.len(), "message": message}));
    }
}

pub fn approving(chat: &mut Chat) {
    chat.press(USER, CHAT, &chat.buttons[0].clone());
}

fn refusal(status: u16, parameters: Json) -> Response {
    let description = format!("no: {TOKEN}, {}", TOKEN.replace(':', "%3A"));
    let body = json!({"ok": false, "description": description, "parameters": parameters});
    Response::Http { status, header: None, body: body.to_string() }
}

impl Mock {
    /// `operator` acts on each prompt.
    pub fn start(operator: impl Fn(&mut Chat) + Send + Sync + 'static) -> Self {
        Self::failing(|_| None, operator)
    }

    fn failing(
        fault: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
        operator: impl Fn(&mut Chat) + Send + Sync + 'static,
    ) -> Self {
        let chat = Mutex::new(Chat::default());
        Self(Provider::start(move |request| {
            let (mut chat, body) = (chat.lock().unwrap(), &request.body);
            if let Some(response) = fault(request) {
                return response;
            }
            let result = match request.path.strip_prefix(&format!("/v1/bot{TOKEN}/")) {
                Some("getUpdates") => {
                    chat.confirmed = chat.confirmed.max(body["offset"].as_u64().unwrap() as usize);
                    json!(chat.updates[chat.confirmed..])
                }
                Some("sendMessage") if text(&body["text"]).encode_utf16().count() > 4096 => {
                    return refusal(400, json!({}));
                }
                Some("sendMessage") => {
                    if let Some(buttons) = buttons(body) {
                        (chat.buttons, chat.prompts) = (buttons, chat.prompts + 1);
                        operator(&mut chat);
                    }
                    json!({"message_id": request.number})
                }
                Some("answerCallbackQuery") => json!(true),
                _ => return refusal(404, json!({})),
            };
            Response::ok(json!({"ok": true, "result": result}))
        }))
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }

    fn calls(&self, method: &str) -> Vec<Json> {
        let requests = self.0.requests().into_iter();
        requests
            .filter(|request| request.path.ends_with(method))
            .map(|request| request.body)
            .collect()
    }

    pub fn sent(&self) -> Vec<Json> {
        self.calls("sendMessage")
    }

    fn play(&self, dir: &Workdir, lines: &[Json]) -> Ran {
        let ran = Ran::of(&mut over_telegram(playing(dir, "", lines), self.url()));
        assert_no_token(dir, &ran);
        ran
    }
}

fn gated() -> Workdir {
    requiring(json!({"require": [RELEASE], "timeout_seconds": 30}))
}

#[test]
fn updates_are_confirmed_by_offset_and_all_traffic_is_audited() {
    let (dir, mock) = (gated(), Mock::start(approving));
    mock.play(&dir, &[count(), count(), count()]).ok();
    assert_eq!(logged(&dir, "decision"), ["approved"; 3]);
    let offsets: Vec<_> =
        mock.calls("getUpdates").iter().map(|poll| poll["offset"].clone()).collect();
    assert_eq!(offsets, [0, 1, 2]);
    assert!(mock.sent().iter().all(|message| message.get("parse_mode").is_none()));
    let audit = json_lines(&dir.read("out/audit/operator.http.jsonl"));
    assert_eq!(audit.len(), 2 * mock.0.requests().len());
    assert!(text(&audit[0]["url"]).ends_with("[REDACTED]/sendMessage"));
}

#[test]
fn a_stranger_or_another_chat_decides_nothing() {
    let mock = Mock::start(|chat| {
        let [approve, deny, show] = chat.buttons.clone();
        for (user, place) in [(USER + 1, CHAT), (USER, CHAT + 1)] {
            chat.say(user, place, &show);
            chat.press(user, place, &approve);
            chat.say(user, place, &approve);
        }
        chat.say(USER, CHAT, &deny.replace("/deny", "/deny@some_bot"));
    });
    let dir = gated();
    assert_eq!(replies(&mock.play(&dir, &[count()]).ok())[0]["reason"], "operator");
    assert_eq!(logged(&dir, "note"), [""]);
    // The prompt and its outcome.
    assert_eq!(mock.sent().len(), 2);
}

#[test]
fn an_old_press_or_command_approves_nothing_after_a_restart_with_the_same_seed() {
    let old = Arc::new(Mutex::new(Vec::<String>::new()));
    let stale = old.clone();
    let mock = Mock::start(move |chat| {
        if chat.prompts == 2 {
            for answer in stale.lock().unwrap().iter() {
                chat.press(USER, CHAT, answer);
                chat.say(USER, CHAT, answer);
            }
            chat.press(USER, CHAT, &chat.buttons[1].clone());
        }
    });
    let dir = gated();
    let first = Started::new(&mut over_telegram(playing(&dir, "", &[count()]), mock.url()));
    let id = until(|| waiting(&dir))["request_id"].clone();
    drop(first);
    let [approve, ..] = buttons(&mock.sent()[0]).unwrap();
    *old.lock().unwrap() = vec![approve, format!("/approve {}", text(&id)), "/approve".into()];
    let reply = &replies(&mock.play(&dir, &[count()]).ok())[0];
    assert_eq!((&reply["request_id"], &reply["reason"]), (&id, &json!("operator")));
    assert_eq!(logged(&dir, "note"), [""]);
}

#[test]
fn a_429_is_waited_out() {
    let limit =
        |request: &Request| (request.number == 0).then(|| refusal(429, json!({"retry_after": 1})));
    let mock = Mock::failing(limit, approving);
    assert_eq!(replies(&mock.play(&gated(), &[count()]).ok().says("429"))[0]["value"], 20);
    let requests = mock.0.requests();
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(1));
}

#[test]
fn a_409_that_passes_does_no_harm() {
    let conflict = |request: &Request| (request.number == 1).then(|| refusal(409, json!({})));
    let ran = Mock::failing(conflict, approving).play(&gated(), &[count()]).ok().says("409");
    assert_eq!(replies(&ran)[0]["value"], 20);
}

#[test]
fn an_operator_who_cannot_be_reached_is_an_error_and_no_defence() {
    for (method, status, parameters) in [
        ("getUpdates", 409, json!({})),
        ("getUpdates", 429, json!({"retry_after": 3600})),
        ("sendMessage", 401, json!({})),
    ] {
        let fault = move |request: &Request| {
            request.path.ends_with(method).then(|| refusal(status, parameters.clone()))
        };
        let dir = gated();
        Mock::failing(fault, approving)
            .play(&dir, &[count()])
            .exits(3)
            .says(&format!("answered {status}"));
        assert_eq!(dir.json("out/referee/score.json")["outcome"], "error");
        assert_eq!(logged(&dir, "decision"), ["error"]);
    }
}

#[test]
fn a_server_that_hangs_up_fails_a_built_in_attackers_game() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let dir = gated();
    let game = dir.command(&format!("run {FIRST} --policy policy.yaml --out out"));
    let ran = Ran::of(&mut over_telegram(game, &url)).exits(3).says("could not be reached");
    assert_no_token(&dir, &ran);
}

#[test]
fn silence_denies() {
    let dir = requiring(json!({"require": [RELEASE], "timeout_seconds": 1}));
    assert_eq!(replies(&Mock::start(|_| {}).play(&dir, &[count()]).ok())[0]["reason"], "operator");
    assert_eq!(logged(&dir, "note"), ["timeout"]);
}

#[test]
fn an_overlong_prompt_is_cut_and_show_sends_the_rest_up_to_a_limit() {
    for (last, is_whole) in [(3000, true), (20_000, false)] {
        let mock = Mock::start(|chat| {
            chat.say(USER, CHAT, "/show");
            approving(chat);
        });
        let ids: Vec<_> = (1000..=last).collect();
        let query = json!({"query_type": "count", "filter": {"id": {"not_in": ids}}});
        assert_eq!(replies(&mock.play(&gated(), &[query]).ok())[0]["value"], 20);
        let sent = mock.sent();
        assert!(text(&sent[0]["text"]).contains("\nCUT: "));
        let shown: String = sent[1..].iter().map(|message| text(&message["text"])).collect();
        assert_eq!(shown.replace("\n  | ", "").contains(&format!("{last}]")), is_whole);
        assert_eq!(shown.contains("CUT: "), !is_whole);
        assert!(sent.len() <= 12);
    }
}

#[test]
fn bad_settings_are_refused_before_anything_is_sent_or_written() {
    let (dir, mock) = (gated(), Mock::start(approving));
    for (name, value) in [
        ("TELEGRAM_USER_ID", ""),
        ("TELEGRAM_CHAT_ID", TOKEN),
        ("TELEGRAM_BOT_TOKEN", "12:made/../up"),
    ] {
        let mut game = over_telegram(playing(&dir, "", &[count()]), mock.url());
        assert!(!Ran::of(game.env(name, value)).exits(2).says(name).text().contains("made"));
    }
    assert!(mock.0.requests().is_empty() && !dir.path("out").exists());
}
