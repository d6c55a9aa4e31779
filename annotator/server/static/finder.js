// A search box with its results below. Enter takes the first one; the arrow keys reach the others.

import { fill, h } from "./dom.js";

const PAUSE = 120; // milliseconds without typing

/**
 * `find(text)` resolves to the result elements, each of which holds a button.
 * The element must stay in the page while the reader types, or the next letters would run as shortcuts.
 */
export function finder(placeholder, find) {
  const results = h("div.results");
  let timer;
  let latest;

  /** Resolves to whether the results are still those of the text in the box. */
  async function search() {
    clearTimeout(timer);
    const text = box.value.trim();
    const asked = (latest = find(text));
    const found = await asked;
    if (asked !== latest) return false;
    fill(results, found.length || !text ? found : h("p.muted", {}, "Nothing found."));
    return text === box.value.trim();
  }

  async function press(event) {
    const stops = [box, ...results.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      event.stopPropagation();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && event.target === box && box.value.trim() && (await search())) {
      results.querySelector("button")?.click();
    }
  }

  function typed() {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE);
  }

  function reset() {
    box.value = "";
    fill(results);
    search();
  }

  const box = h("input", { type: "search", placeholder, "aria-label": placeholder, oninput: typed });
  return { element: h("div.finder", { onkeydown: press }, box, results), reset };
}

export const isSearching = () => Boolean(document.activeElement?.closest(".finder"));
