"use strict";

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => Number(text(row).replace(/[<,]/g, "") || Infinity);
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = heading.classList.contains("number")
    ? (a, b) => number(a) - number(b) || 0
    : (a, b) => collator.compare(text(a), text(b));
  body.append(...[...body.rows].sort((a, b) => sign * compare(a, b)));
}

function filterBy(input) {
  const words = input.value.toLowerCase().split(" ");
  for (const row of input.parentNode.querySelector("tbody").rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
}

const chooser = document.querySelector(".chooser select");
const targetOf = (link) => (link.getAttribute("href") || link.getAttribute("xlink:href")).slice(1);

function choose(id) {
  for (const panel of document.querySelectorAll(".panel")) panel.hidden = panel.id !== id;
  for (const link of document.querySelectorAll("figure a")) {
    link.classList.toggle("chosen", targetOf(link) === id);
  }
  chooser.value = id;
  return document.getElementById(id);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (event.target.matches("th button")) sortBy(event.target.parentNode);
  if (link) {
    event.preventDefault();
    const panel = choose(targetOf(link));
    panel.focus({ preventScroll: true });
    panel.scrollIntoView({ block: "nearest" });
  }
});

document.addEventListener("input", (event) => {
  if (event.target === chooser) choose(chooser.value);
  else filterBy(event.target);
});

if (chooser) {
  const first = document.querySelector(".panel:has(.tree ul)");
  choose(first ? first.id : chooser.value);
}
