// Shows frames that tfviz drew. `Contents` in snapshots/page.py describes the data.
"use strict";

const MARGIN = 24;
const ZOOM_STEP = 1.3;
const DRAG_PIXELS = 4; // A shorter move is a click.

const part = (id) => document.getElementById(id);
const { width, height, nodes, frames, pieces, readings } = JSON.parse(part("contents").textContent);
const [stage, drawing, slider] = ["stage", "drawing", "slider"].map(part);
const lastFrame = frames.length - 1;
const camera = { x: 0, y: 0, zoom: 1, fitted: true };
let position = 0;
let chosen = null;

// Pan and zoom.

function moveCamera(x, y, zoom, fitted = false) {
  Object.assign(camera, { x, y, zoom, fitted });
  part("camera").setAttribute("transform", `translate(${x} ${y}) scale(${zoom})`);
}

function fittingZoom() {
  return Math.min(stage.clientWidth / width, stage.clientHeight / height, 1.5);
}

function fit() {
  const zoom = fittingZoom();
  const [x, y] = [stage.clientWidth - width * zoom, stage.clientHeight - height * zoom];
  moveCamera(x / 2, y / 2, zoom, true);
}

function zoomBy(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const zoom = Math.max(fittingZoom() / 2, Math.min(camera.zoom * factor, 8));
  const ratio = zoom / camera.zoom;
  moveCamera(x - (x - camera.x) * ratio, y - (y - camera.y) * ratio, zoom);
}

function zoomAt(factor, clientX, clientY) {
  const { left, top } = stage.getBoundingClientRect();
  zoomBy(factor, clientX - left, clientY - top);
}

function bringIntoSight({ box: [left, top, across, down] }) {
  const shift = (start, size, room) =>
    start >= 0 && start + size <= room ? 0 : Math.max((room - size) / 2, MARGIN) - start;
  const { x, y, zoom } = camera;
  const dx = shift(x + left * zoom, across * zoom, stage.clientWidth);
  const dy = shift(y + top * zoom, down * zoom, stage.clientHeight);
  if (dx || dy) moveCamera(x + dx, y + dy, zoom);
}

// Steps.

function upTo(index, apply, start) {
  return frames.slice(0, index + 1).reduce(apply, start);
}

function edited(shown, frame) {
  for (const [start, end, added] of frame.edits) {
    shown = shown.slice(0, start).concat(added, shown.slice(end));
  }
  return shown;
}

function goTo(index) {
  position = Math.max(0, Math.min(index, lastFrame));
  const frame = frames[position];
  drawing.innerHTML = upTo(position, edited, []).map((piece) => pieces[piece]).join("");
  part("sentence").textContent = frame.sentence;
  part("count").textContent = `${position} of ${lastFrame}`;
  slider.value = position;
  for (const id of ["first", "back"]) part(id).setAttribute("aria-disabled", position === 0);
  for (const id of ["next", "last"]) part(id).setAttribute("aria-disabled", position === lastFrame);
  if (frame.running !== null && !camera.fitted) bringIntoSight(nodes[frame.running]);
  choose(chosen);
}

// The card of the node that was clicked.

function withText(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function choose(index) {
  areas[chosen]?.classList.remove("chosen");
  areas[index]?.classList.add("chosen");
  chosen = index;
  part("card").hidden = index === null;
  if (index === null) return;
  part("label").textContent = nodes[index].label;
  part("about").textContent = nodes[index].about;
  const latest = upTo(position, (before, frame) => frame.readings[index] ?? before, null);
  const lines = readings[latest].flatMap(({ title, facts, entries }) =>
    [withText("h3", title), withText("p", facts), withText("pre", entries)]);
  part("readings").replaceChildren(...lines.filter((line) => line.textContent));
}

const areas = nodes.map((node, index) => {
  const area = document.createElementNS(stage.namespaceURI, "rect");
  const [x, y, width, height] = node.box;
  const attributes = { x, y, width, height, rx: 9, tabindex: 0, role: "button" };
  for (const [name, value] of Object.entries(attributes)) area.setAttribute(name, value);
  area.setAttribute("aria-label", node.label);
  area.classList.toggle("open", node.open);
  area.dataset.index = index;
  area.onkeydown = (event) => ["Enter", " "].includes(event.key) && choose(index);
  area.onfocus = () => area.matches(":focus-visible") && bringIntoSight(node);
  return part("nodes").appendChild(area);
});

// Mouse, fingers and keys.

const pointers = new Map();
let dragged = false;

stage.onpointerdown = (event) => {
  if (event.button !== 0) return;
  pointers.set(event.pointerId, event);
  dragged = pointers.size > 1;
};

window.onpointermove = (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  if (!dragged && apart(event, before) < DRAG_PIXELS) return;
  dragged = true;
  const other = [...pointers.values()].find((each) => each !== before);
  if (other) {
    zoomAt(apart(event, other) / (apart(before, other) || 1), other.clientX, other.clientY);
  } else {
    const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
    moveCamera(camera.x + dx, camera.y + dy, camera.zoom);
  }
  pointers.set(event.pointerId, event);
};

window.onpointerup = window.onpointercancel = (event) => pointers.delete(event.pointerId);

stage.onclick = ({ target }) => {
  if (!dragged) choose("index" in target.dataset ? Number(target.dataset.index) : null);
};

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 40 : 1);
  const speed = event.ctrlKey ? 30 : 120; // A pinch on a touchpad comes as small turns with Ctrl.
  zoomAt(ZOOM_STEP ** -Math.max(-1, Math.min(pixels / speed, 1)), event.clientX, event.clientY);
}, { passive: false });

const actions = {
  first: [["Home"], () => goTo(0)],
  back: [["ArrowLeft"], () => goTo(position - 1)],
  next: [["ArrowRight"], () => goTo(position + 1)],
  last: [["End"], () => goTo(lastFrame)],
  in: [["+", "="], () => zoomBy(ZOOM_STEP)],
  out: [["-"], () => zoomBy(1 / ZOOM_STEP)],
  fit: [["f", "F"], fit],
  close: [["Escape"], () => choose(null)],
};
for (const [id, [, act]] of Object.entries(actions)) part(id).onclick = act;
window.onkeydown = (event) => {
  const found = Object.values(actions).find(([keys]) => keys.includes(event.key));
  if (!found || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  found[1]();
};
slider.oninput = () => goTo(Number(slider.value));
new ResizeObserver(() => camera.fitted && fit()).observe(stage.parentNode);

drawing.setAttribute("width", width);
drawing.setAttribute("height", height);
slider.max = lastFrame;
part("run").hidden = lastFrame === 0 && !frames[0].sentence;
fit();
goTo(lastFrame);
