// A graph that zooms, pans and drags, by pointer or by keyboard.

import { button, h, set, svg } from "./dom.js";
import { layOut } from "./layout.js";

const GRAPH_KEYS = "Scroll or +/− zooms · drag or arrows move · N and P step · Enter opens";
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Vertex} vertex */
function drawVertex({ radius, isSquare, heat, tone, title }) {
  const square = { x: -radius, y: -radius, width: 2 * radius, height: 2 * radius, rx: radius / 3 };
  return svg(
    "g",
    { class: `vertex ${tone}`, "--heat": heat, role: "button", tabindex: -1, "aria-label": title },
    svg("title", {}, title),
    Boolean(heat) && svg("circle", { class: "glow", r: radius * 2 }),
    isSquare ? svg("rect", { class: "shape", ...square }) : svg("circle", { class: "shape", r: radius }),
  );
}

/** @typedef {Point & {across: number, down: number}} Box a centre, with half the width and height */

/** The candidate boxes for a label below, above and beside a shape. @param {Box} shape @param {number} across */
function sidesOf(shape, across) {
  const [beside, below] = [shape.across + across + 4, shape.down + 9];
  const offsets = [
    [0, below],
    [0, -below],
    [beside, 0],
    [-beside, 0],
  ];
  return offsets.map(([x, y]) => ({ x: shape.x + x, y: shape.y + y, across, down: 7 }));
}

/** @param {Box} box @param {Box[]} others */
function overlaps(box, others) {
  return others.some(
    (it) => Math.abs(it.x - box.x) < it.across + box.across && Math.abs(it.y - box.y) < it.down + box.down,
  );
}

class Graph {
  width = 0;

  /** @param {string} name @param {Vertex[]} vertices @param {Edge[]} edges */
  constructor(name, vertices, edges) {
    const places = new Map(vertices.map((vertex, at) => [vertex.id, at]));
    const pairs = edges.map((edge) => edge.map((id) => places.get(id) ?? -1));
    this.links = /** @type {[number, number][]} */ (pairs.filter((pair) => !pair.includes(-1)));
    this.vertices = vertices;
    this.points = layOut(vertices, this.links);
    this.lines = this.links.map(() => svg("line"));
    this.shapes = vertices.map(drawVertex);
    this.labels = vertices.map((vertex) => svg("text", { class: vertex.isBold && "bold" }, vertex.label));
    this.byPriority = vertices.map((_, at) => at).sort((a, b) => vertices[b].priority - vertices[a].priority);
    this.camera = { x: 0, y: 0, scale: 1 };
    /** The vertex under the pointer or the focus, and its neighbours. @type {Set<number>} */
    this.near = new Set();
    this.root = svg(
      "svg",
      { tabindex: 0, role: "group", "aria-label": `${name}. ${GRAPH_KEYS}` },
      this.lines,
      this.shapes,
      this.labels,
    );
    set(this.root, {
      pointerdown: this.onPointerDown.bind(this),
      keydown: this.onKeyDown.bind(this),
      wheel: this.onWheel.bind(this),
    });
    this.shapes.forEach((shape, at) => {
      const [enter, leave] = [() => this.highlight(at), () => this.highlight(-1)];
      set(shape, { pointerenter: enter, focus: enter, pointerleave: leave, blur: leave });
    });
    new ResizeObserver(() => this.fit()).observe(this.root);
  }

  /** @param {number} at */
  onScreen(at) {
    const { x, y, scale } = this.camera;
    return { x: x + this.points[at].x * scale, y: y + this.points[at].y * scale };
  }

  /** Widens the layout towards the aspect ratio of its container. @param {number} ratio */
  stretch(ratio) {
    const extent = (/** @type {"x" | "y"} */ axis) => {
      const all = this.points.map((point) => point[axis]);
      return Math.max(...all) - Math.min(...all) || 1;
    };
    const by = Math.min(1.5, Math.max(1, (ratio * extent("y")) / extent("x")));
    for (const point of this.points) point.x *= by;
  }

  fit() {
    const { width, height } = this.root.getBoundingClientRect();
    if (width && !this.width) this.stretch(width / height);
    this.width = width;
    const [xs, ys] = [this.points.map((point) => point.x), this.points.map((point) => point.y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const scale = Math.max(0.1, Math.min(2, (width - 140) / (right - left), (height - 110) / (bottom - top)));
    this.camera = {
      x: (width - (left + right) * scale) / 2,
      y: (height - 20 - (top + bottom) * scale) / 2,
      scale,
    };
    this.draw();
  }

  draw() {
    const [screen, size] = [
      this.points.map((_, at) => this.onScreen(at)),
      Math.min(this.camera.scale, 2) ** 0.7,
    ];
    this.links.forEach(([a, b], at) => {
      set(this.lines[at], { x1: screen[a].x, y1: screen[a].y, x2: screen[b].x, y2: screen[b].y });
    });
    screen.forEach(({ x, y }, at) =>
      set(this.shapes[at], { transform: `translate(${x} ${y}) scale(${size})` }),
    );
    this.drawLabels(screen, size);
  }

  /** Each label takes the first free side of its vertex, or is left out. @param {Point[]} screen @param {number} size */
  drawLabels(screen, size) {
    const shapes = screen.map((point, at) => {
      const reach = this.vertices[at].radius * size;
      return { ...point, across: reach, down: reach };
    });
    /** @type {Box[]} */
    const labels = [];
    for (const at of this.byPriority) {
      const { label, priority, isBold } = this.vertices[at];
      const isWanted = this.near.size ? this.near.has(at) : priority + this.camera.scale > 1.7;
      const sides = isWanted ? sidesOf(shapes[at], label.length * (isBold ? 3.3 : 3)) : [];
      const free = sides.filter(
        (side) => side.x > side.across && side.x + side.across < this.width && !overlaps(side, labels),
      );
      const mayCover = this.near.size > 0 || priority >= 4;
      const box = free.find((side) => !overlaps(side, shapes)) ?? (mayCover ? free[0] : undefined);
      if (box) labels.push(box);
      set(this.labels[at], box ? { x: box.x, y: box.y + 4, display: null } : { display: "none" });
    }
  }

  /** @param {number} at */
  highlight(at) {
    this.near = new Set(at < 0 ? [] : [at, ...this.links.filter((link) => link.includes(at)).flat()]);
    this.shapes.forEach((shape, other) => shape.classList.toggle("far", at >= 0 && !this.near.has(other)));
    this.lines.forEach((line, link) =>
      line.classList.toggle("far", at >= 0 && !this.links[link].includes(at)),
    );
    this.draw();
  }

  /** @param {number} factor @param {Point} [around] */
  zoom(factor, around = { x: this.root.clientWidth / 2, y: this.root.clientHeight / 2 }) {
    const { x, y, scale } = this.camera;
    const by = Math.min(8, Math.max(0.1, scale * factor)) / scale;
    this.camera = { x: around.x - (around.x - x) * by, y: around.y - (around.y - y) * by, scale: scale * by };
    this.draw();
  }

  /** Moves a vertex by x and y pixels, or the whole graph if `at` is -1. @param {number} at @param {number} x @param {number} y */
  move(at, x, y) {
    const [moved, scale] = at < 0 ? [this.camera, 1] : [this.points[at], this.camera.scale];
    moved.x += x / scale;
    moved.y += y / scale;
    this.draw();
  }

  /** @param {Event} event */
  vertexOf({ target }) {
    return this.shapes.findIndex((shape) => target instanceof Node && shape.contains(target));
  }

  /** @param {WheelEvent} event */
  onWheel(event) {
    event.preventDefault();
    const { left, top } = this.root.getBoundingClientRect();
    this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), {
      x: event.clientX - left,
      y: event.clientY - top,
    });
  }

  /** @param {PointerEvent} start */
  onPointerDown(start) {
    if (start.button !== 0) return;
    const [at, ended] = [this.vertexOf(start), new AbortController()];
    let last = start;
    const drag = (/** @type {PointerEvent} */ event) => {
      this.move(at, event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    const release = (/** @type {PointerEvent} */ event) => {
      ended.abort();
      if (Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < 4)
        this.vertices[at]?.open();
    };
    addEventListener("pointermove", drag, { signal: ended.signal });
    addEventListener("pointerup", release, { signal: ended.signal });
    addEventListener("pointercancel", () => ended.abort(), { signal: ended.signal });
  }

  /** Focuses the next or the previous vertex, and pans to it if needed. @param {number} from @param {number} by */
  step(from, by) {
    const place = from < 0 ? 0 : (this.byPriority.indexOf(from) + by) % this.byPriority.length;
    const [at, { clientWidth, clientHeight }] = [this.byPriority.at(place) ?? 0, this.root];
    const { x, y } = this.onScreen(at);
    if (x < 0 || y < 0 || x > clientWidth || y > clientHeight)
      this.move(-1, clientWidth / 2 - x, clientHeight / 2 - y);
    this.shapes[at].focus();
  }

  /** @param {KeyboardEvent} event */
  onKeyDown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [at, key, arrow] = [this.vertexOf(event), event.key.toLowerCase(), ARROWS[event.key]];
    const pace = at < 0 ? -40 : 10;
    if (arrow) this.move(at, arrow[0] * pace, arrow[1] * pace);
    else if (["+", "=", "-"].includes(key)) this.zoom(key === "-" ? 0.8 : 1.25);
    else if (key === "0") this.fit();
    else if (key === "n" || key === "p") this.step(at, key === "n" ? 1 : -1);
    else if (key === "enter" || key === " ") this.vertices[at]?.open();
    else if (key === "escape") this.root.focus();
    else return;
    event.preventDefault();
  }
}

/** @param {string} name @param {Vertex[]} vertices @param {Edge[]} edges */
export function graph(name, vertices, edges) {
  const drawn = new Graph(name, vertices, edges);
  const controls = [
    button("+", () => drawn.zoom(1.4), { "aria-label": "Zoom in" }),
    button("−", () => drawn.zoom(1 / 1.4), { "aria-label": "Zoom out" }),
    button("Fit", () => drawn.fit()),
  ];
  return h(
    "div",
    { class: "graph" },
    drawn.root,
    h("div", { class: "buttons" }, controls),
    h("p", {}, GRAPH_KEYS),
  );
}
