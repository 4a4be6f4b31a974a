// The chat. The conversation lives in this tab alone, and is sent along with each question.

import { Answer } from "./answer.js";
import { byId, element, onSubmit } from "./dom.js";
import { askForKey, post } from "./server.js";
import { storeChat, storedChat } from "./storage.js";

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const frames = (unread + value).split("\n\n");
    unread = frames.pop();
    for (const frame of frames) if (frame.startsWith("data: ")) yield JSON.parse(frame.slice(6));
  }
}

/** The exchanges as messages, without the oldest if the server would not take them all. */
function messagesOf(exchanges, limits) {
  const messages = exchanges.flatMap(({ question, text }) => [
    { role: "user", content: question },
    ...(text ? [{ role: "assistant", content: text }] : []),
  ]);
  const size = messages.reduce((sum, message) => sum + message.content.length, 0);
  if (messages.length <= limits.mostMessages && size <= limits.mostCharacters) return messages;
  return messagesOf(exchanges.slice(1), limits);
}

/** Follows new text, unless the reader has scrolled up. */
function following(change) {
  const page = document.documentElement;
  const wasAtEnd = page.scrollHeight - page.scrollTop - innerHeight < 120;
  change();
  if (wasAtEnd) page.scrollTop = page.scrollHeight;
}

export function startChat(form) {
  const [box, transcript] = [byId("question"), byId("transcript")];
  const stored = storedChat();
  // Each is a question, its answer's events, and the answer's text. One that failed has no text.
  let exchanges = stored.exchanges;
  let answers = [];
  let running = null;

  function save() {
    const kept = exchanges.map((each, place) =>
      running && place === exchanges.length - 1 ? stopped(each, answers[place]) : each,
    );
    storeChat({ exchanges: kept, draft: box.value });
  }

  function stopped(exchange, answer) {
    const text = `${answer.text}\n\n[The user stopped this answer.]`.trim();
    return { ...exchange, text, events: [...answer.events, { type: "stopped" }] };
  }

  function draw({ question, events }) {
    const answer = new Answer([...answers]);
    answers.push(answer);
    transcript.append(element("p", { className: "question" }, question), answer.node);
    for (const event of events) answer.show(event);
    return answer;
  }

  function setRunning(controller) {
    running = controller;
    byId("stop").hidden = !running;
    byId("send").hidden = Boolean(running);
    byId("restart").hidden = Boolean(running) || !exchanges.length;
    if (!running && document.activeElement.tagName === "SUMMARY") return;
    box.focus({ preventScroll: true });
  }

  /** Whether the question may be sent. */
  function checkLength() {
    const [length, longest] = [[...box.value.trim()].length, +form.dataset.longestQuestion];
    const [has, may] = [length, longest].map((count) => count.toLocaleString("en"));
    byId("too-long").textContent =
      length > longest ? `This has ${has} characters, and a question may have ${may}.` : "";
    return length <= longest;
  }

  async function stream(answer, signal) {
    const messages = messagesOf(exchanges, form.dataset);
    const response = await post({ model: byId("model").value, messages }, { signal });
    for await (const event of eventsOf(response)) {
      if (event.needsKey) askForKey(event.message);
      if (event.type === "error") throw new Error(event.message);
      following(() => answer.show(event));
      if (event.type === "done") return event.text;
      if (event.type !== "text") save();
    }
    throw new Error("The connection broke off. Ask again.");
  }

  async function ask(question) {
    if (running || !question) return;
    // What is on the screen is what the model is told, so an exchange that failed makes way.
    if (exchanges.length && !exchanges.at(-1).text) {
      const { node } = answers.pop();
      exchanges.pop();
      node.previousSibling.remove();
      node.remove();
    }
    const exchange = { question, events: [] };
    const answer = draw(exchange);
    exchanges.push(exchange);
    box.value = "";
    setRunning(new AbortController());
    save();
    scrollTo(0, document.documentElement.scrollHeight);
    try {
      exchange.text = await stream(answer, running.signal);
    } catch (error) {
      const { aborted } = running.signal;
      if (aborted) exchange.text = stopped(exchange, answer).text;
      following(() => {
        box.value ||= question; // In the same step, since a taller box would cover the error.
        answer.show(aborted ? { type: "stopped" } : { type: "error", message: error.message });
      });
    }
    exchange.events = answer.events;
    setRunning(null);
    save();
  }

  exchanges.forEach(draw);
  box.value = stored.draft;
  checkLength();
  byId("restart").hidden = !exchanges.length;
  if (exchanges.length) scrollTo(0, document.documentElement.scrollHeight);

  onSubmit(form, () => checkLength() && ask(box.value.trim()));
  box.addEventListener("input", () => {
    checkLength();
    save();
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  // A click changes these buttons, so the second of a double click would land on another.
  form.addEventListener(
    "click",
    (event) => {
      if (event.detail < 2 || event.target.tagName !== "BUTTON") return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  for (const button of document.querySelectorAll("[data-question]")) {
    button.addEventListener("click", () => ask(button.textContent));
  }
  byId("stop").addEventListener("click", () => running?.abort());
  byId("restart").addEventListener("click", () => {
    [exchanges, answers] = [[], []];
    transcript.replaceChildren();
    setRunning(null);
    save();
  });
}
