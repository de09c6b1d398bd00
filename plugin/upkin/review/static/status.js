// The counts, and the progress of "accept all". Asking also tells the server that a page is open.

import { afterDecisions, ask, inTurn, onClick } from "./page.js";

const SECONDS = { resting: 20, working: 0.4 };
const panel = document.querySelector("#batch");
let running = false;
let timer;
let asked = 0;

function showBatch(batch) {
  const finished = running && !batch.running;
  running = batch.running;
  panel.hidden = !batch.message && !batch.problems.length;
  panel.querySelector("p").textContent = batch.message;
  Object.assign(panel.querySelector("progress"), { hidden: !running, max: batch.total || 1, value: batch.done });
  panel.querySelector("#stop").hidden = !running;
  panel.querySelector("#undo-all").hidden = !batch.undoable;
  const line = (textContent) => Object.assign(document.createElement("li"), { textContent });
  panel.querySelector("ul").replaceChildren(...batch.problems.map(line));
  if (finished && "reloads" in panel.dataset) afterDecisions(() => location.replace(location.pathname));
}

function refreshLater() {
  clearTimeout(timer);
  timer = setTimeout(refresh, 1000 * (running ? SECONDS.working : SECONDS.resting));
}

async function refresh() {
  const mine = (asked += 1);
  const status = await ask(document.body.dataset.status).catch(() => null);
  if (mine !== asked) return;
  if (status) {
    for (const tally of document.querySelectorAll("[data-count]")) {
      tally.textContent = status.counts[tally.dataset.count].toLocaleString("en");
    }
    if (panel) showBatch(status.batch);
  }
  refreshLater();
}

onClick("[data-batch]", (button) =>
  inTurn(async () => {
    const batch = await ask(button.dataset.batch, { method: "POST" });
    asked += 1; // an answer that is on its way is from before this
    running = true; // it may be over already
    showBatch(batch);
  }),
);
document.addEventListener("decided", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

if (panel) showBatch(JSON.parse(panel.dataset.start));
refreshLater();
