// Whatever is wider than the page scrolls by itself, and says so. A brief carries this script alone.
(() => {
  // A number that the edge cuts would pass for a smaller one, so a column of numbers shows whole or not at all.
  function veilCutColumn(scroller) {
    const edge = scroller.getBoundingClientRect().left + scroller.clientWidth;
    const [name, ...cells] = scroller.querySelector("thead tr")?.cells ?? [];
    const textEnd = (cell) => cell.getBoundingClientRect().right - parseFloat(getComputedStyle(cell).paddingRight);
    const cut = cells.find((cell) => textEnd(cell) > edge + 1);
    const start = cut?.getBoundingClientRect().left;
    // A column that is wider than the room beside the names can only be read in parts.
    const canShowWhole = cut && textEnd(cut) - start <= edge - name.getBoundingClientRect().right;
    const isVeiled = canShowWhole && start < edge && getComputedStyle(cut).textAlign === "right";
    scroller.style.setProperty("--cut", `${isVeiled ? edge - start : 0}px`);
  }

  function letScroll(scroller) {
    const hint = Object.assign(document.createElement("p"), { className: "scroll-hint", textContent: "Scroll sideways for more →" });
    scroller.before(hint);
    const observer = new ResizeObserver(() => {
      const scrolls = scroller.scrollWidth > scroller.clientWidth + 1;
      scroller.classList.toggle("scrolls", scrolls);
      scroller.tabIndex = scrolls ? 0 : -1;
      hint.hidden = !scrolls;
      veilCutColumn(scroller);
    });
    for (const each of [scroller, scroller.firstElementChild, ...scroller.querySelectorAll("thead th")]) observer.observe(each);
    scroller.addEventListener("scroll", () => veilCutColumn(scroller), { passive: true });
  }

  // Load this after the scripts that make scrollers.
  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".scroller").forEach(letScroll));
})();
