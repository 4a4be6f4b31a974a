// A tool's reply, character for character, with the server's words set off from quoted text.

import { element } from "./dom.js";

export function showReply(box, text) {
  let fence = null;
  const lines = text.split(/(?<=\n)/).map((line) => {
    let className = "quoted";
    if (fence) {
      if (line.replace(/\n$/, "") === fence) [fence, className] = [null, "own"];
    } else {
      fence = line.match(/^`{3,}/)?.[0];
      className = !fence && line.startsWith("`") ? "cited" : "own";
    }
    return element("span", { className }, line);
  });
  box.replaceChildren(...lines);
  box.scrollTop = 0;
}
