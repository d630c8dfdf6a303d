// The form for an estimate from factors. It shows every value that the estimate will use.
import { send } from "./commands.js";
import { make } from "./dom.js";
import { openSheet, textInput } from "./sheets.js";
import { store } from "./store.js";

const NUMBER = " *[+\\-]?(\\d+[.,]?\\d*|[.,]\\d+)([eE][+\\-]?\\d+)? *";

function field({ name, levels, value }) {
  if (!levels.length) return textInput({ name, value: value ?? "", required: true, pattern: NUMBER });
  const choices = [...new Set([value ?? "", ...levels])].map((level) => make("option", { value: level }, level));
  return make("select", { name, required: true }, ...choices);
}

function caption({ name, value, has_sensor }) {
  if (value === null) return has_sensor ? `${name} (its sensor is silent)` : name;
  return `${name} (${has_sensor ? "from its sensor" : "as last entered"})`;
}

export function askFactors() {
  const { factors } = store.state;
  const fields = factors.map(field);
  const id = textInput({ name: "sample_id" });
  const labels = factors.map((factor, index) => make("label", {}, caption(factor), fields[index]));
  openSheet("Estimate", [...labels, make("label", {}, "ID (optional)", id)], () => {
    // A value that is left alone is not sent, so that it grows stale at its own age.
    const typed = fields.filter(({ value }, index) => value !== String(factors[index].value)).map(({ name, value }) => [name, value]);
    const label = ["Estimate", id.value, ...typed.map((pair) => pair.join(" "))].filter(Boolean).join(", ");
    send(label, "estimate", { factors: Object.fromEntries(typed), sample_id: id.value.trim() || null });
  });
}
