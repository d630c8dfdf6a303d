// Told apart by rhythm as well as pitch, since a phone's speaker has no bass. Each note is [Hz, seconds].
const TUNES = {
  accepted: [[1047, 0.09], [1568, 0.18]],
  doubtful: [[1047, 0.09], [1568, 0.09], [1047, 0.09], [1568, 0.09], [1047, 0.09]],
  withheld: [[784, 0.12], [784, 0.12], [784, 0.12]],
  rejected: [[392, 0.3], [262, 0.55]],
  done: [[1319, 0.06]],
  warning: [[2093, 0.25], [1760, 0.25], [2093, 0.25], [1760, 0.25]],
};

const audio = new AudioContext();
if (navigator.audioSession) navigator.audioSession.type = "playback"; // an iPhone's silent switch would mute it
// Browsers keep a page silent until it has been touched.
for (const type of ["click", "keydown"]) addEventListener(type, () => audio.resume());

export const silent = () => audio.state !== "running";

let freeAt = 0;

export function play(name) {
  if (silent()) return;
  navigator.vibrate?.(name === "rejected" ? [300, 100, 300] : 60);
  let at = Math.max(audio.currentTime, freeAt);
  for (const [frequency, seconds] of TUNES[name]) {
    const note = new OscillatorNode(audio, { frequency, type: name === "rejected" ? "sawtooth" : "triangle" });
    note.connect(audio.destination);
    note.start(at);
    note.stop(at + seconds);
    at += seconds + 0.04;
  }
  freeAt = at + 0.15;
}
