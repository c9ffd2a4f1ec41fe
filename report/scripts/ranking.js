// Which sections and pages best answer what a reader has typed.
(() => {
  const IGNORED = `a about an and any are as at be been by can could did do does for from get going has have how i in is it its me
    much my of on or our s should show tell than that the their there these this to was we were what when which who why will with
    you your home homes house houses property properties`;
  // A reader's words are seldom the report's. Each line has words that ask for the same thing, by the name in the
  // address of the section that answers it, which stays the same while its heading changes with the data.
  const TOPICS = {
    trend: "trend rising rise rose risen falling fall fell fallen up down growth increase decrease drop appreciation direction index forecast inflation",
    typical: "typical median average mean usual",
    worth: "worth add extra",
    accuracy: "accuracy accurate reliable reliability trust error wrong precise confident",
    areas: "where area neighbourhood neighborhood district suburb zip postcode location cheapest cheap dearest expensive affordable",
    maps: "map spot",
    seasons: "season seasonal seasonality spring summer autumn winter timing",
    quarters: "quarter volume busy activity",
    latest: "latest recent current now today inventory supply",
    payment: "payment mortgage affordability afford monthly loan interest",
    resales: "resales resold resale gain profit loss flip",
    pace: "pace days fast quickly long speed",
    calculator: "calculator calculate estimate value",
    comparables: "comparable comps similar",
    asking: "asking listing overpriced underpriced bargain deal",
    assessor: "assessor assessment assessed tax",
    comparison: "comparison rmse",
    provenance: "provenance source",
    methods: "method methodology",
  };
  // These phrases mean more than their words do.
  const PHRASES = [
    [/\b(my|our) (home|house|property|place)( is)?( worth)?\b/gi, "calculator"],
    [/\b((best|good|right) (time|month)|when)( (to|should i))? (sell|buy|list)\b|\btime of( the)? year\b/gi, "season"],
    [/\bhow many( \w+)? (sold|sales|sell)\b/gi, "volume"],
    [/\bwhere\b.*\bfrom\b/gi, "source"],
    [/\bsquare (foot|feet)\b|\bsqft\b/gi, "sq ft"],
  ];
  const SAME = ["price cost", "bedroom bed", "bathroom bath", "sale sold sell", "size footage living", "neighbourhood neighborhood"];
  // A word counts for most where it names the whole section or row.
  const WEIGHTS = { topic: 6, heading: 3, name: 3, page: 1.5, study: 1.5, text: 1 };
  const WHOLE_NAME = 1.5;
  const AS_TYPED = 2; // A text that has the words in the order typed counts this many times.
  // Between equals, a place's own page comes first, and then a section on one of the topics.
  const EDGES = { page: 1.2, topic: 1.1 };
  const GUESSED = 0.6; // A word that was only begun, or was mistyped, counts for this share.
  const MOST_RESULTS = 12;
  const LEAST_SHARE = 0.3; // A result must score this share of the best one's.

  const wordsOf = (text) => text.normalize("NFKD").replace(/\p{M}|(?<=\d),(?=\d{3})/gu, "").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const stem = (word) => word.replace(/(?<=...)ies$/, "y").replace(/(?<=..[^s])s$/, "").replace(/(?<=...)(ing|ed|e)$/, "");
  const stemsOf = (text) => wordsOf(text).map(stem);
  const ignored = new Set(wordsOf(IGNORED));
  const telling = (text) => wordsOf(text).filter((word) => !ignored.has(word));
  const alike = SAME.map(stemsOf);

  function isOneSlipApart(a, b) {
    let at = 0;
    while (at < a.length && a[at] === b[at]) at++;
    const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
    return isSwap || [[1, 1], [1, 0], [0, 1]].some(([inA, inB]) => a.slice(at + inA) === b.slice(at + inB));
  }

  // A section can be found as a whole, or by one row of its tables.
  function candidatesOf(entry) {
    const address = entry.href.split("#")[1] ?? "";
    const topic = Object.keys(TOPICS).find((name) => address.endsWith(`-${name}`));
    const setOf = (text) => new Set(stemsOf(text));
    const around = { topic: setOf(TOPICS[topic] ?? ""), page: setOf(entry.page), study: setOf(entry.study) };
    const edge = address ? (topic ? EDGES.topic : 1) : entry.text ? EDGES.page : 1;
    const whole = { entry, edge, run: ` ${telling(entry.text).map(stem).join(" ")} `, title: telling(entry.heading).map(stem), fields: { ...around, heading: setOf(entry.heading), text: setOf([entry.text, ...entry.tables.map(([headers]) => headers)].join(" ")) } };
    const rows = entry.tables.flatMap(([headers, ...body]) =>
      body.map((row) => ({ entry, edge, row, headers, title: telling(row[0]).map(stem), fields: { ...around, name: setOf(row[0]), text: setOf(row.slice(1).join(" ")) } })),
    );
    return [whole, ...rows];
  }

  const lineOf = (row, headers) => row.map((cell, at) => (at && headers[at] ? `${headers[at]}: ${cell}` : cell)).filter((_, at) => row[at] !== "–").join(" · ");

  // The sentence with most of the words that the heading lacks, or else the first.
  function sentenceOf({ heading, text }, isAsked) {
    const shown = stemsOf(heading);
    const hits = (sentence) => new Set(stemsOf(sentence).filter((word) => isAsked(word) && !shown.includes(word))).size;
    return text.split(/\n|(?<=[.?!]) (?=\p{Lu})/u).reduce((most, each) => (hits(each) > hits(most) ? each : most));
  }

  // Returns a function from a query to its results, the best first. Each has its entry, and the row or sentence that matched.
  housingReport.searcher = (entries) => {
    const candidates = entries.flatMap(candidatesOf);
    const vocabulary = [...new Set(candidates.flatMap(({ fields }) => Object.values(fields).flatMap((stems) => [...stems])))];

    function formsOf(word) {
      const own = stem(word);
      const known = (alike.find((stems) => stems.includes(own)) ?? [own]).filter((each) => vocabulary.includes(each));
      if (known.length) return { found: known, trust: 1 };
      const begun = vocabulary.filter((each) => each.startsWith(own));
      const mayBeMistyped = !begun.length && /^\p{L}{5,}$/u.test(word);
      return { found: mayBeMistyped ? vocabulary.filter((each) => isOneSlipApart(each, own) || isOneSlipApart(each, word)) : begun, trust: GUESSED };
    }

    // A word that few sections have says more of what is wanted.
    function termOf(word) {
      const { found, trust } = formsOf(word);
      const forms = new Set(found);
      // A single letter begins thousands of words, so the shorter list is the one that is walked.
      const has = (stems) => (forms.size < stems.size ? [...forms].some((form) => stems.has(form)) : [...stems].some((each) => forms.has(each)));
      const weights = candidates.map(({ fields }) => Math.max(...Object.entries(fields).map(([name, stems]) => has(stems) * WEIGHTS[name])));
      const sections = new Set(candidates.filter((_, at) => weights[at]).map(({ entry }) => entry)).size;
      const namesStudy = candidates.some(({ fields }) => has(fields.study));
      return { forms, has, weights, namesStudy, rarity: trust * Math.log(1 + entries.length / sections) };
    }

    return (typed) => {
      const query = PHRASES.reduce((text, [phrase, meaning]) => text.replace(phrase, meaning), typed);
      const asked = telling(query).length ? telling(query) : wordsOf(query);
      const terms = [...new Set(asked)].map(termOf).filter(({ forms }) => forms.size);
      const sum = (values) => values.reduce((a, b) => a + b, 0);
      const isAsked = (word) => terms.some(({ forms }) => forms.has(word));
      const [best, phrase] = [new Map(), ` ${asked.map(stem).join(" ")} `];
      candidates.forEach(({ entry, edge, run, row, headers, title, fields }, at) => {
        if (entry.study && terms.some(({ namesStudy, weights }) => namesStudy && !weights[at])) return;
        const met = terms.filter(({ weights }) => weights[at]);
        if (!met.length || (row && !met.some(({ has }) => has(fields.name) || has(fields.text)))) return;
        const covered = sum(met.map(({ rarity }) => rarity)) / sum(terms.map(({ rarity }) => rarity));
        const named = title.length ? title.filter(isAsked).length / title.length : 0;
        const asTyped = asked.length > 1 && run?.includes(phrase) ? AS_TYPED : 1;
        const score = edge * asTyped * sum(met.map(({ rarity, weights }) => rarity * weights[at])) * covered ** 2 * WHOLE_NAME ** named;
        if (score > (best.get(entry)?.score ?? 0)) best.set(entry, { entry, row, headers, score });
      });
      const ranked = [...best.values()].sort((a, b) => b.score - a.score);
      return ranked
        .filter(({ score }) => score >= LEAST_SHARE * ranked[0].score)
        .slice(0, MOST_RESULTS)
        .map(({ entry, row, headers }) => ({ entry, row, excerpt: row ? lineOf(row, headers) : sentenceOf(entry, isAsked) }));
    };
  };
})();
