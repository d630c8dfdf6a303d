// A pedal sends Enter, Space or Page Down. A barcode reader types an ID, and then Enter or Tab.
import { send, sendAsSeen } from "./commands.js";
import { $ } from "./dom.js";
import { store } from "./store.js";
import { DOUBLE_TAP_MS, ignoreTapsBriefly } from "./taps.js";

let typed = "";
let typedAt = 0;
let last = {}; // the latest barcode, and when it came

function scanned(sample_id) {
  const twice = sample_id === last.sample_id && performance.now() - last.at < DOUBLE_TAP_MS;
  last = { sample_id, at: performance.now() };
  ignoreTapsBriefly(); // some readers end with two Enters, and the second is no pedal
  if (twice || !store.state) return;
  if (store.state.status.state === "ready") sendAsSeen(`Measure ${sample_id}`, "measure", { sample_id, barcode: true });
  else send(`Make ${sample_id} next`, "next", { sample_id });
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.closest("dialog") || $("sheet").open || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (performance.now() - typedAt > 2000 || key === "Escape") typed = "";
  if (key.length === 1 && (key !== " " || typed)) {
    [typed, typedAt] = [typed + key, performance.now()];
  } else if (typed && ["Enter", "Tab"].includes(key)) {
    scanned(typed.trim());
    typed = "";
  } else if (["Enter", " ", "PageDown"].includes(key) && target.tagName !== "BUTTON") {
    if (!event.repeat) $("step").click();
  } else {
    return;
  }
  event.preventDefault();
});
