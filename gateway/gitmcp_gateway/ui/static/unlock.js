// The page that asks for a key. It fetches its own URL with that key, and becomes the result.

import { byId, onSubmit } from "./dom.js";
import { fetchPage } from "./server.js";
import { forgetTenant, storedKey, storeKey } from "./storage.js";

export async function startUnlock(form, startPage) {
  async function open(key) {
    // A header can carry nothing else, and `fetch` would report it as a network failure.
    if (!/^[!-~]+$/.test(key)) throw new Error("That is not a key. Check what you pasted.");
    const { status, page } = await fetchPage(key);
    if (status === 401) {
      storeKey(null);
      throw new Error(page.getElementById("unlock")?.dataset.message ?? "The key was refused.");
    }
    if (!page.body.dataset.tenant) throw new Error(`The server answered HTTP ${status}.`);
    storeKey(key);
    page.querySelector("noscript").remove();
    document.title = page.title;
    document.body.replaceWith(page.body);
    byId("content").focus({ preventScroll: true });
    startPage();
  }

  async function attempt(key) {
    byId("key-problem").textContent = "";
    try {
      await open(key);
    } catch (error) {
      form.hidden = false;
      byId("key-problem").textContent = error.message;
      byId("key").focus();
      byId("key").select();
    }
  }

  onSubmit(form, () =>
    attempt(
      byId("key")
        .value.trim()
        .replace(/^Bearer\s+/i, ""),
    ),
  );
  form.hidden = Boolean(storedKey());
  if (form.hidden) await attempt(storedKey());
  else byId("key").focus();
}

export function startForgetting(button) {
  button.hidden = !storedKey();
  button.addEventListener("click", () => {
    forgetTenant();
    location.reload();
  });
}
