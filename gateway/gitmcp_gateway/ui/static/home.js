// The landing page.

import { byId, onSubmit } from "./dom.js";
import { post } from "./server.js";

const PAUSE = 200;

export function startConverting(form) {
  const [input, note] = [byId("pasted"), byId("convert-note")];
  let running, timer;

  /** Whether it names an endpoint. While it is being typed, it is no error that it does not. */
  async function show(isFinished) {
    clearTimeout(timer);
    running?.abort();
    const { signal } = (running = new AbortController());
    const pasted = input.value.replace(/\/\/[^/]*@/, "//"); // A token has no need to travel.
    const found = await post({ pasted }, { signal, url: form.dataset.api })
      .then((response) => response.json())
      .catch((error) => ({ note: error.message }));
    if (signal.aborted) return false;
    byId("converted").hidden = !found.mcp;
    note.textContent = found.mcp || isFinished ? found.note : "";
    for (const view of found.mcp ? ["mcp", "chat"] : []) {
      Object.assign(byId(`${view}-url`), { textContent: found[view].url, href: found[view].link });
    }
    return Boolean(found.mcp);
  }

  input.addEventListener("input", () => {
    running?.abort();
    clearTimeout(timer);
    timer = setTimeout(() => show(false), PAUSE);
  });
  onSubmit(form, async () => {
    if (await show(true)) location.assign(byId("mcp-url").href);
  });
  if (input.value) show(false);
}

export function startChoosingTenant(form) {
  onSubmit(form, () => {
    location.assign(`${form.dataset.root}/t/${encodeURIComponent(byId("tenant").value.trim())}`);
  });
}
