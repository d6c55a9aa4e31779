// A search box with its results below. Enter takes the first one; the arrow keys reach the others.

import { fill, h } from "./dom.js";

const PAUSE = 120; // milliseconds without typing

/** `find(text)` resolves to the result elements, each of which holds a button. */
export function finder(placeholder, find) {
  const results = h("div.results");
  let timer;
  let latest;

  async function search() {
    const asked = (latest = find(box.value.trim()));
    const found = await asked;
    if (asked === latest)
      fill(results, found.length || !box.value.trim() ? found : h("p.muted", {}, "Nothing found."));
  }

  async function press(event) {
    const stops = [box, ...results.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      event.stopPropagation();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && event.target === box && box.value.trim()) {
      clearTimeout(timer);
      await search();
      results.querySelector("button")?.click();
    }
  }

  function typed() {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE);
  }

  const box = h("input", { type: "search", placeholder, "aria-label": placeholder, oninput: typed });
  search();
  return h("div.finder", { onkeydown: press }, box, results);
}
