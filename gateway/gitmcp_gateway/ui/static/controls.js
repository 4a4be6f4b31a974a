// Copy buttons and tabs.

import { announce, byId } from "./dom.js";

export function startCopying(button) {
  button.addEventListener("click", async () => {
    const copied = await copy(byId(button.dataset.copy));
    button.textContent = copied ? "Copied" : "Selected";
    announce(button.textContent);
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return true;
  } catch {
    // Plain http has no clipboard API, except on loopback.
    getSelection().selectAllChildren(source);
    return document.execCommand("copy");
  }
}

export function startTabs(list) {
  const tabs = [...list.children];

  function choose(chosen) {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
    chosen.focus();
  }

  for (const [place, tab] of tabs.entries()) {
    tab.addEventListener("click", () => choose(tab));
    tab.addEventListener("keydown", (event) => {
      const next = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
      if (next === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      choose(tabs.at(next % tabs.length));
    });
  }
}
