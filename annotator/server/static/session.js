// One open table: what is known of it, what is selected, and the decisions on their way to the server.

import { count, toast } from "./dom.js";
import { address, get, post } from "./server.js";

export const HEADER = -1; // the place of the row that holds the columns' names and types
export const LIKELY = 0.5; // a cell without a link is unresolved if "no match" is less likely than this

/** Sends the events "selected", "changed" (the annotation) and "busy". */
export class Session extends EventTarget {
  selected = null;
  moved = new Set(); // cells that the last decision gave another answer
  pending = 0;
  #queue = Promise.resolve();
  #visited = []; // doubtful cells, in the order in which they were shown

  static async open(source, table) {
    const session = new Session();
    session.identity = { source, table };
    session.overview = await get("review", session.identity);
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

  select(place, column) {
    const within = (value, least, end) => Math.max(least, Math.min(value, end - 1));
    const { height, columns } = this.overview;
    this.selected = { place: within(place, HEADER, height), column: within(column, 0, columns.length) };
    this.#send("selected");
  }

  nextDoubt() {
    const { doubts } = this.overview;
    const seen = new Set(this.#visited.map(String));
    let next = doubts.find((cell) => !seen.has(String(cell)));
    if (!next && !this.pending) {
      [next] = doubts;
      this.#visited = [];
      if (next) toast("Back to the cells that you skipped.");
    }
    if (!next) return this.pending || toast("No doubtful cells are left.");
    this.#visited.push(next);
    this.select(...next);
  }

  previousDoubt() {
    if (this.#visited.length < 2) return;
    this.#visited.pop();
    this.select(...this.#visited.at(-1));
  }

  decide(correction) {
    return this.#change("decide", correction, "Saved.");
  }

  undo() {
    return this.#change("undo", {}, "Undone.");
  }

  /** Resolves once the server has every decision made so far. */
  settled() {
    return this.#queue;
  }

  /** Changes go one at a time, in order, while the reader moves on. Resolves to whether it worked. */
  #change(path, content, done) {
    this.pending++;
    this.#send("busy");
    this.#queue = this.#queue.then(async () => {
      try {
        this.overview = await post(`review/${path}`, this.identity, content);
        const { moved, movedCount } = this.overview;
        this.moved = new Set(moved.map(String));
        toast(movedCount ? `${done} Re-ranking changed ${count(movedCount, "other cell")}.` : done);
        this.#send("changed");
        return true;
      } catch (error) {
        toast(`Not saved: ${error.message}`, true);
        return false;
      } finally {
        this.pending--;
        this.#send("busy");
      }
    });
    return this.#queue;
  }

  #send(event) {
    this.dispatchEvent(new Event(event));
  }
}
