const form = document.getElementById("filters");

function applyFilters() {
  const chosen = Object.fromEntries(new FormData(form));
  const allows = (name, value) => !chosen[name] || chosen[name] === value;
  for (const board of document.querySelectorAll("article")) {
    const rows = [...board.querySelectorAll("tbody tr")];
    const sighted = rows.filter((row) => !row.matches(".blind"));
    const matches = (row) =>
      allows("leakage", row.dataset.leakage) && (chosen.variants || !row.matches(".variant"));
    for (const row of sighted) row.hidden = !matches(row);
    const deciding = sighted.some((row) => !row.matches(".variant")) ? sighted : rows;
    board.hidden = !allows("shots", board.dataset.shots) || !deciding.some(matches);
  }
  for (const section of document.querySelectorAll("section[data-dataset]")) {
    section.hidden =
      !allows("dataset", section.dataset.dataset) ||
      !JSON.parse(section.dataset.features).some((name) => allows("features", name)) ||
      section.matches(":has(article):not(:has(article:not([hidden])))");
  }
  const any = document.querySelector("section:not([hidden]) article:not([hidden])");
  document.getElementById("nothing").hidden = Boolean(any);
}

function sortBy(heading) {
  const numeric = heading.matches(".number");
  const highFirst = numeric && heading.textContent !== "rank";
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : highFirst;
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const body = heading.closest("table").tBodies[0];
  const values = (...rows) => rows.map((row) => row.cells[heading.cellIndex].dataset.value);
  const compare = (...rows) => {
    const [a, b] = values(...rows);
    if (!a || !b) return !a - !b;
    return (numeric ? a - b : a.localeCompare(b)) * (descending ? -1 : 1);
  };
  body.append(...[...body.rows].sort(compare));
}

form.addEventListener("change", applyFilters);
window.addEventListener("pageshow", applyFilters);
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
applyFilters();
