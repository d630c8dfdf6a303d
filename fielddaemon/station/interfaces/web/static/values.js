// The values of the sample in hand: one trait large, and the rest small. A tap on a small one makes it the large one.
import { $, button, make, rebuild, scrollToTop, setText } from "./dom.js";
import { showSpectrum } from "./plot.js";
import { openSample } from "./sample-sheet.js";
import { redraw, store } from "./store.js";
import { chosenTrait, factorsInWords, inWords, meterInWords, shortened, traitsOf } from "./words.js";

// None after a new leaf's rejection or a withdrawal, so that no number stands beside the wrong leaf.
function sampleToShow() {
  const { outcome, recent, in_hand, status, takes_leaves } = store.state;
  if (store.lost) return null;
  if (outcome?.message?.subject === "factors") return recent.find(({ result }) => result.id === outcome.message.id);
  return status.in_hand ? in_hand : recent.find(({ is_leaf }) => is_leaf === takes_leaves);
}

function large(sample, trait, named) {
  const { value, unit, name, interval, remark } = trait ?? { value: sample.meter_value?.toFixed(1), unit: store.state.meter.unit, name: "meter" };
  const className = `number ${`${value}${unit}`.length > 9 ? "long" : ""}`;
  const badWhite = inWords(sample.flags.filter((flag) => flag === "bad_white")); // it comes to light after the verdict
  const facts = [!named && `Sample ${shortened(sample.sample_id, 30)}`, trait && meterInWords(sample), remark, badWhite, ...factorsInWords(sample.result)];
  const whole = button(make("b", { className }, value ?? "–", make("small", {}, ` ${unit}`)), () => openSample(sample));
  whole.append(
    make("span", { className: "about" }, name, interval && `\n95% interval\n${interval}`),
    make("span", { className: "whose" }, facts.filter(Boolean).join(" · ")),
  );
  return whole;
}

function small({ name, value, unit, interval, remark }) {
  const choose = () => {
    localStorage.trait = name;
    redraw();
    scrollToTop();
  };
  const tile = button(make("small", {}, name), choose);
  tile.append(make("b", {}, value ?? "–", make("small", {}, ` ${unit}`)), make("small", {}, [interval, remark].filter(Boolean).join(", ")));
  return tile;
}

const agreementInWords = ({ model, samples, bias, rmse }) =>
  `${model} against the meter: bias ${bias > 0 ? "+" : ""}${bias.toFixed(1)}, RMSE ${rmse.toFixed(1)} (n = ${samples})`;

export function showValues() {
  const found = sampleToShow();
  const sample = found?.counts ? found : null;
  const traits = sample ? traitsOf(sample.result) : [];
  const chosen = chosenTrait(traits);
  const named = Boolean(sample) && store.state.outcome?.message?.id === sample.result.id && $("headline").textContent.includes(shortened(sample.sample_id));
  $("value").hidden = !sample || (!chosen && sample.meter_value === null);
  rebuild("value", [sample, chosen, named], () => [sample && large(sample, chosen, named)]);
  rebuild("traits", [traits, chosen], () => traits.filter((trait) => trait !== chosen).map(small));
  showSpectrum(sample?.is_leaf ? sample.result.id : null, store.state.bands);
  setText("agreement", store.state.status.agreement.map(agreementInWords).join("\n"));
}
