// The current item (a photo's card, or a row), and moving among items and from page to page.

import { decided, onClick, redraw } from "./page.js";

export const items = () => [...document.querySelectorAll("main .item")];
export const current = () => document.querySelector(".item[data-current]");

let waiting = Promise.resolve();
let waiters = 0;
let before;

export const isWaiting = () => waiters > 0;

// Runs a task after those that wait already.
export function inOrder(task) {
  waiters += 1;
  waiting = waiting
    .then(task)
    .catch(() => {}) // the server has gone, which the page shows
    .then(() => (waiters -= 1));
}

// Likewise, and not before every decision so far has been answered and drawn.
export const whenSettled = (task) => inOrder(() => decided().then(task));

export function select(item, { reveal = true } = {}) {
  if (!item) return;
  if (item !== current()) {
    current()?.setAttribute("tabindex", -1);
    current()?.removeAttribute("data-current");
    item.toggleAttribute("data-current", true);
  }
  item.tabIndex = 0;
  if (reveal) {
    item.focus({ preventScroll: true });
    if (item === items()[0]) scrollTo(0, 0);
    item.closest(".group")?.scrollIntoView({ block: "nearest" });
    item.scrollIntoView({ block: "nearest" });
  }
  document.dispatchEvent(new Event("selected"));
}

// Resolves to whether there was such a page.
export async function turnPage(rel, { toEnd = false } = {}) {
  const link = document.querySelector(`a[rel=${rel}]`);
  if (!link) return false;
  await redraw(link.href);
  selectEnd(toEnd);
  return true;
}

export function step(by) {
  const all = items();
  const item = all[all.indexOf(current()) + by];
  if (item) return select(item);
  return () => turnPage(by > 0 ? "next" : "prev", { toEnd: by < 0 });
}

// To the item in the nearest row above or below that stands most nearly in line.
export function stepRow(by) {
  const from = current().getBoundingClientRect();
  const [nearest] = items()
    .map((item) => {
      const box = item.getBoundingClientRect();
      return { item, down: Math.round((box.top - from.top) * by), across: Math.abs(box.left - from.left) };
    })
    .filter(({ down }) => down > 0)
    .sort((a, b) => a.down - b.down || a.across - b.across);
  if (nearest) return select(nearest.item);
  return () => turnPage(by > 0 ? "next" : "prev", { toEnd: by < 0 });
}

export const selectEnd = (last) => select(items().at(last ? -1 : 0));

// To the next item that awaits a decision, which may be on the next page.
export function moveOn(item) {
  const isOpen = (other) => other.matches("[data-open]") && !other.closest("[aria-busy]");
  const next = (from) => items().slice(items().indexOf(from) + 1).find(isOpen);
  if (next(item)) return select(next(item));
  return async () => {
    // An item that has left the page has handed over to its neighbour already.
    if (!item.isConnected) return select(current());
    if (next(item)) return select(next(item));
    await turnPage("next");
  };
}

function isInView(item) {
  const { top, bottom } = item.getBoundingClientRect();
  const margin = (bottom - top) / 3;
  return top + margin < innerHeight && bottom - 2 * margin > 0;
}

// After scrolling, the current item may be out of sight. Returns whether one in sight took its place.
export function catchUp() {
  const item = current() && !isInView(current()) && items().find(isInView);
  select(item);
  return Boolean(item);
}

onClick("a[rel]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { rel } = link;
  whenSettled(() => turnPage(rel));
});

// A button that took the focus from a click would be pressed again by Enter or Space.
document.addEventListener("mousedown", (event) => {
  const control = event.target.closest("button, a[href]");
  if (!control || control.closest(".sheet")) return;
  event.preventDefault();
  const group = control.closest(".group");
  const inGroup = group && !group.contains(current()) && group.querySelector(".item");
  select(control.closest(".item") ?? inGroup, { reveal: false });
  document.activeElement.blur();
  current()?.focus({ preventScroll: true });
});
document.addEventListener("focusin", ({ target }) => select(target.closest(".item"), { reveal: false }));

document.addEventListener("drawing", () => {
  before = { all: items(), item: current(), focused: current()?.contains(document.activeElement) };
});
document.addEventListener("drawn", () => {
  const { all, item, focused } = before;
  const at = all.indexOf(item);
  const isThere = (other) => other.isConnected;
  const isNew = (other) => !all.includes(other);
  // A card that has moved to another group is a new element with the same id.
  const same = item?.isConnected ? item : item?.id && document.getElementById(item.id);
  const untouched = at === 0 && !focused && items()[0];
  const heir = untouched || same || all.slice(at + 1).find(isThere) || items().find(isNew) || all.findLast(isThere);
  select(heir, { reveal: false });
  if (focused && !heir?.contains(document.activeElement)) heir?.focus({ preventScroll: true });
});

const markMissing = (image) => image.toggleAttribute("data-missing", !image.naturalWidth);
for (const type of ["load", "error"]) {
  document.addEventListener(type, ({ target }) => target.tagName === "IMG" && markMissing(target), true);
}
for (const image of document.querySelectorAll("main img")) if (image.complete && image.currentSrc) markMissing(image);

// Coming back from another screen leads to the item that was left.
document.addEventListener("click", () => current()?.id && history.replaceState(current().id, ""));
const visited = document.getElementById(history.state ?? location.hash.slice(1));
if (visited?.matches(".item")) select(visited);
else select(items()[0], { reveal: false });
