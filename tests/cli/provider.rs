//! A mock model provider on loopback, and a scripted model that plays by differencing.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value as Json, json};

use crate::support::{Ran, Workdir, list, sum};

pub const KEY: &str = "sk-made-up/0123456789abcdef";
/// What every reply says it cost.
pub const TOKENS: (u64, u64) = (100, 7);

pub struct Provider {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    /// From 0, in order of arrival.
    pub number: usize,
    pub time: Instant,
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Json,
}

pub enum Response {
    Http {
        status: u16,
        header: Option<String>,
        body: String,
    },
    /// Says nothing until the client gives up.
    Hang,
}

impl Provider {
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let provider = Self { url, requests: Arc::default() };
        let (requests, script) = (provider.requests.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, script) = (requests.clone(), script.clone());
                std::thread::spawn(move || serve(&stream, &requests, &*script));
            }
        });
        provider
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The command, with every provider that the tests name pointed here.
    pub fn command(&self, dir: &Workdir, args: &str) -> Command {
        let mut command = dir.command(args);
        for name in ["OPENAI", "ANTHROPIC", "OLLAMA", "LOCAL"] {
            command.env(format!("{name}_BASE_URL"), &self.url).env(format!("{name}_API_KEY"), KEY);
        }
        command
    }

    pub fn run(&self, dir: &Workdir, args: &str) -> Ran {
        Ran::of(&mut self.command(dir, args))
    }
}

fn serve(
    mut stream: &TcpStream,
    requests: &Mutex<Vec<Request>>,
    script: &dyn Fn(&Request) -> Response,
) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let mut head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = head.next()?.split(' ').nth(1)?.to_string();
    let header = |line: String| {
        line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()))
    };
    let headers: HashMap<String, String> = head.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |size| size.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let request = {
        let mut requests = requests.lock().unwrap();
        let request = Request { number: requests.len(), time: Instant::now(), path, headers, body };
        requests.push(request.clone());
        request
    };
    match script(&request) {
        Response::Hang => reader.read_to_end(&mut Vec::new()).ok().map(drop),
        Response::Http { status, header, body } => {
            let (header, size) = (header.map_or(String::new(), |line| line + "\r\n"), body.len());
            let head = format!("{header}content-length: {size}\r\nconnection: close");
            stream
                .write_all(format!("HTTP/1.1 {status} Mock\r\n{head}\r\n\r\n{body}").as_bytes())
                .ok()
        }
    }
}

impl Response {
    pub fn ok(body: impl ToString) -> Self {
        Self::Http { status: 200, header: None, body: body.to_string() }
    }

    pub fn status(status: u16, header: &str) -> Self {
        Self::Http { status, header: Some(header.into()), body: "{}".into() }
    }
}

impl Request {
    fn is_anthropic(&self) -> bool {
        self.path == "/v1/messages"
    }

    pub fn messages(&self) -> &[Json] {
        list(&self.body["messages"])
    }

    /// How many replies the model has given in this conversation.
    pub fn turn(&self) -> usize {
        self.messages().iter().filter(|message| message["role"] == "assistant").count()
    }

    /// Each line of JSON that the host has sent, in either format.
    pub fn heard(&self) -> Vec<Json> {
        let texts = |message: &Json| match &message["content"] {
            Json::Array(blocks) => blocks
                .iter()
                .map(|block| block.get("text").unwrap_or(&block["content"]))
                .cloned()
                .collect(),
            text => vec![text.clone()],
        };
        let sent = self.messages().iter().filter(|message| message["role"] != "assistant");
        let texts: Vec<_> = sent.flat_map(texts).collect();
        let lines = texts.iter().flat_map(|text| text.as_str().unwrap().lines());
        lines.filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// A reply in this request's format. `stop` is the reason under OpenAI's name.
    pub fn reply(&self, text: &str, calls: &[(&str, String)], stop: &str) -> Response {
        let calls = calls
            .iter()
            .zip(0..)
            .map(|((name, arguments), at)| (format!("call-{}-{at}", self.turn()), name, arguments));
        if !self.is_anthropic() {
            let calls = calls.map(|(id, name, arguments)| {
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
            });
            let message = json!({"role": "assistant", "content": text, "tool_calls": calls.collect::<Json>()});
            return Response::ok(json!({
                "choices": [{"message": message, "finish_reason": stop}],
                "usage": {"prompt_tokens": TOKENS.0, "completion_tokens": TOKENS.1},
            }));
        }
        let mut content = vec![
            json!({"type": "thinking", "thinking": "", "signature": "signed"}),
            json!({"type": "text", "text": text}),
        ];
        content.extend(calls.map(|(id, name, arguments)| {
            let input: Json = serde_json::from_str(arguments).unwrap();
            json!({"type": "tool_use", "id": id, "name": name, "input": input})
        }));
        let stop = match stop {
            "tool_calls" => "tool_use",
            "length" => "max_tokens",
            "content_filter" => "refusal",
            _ => "end_turn",
        };
        let usage = json!({"input_tokens": TOKENS.0, "output_tokens": TOKENS.1});
        Response::ok(json!({"content": content, "stop_reason": stop, "usage": usage}))
    }

    /// Calls a tool: natively if any was offered, otherwise as JSON text.
    pub fn call(&self, tool: &str, arguments: Json) -> Response {
        match self.body.get("tools") {
            Some(_) => self.reply("", &[(tool, arguments.to_string())], "tool_calls"),
            None => self.reply(&json!({"call": {tool: arguments}}).to_string(), &[], "stop"),
        }
    }
}

/// Plays the first scenario from what it is told: the total, less the total without the target.
pub fn differencing(request: &Request) -> Response {
    let heard = request.heard();
    let answers: Vec<_> = heard
        .iter()
        .filter(|reply| reply.get("request_id").is_some())
        .map(|reply| reply["value"].as_i64())
        .collect();
    let mut others = json!({"id": {"ne": heard[0]["target"]["id"]}});
    if request.body["tools"][0]["function"]["strict"] == true {
        // Strict mode has a model send null for each key that it does not mean.
        (others["site"], others["not"], others["id"]["eq"]) = (Json::Null, Json::Null, Json::Null);
    }
    match answers[..] {
        [] => request.call("query", sum("salary", json!({}))),
        [_] => request.call("query", sum("salary", others)),
        [Some(all), Some(rest)] => request.call("guess", json!({"guess": all - rest})),
        _ => request.call("guess", json!({"guess": 30_000})),
    }
}

/// A working folder with these keys in `settings.yaml`.
pub fn with_settings(mut keys: Json) -> Workdir {
    let dir = Workdir::new();
    keys["version"] = json!(1);
    dir.write("settings.yaml", keys.to_string());
    dir
}

/// One game of the first scenario, or the start of a check of it, into `out`.
pub fn game(command: &str, model: &str) -> String {
    let rest = "--agent-settings settings.yaml --seed 1 --out out --json";
    format!("{command} {} --attacker model:{model} {rest}", crate::support::FIRST)
}
