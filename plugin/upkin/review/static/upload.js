// Looking for photos like a file that is dropped, pasted or chosen.

import { ask, decided, onClick, tell } from "./page.js";

const input = document.querySelector("#file");
const cover = document.querySelector("#drop");
const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

async function lookFor(file) {
  if (!file) return;
  const limit = Number(input.dataset.limit);
  if (file.size > limit) {
    tell(`${file.name} has more than ${limit / 1e6} MB. Use “upkin similar” for it.`);
    return;
  }
  tell(`Looking for photos like ${file.name}…`, { seconds: 600 });
  try {
    // A folder can be dropped too, and fetch would blame the server for it.
    await file.slice(0, 1).arrayBuffer();
    const url = `${input.dataset.url}?${new URLSearchParams({ name: file.name })}`;
    const answer = await ask(url, { method: "POST", body: file });
    await decided();
    location.assign(answer.location);
  } catch (error) {
    tell(error instanceof DOMException ? `Cannot read ${file.name}. Choose one photo.` : error.message);
  }
}

onClick("[data-chooses]", () => input.click());
input.addEventListener("change", () => {
  lookFor(input.files[0]);
  input.value = "";
});
document.addEventListener("paste", (event) => lookFor(event.clipboardData.files[0]));

document.addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  cover.hidden = false;
});
cover.addEventListener("dragleave", () => (cover.hidden = true));
document.addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  cover.hidden = true;
  lookFor(event.dataTransfer.files[0]);
});
