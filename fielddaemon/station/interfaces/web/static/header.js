// The top line, and which parts of the page this station has a use for.
import { $, setText } from "./dom.js";
import { secondsSinceState, store } from "./store.js";
import { minutes } from "./words.js";

function referenceAge({ state, reference_age_s }) {
  if (store.lost) return "–";
  if (reference_age_s !== undefined) return `${minutes(reference_age_s + secondsSinceState())} old`;
  return state === "reference_expired" ? "expired" : "none";
}

export function showHeader() {
  const { status, takes_leaves, factors } = store.state;
  const { list_size, list_done } = status.next;
  document.body.classList.toggle("no-spectrometer", !status.spectrometer);
  document.body.classList.toggle("no-leaves", !takes_leaves);
  $("more").hidden = false;
  $("factors").hidden = !factors.length;
  $("broker").hidden = !status.broker.configured;
  setText("reference", referenceAge(status));
  setText("unsent", status.unsent);
  setText("progress-name", list_size ? "List" : "Results");
  setText("progress", list_size ? `${list_done} of ${list_size}` : status.results);
  Object.assign($("bar"), { hidden: !list_size, max: list_size ?? 1, value: list_done ?? 0 });
  setText("station", `Station ${status.station}`);
  setText("operator", status.operator ? `Operator: ${status.operator}` : "Operator");
}
