// Adds up the look-up tables beside this script. Python has fitted every number; see TypeTables.estimate.
(() => {
  const root = document.currentScript.parentElement;
  const data = JSON.parse(root.querySelector('script[type="application/json"]').textContent);
  const make = (tag, properties = {}, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const digits = (value) => Math.abs(value).toLocaleString("en-US", { maximumFractionDigits: 6 });
  const threeDigits = (value) => Number(value.toPrecision(3));
  const money = (value) => data.symbol + digits(threeDigits(value));
  const change = (value) => (value < 0 ? "−" : value > 0 ? "+" : "") + data.symbol + digits(value);
  const plain = (value, fact) => (fact.unit || value < 1500 || value > 2100 ? (value < 0 ? "−" : "") + digits(value) : String(value));
  const amount = (value, fact) => (fact.isMoney ? data.symbol + digits(value) : `${plain(value, fact)} ${fact.unit}`.trim());

  function lookUp({ points, values }, given) {
    if (!points) return values[given];
    const after = points.findIndex((point) => point >= given);
    if (after <= 0) return values.at(after);
    const share = (given - points[after - 1]) / (points[after] - points[after - 1]);
    return values[after - 1] + share * (values[after] - values[after - 1]);
  }

  // Each line is a change in log price from the typical home. A value of null was left blank.
  function valuation(type, place, values) {
    const lines = [{ name: data.place, blank: place === null, change: type.placeLines.at(place ?? -1) }];
    let [parts, spread] = [type.places.values[place] ?? 0, type.placeSpreads[place] ?? 0];
    type.facts.forEach((fact, index) => {
      const [value, blank] = [values[index], values[index] === null];
      const inAll = blank ? lookUp(fact.ifBlank, values[0]) : lookUp(fact.inAll, value);
      lines.push({ name: fact.label, blank, change: blank ? inAll : lookUp(fact.worth, value) });
      parts += inAll;
      spread += blank ? 0 : lookUp(fact.spread, value);
    });
    if (type.places.points.length < 2) lines.shift();
    const total = type.level + parts - Math.log(type.typicalPrice);
    lines.push({ name: data.comesWith, change: lines.reduce((left, line) => left - line.change, total) });
    const blanks = [place, ...values.slice(1)].reduce((sum, value, bit) => sum + (value === null ? 2 ** bit : 0), 0);
    const estimate = type.typicalPrice * Math.exp(total);
    const widening = Math.exp(spread + lookUp(type.levelSpread, parts));
    const [below, above] = type.scatter.map((reach, side) => Math.hypot(reach * widening, type.margins[blanks][side]));
    const perChange = type.typicalPrice * (Math.abs(total) > 1e-12 ? Math.expm1(total) / total : 1);
    for (const line of lines) line.amount = Math.round((line.change * perChange) / 100) * 100;
    return { estimate, low: estimate * Math.exp(-below), high: estimate * Math.exp(above), lines };
  }

  const choice = (labels, blank) =>
    make("select", { className: "form-select" }, ...labels.map((label, value) => new Option(label, value)), ...(blank ? [new Option(blank, "")] : []));
  const labelled = (text, control) => make("label", {}, make("span", { textContent: text }), control);
  const typeChoice = choice(data.types.map((type) => type.label));
  const fields = make("div", { className: "fields" });
  const answer = make("div", { className: "answer" });
  const headline = make("p", { role: "status" });
  // A browser would otherwise restore some of the fields by itself, and not tell the script.
  const form = make("form", { ariaLabel: "Value a home", autocomplete: "off" }, fields, headline, answer);
  const typeField = labelled("Property type", typeChoice);
  // What the reader has entered, by each field's name. It outlasts a change of type, and a visit to another page.
  const entered = new Map(history.state?.calculator);
  let type, placeChoice, inputs, pause;

  const textOf = (control) => control.selectedOptions?.[0]?.text ?? control.value;

  // A choice that this type does not offer becomes "Not known".
  function restore(control, name) {
    control.name = name;
    if (!entered.has(name)) return control;
    const text = entered.get(name);
    control.value = control.options ? ([...control.options].find((option) => option.text === text)?.value ?? "") : text;
    return control;
  }

  function start() {
    type = data.types[typeChoice.value] ?? data.types[(typeChoice.value = 0)];
    placeChoice = type.places.points.length > 1 ? restore(choice(type.places.points, "Not known"), "place") : null;
    inputs = type.facts.map((fact) => {
      const input = fact.levels ? choice(fact.levels, "Not known") : make("input", { className: "form-control", inputMode: "decimal" });
      return restore(Object.assign(input, { value: fact.typical }), fact.label);
    });
    const named = type.facts.map((fact, index) => labelled(fact.label + (fact.hint ? ` (${fact.hint})` : ""), inputs[index]));
    // The type's own field stays in place, so that it keeps the keyboard's focus.
    while (fields.lastChild && fields.lastChild !== typeField) fields.lastChild.remove();
    fields.append(...(placeChoice ? [labelled(data.place, placeChoice)] : []), ...named);
  }

  // "1,800 sq ft" is eighteen hundred. "2,5" is not understood, and nor is a unit that is not this fact's.
  function read(input, fact) {
    const text = input.value.trim().toLowerCase();
    if (text === "") return null;
    if (input.options) return Number(text);
    const bare = fact.isMoney ? text.replace(data.symbol.trim().toLowerCase(), "").trim() : text;
    const [, number, unit] = bare.replace(/[, ](?=\d{3}(\D|$))/g, "").match(/^(-?\d*\.?\d*)(.*)$/);
    const factor = new Map(Object.entries(fact.units)).get(unit.replace(/[\s.]/g, ""));
    return parseFloat(number) * factor;
  }

  function problemWith(fact, value, index) {
    if (value === null) return index === 0 ? `Enter the ${fact.label.toLowerCase()}. Any other fact may be left blank.` : "";
    if (fact.levels) return "";
    if (!Number.isFinite(value)) return `${fact.label}: enter a number, such as ${fact.typical}.`;
    const [low, high] = [fact.worth.points[0], fact.worth.points.at(-1)];
    if (low <= value && value <= high) return "";
    const limit = value < low ? `below ${amount(low, fact)}` : `above ${amount(high, fact)}`;
    return `${fact.label}: no ${type.noun} among the ${data.sales} is ${limit}, so there is no estimate beyond that.`;
  }

  function cautionAbout(fact, value, area) {
    if (value === null || fact.levels) return "";
    if (value < fact.usual[0] || value > fact.usual[1]) {
      return `${fact.label}: ${amount(value, fact)} is rare among these ${data.sales}, so the price may well lie outside the range.`;
    }
    if (fact.leastArea && area < fact.leastArea[fact.worth.points.findLastIndex((point) => point <= value)]) {
      return `${fact.label}: hardly any ${type.noun} among the ${data.sales} has ${value} in ${amount(area, type.facts[0])}. Check both.`;
    }
    return "";
  }

  function breakdown(lines, estimate) {
    const row = (name, text) => make("tr", {}, make("th", { scope: "row", textContent: name }), make("td", { textContent: text }));
    const rows = lines.map((line) => row(line.name + (line.blank ? " (not given)" : ""), change(line.amount)));
    const rounding = lines.reduce((left, line) => left - line.amount, threeDigits(estimate) - threeDigits(type.typicalPrice));
    const body = make("tbody", {}, row(`The typical ${type.noun}`, money(type.typicalPrice)), ...rows, ...(rounding ? [row("Rounding", change(rounding))] : []));
    const foot = make("tfoot", {}, row(data.estimate, money(estimate)));
    return make("table", { className: "table", ariaLabel: "What makes up the estimate" }, body, foot);
  }

  function show() {
    const values = inputs.map((input, index) => read(input, type.facts[index]));
    const problems = type.facts.map((fact, index) => problemWith(fact, values[index], index));
    inputs.forEach((input, index) => (input.ariaInvalid = String(Boolean(problems[index]))));
    if (problems.some(Boolean)) {
      headline.replaceChildren(problems.filter(Boolean).join(" "));
      return answer.replaceChildren();
    }
    const { estimate, low, high, lines } = valuation(type, placeChoice ? read(placeChoice) : null, values);
    const cautions = type.facts.map((fact, index) => cautionAbout(fact, values[index], values[0])).filter(Boolean);
    headline.replaceChildren(
      `${data.estimate}${data.date}: `,
      make("strong", { textContent: money(estimate) }),
      ` Nine times in ten, between ${money(low)} and ${money(high)}.`,
      ...cautions.map((text) => make("span", { className: "caution", textContent: ` ${text}` })),
    );
    answer.replaceChildren(breakdown(lines, estimate));
  }

  // A reader who has begun to describe a home has accepted its rooms, even those that were left as they stood.
  function keepRooms() {
    if (!inputs.some((input) => entered.has(input.name))) return;
    inputs.forEach((input, index) => type.facts[index].isRoom && entered.set(input.name, textOf(input)));
  }

  const remember = () => history.replaceState({ ...history.state, calculator: [...entered] }, "");
  if (data.types.length > 1) fields.append(typeField);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target === typeChoice) keepRooms();
    entered.set(target.name, textOf(target));
    if (target === typeChoice) start();
    // Browsers limit how often the history may be written, so this waits for a pause in the typing.
    clearTimeout(pause);
    pause = setTimeout(remember, 200);
    show();
  });
  for (const event of ["change", "hashchange", "beforeunload"]) addEventListener(event, remember);
  restore(typeChoice, "type");
  root.append(form);
  start();
  show();
})();
