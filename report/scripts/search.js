// The site's search box. analysis/project/search_index.py writes what it searches.
(() => {
  const { element, searcher } = housingReport;
  const ROOT = new URL("../../../../", document.currentScript.src);
  const LONGEST_EXCERPT = 220;
  const NAMING_CELLS = 2; // A table may have several rows for one name, such as a feature in each type of home.

  // The index is a script, since a page that is opened from a disk may not fetch a file.
  function loadIndex() {
    return new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src: new URL("search-index.js", ROOT), onerror: reject });
      script.onload = () => resolve(searcher(housingReport.searchIndex));
      document.head.append(script);
    });
  }

  function itemOf({ entry, row, excerpt }) {
    const [item, link, address] = [element("li", ""), element("a", ""), new URL(entry.href, ROOT)];
    for (const cell of row?.slice(0, NAMING_CELLS) ?? []) address.searchParams.append("row", cell);
    link.href = address;
    link.append(
      element("span", "search-where", [entry.study, entry.page].filter((name) => name && name !== entry.heading).join(" › ")),
      element("strong", "", entry.heading),
      element("span", "search-excerpt", excerpt.length > LONGEST_EXCERPT ? `${excerpt.slice(0, LONGEST_EXCERPT).replace(/ \S*$/, "")} …` : excerpt),
    );
    item.append(link);
    return item;
  }

  // Returns the function that opens it.
  function addDialog() {
    const [dialog, bar, status, list] = [element("dialog", "site-search"), element("div", "search-bar"), element("p", "search-status"), element("ol", "")];
    const input = Object.assign(element("input", "form-control"), { type: "search", placeholder: "A place, a feature or a question" });
    const close = element("button", "btn btn-primary", "Close");
    for (const each of [dialog, input]) each.setAttribute("aria-label", "Search the report");
    status.setAttribute("role", "status");
    bar.append(input, close);
    dialog.append(bar, status, list);
    document.body.append(dialog);
    let index;

    async function showResults() {
      const search = await (index ??= loadIndex().catch(() => (index = null)));
      const results = search?.(input.value) ?? [];
      const count = results.length === 1 ? "1 result" : `${results.length || "No"} results`;
      status.textContent = !search ? "The search could not be loaded." : input.value.trim() ? count : "";
      list.replaceChildren(...results.map(itemOf));
    }

    input.addEventListener("input", showResults);
    input.addEventListener("keydown", (event) => event.key === "Enter" && showResults().then(() => list.querySelector("a")?.click()));
    // A result may lie on this very page, which the dialog would go on covering.
    dialog.addEventListener("click", ({ target }) => (target === dialog || target === close || target.closest("a")) && dialog.close());
    dialog.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.key === "Escape") dialog.close();
      if (!step) return;
      event.preventDefault();
      const stops = [input, ...list.querySelectorAll("a")];
      stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
    });
    return () => {
      dialog.showModal();
      input.select();
      showResults();
    };
  }

  document.addEventListener("DOMContentLoaded", () => {
    const open = addDialog();
    const button = () => Object.assign(element("button", "opens-search", "Search"), { onclick: open });
    // A wide screen shows the list of chapters, and a narrow one shows a bar at the top.
    const [chapters, bar] = [".sidebar-menu-container", ".quarto-secondary-nav > div"].map((part) => document.querySelector(part));
    (chapters ?? document.querySelector("main"))?.prepend(button());
    bar?.append(button());
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.closest("input, select, textarea")) return;
      event.preventDefault();
      open();
    });
  });
})();
