// The buttons above the table, and the line of counts below it.

import { byId, count, fill, h, key, number, percent } from "./dom.js";
import { changeReading, describeReading } from "./reading.js";
import { request } from "./server.js";

const FORMS = {
  csv: ["CSV", "the table, with its links as new columns"],
  xlsx: ["Excel", "the same as a workbook"],
  jsonl: ["JSON Lines", "with rivals and evidence"],
  rdf: ["RDF", "Turtle"],
  crosswalk: ["Crosswalk", "each distinct text with its entity"],
  sssom: ["SSSOM", "the same as a mapping set"],
  cea: ["cea.csv", "SemTab: cells"],
  cta: ["cta.csv", "SemTab: column types"],
  cpa: ["cpa.csv", "SemTab: relations"],
  decisions: ["Decisions", "for annotate --decisions"],
};

export function toolbar(session) {
  const next = h("button.primary", { onclick: () => session.next() });
  const undo = h("button", { onclick: () => session.undo() }, "Undo", key("U"));
  const busy = h("span.waiting", {}, "Re-ranking…");
  function update() {
    const { counts, canUndo } = session.overview;
    const wording = session.listed ? "Next in the list" : `Next of ${number(counts.doubtful)} doubtful`;
    next.disabled = !(session.listed?.length ?? counts.doubtful);
    fill(next, next.disabled && !session.listed ? "Nothing doubtful" : [wording, key("N")]);
    undo.disabled = !canUndo && !session.pending.length;
    busy.hidden = !session.pending.length;
  }
  for (const event of ["busy", "changed", "filtered"]) session.on(event, update);
  update();
  const help = h("button.keys", { onclick: () => byId("keys").showModal() }, "Keys", key("?"));
  return [busy, next, undo, downloadMenu(session), help];
}

function downloadMenu(session) {
  async function save(form) {
    menu.hidePopover();
    await session.saved();
    const reply = await request(session.downloadAddress(form));
    const download = decodeURIComponent(reply.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await reply.blob());
    h("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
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
