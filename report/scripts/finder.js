// The box that finds a place's page by its name.
(() => {
  const { element } = housingReport;
  const MOST_FOUND = 10;

  // A name that starts with what was typed comes first. Enter goes to the first.
  function letFind(block) {
    const [input, list, data] = ["input", "ul", "script"].map((part) => block.querySelector(part));
    const plain = (text) => text.normalize("NFKD").replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
    const links = JSON.parse(data.textContent).map(([name, kind, href]) => ({ name, kind, href, key: plain(name) }));
    input.addEventListener("input", () => {
      const typed = plain(input.value);
      const rank = ({ key }) => (key === typed ? 0 : key.startsWith(typed) ? 1 : 2);
      const found = links.filter(({ key }) => typed && key.includes(typed)).sort((a, b) => rank(a) - rank(b));
      const items = found.slice(0, MOST_FOUND).map(({ name, kind, href }) => {
        const item = element("li", "");
        item.append(Object.assign(element("a", "", `${name} (${kind})`), { href }));
        return item;
      });
      list.replaceChildren(...(typed && !found.length ? [element("li", "", "No place of that name has a page.")] : items));
    });
    input.addEventListener("keydown", (event) => event.key === "Enter" && list.querySelector("a")?.click());
  }

  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".finder").forEach(letFind));
})();
