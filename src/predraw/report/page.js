// Sorts every table of the report by a click on a heading, and filters the table of shaders.

const shaders = document.querySelector(".shaders table");
const filter = document.getElementById("filter");
const onlyChanged = document.getElementById("only-changed");
const order = document.getElementById("order");
const collator = new Intl.Collator("en", { numeric: true });

// Text, a number, or null for a shader that lacks the statistic.
function sortKey(cell, table) {
  if (cell.cellIndex === 0 || cell.classList.contains("prose")) return cell.textContent;
  if (cell.textContent === "") return null;
  if (table === shaders && order.value === "value") return Number(cell.dataset.value ?? cell.textContent);
  return Number(cell.dataset.key ?? 0);
}

function sortBy(heading, direction) {
  const table = heading.closest("table");
  const sign = direction === "ascending" ? 1 : -1;
  const rows = [...table.tBodies[0].rows].map((row) => ({ row, key: sortKey(row.cells[heading.cellIndex], table) }));
  rows.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "string" ? collator.compare(a, b) : (a > b) - (a < b));
  });
  const body = table.tBodies[0];
  body.replaceChildren();
  for (const { row } of rows) body.append(row);
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction);
  table.parentElement.scrollTop = 0;
}

function applyFilter() {
  const wanted = filter.value.toLowerCase();
  const rows = [...shaders.tBodies[0].rows];
  for (const row of rows) {
    const named = row.cells[0].textContent.toLowerCase().includes(wanted);
    row.hidden = !named || (onlyChanged.checked && !row.querySelector(".helped, .hurt"));
  }
  document.getElementById("shown").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("th");
  if (heading) {
    sortBy(heading, heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending");
  } else if (target.matches("circle")) {
    filter.value = target.textContent.split("\n")[0];
    applyFilter();
    filter.scrollIntoView();
  }
});
order.addEventListener("change", () => {
  const heading = shaders.querySelector("th[aria-sort]");
  if (heading) sortBy(heading, heading.getAttribute("aria-sort"));
});
filter.addEventListener("input", applyFilter);
onlyChanged.addEventListener("change", applyFilter);
document.getElementById("controls").hidden = false;
applyFilter();
