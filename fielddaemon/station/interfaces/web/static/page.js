// Shows the station's state, and turns taps and keys into commands. The station decides everything else.
import { follow, request, send } from "./link.js";
import { draw } from "./plot.js";
import { $, askNumber, askText, button, closeSheet, make, openSheet } from "./sheets.js";
import { play, silent } from "./sounds.js";

const MARKS = { accepted: "✓ Accepted", doubtful: "! Check", withheld: "○ Kept, no value", rejected: "✕ Rejected" };
const BUSY = { measure: "Measuring…", retake: "Measuring…", reference: "Referencing…", check: "Checking…", step: "Working…" };

let state; // the latest from the station
let receivedAt;
let offline = null; // why, if it is
let plotted;
let listed;

const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const words = (flags) => flags.replaceAll("_", " ").replaceAll(";", ", ");

function verdict(tone, headline, text = "") {
  $("verdict").className = tone;
  $("headline").textContent = headline;
  $("said").textContent = text;
  document.querySelector("main").scrollTo(0, 0);
}

function failed(error) {
  verdict("rejected", "✕ Not done", error.message);
  play("rejected");
}

async function command(name, fields = {}) {
  const { classList } = document.body;
  if (classList.contains("sending")) return;
  classList.add("sending");
  await send({ command: name, ...fields }).catch(failed);
  // A bouncing pedal or a double tap is one press. A second undo would cost a good sample, so it waits longer.
  setTimeout(() => classList.remove("sending"), name === "undo" ? 700 : 250);
}

// The big button's name, its hint, and what it does.
function nextStep() {
  if (offline) return ["No connection", offline];
  const { status, busy } = state;
  if (BUSY[busy]) return [BUSY[busy], "Hold still."];
  const reference = () => command("reference");
  switch (status.state) {
    case "ready":
      return ["Measure", "", () => command("measure")];
    case "warming_up": {
      const warm = () => command("reference", { already_warm: true });
      const ask = () => openSheet("Is it already warm? Then put the white panel in place.", [], warm);
      return [`Warming up ${minutes(Math.max(0, status.warmup_left_s - elapsed()))}`, "Tap if it was on before.", ask];
    }
    case "needs_cap":
      return ["Take dark", "Put the cap on the fibre first.", reference];
    case "no_instrument":
      return ["No FieldSpec", status.next_step];
    case "listening":
      return state.factors.length ? ["Estimate", "", askFactors] : ["Waiting", status.next_step];
    default:
      return ["Take reference", "Put the white panel in place first.", reference];
  }
}

const elapsed = () => (performance.now() - receivedAt) / 1000;

// What changes by the second.
function tick() {
  $("sound").hidden = !silent();
  if (!state && !offline) return;
  const [name, hint, action] = nextStep();
  $("step-name").textContent = name;
  $("step-hint").textContent = hint;
  $("step").className = name.startsWith("Take") ? "reference" : "";
  $("step").disabled = !action;
  $("step").onclick = action;
  const age = state?.status.reference_age_s;
  const absent = state?.status.state === "reference_expired" ? "expired" : "none";
  $("reference").textContent = offline ? "–" : age === undefined ? absent : `${minutes(age + elapsed())} old`;
}

// Each model's value, to the digits that its interval can bear.
function estimates(result) {
  return state.status.models.filter(({ name }) => `model_${name}` in result).map(({ name, unit }) => {
    const [value, low, high] = ["", "_low", "_high"].map((end) => result[`pred_${name}${end}`]);
    if (value === undefined) return { name, unit: "", value: "–", range: words(result[`flags_${name}`]) };
    const digits = Math.min(6, Math.max(0, 1 - Math.floor(Math.log10((high - low) / 2 || 1))));
    return { name, unit, value: value.toFixed(digits), range: `${low.toFixed(digits)} to ${high.toFixed(digits)}` };
  });
}

function showOutcome({ tone, text, message }) {
  if (message?.accepted === undefined) {
    return verdict(tone, { rejected: "✕ Not done", doubtful: "! Check" }[tone] ?? text, tone === "done" ? "" : text);
  }
  const position = message.position ? `, position ${message.position}` : "";
  const detail = message.reason ?? message.advice ?? words(message.flags);
  verdict(tone, `${MARKS[tone]}: ${message.sample_id}${position}`, detail);
}

// Only a sample that is the latest and still counts, so that no number stands beside the wrong leaf.
function showLatest() {
  const estimate = state.outcome?.message?.subject === "factors" && state.outcome.message;
  const [latest] = state.recent;
  const result = estimate || (latest?.counts && latest.result);
  $("latest").hidden = !result || state.outcome?.tone === "rejected";
  if ($("latest").hidden) return;
  const rows = estimates(result).map(({ name, unit, value, range }) => [value, unit, `${name}\n${range}`]);
  if (!estimate && latest.meter_value !== null) rows.push([latest.meter_value.toFixed(1), state.meter.unit, "meter"]);
  $("values").replaceChildren(...rows.map(([value, unit, about]) =>
    make("div", {}, make("b", {}, value, make("small", {}, ` ${unit}`)), make("span", {}, about))));
  if (!estimate && state.outcome?.message?.sample_id !== latest.sample_id) {
    $("values").prepend(make("p", {}, `Last sample: ${latest.sample_id}`));
  }
  $("plot").hidden = Boolean(estimate);
  if (estimate || plotted === result.id) return;
  plotted = result.id;
  request(`spectrum?id=${result.id}`, 5)
    .then((response) => response.json())
    .then((spectrum) => plotted === result.id && draw($("plot"), spectrum, state.bands))
    .catch(() => ((plotted = null), ($("plot").hidden = true)));
}

function editSample({ sample_id, result, readings }) {
  const about = { result_id: result.id };
  const undoReading = (id) => () => (closeSheet(), command("undo", { meter: true, result_id: id }));
  openSheet(sample_id, [
    button("Relabel", () => askText("The right ID", sample_id, (id) => command("relabel", { ...about, sample_id: id }))),
    button("Add a note", () => askText(`Note on ${sample_id}`, "", (text) => command("note", { ...about, text }))),
    ...readings.map(([id, value]) => button(`Undo ${state.meter.unit} ${value}`, undoReading(id))),
  ]);
}

function recentRow(sample) {
  const { sample_id, counts, result, meter_value, notes } = sample;
  if (!counts) {
    const why = result.accepted ? "withdrawn" : `rejected: ${words(result.flags)}`;
    return make("li", { className: "void" }, make("div", { className: "sample" }, make("b", {}, sample_id), make("span", {}, why)));
  }
  const facts = estimates(result).map(({ value, unit }) => `${value} ${unit}`);
  facts.push(meter_value !== null && `meter ${meter_value.toFixed(1)}`, words(result.flags), ...notes);
  const summary = button(make("b", {}, sample_id), () => editSample(sample), "sample");
  summary.append(make("span", {}, facts.filter(Boolean).join(" · ")));
  const undo = () => openSheet(`Withdraw ${sample_id}?`, [], () => command("undo", { result_id: result.id }));
  return make("li", {}, summary, button("Undo", undo));
}

function showStatus({ status, recent, factors, meter }) {
  const { next, broker } = status;
  $("station").textContent = `Station ${status.station}`;
  $("unsent").textContent = status.unsent;
  $("progress-name").textContent = next.list_size ? "List" : "Results";
  $("progress").textContent = next.list_size ? `${next.list_done} of ${next.list_size}` : status.results;
  Object.assign($("bar"), { hidden: !next.list_size, max: next.list_size ?? 1, value: next.list_done ?? 0 });
  $("next-id").textContent = next.sample_id;
  const unlisted = next.list_size && !next.list_row && next.position === 1 ? "not listed" : "";
  $("position").textContent = unlisted || (next.positions > 1 ? `${next.position} of ${next.positions}` : "");
  $("meter").textContent = meter.unit;
  $("operator").textContent = status.operator ?? "Operator";
  $("factors").hidden = !factors.length;
  $("set-time").hidden = status.time_trusted;

  const problems = [status.meter, status.gps, status.folder, ...status.models].map((part) => part?.problem);
  const refused = Object.keys(broker.refused).map((topic) => `The broker refuses the topic ${topic}.`);
  const warnings = [...status.warnings, ...problems, ...refused].filter(Boolean);
  const odd = recent[0]?.counts && recent[0].result.odd_position;
  const agreement = status.agreement.map(({ model, samples, bias, rmse }) =>
    `${model} against the meter: bias ${bias > 0 ? "+" : ""}${bias.toFixed(1)}, RMSE ${rmse.toFixed(1)} (n = ${samples})`);
  $("agreement").textContent = agreement.join("\n");

  // Rebuilt only on a change, or a finger that is already down would lose its button.
  const content = JSON.stringify([recent, warnings, status.models]);
  if (content === listed) return;
  listed = content;
  $("warnings").replaceChildren(...warnings.map((text) => make("p", { className: "warning" }, text)));
  if (status.reference_expiring) {
    const renew = button(`${warnings[0]} Tap here with the panel in place.`, () => command("reference"), "warning");
    $("warnings").firstChild.replaceWith(renew);
  }
  if (odd) $("warnings").append(button(`Tap to retake position ${odd}.`, () => command("retake"), "warning"));
  $("recent").replaceChildren(...recent.map(recentRow));
}

function show(fresh) {
  const [before, wasOffline] = [state, offline];
  [state, receivedAt, offline] = [fresh, performance.now(), null];
  const { outcome, status } = state;
  const isNew = outcome && outcome.edition !== before?.outcome?.edition;
  if (isNew || (outcome && wasOffline)) showOutcome(outcome);
  if (!outcome) verdict("", status.station, status.next_step);
  if (isNew && before) play(outcome.tone);
  const stopped = before?.status.state === "ready" && ["reference_expired", "no_instrument"].includes(status.state);
  if (stopped || (before && status.warnings.some((text) => !before.status.warnings.includes(text)))) play("warning");
  if (before?.status.state === "warming_up" && status.state === "needs_reference") play("done");
  showStatus(state);
  showLatest();
  tick();
}

function lost(why) {
  if (!offline) {
    play("warning");
    verdict("doubtful", "! No connection", why);
  }
  offline = why;
  $("latest").hidden = true;
  tick();
}

function askFactors() {
  const inputs = state.factors.map((name) => make("input", { name }));
  const entered = () => Object.fromEntries(inputs.filter(({ value }) => value).map(({ name, value }) => [name, value]));
  const labels = inputs.map((input) => make("label", {}, input.name, input));
  openSheet("Factors: a blank keeps its last value", labels, () => command("estimate", { factors: entered() }));
}

async function download() {
  const midnight = new Date(new Date().setHours(0, 0, 0, 0));
  const table = await (await request(`day.csv?midnight=${midnight.toISOString()}`, 600)).blob();
  const name = `${state.status.station} ${midnight.toLocaleDateString("sv")}.csv`; // Sweden writes 2027-06-01
  make("a", { href: URL.createObjectURL(table), download: name }).click();
}

const actions = {
  undo: () => command("undo"),
  skip: () => command("skip"),
  back: () => command("back"),
  retake: () => command("retake"),
  check: () => command("check"),
  "new-reference": () => command("reference"),
  "set-time": () => command("time", { unix_time: Date.now() / 1000 }),
  next: () => {
    askText("The next sample's ID", state.status.next.sample_id, (id) => command("next", { sample_id: id }));
    if (state.status.next.list_size) $("sheet-body").append(button("Back one row", () => (closeSheet(), command("back"))));
  },
  operator: () => askText("Operator", state.status.operator ?? "", (name) => command("operator", { name: name || null })),
  meter: () => {
    const owner = state.meter.comes_first ? state.status.next.sample_id : state.recent.find(({ counts }) => counts)?.sample_id;
    askNumber(`${state.meter.unit} of ${owner ?? "the last sample"}`, (value) => command("meter", { value }));
  },
  factors: askFactors,
  download: () => download().catch(failed),
};
for (const [id, action] of Object.entries(actions)) $(id).onclick = () => state && action();

// A tapped button gives up the focus, so that a pedal or a barcode reader always reaches the page.
addEventListener("click", ({ detail }) => detail && !$("sheet").open && document.activeElement.blur());

// A pedal sends Enter, Space or Page Down. A barcode reader types an ID, and then Enter or Tab.
let scanned = "";
let scannedAt = 0;
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if ($("sheet").open || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (performance.now() - scannedAt > 2000 || key === "Escape") scanned = "";
  if (key.length === 1 && (key !== " " || scanned)) {
    [scanned, scannedAt] = [scanned + key, performance.now()];
  } else if (scanned && ["Enter", "Tab"].includes(key)) {
    if (state?.status.state === "ready") command("measure", { sample_id: scanned, barcode: true });
    else command("next", { sample_id: scanned });
    scanned = "";
  } else if (["Enter", " ", "PageDown"].includes(key) && target.tagName !== "BUTTON") {
    if (!event.repeat) $("step").click();
  } else {
    return;
  }
  event.preventDefault();
});

setInterval(tick, 500);
follow(show, lost);
