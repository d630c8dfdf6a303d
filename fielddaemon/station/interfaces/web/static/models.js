// The station's models: adding one, removing one, and adapting one to the meter.
import { send } from "./commands.js";
import { button, make, rebuild } from "./dom.js";
import { fetchJson } from "./link.js";
import { closing, openSheet } from "./sheets.js";
import { store } from "./store.js";
import { askAndWait, askRemoval, askUpload } from "./uploads.js";

const STARTER = "Switch on the starter model";
const STARTER_S = 60;

function askStarter() {
  const about = make("p", {}, "It gives chlorophyll, SPAD, nitrogen, dry mass and water from the next leaf on. It has not seen your crop, so its intervals are wide.");
  askAndWait(`${STARTER}?`, [about], () => false, () => fetchJson("starter", {}, STARTER_S, { method: "POST", type: "application/json", body: "" }));
}

const adaptLabel = (name) => `Adapt ${name} to the meter`;
const adapt = (name) => () => send(adaptLabel(name), "adapt", { name });

export function openModels({ models }) {
  const { offers_starter, adapting } = store.state;
  const remove = (name) => askRemoval(`Stop using ${name}? Its results are kept.`, "model", { name });
  openSheet("Models", [
    !models.length && make("p", {}, "There is none, so spectra are kept without values."),
    offers_starter && button(STARTER, askStarter),
    ...adapting.models.map((name) => button(adaptLabel(name), closing(adapt(name)))),
    ...models.map(({ name, sha256 }) => button(`Remove ${name} (${sha256.slice(0, 8)})`, () => remove(name))),
    button("Upload a model", () => askUpload("A model file (.onnx)", "model")),
  ]);
}

function adaptedCard({ model, samples, rmse_before, rmse_after }) {
  const text = `${model} is adapted to the meter, on ${samples} leaves: RMSE ${rmse_before.toPrecision(3)} before, ${rmse_after.toPrecision(3)} after.`;
  const takeBack = () => send(`Take back the adapting of ${model}`, "adapt", { name: model, take_back: true });
  return make("div", { className: "card" }, text, button("Take it back", takeBack));
}

// Under the values: whatever would now make them better.
export function showModelOffers() {
  const { status: { agreement, adapted }, offers_starter, adapting } = store.state;
  const ripe = adapting.models.filter((name) => agreement.some(({ model, samples }) => model === name && samples >= adapting.fewest_leaves));
  rebuild("model-offers", [offers_starter, ripe, adapted], () => [
    offers_starter && button(STARTER, askStarter, "card"),
    ...ripe.map((name) => button(adaptLabel(name), adapt(name), "card")),
    ...adapted.map(adaptedCard),
  ]);
}
