// Conveniences only: every screen works without this file.
"use strict";

addEventListener("keydown", (event) => {
  const box = document.getElementById("q");
  if (event.key === "/" && box && event.target !== box && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.focus();
    box.select();
  }
});

const graph = document.getElementById("graph");
if (graph) {
  highlightNeighbours();
  panAndZoom();
}

function highlightNeighbours() {
  const nodes = [...graph.querySelectorAll(".node")];
  const near = nodes.map((node) => [node]);
  for (const line of graph.querySelectorAll("line")) {
    const [a, b] = line.dataset.ends.split(" ");
    near[a].push(line, nodes[b]);
    near[b].push(line, nodes[a]);
  }
  nodes.forEach((node, place) => {
    const show = (on) => () => {
      graph.classList.toggle("pointing", on);
      for (const part of near[place]) part.classList.toggle("near", on);
    };
    for (const name of ["pointerenter", "focus"]) node.addEventListener(name, show(true));
    for (const name of ["pointerleave", "blur"]) node.addEventListener(name, show(false));
  });
}

// Labels keep their size on screen. Where two would overlap, the better connected page, which comes first, keeps its own.
function placeLabels() {
  graph.style.setProperty("--zoom", graph.getScreenCTM().a);
  const pages = [...graph.querySelectorAll(".of-page")];
  const boxes = pages.map((page) => page.querySelector("text").getBoundingClientRect());
  const taken = [];
  boxes.forEach((box, place) => {
    const crowded = taken.some((t) => box.left < t.right && t.left < box.right && box.top < t.bottom && t.top < box.bottom);
    pages[place].classList.toggle("crowded", crowded);
    if (!crowded) taken.push(box);
  });
}

function panAndZoom() {
  const view = graph.viewBox.baseVal;
  const fullWidth = view.width;
  graph.addEventListener("wheel", (event) => {
    event.preventDefault();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(graph.getScreenCTM().inverse());
    const width = Math.min(Math.max(view.width * Math.exp(event.deltaY / 500), fullWidth / 12), fullWidth * 1.5);
    const factor = width / view.width;
    view.x = at.x - (at.x - view.x) * factor;
    view.y = at.y - (at.y - view.y) * factor;
    view.width *= factor;
    view.height *= factor;
    placeLabels();
  }, { passive: false });
  graph.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) return;
    const scale = graph.getScreenCTM().a;
    view.x -= event.movementX / scale;
    view.y -= event.movementY / scale;
  });
  new ResizeObserver(placeLabels).observe(graph.parentElement);
}
