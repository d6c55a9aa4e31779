// The inspector for a column: its type, and the relations that lead to it.

import { columnName, fill, h, iri, percent } from "./dom.js";
import { finder } from "./finder.js";

export function columnPanel(session, position) {
  const column = session.overview.columns[position];
  const linked = column.kind === "entity";
  function toggle() {
    const lost = linked && (session.overview.counts.decided || column.decided);
    if (lost && !confirm("Any decisions about this column will be withdrawn. Go on?")) return;
    session.decide({ about: "linking", column: position, linked: !linked });
  }
  return [
    h("p.eyebrow", {}, column.is_subject ? "Subject column" : "Column"),
    h("h2", {}, columnName(column)),
    h(
      "p.verdict",
      {},
      linked ? "Its cells are linked to entities." : `Its cells are read as values (${column.kind}).`,
    ),
    h("div.actions", {}, h("button", { onclick: toggle }, linked ? "Stop linking it" : "Link this column")),
    linked && typeSection(session, column),
    relationSection(session, column),
  ];
}

function typeSection(session, column) {
  const decide = (type) => session.decide({ about: "type", column: column.column, type });
  return h(
    "section",
    { "aria-label": "Type" },
    h("h3", {}, "Type"),
    column.type &&
      answer(
        column,
        column.type,
        column.decided
          ? h("button", { onclick: () => decide(null) }, "Withdraw")
          : h("button", { onclick: () => decide(column.type) }, "Accept"),
      ),
    chooser(session, "classes", column.column, "Search classes", decide),
  );
}

function relationSection(session, { column: object }) {
  const { columns, relations } = session.overview;
  const incoming = relations.filter((relation) => relation.object === object);
  const subjects = columns.filter((other) => other.kind === "entity" && other.column !== object);
  if (!subjects.length && !incoming.length) return null;
  const decide = (subject, decision) => session.decide({ about: "property", subject, object, ...decision });

  const search = h("div");
  const offer = (subject) =>
    fill(
      search,
      chooser(session, "properties", subject, "Search properties", (property) =>
        decide(subject, { property }),
      ),
    );
  const first =
    subjects.find(({ column }) => column === incoming[0]?.subject) ??
    subjects.find((other) => other.is_subject) ??
    subjects[0];
  if (first) offer(first.column);

  return h(
    "section",
    { "aria-label": "Relations" },
    h("h3", {}, "Relations to this column"),
    incoming.map((relation) => {
      const button = (name, decision) =>
        h("button", { onclick: () => decide(relation.subject, decision) }, name);
      const actions = relation.decided
        ? button("Withdraw", { reopen: true })
        : [button("Accept", { property: relation.property }), button("No relation", { property: null })];
      return answer(relation, relation.property, actions, `from ${columnName(columns[relation.subject])}`);
    }),
    first &&
      h(
        "label.from",
        {},
        "Set the property from",
        h(
          "select",
          { onchange: (event) => offer(Number(event.target.value)) },
          subjects.map((other) =>
            h("option", { value: other.column, selected: other === first }, columnName(other)),
          ),
        ),
      ),
    search,
  );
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
    h("div.actions", {}, actions),
  );
}

/** Offers what the column's entities have most often, until something is typed. */
function chooser(session, kind, column, placeholder, choose) {
  return finder(placeholder, async (text) =>
    (await session.get("choices", { kind, column, text })).map(({ id, name, share }) =>
      h(
        "button.choice",
        { title: id, onclick: () => choose(id) },
        h("span", {}, name),
        h("span.muted", {}, share > 0 && `${percent(share)} of the entities`),
      ),
    ),
  );
}
