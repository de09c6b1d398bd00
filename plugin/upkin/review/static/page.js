// What every part of a page uses: clicks, messages, and requests to the server.

const toast = document.querySelector("#toast");
let toastTimer;
let queue = Promise.resolve();
let queued = 0;

export function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) handle(target, event);
  });
}

export function tell(message, seconds = 7) {
  toast.textContent = message;
  toast.togglePopover(false); // showing it again puts it above a dialog that opened since
  toast.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.togglePopover(false), seconds * 1000);
}

// Resolves to the answer. A failure is an Error with a message for the user.
export async function ask(url, options = {}) {
  const response = await fetch(url, {
    headers: { Accept: "application/json" },
    // Under the page's own no-referrer, some browsers would send "null" for the Origin.
    referrerPolicy: "strict-origin",
    ...options,
  }).catch(() => null);
  const closed = !response || response.status === 403;
  document.querySelector("#closed").hidden = !closed;
  if (closed) throw new Error("That was not saved: the page is no longer being served.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.problem);
  return answer;
}

// Decisions go out one by one and in order, so that the keyboard never has to wait for them.
export function inTurn(task) {
  queued += 1;
  queue = queue
    .then(task)
    .catch((error) => tell(error.message))
    .then(() => {
      queued -= 1;
      if (!queued) document.dispatchEvent(new Event("decided"));
    });
}

export async function afterDecisions(go) {
  while (queued) await queue;
  go();
}

onClick("a[href]", (link, event) => {
  if (!queued || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  afterDecisions(() => location.assign(link.href));
});
addEventListener("beforeunload", (event) => queued && event.preventDefault());

onClick("[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
onClick("[data-closes]", (button) => button.closest("dialog").close());
