// The page's requests to the station.
import { token, tokenAccepted, tokenRefused } from "./pairing.js";
import { secondsSinceState, store } from "./store.js";

// The station said no, and why. Any other error means that it did not answer.
export class Refusal extends Error {}
class Unpaired extends Refusal {}

export const explain = (error) =>
  error instanceof Refusal ? error.message : "The station did not answer: move closer, and try again.";

export const pause = (ms) => new Promise((done) => setTimeout(done, ms));

export async function request(path, seconds, { type = "application/json", ...options } = {}) {
  const headers = { "Content-Type": type, Authorization: `Bearer ${token()}` };
  const response = await fetch(path, { headers, signal: AbortSignal.timeout(seconds * 1000), ...options });
  if (!response.ok) throw new (response.status === 403 ? Unpaired : Refusal)((await response.json()).text);
  return response;
}

export const fetchJson = async (route, query, seconds = 10, options = {}) =>
  (await request(`${route}?${new URLSearchParams(query)}`, seconds, options)).json();

// On the station's clock. It refuses a command that the Wi-Fi has held up for longer.
const deadline = () => (store.state ? Math.ceil(store.state.clock + secondsSinceState() + 4) : "");

// Sent again if the link fails, but only briefly: later, another leaf is in the clip.
export async function post(command) {
  for (const giveUp = performance.now() + 3000; ; await pause(300)) {
    try {
      return await request(`command?by=${deadline()}`, 2, { method: "POST", body: JSON.stringify(command) });
    } catch (error) {
      if (error instanceof Refusal || performance.now() > giveUp) throw error;
    }
  }
}

function whyLost(error) {
  if (error instanceof Unpaired) return { name: "Not paired", advice: error.message };
  if (error instanceof Refusal) return { name: "Station fault", advice: error.message };
  return { name: "No connection", advice: "Move closer. The page reconnects by itself." };
}

let interrupt;
addEventListener("offline", () => interrupt?.()); // sooner than the time-out, when the phone itself notices

// Calls `show` with each new state, and `lost` while there is none. It never gives up.
export async function follow(show, lost) {
  for (let edition = ""; ; ) {
    try {
      const state = await new Promise((resolve, reject) => {
        interrupt = reject;
        fetchJson("state", { after: edition }, edition ? 14 : 4).then(resolve, reject);
      });
      tokenAccepted();
      edition = state.edition;
      queueMicrotask(() => show(state)); // so that a fault in drawing is not taken for lost Wi-Fi
      await pause(40);
    } catch (error) {
      edition = "";
      if (error instanceof Unpaired && tokenRefused()) continue;
      lost(whyLost(error));
      await pause(1000);
    }
  }
}
