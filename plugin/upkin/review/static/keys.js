// The keyboard. A key presses the control that declares it in aria-keyshortcuts: the enlarged
// view's, else the current item's, its group's, a photo's tools, and then the page's.

import { openSheet, press, undoLast } from "./actions.js";
import { catchUp, current, inOrder, isWaiting, moveOn, selectEnd, step, stepRow, turnPage, whenSettled } from "./items.js";
import { decided, isBusy, tell } from "./page.js";
import { pan, viewer } from "./viewer.js";

const MOVES = {
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  ArrowUp: () => stepRow(-1),
  ArrowDown: () => stepRow(1),
  Home: () => selectEnd(false),
  End: () => selectEnd(true),
};
const PANS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function nameOf({ key, shiftKey, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey) return key === "z" && !altKey ? "Control+Z" : null;
  if (altKey) return null;
  if (key === " ") return "Space";
  if (key === "+") return "Plus";
  if (key === "Backspace") return "Delete"; // what a Mac has there
  return /^[a-z]$/i.test(key) ? (shiftKey ? "Shift+" : "") + key.toUpperCase() : key;
}

function controlFor(name) {
  const item = current();
  const within = (part, except = "") => [...(part?.querySelectorAll(`[aria-keyshortcuts]${except}`) ?? [])];
  return [
    ...within(viewer.open ? viewer : null, ":not([data-tool])"),
    ...within(item),
    ...within(item?.closest(".group")?.querySelector("header")),
    ...within(item?.dataset.photo ? document.querySelector("#menu") : null),
    ...within(document, ":not(.item *, .group *, #menu *, #viewer *, [hidden] *)"),
  ].find((control) => control.getAttribute("aria-keyshortcuts").split(" ").includes(name));
}

// Returns what is left to do once the page has settled, if anything.
function act(name) {
  const sheet = document.querySelector(".sheet[open]"); // it has opened since the key was typed
  if (sheet) return { Enter: () => document.activeElement.click(), Escape: () => sheet.close() }[name]?.();
  const control = controlFor(name);
  // No key may decide on a photo that the user cannot see.
  const onItem = name.startsWith("Arrow") || control?.closest(".item, .group, #menu");
  if (onItem && !viewer.open && catchUp()) return;
  if (name in MOVES) return current() && MOVES[name]();
  if (name === "Control+Z" || (name === "U" && !control)) return undoLast();
  if (!control && name === "A" && current()?.dataset.photo) return moveOn(current());
  if (!control && name === "Delete") return tell("No key deletes a photo. On a spare copy, Delete sets it aside.");
  if (control?.dataset.post) return press(control, { byKey: true });
  if (control?.dataset.sheet) return () => openSheet(control.dataset.sheet);
  if (control?.rel) return () => turnPage(control.rel);
  if (control?.tagName !== "INPUT") return control?.click();
  viewer.close();
  control.focus();
  control.select();
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const name = nameOf(event);
  if (!name || document.querySelector(".sheet[open]")) return;
  if (target.matches("input, select, textarea")) {
    if (name !== "Escape" && !(name === "ArrowDown" && target.type === "search")) return;
    target.blur();
    return current()?.focus();
  }
  if ((name === "Enter" && target.matches("a, button")) || (name === "Space" && target.matches("button"))) return;
  if (viewer.open && event.shiftKey && name in PANS) {
    event.preventDefault();
    return pan(...PANS[name]);
  }
  const known = name in MOVES ? current() : controlFor(name) || ["U", "Control+Z", "A", "Delete"].includes(name);
  if (known) event.preventDefault();
  // A key that is held down must not decide on photo after photo.
  if ((event.repeat && !(name in MOVES)) || (!known && !isBusy() && !isWaiting())) return;
  // What a key means may depend on an answer that is still to come. Then it waits, and is not lost.
  const depends = () => current()?.closest("[aria-busy]") || name === "U" || name === "Control+Z";
  if (isWaiting() || depends()) {
    if (event.repeat) return;
    inOrder(async () => {
      if (depends()) await decided();
      const later = act(name);
      if (later) await decided().then(later);
    });
  } else {
    const later = act(name);
    if (later) whenSettled(later);
  }
});
