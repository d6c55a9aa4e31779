// The buttons above the table, and the line of counts below it.

import { byId, count, fill, form, h, key, number, percent } from "./dom.js";
import { changeReading, describeReading } from "./reading.js";
import { saveFile } from "./server.js";

const FORMS = {
  xlsx: ["Excel", "the workbook, with the links of all its sheets"],
  csv: ["CSV", "the table, with its links as new columns"],
  jsonl: ["JSON Lines", "with rivals and evidence"],
  rdf: ["RDF", "Turtle"],
  crosswalk: ["Crosswalk", "each distinct text with its entity"],
  sssom: ["SSSOM", "the same as a mapping set"],
  cea: ["cea.csv", "SemTab: cells"],
  cta: ["cta.csv", "SemTab: column types"],
  cpa: ["cpa.csv", "SemTab: relations"],
  decisions: ["Decisions", "your corrections, to keep or to pass on"],
};

export function toolbar(session) {
  const next = h("button.primary", { onclick: () => session.next() });
  const undo = h("button", { onclick: () => session.undo() }, "Undo", key("U"));
  const adding = h("button", { onclick: () => addColumns(session) });
  const busy = h("span.waiting", {}, "Re-ranking…");
  function update() {
    const { counts, undoable, add } = session.overview;
    const wording = session.listed ? "Next in the list" : `Next of ${number(counts.doubtful)} doubtful`;
    next.disabled = !(session.listed?.length ?? counts.doubtful);
    fill(next, next.disabled && !session.listed ? "Nothing doubtful" : [wording, key("N")]);
    undo.disabled = !undoable && !session.pending.length;
    undo.title = undoable ? `Undo ${undoable}` : "";
    fill(adding, "Add columns…", add.length > 0 && h("b.chip.decided", {}, add.length));
    busy.hidden = !session.pending.length;
  }
  for (const event of ["busy", "changed", "filtered"]) session.on(event, update);
  update();
  const help = h("button.keys", { onclick: () => byId("keys").showModal() }, "Keys", key("?"));
  return [busy, next, undo, adding, downloadMenu(session), help];
}

async function addColumns(session) {
  const { add, reference } = session.overview;
  const boxes = [];
  const lines = (await session.get("addable")).map(({ name, example }) => {
    boxes.push(h("input", { type: "checkbox", value: name, checked: add.includes(name) }));
    return h("label", {}, boxes.at(-1), h("strong", {}, name), h("span.muted", {}, example));
  });
  const summary = lines.length ? `Downloads have each link's id, name and confidence, and what you tick here of ${reference}.` : `${reference} has nothing more to add.`;
  form("Add columns", [h("p.muted", {}, summary), h("div.ticks", {}, lines)], lines.length > 0 && "Save", () =>
    session.choose({ add: boxes.filter((box) => box.checked).map((box) => box.value) }),
  );
}

function downloadMenu(session) {
  async function save(form) {
    menu.hidePopover();
    await session.saved();
    await saveFile(session.downloadAddress(form));
    await session.refresh(); // a large table is ranked in full for a download
  }
  const menu = h(
    "div.menu",
    { id: "downloads", popover: "auto" },
    Object.entries(FORMS).map(([form, [name, meaning]]) =>
      h("button", { onclick: () => save(form) }, h("strong", {}, name), h("span.muted", {}, meaning)),
    ),
  );
  return [h("button", { popovertarget: "downloads" }, "Download ▾"), menu];
}

export function statusBar(session) {
  const bar = h("footer.status");
  function update() {
    const { height, counts, sure, decisionsFile, reading } = session.overview;
    const legend = (kind, text, title) => h(`span.legend.${kind}`, { title }, text);
    fill(
      bar,
      h(
        "span",
        {},
        `${count(height, "row")} · ${number(counts.linked)} of ${count(counts.cells, "cell")} linked`,
      ),
      h(
        "button.quiet.reading",
        { onclick: () => changeReading(session), title: "How the file is read" },
        describeReading(reading),
      ),
      legend("sure", "sure", `At least ${percent(sure)} confidence`),
      legend(
        "doubtful",
        `${number(counts.doubtful)} doubtful`,
        "The deeper the shade, the lower the confidence",
      ),
      legend("unlinked", "no match"),
      legend("decided", `${number(counts.decided)} decided`, `Saved in ${decisionsFile}`),
    );
  }
  session.on("changed", update);
  update();
  return bar;
}
