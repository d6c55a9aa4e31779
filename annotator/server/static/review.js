// The view of one table: toolbar, grid and inspector, and the keys that drive them.

import { CellPanel } from "./cell-panel.js";
import { columnPanel } from "./column-panel.js";
import { byId, fill, h } from "./dom.js";
import { Grid } from "./grid.js";
import { link } from "./home.js";
import { HEADER, Session } from "./session.js";
import { statusBar, toolbar } from "./toolbar.js";

export async function reviewView(source, table, signal) {
  const session = await Session.open(source, table);
  const grid = await Grid.open(session);
  const inspector = h("aside.inspector", { "aria-label": "Inspector" });
  const cell = new CellPanel(session, inspector);

  function inspect() {
    const { place, column } = session.selected;
    if (place === HEADER) fill(inspector, columnPanel(session, column));
    return cell.load();
  }
  session.on("selected", inspect);
  session.on("selected", () => grid.element.focus({ preventScroll: true }));
  session.on("changed", inspect);
  addEventListener("keydown", (event) => press(event, session, grid, cell), { signal });
  addEventListener(
    "beforeunload",
    (event) => session.pending.some((step) => !step.isSaved) && event.preventDefault(),
    { signal },
  );

  const { notice, doubts, source: sourceName, hasSiblings } = session.overview;
  const sheet = h("div.sheet", {}, notice && h("p.notice", {}, notice), grid.element, statusBar(session));
  return {
    title: table,
    crumbs: hasSiblings && h("a", { href: link({ source }) }, sourceName),
    tools: toolbar(session),
    content: h("div.review", {}, sheet, inspector),
    shown: () => (doubts.length ? session.nextDoubt() : session.select(0, 0)),
  };
}

function press(event, session, grid, cell) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (key === "Escape") return grid.element.focus();
  if (target.matches("input[type=search], select") || (key === "Enter" && target.matches("button, a")))
    return;
  const { place, column } = session.selected;
  const move = (rows, columns) => () => session.select(place + rows, column + columns);
  const browsing = {
    ArrowUp: move(-1, 0),
    ArrowDown: move(1, 0),
    ArrowLeft: move(0, -1),
    ArrowRight: move(0, 1),
    PageUp: move(-grid.pageRows, 0),
    PageDown: move(grid.pageRows, 0),
    Home: () => session.select(0, column),
    End: move(Infinity, 0),
    n: () => session.nextDoubt(),
    p: () => session.previousDoubt(),
    c: () => session.select(HEADER, column),
    a: () => cell.toggleEverywhere(),
    "/": () => document.querySelector(".inspector input[type=search]")?.select(),
    "?": () => byId("keys").showModal(),
  };
  const deciding = {
    Enter: () => cell.accept(true),
    x: () => cell.choose(null, true),
    r: () => cell.reopen(),
    u: () => (session.overview.canUndo || session.pending.length) && session.undo(),
    ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((rank) => [rank, () => cell.pick(rank - 1, true)])),
  };
  const name = key.length === 1 ? key.toLowerCase() : key;
  if (!(name in browsing || name in deciding)) return;
  event.preventDefault();
  if (name in browsing) browsing[name]();
  else if (!event.repeat) deciding[name](); // a key held down must not decide cells unseen
}
