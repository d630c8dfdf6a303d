// Sending commands. Each is kept, across a reload too, until the station has answered it.
import { scrollToTop } from "./dom.js";
import { Refusal, post } from "./link.js";
import { play } from "./sounds.js";
import { redraw, store } from "./store.js";
import { DOUBLE_TAP_MS } from "./taps.js";

// Each is { label, body, fate, why, after }. `fate` is sending, unanswered, refused, or stale if the station had
// moved on. `after` is the outcome that was the latest when it failed.
let kept = JSON.parse(localStorage.commands ?? "[]").map((each) => ({ ...each, fate: "unanswered" }));
let revisions = []; // the latest, each with when it was first shown

export const failures = () => kept.filter(({ fate }) => fate !== "sending");
export const isSending = () => kept.some(({ fate }) => fate === "sending");

const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const isOpen = ({ fate }) => fate === "sending" || fate === "unanswered";
const wasTyped = ({ body }) => ["note", "meter", "relabel", "estimate"].includes(body.command);

function changed() {
  localStorage.commands = JSON.stringify(kept.filter(isOpen));
  redraw();
}

// The revision that the operator can have seen. A newer one came too late to be the reason for this tap.
function seen() {
  return (revisions.findLast(({ at }) => performance.now() - at >= DOUBLE_TAP_MS) ?? revisions[0]).revision;
}

function fail(entry, fate, why) {
  if (entry.fate !== fate && fate !== "refused") play(fate === "stale" ? "warning" : "rejected");
  Object.assign(entry, { fate, why, after: store.state?.outcome?.edition });
  scrollToTop();
}

async function deliver(entry) {
  entry.fate = "sending";
  changed();
  try {
    await post(entry.body);
  } catch (error) {
    if (!kept.includes(entry)) return; // its answer came by the other way
    if (error instanceof Refusal) play("rejected");
    fail(entry, error instanceof Refusal ? "refused" : "unanswered", error instanceof Refusal ? error.message : "");
    changed();
  }
}

// For a command that names what it is about. `label` says it in words, with any text that was typed.
export function send(label, command, fields = {}) {
  const entry = { label, body: { id: newId(), command, ...fields } };
  kept = [...kept.filter(isOpen), entry];
  deliver(entry);
}

// For one that acts on whatever is next or last. The station refuses it if that has changed.
export const sendAsSeen = (label, command, fields = {}) => send(label, command, { seen: seen(), ...fields });

// Without an answer it keeps its id, so that it is done once even if it had arrived.
export function sendAgain(entry) {
  if (entry.fate === "refused") entry.body.id = newId();
  if (entry.body.command === "time") Object.assign(entry.body, { id: newId(), unix_time: Date.now() / 1000 });
  deliver(entry);
}

export function discard(entry) {
  kept = kept.filter((each) => each !== entry);
  changed();
}

export function takeAnswers({ answers, status: { revision } }) {
  if (revisions.at(-1)?.revision !== revision) revisions = [...revisions.slice(-9), { revision, at: performance.now() }];
  for (const entry of kept.filter((each) => isOpen(each) && each.body.id in answers)) {
    const { ok, stale, text } = answers[entry.body.id];
    if (stale) fail(entry, "stale", text);
    else if (!ok && wasTyped(entry)) fail(entry, "refused", text);
    else kept = kept.filter((each) => each !== entry);
  }
  changed();
}

export function linkLost() {
  for (const entry of kept.filter(({ fate }) => fate === "sending")) fail(entry, "unanswered", "");
  changed();
}
