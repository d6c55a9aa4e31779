// The table. Only the rows in sight exist as elements, and only the pages near them are kept.

import { fill, h, number, percent, rowName } from "./dom.js";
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
  #lines = new Map(); // line: {element, row}
  #counts = new Map(); // "place-column": how many doubtful cells have its text
  #head = h("div.head");
  #rows = h("div.rows");

  static async open(session) {
    return new Grid(session, await session.get("rows", { place: placesOf(session, 0) }));
  }

  constructor(session, firstRows) {
    this.#session = session;
    this.#pages.set(0, { rows: firstRows, version: 0 });
    const wanted = session.overview.columns.map((column) => widthOf(column, firstRows));
    const attributes = { role: "grid", tabindex: 0, style: { "--row": `${ROW}px` } };
    this.element = h(
      "div.grid",
      { ...attributes, onscroll: () => this.#draw() },
      this.#head,
      h("div.body", {}, this.#rows),
    );
    this.#widths = wanted;
    this.#measure();
    session.on("filtered", () => {
      this.#pages.clear();
      this.#counts = new Map(session.listed?.map(([place, column, count]) => [`${place}-${column}`, count]));
      this.#measure();
      this.#draw();
    });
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
    const height = this.#session.lines * ROW;
    return height > TALLEST ? (height - this.#room) / (TALLEST - this.#room) : 1;
  }

  #measure() {
    const { lines } = this.#session;
    this.element.style.setProperty("--height", `${Math.min(lines * ROW, TALLEST)}px`);
    this.element.ariaRowCount = lines + 1;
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
    this.element.style.setProperty("--arrows", this.#head.firstChild.style.height);
  }

  #draw() {
    const { scrollTop } = this.element;
    const top = scrollTop * this.#scale;
    const first = Math.max(0, Math.floor(top / ROW) - SPARE_ROWS);
    const end = Math.min(this.#session.lines, first + this.pageRows + 2 * SPARE_ROWS + 2);
    const lines = new Map();
    for (let at = first; at < end; at++) {
      const row = this.#page(Math.floor(at / PAGE))?.[at % PAGE];
      const old = this.#lines.get(at);
      lines.set(at, old && old.row === row ? old : { row, element: this.#line(at, row) });
    }
    for (const [at, line] of this.#lines) if (lines.get(at) !== line) line.element.remove();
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

  #page(index) {
    const page = this.#pages.get(index);
    if (page?.version !== this.#version && !this.#loading.has(index) && this.#loading.size < MOST_REQUESTS) {
      this.#load(index);
    }
    return page?.rows;
  }

  async #load(index) {
    const [version, { places }] = [this.#version, this.#session];
    this.#loading.add(index);
    const rows = await this.#session
      .get("rows", { place: placesOf(this.#session, index) })
      .finally(() => this.#loading.delete(index));
    if (places !== this.#session.places) return this.#draw(); // they are another filter's rows
    this.#pages.delete(index);
    this.#pages.set(index, { rows, version });
    if (this.#pages.size > KEPT_PAGES) this.#pages.delete(this.#pages.keys().next().value);
    this.#draw();
  }

  #line(line, row) {
    const place = this.#session.placeOf(line);
    const cells = row?.cells.map((cell, column) => this.#cell(cell, place, column));
    return h(
      "div.line",
      { role: "row", "aria-rowindex": line + 2 },
      h("div.gutter", { role: "rowheader" }, row && rowName(row.row)),
      cells,
    );
  }

  #cell(cell, place, column) {
    const { text, label, confidence, decided, listed, was } = cell;
    const session = this.#session;
    const { sure, columns } = session.overview;
    const attributes = {
      role: "gridcell",
      id: `cell-${place}-${column}`,
      onclick: () => session.select(place, column),
    };
    const count = this.#counts.get(`${place}-${column}`);
    const written = h("span.text", {}, count > 1 && h("b.times", {}, `${number(count)}× `), text);
    if (confidence === undefined || !(text || label)) {
      return h("div.cell", { ...attributes, "data-kind": columns[column].kind }, written);
    }
    const shade = decided ? "decided" : confidence < sure ? "doubtful" : label || listed ? "sure" : "unlinked";
    return h(
      `div.cell.${shade}${was ? ".changed" : ""}`,
      { ...attributes, title: was && `Changed; it was “${was}”`, style: { "--confidence": confidence } },
      written,
      h("span.answer", {}, answerOf(cell)),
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
      const line = this.#session.lineOf(place);
      const top = element.scrollTop * this.#scale;
      const near = nearest(top, this.#room, line * ROW, ROW);
      const wanted = Math.abs(near - top) > 2 * ROW ? (line + 0.5) * ROW - this.#room / 2 : near;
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

function placesOf(session, page) {
  const length = Math.min(PAGE, session.lines - page * PAGE);
  return Array.from({ length }, (_, at) => session.placeOf(page * PAGE + at));
}

/** A broader term is no link, so it is worded and coloured as having none. */
function answerOf({ label, description, confidence, decided, listed, broader }) {
  const figure = h("b", {}, decided ? "✓" : percent(confidence));
  if (label) return [h("span", {}, label, description && h("small", {}, ` · ${description}`)), figure];
  if (listed) return h("span", {}, listed.map((item) => item.label ?? "no match").join(" + "));
  if (broader) return h("span", {}, h("i", {}, "no match"), h("small", {}, ` · broader: ${broader[0].label}`));
  return confidence < LIKELY ? h("i", {}, "unresolved") : [h("i", {}, "no match"), figure];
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
