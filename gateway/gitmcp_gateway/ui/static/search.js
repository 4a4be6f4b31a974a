// The search box: a real MCP call to this page's URL.

import { byId, element, onSubmit } from "./dom.js";
import { refresh } from "./live.js";
import { showReply } from "./reply.js";
import { post } from "./server.js";

const MCP_HEADERS = {
  Accept: "application/json, text/event-stream",
  "MCP-Protocol-Version": "2025-06-18",
};

async function callTool(name, query, signal) {
  const params = { name, arguments: { query } };
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params };
  const { result, error } = await (await post(call, { signal, headers: MCP_HEADERS })).json();
  if (error || result.isError) throw new Error(error?.message ?? result.content[0].text);
  return result.content[0].text;
}

export function startSearching(form) {
  const [cost, reply] = [byId("cost"), byId("reply")];
  let running;

  async function search() {
    running?.abort();
    const { signal } = (running = new AbortController());
    const [tool, started] = [form.elements.tool.value, performance.now()];
    byId("found").hidden = false;
    cost.textContent = "Searching…";
    reply.replaceChildren();
    try {
      const text = await callTool(tool, byId("query").value, signal);
      const tokens = Math.floor([...text].length / form.dataset.charactersPerToken);
      cost.replaceChildren(
        element("strong", {}, `About ${tokens.toLocaleString("en")} tokens`),
        ` · ${Math.round(performance.now() - started)} ms · ${tool}`,
      );
      showReply(reply, text);
    } catch (error) {
      if (signal.aborted) return;
      cost.textContent = "The call failed";
      reply.replaceChildren(element("span", { className: "bad" }, error.message));
    }
    // The first search of an undeclared repository is what indexes it.
    if (document.querySelector("#live .state:not(.ready)")) refresh();
  }

  onSubmit(form, search);
  form.addEventListener("change", (event) => {
    if (event.target.name === "tool" && byId("query").value.trim()) search();
  });
}
