// Elements are built only here, and strings only ever become text nodes.

/** `h("button.primary", {onclick}, "Save")`. Children that are null, undefined or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else element.setAttribute(name, value);
  }
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const byId = (id) => document.getElementById(id);
export const key = (name) => h("kbd", { "aria-hidden": "true" }, name);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
export const when = (seconds) =>
  new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const percent = (share) => `${Math.floor(share * 100 + 1e-6)}%`;

// Rows and columns are called as a spreadsheet calls them. The server counts both from 0.
export const rowName = (row) => row + 1;
const letters = (at) => (at < 0 ? "" : letters(Math.floor(at / 26) - 1) + String.fromCharCode(65 + (at % 26)));
export const columnName = (column) => column.header || `Column ${letters(column.column)}`;

/** An IRI is a link only if it is a web address. */
export function iri(address) {
  return /^https?:\/\//.test(address)
    ? h("a.iri", { href: address, target: "_blank", rel: "noreferrer" }, address)
    : h("span.iri", {}, address);
}

/** A dialog. It stays open, with the reason, if `submit` fails. */
export function form(title, content, action, submit) {
  const failure = h("p.failure", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    actions.inert = true;
    fill(failure);
    try {
      await submit();
      dialog.close();
    } catch (error) {
      fill(failure, error.message);
    }
    actions.inert = false;
  }
  const actions = h(
    "div.actions",
    {},
    action && h("button.primary", {}, action),
    h("button", { type: "button", onclick: () => dialog.close() }, action ? "Cancel" : "Close"),
  );
  const dialog = h(
    "dialog",
    { closedby: "any", "aria-label": title, onclose: () => dialog.remove() },
    h("form", { onsubmit }, h("h2", {}, title), content, failure, actions),
  );
  document.body.append(dialog);
  dialog.showModal();
}

let fading;
export function toast(message, isError = false) {
  const box = fill(byId("toast"), message);
  box.className = isError ? "shown error" : "shown";
  clearTimeout(fading);
  fading = setTimeout(() => box.classList.remove("shown"), isError ? 9000 : 3500);
}
