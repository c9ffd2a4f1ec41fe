// Tables that fold, sort, open a home's grid, and show the row that a search found.
(() => {
  const { PHONE, element, wrap, holdInView, sortedPlaces } = housingReport;
  const SORTABLE_FROM = 2;
  const MANY_COLUMNS = 4;
  const LONG_TEXT = 70;

  // Among many columns, a long text would be squeezed into a tower.
  function keepRowsShort(table) {
    if (table.rows[0].cells.length < MANY_COLUMNS) return;
    for (const cell of table.querySelectorAll("td:not(:first-child)")) cell.classList.toggle("long", cell.textContent.length > LONG_TEXT);
  }

  function fold(block) {
    const rows = [...block.querySelector("tbody").rows];
    rows.forEach((row, place) => (row.hidden = place >= Number(block.dataset.rows ?? Infinity)));
  }

  function unfold(block) {
    delete block.dataset.rows;
    block.querySelector(".unfold")?.remove();
    fold(block);
  }

  function letUnfold(block, table) {
    const button = element("button", "unfold", `Show all ${table.tBodies[0].rows.length} rows`);
    button.addEventListener("click", () => {
      unfold(block);
      block.querySelector(".scroller").focus({ preventScroll: true });
    });
    block.append(button);
    fold(block);
  }

  function addFurtherRows(table, rows) {
    const model = table.tBodies[0].rows[0];
    for (const cells of rows) {
      const row = table.tBodies[0].insertRow();
      cells.forEach(([text, href], place) => {
        const cell = row.appendChild(model.cells[place].cloneNode());
        cell.append(href ? Object.assign(element("a", "", text), { href }) : text);
      });
    }
  }

  // If a phone would hide any of the column that the table is there for, it moves up beside the rows' names.
  function bringIntoView(table, place) {
    const edge = table.parentElement.getBoundingClientRect().right;
    if (!PHONE.matches || table.rows[0].cells[place].getBoundingClientRect().right <= edge + 1) return;
    for (const row of table.rows) row.cells[0].after(row.cells[place]);
  }

  // Each click goes on from ascending to descending, and then back to the order in which the rows came.
  function sortBy(table, header, original) {
    const order = { null: "ascending", ascending: "descending" }[header.getAttribute("aria-sort")];
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    if (!order) return table.tBodies[0].append(...original);
    header.setAttribute("aria-sort", order);
    const texts = original.map((row) => row.cells[header.cellIndex].textContent.trim());
    const places = sortedPlaces(texts, header.style.textAlign === "right", order === "ascending" ? 1 : -1);
    table.tBodies[0].append(...places.map((place) => original[place]));
  }

  function letSort(block, table) {
    const original = [...table.tBodies[0].rows];
    for (const header of table.tHead.rows[0].cells) {
      const button = document.createElement("button");
      button.append(...header.childNodes);
      button.addEventListener("click", () => {
        sortBy(table, header, original);
        fold(block);
      });
      header.append(button);
    }
  }

  // Call this before the rows are sorted, since a grid is known by its home's place in the table.
  function letOpenGrids(block, table) {
    const label = block.querySelector('[id^="tbl-"]')?.id;
    [...table.tBodies[0].rows].forEach((row, place) => {
      const grid = document.getElementById(`grid-${label}-${place}`);
      if (!grid) return;
      const link = Object.assign(element("a", "opens-grid", "Comparables"), { href: `#${grid.id}` });
      link.addEventListener("click", () => (grid.open = true));
      row.cells[0].append(link);
      block.classList.add("of-homes");
    });
  }

  function openLinkedGrid() {
    const grid = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    if (!grid?.matches("details")) return;
    grid.open = true;
    holdInView(grid, "start");
  }

  // A search result's address names a section, and may name a row in it by the text of its first cells.
  function showFoundRow() {
    const names = new URLSearchParams(location.search).getAll("row");
    if (!names.length) return;
    const section = document.getElementById(decodeURIComponent(location.hash.slice(1))) ?? document;
    const textOf = (cell) => [...cell.childNodes].map((node) => (node.matches?.(".opens-grid") ? "" : node.textContent)).join("").replace(/\s+/g, " ").trim();
    // A phone may have moved the columns.
    const isNamed = (row) => names.every((name) => [...row.cells].some((cell) => textOf(cell) === name));
    const row = [...section.querySelectorAll(".table-block tbody tr")].find(isNamed);
    if (!row) return;
    if (row.hidden) unfold(row.closest(".table-block"));
    row.classList.add("found");
    holdInView(row, "center");
  }

  document.addEventListener("DOMContentLoaded", () => {
    for (const block of document.querySelectorAll(".table-block")) {
      const table = block.querySelector("table");
      addFurtherRows(table, JSON.parse(block.querySelector("script")?.textContent ?? "[]"));
      keepRowsShort(table);
      letOpenGrids(block, table);
      wrap(table, element("div", "scroller"));
      if (block.dataset.rows) letUnfold(block, table);
      if (block.matches(".sortable") && table.tBodies[0].rows.length >= SORTABLE_FROM) letSort(block, table);
    }
    showFoundRow();
  });
  // The columns have their final widths only once the fonts have come.
  addEventListener("load", async () => {
    await document.fonts.ready;
    for (const block of document.querySelectorAll(".table-block[data-answer]")) bringIntoView(block.querySelector("table"), Number(block.dataset.answer));
  });
  for (const event of ["DOMContentLoaded", "hashchange"]) addEventListener(event, openLinkedGrid);
})();
