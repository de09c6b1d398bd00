// The enlarged view of the current photo. In a group it holds a second file too, beside the first
// or beneath it to flick to, and both show the same part at the same size.

import { press } from "./actions.js";
import { current, items, select, step, whenSettled } from "./items.js";
import { onClick, root } from "./page.js";

export const viewer = document.querySelector("#viewer");
const stage = viewer.querySelector(".panes");
const LARGE = Number(viewer.dataset.large);
const MOST_ZOOM = 8; // screen pixels for one of the photo's

const panes = new Map(); // by card
let view = { zoom: 1, x: 0.5, y: 0.5 }; // a zoom of 1 fits; x and y are the centre, as shares of the sides
let shown;
let other;

const groupOf = (card) => card?.closest(".group");
const sidesOf = ({ dataset: { width, height, turn } }) => (turn % 180 ? [+height, +width] : [+width, +height]);

// Screen pixels for one of the photo's, when it just fits.
function fitOf(card) {
  const [width, height] = sidesOf(card);
  const well = panes.get(card).querySelector(".well");
  return Math.min(well.clientWidth / width, well.clientHeight / height);
}

// The zoom at which the larger file shows pixel for pixel.
const fullZoom = () => Math.max(...[...panes.keys()].map((card) => 1 / fitOf(card) / devicePixelRatio));

function partnerOf(card) {
  const mates = [...(groupOf(card)?.querySelectorAll("[data-photo]") ?? [])].filter((mate) => mate !== card);
  if (mates.includes(other)) return other;
  if (mates.includes(shown)) return shown;
  return mates.find((mate) => "lead" in mate.dataset) ?? mates[0];
}

function newPane(card) {
  const pane = viewer.querySelector("template").content.firstElementChild.cloneNode(true);
  // The thumbnail stands in, so that a key never acts on a photo other than the one in view.
  Object.assign(pane.querySelector("img"), { src: card.querySelector("img").src, alt: card.querySelector("img").alt });
  return pane;
}

function load(card, size) {
  const pane = panes.get(card);
  if (pane.dataset.size === size || pane.dataset.size === "full") return;
  pane.dataset.size = size;
  // Not for the photos that the user only passes.
  setTimeout(async () => {
    if (!pane.isConnected || pane.dataset.size !== size) return;
    const image = Object.assign(new Image(), { alt: pane.querySelector("img").alt, draggable: false });
    image.src = `${root}photos/${card.dataset.photo}/1/${size}`;
    await image.decode().catch(() => {});
    if (pane.dataset.size !== size) return;
    if (image.naturalWidth) pane.querySelector("img").replaceWith(image);
    pane.dataset.loaded = size;
    // The server keeps what it has made, so the next photo will be there at once.
    const next = items()[items().indexOf(card) + 1]?.dataset.photo;
    if (next && size === "large") new Image().src = `${root}photos/${next}/1/large`;
    place();
  }, 100);
}

function place() {
  if (!viewer.open) return;
  const [width, height] = sidesOf(shown);
  const well = panes.get(shown).querySelector(".well");
  const scale = fitOf(shown) * view.zoom;
  const within = (centre, seen) => (seen >= 1 ? 0.5 : Math.min(Math.max(centre, seen / 2), 1 - seen / 2));
  view.x = within(view.x, well.clientWidth / (width * scale));
  view.y = within(view.y, well.clientHeight / (height * scale));
  for (const [card, pane] of panes) {
    const own = fitOf(card) * view.zoom;
    const [across, down] = sidesOf(card).map((side) => side * own);
    Object.assign(pane.querySelector("img").style, {
      width: `${card.dataset.width * own}px`,
      height: `${card.dataset.height * own}px`,
      translate: `calc(${(0.5 - view.x) * across}px - 50%) calc(${(0.5 - view.y) * down}px - 50%)`,
      rotate: `${card.dataset.turn}deg`,
      scale: "mirrored" in card.dataset ? "-1 1" : "1",
    });
    load(card, view.zoom > 1 || Math.min(across, down) * devicePixelRatio > LARGE ? "full" : "large");
    pane.toggleAttribute("data-loading", pane.dataset.loaded !== pane.dataset.size);
  }
  viewer.toggleAttribute("data-zoomed", view.zoom > 1);
  viewer.querySelector("output").value = view.zoom > 1 ? `${Math.round(100 * scale * devicePixelRatio)}%` : "Fit";
}

function copyOf(node) {
  const copy = node.cloneNode(true);
  copy.querySelector(".actions")?.remove();
  return copy;
}

// The card's and its group's buttons, for the mouse. Their keys go to the originals.
function proxiesFor(card) {
  const header = groupOf(card)?.querySelector("header");
  return [card, header].flatMap((part) =>
    [...(part?.querySelectorAll("[data-post]") ?? [])].map((button) => {
      const proxy = button.cloneNode(true);
      for (const name of ["data-post", "aria-keyshortcuts", "tabindex"]) proxy.removeAttribute(name);
      proxy.addEventListener("click", () => settle(press(button, { byKey: true })));
      return proxy;
    }),
  );
}

function draw() {
  if (!viewer.open) return;
  const card = current();
  if (!card?.dataset.photo) return viewer.close();
  if (card !== shown && !(groupOf(card) && groupOf(card) === groupOf(shown))) view = { zoom: 1, x: 0.5, y: 0.5 };
  [other, shown] = [partnerOf(card), card];
  const cards = items().filter((item) => item === shown || item === other);
  for (const old of panes.keys()) if (!cards.includes(old)) panes.delete(old);
  for (const each of cards) {
    const pane = panes.get(each) ?? panes.set(each, newPane(each)).get(each);
    pane.toggleAttribute("data-chosen", each === shown);
    pane.querySelector("figcaption").replaceChildren(copyOf(each.querySelector(".about")));
  }
  if (cards.some((each, at) => stage.children[at] !== panes.get(each)) || stage.children.length > cards.length) {
    stage.replaceChildren(...cards.map((each) => panes.get(each)));
  }
  viewer.toggleAttribute("data-paired", Boolean(other));
  viewer.querySelector(".decisions").replaceChildren(...proxiesFor(card));
  place();
}

function open({ sideBySide }) {
  if (!viewer.open) {
    view = { zoom: 1, x: 0.5, y: 0.5 };
    shown = other = undefined;
    // Not modal, so that a message's Undo can be clicked.
    for (const part of document.querySelectorAll("body > :is(header, main, footer)")) part.inert = true;
    viewer.show();
    viewer.focus();
  }
  viewer.toggleAttribute("data-beside", sideBySide);
  viewer.querySelector("[data-view=beside]").ariaPressed = sideBySide;
  draw();
}

// `at` is the point that stays put, in pixels from the middle of its pane.
function zoomTo(zoom, at = [0, 0]) {
  const next = Math.min(Math.max(zoom, 1), Math.max(fullZoom() * MOST_ZOOM, 4));
  const [width, height] = sidesOf(shown).map((side) => side * fitOf(shown));
  view.x += (at[0] / width) * (1 / view.zoom - 1 / next);
  view.y += (at[1] / height) * (1 / view.zoom - 1 / next);
  view.zoom = next;
  place();
}

const toggleZoom = (at) => zoomTo(view.zoom > 1 ? 1 : Math.max(fullZoom(), 2), at);

function shift(x, y) {
  const [width, height] = sidesOf(shown).map((side) => side * fitOf(shown) * view.zoom);
  view.x += x / width;
  view.y += y / height;
  place();
}

export const pan = (x, y) => shift(160 * x, 160 * y);

function settle(later) {
  if (later) whenSettled(later);
}

function fromMiddle(event) {
  const { left, top, width, height } = event.target.closest(".well").getBoundingClientRect();
  return [event.clientX - left - width / 2, event.clientY - top - height / 2];
}

const VIEWS = {
  previous: () => settle(step(-1)),
  next: () => settle(step(1)),
  in: () => zoomTo(view.zoom * 1.5),
  out: () => zoomTo(view.zoom / 1.5),
  toggle: () => toggleZoom(),
  beside: () => open({ sideBySide: !viewer.hasAttribute("data-beside") }),
  flick: () => {
    const to = other;
    open({ sideBySide: false });
    select(to);
  },
};

onClick("[data-view]", (button) => VIEWS[button.dataset.view]());
onClick("[data-enlarge]", (button) => {
  select(button.closest(".item"), { reveal: false });
  open({ sideBySide: false });
});
onClick("[data-compare]", (button) => {
  if (!groupOf(button).contains(current())) select(groupOf(button).querySelector(".item"), { reveal: false });
  open({ sideBySide: true });
  // The file to decide on is the one that is not the group's best.
  if ("lead" in shown.dataset) select(other);
});

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    if (event.target.closest(".well")) zoomTo(view.zoom * 1.0025 ** -event.deltaY, fromMiddle(event));
  },
  { passive: false },
);

stage.addEventListener("pointerdown", (down) => {
  const pane = down.target.closest(".pane");
  const well = down.target.closest(".well");
  if (down.button || !pane) return;
  const choose = () => select([...panes.keys()].find((card) => panes.get(card) === pane));
  if (!well) return pane.hasAttribute("data-chosen") || choose();
  let last = down;
  let travelled = 0;
  well.setPointerCapture(down.pointerId);
  well.onpointermove = (move) => {
    shift(last.clientX - move.clientX, last.clientY - move.clientY);
    travelled += Math.hypot(last.clientX - move.clientX, last.clientY - move.clientY);
    last = move;
  };
  well.onlostpointercapture = () => {
    well.onpointermove = null;
    if (travelled < 4) toggleZoom(fromMiddle(down));
  };
});

// The close event comes too late for a key that follows at once.
const closeDialog = viewer.close.bind(viewer);
viewer.close = () => {
  if (!viewer.open) return;
  for (const part of document.querySelectorAll("body > [inert]")) part.inert = false;
  closeDialog();
  panes.clear();
  stage.replaceChildren();
  select(current());
};

for (const type of ["selected", "drawn"]) document.addEventListener(type, draw);
addEventListener("resize", place);
