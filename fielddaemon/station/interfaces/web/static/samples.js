// Recent, and the search among all samples.
import { button, listItem, make, rebuild, row } from "./dom.js";
import { fetchJson } from "./link.js";
import { openSample } from "./sample-sheet.js";
import { openSheet, openWhenFetched, textInput } from "./sheets.js";
import { store } from "./store.js";
import { chosenTrait, inWords, meterInWords, traitsOf } from "./words.js";

const FOUND_AT_ONCE = 50; // as in sample_view.py

function item(sample) {
  const { sample_id, counts, result, flags, notes } = sample;
  const open = () => openSample(sample);
  if (!counts) return listItem(sample_id, result.accepted ? "withdrawn: tap to restore" : `rejected: ${inWords(flags)}`, open, "void");
  const traits = traitsOf(result);
  const trait = chosenTrait(traits);
  // The flags of the other traits would pass for this one's.
  const ofModels = traits.flatMap(({ name }) => result[`flags_${name}`]?.split(";"));
  const facts = [
    trait && `${trait.name} ${trait.value ?? "–"} ${trait.unit}`,
    meterInWords(sample),
    trait?.remark,
    inWords(flags.filter((flag) => !ofModels.includes(flag))),
    !sample.is_leaf && result.operator,
    ...notes.filter((note) => note.counts).map((note) => note.value),
  ];
  return listItem(sample_id, facts.filter(Boolean).join(" · "), open);
}

export function showRecent() {
  const { recent, status } = store.state;
  rebuild("recent", [recent, status.models, localStorage.trait], () => recent.map(item));
}

export function openAllSamples(id = "", before = "") {
  openWhenFetched("All samples", fetchJson("samples", { id, before }), (found) => {
    const input = textInput({ value: id, ariaLabel: "A whole ID", placeholder: "A whole ID", enterKeyHint: "search" });
    const find = () => openAllSamples(input.value.trim());
    input.onkeydown = (event) => void (event.key === "Enter" && (event.preventDefault(), find()));
    openSheet("All samples", [
      row(input, button("Find", find)),
      found.length ? make("ol", { className: "rows" }, ...found.map(item)) : make("p", {}, id ? `No leaf is named ${id}.` : "There are no more."),
      found.length === FOUND_AT_ONCE && button("Older", () => openAllSamples(id, found.at(-1).seq)),
    ]);
  });
}
