// Starts the server that the arguments name, makes the tool calls in calls.json with the official
// MCP client, and prints what it was told.

import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command = "", ...args] = process.argv.slice(2);
/** @type {unknown} */
const calls = JSON.parse(readFileSync("calls.json", "utf8"));

const client = new Client({ name: "conformance", version: "1" });
/** @type {string[]} Anything on the server's standard output that is not MCP lands here. */
const errors = [];
client.onerror = (/** @type {Error} */ error) => errors.push(error.message);
await client.connect(new StdioClientTransport({ command, args }));

const { tools } = await client.listTools();
const results = [];
for (const call of /** @type {{name: string, arguments: Record<string, unknown>}[]} */ (calls)) {
  results.push({ ...(await client.callTool(call)), scored: existsSync("out/referee/score.json") });
}
const instructions = client.getInstructions();
await client.close();
process.stdout.write(JSON.stringify({ instructions, tools, results, errors }));
