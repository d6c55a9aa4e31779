// The inspector for a cell: its candidates with their evidence, and the ways to decide.

import { columnName, fill, h, iri, key, number, percent } from "./dom.js";
import { finder } from "./finder.js";
import { HEADER, LIKELY } from "./session.js";

const PATIENCE = 400; // milliseconds to wait for the re-ranking before moving on without it

export class CellPanel {
  #session;
  #box;
  #cell = null; // null while the selected cell is not the one shown, so that nothing is decided unseen
  #shown = null; // the selection that the box shows
  #everywhere = false;
  #finder;

  constructor(session, box) {
    this.#session = session;
    this.#box = box;
  }

  async load() {
    const { selected } = this.#session;
    if (selected !== this.#shown) {
      this.#cell = null;
      this.#box.ariaBusy = String(selected.place !== HEADER);
    }
    if (selected.place === HEADER) return;
    const cell = await this.#session.get("cell", selected);
    if (selected !== this.#session.selected) return;
    if (selected !== this.#shown) {
      this.#everywhere = false;
      this.#finder = finder("Search the graph, or paste an IRI", (text) => this.#search(text));
      this.#box.scrollTop = 0;
    }
    [this.#cell, this.#shown] = [cell, selected];
    this.#box.ariaBusy = "false";
    const typing = this.#finder.contains(document.activeElement) && document.activeElement;
    fill(this.#box, this.#content(cell));
    if (typing) typing.focus();
  }

  accept(moveOn) {
    if (!this.#cell) return;
    if (isUnresolved(this.#cell)) this.pick(0, moveOn);
    else this.choose(this.#cell.entity && { id: this.#cell.entity, name: this.#cell.label }, moveOn);
  }

  pick(rank, moveOn) {
    const rival = this.#cell?.rivals[rank];
    if (rival) this.choose(rival, moveOn);
  }

  /** `entity` is {id, name}, or null for no match. */
  async choose(entity, moveOn = false) {
    if (this.#cell?.confidence === undefined) return;
    const session = this.#session;
    const { selected } = session;
    const wasDoubtful = this.#cell.confidence < session.overview.sure;
    const saved = await this.#decide({ entity: entity?.id ?? null }, entity ? entity.name : "no match");
    if (!saved || !moveOn || !wasDoubtful) return;
    await Promise.race([session.ranked(), new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
    if (selected === session.selected) session.nextDoubt();
  }

  reopen() {
    if (this.#cell?.decided) this.#decide({ reopen: true }, "withdrawing");
  }

  toggleEverywhere() {
    this.#box.querySelector("input[type=checkbox]")?.click();
  }

  #decide(decision, label) {
    const { row, column } = this.#cell;
    document.querySelector(".grid").focus();
    const correction = { about: "cell", row, column, everywhere: this.#everywhere, ...decision };
    return this.#session.decide(correction, { ...this.#shown, label });
  }

  #content(cell) {
    const session = this.#session;
    const heading = [
      h("p.eyebrow", {}, `Row ${number(cell.row)} · ${columnName(session.overview.columns[cell.column])}`),
      h("h2", {}, cell.text || h("i.muted", {}, "blank")),
    ];
    if (cell.confidence === undefined) {
      return [
        heading,
        h("p.muted", {}, "This cell is not linked. Its value still counts as evidence for its row."),
        h("button", { onclick: () => session.select(HEADER, cell.column) }, "Go to the column", key("C")),
      ];
    }
    const onchange = (event) => (this.#everywhere = event.target.checked);
    return [
      heading,
      h("p.verdict", {}, verdict(cell)),
      h(
        "div.actions",
        {},
        cell.decided
          ? h("button", { onclick: () => this.reopen() }, "Withdraw", key("R"))
          : h(
              "button.primary",
              { onclick: () => this.accept() },
              isUnresolved(cell) ? "Link the first" : "Accept",
              key("Enter"),
            ),
        h("button", { onclick: () => this.choose(null) }, "No match", key("X")),
      ),
      cell.repeats > 1 &&
        h(
          "label.everywhere",
          {},
          h("input", { type: "checkbox", checked: this.#everywhere, onchange }),
          `For all ${number(cell.repeats)} cells with this text`,
          key("A"),
        ),
      this.#finder,
      h("h3", {}, cell.rivals.length ? "Candidates" : "No candidates"),
      h(
        "div.candidates",
        {},
        cell.rivals.map((rival, rank) => this.#card(rival, rank)),
      ),
    ];
  }

  async #search(text) {
    return text ? (await this.#session.get("entities", { text })).map((entity) => this.#card(entity)) : [];
  }

  #card({ id, name, description, type = [], facts = [], confidence, evidence = [] }, rank) {
    const scored = confidence !== undefined;
    const sentence = (text) => h(text.startsWith("Against it") ? "li.against" : "li", {}, text);
    return h(
      id === this.#cell.entity ? "article.card.chosen" : "article.card",
      {},
      h(
        "button.pick",
        { onclick: () => this.choose({ id, name }), title: "Link the cell to this" },
        scored && key(rank + 1),
        h("strong", {}, name || id),
        h("span.muted", {}, type[0]?.name),
        scored && h("b", {}, percent(confidence)),
      ),
      scored && h("div.meter", { style: { "--confidence": confidence } }),
      description && h("p.description", { title: description }, description),
      facts.length > 0 && h("p.description.muted", {}, facts.map((fact) => fact.join(": ")).join(" · ")),
      evidence.length > 0 && h("ul.evidence", {}, evidence.map(sentence)),
      iri(id),
    );
  }
}

const isUnresolved = ({ entity, confidence }) => !entity && confidence < LIKELY;

function verdict(cell) {
  const { entity, label, confidence, decided } = cell;
  if (isUnresolved(cell)) return "No candidate stands out enough to be linked.";
  const name = entity && h("strong", {}, label || entity);
  if (decided) return entity ? ["You linked it to ", name, "."] : "You decided that nothing matches.";
  return [entity ? ["Linked to ", name] : "Nothing matches", `, ${percent(confidence)} sure.`];
}
