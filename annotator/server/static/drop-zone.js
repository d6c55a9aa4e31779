// A place to drop or choose files.

import { h } from "./dom.js";

export function dropZone(title, hint, take, multiple = false) {
  const chooser = h("input", {
    type: "file",
    multiple: multiple || null,
    onchange() {
      take([...chooser.files]);
      chooser.value = "";
    },
  });
  const zone = h(
    "label.drop",
    {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop(event) {
        event.preventDefault();
        event.stopPropagation();
        zone.classList.remove("over");
        take([...event.dataTransfer.files]);
      },
    },
    chooser,
    h("strong", {}, title),
    h("span.muted", {}, hint),
  );
  return zone;
}
