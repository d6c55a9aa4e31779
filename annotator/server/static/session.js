// One open table: what is known of it, what is selected, and the decisions on their way to the server.

import { count, toast } from "./dom.js";
import { address, get, post } from "./server.js";

export const HEADER = -1; // the place of the row that holds the columns' names and types
export const LIKELY = 0.5; // a cell without a link is unresolved if "no match" is less likely than this
const WATCH = 2000; // milliseconds between looks for what other tabs have decided
// Undo takes back only this tab's steps, also after a reload.
const TAB = (sessionStorage.tab ??= crypto.getRandomValues(new Uint32Array(2)).join("-"));

/** Sends the events "selected", "changed" (the annotation), "filtered" and "busy". */
export class Session extends EventTarget {
  selected = null;
  pending = []; // decisions that the annotation does not show yet
  filter = "";
  listed = null; // the filter's cells as [place, column, count]; they stay listed while they are decided
  places = null; // the rows that the filter leaves, in order
  #saving = Promise.resolve();
  #ranking = Promise.resolve();
  #visited = []; // doubtful cells, in the order in which they were shown

  static async open(source, table, signal) {
    const session = new Session();
    session.identity = { source, table, tab: TAB };
    session.overview = await get("review", session.identity);
    session.#watch(signal);
    return session;
  }

  on(event, listener) {
    this.addEventListener(event, listener);
  }

  get(path, parameters) {
    return get(`review/${path}`, { ...this.identity, ...parameters });
  }

  downloadAddress(form) {
    return address("review/download", { ...this.identity, form });
  }

  /** The grid's rows are lines. Without a filter, a row's line is its place. */
  get lines() {
    return this.places?.length ?? this.overview.height;
  }

  placeOf(line) {
    return this.places && line !== HEADER ? this.places[line] : line;
  }

  lineOf(place) {
    return this.places && place !== HEADER ? this.places.indexOf(place) : place;
  }

  /** A cell that the filter hides ends the filter. */
  select(place, column) {
    if (place !== HEADER && this.places && !this.places.includes(place)) this.#setFilter("", null);
    this.selected = { place, column };
    this.#send("selected");
  }

  move(lines, columns) {
    const within = (value, least, end) => Math.max(least, Math.min(value, end - 1));
    const { place, column } = this.selected;
    this.select(
      this.placeOf(within(this.lineOf(place) + lines, HEADER, this.lines)),
      within(column + columns, 0, this.overview.columns.length),
    );
  }

  async show(filter) {
    await this.ranked();
    this.#setFilter(filter, filter ? await this.get("list", { filter }) : null);
    const [place, column] = this.listed ? (this.listed[0] ?? [HEADER, 0]) : Object.values(this.selected);
    this.select(place, column);
  }

  /** The next cell of the filter, or else the most doubtful one that has not been shown. */
  next() {
    if (this.listed) return this.#step(1);
    const { doubts } = this.overview;
    const seen = new Set(
      [...this.#visited, ...this.pending.map(({ place, column }) => [place, column])].map(String),
    );
    let next = doubts.find((cell) => !seen.has(String(cell)));
    if (!next && !this.pending.length) {
      [next] = doubts;
      this.#visited = [];
      if (next) toast("Back to the cells that you skipped.");
    }
    if (!next) return this.pending.length || toast("No doubtful cells are left.");
    this.#visited.push(next);
    this.select(...next);
  }

  previous() {
    if (this.listed) return this.#step(-1);
    if (this.#visited.length < 2) return;
    this.#visited.pop();
    this.select(...this.#visited.at(-1));
  }

  async nextChanged() {
    const changed = await this.get("list", { filter: "changed" });
    if (!changed.length) return toast("No cell has changed.");
    const { place, column } = this.selected;
    this.select(...(changed.find(([p, c]) => p > place || (p === place && c > column)) ?? changed[0]));
  }

  /** Resolves to whether it was saved. `shown` is the {place, column, label} to show until the ranking is done. */
  async decide(correction, shown) {
    return Boolean(await this.#save("decide", correction, shown));
  }

  async undo() {
    if (!this.overview.undoable && !this.pending.length) return;
    const { spot } = (await this.#save("undo", {})) ?? {};
    if (spot) this.select(...spot);
  }

  /** `settings` hold for all tables of the upload or run. */
  async choose(settings) {
    await this.saved();
    await post(`sources/${this.identity.source}/settings`, {}, settings);
    await this.refresh();
  }

  /** Resolves once the server has every decision made so far. */
  saved() {
    return this.#saving;
  }

  /** Resolves once the table is ranked around them too. */
  ranked() {
    return this.#saving.then(() => this.#ranking);
  }

  /** Fetches the annotation again, in turn with the rankings. */
  refresh() {
    const fetched = this.#ranking.then(() => this.#fetch());
    this.#ranking = fetched.catch(() => {});
    return fetched;
  }

  #step(way) {
    const { place, column } = this.selected;
    const own = this.listed.findIndex(([p, c]) => p === place && c === column);
    const next = this.listed[own < 0 ? Math.max(this.listed.findIndex(([p]) => p === place), 0) : own + way];
    if (next) this.select(next[0], next[1]);
    else toast(`This is the ${way > 0 ? "end" : "start"} of the list.`);
  }

  #setFilter(filter, listed) {
    Object.assign(this, { filter, listed, places: listed && [...new Set(listed.map(([place]) => place))] });
    this.#send("filtered");
  }

  /** Decisions are saved one at a time, in order, while the reader moves on. */
  #save(path, content, shown) {
    const step = { ...shown, isUndo: path === "undo", isSaved: false };
    const seen = this.overview.revision;
    this.#setPending([...this.pending, step]);
    this.#saving = this.#saving.then(async () => {
      try {
        const reply = await post(`review/${path}`, { ...this.identity, seen }, content);
        Object.assign(step, { isSaved: true, undone: reply.what });
        this.#ranking = this.#ranking.then(() => this.#rank());
        return reply;
      } catch (error) {
        toast(`Not ${step.isUndo ? "undone" : "saved"}: ${error.message}`, true);
        this.#setPending(this.pending.filter((other) => other !== step));
        this.refresh().catch(() => {});
        return null;
      }
    });
    return this.#saving;
  }

  /** One ranking covers all that was saved while the last one ran. */
  async #rank() {
    const covered = this.pending.filter((step) => step.isSaved);
    if (!covered.length) return;
    const done = covered.at(-1).isUndo ? `Undone: ${covered.at(-1).undone}.` : "Saved.";
    try {
      const { moved } = await this.#fetch();
      toast(moved ? `${done} Re-ranking changed ${count(moved, "other cell")}; M leads to them.` : done);
    } catch (error) {
      toast(`${done} But re-ranking failed: ${error.message}`, true);
    }
    this.#setPending(this.pending.filter((step) => !covered.includes(step)));
  }

  async #fetch() {
    this.overview = await get("review", this.identity);
    this.#send("changed");
    return this.overview;
  }

  /** Another tab, a new run or a restart may have changed what this tab shows. */
  async #watch(signal) {
    while (true) {
      await new Promise((resolve) => setTimeout(resolve, WATCH));
      if (signal.aborted) return;
      if (document.hidden || this.pending.length) continue;
      const revision = await this.get("revision").catch(() => this.overview.revision);
      if (revision !== this.overview.revision && !this.pending.length) await this.refresh().catch(() => {});
    }
  }

  #setPending(steps) {
    this.pending = steps;
    this.#send("busy");
  }

  #send(event) {
    this.dispatchEvent(new Event(event));
  }
}
