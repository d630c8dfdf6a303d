// Sending a sample list or a model to the station, and taking one out of use. The outcome comes with the state.
import { $, make } from "./dom.js";
import { explain, fetchJson } from "./link.js";
import { closeSheet, openSheet, showProblem } from "./sheets.js";

const LARGEST_MIB = 128; // as in uploads.py
const LONGEST_S = 600;

// The sheet stays until the station has answered, so that a refusal can be put right in it.
export function askAndWait(title, body, problem, start) {
  const progress = make("p", { role: "status" });
  const isOpen = () => progress.isConnected && $("sheet").open;
  openSheet(title, [...body, progress], () => {
    if (progress.textContent || problem()) return problem() || "";
    progress.textContent = "Sending…";
    start()
      .then(() => isOpen() && closeSheet(), (error) => isOpen() && showProblem(explain(error)))
      .finally(() => (progress.textContent = ""));
    return "";
  });
}

export function askUpload(title, route, fields = [], query = () => ({})) {
  const picker = make("input", { type: "file", required: true, ariaLabel: title });
  const tooLarge = () => picker.files[0].size > LARGEST_MIB * 2 ** 20 && `That file is over ${LARGEST_MIB} MiB: choose another.`;
  askAndWait(title, [picker, ...fields], tooLarge, () => {
    const [file] = picker.files;
    return fetchJson(route, { name: file.name, ...query() }, LONGEST_S, { method: "POST", type: "application/octet-stream", body: file });
  });
}

export function askRemoval(title, route, query) {
  askAndWait(title, [], () => false, () => fetchJson(route, query, LONGEST_S, { method: "DELETE" }));
}
