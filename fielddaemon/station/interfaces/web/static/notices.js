// The one place for what the operator should know of the station. The station's own come from `notices` in view.py.
import { send } from "./commands.js";
import { button, make, rebuild } from "./dom.js";
import { play, silent } from "./sounds.js";
import { store } from "./store.js";

const notice = (text, onclick) => (onclick ? button(text, onclick, "card doubtful") : make("p", { className: "card doubtful" }, text));

export function soundNotices(before, now) {
  const [was, is] = [before.status.state, now.status.state];
  const stopped = was === "ready" && ["reference_expired", "no_instrument"].includes(is);
  if (stopped || now.notices.some((text) => !before.notices.includes(text))) play("warning");
  if (was === "warming_up" && is === "needs_reference") play("done");
}

export function showNotices() {
  const { notices, status: { reference_expiring, time_trusted } } = store.state;
  const renew = (text) => notice(`${text} Tap here with the panel in place.`, () => send("New reference", "reference"));
  const setTime = () => send("Set the time", "time", { unix_time: Date.now() / 1000 });
  rebuild("notices", [notices, reference_expiring, time_trusted, silent()], () => [
    ...notices.map((text, index) => (reference_expiring && index === 0 ? renew(text) : notice(text))),
    !time_trusted && notice("The station's clock is not set. Tap to use this phone's time.", setTime),
    silent() && notice("Tap once to switch the sound on.", () => {}),
  ]);
}
