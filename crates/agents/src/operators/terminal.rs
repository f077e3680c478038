//! Asks at `/dev/tty`, because standard input may be the attacker's.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Instant;

use rustix::fs::OFlags;
use rustix::process::getpgrp;
use rustix::termios::tcgetpgrp;
use spillcheck_protocol::Failure;

use super::frontend::{ApprovalRequest, Frontend};
use crate::jsonl::failed;

const TTY: &str = "/dev/tty";
/// A plain `y`, typed a moment too late, would approve the next prompt unseen.
const TYPED_CODE: usize = 4;

/// With no terminal, `spillcheck approvals` is the only way to answer.
pub(super) struct Terminal {
    /// The keyboard, which never blocks, and the screen.
    tty: Option<(File, File)>,
    typed: String,
}

impl Terminal {
    pub fn open() -> Self {
        let flags = OFlags::NONBLOCK.bits() as i32;
        let keyboard = OpenOptions::new().read(true).custom_flags(flags).open(TTY);
        let screen = OpenOptions::new().write(true).open(TTY);
        Self { tty: keyboard.ok().zip(screen.ok()), typed: String::new() }
    }

    /// A background job that read the terminal would be stopped.
    fn in_foreground(&self) -> Option<&(File, File)> {
        self.tty.as_ref().filter(|(keyboard, _)| tcgetpgrp(keyboard) == Ok(getpgrp()))
    }

    fn read(&mut self) {
        let mut bytes = Vec::new();
        if let Some(mut keyboard) = self.in_foreground().map(|tty| &tty.0) {
            // It ends in "would block" once all that was typed has been read.
            let _ = keyboard.read_to_end(&mut bytes);
        }
        self.typed += &String::from_utf8_lossy(&bytes);
    }

    fn write(&self, text: &str) -> Result<(), Failure> {
        let Some(mut screen) = self.in_foreground().map(|tty| &tty.1) else { return Ok(()) };
        screen.write_all(text.as_bytes()).map_err(failed(Path::new(TTY)))
    }

    fn show(&self, lines: &[String], request: &ApprovalRequest) -> Result<(), Failure> {
        let text: String = lines.iter().map(|line| format!("\n{line}")).collect();
        let code = &request.code[..TYPED_CODE];
        self.write(&format!("{text}\nType {code} to approve, n to deny, s to show all: "))
    }
}

impl Frontend for Terminal {
    fn ask(&mut self, request: &ApprovalRequest) -> Result<(), Failure> {
        self.read();
        self.typed.clear();
        let mut lines = request.prompt.brief();
        lines.push(format!("Silence denies in {} s.", request.timeout.as_secs()));
        self.show(&lines, request)
    }

    fn poll(&mut self, request: &ApprovalRequest, _: Instant) -> Result<Option<bool>, Failure> {
        self.read();
        while let Some(end) = self.typed.find('\n') {
            let line: String = self.typed.drain(..=end).collect();
            match line.trim() {
                "n" | "no" | "deny" => return Ok(Some(false)),
                "s" | "show" => self.show(&request.prompt.whole(), request)?,
                code if code == &request.code[..TYPED_CODE] => return Ok(Some(true)),
                _ => self.show(&[], request)?,
            }
        }
        Ok(None)
    }

    fn notify(&mut self, outcome: &str) -> Result<(), Failure> {
        self.write(&format!("\n{outcome}\n"))
    }
}
