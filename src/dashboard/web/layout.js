// A force layout. It has no randomness, so the same graph always looks the same.

const STEPS = 260;
const REPULSION = 520;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Orders vertices so that neighbours are adjacent, and a cluster starts in one place. @param {number[][]} neighbours */
function depthFirst(neighbours) {
  /** @type {Set<number>} */
  const order = new Set();
  const visit = (/** @type {number} */ at) => {
    if (!order.has(at) && order.add(at)) neighbours[at].forEach(visit);
  };
  neighbours.forEach((_, at) => visit(at));
  return [...order];
}

/** @param {Vertex[]} vertices @param {[number, number][]} links @returns {Point[]} */
export function layOut(vertices, links) {
  /** @type {number[][]} */
  const neighbours = vertices.map(() => []);
  for (const [a, b] of links) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  const bodies = vertices.map(({ radius }) => ({ x: 0, y: 0, dx: 0, dy: 0, radius }));
  depthFirst(neighbours).forEach((at, place) => {
    // Each group of eight vertices starts at one point of a golden-angle spiral.
    const seed = Math.floor(place / 8);
    bodies[at].x = 80 * Math.sqrt(seed) * Math.cos(seed * GOLDEN_ANGLE) + 12 * Math.cos(place);
    bodies[at].y = 60 * Math.sqrt(seed) * Math.sin(seed * GOLDEN_ANGLE) + 12 * Math.sin(place);
  });
  for (let step = 0; step < STEPS; step++) {
    const alpha = 1 - step / STEPS;
    for (let i = 0; i < bodies.length; i++) {
      for (let j = 0; j < i; j++) {
        const [a, b] = [bodies[i], bodies[j]];
        const x = a.x - b.x;
        const y = a.y - b.y;
        const push = (REPULSION * alpha * (a.radius + b.radius)) / 80 / Math.max(x * x + y * y, 40);
        a.dx += x * push;
        a.dy += y * push;
        b.dx -= x * push;
        b.dy -= y * push;
      }
    }
    for (const [from, to] of links) {
      const [a, b] = [bodies[from], bodies[to]];
      const [x, y] = [b.x - a.x, b.y - a.y];
      const length = Math.hypot(x, y) || 1;
      const pull = (0.6 * alpha * (length - 24 - a.radius - b.radius)) / length;
      // The end with fewer links moves more, and a link between two hubs pulls less.
      const [ofA, ofB] = [neighbours[from].length, neighbours[to].length];
      const slack = Math.min(ofA, ofB) ** -0.5 / (ofA + ofB);
      a.dx += x * pull * ofB * slack;
      a.dy += y * pull * ofB * slack;
      b.dx -= x * pull * ofA * slack;
      b.dy -= y * pull * ofA * slack;
    }
    for (const body of bodies) {
      // Gravity is weaker sideways, since screens are wide.
      body.dx = (body.dx - body.x * 0.045 * alpha) * 0.6;
      body.dy = (body.dy - body.y * 0.07 * alpha) * 0.6;
      body.x += body.dx;
      body.y += body.dy;
    }
  }
  return bodies.map(({ x, y }) => ({ x, y }));
}
