// What the page knows of the station.

export const store = {
  state: null, // the latest from the station
  receivedAt: 0,
  lost: null, // while there is no link: { name, advice }
};

export const secondsSinceState = () => (performance.now() - store.receivedAt) / 1000;

// For a change that does not come from the station.
export const redraw = () => dispatchEvent(new Event("redraw"));
