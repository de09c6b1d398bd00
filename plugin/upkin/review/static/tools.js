// What can be done to any photo, wherever it is shown. A tool acts on the current card.

import { post } from "./actions.js";
import { current, select, whenSettled } from "./items.js";
import { decided, onClick, root, tell } from "./page.js";

const menu = document.querySelector("#menu");

const show = (card, way) => post(`${root}photos/show?as=${card.dataset.photo}:${card.dataset[way]}`, { item: card });
const visit = (path) => decided().then(() => location.assign(root + path));

const TOOLS = {
  left: (card) => show(card, "left"),
  right: (card) => show(card, "right"),
  mirror: (card) => show(card, "mirror"),
  similar: (card) => visit(`similar/${card.dataset.photo}`),
  reveal: (card) => post(`${root}photos/${card.dataset.photo}/reveal`),
  path: (card) =>
    navigator.clipboard.writeText(JSON.parse(card.dataset.exactPath ?? "null") ?? card.dataset.path).then(
      () => tell(`Copied ${card.dataset.path}`),
      () => tell(`The browser would not copy ${card.dataset.path}`, { seconds: 20 }),
    ),
};

function openMenu(x, y) {
  menu.togglePopover(true);
  const { width, height } = menu.getBoundingClientRect();
  menu.style.left = `${Math.max(8, Math.min(x, innerWidth - width - 8))}px`;
  menu.style.top = `${Math.max(8, Math.min(y, innerHeight - height - 8))}px`;
}

onClick("[data-tool]", (button) => {
  const card = button.closest(".card") ?? current();
  const use = () => TOOLS[button.dataset.tool](card);
  menu.togglePopover(false);
  // A second turn starts from the outcome of the first.
  if (card.closest("[aria-busy]")) whenSettled(use);
  else use();
});

onClick("[data-menu]", (button) => {
  const { left, bottom } = button.getBoundingClientRect();
  openMenu(left, bottom + 4);
});

document.addEventListener("contextmenu", (event) => {
  const card = event.target.closest("[data-photo]");
  if (!card || event.shiftKey) return;
  event.preventDefault();
  select(card, { reveal: false });
  openMenu(event.clientX, event.clientY);
});

// The menu is closed by hand: a popover's own way would close it as the right button comes up.
const close = ({ target }) => menu.contains(target) || menu.togglePopover(false);
for (const type of ["pointerdown", "keydown", "scroll"]) document.addEventListener(type, close);
