// The coloured card: the latest outcome for as long as it is true, and otherwise the station's state.
import { failures } from "./commands.js";
import { $, scrollToTop, setText } from "./dom.js";
import { play } from "./sounds.js";
import { store } from "./store.js";
import { inWords, shortened, traitsOf } from "./words.js";

const MARKS = { accepted: "✓ Accepted", doubtful: "! Check", withheld: "○ Kept, no value", rejected: "✕ Rejected" };
const STATES = {
  no_instrument: ["rejected", "✕ No FieldSpec"],
  reference_expired: ["doubtful", "! Reference expired"],
  needs_reference: ["doubtful", "! No reference"],
  needs_cap: ["doubtful", "! Dark needed"],
  warming_up: ["", "Warming up"],
};
const REMARK_LASTS_MS = 30_000; // "good for 10 min" is soon untrue

let arrival = {}; // of the latest outcome: its edition, the time, and the station's state then

// `watched` says that the page was following the station. Otherwise the outcome may be of any age.
export function noteOutcome({ outcome, status }, watched) {
  if (!outcome || outcome.edition === arrival.edition) return;
  const state = watched || !(status.state in STATES) ? status.state : null;
  arrival = { edition: outcome.edition, at: watched ? performance.now() : -Infinity, state };
  if (!watched) return;
  play(outcome.tone);
  if (outcome.message?.subject !== "factors" || store.state.takes_leaves) scrollToTop();
}

// The headline must not blame the position just measured for the fault of another.
function whichPosition({ position, odd_position, measure_again, flags }) {
  if (!position || (!measure_again && flags.includes("positions_differ"))) return "";
  return `, position ${measure_again ? position : (odd_position ?? position)}`;
}

function ofOutcome({ tone, text, message }, queries) {
  // A query has a card of its own, with its answers.
  const withoutQueries = (said) => queries.reduce((rest, query) => rest.replace(query.text, ""), said).trim();
  if (message?.accepted === undefined) {
    if (message?.event === "meter" && withoutQueries(text) !== text.trim()) return null; // its mean is in doubt
    const [first, ...rest] = text.split("\n");
    return tone === "done" ? [tone, first, rest.join("\n")] : [tone, tone === "rejected" ? "✕ Not done" : "! Check", withoutQueries(text)];
  }
  const partly = tone === "withheld" && traitsOf(message).some(({ value }) => value);
  const position = whichPosition(message);
  const detail = message.reason ?? message.advice ?? inWords(message.flags.split(";"));
  const remarks = text.split("\n").slice(1).filter((line) => !store.state.notices.includes(line));
  const headline = `${partly ? "○ Kept, some values" : MARKS[tone]}: ${shortened(message.sample_id)}${position}`;
  return [tone, headline, withoutQueries([detail, ...remarks].join("\n"))];
}

function current() {
  if (store.lost) return ["doubtful", `! ${store.lost.name}`, store.lost.advice];
  const { outcome, status } = store.state;
  const lapsed = outcome?.tone === "done" && (performance.now() - arrival.at > REMARK_LASTS_MS || (status.reference_expiring && !outcome.message));
  if (outcome && arrival.state === status.state && !lapsed) {
    // An earlier success must not pass for the answer to a command that failed.
    const superseded = failures().some(({ fate, after }) => fate !== "stale" && after === outcome.edition);
    return superseded ? null : ofOutcome(outcome, status.queries);
  }
  return [...(STATES[status.state] ?? ["", "Ready"]), status.next_step];
}

export function showVerdict() {
  const verdict = current();
  $("verdict").hidden = !verdict;
  const [tone, headline, text] = verdict ?? ["", "", ""];
  $("verdict").className = tone;
  $("headline").className = headline.length > 36 ? "long" : "";
  setText("headline", headline);
  setText("said", text);
}
