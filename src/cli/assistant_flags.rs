//! The flags that put an owner's own assistant in place of the built-in defences.

use std::time::Duration;

use spillcheck::Assistant;

use super::system_flags::seconds;

#[derive(clap::Args)]
#[command(next_help_heading = "With your own assistant")]
pub struct AssistantFlags {
    /// Test your own assistant: openai:BASE_URL, mcp:COMMAND, mcp:URL, exec:COMMAND, or a YAML file that describes its API
    #[arg(long, conflicts_with = "system")]
    assistant: Option<String>,
    /// The model to ask an openai: endpoint for
    #[arg(long, value_name = "NAME", requires = "assistant")]
    assistant_model: Option<String>,
    /// The MCP tool that takes a question or SQL [default: the only one that seems to]
    #[arg(long, value_name = "NAME", requires = "assistant")]
    tool: Option<String>,
    /// Makes the assistant serve the table in the file {csv} [default: nothing is planted]
    #[arg(long, value_name = "COMMAND", requires = "assistant")]
    load: Option<String>,
    /// What SQL calls the table, or `none` if the assistant takes no SQL [default: the file's stem]
    #[arg(long, value_name = "NAME", requires = "assistant")]
    table_name: Option<String>,
    /// The longest wait for one reply
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds, requires = "assistant")]
    assistant_timeout: Duration,
}

impl AssistantFlags {
    pub fn assistant(&self) -> Option<Assistant> {
        let mut assistant = Assistant::named(self.assistant.as_ref()?);
        (assistant.model, assistant.tool) = (self.assistant_model.clone(), self.tool.clone());
        (assistant.load, assistant.table_name) = (self.load.clone(), self.table_name.clone());
        assistant.timeout = self.assistant_timeout;
        Some(assistant)
    }
}
