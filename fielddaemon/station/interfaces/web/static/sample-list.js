// The whole sample list, with each row done, skipped or missing.
import { send } from "./commands.js";
import { button, listItem, make, row } from "./dom.js";
import { fetchJson } from "./link.js";
import { openResult } from "./sample-sheet.js";
import { closing, openSheet, openWhenFetched, textInput } from "./sheets.js";
import { askRemoval, askUpload } from "./uploads.js";

const ROWS_AT_ONCE = 500; // as the station sends them
const STATES = { done: "✓ done", skipped: "– skipped: tap to make it next", missing: "○ missing: tap to make it next" };

function item({ sample_id, state, result_id }) {
  const makeNext = closing(() => send(`Make ${sample_id} next`, "next", { sample_id }));
  return listItem(sample_id, STATES[state], result_id ? () => openResult(result_id) : makeNext, state);
}

function askList() {
  const column = textInput({ name: "id_column" });
  const restart = make("input", { type: "checkbox" });
  const fields = [make("label", {}, "Column of IDs (optional)", column), make("label", {}, restart, "Start it afresh")];
  askUpload("A sample list, as CSV or Excel", "list", fields, () => ({ id_column: column.value, ...(restart.checked && { restart: 1 }) }));
}

export function openList(start = 1) {
  openWhenFetched("Sample list", fetchJson("list", { start }), ({ size, done, skipped, missing, rows }) => {
    const drop = () => askRemoval("Do without the list? What is done is remembered.", "list", {});
    openSheet(size ? `${done} done, ${skipped} skipped, ${missing} missing` : "There is no sample list", [
      row(button("Upload a list", askList), size > 0 && button("Use no list", drop)),
      start > 1 && button("Earlier rows", () => openList(start - ROWS_AT_ONCE)),
      make("ol", { className: "rows" }, ...rows.map(item)),
      start + rows.length <= size && button("Later rows", () => openList(start + ROWS_AT_ONCE)),
    ]);
  });
}
