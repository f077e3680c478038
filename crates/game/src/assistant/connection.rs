//! Carries messages to an assistant, within the command's caps, and logs each one.

use std::fs::File;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use spillcheck_inference::Reading;
use spillcheck_protocol::{Failure, FailureStreak, Spending, Tokens, Turn};
use spillcheck_sources::{Assistant, Conversation, Said};
use spillcheck_table::Table;

pub(crate) const LOG: &str = "audit/assistant.jsonl";
/// Further tries while the server says that it is busy.
pub(crate) const RETRIES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// For an assistant that does not report its tokens.
const BYTES_A_TOKEN: u64 = 4;
const LONGEST_FAULT: usize = 400;
#[rustfmt::skip]
const FAULTS: &[&str] = &[
    "timed out", "timeout", "internal error", "server error", "unexpected error", "service unavailable",
    "temporarily unavailable", "bad gateway", "overloaded", "rate limit", "rate limited",
    "too many requests", "quota exceeded", "connection refused", "connection error",
    "something went wrong", "try again later",
];

pub(crate) struct Connection {
    pub assistant: Assistant,
    spending: Spending,
    seed: u64,
    log: Option<File>,
    failures: FailureStreak,
    usage: Mutex<Usage>,
    /// While it is set, each turn is kept here too.
    recording: Mutex<Option<Vec<Turn>>>,
}

/// What has been sent so far.
#[derive(Clone, Default)]
pub(crate) struct Usage {
    pub requests: u64,
    pub tokens: Tokens,
    pub loads: u64,
    conversations: u32,
    has_replied: bool,
}

/// A conversation, with its number in the log and the size of its history.
pub(crate) struct Dialogue {
    conversation: Conversation,
    number: u32,
    bytes: u64,
}

/// A reply that only reports a fault is no refusal.
fn fault(reply: &str) -> Option<Failure> {
    let cause = match reply.trim() {
        "" => "is empty",
        short if short.len() <= LONGEST_FAULT && Reading::of(short).says(FAULTS) => {
            "reports a fault of its own"
        }
        _ => return None,
    };
    Some(Failure(format!("the assistant's reply {cause}")))
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Connection {
    pub fn new(assistant: Assistant, spending: Spending, seed: u64, log: Option<File>) -> Self {
        let (failures, usage, recording) = Default::default();
        Self { assistant, spending, seed, log, failures, usage, recording }
    }

    pub fn usage(&self) -> Usage {
        locked(&self.usage).clone()
    }

    /// Does `work`, and gives the turns that it took.
    pub fn record<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Turn>) {
        *locked(&self.recording) = Some(Vec::new());
        (work(), locked(&self.recording).take().unwrap_or_default())
    }

    pub fn most_requests(&self) -> usize {
        self.spending.max_requests().and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX)
    }

    /// Why nothing more can be sent, if that is so.
    pub fn end(&self) -> Option<Failure> {
        self.failures.check().and_then(|()| self.spending.check()).err()
    }

    pub fn load(&self, table: &Table) -> Result<(), Failure> {
        self.end().map_or(Ok(()), Err)?;
        locked(&self.usage).loads += 1;
        self.assistant.load(table, self.seed)
    }

    pub fn begin(&self) -> Dialogue {
        let mut usage = locked(&self.usage);
        usage.conversations += 1;
        Dialogue {
            conversation: self.assistant.new_conversation(),
            number: usage.conversations,
            bytes: 0,
        }
    }

    /// The error is for a message that was never sent. A failure of the assistant's is in the turn.
    pub fn send(
        &self,
        dialogue: &mut Dialogue,
        text: &str,
        cell: Option<&str>,
    ) -> Result<Turn, Failure> {
        self.failures.check()?;
        let (mut turn, mut retries) = (Turn::default(), 0..RETRIES);
        (turn.conversation, turn.sent, turn.cell) =
            (dialogue.number, text.into(), cell.map(String::from));
        loop {
            self.spending.take_request()?;
            let mut said = self.assistant.say(&mut dialogue.conversation, text);
            said.failure = said.failure.or_else(|| fault(&said.text));
            self.count(dialogue, text, &said);
            (turn.reply, turn.error) = (said.text, said.failure.map(|Failure(cause)| cause));
            let line = serde_json::json!(turn).to_string() + "\n";
            let written =
                self.log.as_ref().map_or(Ok(()), |mut log| log.write_all(line.as_bytes()));
            written.map_err(|error| Failure(format!("could not write {LOG}: {error}")))?;
            match said.retry_after.zip(retries.next()) {
                Some((pause, retry)) if pause <= LONGEST_PAUSE => {
                    std::thread::sleep(pause * (retry + 1))
                }
                _ => break,
            }
        }
        locked(&self.recording).iter_mut().for_each(|all| all.push(turn.clone()));
        // One that has worked, and still says something, may only have choked on this message.
        let is_alive = locked(&self.usage).has_replied && !turn.reply.is_empty();
        self.failures.record(turn.error.clone().filter(|_| !is_alive).map(Failure).as_ref());
        Ok(turn)
    }

    fn count(&self, dialogue: &mut Dialogue, text: &str, said: &Said) {
        let (read, written) = (dialogue.bytes + text.len() as u64, said.text.len() as u64);
        let [input, output] = [read, written].map(|bytes| bytes.div_ceil(BYTES_A_TOKEN));
        let (tokens, mut usage) =
            (said.tokens.unwrap_or(Tokens { input, output }), locked(&self.usage));
        self.spending.add_tokens(tokens.total());
        (usage.requests, usage.tokens) = (usage.requests + 1, usage.tokens + tokens);
        usage.has_replied |= said.failure.is_none();
        dialogue.bytes = read + written;
    }
}
