// Tables on their way to the server, and what became of each.

import { count, fill, h, number } from "./dom.js";
import { dropZone } from "./drop-zone.js";
import { progress, sending } from "./progress.js";
import { readingForm } from "./reading.js";
import { DUPLICATES, SERVED } from "./references.js";
import { get, link, Refusal, upload } from "./server.js";

/** Sends "changed" when the server has a new upload. */
export class Uploads extends EventTarget {
  #references;
  #waiting = new Map(); // file: its line
  #queue = Promise.resolve();
  #list = h("ul.listing.card.uploads");
  start = h("button.primary.large", { onclick: () => this.#sendAll() });
  hint = h("span.muted");
  element = h(
    "div",
    {},
    dropZone("Drop or choose tables", "Excel, CSV, ODS, Parquet or JSON Lines", (files) => this.take(files), true),
    this.#list,
  );

  constructor(references) {
    super();
    this.#references = references;
    references.addEventListener("chosen", () => this.#update());
    this.#update();
  }

  /** The served graph was chosen when the server started, so its tables need not wait for a click. */
  take(files) {
    for (const file of files) {
      const drop = () => (this.#waiting.delete(file), line.remove(), this.#update());
      const line = h("li", {}, h("strong", {}, file.name), h("button.quiet", { onclick: drop }, "Remove"));
      this.#waiting.set(file, this.#list.appendChild(line));
    }
    if (this.#references.chosen === SERVED) this.#sendAll();
    this.#update();
  }

  /** Lines of finished uploads go when the page is left, since the list of uploads has them. */
  tidy() {
    for (const line of this.#list.querySelectorAll("li.finished")) line.remove();
  }

  forget(id) {
    this.#list.querySelector(`li[data-id="${id}"]`)?.remove();
  }

  #update() {
    const { chosen, name, isReady } = this.#references;
    fill(this.start, chosen === DUPLICATES ? "Find duplicates" : name ? `Link to ${name}` : "Link");
    this.start.disabled = !isReady || !this.#waiting.size;
    const lacking = [!this.#waiting.size && "a table", chosen === null && "a reference"].filter(Boolean);
    fill(this.hint, lacking.length > 0 && `Add ${lacking.join(" and ")} first.`);
  }

  #sendAll() {
    const [{ chosen }, isAlone] = [this.#references, this.#waiting.size === 1];
    for (const [file, line] of this.#waiting) {
      fill(line, h("strong", {}, file.name), h("span.muted", {}, "Waiting"));
      this.#queue = this.#queue.then(() => this.#send(file, line, isAlone, { reference: chosen }));
    }
    this.#waiting.clear();
    this.#update();
  }

  /** One file alone is opened at once. */
  async #send(file, line, isAlone, choices) {
    const show = (...parts) => fill(line, h("strong", {}, file.name), parts);
    line.classList.remove("finished");
    try {
      const { id } = await upload("sources", file, choices, sending(file, "Reading it", show));
      line.dataset.id = id;
      this.dispatchEvent(new Event("changed"));
      show(progress(choices.reference === DUPLICATES ? "Looking for duplicates" : "Linking", id, "sheet"));
      const { tables, problems } = await get(`sources/${id}`);
      if (!tables.length) throw new Refusal(problems[0]);
      fill(
        line,
        h("a", { href: link({ source: id }) }, file.name),
        problems.length > 0 && h("span.failure", {}, count(problems.length, "problem")),
        outcome(tables),
      );
      if (isAlone && line.isConnected) location.hash = link({ source: id });
    } catch (error) {
      const again = (reading) => this.#send(file, line, isAlone, { ...choices, ...reading });
      show(
        h("span.failure", { role: "alert" }, error.message.replace(`${file.name}: `, "")),
        h("button.quiet", { onclick: () => readingForm(choices, true, error.message, again) }, "Read it otherwise"),
      );
    }
    line.classList.add("finished");
  }
}

function outcome(tables) {
  if (tables.every((table) => table.reason)) {
    return [h("span.chip.doubtful", {}, "nothing linked"), h("span.muted.reason", {}, tables[0].reason)];
  }
  const doubtful = tables.reduce((sum, table) => sum + table.doubtful, 0);
  return h(doubtful ? "span.chip.doubtful" : "span.chip.sure", {}, `${number(doubtful)} doubtful`);
}
