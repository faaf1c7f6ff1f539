// A click on a heading sorts by its column, numbers with the largest first; another click reverses the order.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const table = heading.closest("table");
    const column = heading.cellIndex;
    const isDescending = heading.hasAttribute("aria-sort")
      ? heading.getAttribute("aria-sort") === "ascending"
      : column > 0;
    const compare = (a, b) =>
      column > 0 ? a.dataset.number - b.dataset.number : a.textContent.localeCompare(b.textContent);
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => compare(a.cells[column], b.cells[column]) * (isDescending ? -1 : 1));
    table.tBodies[0].append(...rows);
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  });
}
