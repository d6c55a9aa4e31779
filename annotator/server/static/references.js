// What to link to: the choice among the references, adding one, and how the chosen one is read.

import { count, fill, h, when } from "./dom.js";
import { dropZone } from "./drop-zone.js";
import { progress, sending } from "./progress.js";
import { readingForm } from "./reading.js";
import { get, post, remove, upload } from "./server.js";

export const SERVED = ""; // the id of the graph that the server was started with
export const DUPLICATES = "duplicates"; // in place of a reference's id
const ROLES = { "": "a fact", id: "its id", name: "its name", aliases: "other names" };

/** Sends "chosen" when the choice changes, or becomes ready. */
export class References extends EventTarget {
  chosen = null;
  isReady = false;
  #choices = [];
  #list = h("div.choices", { role: "radiogroup", "aria-label": "Link to" });
  #status = h("div");
  #details = h("div.details");
  #zone = dropZone("Drop or choose a reference", "Your list in Excel or CSV, or an ontology", ([file]) => this.#add(file));
  element = h("div.references", {}, this.#zone, this.#status, this.#list);
  details = this.#details;

  get name() {
    return this.#choices.find(({ id }) => id === this.chosen)?.name;
  }

  /** Keeps the choice if it can. At first, it is the served graph, or else what was used last. */
  show({ served, references, sources }) {
    this.#choices = [...(served ? [{ id: SERVED, name: served }] : []), ...references];
    const wanted = [this.chosen, SERVED, ...sources.map((source) => source.reference), references[0]?.id];
    const known = (id) => this.#choices.some((choice) => choice.id === id) || (id === DUPLICATES && id === this.chosen);
    const chosen = wanted.find(known) ?? null;
    const isNew = chosen !== this.chosen;
    this.chosen = chosen;
    const duplicates = { id: DUPLICATES, name: "No reference: find the table's own duplicates" };
    fill(this.#list, [...this.#choices, duplicates].map((choice) => this.#choice(choice)));
    if (isNew) this.#choose(chosen);
  }

  #choice({ id, name, written }) {
    const discard = async () => {
      if (!confirm(`Delete the reference ${name}?`)) return;
      await remove(`references/${id}`);
      this.show(await get("sources"));
    };
    const radio = { type: "radio", name: "reference", checked: id === this.chosen, onchange: () => this.#choose(id) };
    return h(
      "div.option",
      {},
      h("label", {}, h("input", radio), h(id === DUPLICATES ? "span" : "strong", {}, name)),
      written && [
        h("span.muted", {}, when(written)),
        h("button.quiet", { onclick: discard, "aria-label": `Delete the reference ${name}` }, "Delete"),
      ],
    );
  }

  async #add(file, reading = {}) {
    if (!file) return;
    const show = (content) => fill(this.#status, h("p.line-of-work", {}, h("strong", {}, file.name), content));
    try {
      const { id } = await upload("references", file, reading, sending(file, "Reading it", show));
      const listed = await get("sources");
      fill(this.#status);
      this.chosen = id;
      this.show(listed);
      this.#choose(id);
    } catch (error) {
      const retry = () => readingForm(reading, true, error.message, (other) => this.#add(file, other));
      show([
        h("span.failure", { role: "alert" }, error.message.replace(`${file.name}: `, "")),
        h("button.quiet", { onclick: retry }, "Read it otherwise"),
      ]);
    }
  }

  async #choose(id, failure) {
    this.chosen = id;
    const hasDetails = id !== null && id !== DUPLICATES;
    this.#setReady(id === DUPLICATES || id === SERVED);
    if (!hasDetails) return fill(this.#details);
    if (!this.#details.querySelector(`[data-id="${id}"]`)) fill(this.#details, progress("Opening the reference"));
    try {
      const about = await get("references/description", { id });
      if (id !== this.chosen) return;
      fill(this.#details, this.#described(id, about, failure));
      this.#setReady(true);
    } catch (error) {
      if (id === this.chosen) fill(this.#details, h("p.failure", { role: "alert" }, error.message));
    }
  }

  #setReady(isReady) {
    this.isReady = isReady;
    this.dispatchEvent(new Event("chosen"));
  }

  #described(id, { name, entities, notes, columns, reading }, failure) {
    const isOwn = id !== SERVED && columns.length > 0;
    const reread = () =>
      readingForm(reading, !/\.(xls.?|ods)$/i.test(name), `Of the reference ${name}.`, async (choices) => {
        await post(`references/${id}/reading`, {}, choices);
        this.#choose(id);
      });
    const size = entities === null ? "is remote: the names in your table are sent to it." : `has ${count(entities, "entry", "entries")}.`;
    return h(
      "section.card",
      { "data-id": id, "aria-label": "How the reference is read" },
      h(
        "p",
        {},
        h("span", {}, h("strong", {}, name), ` ${size}`, isOwn && " Check what each column holds."),
        isOwn && h("button.quiet.reading", { onclick: reread }, "Wrong header or letters?"),
      ),
      columns.length > 0 && h("div.roles", {}, columns.map((column) => this.#column(id, column, columns, isOwn))),
      notes.map((note) => h("p.muted", {}, `${note[0].toUpperCase()}${note.slice(1)}.`)),
      failure && h("p.failure", { role: "alert" }, failure),
    );
  }

  #column(id, column, columns, isOwn) {
    const change = async ({ target }) => {
      const roles = columns.map((each) => (each === column ? target.value : each.role === "id" && target.value === "id" ? "" : each.role));
      const having = (role) => columns.filter((_, at) => roles[at] === role).map(({ header }) => header);
      if (!having("name").length) return this.#choose(id, "A list needs a name. Choose the new column of names first.");
      this.#setReady(false);
      target.closest(".roles").inert = true;
      const wanted = { id: having("id")[0] ?? null, name: having("name"), aliases: having("aliases") };
      this.#choose(id, await post(`references/${id}/columns`, {}, wanted).then(() => "", ({ message }) => message));
    };
    const options = Object.entries(ROLES).map(([value, text]) => h("option", { value, selected: value === column.role }, text));
    return h(
      column.role ? "div.role.decided" : "div.role",
      {},
      h("strong", {}, column.header),
      h("select", { "aria-label": `What ${column.header} holds`, onchange: change, disabled: !isOwn }, options),
      column.examples.map((text) => h("span.muted", { title: text }, text)),
    );
  }
}
