// A force-directed layout. The graphs are small enough to compare every pair of nodes.

const REPULSION = 900;
const LENGTH = 70;
const GRAVITY = 0.07;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Moves the nodes until they rest. They start on a fixed spiral, so the layout is repeatable. */
export function settle(nodes, edges, aspect) {
  const isFresh = nodes.every((node) => node.x === undefined);
  nodes.forEach((node, n) => {
    node.x ??= 24 * Math.sqrt(n + 0.5) * Math.cos(n * GOLDEN_ANGLE);
    node.y ??= 24 * Math.sqrt(n + 0.5) * Math.sin(n * GOLDEN_ANGLE);
    node.vx = node.vy = 0;
  });
  for (let heat = isFresh ? 1 : 0.15; heat > 0.004; heat *= 0.98) tick(nodes, edges, aspect, heat);
}

/** One simulation step. Gravity pulls the layout towards `aspect`, the view's width / height. */
export function tick(nodes, edges, aspect, heat) {
  for (let i = 0; i < nodes.length; i++) {
    for (let j = 0; j < i; j++) {
      const a = nodes[i], b = nodes[j];
      const dx = b.x - a.x || 0.1, dy = b.y - a.y;
      pull(a, b, dx, dy, (-REPULSION * heat) / Math.max(dx * dx + dy * dy, 100));
    }
  }
  for (const { from, to } of edges) {
    const dx = to.x - from.x, dy = to.y - from.y;
    const distance = Math.hypot(dx, dy) || 1;
    // Edges between well-connected nodes pull weakly, or their sum would make the nodes oscillate.
    const stiffness = 0.5 / Math.min(from.edges.length, to.edges.length);
    const stretch = ((distance - LENGTH) / distance) * stiffness * heat;
    const share = to.edges.length / (from.edges.length + to.edges.length);
    pull(from, to, dx, dy, stretch, share);
  }
  for (const node of nodes) {
    node.vx = (node.vx - (node.x * GRAVITY * heat) / aspect) * 0.6;
    node.vy = (node.vy - node.y * GRAVITY * heat * aspect) * 0.6;
    if (!node.isHeld) {
      node.x += node.vx;
      node.y += node.vy;
    }
  }
}

function pull(a, b, dx, dy, strength, share = 0.5) {
  a.vx += dx * strength * 2 * share;
  a.vy += dy * strength * 2 * share;
  b.vx -= dx * strength * 2 * (1 - share);
  b.vy -= dy * strength * 2 * (1 - share);
}
