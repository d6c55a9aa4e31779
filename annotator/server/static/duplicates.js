// The view of a table's own duplicates: a card for each cluster, to confirm or to split.

import { columnName, count, fill, h, number, percent, rowName } from "./dom.js";
import { changeReading, describeReading } from "./reading.js";
import { address, get, link, post, saveFile } from "./server.js";

const FILTERS = { doubtful: "Doubtful", all: "All clusters", decided: "Decided" };
const NONE = { doubtful: "No cluster is doubtful.", all: "No two rows seem to be the same thing.", decided: "You have decided none yet." };
const SURE = 0.8;

export async function duplicatesView(source, table, wanted) {
  const identity = { source, table };
  let filter = wanted in FILTERS ? wanted : "doubtful";
  let found = await get("duplicates", { ...identity, filter });
  if (!wanted && !found.cards.length) found = await get("duplicates", { ...identity, filter: (filter = "all") });
  const shown = new Map(); // card: its element. It stays in the list while it is decided.
  const [summary, filters, list] = [h("p.muted"), h("div", { role: "group", "aria-label": "Show" }), h("div.clusters")];
  const more = h("button", { onclick: () => load(filter, true) }, "Show more");

  async function load(chosen, goesOn = false) {
    // Decided cards have left the doubtful ones, and gone to the end of all.
    const start = goesOn ? [...shown.values()].filter((card) => chosen === "decided" || !card.dataset.moved).length : 0;
    const page = await get("duplicates", { ...identity, filter: chosen, start });
    history.replaceState(null, "", link({ ...identity, duplicates: (filter = chosen) }));
    if (!goesOn) shown.clear();
    draw(page);
  }

  function draw({ cards, counts }) {
    const fresh = cards.filter((card) => !shown.has(card.card));
    for (const card of fresh) shown.set(card.card, clusterCard(card, found.header, decide));
    fill(list, [...shown.values()], !shown.size && h("p.muted", {}, NONE[filter]));
    more.hidden = !fresh.length || shown.size >= counts[filter] + (filter === "doubtful" ? list.querySelectorAll("[data-moved]").length : 0);
    tally(counts);
  }

  function tally(counts) {
    const repeats = counts.rows - counts.distinct;
    fill(summary, `${count(counts.rows, "row")}, of which ${number(repeats)} ${repeats === 1 ? "repeats" : "repeat"} another. Downloads give the rows of one thing the same number in “cluster”.`);
    const button = ([value, name]) => h("button", { "aria-pressed": String(value === filter), onclick: () => load(value) }, name, h("b", {}, number(counts[value])));
    fill(filters, Object.entries(FILTERS).map(button));
  }

  async function decide(verdict) {
    const { card, counts } = await post("duplicates/decide", identity, verdict);
    const element = clusterCard(card, found.header, decide);
    if (card.decided) element.dataset.moved = "true";
    shown.get(card.card).replaceWith(element);
    shown.set(card.card, element);
    tally(counts);
  }

  draw(found);
  const reading = h("button.quiet.reading", { onclick: () => changeReading({ identity, overview: found }) }, describeReading(found.reading));
  const save = (form, name) => h(form === "xlsx" ? "button.primary" : "button", { onclick: () => saveFile(address("duplicates/download", { ...identity, form })) }, `Download ${name}`);
  return {
    title: table,
    crumbs: found.hasSiblings && h("a", { href: link({ source }) }, found.source),
    tools: [save("xlsx", "Excel"), save("csv", "CSV")],
    content: h(
      "div.page.wide",
      {},
      h("h1", {}, `Duplicates in ${table}`),
      summary,
      found.reading.notes.length > 0 && h("p.notice", {}, `Reading: ${found.reading.notes.join(". ")}.`),
      h("div.filters", {}, filters, reading),
      list,
      more,
    ),
  };
}

const plain = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const differ = (text, other) => Boolean(text && other) && plain(text) !== plain(other);

/** A cell that differs from the one above stands out, unless its column always does, as one of ids would. */
function clusterCard({ card, size, groups, confidence, decided, rows }, header, decide) {
  const act = (action) => decide({ card, action, rows: ticked() });
  const ticked = () => [...element.querySelectorAll(":checked")].map((box) => Number(box.value));
  const split = h("button", { disabled: true, onclick: () => act("split") }, "Split off the ticked rows");
  const isNew = (at, column) => at > 0 && differ(rows[at].texts[column], rows[at - 1].texts[column]);
  const isSerial = header.map((_, column) => rows.length > 3 && rows.every((_, at) => !at || isNew(at, column)));
  const standsOut = (at, column) => isNew(at, column) && !isSerial[column];
  const lines = rows.map(({ row, cluster, texts }, at) =>
    h(
      at && cluster !== rows[at - 1].cluster ? "tr.apart" : "tr",
      {},
      h("th", {}, h("label", {}, h("input", { type: "checkbox", value: row, "aria-label": `Row ${rowName(row)}` }), rowName(row))),
      texts.map((text, column) => h(standsOut(at, column) ? "td.differs" : "td", { title: text }, text)),
    ),
  );
  const verdict = !decided ? `${percent(confidence)} sure` : groups > 1 ? `split into ${number(groups)}` : "confirmed";
  const element = h(
    "article.card.cluster",
    { onchange: () => (split.disabled = !ticked().length) },
    h(
      "div.actions",
      {},
      h("strong", {}, count(size, "row")),
      h(`span.chip.${decided ? "decided" : confidence < SURE ? "doubtful" : "sure"}`, {}, verdict),
      size > 2 && split,
      decided
        ? h("button", { onclick: () => act("reopen") }, "Withdraw")
        : [h("button", { onclick: () => act("separate") }, size > 2 ? "All different" : "Different"), h("button.primary", { onclick: () => act("confirm") }, "The same")],
    ),
    h("div.records", {}, h("table", {}, h("tr", {}, h("th", {}, "Row"), header.map((title, column) => h("th", {}, columnName({ header: title, column })))), lines)),
    size > rows.length && h("p.muted", {}, `And ${count(size - rows.length, "more row")}.`),
  );
  return element;
}
