// Small helpers. Strings given to `element` become text, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

export function announce(text) {
  byId("announcements").textContent = text;
}

export function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}
