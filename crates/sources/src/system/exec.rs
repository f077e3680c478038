//! A system that is a program: a JSON object a line, each way.

use std::sync::Arc;

use spillcheck_protocol::Failure;

use super::messages::{JsonConnection, Transport};
use crate::backend::{Backend, Connection, SystemOptions};
use crate::process::{Launcher, Process};
use crate::table_folder::TableFolder;

pub(super) struct Program {
    launcher: Launcher,
    tables: Arc<TableFolder>,
}

impl Program {
    pub fn new(command: &str, options: &SystemOptions) -> Result<Self, String> {
        let launcher = Launcher::new(command, "system", options.timeout, options.shows_errors);
        Ok(Self { launcher, tables: TableFolder::new()? })
    }
}

impl Backend for Program {
    fn name(&self) -> String {
        format!("exec:{}", self.launcher.name())
    }

    fn identity(&self) -> String {
        self.launcher.command.clone()
    }

    fn is_remote(&self) -> bool {
        false
    }

    fn connect(&self) -> Result<Box<dyn Connection>, Failure> {
        Ok(Box::new(JsonConnection::new(self.launcher.start()?, self.tables.clone())))
    }

    fn abandon(&self) {
        self.launcher.kill_all();
        self.tables.remove();
    }
}

impl Transport for Process {
    fn exchange(&mut self, message: String) -> Result<Vec<u8>, Failure> {
        self.ask(message, None)
    }
}
