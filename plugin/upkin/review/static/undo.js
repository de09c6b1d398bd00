// Where the current card has nothing to undo, U goes back through this page's decisions.

import { select } from "./cards.js";
import { leave, onClick, tell } from "./page.js";

const history = [];

export const remember = (card) => history.push(card);

onClick("#undo-last", () =>
  leave(() => {
    while (history.length) {
      const card = history.pop();
      const undo = card.querySelector("[aria-keyshortcuts=U]");
      if (undo?.checkVisibility()) {
        select(card);
        undo.click();
        return;
      }
    }
    tell("There is nothing to undo on this page.", 3);
  }),
);
