// Deciding on one photo's turn.

import { current, redrawViewer, select, selectNext } from "./cards.js";
import { ask, inTurn, onClick, tell } from "./page.js";
import { remember } from "./undo.js";

const LABELS = { 0: "Leave as it is", 90: "Turn right", 180: "Turn over", 270: "Turn left" };
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const within360 = (degrees) => (degrees + 360) % 360;

function show(card, turn) {
  const frame = card.querySelector(".frame");
  const from = turn - (within360(turn - frame.dataset.turn + 90) - 90);
  frame.dataset.turn = turn;
  if (from !== turn && !calm.matches) {
    const rotate = [`${from}deg`, `${turn}deg`];
    frame.querySelector("img").animate({ rotate }, { duration: 140, easing: "ease-out" });
  }
  card.classList.toggle("changed", turn !== Number(card.dataset.saved));
  card.querySelector(".verdict.as-changed b").textContent = LABELS[within360(turn - card.dataset.before)];
  redrawViewer();
}

// The card keeps its element and its images, so that nothing flickers or loses its place.
function update(html) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
  const card = document.getElementById(fresh.id);
  if (!card) return;
  Object.assign(card.dataset, fresh.dataset);
  const hadFocus = card.querySelector(".about").contains(document.activeElement);
  const samePicture = card.querySelector(".frame").dataset.large === fresh.querySelector(".frame").dataset.large;
  for (const part of samePicture ? [".about"] : [".about", ".frame", ".now"]) {
    card.querySelector(part).replaceWith(fresh.querySelector(part));
  }
  card.querySelector(".now").dataset.turn = card.dataset.before;
  show(card, Number(card.dataset.saved));
  if (hadFocus) card.focus({ preventScroll: true });
}

onClick("[data-rotates]", (button) => {
  const card = button.closest(".card");
  if (card.ariaBusy) return;
  show(card, within360(Number(card.querySelector(".frame").dataset.turn) + Number(button.dataset.rotates)));
});

// This comes first, so that "accept all" does not overrule a card that the user has turned.
document.querySelector("#accept-all")?.addEventListener("click", () => {
  for (const button of document.querySelectorAll(".card.changed .accept")) button.click();
});

onClick("[data-decides]", (button, event) => {
  const card = button.closest(".card");
  const action = button.dataset.decides;
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  const url = `${card.dataset.actions}/${action}?turn=${card.querySelector(".frame").dataset.turn}`;
  inTurn(async () => {
    const answer = await ask(url, { method: "POST" }).finally(() => (card.ariaBusy = null));
    answer.cards.forEach(update);
    if (answer.problem && card !== current()) tell(answer.problem);
  });
  if (action !== "undo") remember(card);
  // A key moves on to the next photo to decide on. Under the pointer, the page holds still.
  if (event.detail) card.focus({ preventScroll: true });
  else if (action === "undo") select(card);
  else selectNext(card, "[data-state=open]:not([aria-busy])");
});
