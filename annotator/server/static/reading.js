// How a file was read, and the form that changes it.

import { form, h, rowName } from "./dom.js";
import { post } from "./server.js";

const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", "\0": "one column" };
const ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1257", "shift_jis", "gb18030"];

export function describeReading({ encoding, separator, sheet, headerRow }) {
  return [
    sheet && `sheet ${sheet}`,
    encoding?.toUpperCase(),
    separator && (SEPARATORS[separator] ?? `split at ${separator}`),
    headerRow === null ? "no header" : `header in row ${rowName(headerRow)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** `chosen` is what the reader said before; an empty field leaves it to be found out. */
export function readingForm(chosen, isText, summary, submit) {
  const field = (attributes) => h("input", { placeholder: "automatic", ...attributes });
  const encoding = field({ value: chosen.encoding, list: "encodings" });
  const separator = field({ value: chosen.separator?.replace("\t", "tab") });
  const headerRow = field({ value: Number.isInteger(chosen.header_row) && rowName(chosen.header_row), type: "number", min: 1 });
  const noHeader = h("input", { type: "checkbox", checked: chosen.header === false });
  const hidden = h("input", { type: "checkbox", checked: chosen.hidden_sheets === true });
  const fields = [
    h("p.muted", {}, summary),
    isText && [
      h("label", {}, "Encoding", encoding),
      h(
        "datalist",
        { id: "encodings" },
        ENCODINGS.map((value) => h("option", { value })),
      ),
      h("label", {}, "Separator, such as ; or tab", separator),
    ],
    h("label", {}, "Header row", headerRow),
    h("label", {}, "It has no header", noHeader),
    !isText && h("label", {}, "Read hidden sheets too", hidden),
  ];
  form("How the file is read", fields, "Read it again", () =>
    submit({
      hidden_sheets: hidden.checked,
      encoding: encoding.value.trim() || null,
      separator: separator.value.trim() || null,
      header: !noHeader.checked,
      header_row: noHeader.checked || headerRow.value === "" ? null : headerRow.valueAsNumber - 1,
    }),
  );
}

export function changeReading(session) {
  const { reading, isRun } = session.overview;
  const summary = `Now: ${describeReading(reading)}.`;
  if (isRun) {
    return form("How the file is read", h("p", {}, `${summary} A run keeps its tables as it read them. To read this one otherwise, drop its file on the start page.`));
  }
  readingForm(reading.chosen, Boolean(reading.encoding), summary, async (choices) => {
    await session.saved?.();
    await post(`sources/${session.identity.source}/reading`, { table: session.identity.table }, choices);
    history.replaceState(null, "", location.hash.replace(/&place=.*/, "")); // rows may have moved
    dispatchEvent(new Event("hashchange"));
  });
}
