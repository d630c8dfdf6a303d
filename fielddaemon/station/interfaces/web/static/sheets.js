// Building elements, and the sheet that rises for typing. Text is only ever set as text.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const button = (text, onclick, className = "") => make("button", { type: "button", onclick, className }, text);

export const closeSheet = () => $("sheet").close();
$("sheet-cancel").onclick = closeSheet;

export function openSheet(title, body, confirmed) {
  $("sheet-title").textContent = title;
  $("sheet-body").replaceChildren(...body);
  $("sheet-ok").hidden = !confirmed;
  $("sheet").firstElementChild.onsubmit = () => void confirmed?.();
  if (!$("sheet").open) $("sheet").showModal();
  $("sheet").querySelector("input")?.select();
}

// Focus must not fall back on a button, where the pedal's Enter would press it.
$("sheet").onclose = () => document.activeElement.blur();

export function askText(title, value, answered) {
  const input = make("input", { value, ariaLabel: title, autocapitalize: "off", spellcheck: false });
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
