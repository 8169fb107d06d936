// Fits rows of nodes to a box, and routes the edges between them. Sizes are in pixels.

const NODE_GAP = 10, MARGIN = 10;
const LEAST_ROW_GAP = 14, MOST_ROW_GAP = 90;
// A small graph is not stretched to more than this for each node of its longest row.
const MOST_COLUMN_WIDTH = 230;
// An edge may bend aside by these shares of its length, the straightest first.
const BENDS = [0, 0.1, -0.1, 0.2, -0.2, 0.32, -0.32, 0.48, -0.48, 0.7, -0.7];
const POINTS_ON_AN_EDGE = 40;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const heightOf = (line) => Math.max(...line.map((node) => node.height));

// A row that is too long is dealt out to several lines, so that each node keeps its side.
function wrapped(row, width) {
  for (let count = 1; ; count++) {
    const lines = Array.from({ length: count }, (_, k) => row.filter((_, i) => i % count === k));
    const fits = (line) => sum(line.map((node) => node.width + NODE_GAP)) <= width - MARGIN;
    if (count >= row.length || lines.every(fits)) return lines;
  }
}

function spread(line, width, span) {
  const spare = width - 2 * MARGIN - sum(line.map((node) => node.width));
  const gap = Math.min(spare / Math.max(line.length - 1, 1), 3 * NODE_GAP);
  let edge = MARGIN;
  for (const node of line) {
    node.x = Math.max(width / 2 + (node.across - 0.5) * span, edge + node.width / 2);
    edge = node.x + node.width / 2 + gap;
  }
  edge = width - MARGIN;
  for (const node of [...line].reverse()) {
    node.x = Math.min(node.x, edge - node.width / 2);
    edge = node.x - node.width / 2 - gap;
  }
}

// Gives each node its centre. Returns the height that they take, which may be over that offered.
function place(rows, width, height) {
  const lines = rows.flatMap((row) => wrapped(row, width));
  const spare = height - 2 * MARGIN - sum(lines.map(heightOf));
  const gap = Math.min(Math.max(spare / Math.max(lines.length - 1, 1), LEAST_ROW_GAP), MOST_ROW_GAP);
  const span = Math.min(0.88 * width, MOST_COLUMN_WIDTH * Math.max(...rows.map((row) => row.length)));
  let top = MARGIN;
  for (const line of lines) {
    spread(line, width, span);
    for (const node of line) node.y = top + heightOf(line) / 2;
    top += heightOf(line) + gap;
  }
  return top - gap + MARGIN;
}

function covers(node, { x, y }, padding) {
  return Math.abs(x - node.x) < node.width / 2 + padding && Math.abs(y - node.y) < node.height / 2 + padding;
}

function curve(from, to, bend) {
  const bow = { x: 2 * bend * (to.y - from.y), y: 2 * bend * (from.x - to.x) };
  return (t) => ({
    x: from.x + t * (to.x - from.x) + t * (1 - t) * bow.x,
    y: from.y + t * (to.y - from.y) + t * (1 - t) * bow.y,
  });
}

// The points of the straightest curve that passes behind the fewest nodes, from rim to rim.
function route(from, to, nodes, box, mustBend) {
  const others = nodes.filter((node) => node !== from && node !== to);
  const along = (path, start, end) =>
    Array.from({ length: POINTS_ON_AN_EDGE + 1 }, (_, i) => path(start + ((end - start) * i) / POINTS_ON_AN_EDGE));
  const isHidden = (point) => !covers(box, point, -2) || others.some((node) => covers(node, point, 3));
  let best, least = Infinity;
  for (const bend of BENDS.slice(mustBend ? 3 : 0)) {
    const path = curve(from, to, bend);
    const cost = along(path, 0, 1).filter(isHidden).length + 4 * Math.abs(bend);
    if (cost < least) [best, least] = [path, cost];
    if (least <= 4 * Math.abs(bend)) break;
  }
  const rim = (node, t, step) => {
    while (Math.abs(t - 0.5) <= 0.5 && covers(node, best(t), 1)) t += step;
    return t;
  };
  return along(best, rim(from, 0, 0.002), rim(to, 1, -0.002));
}
