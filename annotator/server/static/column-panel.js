// The inspector for a column: its type, and the relations that lead to it.

import { columnName, fill, h, iri, percent } from "./dom.js";
import { finder } from "./finder.js";
import { HEADER } from "./session.js";

export class ColumnPanel {
  #session;
  #shown = null; // the selection that the panel shows
  #top = h("div");
  #type = h("div");
  #relations = h("div");
  #subject = h("select", { onchange: () => this.#properties.reset() });
  #classes = finder("Search classes", (text) =>
    this.#choices("classes", this.#shown.column, text, (type) => this.#setType(type)),
  );
  #properties = finder("Search properties", (text) => {
    const subject = Number(this.#subject.value);
    return this.#choices("properties", subject, text, (property) => this.#relate(subject, { property }));
  });
  #typeSection = h("section", { "aria-label": "Type" }, h("h3", {}, "Type"), this.#type, this.#classes.element);
  #setter = h("div", {}, h("label.from", {}, "Set the property from", this.#subject), this.#properties.element);
  #relationSection = h(
    "section",
    { "aria-label": "Relations" },
    h("h3", {}, "Relations to this column"),
    this.#relations,
    this.#setter,
  );
  element = h("div", {}, this.#top, this.#typeSection, this.#relationSection);

  constructor(session) {
    this.#session = session;
  }

  draw() {
    const { selected, overview } = this.#session;
    if (selected.place !== HEADER) return;
    const isNew = selected !== this.#shown;
    this.#shown = selected;
    const column = overview.columns[selected.column];
    const linked = column.kind === "entity";
    const toggle = () => this.#decide({ about: "linking", column: column.column, linked: !linked });
    fill(
      this.#top,
      h("p.eyebrow", {}, column.is_subject ? "Subject column" : "Column"),
      h("h2", {}, columnName(column)),
      h(
        "p.verdict",
        {},
        linked ? "Its cells are linked to entities." : `Its cells are read as values (${column.kind}).`,
      ),
      h("div.actions", {}, h("button", { onclick: toggle }, linked ? "Stop linking it" : "Link this column")),
      linked && h("p.remark", {}, "If you stop, its decisions are kept for when you link it again."),
    );
    this.#drawType(column, linked || overview.hasVocabulary, isNew);
    this.#drawRelations(column.column, isNew);
  }

  #drawType(column, settable, isNew) {
    const action = column.decided
      ? h("button", { onclick: () => this.#setType(null) }, "Withdraw")
      : h("button", { onclick: () => this.#setType(column.type) }, "Accept");
    fill(this.#type, column.type && answer(column, column.type, settable && action));
    this.#typeSection.hidden = !settable && !column.type;
    if (settable && (isNew || this.#classes.element.hidden)) this.#classes.reset();
    this.#classes.element.hidden = !settable;
  }

  #drawRelations(object, isNew) {
    const { columns, relations } = this.#session.overview;
    const incoming = relations.filter((relation) => relation.object === object);
    const subjects = columns.filter((other) => other.kind === "entity" && other.column !== object);
    fill(
      this.#relations,
      incoming.map((relation) => {
        const button = (name, decision) =>
          h("button", { onclick: () => this.#relate(relation.subject, decision) }, name);
        const actions = relation.decided
          ? button("Withdraw", { reopen: true })
          : [button("Accept", { property: relation.property }), button("No relation", { property: null })];
        return answer(relation, relation.property, actions, `from ${columnName(columns[relation.subject])}`);
      }),
    );
    const before = isNew || !this.#subject.value ? undefined : Number(this.#subject.value);
    const first =
      subjects.find(({ column }) => column === before) ??
      subjects.find(({ column }) => column === incoming[0]?.subject) ??
      subjects.find((other) => other.is_subject) ??
      subjects[0];
    fill(
      this.#subject,
      subjects.map((other) => h("option", { value: other.column, selected: other === first }, columnName(other))),
    );
    if (first && first.column !== before) this.#properties.reset();
    this.#setter.hidden = !first;
    this.#relationSection.hidden = !first && !incoming.length;
  }

  #setType(type) {
    this.#decide({ about: "type", column: this.#shown.column, type });
  }

  #relate(subject, decision) {
    this.#decide({ about: "property", subject, object: this.#shown.column, ...decision });
  }

  #decide(correction) {
    document.querySelector(".grid").focus();
    this.#session.decide(correction);
  }

  /** What the column's entities have most often, until something is typed. */
  async #choices(kind, column, text, choose) {
    return (await this.#session.get("choices", { kind, column, text })).map(({ id, name, share }) =>
      h(
        "button.choice",
        { title: id, onclick: () => choose(id) },
        h("span", {}, name),
        h("span.muted", {}, share > 0 && `${percent(share)} of the entities`),
      ),
    );
  }
}

function answer({ label, confidence, decided }, address, actions, remark) {
  return h(
    "article.card.chosen",
    {},
    h(
      "div.pick",
      {},
      h("strong", {}, label || address || "No relation"),
      h("span.muted", {}, remark),
      h("b", {}, decided ? "✓" : percent(confidence)),
    ),
    address && iri(address),
    actions && h("div.actions", {}, actions),
  );
}
