// Moving the outlines on a page, by pointer or by keys. Points are in the page's stored pixels.

import { post } from "./actions.js";
import { current, select, whenSettled } from "./items.js";
import { onClick } from "./page.js";

const stage = document.querySelector("#stage");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SMALLEST_DRAG = 4; // on the screen
const WHOLE = 4;
let corner = WHOLE;
let drag;
let nudged;
let presses = 0;

const surface = () => stage.querySelector(".stored");
const outlineOf = (item) => document.getElementById(`outline-${item?.dataset.number}`);
const cornersOf = (outline) => [...outline.querySelector("polygon").points].map(({ x, y }) => [x, y]);

function stored(x, y) {
  const point = new DOMPoint(x, y).matrixTransform(surface().getScreenCTM().inverse());
  return [point.x, point.y];
}

function draw(outline, corners) {
  outline.querySelector("polygon").setAttribute("points", corners.join(" "));
  outline.querySelectorAll("circle").forEach((circle, at) => {
    circle.setAttribute("cx", corners[at][0]);
    circle.setAttribute("cy", corners[at][1]);
  });
}

// One corner or all, by a way on the screen. Nothing is moved further off the page than it is.
function moved(corners, which, across, down) {
  const [from, to] = [stored(0, 0), stored(across, down)];
  const moves = (_, at) => which === WHOLE || at === which;
  const way = [stage.dataset.width, stage.dataset.height].map((limit, axis) => {
    const places = corners.filter(moves).map((point) => point[axis]);
    const [least, most] = [Math.min(0, -Math.min(...places)), Math.max(0, limit - Math.max(...places))];
    return Math.min(Math.max(to[axis] - from[axis], least), most);
  });
  return corners.map(([x, y], at) => (moves(null, at) ? [x + way[0], y + way[1]] : [x, y]));
}

function save(outline) {
  const { number } = outline.dataset;
  post(number ? `${stage.dataset.url}/${number}/move` : stage.dataset.url, { body: cornersOf(outline) });
  delete stage.dataset.editing;
  if (!number) selectNew();
}

const selectNew = () => whenSettled(() => select(document.querySelector(".prints .item:last-child")));
onClick("#add", selectNew);

function mark() {
  for (const each of stage.querySelectorAll(".current")) each.classList.remove("current");
  const outline = outlineOf(current());
  outline?.classList.add("current");
  outline?.querySelectorAll("circle")[corner]?.classList.add("current");
}
for (const type of ["selected", "drawn"]) document.addEventListener(type, mark);
mark();

stage.addEventListener("pointerdown", (event) => {
  if (event.button || !event.target.closest(".stored")) return;
  event.preventDefault();
  const outline = event.target.closest(".outline");
  const grabbed = outline ? [...outline.querySelectorAll("circle")].indexOf(event.target) : -1;
  corner = grabbed < 0 ? WHOLE : grabbed;
  if (outline) select(document.getElementById(`print-${outline.dataset.number}`), { reveal: false });
  drag = { outline, corners: outline && cornersOf(outline), x: event.clientX, y: event.clientY };
  stage.setPointerCapture(event.pointerId);
});

stage.addEventListener("pointermove", ({ clientX, clientY }) => {
  if (!drag) return;
  const [across, down] = [clientX - drag.x, clientY - drag.y];
  drag.began ||= Math.hypot(across, down) >= SMALLEST_DRAG;
  if (!drag.began) return;
  stage.dataset.editing = "";
  if (drag.corners) return draw(drag.outline, moved(drag.corners, corner, across, down));
  if (!drag.outline) {
    drag.outline = surface().appendChild(document.createElementNS(surface().namespaceURI, "g"));
    drag.outline.innerHTML = "<polygon/>";
  }
  const start = stored(drag.x, drag.y);
  const [end] = moved([start], WHOLE, across, down);
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => [start[axis], end[axis]].sort((a, b) => a - b));
  draw(drag.outline, [[left, top], [right, top], [right, bottom], [left, bottom]]);
});

stage.addEventListener("lostpointercapture", () => {
  if (drag?.began) save(drag.outline);
  drag = null;
});

function saveNudges() {
  if (nudged) save(nudged);
  nudged = null;
  presses = 0;
}

// Before the page's own keys, to which an arrow means the next print.
addEventListener(
  "keydown",
  (event) => {
    const outline = outlineOf(current());
    if (!outline || event.target.matches("input") || document.querySelector("dialog[open]")) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.shiftKey && event.key in ARROWS) {
      presses += 1;
      const [across, down] = ARROWS[event.key].map((way) => way * Math.min(1 + presses / 8, 10));
      stage.dataset.editing = "";
      draw(outline, moved(cornersOf(outline), corner, across, down));
      nudged = outline;
    } else {
      saveNudges();
      if (event.key.toLowerCase() !== "c" || event.shiftKey) return;
      corner = (corner + 1) % (WHOLE + 1);
      mark();
    }
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  true,
);
addEventListener("keyup", ({ key }) => key === "Shift" && saveNudges());
addEventListener("blur", saveNudges);
