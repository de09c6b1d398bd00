// The keyboard. A key presses the control that declares it in aria-keyshortcuts: the current
// card's if it has one, else its group's, else the page's.

import { catchUp, current, selectEnd, step, stepRow } from "./cards.js";
import { afterDecisions } from "./page.js";

const MOVES = {
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  ArrowUp: () => stepRow(-1),
  ArrowDown: () => stepRow(1),
  Home: () => selectEnd(false),
  End: () => selectEnd(true),
};
let typedAhead = 0;

function nameOf({ key, shiftKey }) {
  if (key === " ") return "Space";
  return /^[a-z]$/i.test(key) ? (shiftKey ? "Shift+" : "") + key.toUpperCase() : key;
}

function controlFor(name) {
  const declaring = (controls) =>
    [...controls].find((control) => control.getAttribute("aria-keyshortcuts").split(" ").includes(name));
  const card = current();
  const heading = card?.closest(".group")?.querySelector("header");
  const own = [card, heading].flatMap((part) => [...(part?.querySelectorAll("[aria-keyshortcuts]") ?? [])]);
  return (
    declaring(own.filter((control) => control.checkVisibility())) ??
    declaring(document.querySelectorAll("[aria-keyshortcuts]:not(.card *, .group *)")) ??
    (name === "Enter" && !card?.dataset.state ? card?.querySelector(".frame") : null)
  );
}

function press(name) {
  const control = controlFor(name);
  // No key may decide on a photo that the user cannot see.
  if ((name.startsWith("Arrow") || control?.closest(".card, .group")) && catchUp()) return;
  if (name in MOVES) return MOVES[name]();
  if (control?.type !== "search") return control?.click();
  control.focus();
  control.select();
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(".sheet[open]")) return;
  if (target.matches("input")) {
    if (event.key === "Escape" || event.key === "ArrowDown") current()?.focus();
    return;
  }
  const name = nameOf(event);
  if ((name === "Enter" && target.matches("a, button")) || (name === "Space" && target.matches("button"))) return;
  if (name in MOVES ? current() : controlFor(name)) event.preventDefault();
  // A key that is held down must not decide on photo after photo.
  if (event.repeat && !(name in MOVES)) return;
  // What a key means may depend on an answer that is still to come. Then it waits, and is not lost.
  if (typedAhead || current()?.ariaBusy || name === "U") {
    typedAhead += 1;
    afterDecisions(() => {
      typedAhead -= 1;
      press(name);
    });
  } else {
    press(name);
  }
});
