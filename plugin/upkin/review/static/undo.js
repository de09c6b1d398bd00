// Where the current card has nothing to undo, U goes back through this page's decisions.

import { select } from "./cards.js";
import { onClick, tell } from "./page.js";

const decided = [];

export const remember = (card) => decided.push(card);

onClick("#undo-last", () => {
  while (decided.length) {
    const card = decided.pop();
    const undo = card.querySelector("[aria-keyshortcuts=U]");
    if (undo?.checkVisibility()) {
      select(card);
      undo.click();
      return;
    }
  }
  tell("There is nothing to undo on this page.", 3);
});
