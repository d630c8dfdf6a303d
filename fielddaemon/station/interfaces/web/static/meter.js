// Typing a meter's reading. It goes to the leaf that the sheet names, whatever is measured while the sheet is open.
import { send } from "./commands.js";
import { make } from "./dom.js";
import { askNumber, openSheet } from "./sheets.js";
import { store } from "./store.js";

function ask(sampleId, whose) {
  const title = `${store.state.meter.unit} of ${sampleId}`;
  askNumber(title, (value) => {
    const fields = whose();
    if (!fields) return `${sampleId} is no longer next, and has not been measured: make it next again first.`;
    send(`${title}, ${value}`, "meter", { value, ...fields });
  });
}

export const askReadingOf = ({ sample_id, result }) => ask(sample_id, () => ({ result_id: result.id }));

function askReadingOfNext({ next: { sample_id }, results }) {
  ask(sample_id, () => {
    const { recent, status } = store.state;
    const measured = recent.findLast((each) => each.counts && each.seq > results && each.sample_id === sample_id);
    if (measured) return { result_id: measured.result.id };
    return status.next.sample_id === sample_id && { seen: status.revision };
  });
}

export function askReading() {
  const { status, in_hand, meter } = store.state;
  const unfinished = ["partial", "repeat"].includes(status.in_hand?.state);
  if (meter.comes_first && !unfinished) return askReadingOfNext(status);
  if (in_hand) return askReadingOf(in_hand);
  const why = status.in_hand ? `${status.in_hand.sample_id} has no accepted measurement` : "No leaf is in hand";
  openSheet(why, [make("p", {}, "Measure the leaf first. For an earlier leaf, tap it under Recent.")]);
}
