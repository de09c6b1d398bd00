// The current card, moving among cards, and the enlarged view that follows it.

import { afterDecisions, onClick } from "./page.js";

const viewer = document.querySelector("#viewer");
const cards = () => [...document.querySelectorAll(".card")];

export const current = () => document.querySelector(".card.current");

export function select(card, { focus = true } = {}) {
  if (!card) return;
  if (card !== current()) {
    current()?.setAttribute("tabindex", -1);
    current()?.classList.remove("current");
    card.classList.add("current");
    card.tabIndex = 0;
  }
  if (focus) {
    card.focus({ preventScroll: true });
    if (card === cards()[0]) scrollTo(0, 0);
    card.scrollIntoView({ block: "nearest" });
  }
  redrawViewer();
}

export function selectNext(card, selector) {
  const all = cards();
  select(all.slice(all.indexOf(card) + 1).find((other) => other.matches(selector)) ?? card);
}

export function step(by) {
  const all = cards();
  const card = all[all.indexOf(current()) + by];
  const link = document.querySelector(by > 0 ? "a[rel=next]" : "a[rel=prev]");
  if (card) select(card);
  else if (link && !viewer.open) afterDecisions(() => location.assign(link.href + (by > 0 ? "" : "#last")));
}

// To the card in the nearest row above or below that stands most nearly in line.
export function stepRow(by) {
  const from = current()?.getBoundingClientRect();
  if (!from) return;
  const [nearest] = cards()
    .map((card) => {
      const box = card.getBoundingClientRect();
      return { card, down: Math.round((box.top - from.top) * by), across: Math.abs(box.left - from.left) };
    })
    .filter(({ down }) => down > 0)
    .sort((a, b) => a.down - b.down || a.across - b.across);
  select(nearest?.card);
}

function isInView(card) {
  const { top, bottom } = card.getBoundingClientRect();
  const margin = (bottom - top) / 3;
  return top + margin < innerHeight && bottom - 2 * margin > 0;
}

// After scrolling, the current card may be out of sight. Returns whether one in sight took its place.
export function catchUp() {
  const card = current() && !isInView(current()) && cards().find(isInView);
  select(card);
  return Boolean(card);
}

export const selectEnd = (last) => select(cards().at(last ? -1 : 0));

export function redrawViewer() {
  if (!viewer.open) return;
  const source = current().querySelector(".frame");
  const frame = viewer.querySelector(".frame");
  const image = frame.querySelector("img");
  frame.dataset.turn = source.dataset.turn;
  if (frame.dataset.large !== source.dataset.large) {
    // The thumbnail stands in, so that a key never acts on a photo other than the one in view.
    const wanted = (frame.dataset.large = source.dataset.large);
    const thumbnail = source.querySelector("img").cloneNode();
    image.replaceWith(Object.assign(thumbnail, { loading: "eager" }));
    frame.classList.remove("missing");
    const large = Object.assign(new Image(), { alt: thumbnail.alt });
    large.onload = () => thumbnail.replaceWith(large);
    setTimeout(() => thumbnail.isConnected && (large.src = wanted), 120);
  }
  const lines = [...current().querySelectorAll(".verdict, .place, .facts, .remark")];
  const shown = lines.filter((line) => line.checkVisibility());
  viewer.querySelector(".caption").replaceChildren(...shown.map((line) => line.cloneNode(true)));
}

onClick("[data-enlarge]", (button) => {
  if (viewer.open) return viewer.close();
  viewer.showModal();
  viewer.focus();
  select(button.closest(".card"));
});
onClick("#viewer .frame", () => viewer.close());
viewer.addEventListener("close", () => select(current()));

document.addEventListener("focusin", ({ target }) => select(target.closest(".card"), { focus: false }));

const markMissing = (image) => image.closest(".frame, .now")?.classList.add("missing");
document.addEventListener("error", ({ target }) => markMissing(target), true);
for (const image of document.querySelectorAll(".card img")) {
  if (image.complete && image.currentSrc && !image.naturalWidth) markMissing(image);
}

// Coming back from a photo's matches leads to that photo.
onClick("a.frame", (link) => history.replaceState(link.closest(".card").dataset.path, ""));
const visited = cards().find((card) => card.dataset.path === history.state);
if (visited) select(visited);
else if (location.hash === "#last") selectEnd(true);
else select(cards()[0], { focus: false });
