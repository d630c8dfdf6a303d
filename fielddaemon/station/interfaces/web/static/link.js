// The page's link to the station.

// The token comes after # in the QR code's address. It is kept, and taken out of the address bar.
function pair() {
  if (location.hash.length > 1) localStorage.token = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}
pair();
addEventListener("hashchange", pair);

export class Refusal extends Error {}

export const pause = (ms) => new Promise((done) => setTimeout(done, ms));

export async function request(path, seconds, options = {}) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${localStorage.token ?? ""}` };
  const response = await fetch(path, { headers, signal: AbortSignal.timeout(seconds * 1000), ...options });
  if (!response.ok) throw new Refusal((await response.json()).text);
  return response;
}

// Sent again under the same id if the link fails, but only briefly: later, another leaf is in the clip.
export async function send(command) {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const options = { method: "POST", body: JSON.stringify({ id, ...command }) };
  for (const giveUp = performance.now() + 3000; performance.now() < giveUp; await pause(300)) {
    try {
      return await request("command", 2, options);
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
  }
  throw new Refusal("The station did not answer: when it is back, see under Recent whether this was done.");
}

// Calls `show` with each new state, and `lost` while there is none. It never gives up.
export async function follow(show, lost) {
  let giveUp;
  addEventListener("offline", () => giveUp()); // sooner than the time-out, when the phone itself notices
  for (let edition = ""; ; await pause(edition ? 40 : 1000)) {
    try {
      const response = await new Promise((resolve, reject) => {
        giveUp = reject;
        request(`state?after=${edition}`, edition ? 14 : 4).then(resolve, reject);
      });
      const state = await response.json();
      edition = state.edition;
      show(state);
    } catch (error) {
      edition = "";
      lost(error instanceof Refusal ? error.message : "Move closer. The page reconnects by itself.");
    }
  }
}
