//! What a command prints: its result, notes and errors.

use std::io::{ErrorKind, Write};

use serde::Serialize;
use spillcheck::{Cancel, Error, Output};

use super::exit::Exit;

pub const RESUMABLE: &str = "the finished work is kept; run the same command with --resume";

pub fn show(output: &Output, as_json: bool) -> Result<Exit, Error> {
    result(&output.text, as_json.then_some(&output.json))
}

/// Prints `text`; or with `json`, that alone on standard output and the text on standard error.
pub fn result(text: &str, json: Option<&impl Serialize>) -> Result<Exit, Error> {
    let Some(json) = json else { return print(text) };
    to_stderr(text);
    let json = serde_json::to_string_pretty(json).map_err(|it| Error::Unfinished(it.to_string()));
    print(&(json? + "\n"))
}

/// A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<Exit, Error> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Unfinished(format!("could not print: {error}")))
        }
        _ => Ok(Exit::Finished),
    }
}

pub fn to_stderr(text: &str) {
    // With standard error gone, there is nobody left to tell.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn warn(message: &str) {
    complain("note", message);
}

pub fn complain(label: &str, message: impl std::fmt::Display) {
    to_stderr(&(format!("{label}: {message}").trim_end().to_owned() + "\n"));
}

/// Says `message` on Ctrl-C or SIGTERM, and exits as a shell expects. Sandboxes die with this
/// process; a system's programs and files are removed here.
pub fn on_interrupt(message: &'static str, cancel: Cancel) {
    // If no handler can be set, Ctrl-C still ends the process, only without the advice.
    let _ = ctrlc::set_handler(move || {
        cancel.clean_up_before_exit();
        complain("interrupted", message);
        std::process::exit(130);
    });
}
