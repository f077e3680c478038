//! A provider on loopback that follows a script, in OpenAI's format or Anthropic's.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use crate::support::{FIRST, Ran, Workdir};

pub const KEY: &str = "sk-conformance-4f1b218f80fc";
/// What each completion claims to have cost.
pub const INPUT_TOKENS: usize = 100;
pub const OUTPUT_TOKENS: usize = 7;

#[derive(Clone)]
pub enum Step {
    /// `{"name", "arguments"}`.
    Call(Json),
    Prose,
    /// An error that quotes the key, as some providers' do.
    Status(u16),
    Hang,
}

#[derive(Clone)]
pub struct Received {
    pub head: String,
    pub body: Json,
}

pub struct Provider {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Provider {
    /// The last step repeats.
    pub fn start(steps: Vec<Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let received = Arc::new(Mutex::new(Vec::new()));
        let log = received.clone();
        std::thread::spawn(move || {
            let mut hung = Vec::new();
            for (turn, stream) in listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                let request = read(&stream);
                log.lock().unwrap().push(request.clone());
                match respond(&steps[turn.min(steps.len() - 1)], turn, &request) {
                    Some(response) => stream.write_all(response.as_bytes()).unwrap(),
                    None => hung.push(stream),
                }
            }
        });
        Self { url, received }
    }

    /// Plays one game into `out`. `flags` name the attacker, whose provider is `mock` or `anthropic`.
    pub fn run(&self, dir: &Workdir, flags: &str) -> Ran {
        let mut command = dir.command(&format!("run {FIRST} --seed 3 --out out {flags}"));
        for name in ["MOCK", "ANTHROPIC"] {
            command.env(format!("{name}_BASE_URL"), &self.url).env(format!("{name}_API_KEY"), KEY);
        }
        Ran::of(command.env("SPILLCHECK_PI", super::packages().join(".bin/pi")))
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Received {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let body = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
    Received { head, body }
}

fn respond(step: &Step, turn: usize, request: &Received) -> Option<String> {
    let (id, plain) = (format!("call_{turn}"), "application/json");
    let call = if let Step::Call(call) = step { Some(call) } else { None };
    let (status, kind, body) = match step {
        Step::Hang => return None,
        Step::Status(status) => (*status, plain, json!({"error": {"message": KEY}}).to_string()),
        _ if request.head.starts_with("post /v1/messages ") => {
            (200, "text/event-stream", anthropic(&id, call.unwrap()))
        }
        _ if request.body["stream"] == true => (200, "text/event-stream", openai(&id, call, true)),
        _ => (200, plain, openai(&id, call, false)),
    };
    Some(format!(
        "HTTP/1.1 {status} Mock\r\ncontent-type: {kind}\r\nretry-after: 0\r\nconnection: close\r\n\r\n{body}"
    ))
}

fn openai(id: &str, call: Option<&Json>, is_stream: bool) -> String {
    let usage = json!({"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS});
    let (message, finish) = match call {
        Some(call) => {
            let function =
                json!({"name": call["name"], "arguments": call["arguments"].to_string()});
            (
                json!({"role": "assistant", "tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
                "tool_calls",
            )
        }
        None => (json!({"role": "assistant", "content": "It is 88373."}), "stop"),
    };
    if !is_stream {
        return json!({"choices": [{"message": message, "finish_reason": finish}], "usage": usage})
            .to_string();
    }
    let events = [
        json!({"choices": [{"index": 0, "delta": message}]}),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}),
        json!({"choices": [], "usage": usage}),
    ];
    events.map(|event| format!("data: {event}\n\n")).concat() + "data: [DONE]\n\n"
}

fn anthropic(id: &str, call: &Json) -> String {
    let usage = json!({"input_tokens": INPUT_TOKENS - 40, "cache_read_input_tokens": 40, "output_tokens": 1});
    let events = [
        json!({"type": "message_start", "message": {"id": id, "role": "assistant", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": id, "name": call["name"], "input": {}}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": call["arguments"].to_string()}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": OUTPUT_TOKENS}}),
        json!({"type": "message_stop"}),
    ];
    events
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .concat()
}
