// What every screen uses: clicks, messages, requests in order, and drawing the page anew in place.

import { morph } from "./morph.js";

const toast = document.querySelector("#toast");
let toastTimer;
let queue = Promise.resolve();
let queued = 0;
let drawn = 0;
let startsAfresh = false;

export const root = document.body.dataset.root;
export const isBusy = () => queued > 0;

export function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) handle(target, event);
  });
}

export function tell(message, { seconds = 6, undoable = false } = {}) {
  toast.querySelector("p").textContent = message;
  toast.querySelector("button").hidden = !undoable;
  toast.togglePopover(false); // showing it again puts it above a dialog that opened since
  toast.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.togglePopover(false), seconds * 1000);
}

async function request(url, options) {
  // Under the page's own no-referrer, some browsers would send "null" for the Origin.
  const response = await fetch(url, { referrerPolicy: "strict-origin", ...options }).catch(() => null);
  const closed = !response || response.status === 403;
  document.querySelector("#closed").hidden = !closed;
  if (closed) throw new Error("That was not saved: the page is no longer being served.");
  return response;
}

// Resolves to the server's JSON. A failure is an Error with a message for the user.
export async function ask(url, options = {}) {
  const response = await request(url, { ...options, headers: { Accept: "application/json", ...options.headers } });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.problem);
  return answer;
}

// Draws the page as the library stands now. What is marked data-stays keeps its place even if it
// has left its list, so that nothing moves under the pointer.
export async function redraw(url = location.href) {
  const mine = (drawn += 1);
  const afresh = startsAfresh || url !== location.href;
  const staying = afresh ? [] : [...document.querySelectorAll("[data-stays]")].map((each) => each.dataset.stays);
  const response = await request(url, { headers: { "Upkin-Stays": staying.join() } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (mine !== drawn || !page.querySelector("main")) return;
  if (afresh) startsAfresh = false;
  document.dispatchEvent(new Event("drawing"));
  for (const part of ["#sections", "main", "#hints"]) morph(document.querySelector(part), page.querySelector(part));
  document.title = page.title;
  document.body.dataset.stamp = page.body.dataset.stamp;
  history.replaceState(history.state, "", url);
  document.dispatchEvent(new Event("drawn"));
}

// Has the next drawing drop what has left its list.
export const startAfresh = () => (startsAfresh = true);

// Decisions go out one by one and in order, so that the keyboard never has to wait for them.
export function inTurn(task) {
  queued += 1;
  drawn += 1; // a drawing that is on its way is from before this
  queue = queue
    .then(task)
    .catch((error) => tell(error.message, { seconds: 10 }))
    .then(() => queued === 1 && redraw().catch(() => {}))
    .then(() => {
      queued -= 1;
      if (queued) return;
      for (const busy of document.querySelectorAll("[aria-busy]")) busy.ariaBusy = null;
      document.dispatchEvent(new Event("decided"));
    });
}

export async function decided() {
  while (queued) await queue;
}

// The second click of a double click would land on whatever the first has put there.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || event.target.closest("[data-repeats], input")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);

onClick("a[href]:not([rel])", async (link, event) => {
  if (!queued || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await decided();
  location.assign(link.href);
});
addEventListener("beforeunload", (event) => queued && event.preventDefault());

onClick("[data-theme]", () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.scheme = (dataset.scheme ?? system) === "dark" ? "light" : "dark";
  // The server remembers it: the browser would for one port only.
  inTurn(() => ask(`${root}theme/${dataset.scheme}`, { method: "POST" }));
});
