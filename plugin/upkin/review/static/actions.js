// Buttons that change something, the sheets that ask first, and undo.
//
//   data-post=URL   sends a decision. The answer may hold a `message`, a `run` to undo, and `problems`
//   data-sheet=URL  opens a sheet with the `html` of the answer
//   data-undoes     its item's changes are no longer there for U to take back
//   data-then       "on": a key moves on to the next open item; "afresh": decided items leave the page

import { current, moveOn, select, whenSettled } from "./items.js";
import { ask, inTurn, onClick, root, startAfresh, tell } from "./page.js";

const sheet = document.querySelector("#sheet");
const report = document.querySelector("#report");

// This tab's runs, oldest first. Earlier ones are on the History screen.
const runs = () => JSON.parse(sessionStorage[root] ?? "[]");
const setRuns = (all) => (sessionStorage[root] = JSON.stringify(all.slice(-500)));

export function present({ message, run, problems = [] }, item) {
  if (run) setRuns([...runs(), { run, item: item?.id }]);
  if (problems.length) {
    const line = (textContent) => Object.assign(document.createElement("li"), { textContent });
    report.querySelector("p").textContent = message;
    report.querySelector("ul").replaceChildren(...problems.map(line));
    report.querySelector("[data-undo-last]").hidden = !run;
    report.hidden = false;
  } else if (message) {
    tell(message, { undoable: Boolean(run), seconds: run ? 10 : 6 });
  }
}

// Sends a decision, with `body` as JSON. An item stays busy until the page shows the outcome.
export function post(url, { item, body, afresh } = {}) {
  if (item) item.ariaBusy = "true";
  inTurn(async () => {
    const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
    const answer = await ask(url, { method: "POST", ...json });
    present(answer, item);
    if (afresh) startAfresh();
  });
}

// Returns what is left to do once the page has settled, if anything.
export function press(button, { byKey }) {
  const scope = button.closest(".item, .group");
  if (scope?.closest("[aria-busy]")) return;
  const { then } = button.dataset;
  // What has been typed into the button's form goes along.
  const typed = [...(button.form?.querySelectorAll("input") ?? [])].filter((input) => input.value !== input.defaultValue);
  const url = button.dataset.post + typed.map(({ name, value }) => `&${new URLSearchParams({ [name]: value })}`).join("");
  if ("undoes" in button.dataset) setRuns(runs().filter(({ run, item }) => ![item, `run-${run}`].includes(scope.id)));
  post(url, { item: scope, afresh: then === "afresh" });
  // The button may be about to become its own opposite.
  if (scope?.contains(document.activeElement)) current().focus({ preventScroll: true });
  button.closest("dialog.sheet")?.close();
  if (then === "afresh" && "turnsPage" in button.dataset) return () => select(document.querySelector(".item"));
  if (then === "on" && byKey) return moveOn(current());
}

onClick("[data-post]", (button, event) => {
  const later = press(button, { byKey: !event.detail });
  if (later) whenSettled(later);
});

export function undoLast() {
  const last = runs().at(-1);
  report.hidden = true;
  if (!last) return tell("Nothing is left to undo in this tab. History has the earlier changes.");
  setRuns(runs().slice(0, -1));
  post(`${root}history/${last.run}/undo`, { afresh: !last.item?.startsWith("photo") });
  return () => {
    const back = document.getElementById(last.item);
    select(back?.querySelector(".item") ?? back);
  };
}

onClick("[data-undo-last]", () =>
  whenSettled(() => {
    const later = undoLast();
    if (later) whenSettled(later);
  }),
);

export async function openSheet(url) {
  try {
    sheet.innerHTML = (await ask(url)).html;
  } catch (error) {
    return tell(error.message, { seconds: 10 });
  }
  if (!sheet.open) sheet.showModal();
  sheet.querySelector("[autofocus]")?.focus();
}

onClick("[data-sheet]", (button) => whenSettled(() => openSheet(button.dataset.sheet)));
sheet.addEventListener("submit", (event) => {
  event.preventDefault();
  openSheet(`${event.target.action}?${new URLSearchParams(new FormData(event.target))}`);
});
sheet.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault(); // it is still down from opening the sheet
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  const controls = [...sheet.querySelectorAll("button, input")];
  controls.at((controls.indexOf(document.activeElement) + by) % controls.length).focus();
});

onClick("[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
onClick("[data-closes]", (button) => button.closest("dialog").close());
onClick("[data-hides]", () => (report.hidden = true));
