// The order of a table's cells, from the text that a reader sees.
(() => {
  const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
  const DATE = new RegExp(`(?:\\b(\\d\\d?) )?\\b(${MONTHS.join("|")})[a-z]* (\\d{4})\\b`, "g");
  const AMOUNT = /(\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]\d+)?)(k\b|M\b|bn\b)?/;
  const SIZES = { k: 1e3, M: 1e6, bn: 1e9 };
  const LONGEST_DATE = 40;
  const words = new Intl.Collator();

  // A period sorts by its end.
  function dateKey(text) {
    const date = text.length <= LONGEST_DATE && [...text.matchAll(DATE)].at(-1);
    return date ? [Date.UTC(Number(date[3]), MONTHS.indexOf(date[2]), Number(date[1] ?? 1))] : null;
  }

  // Words and amounts alternate, so "$950k" comes before "$1.2M", and "Under $100" just before "$100 to $200".
  function textKey(text, isNumber) {
    const [, bound, rest] = text.match(/^(under (?=\S*\s?\d))?(.*)/is);
    const key = [];
    for (const parts = rest.split(AMOUNT); parts.length; ) {
      const [before, digits, size] = parts.splice(0, 3);
      // The report writes a true minus sign. A hyphen only joins, as in 2022-09.
      const sign = before.includes("−") ? -1 : 1;
      key.push(before.replace(/[+−]/g, ""));
      if (digits) key.push(sign * Number(digits.replaceAll(",", "")) * (SIZES[size] ?? 1));
    }
    if (bound) key.splice(2, 0, -Infinity);
    return isNumber && key.length > 1 ? key.slice(1) : key;
  }

  function compare(a, b) {
    for (let at = 0; at < Math.min(a.length, b.length); at++) {
      const [first, second] = [a[at], b[at]].map((part) => typeof part === "number");
      const order = first && second ? a[at] - b[at] : second - first || words.compare(a[at], b[at]);
      if (order) return order;
    }
    return a.length - b.length;
  }

  // The places of the texts, ascending where `sign` is 1 and descending where it is -1. Blanks come last in both.
  housingReport.sortedPlaces = (texts, isNumber, sign) => {
    const places = [...texts.keys()];
    const isBlank = (place) => ["", "–"].includes(texts[place]);
    const keys = texts.map((text) => dateKey(text) ?? textKey(text, isNumber));
    const filled = places.filter((place) => !isBlank(place));
    return [...filled.sort((a, b) => sign * compare(keys[a], keys[b])), ...places.filter(isBlank)];
  };
})();
