// The sheet that rises for typing and choosing.
import { $, button, make, setText } from "./dom.js";
import { explain } from "./link.js";
import { ignoreTapsBriefly } from "./taps.js";

export function closeSheet() {
  $("sheet").close();
  ignoreTapsBriefly();
  document.activeElement.blur(); // focus must not fall back on a button, where the pedal's Enter would press it
}
$("sheet-cancel").onclick = closeSheet;
$("sheet").oncancel = (event) => (event.preventDefault(), closeSheet());

export const closing = (action) => () => (closeSheet(), action());

export const showProblem = (text) => setText("sheet-problem", text);

// `confirmed` is what OK does. It may return a sentence, which keeps the sheet open with all that was typed.
export function openSheet(title, body, confirmed) {
  setText("sheet-title", title);
  showProblem("");
  $("sheet-body").replaceChildren(...body.filter(Boolean));
  $("sheet-ok").hidden = !confirmed;
  setText("sheet-cancel", confirmed ? "Cancel" : "Close");
  $("sheet").firstElementChild.onsubmit = (event) => {
    event.preventDefault();
    if (!confirmed) return;
    const problem = confirmed();
    if (typeof problem === "string") showProblem(problem);
    else closeSheet();
  };
  if (!$("sheet").open) $("sheet").showModal();
  $("sheet").scrollTo(0, 0);
  document.activeElement.blur(); // or the pedal would press the sheet's first button
  if (confirmed) $("sheet").querySelector("input")?.select();
}

// For a sheet whose content must be fetched. `fill` is given it, unless the operator has gone elsewhere meanwhile.
export async function openWhenFetched(title, fetching, fill) {
  const waiting = make("p", {}, "Asking the station…");
  openSheet(title, [waiting]);
  const stillWanted = () => waiting.isConnected && $("sheet").open;
  await fetching.then(
    (content) => stillWanted() && fill(content),
    (error) => stillWanted() && (waiting.remove(), showProblem(explain(error))),
  );
}

export const textInput = (properties) => make("input", { autocapitalize: "off", spellcheck: false, maxLength: 200, ...properties });

export function askText(title, value, answered, properties = {}) {
  const input = textInput({ value, ariaLabel: title, required: true, ...properties });
  openSheet(title, [input], () => answered(input.value.trim()));
}

// With its own keys, which are larger than a phone's and always have a point.
export function askNumber(title, answered) {
  const input = make("input", { inputMode: "none", ariaLabel: title, required: true, pattern: "-?\\d+([.,]\\d+)?" });
  const press = (key) => (input.value = key === "←" ? input.value.slice(0, -1) : input.value + key);
  const keys = [..."123456789.0←"].map((key) => button(key, () => (press(key), input.focus())));
  const keypad = make("div", { className: "keypad" }, ...keys);
  openSheet(title, [input, keypad], () => answered(Number(input.value.replace(",", "."))));
}
