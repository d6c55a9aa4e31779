// Shows the view that the address names: the start, a source's tables, or one table.

import { byId, fill, h, toast } from "./dom.js";
import { homeView, tablesView } from "./home.js";
import { reviewView } from "./review.js";
import { link, Refusal } from "./server.js";
import { openFiles } from "./uploads.js";

let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const { source, table } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  show({ content: h("p.waiting", {}, table ? `Annotating ${table}…` : "Loading…") });
  let view;
  try {
    view = await (table
      ? reviewView(source, table, signal)
      : source
        ? tablesView(source, signal)
        : homeView());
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
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  openFiles([...event.dataTransfer.files]);
});
route();
