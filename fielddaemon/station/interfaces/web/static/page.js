// Shows the station's state, and turns taps and keys into commands. The station decides everything else.
//
//   The link      link, pairing, commands, store
//   Input         taps, keyboard, controls
//   The screen    header, values, plot, failures, verdict, questions, notices, samples, downloads, sounds
//   Sheets        sheets, meter, factors, sample-sheet, sample-list, models, uploads
//   Shared        dom, words
import { linkLost, takeAnswers } from "./commands.js";
import { showBigButton, showControls } from "./controls.js";
import { showDownloads } from "./downloads.js";
import { showFailures } from "./failures.js";
import { showHeader } from "./header.js";
import "./keyboard.js";
import { follow } from "./link.js";
import { showModelOffers } from "./models.js";
import { showNotices, soundNotices } from "./notices.js";
import { showQuestions } from "./questions.js";
import { showRecent } from "./samples.js";
import { play } from "./sounds.js";
import { store } from "./store.js";
import { showValues } from "./values.js";
import { noteOutcome, showVerdict } from "./verdict.js";

const ALWAYS = [showFailures, showVerdict, showBigButton];
const WITH_A_STATE = [showHeader, showValues, showQuestions, showNotices, showModelOffers, showRecent, showDownloads, showControls];

function draw() {
  if (store.state || store.lost) for (const show of ALWAYS) show();
  if (store.state) for (const show of WITH_A_STATE) show();
}

function received(state) {
  const before = store.lost ? null : store.state;
  Object.assign(store, { state, receivedAt: performance.now(), lost: null });
  noteOutcome(state, Boolean(before));
  if (before) soundNotices(before, state);
  takeAnswers(state);
}

function lost(why) {
  if (!store.lost) play("warning");
  store.lost = why;
  linkLost();
}

addEventListener("redraw", draw);
setInterval(draw, 500); // for the clocks
follow(received, lost);
