// How sure a link must be, with what each choice would keep.

import { count, fill, form, h, number, toast } from "./dom.js";

const BAND = 4; // percent in one bar of the chart

export async function chooseThreshold(session) {
  await session.saved();
  const { kept, right, chosen, now } = await session.get("thresholds");
  const slider = h("input", { type: "range", min: 0, max: 100, value: chosen ?? now.least, oninput: moved });
  const automatic = h("input", { type: "checkbox", checked: chosen === null, onchange: update });
  const [figure, outcome] = [h("b"), h("p.outcome", { role: "status" })];
  const bands = Array.from({ length: 100 / BAND }, (_, at) => kept[at * BAND] - (at < 100 / BAND - 1 ? kept[(at + 1) * BAND] : 0));
  // Most links are sure, and on a plain scale they would hide the rest.
  const bars = bands.map((links) => h("span", { title: count(links, "link"), style: { "--share": Math.sqrt(links / Math.max(1, ...bands)) } }));
  function moved() {
    automatic.checked = false;
    update();
  }
  function update() {
    const at = slider.valueAsNumber;
    const shown = automatic.checked ? chosen === null && now : { kept: kept[at], right: right[at] };
    fill(figure, automatic.checked ? "automatic" : `${at}%`);
    const sure = shown && h("strong", {}, `about ${number(Math.round(shown.right))}`);
    fill(outcome, shown ? ["Keeps ", h("strong", {}, count(shown.kept, "link")), ", of which ", sure, " are right."] : "It is chosen for you again.");
    bars.forEach((bar, band) => bar.classList.toggle("kept", (band + 1) * BAND > at));
  }
  update();
  const content = [
    h("p.muted", {}, "A lower threshold links more cells, and makes more mistakes. Your own decisions always stay."),
    h("div.chart", { "aria-hidden": "true" }, bars),
    h("label.slider", {}, h("span", {}, "Least confidence: ", figure), slider),
    outcome,
    h("label", {}, "Choose it for me", automatic),
  ];
  form("Threshold for links", content, "Apply", async () => {
    await session.choose({ min_confidence: automatic.checked ? null : slider.valueAsNumber / 100 });
    toast(`${number(session.overview.counts.linked)} of ${count(session.overview.counts.cells, "cell")} are linked now.`);
  });
}
