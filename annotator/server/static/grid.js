// The table. Only the rows in sight exist as elements, and only the pages near them are kept.

import { fill, h, percent } from "./dom.js";
import { GUTTER, gridHead } from "./grid-head.js";
import { HEADER, LIKELY } from "./session.js";

const ROW = 48; // pixels
const PAGE = 100; // rows
const SPARE_ROWS = 6;
const KEPT_PAGES = 12;
const MOST_REQUESTS = 2;
const TALLEST = 8_000_000; // pixels; browsers cut taller elements short, so scrolling is scaled beyond

export class Grid {
  #session;
  #widths;
  #pages = new Map(); // number: {rows, version}
  #loading = new Set();
  #version = 0; // of the annotation; a page of an older one is shown until the new one arrives
  #lines = new Map(); // place: {element, row}
  #head = h("div.head");
  #rows = h("div.rows");

  static async open(session) {
    return new Grid(session, await session.get("rows", { start: 0, count: PAGE }));
  }

  constructor(session, firstRows) {
    this.#session = session;
    this.#pages.set(0, { rows: firstRows, version: 0 });
    const { height, columns } = session.overview;
    const wanted = columns.map((column) => widthOf(column, firstRows));
    const style = { "--row": `${ROW}px`, "--height": `${Math.min(height * ROW, TALLEST)}px` };
    const attributes = { role: "grid", tabindex: 0, "aria-rowcount": height + 1, style };
    this.element = h(
      "div.grid",
      { ...attributes, onscroll: () => this.#draw() },
      this.#head,
      h("div.body", {}, this.#rows),
    );
    this.#widths = wanted;
    new ResizeObserver(() => this.#fit(wanted)).observe(this.element);
    session.on("selected", () => this.#reveal());
    session.on("busy", () => this.#markPending());
    session.on("changed", () => {
      this.#version++;
      this.#drawHead();
      this.#draw();
    });
  }

  get pageRows() {
    return Math.max(1, Math.floor(this.#room / ROW));
  }

  get #room() {
    return this.element.clientHeight - this.#head.offsetHeight;
  }

  /** Pixels of the table for each pixel scrolled. */
  get #scale() {
    const height = this.#session.overview.height * ROW;
    return height > TALLEST ? (height - this.#room) / (TALLEST - this.#room) : 1;
  }

  #fit(wanted) {
    if (!this.element.isConnected) return;
    const spare = (this.element.clientWidth - GUTTER) / wanted.reduce((sum, width) => sum + width);
    this.#widths = wanted.map((width) => Math.floor(width * Math.min(Math.max(spare, 1), 1.8)));
    this.element.style.setProperty(
      "--columns",
      [GUTTER, ...this.#widths].map((width) => `${width}px`).join(" "),
    );
    this.#drawHead();
    this.#reveal();
  }

  #drawHead() {
    fill(this.#head, gridHead(this.#session, this.#widths));
  }

  #draw() {
    const { scrollTop } = this.element;
    const top = scrollTop * this.#scale;
    const first = Math.max(0, Math.floor(top / ROW) - SPARE_ROWS);
    const end = Math.min(this.#session.overview.height, first + this.pageRows + 2 * SPARE_ROWS + 2);
    const lines = new Map();
    for (let place = first; place < end; place++) {
      const row = this.#page(Math.floor(place / PAGE))?.[place % PAGE];
      const old = this.#lines.get(place);
      lines.set(place, old && old.row === row ? old : { row, element: this.#line(place, row) });
    }
    for (const [place, line] of this.#lines) if (lines.get(place) !== line) line.element.remove();
    let previous = null;
    for (const { element } of lines.values()) {
      if (!element.parentNode) previous ? previous.after(element) : this.#rows.prepend(element);
      previous = element;
    }
    this.#lines = lines;
    this.#rows.style.top = `${first * ROW - top + scrollTop}px`;
    this.#markSelected();
    this.#markPending();
  }

  #page(number) {
    const page = this.#pages.get(number);
    if (page?.version !== this.#version && !this.#loading.has(number) && this.#loading.size < MOST_REQUESTS) {
      this.#load(number);
    }
    return page?.rows;
  }

  async #load(number) {
    const version = this.#version;
    this.#loading.add(number);
    const rows = await this.#session
      .get("rows", { start: number * PAGE, count: PAGE })
      .finally(() => this.#loading.delete(number));
    this.#pages.delete(number);
    this.#pages.set(number, { rows, version });
    if (this.#pages.size > KEPT_PAGES) this.#pages.delete(this.#pages.keys().next().value);
    this.#draw();
  }

  #line(place, row) {
    const cells = row?.cells.map((cell, column) => this.#cell(cell, place, column));
    return h(
      "div.line",
      { role: "row", "aria-rowindex": place + 2 },
      h("div.gutter", { role: "rowheader" }, row?.row),
      cells,
    );
  }

  #cell({ text, label, description, confidence, decided }, place, column) {
    const session = this.#session;
    const { sure, columns } = session.overview;
    const attributes = {
      role: "gridcell",
      id: `cell-${place}-${column}`,
      onclick: () => session.select(place, column),
    };
    const written = h("span.text", {}, text);
    if (confidence === undefined || !(text || label)) {
      return h("div.cell", { ...attributes, "data-kind": columns[column].kind }, written);
    }
    const shade = decided ? "decided" : confidence < sure ? "doubtful" : label ? "sure" : "unlinked";
    const unresolved = !label && confidence < LIKELY;
    const answer = h(
      "span.answer",
      {},
      label
        ? h("span", {}, label, description && h("small", {}, ` · ${description}`))
        : h("i", {}, unresolved ? "unresolved" : "no match"),
      h("b", {}, decided ? "✓" : !unresolved && percent(confidence)),
    );
    const moved = session.moved.has(String([place, column])) ? ".moved" : "";
    return h(
      `div.cell.${shade}${moved}`,
      { ...attributes, style: { "--confidence": confidence } },
      written,
      answer,
    );
  }

  #markPending() {
    const marked = new Map(
      this.#session.pending.map(({ place, column, label }) => [`cell-${place}-${column}`, label]),
    );
    for (const cell of this.#rows.querySelectorAll("[data-pending]")) delete cell.dataset.pending;
    for (const [id, label] of marked) document.getElementById(id)?.setAttribute("data-pending", label);
  }

  #markSelected() {
    const { place, column } = this.#session.selected ?? {};
    const id = `cell-${place}-${column}`;
    this.element.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    document.getElementById(id)?.setAttribute("aria-selected", "true");
    this.element.setAttribute("aria-activedescendant", id);
  }

  #reveal() {
    const { element } = this;
    if (!this.#session.selected) return this.#draw();
    const { place, column } = this.#session.selected;
    if (place !== HEADER) {
      const top = element.scrollTop * this.#scale;
      const near = nearest(top, this.#room, place * ROW, ROW);
      const wanted = Math.abs(near - top) > 2 * ROW ? (place + 0.5) * ROW - this.#room / 2 : near;
      element.scrollTop = wanted / this.#scale;
    }
    const left = this.#widths.slice(0, column).reduce((sum, width) => sum + width, 0);
    element.scrollLeft = nearest(
      element.scrollLeft,
      element.clientWidth - GUTTER,
      left,
      this.#widths[column],
    );
    this.#draw();
  }
}

/** The least scrolling that brings a stretch into sight. */
function nearest(scrolled, room, start, length) {
  return Math.min(start, Math.max(scrolled, start + length - room));
}

function widthOf({ column, header, kind, label }, rows) {
  const longest = Math.max(
    header.length + 2,
    (label?.length ?? 0) + 6,
    ...rows.map((row) => row.cells[column].text.length),
  );
  return Math.min(260, Math.max(kind === "entity" ? 170 : 100, 26 + 7.5 * longest));
}
