// Sorting and filtering tables.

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

document.addEventListener("click", (event) => {
  if (event.target.matches("th button")) sortBy(event.target.parentNode);
});

document.addEventListener("input", (event) => {
  if (event.target.matches(".table input")) filterBy(event.target);
});
