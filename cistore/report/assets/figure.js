// The graph: drawing, zooming, searching, and the variable that the address names.

const ZOOM_STEP = 1.4;
// In pixels. A pointer that moves further with its button down is dragging.
const LONGEST_CLICK = 5;
// Up to this many nodes, the figure grows before its labels shrink.
const MOST_AT_FULL_SIZE = 40;
// With more edges at the chosen variable, their figures would hide each other.
const MOST_FIGURES = 16;
// On a phone, the chosen variable's heading shows under the graph.
const PANEL_IN_SIGHT = 44;
const PAPER = { width: 680, height: 560 };

function svgElement(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// An arrowhead or a circle at the last of the points.
function tip(sign, points, thickness) {
  const end = points.at(-1), before = points.at(-3);
  const angle = (Math.atan2(end.y - before.y, end.x - before.x) * 180) / Math.PI;
  const transform = `translate(${end.x} ${end.y}) rotate(${angle})`;
  if (sign === "o") return svgElement("circle", { cx: -4, r: 3.5, transform });
  const size = 6 + 1.4 * thickness;
  return svgElement("polygon", { points: `0,0 ${-size},${size / 2.2} ${-size},${-size / 2.2}`, transform });
}

// A thick line would blunt the point of its arrow.
function stoppedShort(points, distance) {
  const end = points.at(-1), away = ({ x, y }) => Math.hypot(x - end.x, y - end.y);
  const kept = points.filter((point, i) => i < 2 || away(point) > distance), last = kept.at(-1);
  const share = Math.min(distance / away(last), 1);
  return [...kept, { x: end.x + share * (last.x - end.x), y: end.y + share * (last.y - end.y) }];
}

function drawnEdge(edge, points) {
  const thickness = edge.strength === undefined ? 1.3 : 0.8 + 5 * edge.strength;
  const group = svgElement("g", { class: `edge ${edge.kind}`, "stroke-width": thickness });
  let line = points;
  for (const sign of [edge.mark.at(-1), edge.mark[0]]) {
    if (sign !== "-") {
      group.append(tip(sign, line, thickness));
      line = stoppedShort(line, 2 * thickness);
    }
    line = [...line].reverse();
  }
  const title = svgElement("title", {});
  title.textContent = edge.title;
  group.prepend(title, svgElement("polyline", { points: line.map(({ x, y }) => `${x},${y}`).join(" ") }));
  return group;
}

class Figure {
  constructor(figure) {
    const { nodes, edges, rows } = JSON.parse(figure.dataset.graph);
    const part = (selector) => figure.querySelector(selector);
    Object.assign(this, { figure, nodes, edges, chosen: undefined, zoom: 1 });
    [this.view, this.sheet, this.canvas, this.svg] = [".view", ".sheet", ".canvas", "svg"].map(part);
    [this.search, this.slider] = ["[type=search]", "[type=range]"].map(part);
    for (const node of nodes) {
      const className = ["node", ...node.roles].join(" ");
      node.link = element("a", { href: node.address, className, dir: "auto", draggable: false }, node.name);
      part("datalist").append(new Option(node.name));
    }
    for (const edge of edges) edge.ends = edge.ends.map((number) => nodes[number]);
    this.rows = rows.map((row) => row.map(([number, across]) => Object.assign(nodes[number], { across })));
    this.own = edges.filter((edge) => edge.kind !== "missing");
    this.listen();
  }

  listen() {
    const { figure, view, search, slider } = this;
    const steps = { in: ZOOM_STEP, out: 1 / ZOOM_STEP };
    figure.addEventListener("click", ({ target }) => {
      if (target.matches("button")) this.zoomTo(target.name === "fit" ? 1 : this.zoom * steps[target.name]);
    });
    view.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomTo(this.zoom * Math.exp(-event.deltaY / 300));
    });
    view.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      const step = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[key];
      if (step && !ctrlKey && !metaKey) this.zoomTo(this.zoom * step);
    });
    let dragged = 0;
    view.addEventListener("mousedown", () => (dragged = 0));
    view.addEventListener("mousemove", ({ buttons, movementX, movementY }) => {
      if (buttons !== 1) return;
      view.scrollBy(-movementX, -movementY);
      dragged += Math.hypot(movementX, movementY);
    });
    // A node moves with the pointer, so a drag that began on one would end by choosing it.
    view.addEventListener("click", (event) => {
      if (event.detail && dragged > LONGEST_CLICK) event.preventDefault();
    });
    search.addEventListener("input", ({ inputType }) => {
      const matches = this.matches();
      for (const node of this.nodes) node.link.classList.toggle("match", matches.includes(node));
      // Picking from the list of names is no typing.
      if ((inputType ?? "insertReplacementText") === "insertReplacementText") this.chooseMatch();
    });
    search.addEventListener("keydown", ({ key }) => key === "Enter" && this.chooseMatch());
    slider?.addEventListener("input", () => this.drawEdges());
  }

  // The shortest name first, so that one typed in full is chosen.
  matches() {
    const typed = this.search.value.trim().toLowerCase();
    const matches = this.nodes.filter((node) => typed && node.name.toLowerCase().includes(typed));
    return matches.sort((a, b) => a.name.length - b.name.length);
  }

  chooseMatch() {
    const matches = this.matches();
    const match = matches.find((node) => node.name === this.search.value) ?? matches[0];
    if (!match) return;
    location.hash = match.address;
    this.search.value = "";
    for (const node of matches) node.link.classList.remove("match");
  }

  choose(address) {
    this.chosen = this.nodes.find((node) => node.address === address);
    if (this.rows.length && this.drawn) this.drawEdges();
    else this.draw();
    if (this.zoom > 1) this.chosen?.link.scrollIntoView({ block: "nearest", inline: "center" });
  }

  // Of a graph too large to draw: the chosen variable, or else a well connected one, with its neighbours.
  neighbourhood() {
    const degrees = new Map(this.nodes.map((node) => [node, 0]));
    for (const { ends } of this.own) for (const end of ends) degrees.set(end, degrees.get(end) + 1);
    const appeal = (node) => (degrees.get(node) <= MOST_FIGURES ? degrees.get(node) : 0);
    const centre = this.chosen ?? this.nodes.reduce((a, b) => (appeal(b) > appeal(a) ? b : a));
    const above = new Set(), below = new Set();
    for (const { ends: [from, to] } of this.edges) if (to === centre) above.add(from);
    for (const { ends: [from, to] } of this.edges) if (from === centre && !above.has(to)) below.add(to);
    const rows = [[...above], [centre], [...below]].filter((row) => row.length);
    for (const row of rows) row.forEach((node, i) => (node.across = (i + 0.5) / row.length));
    return rows;
  }

  room() {
    const around = this.figure.offsetHeight - this.view.offsetHeight;
    const isBeside = getComputedStyle(this.figure).position === "sticky";
    const others = isBeside ? this.figure.parentNode.offsetTop : PANEL_IN_SIGHT;
    return { width: this.view.offsetWidth - 2, height: Math.max(innerHeight - around - others - 12, 320) };
  }

  draw(room = this.room()) {
    const rows = this.rows.length ? this.rows : this.neighbourhood();
    this.drawn = rows.flat();
    this.canvas.replaceChildren(this.svg, ...this.drawn.map((node) => node.link));
    for (const node of this.drawn) [node.width, node.height] = [node.link.offsetWidth, node.link.offsetHeight];
    this.fitted = 1;
    const placed = () => place(rows, room.width / this.fitted, room.height / this.fitted);
    while (this.drawn.length > MOST_AT_FULL_SIZE && placed() * this.fitted > room.height + 1) this.fitted *= 0.95;
    const width = room.width / this.fitted, height = placed();
    this.box = { x: width / 2, y: height / 2, width, height };
    for (const node of this.drawn) {
      Object.assign(node.link.style, { left: `${node.x - node.width / 2}px`, top: `${node.y - node.height / 2}px` });
    }
    for (const edge of this.edges) edge.points = undefined;
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    this.view.style.height = `${Math.ceil(height * this.fitted) + 2}px`;
    this.zoomTo(1);
    this.drawEdges();
  }

  zoomTo(zoom) {
    const { view, box } = this;
    zoom = Math.min(Math.max(zoom, 1), 3 / this.fitted);
    const centred = (offset, size) => ((offset + size / 2) * zoom) / this.zoom - size / 2;
    const left = centred(view.scrollLeft, view.clientWidth), top = centred(view.scrollTop, view.clientHeight);
    const scale = zoom * this.fitted;
    this.canvas.style.transform = `scale(${scale})`;
    Object.assign(this.sheet.style, { width: `${box.width * scale}px`, height: `${box.height * scale}px` });
    view.classList.toggle("zoomed", zoom > 1);
    view.scrollTo(left, top);
    this.zoom = zoom;
  }

  drawEdges() {
    const count = this.slider ? Number(this.slider.value) : this.own.length;
    if (this.slider) this.slider.nextElementSibling.value = `${count} of ${this.own.length} arcs shown`;
    const first = new Set(count < this.own.length ? this.own.slice(0, count) : this.edges);
    const isNear = (edge) => edge.ends.includes(this.chosen);
    const present = new Set(this.drawn), near = this.edges.filter(isNear);
    const others = [...first].filter((edge) => !isNear(edge) && edge.ends.every((end) => present.has(end)));
    this.svg.replaceChildren();
    for (const label of this.canvas.querySelectorAll(".label")) label.remove();
    for (const edge of [...others, ...near]) {
      edge.points ??= route(...edge.ends, this.drawn, this.box, this.isSecond(edge));
      const group = this.svg.appendChild(drawnEdge(edge, edge.points));
      group.classList.toggle("far", Boolean(this.chosen) && !isNear(edge));
      if (isNear(edge) && edge.effect && near.length <= MOST_FIGURES) this.label(edge, edge.effect);
      else if (edge.context && !group.classList.contains("far")) this.label(edge, edge.context);
    }
    const neighbours = new Set(near.flatMap((edge) => edge.ends));
    for (const node of this.drawn) {
      node.link.classList.toggle("chosen", node === this.chosen);
      node.link.classList.toggle("far", Boolean(this.chosen) && node !== this.chosen && !neighbours.has(node));
    }
  }

  // Whether another edge joins the same two nodes, and is drawn straight.
  isSecond(edge) {
    return this.edges.find((other) => other.ends.every((end) => edge.ends.includes(end))) !== edge;
  }

  // As near the middle of the edge as it can be, without lying on a node or on another label.
  label(edge, text) {
    const label = this.canvas.appendChild(element("span", { className: `label ${edge.kind}` }, text));
    const size = { width: label.offsetWidth, height: label.offsetHeight };
    const taken = [...this.drawn, ...[...this.canvas.querySelectorAll(".label")].flatMap((own) => own.box ?? [])];
    const isFree = ({ x, y }) =>
      taken.every((box) => 2 * Math.abs(x - box.x) > box.width + size.width || 2 * Math.abs(y - box.y) > box.height + size.height);
    const offCentre = (point) => Math.abs(edge.points.indexOf(point) - POINTS_ON_AN_EDGE / 2);
    const point = [...edge.points].sort((a, b) => offCentre(a) - offCentre(b)).find(isFree);
    if (!point) return label.remove();
    label.box = { ...point, ...size };
    Object.assign(label.style, { left: `${point.x - size.width / 2}px`, top: `${point.y - size.height / 2}px` });
  }
}

function startFigure(figure) {
  const graph = new Figure(figure), opening = figure.parentNode;
  const panels = [...document.querySelectorAll(".panel")];

  function follow() {
    const name = new URLSearchParams(location.hash.slice(1)).get("variable");
    const nameOf = (panel) => decodeURIComponent(panel.dataset.address.split("=")[1]);
    const chosen = panels.find((panel) => nameOf(panel) === name);
    const hadFocus = opening.contains(document.activeElement);
    for (const panel of panels) panel.hidden = panel !== chosen;
    opening.classList.toggle("focused", Boolean(chosen));
    graph.choose(chosen?.dataset.address);
    if (chosen) drawBars(chosen);
    if (hadFocus && !figure.contains(document.activeElement)) (chosen ?? graph.view).focus({ preventScroll: true });
    if (!chosen && location.hash !== "#overview") return;
    if (getComputedStyle(figure).position === "sticky") scrollTo(0, 0);
    else figure.scrollIntoView();
  }

  follow();
  addEventListener("hashchange", follow);
  addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && graph.chosen) location.hash = "overview";
  });
  // A phone changes its height whenever it scrolls.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) graph.draw();
    width = innerWidth;
  });
  addEventListener("beforeprint", () => graph.draw(PAPER));
  addEventListener("afterprint", () => graph.draw());
}

document.querySelectorAll("figure").forEach(startFigure);
