// The one list of downloads. The station says what it offers, in downloads.py.
import { button, make, rebuild } from "./dom.js";
import { explain, request } from "./link.js";
import { redraw, store } from "./store.js";

let preparing = null; // the label of the one under way; the rest of the page goes on meanwhile
let problem = "";

async function download({ label, path, ending }) {
  const midnight = new Date(new Date().setHours(0, 0, 0, 0));
  const name = `${store.state.status.station} ${midnight.toLocaleDateString("sv")}${ending}`; // Sweden writes 2027-06-01
  [preparing, problem] = [label, ""];
  redraw();
  try {
    const href = URL.createObjectURL(await (await request(path.replace("{midnight}", midnight.toISOString()), 900)).blob());
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    problem = `Not downloaded. ${explain(error)}`;
  }
  preparing = null;
  redraw();
}

export function showDownloads() {
  const { downloads } = store.state;
  const offer = (each) => Object.assign(button(preparing === each.label ? "Preparing…" : each.label, () => download(each)), { disabled: Boolean(preparing) });
  rebuild("downloads", [downloads, preparing, problem], () => [problem && make("p", { className: "card rejected", role: "alert" }, problem), ...downloads.map(offer)]);
}
