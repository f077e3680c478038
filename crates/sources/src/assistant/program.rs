//! An assistant that is a program: a JSON object a line, each way.

use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use spillcheck_protocol::Failure;

use super::link::{Attempt, Conversation, Link, Said, failed};
use crate::process::{Launcher, Process};
use crate::table_folder::offer;

pub(super) struct Program {
    launcher: Launcher,
    /// After a failure it is started again, since its state is unknown.
    process: Option<Process>,
    table: Option<(PathBuf, u64)>,
}

impl Program {
    pub fn new(launcher: Launcher) -> Self {
        Self { launcher, process: None, table: None }
    }

    fn offer_table(&self, process: &mut Process) -> Result<(), Failure> {
        let Some((csv, seed)) = &self.table else { return Ok(()) };
        offer(csv, *seed, "assistant", |message| {
            let reply = process.ask(message.to_string(), None)?;
            let reply: Json = serde_json::from_slice(&reply).unwrap_or_default();
            Ok(reply["status"].as_str().unwrap_or_default().into())
        })
    }

    fn started(&self) -> Result<Process, Failure> {
        let mut process = self.launcher.start()?;
        self.offer_table(&mut process).map(|()| process)
    }
}

impl Link for Program {
    fn say(&mut self, conversation: &mut Conversation, text: &str) -> Attempt<Said> {
        let mut process = self.process.take().map_or_else(|| self.started(), Ok)?;
        let name = format!("c{}", conversation.number);
        let message = json!({"type": "message", "conversation": name, "text": text});
        let line = process.ask(message.to_string(), None)?;
        let reply: Json = serde_json::from_slice(&line).unwrap_or_default();
        let garbled =
            || failed("'s reply is not a JSON object with `text`", &String::from_utf8_lossy(&line));
        let text = reply["text"].as_str().ok_or_else(garbled)?;
        self.process = Some(process);
        Ok(text.to_owned().into())
    }

    fn load(&mut self, csv: &Path, seed: u64) -> Result<(), Failure> {
        self.table = Some((csv.into(), seed));
        self.process = Some(match self.process.take() {
            Some(mut process) => self.offer_table(&mut process).map(|()| process)?,
            None => self.started()?,
        });
        Ok(())
    }
}
