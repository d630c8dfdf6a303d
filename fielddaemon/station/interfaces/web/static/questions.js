// What the station asks about a sample, with the answers as buttons.
import { send, sendAsSeen } from "./commands.js";
import { button, make, rebuild, row } from "./dom.js";
import { askNewId, openResult, retakeButtons } from "./sample-sheet.js";
import { openSheet } from "./sheets.js";
import { store } from "./store.js";

const card = (text, ...answers) => make("div", { className: "card doubtful" }, text, row(...answers));
const keep = (text) => button(text, () => sendAsSeen(text, "keep"));

function ofQuery({ kind, text, result_id, sample_id }) {
  if (kind === "repeated_id") {
    const replace = button("Replace", () => send(`Replace the other ${sample_id}`, "replace", { result_id }));
    return card(text, replace, keep("Keep both"), button("Rename", () => askNewId(sample_id, result_id)));
  }
  // Readings that came first have no sample to open yet.
  return card(text, sample_id && button("Choose the wrong one", () => openResult(result_id)), keep("Keep them"));
}

function askIfRepaired() {
  const effect = make("p", {}, "With a clean, dry panel in place, OK takes a reference and forgets the shapes of the earlier ones.");
  openSheet("Have the optics been repaired?", [effect], () => send("Take reference", "reference", { new_optics: true }));
}

export function showQuestions() {
  const { status: { queries, redo, state, in_hand: hand }, in_hand: sample } = store.state;
  const doubted = state === "ready" && sample?.result.positions > 1 && (hand.retake_position || sample.flags.includes("positions_differ"));
  const redoText = redo && redo.text[0].toUpperCase() + redo.text.slice(1);
  const repaired = store.state.offers_new_optics && state === "needs_reference";
  rebuild("questions", [queries, redo, doubted && sample, repaired], () => [
    repaired && button("Optics repaired", askIfRepaired, "card"),
    ...queries.map(ofQuery),
    doubted && make("div", { className: "card" }, "Retake any position:", retakeButtons(sample)),
    redo && button(`↷ ${redoText}`, () => sendAsSeen(redoText, "redo"), "card"),
  ]);
}
