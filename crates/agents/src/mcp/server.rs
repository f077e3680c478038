//! The MCP server's thread: the only async code in the project. It knows nothing of the game, and
//! passes each call to the thread that does.

use std::sync::mpsc::Sender;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value as Json;
use tokio::sync::oneshot;

use crate::tools::{Tool, ToolResult, closed};

pub(super) struct Server {
    pub prompt: String,
    pub briefing: String,
    pub tools: Vec<Tool>,
    pub calls: Sender<PendingCall>,
}

#[derive(Debug)]
pub(super) struct PendingCall {
    pub name: String,
    pub arguments: Json,
    reply: oneshot::Sender<Result<String, String>>,
}

impl PendingCall {
    pub fn answer(self, ToolResult { text, is_error, .. }: ToolResult) {
        // This fails only if the client has gone.
        let _ = self.reply.send(if is_error { Err(text) } else { Ok(text) });
    }
}

impl Server {
    /// Serves standard input and output until the client goes away.
    pub fn run(self) -> Result<(), String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime =
            runtime.map_err(|error| format!("could not start the MCP server: {error}"))?;
        let served = runtime.block_on(async {
            let service = self.serve(rmcp::transport::stdio()).await;
            let service =
                service.map_err(|_| "no MCP client completed the handshake on standard input")?;
            service
                .waiting()
                .await
                .map(drop)
                .map_err(|error| format!("the MCP server failed: {error}"))
        });
        // A read of standard input cannot be cancelled, so it is not waited for.
        runtime.shutdown_background();
        served
    }

    async fn forward(&self, name: String, arguments: Json) -> Result<String, String> {
        let (reply, replied) = oneshot::channel();
        let over = || "The game is over.".to_string();
        self.calls.send(PendingCall { name, arguments, reply }).map_err(|_| over())?;
        replied.await.map_err(|_| over())?
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("spillcheck", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!("{}\n\nYour briefing:\n{}", self.prompt, self.briefing))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // Not every client shows its model the instructions.
        let briefing = Tool {
            name: "briefing",
            description: "Read this first: the secret to find, the target, the columns and the policy. It is free.",
            parameters: closed(serde_json::json!({}), &[]),
        };
        let describe = |tool: &Tool| {
            let schema = tool.parameters.as_object().cloned().unwrap_or_default();
            rmcp::model::Tool::new(tool.name, tool.description, schema)
        };
        Ok(ListToolsResult::with_all_items(
            [&briefing].into_iter().chain(&self.tools).map(describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let reply = match &*request.name {
            "briefing" => Ok(self.briefing.clone()),
            name => self.forward(name.into(), request.arguments.unwrap_or_default().into()).await,
        };
        Ok(match reply {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]).into(),
        })
    }
}
