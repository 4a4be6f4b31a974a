// One answer in the transcript, drawn event by event.

import { element, parsed } from "./dom.js";
import { showReply } from "./reply.js";

const OUTSIDE = { target: "_blank", rel: "noopener noreferrer" };
const PLACE = /^(.+):(\d+)(?:-(\d+))?$/;
const CITATIONS_AT_FIRST = 2;
const PROSE = ["text", "formatted"];

export class Answer {
  node = element("div", { className: "answer", ariaBusy: "true" });
  /** The fewest that draw it again. */
  events = [];
  /** The model's own words so far. */
  text = "";
  citations = [];
  #earlier;
  #prose = null;
  #unformatted = null;
  #call = null;

  constructor(earlier) {
    this.#earlier = earlier;
  }

  show(event) {
    while (event.type === "formatted" && PROSE.includes(this.events.at(-1)?.type)) this.events.pop();
    this.events.push(event);
    if (event.type === "text") this.#write(event.text);
    else if (event.type === "formatted") this.#format(event);
    else if (event.type === "call") this.#startCall(event);
    else if (event.type === "result") this.#endCall(event);
    else this.#end(event);
  }

  #end({ type, cut, message }) {
    const say = (properties, text) => this.node.append(element("p", properties, text));
    if (type === "error") say({ className: "notice bad", role: "alert" }, message);
    if (type === "stopped") say({ className: "note" }, "Stopped.");
    if (cut) say({ className: "note" }, "The answer was cut at its length limit.");
    this.node.ariaBusy = "false";
  }

  #write(text) {
    if (!this.#prose) {
      this.#unformatted = element("p", { className: "unformatted" });
      this.#prose = element("div", { className: "prose" }, this.#unformatted);
      this.node.append(this.#prose);
    }
    this.#unformatted.append(text);
    this.text += text;
  }

  /** The server wrote this HTML, with the model's own markup escaped. */
  #format({ html, rest }) {
    this.#write("");
    this.#unformatted.replaceChildren(...(rest ? [rest] : []));
    this.#prose.replaceChildren(...parsed(html).body.childNodes, this.#unformatted);
    for (const code of this.#prose.querySelectorAll(":not(pre, a) > code")) {
      const source = [...this.#earlier, this]
        .map((answer) => sourceOf(code.textContent, answer.citations))
        .findLast(Boolean);
      if (source) code.replaceWith(linkTo(source, code.cloneNode(true)));
    }
  }

  #startCall({ name, arguments: given }) {
    const summary = element(
      "summary",
      {},
      element("code", {}, name),
      element("span", {}, gist(given)),
    );
    this.#call = element("details", { className: "call" }, summary, element("pre", {}, given));
    this.#prose = null;
    this.node.append(this.#call);
  }

  #endCall({ text, failed, citations }) {
    const reply = element("pre", { tabIndex: 0 });
    showReply(reply, text);
    this.#call.append(reply);
    if (failed) this.#call.firstChild.append(element("strong", { className: "bad" }, "Failed"));
    const placed = citations.map((each) => ({ ...each, quote: reply.children[each.line] }));
    this.citations.push(...placed);
    if (placed.length) this.node.append(listOf(placed));
  }
}

/** The passage that holds the lines which the model cites, if it was given just one such. */
function sourceOf(written, citations) {
  const [, path, first, last = first] = written.match(PLACE) ?? [];
  const holding = citations.filter(({ label }) => {
    const [, place, from, to] = label.match(PLACE) ?? [];
    return ` ${place}`.endsWith(` ${path}`) && +from <= +first && +last <= +to;
  });
  const files = new Set(holding.map(({ label, commit }) => `${label.match(PLACE)[1]} ${commit}`));
  if (files.size !== 1) return null;
  return { ...holding[0], url: holding[0].url.replace(/#L\d+-L\d+$/, `#L${first}-L${last}`) };
}

/** To the passage on its host or, where it has none, as the tool quoted it on this page. */
function linkTo({ url, quote }, ...children) {
  if (url) return element("a", { href: url, ...OUTSIDE }, ...children);
  const link = element("a", { href: "#content", title: "Show the passage" }, ...children);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const reply = quote.parentNode;
    reply.closest("details").open = true;
    reply.scrollTop += quote.getBoundingClientRect().top - reply.getBoundingClientRect().top;
    reply.scrollIntoView({ block: "center" });
    quote.tabIndex = -1;
    quote.focus({ preventScroll: true });
  });
  return link;
}

function listOf(citations) {
  const chips = citations.map(chip);
  const list = element("ul", { className: "citations", ariaLabel: "Passages read" });
  list.append(...chips.splice(0, CITATIONS_AT_FIRST));
  if (chips.length) {
    const more = element("button", { type: "button" }, `${chips.length} more`);
    more.addEventListener("click", () => {
      more.parentNode.replaceWith(...chips);
      chips[0].firstChild.focus();
    });
    list.append(element("li", {}, more));
  }
  return list;
}

function chip(citation) {
  const commit = citation.commit ? [element("small", {}, ` @${citation.commit}`)] : [];
  return element("li", {}, linkTo(citation, citation.label, ...commit));
}

function gist(given) {
  try {
    const values = Object.values(JSON.parse(given));
    return values
      .map((value) => (typeof value === "string" ? value : JSON.stringify(value)))
      .join(" · ");
  } catch {
    return given;
  }
}
