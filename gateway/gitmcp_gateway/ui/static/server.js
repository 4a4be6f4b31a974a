// Requests to this server. The key travels only as a header.

import { byId, parsed } from "./dom.js";
import { storedKey, storeKey } from "./storage.js";

async function request(url, options, key = storedKey()) {
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  try {
    return await fetch(url, { ...options, headers, redirect: "error" });
  } catch (error) {
    throw options.signal?.aborted ? error : new Error("The server cannot be reached. Try again.");
  }
}

export async function fetchPage(key) {
  const response = await request(location.href, { headers: { Accept: "text/html" } }, key);
  return { status: response.status, page: parsed(await response.text()) };
}

/** Throws the server's own words if it refuses. */
export async function post(body, { signal, headers = {}, url = location.href }) {
  const response = await request(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  const message = refusal?.error?.message ?? `The server answered HTTP ${response.status}.`;
  if (response.status === 401) askForKey(message);
  throw new Error(message);
}

/** Without leaving the page, so that what is on it stays. */
export function askForKey(cause) {
  const [dialog, input] = [byId("rekey"), byId("new-key")];
  byId("rekey-cause").textContent = cause;
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (dialog.returnValue === "use") storeKey(input.value);
    input.value = "";
    byId("forget-key").hidden = !storedKey();
  };
  dialog.showModal();
}
