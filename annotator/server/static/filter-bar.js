// Above the table: which rows to show, finding a cell, and settling many links at once.

import { count, fill, form, h, number } from "./dom.js";
import { findBox } from "./find.js";
import { chooseThreshold } from "./threshold.js";

export const FILTERS = {
  "": ["All rows"],
  texts: ["Doubtful texts", "Each doubtful text once, the commonest first"],
  doubtful: ["Doubtful", "Rows with a doubtful cell"],
  unlinked: ["Unlinked", "Rows with a cell that has no link"],
  changed: ["Changed", "Rows with a cell that your other decisions have changed"],
};

export function filterBar(session) {
  const buttons = Object.entries(FILTERS).map(([filter, [, title]]) =>
    h("button", { title, value: filter, onclick: () => session.show(filter) }),
  );
  function update() {
    for (const button of buttons) {
      const cells = session.overview.counts[button.value];
      fill(button, FILTERS[button.value][0], cells !== undefined && h("b", {}, number(cells)));
      button.ariaPressed = String(button.value === session.filter);
    }
  }
  session.on("changed", update);
  session.on("filtered", update);
  update();
  return h(
    "div.filters",
    {},
    h("div", { role: "group", "aria-label": "Show" }, buttons),
    findBox(session),
    h("button", { onclick: () => chooseThreshold(session) }, "Threshold…"),
    h("button", { onclick: () => acceptAll(session) }, "Accept all…"),
  );
}

function acceptAll(session) {
  const outcome = h("p.muted");
  const least = h("input", { type: "number", min: 0, max: 100, value: 95, required: true, oninput: preview });
  async function preview() {
    const { value } = least;
    if (!least.validity.valid) return;
    const links = await session.get("acceptable", { confidence: value / 100 });
    if (value === least.value) fill(outcome, `${count(links, "link")} will become your decisions.`);
  }
  preview();
  const { accepted } = session.overview;
  function withdraw({ target }) {
    target.closest("dialog").close();
    session.decide({ about: "unaccepting" });
  }
  const earlier = accepted > 0 && h("button", { type: "button", onclick: withdraw }, `Withdraw the ${count(accepted, "link")} accepted before`);
  form("Accept all sure links", [h("label", {}, "Least confidence, in %", least), outcome, earlier], "Accept", () =>
    session.decide({ about: "accepting", confidence: least.value / 100 }),
  );
}
