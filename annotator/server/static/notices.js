// What the reader must know about a table as a whole: doubts about its reading, and decisions that do not apply.

import { count, fill, h, number, toast } from "./dom.js";
import { progress } from "./progress.js";
import { changeReading } from "./reading.js";
import { post } from "./server.js";

export function notices(session) {
  const box = h("div.notices");
  let shown;
  function update() {
    const { notice, reason, reading, unfit, unfitCount, isAheadOfRun } = session.overview;
    const wanted = JSON.stringify([notice, reason, reading.notes, unfit, isAheadOfRun]);
    if (wanted === shown) return;
    shown = wanted;
    const change = h("button", { onclick: () => changeReading(session) }, "Change");
    fill(
      box,
      notice && h("p.notice", {}, notice),
      reason && h("p.notice", {}, reason),
      reading.notes.length > 0 && h("p.notice", {}, h("span", {}, `Reading: ${reading.notes.join(". ")}.`), change),
      unfitCount > 0 && unfitList(session, unfit, unfitCount),
      isAheadOfRun &&
        h("p.notice.calm", {}, h("span", {}, "The run's files do not have your changes yet."), updater(session)),
    );
  }
  session.on("changed", update);
  update();
  return box;
}

function unfitList(session, lines, total) {
  return h(
    "details.notice",
    {},
    h("summary", {}, `Not applied: ${count(total, "decision")} that did not fit.`),
    h(
      "ul",
      {},
      lines.map((line) => h("li", {}, line)),
      total > lines.length && h("li", {}, `And ${number(total - lines.length)} more.`),
    ),
    h("button", { onclick: () => session.decide({ about: "forgetting" }) }, "Forget them"),
  );
}

function updater(session) {
  async function update() {
    const bar = progress("Updating", session.identity.source, "file");
    button.replaceWith(bar);
    try {
      await session.saved();
      const { changes, problems } = await post(`sources/${session.identity.source}/update`);
      toast([changes || "The run's files are up to date.", ...problems].join(" "), problems.length > 0);
      await session.refresh();
    } finally {
      bar.replaceWith(button);
    }
  }
  const button = h("button", { onclick: update }, "Update the run's files");
  return button;
}
