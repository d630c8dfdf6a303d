// The buttons under the thumb, and those that act on the station as a whole.
import { isSending, send, sendAsSeen } from "./commands.js";
import { $, button, scrollToTop, setText } from "./dom.js";
import { askFactors } from "./factors.js";
import { askReading } from "./meter.js";
import { openModels } from "./models.js";
import { openList } from "./sample-list.js";
import { openAllSamples } from "./samples.js";
import { askText, closing, openSheet } from "./sheets.js";
import { secondsSinceState, store } from "./store.js";
import { minutes, shortened } from "./words.js";

const BUSY = { measure: "Measuring…", retake: "Measuring…", reference: "Referencing…", check: "Checking…", step: "Working…" };

const takeReference = () => send("Take reference", "reference");

function askIfWarm() {
  const warm = () => send("Take reference", "reference", { already_warm: true });
  openSheet("Is it already warm? Then put the white panel in place.", [], warm);
}

function whenReady({ next, in_hand }) {
  const position = in_hand?.retake_position;
  if (!position) return { name: "Measure", action: () => sendAsSeen(`Measure ${next.sample_id}`, "measure") };
  const name = next.positions > 1 ? `Retake position ${position}` : "Measure again";
  const action = () => sendAsSeen(`${name}, ${in_hand.sample_id}`, "retake", { position });
  return { name, hint: shortened(in_hand.sample_id, 30), action, attention: true };
}

// What the big button says and does.
function nextStep() {
  if (store.lost) return { name: store.lost.name };
  const { status, busy, factors, takes_leaves } = store.state;
  if (busy === "adapt") return { name: "Adapting…", hint: "This takes a few seconds." };
  if (BUSY[busy]) return { name: BUSY[busy], hint: "Hold still." };
  if (store.state.awaits_leaf) {
    // The station sees which of the two is in the clip.
    const action = () => sendAsSeen(`Measure ${status.next.sample_id}`, "step");
    return { name: "Measure", hint: "A green leaf, or the panel again.", action, attention: true };
  }
  switch (status.state) {
    case "ready":
      return whenReady(status);
    case "warming_up": {
      const left = minutes(Math.max(0, status.warmup_left_s - secondsSinceState()));
      return { name: `Warming up ${left}`, hint: "Tap if it was on before.", action: askIfWarm };
    }
    case "needs_cap":
      return { name: "Take dark", hint: "Put the cap on the fibre first.", action: takeReference, attention: true };
    case "no_instrument":
      return { name: "No FieldSpec", hint: status.next_step };
    case "listening":
      if (factors.length) return { name: "Estimate", action: askFactors };
      return { name: "Waiting", hint: takes_leaves ? "Save a spectrum in the watched folder." : "Upload a model under Models." };
    default:
      return { name: "Take reference", hint: "Put the white panel in place first.", action: takeReference, attention: true };
  }
}

export function showBigButton() {
  const { name, hint = "", action, attention } = nextStep();
  setText("step-name", name);
  setText("step-hint", hint);
  Object.assign($("step"), { className: attention ? "attention" : "", disabled: !action, onclick: action });
  document.body.classList.toggle("sending", isSending());
}

export function showControls() {
  const { status: { next, undo, in_hand }, meter } = store.state;
  // While the big button retakes, the next scan is of the leaf in hand.
  const again = in_hand?.retake_position;
  const id = again ? in_hand.sample_id : next.sample_id;
  const unlisted = next.list_size && !next.list_row && next.position === 1 && !again ? "not listed" : "";
  setText("next-id", shortened(id));
  $("next-id").className = id.length > 16 ? "long" : "";
  setText("position", unlisted || (next.positions > 1 ? `${again ?? next.position} of ${next.positions}` : ""));
  setText("undo-what", undo ? shortened(undo.text.replace(/^the /, ""), 36) : "");
  $("undo").disabled = !undo;
  setText("skip", again ? "Keep" : "Skip");
  setText("meter", meter.unit);
}

function askNext({ next }) {
  askText("The next sample's ID", next.sample_id, (sample_id) => send(`Make ${sample_id} next`, "next", { sample_id }));
  if (!next.list_size) return;
  $("sheet-body").append(button("Back one row", closing(() => sendAsSeen("Back one row", "back"))), button("Choose from the list", () => openList()));
}

const ACTIONS = {
  undo: ({ undo }) => sendAsSeen(`Undo ${undo.text}`, "undo", { last: true }),
  skip: ({ next, in_hand }) =>
    in_hand?.retake_position ? sendAsSeen(`Keep ${in_hand.sample_id}`, "keep") : sendAsSeen(`Skip ${next.sample_id}`, "skip"),
  next: askNext,
  menu: () => ($("more").getBoundingClientRect().top < $("next").getBoundingClientRect().top - 100 ? scrollToTop() : $("more").scrollIntoView()),
  meter: () => askReading(),
  check: () => send("Check panel", "check"),
  "new-reference": ({ state }) => (state === "warming_up" ? askIfWarm() : takeReference()),
  operator: ({ operator }) =>
    askText("Operator", operator ?? "", (name) => send(`Operator ${name}`, "operator", { name: name || null }), { required: false }),
  factors: askFactors,
  list: () => openList(),
  "all-samples": () => openAllSamples(),
  models: openModels,
};
for (const [id, action] of Object.entries(ACTIONS)) $(id).onclick = () => store.state && action(store.state.status);
