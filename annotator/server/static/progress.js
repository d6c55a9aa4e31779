// A bar for work that the server is doing.

import { count, fill, h, number } from "./dom.js";
import { get } from "./server.js";

const LOOK = 500; // milliseconds between looks

/** It counts the seconds and, given a source, its finished tables, for as long as it is in the page. */
export function progress(doing, source, noun = "table") {
  const bar = h("progress", { "aria-label": doing });
  const caption = h("span.muted", {}, `${doing}…`);
  const element = h("span.progress", { role: "status" }, bar, caption);
  const start = performance.now();
  async function look() {
    if (!element.isConnected) return;
    const [done, total] = (source && (await get(`sources/${source}/progress`).catch(() => null))) || [];
    const seconds = Math.floor((performance.now() - start) / 1000);
    if (total > 1) bar.value = done / total;
    const part = total > 1 ? ` ${number(done)} of ${count(total, noun)} done,` : "";
    fill(caption, `${doing}…`, seconds > 0 && `${part} ${seconds} s`);
    setTimeout(look, LOOK);
  }
  setTimeout(look, LOOK);
  return element;
}

/** Shows how much of a file has been sent, and then that the server is `doing` something with it. */
export function sending(file, doing, show) {
  const bar = h("progress", { "aria-label": `Upload of ${file.name}`, value: 0 });
  show(h("span.progress", {}, bar, h("span.muted", {}, "Sending…")));
  return (share) => (share < 1 ? (bar.value = share) : show(progress(doing)));
}
