// The start page, and the list of a source's tables.

import { count, fill, h, number, percent, when } from "./dom.js";
import { DUPLICATES, References } from "./references.js";
import { get, link, remove } from "./server.js";
import { Uploads } from "./uploads.js";

const MOST_LISTED = 300;

// They last while the page is open, so that a file that is on its way is not lost from sight.
const references = new References();
export const uploads = new Uploads(references);
const stored = h("div.stored");
uploads.addEventListener("changed", refresh);

async function refresh() {
  const listed = await get("sources");
  references.show(listed);
  fill(
    stored,
    sourceList("Runs", listed.sources.filter((source) => source.isRun)),
    sourceList("Uploads", listed.sources.filter((source) => !source.isRun)),
    listed.served && [
      h("h2", {}, "From other programs"),
      h(
        "dl.facts.card",
        {},
        h("dt", {}, "OpenRefine"),
        h("dd", {}, "Add the standard service ", h("code", {}, new URL("reconcile", location).href)),
        h("dt", {}, "JSON API"),
        h("dd", {}, h("a", { href: "openapi.json" }, "OpenAPI description")),
      ),
    ],
  );
}

export async function homeView(signal) {
  await refresh();
  signal.addEventListener("abort", () => uploads.tidy());
  addEventListener("focus", () => refresh().catch(() => {}), { signal }); // another tab may have changed them
  const step = (at, title, content) => h("section", { "aria-label": title }, h("h2", {}, h("b.step", {}, at), title), content);
  const content = h(
    "div.page.wide",
    {},
    h("h1", {}, "Link a table to your list"),
    h("p.muted", {}, "Each row gets the id of the entry that it names, however it is spelt. You check the doubtful ones."),
    h("div.steps", {}, step(1, "Your table", uploads.element), step(2, "What to link it to", references.element)),
    references.details,
    h("p.start", {}, uploads.start, uploads.hint),
    stored,
  );
  return { content };
}

function sourceList(title, sources) {
  const lines = sources.map(({ id, name, isRun, written, reference, linkedTo }) => {
    async function discard() {
      if (!confirm(`Delete the upload ${name} and all decisions about it?`)) return;
      await remove(`sources/${id}`);
      uploads.forget(id);
      await refresh();
    }
    return h(
      "li",
      {},
      h("a", { href: link({ source: id }) }, name),
      h("span.muted", {}, reference === DUPLICATES ? "duplicates" : linkedTo && `linked to ${linkedTo}`),
      h("span.muted.figure", {}, when(written)),
      !isRun && h("button.quiet", { onclick: discard, "aria-label": `Delete ${name}` }, "Delete"),
    );
  });
  return lines.length > 0 && [h("h2", {}, title), h("ul.listing.card", {}, lines)];
}

export async function tablesView(source, signal) {
  const { name, tables, problems, seeksDuplicates } = await get(`sources/${encodeURIComponent(source)}`);
  const address = (table) => link({ source, table, ...(seeksDuplicates && { duplicates: "" }) });
  if (tables.length === 1 && !problems.length) {
    if (!signal.aborted) location.replace(address(tables[0].table));
    return null;
  }
  const list = h("ul.listing.card");
  function show(text) {
    const found = tables.filter(({ table }) => table.toLowerCase().includes(text.toLowerCase()));
    const rest = found.length - MOST_LISTED;
    fill(
      list,
      found.slice(0, MOST_LISTED).map((table) => tableLine(address(table.table), table)),
      rest > 0 && h("li.muted", {}, `And ${number(rest)} more; narrow them down by name.`),
      !found.length && h("li.muted", {}, "No table has such a name."),
    );
  }
  show("");
  const content = h(
    "div.page",
    {},
    h("h1", {}, name),
    h("p.muted", {}, `${count(tables.length, "table")}. Those with the most doubts come first.`),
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

function tableLine(href, { table, cells, linked, doubtful, reviewed, reason }) {
  return h(
    "li",
    {},
    h("a", { href }, table),
    reviewed && h("span.chip.decided", {}, "has decisions"),
    (reason || (cells > 0 && !linked)) && h("span.chip.doubtful", { title: reason }, "nothing linked"),
    doubtful > 0 && h("span.chip.doubtful", {}, `${number(doubtful)} doubtful`),
    h("span.muted.figure", {}, cells > 0 && `${percent(linked / cells)} of ${count(cells, "cell")} linked`),
  );
}
