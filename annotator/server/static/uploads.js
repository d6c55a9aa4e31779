// Files on their way to the server, and what became of each. The list lasts while the page is open.

import { count, fill, h, number } from "./dom.js";
import { readingForm } from "./reading.js";
import { get, link, Refusal, upload } from "./server.js";

export const uploadList = h("ul.listing.card.uploads");
let queue = Promise.resolve();

/** One file alone is opened at once. */
export function openFiles(files) {
  if (files.length) location.hash = link();
  for (const file of files) {
    const line = h("li", {}, h("strong", {}, file.name), h("span.muted", {}, "Waiting"));
    uploadList.append(line);
    queue = queue.then(() => send(file, line, files.length === 1));
  }
}

async function send(file, line, isAlone, reading = {}) {
  const show = (...parts) => fill(line, h("strong", {}, file.name), parts);
  const progress = h("progress", { "aria-label": `Upload of ${file.name}`, value: 0 });
  show(progress);
  try {
    const { maxBytes } = await get("sources");
    if (file.size > maxBytes) throw new Refusal(`${file.name}: is larger than ${maxBytes >> 20} MB`);
    const { id } = await upload(file, reading, (share) => (progress.value = share));
    show(h("span.waiting", {}, "Annotating…"));
    const { tables, problems } = await get(`sources/${id}`);
    if (!tables.length) throw new Refusal(problems[0]);
    const doubtful = tables.reduce((sum, table) => sum + table.doubtful, 0);
    fill(
      line,
      h("a", { href: link({ source: id }) }, file.name),
      problems.length > 0 && h("span.failure", {}, count(problems.length, "problem")),
      h(doubtful ? "span.chip.doubtful" : "span.chip.sure", {}, `${number(doubtful)} doubtful`),
    );
    if (isAlone && line.isConnected) location.hash = link({ source: id });
    if (isAlone) addEventListener("hashchange", () => line.remove(), { once: true });
  } catch (error) {
    const retry = () => readingForm(reading, true, error.message, (other) => send(file, line, isAlone, other));
    show(
      h("span.failure", { role: "alert" }, error.message.replace(`${file.name}: `, "")),
      h("button.quiet", { onclick: retry }, "Read it otherwise"),
    );
  }
}
