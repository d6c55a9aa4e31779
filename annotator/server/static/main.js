// Shows the view that the address names: the start, a source's tables, or one table.

import { byId, fill, h, toast } from "./dom.js";
import { duplicatesView } from "./duplicates.js";
import { homeView, tablesView, uploads } from "./home.js";
import { progress } from "./progress.js";
import { reviewView } from "./review.js";
import { link, Refusal } from "./server.js";

let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const { source, table, ...spot } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  show({ content: h("p.opening", {}, progress(table ? `Opening ${table}` : "Loading", source)) });
  let view;
  try {
    if (table && "duplicates" in spot) view = await duplicatesView(source, table, spot.duplicates);
    else if (table) view = await reviewView(source, table, spot, signal);
    else view = await (source ? tablesView(source, signal) : homeView(signal));
  } catch (error) {
    view = {
      content: h(
        "div.page",
        {},
        h("p.notice", {}, error.message),
        h("a", { href: link() }, "Back to the start"),
      ),
    };
  }
  if (view && !signal.aborted) show(view);
}

function show({ content, title, crumbs = [], tools = [], shown }) {
  document.title = title ? `${title} · annotator` : "annotator";
  fill(byId("crumbs"), crumbs, title && h("strong", {}, title));
  fill(byId("tools"), tools);
  fill(byId("view"), content);
  shown?.();
}

addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  toast(event.reason.message, true);
});
// A file that is dropped beside the zones is a table.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (!event.dataTransfer.files.length) return;
  if (location.hash.length > 1) location.hash = link();
  uploads.take([...event.dataTransfer.files]);
});
// A button may be replaced by its opposite, as Accept is by Withdraw, which a double click would then press.
addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest(".actions button, .pick") && event.stopPropagation(),
  { capture: true },
);
route();
