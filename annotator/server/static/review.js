// The view of one table: toolbar, grid and inspector, and the keys that drive them.

import { CellPanel } from "./cell-panel.js";
import { ColumnPanel } from "./column-panel.js";
import { byId, h } from "./dom.js";
import { filterBar, FILTERS } from "./filter-bar.js";
import { Grid } from "./grid.js";
import { notices } from "./notices.js";
import { link } from "./server.js";
import { HEADER, Session } from "./session.js";
import { statusBar, toolbar } from "./toolbar.js";

export async function reviewView(source, table, spot, signal) {
  const session = await Session.open(source, table, signal);
  const grid = await Grid.open(session);
  const [cell, column] = [new CellPanel(session), new ColumnPanel(session)];
  const inspector = h("aside.inspector", { "aria-label": "Inspector" }, cell.element, column.element);

  function inspect() {
    cell.element.hidden = session.selected.place === HEADER;
    column.element.hidden = !cell.element.hidden;
    column.draw();
    return cell.load();
  }
  session.on("selected", () => {
    grid.element.focus({ preventScroll: true });
    inspector.scrollTop = 0;
    return inspect();
  });
  session.on("changed", inspect);
  session.on("selected", () => {
    if (!signal.aborted) history.replaceState(null, "", link({ source, table, ...session.selected, filter: session.filter }));
  });
  addEventListener("keydown", (event) => press(event, session, grid, cell), { signal });
  addEventListener(
    "beforeunload",
    (event) => session.pending.some((step) => !step.isSaved) && event.preventDefault(),
    { signal },
  );

  const { source: sourceName, hasSiblings } = session.overview;
  const sheet = h("div.sheet", {}, notices(session), filterBar(session), grid.element, statusBar(session));
  return {
    title: table,
    crumbs: hasSiblings && h("a", { href: link({ source }) }, sourceName),
    tools: toolbar(session),
    content: h("div.review", {}, sheet, inspector),
    shown: () => start(session, spot),
  };
}

/** Where the address says, as after a reload, or else at the most doubtful cell. */
async function start(session, { place, column, filter }) {
  const { doubts, height, columns } = session.overview;
  const [at, within] = [[Number(place), Number(column)], (value, least, end) => Number.isInteger(value) && value >= least && value < end];
  if (!within(at[0], HEADER, height) || !within(at[1], 0, columns.length)) {
    return doubts.length ? session.next() : session.select(height ? 0 : HEADER, 0);
  }
  if (filter in FILTERS && filter) await session.show(filter);
  if (!session.places || session.places.includes(at[0])) session.select(...at);
}

function press(event, session, grid, cell) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (key === "Escape") return grid.element.focus();
  if (target.matches("input:not([type=checkbox]), select, .finder *")) return;
  if (key === "Enter" && target.matches("button, a, summary")) return;
  const { column } = session.selected;
  const move = (rows, columns) => () => session.move(rows, columns);
  const browsing = {
    ArrowUp: move(-1, 0),
    ArrowDown: move(1, 0),
    ArrowLeft: move(0, -1),
    ArrowRight: move(0, 1),
    PageUp: move(-grid.pageRows, 0),
    PageDown: move(grid.pageRows, 0),
    Home: () => session.lines && session.select(session.placeOf(0), column),
    End: move(Infinity, 0),
    n: () => session.next(),
    p: () => session.previous(),
    m: () => session.nextChanged(),
    t: () => session.show(session.filter === "texts" ? "" : "texts"),
    f: () => document.querySelector(".find input").select(),
    c: () => session.select(HEADER, column),
    "/": () => [...document.querySelectorAll(".finder input")].find((box) => box.offsetParent)?.select(),
    "?": () => byId("keys").showModal(),
  };
  const deciding = {
    Enter: () => cell.accept(true),
    x: () => cell.choose(null, true),
    a: () => cell.toggleEverywhere(),
    r: () => cell.reopen(),
    u: () => session.undo(),
    ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((rank) => [rank, () => cell.pick(rank - 1)])),
  };
  const name = key.length === 1 ? key.toLowerCase() : key;
  if (!(name in browsing || name in deciding)) return;
  event.preventDefault();
  if (name in browsing) browsing[name]();
  else if (!event.repeat) deciding[name](); // a key held down must not decide cells unseen
}
