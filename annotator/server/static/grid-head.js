// Above the rows: each column's name and type, and the relations as arrows between columns.

import { columnName, h, percent } from "./dom.js";
import { HEADER } from "./session.js";

export const GUTTER = 60; // pixels
const LANE = 26;
const MOST_LANES = 6;
const BEND = 8;
const INSET = 36;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export function gridHead(session, widths) {
  const { columns } = session.overview;
  return [
    relations(session, widths),
    h(
      "div.line",
      { role: "row" },
      h("div.gutter"),
      columns.map((column) => columnHead(session, column)),
    ),
  ];
}

function shade(session, { decided, confidence }) {
  return decided ? "decided" : confidence < session.overview.sure ? "doubtful" : "sure";
}

function columnHead(session, column) {
  const type = column.type
    ? h(
        `span.chip.${shade(session, column)}`,
        { title: column.type },
        h("span", {}, column.label || column.type),
        h("b", {}, column.decided ? "✓" : percent(column.confidence)),
      )
    : h("span.chip", {}, column.kind === "entity" ? "no type" : column.kind);
  const attributes = { role: "columnheader", id: `cell-${HEADER}-${column.column}` };
  return h(
    "div.cell",
    { ...attributes, onclick: () => session.select(HEADER, column.column) },
    h("strong.text", {}, columnName(column)),
    type,
  );
}

function relations(session, widths) {
  let edge = GUTTER;
  const middles = widths.map((width) => (edge += width) - width / 2);
  const arrows = inLanes(
    session.overview.relations.filter((relation) => relation.property).map((each) => laidOut(each, middles, edge)),
  );
  const height = arrows.length && LANE * (1 + Math.max(...arrows.map(({ lane }) => lane))) + 18;
  const paths = [];
  const labels = arrows.map(({ relation, lane, labelLeft }) => {
    const { subject, object } = relation;
    const way = Math.sign(object - subject);
    // Higher arrows start further out, so that those from one column do not cross.
    const from = middles[subject] + way * (26 - 7 * lane);
    const to = middles[object] - way * (26 - 7 * lane);
    const y = height - 24 - LANE * lane;
    const d =
      `M${from} ${height}V${y + BEND}q0 ${-BEND} ${way * BEND} ${-BEND}H${to - way * BEND}` +
      `q${way * BEND} 0 ${way * BEND} ${BEND}V${height - 2}m-4 -5l4 5l4 -5`;
    paths.push(h("path", { d }));
    const style = { left: `${labelLeft}px`, top: `${y}px` };
    const title = `${relation.property} (${percent(relation.confidence)})`;
    return h(
      `button.chip.${shade(session, relation)}`,
      { style, title, tabindex: -1, onclick: () => session.select(HEADER, object) },
      h("span", {}, nameOf(relation)),
      relation.decided && h("b", {}, "✓"),
    );
  });
  return h(
    "div.relations",
    { style: { height: `${height}px` } },
    h("svg", { width: edge, height }, paths),
    labels,
  );
}

const nameOf = ({ label, property }) => label || property;

/** A label sits next to its arrowhead, which stays in sight when the subject is scrolled away. */
function laidOut(relation, middles, edge) {
  const [from, to] = [middles[relation.subject], middles[relation.object]];
  ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
  const width = ruler.measureText(nameOf(relation)).width + (relation.decided ? 38 : 20);
  const fits = width <= Math.abs(to - from) - 2 * INSET;
  const wanted = fits ? (to > from ? to - INSET - width : to + INSET) : (from + to - width) / 2;
  const labelLeft = Math.max(2, Math.min(wanted, edge - width));
  return { relation, labelLeft, left: Math.min(from, to, labelLeft), right: Math.max(from, to, labelLeft + width) };
}

/** Short arrows take the low lanes. Those that find no lane are still listed in the column's inspector. */
function inLanes(arrows) {
  const length = ({ relation }) => Math.abs(relation.subject - relation.object);
  const placed = [];
  for (const arrow of arrows.toSorted((a, b) => length(a) - length(b))) {
    const below = placed.filter((other) => other.left < arrow.right && arrow.left < other.right);
    const lane = 1 + Math.max(-1, ...below.map((other) => other.lane));
    if (lane < MOST_LANES) placed.push({ ...arrow, lane });
  }
  return placed;
}
