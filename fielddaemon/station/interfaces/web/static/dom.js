// Building elements. Text is only ever set as text.

export const $ = (id) => document.getElementById(id);

// A child that is false, null or empty is left out.
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const button = (text, onclick, className = "") => make("button", { type: "button", onclick, className }, text);

export const row = (...children) => make("div", { className: "row" }, ...children);

// A line of a list that opens something.
export function listItem(title, detail, onclick, className = "") {
  return make("li", { className }, make("button", { type: "button", onclick }, make("b", {}, title), make("span", {}, detail)));
}

export function setText(id, text) {
  if ($(id).textContent !== String(text)) $(id).textContent = text;
}

export const scrollToTop = () => document.querySelector("main").scrollTo(0, 0);

const builtFrom = new Map();

// Only if `inputs` have changed, or a finger that is already down would lose its button.
export function rebuild(id, inputs, build) {
  const key = JSON.stringify(inputs);
  if (builtFrom.get(id) === key) return;
  builtFrom.set(id, key);
  $(id).replaceChildren(...build().filter(Boolean));
}
