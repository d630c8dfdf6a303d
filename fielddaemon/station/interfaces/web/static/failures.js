// The commands of this phone that were not done, each with a way to send it again.
import { discard, failures, sendAgain } from "./commands.js";
import { button, make, rebuild, row } from "./dom.js";

function card(entry) {
  const { label, fate, why } = entry;
  if (fate === "stale") return button(`Not done: ${label}. ${why}`, () => discard(entry), "card doubtful");
  const title = make("b", {}, `✕ ${fate === "refused" ? "Not done" : "No answer"}: ${label}`);
  const answers = row(button("Discard", () => discard(entry)), button("Send again", () => sendAgain(entry)));
  return make("div", { className: "card rejected" }, title, fate === "refused" && why, answers);
}

export const showFailures = () => rebuild("failures", failures(), () => failures().map(card));
