// "Not the same", and taking it back. The cards stay in place until the page is loaded again.

import { current, redrawViewer } from "./cards.js";
import { ask, inTurn, onClick, tell } from "./page.js";
import { remember } from "./undo.js";

function send(card, url, apply) {
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  card.focus({ preventScroll: true });
  inTurn(async () => {
    const answer = await ask(url, { method: "POST" }).finally(() => (card.ariaBusy = null));
    apply(answer);
    redrawViewer();
    if (answer.note) tell(answer.note);
  });
}

function separate(card, query = "") {
  remember(card);
  send(card, card.dataset.separate + query, ({ left, undo }) => {
    for (const id of left) {
      const other = document.getElementById(`photo-${id}`);
      if (!other) continue;
      other.classList.add("apart");
      other.dataset.rejoin = undo;
    }
  });
}

onClick("[data-separates]", (button) => separate(button.closest(".card")));

onClick("[data-breaks]", (button) => {
  const members = [...button.closest(".group").querySelectorAll(".card:not(.apart)")];
  separate(members.includes(current()) ? current() : members[0], "?all");
});

onClick("[data-rejoins]", (button) => {
  const card = button.closest(".card");
  const url = card.dataset.rejoin;
  send(card, url, () => {
    for (const other of document.querySelectorAll(".card.apart")) {
      if (other.dataset.rejoin === url) other.classList.remove("apart");
    }
  });
});
