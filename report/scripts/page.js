// What the other scripts share. Browsers refuse modules on a page that is opened from a disk, so these are plain scripts.
(() => {
  const PHONE = matchMedia("(max-width: 575px)"); // The styles have this width too.

  const element = (tag, className, text = "") => Object.assign(document.createElement(tag), { className, textContent: text });

  function wrap(inner, outer) {
    inner.replaceWith(outer);
    outer.append(inner);
    return outer;
  }

  // Pictures and fonts go on moving the page, and the browser scrolls to the section late, so this lasts until the reader acts.
  function holdInView(target, block) {
    const scroll = () => target.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    const timer = setInterval(scroll, 100);
    const release = () => clearInterval(timer);
    for (const action of ["wheel", "pointerdown", "touchstart", "keydown"]) addEventListener(action, release, { once: true, capture: true });
    setTimeout(release, 3000);
    scroll();
  }

  window.housingReport = { PHONE, element, wrap, holdInView };

  document.addEventListener("DOMContentLoaded", () => {
    for (const formula of document.querySelectorAll('math[display="block"]')) formula.tabIndex = 0;
    // Quarto labels these with less than their visible text, which confuses voice control.
    for (const link of document.querySelectorAll(".pagination-link")) link.removeAttribute("aria-label");
  });
})();
