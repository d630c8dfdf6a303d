// The token comes after # in the QR code's address. It replaces the one that this phone keeps only if the station
// refuses that one and takes the new, so that a stray #fragment unpairs nothing.

let offered = "";
let trying = false;

function takeFromAddress() {
  offered = location.hash.slice(1) || offered;
  history.replaceState(null, "", location.pathname);
}
takeFromAddress();
addEventListener("hashchange", takeFromAddress);

export const token = () => (trying ? offered : (localStorage.token ?? ""));

export function tokenAccepted() {
  if (trying) localStorage.token = offered;
  trying = false;
}

// Whether there is another to try at once.
export function tokenRefused() {
  trying = !trying && Boolean(offered);
  return trying;
}
