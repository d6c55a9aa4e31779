// Finding a text or a row in the table. Enter goes to the next hit, and with Shift to the one before.

import { fill, h, number } from "./dom.js";

export function findBox(session) {
  const tally = h("span.muted", { role: "status" });
  let found = {};
  async function onkeydown({ key, shiftKey }) {
    const text = box.value.trim();
    if (key !== "Enter" || !text) return;
    if (found.text !== text) found = { text, at: shiftKey ? 0 : -1, ...(await session.get("find", { text })) };
    const { cells, count } = found;
    if (!cells.length) return fill(tally, "not found");
    found.at = (found.at + (shiftKey ? cells.length - 1 : 1)) % cells.length;
    fill(tally, `${number(found.at + 1)} of ${number(count)}`);
    session.select(...cells[found.at]);
    box.focus();
  }
  const label = "Find a text or row";
  const box = h("input", { type: "search", placeholder: label, "aria-label": label, onkeydown, oninput: () => fill(tally) });
  return h("span.find", {}, tally, box);
}
