// Figures that give their values, have a drawing for phones, and can be enlarged.
(() => {
  const { PHONE, element, wrap } = housingReport;
  const PANEL_REACH = 40; // A panel answers for its title and its axes' labels, which lie within this many pixels.
  const LEAST_ENLARGED = 900;
  const ENLARGEMENT = 1.6;

  // Whether a point lies within some rings, by how many of their edges a line from it crosses.
  function isInside(x, y, rings) {
    const crosses = ([x1, y1], [x2, y2]) => y1 > y !== y2 > y && x < x1 + ((y - y1) / (y2 - y1)) * (x2 - x1);
    return rings.flatMap((ring) => ring.filter((point, at) => crosses(point, ring.at(at - 1)))).length % 2 === 1;
  }

  function gapToBox([x, y], [left, top], [right, bottom]) {
    return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
  }

  function usePhoneDrawing(image, link) {
    const source = Object.assign(document.createElement("source"), { media: PHONE.media, srcset: link.href });
    wrap(image, document.createElement("picture")).prepend(source);
  }

  // The lightbox fits a picture to the screen, which on a phone or a tablet is no larger. This one can be panned.
  function letEnlarge(block, image, readings) {
    const [dialog, button, close] = [element("dialog", "enlarged"), element("button", "enlarge", "Enlarge"), element("button", "btn btn-primary", "Close")];
    const picture = element("div", "enlarged-picture");
    dialog.setAttribute("aria-label", "The figure, enlarged");
    dialog.append(close, picture);
    close.addEventListener("click", () => dialog.close());
    const open = (event) => {
      if (!button.offsetParent) return; // The styles show the button only where the lightbox will not do.
      event.preventDefault();
      event.stopPropagation();
      if (!picture.hasChildNodes()) {
        const large = picture.appendChild(Object.assign(new Image(), { src: image.src, alt: image.alt }));
        if (readings) letRead(large, readings, () => false);
      }
      picture.style.width = `${Math.max(LEAST_ENLARGED, ENLARGEMENT * image.width)}px`;
      dialog.showModal();
    };
    button.addEventListener("click", open);
    if (!readings) image.closest("a, div").parentElement.addEventListener("click", (event) => event.target === image && open(event), { capture: true });
    block.append(button, dialog);
  }

  // A figure gives the value nearest to the pointer or the finger; the arrow keys step through them all.
  function letRead(picture, readings, isNarrow) {
    const frame = wrap(picture, element("div", "readings"));
    const [mark, text] = [element("div", "reading-mark"), element("div", "reading-text")];
    frame.append(mark, text);
    frame.tabIndex = 0;
    frame.setAttribute("role", "group");
    frame.setAttribute("aria-label", "The figure's values: use the arrow keys");
    text.setAttribute("aria-live", "polite");
    const inPixels = ([across, down]) => [across * frame.clientWidth, down * frame.clientHeight];
    const drawn = (reading) => (isNarrow() ? reading.narrow : reading.wide);
    const place = (reading) => inPixels(drawn(reading).at);
    const isOneSeries = readings.every(({ wide }) => wide.along === "x" && !wide.panel);
    let current = isOneSeries ? readings.length - 1 : 0;
    const show = (number, at) => {
      current = (number + readings.length) % readings.length;
      const [x, y] = at ?? place(readings[current]);
      text.textContent = readings[current].text;
      frame.classList.add("is-read");
      const left = Math.max(0, Math.min(x - text.offsetWidth / 2, frame.clientWidth - text.offsetWidth));
      const top = y > text.offsetHeight + 14 ? y - text.offsetHeight - 12 : y + 12;
      Object.assign(mark.style, { left: `${x}px`, top: `${y}px` });
      Object.assign(text.style, { left: `${left}px`, top: `${top}px` });
    };
    const hide = () => frame.classList.remove("is-read");
    const showNearest = (event) => {
      const box = frame.getBoundingClientRect();
      const pointer = [event.clientX - box.left, event.clientY - box.top];
      const places = readings.map(drawn);
      if (places[0].rings) {
        const under = places.findIndex(({ rings }) => isInside(pointer[0] / frame.clientWidth, pointer[1] / frame.clientHeight, rings));
        return under < 0 ? hide() : show(under, pointer);
      }
      const panelGaps = places.map(({ panel }) => (panel ? gapToBox(pointer, ...panel.map(inPixels)) : 0));
      const least = Math.min(...panelGaps);
      if (least > PANEL_REACH) return hide();
      let nearest = { gap: Infinity };
      places.forEach(({ at, dots = [at], along }, number) => {
        if (panelGaps[number] > least) return;
        for (const dot of dots.map(inPixels)) {
          const gap = Math.hypot(along === "y" ? 0 : pointer[0] - dot[0], along === "x" ? 0 : pointer[1] - dot[1]);
          if (gap < nearest.gap) nearest = { gap, number, dot };
        }
      });
      show(nearest.number, nearest.dot);
    };
    let byTouch = false;
    frame.addEventListener("pointerdown", (event) => {
      byTouch = event.pointerType === "touch";
      showNearest(event);
    });
    frame.addEventListener("pointermove", showNearest);
    frame.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
    frame.addEventListener("click", (event) => {
      if (!byTouch) return;
      event.preventDefault(); // A tap reads, and does not also enlarge.
      event.stopPropagation();
    }, { capture: true });
    frame.addEventListener("focusin", () => frame.matches(":focus-visible") && show(current));
    frame.addEventListener("focusout", hide);
    frame.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
      byTouch = false;
      if (event.key === "Escape") hide();
      if (!step) return;
      event.preventDefault();
      show(current + step);
    });
  }

  document.addEventListener("DOMContentLoaded", () => {
    for (const block of document.querySelectorAll(".figure-block")) {
      const [image, narrow, data] = ["img", ".narrow-figure", "script"].map((part) => block.querySelector(part));
      const picture = image.closest("a") ?? wrap(image, document.createElement("div"));
      const readings = data && JSON.parse(data.textContent);
      if (narrow) usePhoneDrawing(image, narrow);
      else wrap(picture, element("div", "scroller"));
      if (readings) letRead(picture, readings, () => narrow && PHONE.matches);
      letEnlarge(block, image, readings);
    }
  });
})();
