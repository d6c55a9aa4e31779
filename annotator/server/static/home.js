// The start page, and the list of a source's tables.

import { count, fill, h, number, percent } from "./dom.js";
import { get, link, remove } from "./server.js";
import { openFiles, uploadList } from "./uploads.js";

const MOST_LISTED = 300;

export async function homeView() {
  const { graph, entities, notes, maxBytes, sources } = await get("sources");
  const chooser = h("input", {
    type: "file",
    multiple: true,
    onchange() {
      openFiles([...chooser.files]);
      chooser.value = "";
    },
  });
  const content = h(
    "div.page",
    {},
    h("h1", {}, "Link a table to ", h("em", {}, graph)),
    h(
      "p.muted",
      {},
      entities === null
        ? "This graph is remote: the names in your table are sent to it."
        : `${number(entities)} entities. Your tables stay with this server.`,
    ),
    notes.map((note) => h("p.muted", {}, note)),
    h(
      "label.drop",
      {},
      chooser,
      h("strong", {}, "Drop or choose files"),
      h("span.muted", {}, `CSV, TSV, Excel, ODS, Parquet or JSON Lines, up to ${maxBytes >> 20} MB`),
    ),
    uploadList,
    sourceList(
      "Runs",
      sources.filter((source) => source.isRun),
    ),
    sourceList(
      "Uploads",
      sources.filter((source) => !source.isRun),
    ),
    h("h2", {}, "From other programs"),
    h(
      "dl.facts.card",
      {},
      h("dt", {}, "OpenRefine"),
      h("dd", {}, "Add the standard service ", h("code", {}, new URL("reconcile", location).href)),
      h("dt", {}, "JSON API"),
      h("dd", {}, h("a", { href: "openapi.json" }, "OpenAPI description")),
    ),
  );
  return { content };
}

function sourceList(title, sources) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  const lines = sources.map(({ id, name, isRun, written }) => {
    async function discard() {
      if (!confirm(`Delete the upload ${name} and all decisions about it?`)) return;
      await remove(`sources/${id}`);
      line.remove();
    }
    const line = h(
      "li",
      {},
      h("a", { href: link({ source: id }) }, name),
      h("span.muted", {}, new Date(written * 1000).toLocaleString(undefined, style)),
      !isRun && h("button.quiet", { onclick: discard, "aria-label": `Delete ${name}` }, "Delete"),
    );
    return line;
  });
  return lines.length > 0 && [h("h2", {}, title), h("ul.listing.card", {}, lines)];
}

export async function tablesView(source, signal) {
  const { name, tables, problems } = await get(`sources/${encodeURIComponent(source)}`);
  if (tables.length === 1 && !problems.length) {
    if (!signal.aborted) location.replace(link({ source, table: tables[0].table }));
    return null;
  }
  const list = h("ul.listing.card");
  function show(text) {
    const found = tables.filter(({ table }) => table.toLowerCase().includes(text.toLowerCase()));
    const rest = found.length - MOST_LISTED;
    fill(
      list,
      found.slice(0, MOST_LISTED).map((table) => tableLine(source, table)),
      rest > 0 && h("li.muted", {}, `And ${number(rest)} more; narrow them down by name.`),
      !found.length && h("li.muted", {}, "No table has such a name."),
    );
  }
  show("");
  const content = h(
    "div.page",
    {},
    h("h1", {}, name),
    h("p.muted", {}, `${count(tables.length, "table")}. Those with the most doubtful cells come first.`),
    problems.length > 0 &&
      h(
        "details.notice",
        { open: problems.length < 6 },
        h("summary", {}, count(problems.length, "problem")),
        h(
          "ul",
          {},
          problems.slice(0, MOST_LISTED).map((problem) => h("li", {}, problem)),
        ),
      ),
    h("input", { type: "search", placeholder: "Find a table", oninput: (event) => show(event.target.value) }),
    list,
  );
  return { content, title: name };
}

function tableLine(source, { table, cells, linked, doubtful, reviewed }) {
  return h(
    "li",
    {},
    h("a", { href: link({ source, table }) }, table),
    reviewed && h("span.chip.decided", {}, "has decisions"),
    doubtful > 0 && h("span.chip.doubtful", {}, `${number(doubtful)} doubtful`),
    h("span.muted.figure", {}, cells > 0 && `${percent(linked / cells)} of ${count(cells, "cell")} linked`),
  );
}
