// A candidate or a search result: what it is, and what speaks for and against it.

import { h, iri, key, percent } from "./dom.js";

const AGAINST = /^Against it: /;

/** Search results have no rank and no confidence. */
export function entityCard(entity, rank, isChosen, choose) {
  const { id, name, description, type = [], facts = [], confidence, evidence = [] } = entity;
  const scored = confidence !== undefined && confidence !== null;
  const against = evidence.filter((text) => AGAINST.test(text));
  const reasons = [
    evidence.filter((text) => !against.includes(text)).map((text) => h("li", {}, text)),
    against.map((text) =>
      h("li.against", {}, h("b", {}, "Against: "), text.replace(AGAINST, "")),
    ),
  ];
  return h(
    isChosen ? "article.card.chosen" : "article.card",
    {},
    h(
      "button.pick",
      { onclick: choose, title: "Link the cell to this" },
      rank !== undefined && key(rank + 1),
      h("strong", {}, name || id),
      h("span.muted", {}, type[0]?.name),
      scored && h("b", {}, percent(confidence)),
    ),
    scored && h("div.meter", { style: { "--confidence": confidence } }),
    description && h("p.description", { title: description }, description),
    facts.length > 0 && h("p.traits", {}, facts.map(([name, value]) => h("span", { title: value }, h("span.muted", {}, `${name}: `), value))),
    evidence.length > 0 && h("ul.evidence", {}, reasons),
    iri(id),
  );
}
