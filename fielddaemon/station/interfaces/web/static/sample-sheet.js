// One sample, however old: its values, and every way to correct it. Each command names the sample.
import { send, sendAsSeen } from "./commands.js";
import { button, make, row } from "./dom.js";
import { fetchJson } from "./link.js";
import { askReadingOf } from "./meter.js";
import { askText, closing, openSheet, openWhenFetched } from "./sheets.js";
import { store } from "./store.js";
import { factorsInWords, inWords, traitsOf } from "./words.js";

const sends = (label, command, fields) => button(label, closing(() => send(label, command, fields)));

export function askNewId(old, result_id) {
  askText(`The right ID for ${old}`, old, (sample_id) => send(`Rename ${old} to ${sample_id}`, "relabel", { result_id, sample_id }));
}

function askNote({ sample_id, result }) {
  const title = `Note on ${sample_id}`;
  askText(title, "", (text) => send(`${title}, “${text}”`, "note", { result_id: result.id, text }), { maxLength: 1000 });
}

export function retakeButtons({ sample_id, result }) {
  const count = result.positions ?? 1;
  return row(...Array.from({ length: count }, (_, index) => {
    const which = count > 1 ? `position ${index + 1} of ${sample_id}` : sample_id;
    const retake = () => sendAsSeen(`Retake ${which}`, "retake", { result_id: result.id, position: index + 1 });
    const confirm = () => openSheet(`Put ${which} in the clip`, [make("p", {}, "OK measures it, in place of the earlier scan.")], retake);
    return button(count > 1 ? `Retake ${index + 1}` : "Measure again", confirm);
  }));
}

function facts({ result, flags }) {
  const time = result.time_trusted && new Date(result.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const traits = traitsOf(result).map(({ name, value, unit, interval }) =>
    `${name} ${value ?? "withheld"} ${unit}${interval ? ` (95%: ${interval})` : ""}`);
  const lines = [[time, result.operator].filter(Boolean).join(", "), ...traits, ...factorsInWords(result), result.reason ?? inWords(flags)];
  return make("p", { className: "facts" }, lines.filter(Boolean).join("\n"));
}

// For a reading or a note.
const withdrawOrRestore = (words) => ({ id, value, counts }) =>
  sends(`${counts ? "Withdraw" : "Restore"} ${words(value)}`, counts ? "undo" : "redo", { result_id: id });

function corrections(sample) {
  const { sample_id, result, readings, notes } = sample;
  const { status, meter } = store.state;
  return [
    row(button(`Add ${meter.unit}`, () => askReadingOf(sample)), button("Add a note", () => askNote(sample))),
    ...readings.map(withdrawOrRestore((value) => `${meter.unit} ${value}`)),
    ...notes.map(withdrawOrRestore((text) => `“${text}”`)),
    status.state === "ready" && retakeButtons(sample),
    status.spectrometer && status.state !== "ready" && make("p", {}, "To measure it again, take a reference first."),
    button("Rename", () => askNewId(sample_id, result.id)),
  ];
}

export function openSample(sample) {
  const { sample_id, result, counts, is_leaf } = sample;
  openSheet(sample_id, [
    facts(sample),
    ...(counts && is_leaf ? corrections(sample) : []),
    result.accepted && sends(`${counts ? "Withdraw" : "Restore"} ${sample_id}`, counts ? "undo" : "redo", { result_id: result.id }),
    is_leaf && !counts && sends(`Make ${sample_id} next`, "next", { sample_id }),
  ]);
}

export const openResult = (id) => openWhenFetched("Sample", fetchJson("sample", { id }), openSample);
