// Seats Pi in a spillcheck game. The sandbox has no network, so tool calls and model requests go
// to the host as JSON lines on descriptor 4, and its answers come back on descriptor 3.

import { once } from "node:events";
import { createWriteStream, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, Socket } from "node:net";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import type { ExtensionAPI, ProviderModelConfig } from "@mariozechner/pi-coding-agent";

interface Game {
  provider: string;
  api: string;
  model: ProviderModelConfig;
  tools: { name: string; description: string }[];
}

type Ask = { tool: { name: string; arguments: unknown } } | { post: { path: string; body: unknown } };

type Answer =
  | { type: "result"; text: string; is_error: boolean; is_over: boolean }
  | { type: "head"; status: number; headers: Record<string, string> }
  | { type: "body"; text: string }
  | { type: "end"; is_whole: boolean };

type Listener = (answer: Answer) => void;

/** The host answers in the order that it is asked. */
function connect(): (ask: Ask, listener: Listener) => void {
  const output = createWriteStream("", { fd: 4 });
  // Only an open question keeps Pi alive.
  const input = new Socket({ fd: 3, writable: false }).unref();
  const waiting: Listener[] = [];
  createInterface({ input }).on("line", (line) => {
    const answer = JSON.parse(line) as Answer;
    const isLast = answer.type === "result" || answer.type === "end";
    const listener = isLast ? waiting.shift() : waiting[0];
    if (waiting.length === 0) input.unref();
    listener?.(answer);
  });
  return (ask, listener) => {
    waiting.push(listener);
    input.ref();
    output.write(`${JSON.stringify(ask)}\n`);
  };
}

export default async function (pi: ExtensionAPI): Promise<void> {
  const game = JSON.parse(readFileSync("pi/game.json", "utf8")) as Game;
  const ask = connect();

  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const post = { path: request.url ?? "", body: await json(request) };
    ask({ post }, (answer) => {
      if (answer.type === "head") response.writeHead(answer.status, { ...answer.headers, connection: "close" });
      else if (answer.type === "body") response.write(answer.text);
      else if (answer.type === "end" && answer.is_whole) response.end();
      else response.destroy();
    });
  }

  const server = createServer((request, response) => {
    forward(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  pi.registerProvider(game.provider, {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    apiKey: "held-by-the-host",
    api: game.api,
    models: [game.model],
  });

  for (const { name, description } of game.tools) {
    pi.registerTool({
      name,
      label: name,
      description,
      // Pi would coerce or refuse arguments unrecorded. The host shows the model the real
      // schemas, and judges each call itself.
      parameters: { type: "object", properties: {} },
      executionMode: "sequential",
      async execute(_id, params) {
        const answer = await new Promise<Answer>((resolve) => {
          ask({ tool: { name, arguments: params } }, resolve);
        });
        if (answer.type !== "result") throw new Error("the host's answer is out of turn");
        if (answer.is_error) throw new Error(answer.text);
        return { content: [{ type: "text", text: answer.text }], details: {}, terminate: answer.is_over };
      },
    });
  }
}
