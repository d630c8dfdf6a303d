// The station's models: adding one, and removing one.
import { button, make } from "./dom.js";
import { openSheet } from "./sheets.js";
import { askRemoval, askUpload } from "./uploads.js";

export function openModels({ models }) {
  const remove = (name) => askRemoval(`Stop using ${name}? Its results are kept.`, "model", { name });
  openSheet("Models", [
    !models.length && make("p", {}, "There is none, so spectra are kept without values."),
    ...models.map(({ name, sha256 }) => button(`Remove ${name} (${sha256.slice(0, 8)})`, () => remove(name))),
    button("Upload a model", () => askUpload("A model file (.onnx)", "model")),
  ]);
}
