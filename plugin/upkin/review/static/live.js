// Following the library and the work in the background. Asking also tells the server that a page is open.

import { present } from "./actions.js";
import { isWaiting } from "./items.js";
import { morph } from "./morph.js";
import { ask, isBusy, redraw, root, startAfresh } from "./page.js";

const SECONDS = { working: 0.5, resting: 1, hidden: 20 };
const panel = document.querySelector("#jobs");
let timer;
let looking = false;

async function look() {
  if (looking) return;
  looking = true;
  clearTimeout(timer);
  try {
    const { stamp, jobs, finished } = await ask(`${root}status`);
    morph(panel, Object.assign(document.createElement("template"), { innerHTML: jobs }).content);
    if (finished) startAfresh();
    const stale = finished || stamp !== document.body.dataset.stamp;
    if (stale && !document.hidden && !isBusy() && !isWaiting()) await redraw();
    if (finished && !document.hidden) {
      // Each outcome is handed out once, so no message returns on the next page.
      for (const outcome of await ask(`${root}jobs/outcomes`, { method: "POST" })) present(outcome);
    }
  } catch {
    // The server has gone, which the page shows.
  }
  looking = false;
  const pace = document.hidden ? "hidden" : panel.children.length ? "working" : "resting";
  timer = setTimeout(look, 1000 * SECONDS[pace]);
}

document.addEventListener("decided", look);
document.addEventListener("visibilitychange", look);
look();
