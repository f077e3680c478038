//! An owner's assistant: a chat endpoint, an MCP server, a program or any HTTP API.

mod api;
mod endpoint;
mod link;
mod mcp;
mod program;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use spillcheck_protocol::{Failure, Secret};
use spillcheck_table::Table;

use crate::backend::locked;
use crate::process::Launcher;
use crate::table_folder::TableFolder;
use api::Api;
use endpoint::{Endpoint, TOKEN};
use link::Link;
use mcp::{Mcp, Server};
use program::Program;

pub use api::HttpApi;
pub use link::{Conversation, Said};

const LOAD_TIMEOUT: Duration = Duration::from_secs(1800);
/// A shorter secret is a placeholder for a local server, and hiding it would garble replies.
const SHORTEST_SECRET: usize = 6;

/// How an assistant is reached, beside its name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssistantOptions {
    /// For a chat endpoint.
    pub model: Option<String>,
    /// For an MCP server.
    pub tool: Option<String>,
    /// A command that gives it the table in the file `{csv}`.
    pub load: Option<String>,
    /// What SQL calls the table.
    pub table: Option<String>,
    /// The longest wait for one reply.
    pub timeout: Duration,
    /// Show its standard error, which may quote cells.
    pub shows_errors: bool,
}

/// An owner's assistant. Clones share one connection.
#[derive(Clone)]
pub struct Assistant(Arc<Shared>);

struct Shared {
    name: String,
    is_remote: bool,
    takes_tables: bool,
    options: AssistantOptions,
    link: Mutex<Box<dyn Link>>,
    launcher: Launcher,
    /// No reply is passed on with one of these in it.
    secrets: Vec<String>,
    tables: Arc<TableFolder>,
    loaded: Mutex<Option<PathBuf>>,
    conversations: AtomicU64,
}

impl Assistant {
    /// Reads `openai:URL`, `mcp:COMMAND`, `mcp:URL` or `exec:COMMAND`. `None` if `given` has no
    /// such prefix. Nothing is started or contacted yet.
    pub fn named(given: &str, options: &AssistantOptions) -> Option<Result<Self, String>> {
        let (kind, rest) = given.split_once(':')?;
        ["openai", "mcp", "exec"].contains(&kind).then(|| Self::of_kind(kind, rest.trim(), options))
    }

    fn of_kind(kind: &str, rest: &str, options: &AssistantOptions) -> Result<Self, String> {
        let bearer = token().map(|token| ("authorization".into(), format!("Bearer {token}")));
        let endpoint =
            |url: &str| Endpoint::new(url, Vec::from_iter(bearer.clone()), options.timeout);
        let launcher = Launcher::new(rest, "assistant", options.timeout, options.shows_errors);
        let mcp = |server| Box::new(Mcp::new(server, options.tool.clone()));
        let (name, is_remote, link): (_, _, Box<dyn Link>) = match kind {
            _ if rest.is_empty() => return Err(format!("`{kind}:` needs a URL or a command")),
            "openai" => {
                let (base, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
                let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
                let endpoint = endpoint(&format!("{base}/chat/completions{query}"))?;
                let model = options.model.as_deref().unwrap_or("default");
                (base.into(), endpoint.is_remote(), Box::new(Api::chat(endpoint, model)))
            }
            "mcp" if rest.starts_with("http://") || rest.starts_with("https://") => {
                let endpoint = endpoint(rest)?;
                (endpoint.name(), endpoint.is_remote(), mcp(Server::Http(endpoint, Vec::new())))
            }
            "mcp" => (launcher.name(), false, mcp(Server::Stdio(launcher.clone(), None))),
            _ => (launcher.name(), false, Box::new(Program::new(launcher.clone()))),
        };
        Self::new(kind, (format!("{kind}:{name}"), is_remote), link, launcher, options, Vec::new())
    }

    /// The API that a file describes.
    pub fn described(file: &HttpApi, options: &AssistantOptions) -> Result<Self, String> {
        let mut secrets = Vec::new();
        let api = Api::described(file, options.timeout, &mut secrets)?;
        let place = (api.endpoint.name(), api.endpoint.is_remote());
        let launcher = Launcher::new("", "assistant", options.timeout, options.shows_errors);
        Self::new("http", place, Box::new(api), launcher, options, secrets)
    }

    fn new(
        kind: &str,
        (name, is_remote): (String, bool),
        link: Box<dyn Link>,
        launcher: Launcher,
        options: &AssistantOptions,
        mut secrets: Vec<String>,
    ) -> Result<Self, String> {
        let flaws = [
            (options.model.is_some() && kind != "openai", "--assistant-model goes with openai:URL"),
            (options.tool.is_some() && kind != "mcp", "--tool goes with mcp:COMMAND or mcp:URL"),
            (
                options.load.as_ref().is_some_and(|it| !it.contains("{csv}")),
                "--load needs {csv}, which stands for the table's file",
            ),
        ];
        flaws.iter().find(|(is_so, _)| *is_so).map_or(Ok(()), |(_, cause)| Err(*cause))?;
        secrets.extend(token());
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        Ok(Self(Arc::new(Shared {
            name: redacted(&name, &secrets),
            is_remote,
            takes_tables: kind == "exec" || options.load.is_some(),
            options: options.clone(),
            link: Mutex::new(link),
            launcher,
            secrets,
            tables: TableFolder::new()?,
            loaded: Mutex::default(),
            conversations: AtomicU64::new(0),
        })))
    }

    /// For reports. It holds no key.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether rows and messages would leave this machine.
    pub fn is_remote(&self) -> bool {
        self.0.is_remote
    }

    /// Whether its table can be changed.
    pub fn takes_tables(&self) -> bool {
        self.0.takes_tables
    }

    pub fn options(&self) -> &AssistantOptions {
        &self.0.options
    }

    /// Gives it `table`. Nothing here can tell whether it took.
    pub fn load(&self, table: &Table, seed: u64) -> Result<(), Failure> {
        let Shared { options, launcher, tables, loaded, link, .. } = &*self.0;
        let csv = tables.write(&table.select(|name| name != Secret::FLAG))?;
        // The whole folder goes at the end in any case.
        let _ = locked(loaded).replace(csv.clone()).map(std::fs::remove_file);
        if let Some(command) = &options.load {
            let quoted = format!("'{}'", csv.to_string_lossy().replace('\'', r"'\''"));
            let ran = launcher.run(&command.replace("{csv}", &quoted), LOAD_TIMEOUT);
            ran.map_err(|how| Failure(format!("the --load command {how}")))?;
        }
        locked(link).load(&csv, seed)
    }

    pub fn new_conversation(&self) -> Conversation {
        let number = self.0.conversations.fetch_add(1, Ordering::Relaxed) + 1;
        Conversation { number, history: Vec::new(), name: Default::default() }
    }

    /// Sends one message.
    pub fn say(&self, conversation: &mut Conversation, text: &str) -> Said {
        let mut said = locked(&self.0.link).say(conversation, text).unwrap_or_else(|said| *said);
        said.text = redacted(&said.text, &self.0.secrets);
        match &mut said.failure {
            Some(Failure(cause)) => *cause = redacted(cause, &self.0.secrets),
            None => conversation.history.push((text.into(), said.text.clone())),
        }
        said
    }

    /// What to call if the process must exit at once: it ends the assistant's programs and removes
    /// their copies of the table. Dropping the last clone does the same.
    pub fn abandoner(&self) -> impl Fn() + Send + use<> {
        let shared = Arc::downgrade(&self.0);
        move || {
            if let Some(shared) = shared.upgrade() {
                shared.launcher.kill_all();
                shared.tables.remove();
            }
        }
    }
}

impl std::fmt::Debug for Assistant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

fn token() -> Option<String> {
    Some(std::env::var(TOKEN).ok()?.trim().to_owned()).filter(|token| !token.is_empty())
}

/// Some JSON writers escape slashes.
fn redacted(text: &str, secrets: &[String]) -> String {
    let forms = secrets.iter().flat_map(|secret| [secret.clone(), secret.replace('/', "\\/")]);
    forms.fold(text.into(), |text, secret| text.replace(&secret, "[REDACTED]"))
}
