// Flags, IDs and numbers as people read them.
import { store } from "./store.js";

const FLAGS = {
  wide_interval: "too uncertain to be of much use",
  unusual: "unusual for this model, so less certain",
  no_skill: "this model is no better than a guess",
  outside_domain: "unlike what the model knows",
  missing_values: "a band that the model needs is empty",
  needs_panel_file: "the model needs the panel's calibration",
  not_covered: "the model needs other wavelengths",
  model_failed: "the model could not be run",
  stale_input: "a factor has no fresh value",
  repeated_id: "ID used twice",
  same_as_last: "same spectrum as the leaf before",
  splice_step: "step between detectors",
  bad_white: "its reference was bad, so measure it again",
  panel: "the panel was in place",
};

export const inWords = (flags) => flags.filter(Boolean).map((flag) => FLAGS[flag] ?? flag.replaceAll("_", " ")).join("; ");

export const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

// IDs of one trial mostly differ at their ends, so the middle gives way.
export function shortened(text, most = 44) {
  const letters = [...text];
  const head = Math.floor(most / 3);
  return letters.length <= most ? text : `${letters.slice(0, head).join("")}…${letters.slice(head + 1 - most).join("")}`;
}

// Each trait of a result, in the order of the station's models. A withheld one has no `value`.
export function traitsOf(result) {
  const { status, decimals } = store.state;
  const names = Object.keys(result).filter((key) => key.startsWith("model_")).map((key) => key.slice("model_".length));
  return names.map((name) => {
    const written = (number) => (name in decimals ? number?.toFixed(decimals[name]) : number?.toPrecision(3));
    const [value, low, high] = ["", "_low", "_high"].map((end) => written(result[`pred_${name}${end}`]));
    // Another model of the same name may have had another unit.
    const unit = status.models.find((model) => model.name === name && model.sha256 === result[`model_${name}`])?.unit;
    const remark = inWords((result[`flags_${name}`] ?? "").split(";"));
    return { name, value, unit: (value && unit) || "", interval: low && `${low} to ${high}`, remark };
  });
}

// The one that this phone shows large.
export const chosenTrait = (traits) => traits.find(({ name }) => name === localStorage.trait) ?? traits[0];

export const meterInWords = ({ meter_value }) => meter_value !== null && `meter ${meter_value.toFixed(1)}`;

export const factorsInWords = (result) =>
  Object.keys(result).filter((key) => key.startsWith("factor_")).map((key) => `${key.slice("factor_".length)} ${result[key]}`);
