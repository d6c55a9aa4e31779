// One open table: what is known of it, what is selected, and the decisions on their way to the server.

import { count, toast } from "./dom.js";
import { address, get, post } from "./server.js";

export const HEADER = -1; // the place of the row that holds the columns' names and types
export const LIKELY = 0.5; // a cell without a link is unresolved if "no match" is less likely than this

/** Sends the events "selected", "changed" (the annotation) and "busy". */
export class Session extends EventTarget {
  selected = null;
  moved = new Set(); // cells that the last decision gave another answer
  pending = []; // decisions that the annotation does not show yet
  #saving = Promise.resolve();
  #ranking = Promise.resolve();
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

  previousDoubt() {
    if (this.#visited.length < 2) return;
    this.#visited.pop();
    this.select(...this.#visited.at(-1));
  }

  /** Resolves to whether it was saved. `shown` is the {place, column, label} to show until the ranking is done. */
  decide(correction, shown) {
    return this.#save("decide", correction, shown);
  }

  undo() {
    return this.#save("undo", {});
  }

  /** Resolves once the server has every decision made so far. */
  saved() {
    return this.#saving;
  }

  /** Resolves once the table is ranked around them too. */
  ranked() {
    return this.#saving.then(() => this.#ranking);
  }

  /** Decisions are saved one at a time, in order, while the reader moves on. */
  #save(path, content, shown) {
    const step = { ...shown, isUndo: path === "undo", isSaved: false };
    this.#setPending([...this.pending, step]);
    this.#saving = this.#saving.then(async () => {
      try {
        await post(`review/${path}`, this.identity, content);
      } catch (error) {
        toast(`Not saved: ${error.message}`, true);
        this.#setPending(this.pending.filter((other) => other !== step));
        return false;
      }
      step.isSaved = true;
      this.#ranking = this.#ranking.then(() => this.#rank());
      return true;
    });
    return this.#saving;
  }

  /** One ranking covers all that was saved while the last one ran. */
  async #rank() {
    const covered = this.pending.filter((step) => step.isSaved);
    if (!covered.length) return;
    const done = covered.at(-1).isUndo ? "Undone." : "Saved.";
    try {
      this.overview = await get("review", this.identity);
      const { moved, movedCount } = this.overview;
      this.moved = new Set(moved.map(String));
      toast(movedCount ? `${done} Re-ranking changed ${count(movedCount, "other cell")}.` : done);
      this.#send("changed");
    } catch (error) {
      toast(`${done} But re-ranking failed: ${error.message}`, true);
    }
    this.#setPending(this.pending.filter((step) => !covered.includes(step)));
  }

  #setPending(steps) {
    this.pending = steps;
    this.#send("busy");
  }

  #send(event) {
    this.dispatchEvent(new Event(event));
  }
}
