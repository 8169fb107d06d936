// The leaves of a tree, as bars with a segment for each state.

// With more states, a key is longer than the tree, and each segment names its own.
const MOST_STATES_IN_A_KEY = 12;
// A narrower segment has no room for its figure.
const LEAST_LABELLED = 0.1;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function tinted(made, state, states) {
  // A few states run along one scale, as ratings and bins should. Many must differ from their neighbours.
  const isFew = states.length <= MOST_STATES_IN_A_KEY;
  const hue = isFew ? 255 - (205 * state) / Math.max(states.length - 1, 1) : state * 137.5;
  made.style.setProperty("--hue", hue);
  return made;
}

function percent(share) {
  if (share > 0.995 && share < 1) return ">99%";
  return share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

function drawBar(bar, states) {
  const shares = bar.dataset.shares.split(" ").map(Number);
  const described = [];
  shares.forEach((share, state) => {
    if (!share) return;
    const title = `${states[state]}: ${share}`;
    const segment = element("span", { title });
    if (share >= LEAST_LABELLED) segment.append(`${percent(share)} (`, element("bdi", {}, states[state]), ")");
    segment.style.width = `${100 * share}%`;
    bar.append(tinted(segment, state, states));
    described.push(title);
  });
  bar.setAttribute("role", "img");
  bar.setAttribute("aria-label", described.join(", "));
}

function drawBars(panel) {
  for (const tree of panel.querySelectorAll(".tree:not(.drawn)")) {
    const states = JSON.parse(tree.dataset.states);
    for (const bar of tree.querySelectorAll(".bar")) drawBar(bar, states);
    if (states.length <= MOST_STATES_IN_A_KEY) {
      const swatches = states.map((name, state) => tinted(element("bdi", {}, name), state, states));
      tree.prepend(element("p", { className: "key" }, ...swatches));
    }
    tree.classList.add("drawn");
  }
}
