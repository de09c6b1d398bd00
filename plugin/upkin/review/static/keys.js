// The keyboard. A key presses the control that declares it in aria-keyshortcuts: the current
// card's if it has one, else its group's, else the page's.

import { current, selectEnd, step, stepRow } from "./cards.js";

const MOVES = {
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  ArrowUp: () => stepRow(-1),
  ArrowDown: () => stepRow(1),
  Home: () => selectEnd(false),
  End: () => selectEnd(true),
};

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

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(".sheet[open]")) return;
  if (target.matches("input")) {
    if (event.key === "Escape" || event.key === "ArrowDown") current()?.focus();
    return;
  }
  const name = nameOf(event);
  if ((name === "Enter" && target.matches("a, button")) || (name === "Space" && target.matches("button"))) return;
  if (Object.hasOwn(MOVES, name)) {
    event.preventDefault();
    MOVES[name]();
    return;
  }
  const control = controlFor(name);
  if (!control) return;
  event.preventDefault();
  if (event.repeat) return; // a key that is held down must not decide on photo after photo
  if (control.type === "search") control.select();
  else control.click();
});
