// A double tap, or a bouncing pedal, is one press, whatever has come under the finger meanwhile.

export const DOUBLE_TAP_MS = 600;
const SAME_SPOT_PX = 48;

let last = { at: -Infinity };

// After a sheet closes, the big button is where OK was, so a tap anywhere is ignored.
export const ignoreTapsBriefly = () => (last = { at: performance.now(), anywhere: true });

addEventListener("click", (event) => {
  const pressed = event.target.closest("button");
  if (!pressed) return;
  const { clientX: x, clientY: y } = event;
  const near = last.anywhere || Math.hypot(x - last.x, y - last.y) < SAME_SPOT_PX;
  if (near && performance.now() - last.at < DOUBLE_TAP_MS) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    last = { at: pressed.closest(".keypad") ? -Infinity : performance.now(), x, y }; // 44 is two taps on one key
  }
  // A tapped button gives up the focus, so that a pedal or a barcode reader always reaches the page.
  if (event.detail) pressed.blur();
}, { capture: true });
