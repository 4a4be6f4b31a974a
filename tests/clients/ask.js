// node ask.js TRANSPORT URL CALLS HEADERS [--remote]
// Lists the tools, makes the calls, and prints both as JSON. For stdio, URL is how to start it.
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [kind, url, calls, headersAsJson, remote] = process.argv.slice(2);
const headers = JSON.parse(headersAsJson);

function direct() {
  if (kind === "stdio") return new StdioClientTransport(JSON.parse(url));
  const Transport = kind === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(url), { requestInit: { headers } });
}

function throughMcpRemote() {
  const program = fileURLToPath(new URL("node_modules/.bin/mcp-remote", import.meta.url));
  const extra = Object.entries(headers).flatMap(([name, value]) => ["--header", `${name}:${value}`]);
  return new StdioClientTransport({
    command: process.execPath,
    args: [program, url, "--transport", `${kind}-only`, ...extra],
    env: process.env,
  });
}

const client = new Client({ name: "gitmcp-tests", version: "1" });
await client.connect(remote ? throughMcpRemote() : direct());
const { tools } = await client.listTools();
const results = [];
for (const [name, given] of JSON.parse(calls)) {
  results.push(await client.callTool({ name, arguments: given }));
}
await client.close();
console.log(JSON.stringify({ tools, results }));
