// The inspector for a cell: its candidates with their evidence, and the ways to decide.

import { columnName, count, fill, h, key, number, percent, rowName } from "./dom.js";
import { entityCard } from "./entity-card.js";
import { finder, isSearching } from "./finder.js";
import { HEADER, LIKELY } from "./session.js";

const PATIENCE = 400; // milliseconds to wait for the re-ranking before moving on without it
const HABIT = 600; // milliseconds in which an Enter only confirms the choice before it

export class CellPanel {
  #session;
  #cell = null; // null while the selected cell is not the one shown, so that nothing is decided unseen
  #saved = null; // the cell as the server last gave it
  #shown = null; // the selection that the panel shows
  #loads = 0;
  #chosenAt = -Infinity;
  #everywhere = false;
  #top = h("div");
  #candidates = h("div");
  #finder = finder("Search the reference by name or id", (text) => this.#search(text));
  element = h("div", {}, this.#top, this.#finder.element, this.#candidates);

  constructor(session) {
    this.#session = session;
  }

  async load() {
    const session = this.#session;
    const { selected } = session;
    const load = ++this.#loads;
    const isNew = selected !== this.#shown;
    if (isNew && this.element.ariaBusy !== "true") this.#finder.reset();
    if (isNew) this.#cell = null;
    this.element.ariaBusy = String(isNew && selected.place !== HEADER);
    if (selected.place === HEADER) return;
    await session.saved();
    const cell = await session.get("cell", { ...selected, only_doubtful: session.filter === "texts" });
    if (load !== this.#loads) return;
    const suggested = session.filter === "texts" && !cell.decided;
    if (isNew) this.#everywhere = suggested;
    if (isNew || cell.decided) this.#everywhere = cell.decided ? cell.byRule : suggested;
    [this.#cell, this.#saved, this.#shown] = [cell, cell, selected];
    this.element.ariaBusy = "false";
    this.#draw();
  }

  accept(moveOn) {
    const cell = this.#cell;
    if (!cell || performance.now() - this.#chosenAt < HABIT) return;
    if (cell.decided) this.#session.next();
    else if (isUnresolved(cell)) cell.rivals[0] && this.#settle(cell.rivals[0], moveOn);
    else if (!cell.listed) this.#settle(cell.entity && { id: cell.entity, name: cell.label }, moveOn);
  }

  pick(rank) {
    const rival = this.#cell?.rivals?.[rank];
    if (rival) this.choose(rival, true);
  }

  /** `entity` is {id, name}, or null for no match. */
  choose(entity, moveOn = false) {
    if (moveOn) this.#chosenAt = performance.now();
    this.#settle(entity, moveOn);
  }

  reopen() {
    if (this.#cell?.decided) this.#decide({ reopen: true }, "withdrawing");
  }

  toggleEverywhere() {
    if (this.#cell) this.#top.querySelector("input[type=checkbox]")?.click();
  }

  async #settle(entity, moveOn, more = {}) {
    const [cell, session] = [this.#cell, this.#session];
    if (cell?.confidence === undefined) return;
    const { selected, listed, overview } = session;
    const answer = { entity: entity?.id ?? null, label: entity?.name, confidence: 1, decided: true };
    this.#cell = { ...cell, ...answer, listed: null, was: null };
    this.#loads++; // a reply that is on its way has the old answer
    const decision = { entity: answer.entity, everywhere: this.#everywhere, only_doubtful: session.filter === "texts", ...more };
    const saving = this.#decide(decision, entity ? entity.name : "no match");
    this.#draw();
    if (!(await saving)) return this.#takeBack(selected);
    if (!moveOn || !(listed || cell.confidence < overview.sure)) return;
    await Promise.race([session.ranked(), new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
    if (selected === session.selected && !isSearching()) session.next();
  }

  /** The server may be gone, so what it last said must do. */
  #takeBack(selected) {
    if (selected !== this.#shown || !this.#cell) return;
    this.#cell = this.#saved;
    if (this.#cell.decided) this.#everywhere = this.#cell.byRule;
    this.#draw();
  }

  #decide(decision, label) {
    const { row, column } = this.#cell;
    document.querySelector(".grid").focus();
    return this.#session.decide({ about: "cell", row, column, ...decision }, { ...this.#shown, label });
  }

  /** The box counts whether it is ticked before the choice or after it. */
  #setEverywhere(everywhere) {
    this.#everywhere = everywhere;
    const { decided, entity, label } = this.#cell;
    if (decided) this.#settle(entity && { id: entity, name: label }, false, { only_here: !everywhere });
  }

  #draw() {
    const [cell, session] = [this.#cell, this.#session];
    const hasAnswer = cell.confidence !== undefined;
    fill(
      this.#top,
      h("p.eyebrow", {}, `Row ${number(rowName(cell.row))} · ${columnName(session.overview.columns[cell.column])}`),
      h("h2", {}, cell.text || h("i.muted", {}, "blank")),
      hasAnswer
        ? [h("p.verdict", {}, verdict(cell)), remarks(cell), this.#actions(cell), this.#scope(cell)]
        : [
            h("p.muted", {}, "This cell is not linked. Its value still counts as evidence for its row."),
            h(
              "div.actions",
              {},
              h("button", { onclick: () => session.select(HEADER, cell.column) }, "Go to the column", key("C")),
            ),
          ],
    );
    this.#finder.element.hidden = !hasAnswer;
    fill(
      this.#candidates,
      hasAnswer && [
        h("h3", {}, cell.rivals.length ? "Candidates" : "No candidates"),
        h(
          "div.candidates",
          {},
          cell.rivals.map((rival, rank) => this.#card(rival, rank)),
        ),
      ],
    );
  }

  #actions(cell) {
    const acceptance = isUnresolved(cell) ? "Link the first" : "Accept";
    return h(
      "div.actions",
      {},
      cell.decided
        ? h("button", { onclick: () => this.reopen() }, "Withdraw", key("R"))
        : !cell.listed && h("button.primary", { onclick: () => this.accept() }, acceptance, key("Enter")),
      h("button", { onclick: () => this.choose(null) }, "No match", key("X")),
    );
  }

  #scope({ text, repeats, apart }) {
    const onchange = (event) => this.#setEverywhere(event.target.checked);
    const all = repeats > 1 ? `all ${number(repeats)} cells with this text, and` : "this text";
    const cells = apart ? `the ${number(repeats)} cells like this one` : `${all} in later files`;
    const box = h("input", { type: "checkbox", checked: this.#everywhere, onchange });
    const others = `${count(apart, "other cell")} with this text ${apart > 1 ? "are" : "is"} left alone`;
    return (
      text.trim() && [
        (repeats > 1 || !apart) && h("label.everywhere", {}, box, `For ${cells}`, key("A")),
        apart > 0 && h("p.remark", {}, `${others}: the rest of the row says otherwise, or the answer is sure.`),
      ]
    );
  }

  async #search(text) {
    return text ? (await this.#session.get("entities", { text })).map((entity) => this.#card(entity)) : [];
  }

  #card(entity, rank) {
    return entityCard(entity, rank, entity.id === this.#cell?.entity, () => this.choose(entity));
  }
}

const isUnresolved = ({ entity, confidence, listed, broader }) => !(entity || listed || broader) && confidence < LIKELY;
const names = (items) => items.map(({ label }, at) => [at > 0 && ", ", h("strong", {}, label ?? "no match")]);

function verdict(cell) {
  const { entity, label, confidence, decided, listed } = cell;
  const name = entity && h("strong", {}, label || entity);
  if (decided) return entity ? ["You linked it to ", name, "."] : "You decided that nothing matches.";
  if (listed) return ["It lists several: ", names(listed), "."];
  if (isUnresolved(cell)) return "No candidate stands out enough to be linked.";
  return [entity ? ["Linked to ", name] : "Nothing matches", `, ${percent(confidence)} sure.`];
}

function remarks({ was, broader, entity, judged }) {
  return [
    was && h("p.remark", {}, `Changed by your other decisions; it was “${was}”.`),
    broader && !entity && h("p.remark", {}, "The reference has only a broader term: ", names(broader), "."),
    judged && h("p.remark", {}, judged),
  ];
}
