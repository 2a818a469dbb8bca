/* Ranks and quotes the PLACES that sbl/book/search.py collects. Sphinx still supplies the page,
   the stemmer and the highlighting. No page is fetched, so it also works by file URL. */
"use strict";

(() => {
  const SNIPPET_WORDS = 45;
  const LEAD_WORDS = 25; // the most that may come before the match
  // What a match is worth, beside the logarithm of the number of mentions.
  const IN_HEADING = 2, WHOLE_HEADING = 4, PAGE_TITLE = 3, NAME = 10, PARAMETER = 8;

  const cached = (work, known = new Map()) => (key) => known.get(key) ?? known.set(key, work(key)).get(key);
  const stemmer = new Stemmer();
  const stem = cached((word) => stemmer.stemWord(word));
  // Case, accents, a possessive and the spelling -ize make no difference. TeX is not searched.
  const words = (text) =>
    text.replace(/\\\(.*?\\\)/g, " ").normalize("NFKD").toLowerCase()
      .replace(/\p{M}|['’]s\b/gu, "").replace(/iz(?=e|ing|ation)/g, "is")
      .match(/[\p{L}\p{N}_]+/gu) ?? [];
  const stems = cached((text) => words(text).filter((word) => !stopwords.includes(word)).map(stem));
  const stemsOf = cached((place) => [place.heading, ...place.passages].flatMap(stems));

  /** A stem that the book lacks stands for the shortest one that begins with it. */
  function complete(word) {
    const longer = PLACES.flatMap((place) => stemsOf(place).filter((each) => each.startsWith(word)));
    return longer.sort((a, b) => a.length - b.length)[0] ?? word;
  }

  const standsAt = (query, text, i) => query.every((word, k) => text.at(i + k) === word);
  const mentions = (query, text) => text.filter((_, i) => standsAt(query, text, i)).length;
  const pageOf = (url) => url.split("#")[0];
  // "RVR" names `sbl.RVR`, and not `sbl.RVR.fit`.
  const isNamed = (query, { heading }) => heading.startsWith("sbl.") && standsAt(query, stems(heading), -query.length);
  const isParameter = (query, passage) => `${stems(passage.match(/^\w+(?= \(.*\) –)/)?.[0] ?? "")}` === `${query}`;

  /** How well a place answers the query: 0 if it lacks one of the words. */
  function score(query, place) {
    if (!query.every((word) => stemsOf(place).includes(word))) return 0;
    if (isNamed(query, place)) return NAME;
    if (place.passages.some((passage) => isParameter(query, passage))) return PARAMETER;
    const inText = 1 + Math.log1p(mentions(query, stemsOf(place))), heading = stems(place.heading);
    if (place.heading.startsWith("sbl.") || !mentions(query, heading)) return inText;
    const inTitle = place.url === pageOf(place.url) ? PAGE_TITLE : 0;
    return inText + IN_HEADING + (WHOLE_HEADING * query.length) / heading.length + inTitle;
  }

  /** The share of a glossary term's name that the query spells, from its start. A term also goes
      by what its letters stand for, and by what it is "also called". */
  function shareOfName(query, { heading, passages: [text = ""] }) {
    const spelledOut = /^[A-Z]+$/.test(heading) ? text.match(/^.*?(?=[:.]|, which)/)?.[0] : "";
    const names = [heading, spelledOut ?? "", text.match(/Also called ([^.]*)/)?.[1] ?? ""].map(stems);
    return Math.max(...names.map((name) => (standsAt(query, name, 0) ? query.length / name.length : 0)));
  }

  /** The place that an address lies in, cut down to the passage there. */
  function placeAt(url) {
    const anchor = url.split("#")[1];
    const place = PLACES.find((each) => pageOf(each.url) === pageOf(url) && (!anchor || anchor in each.anchors));
    const start = place?.anchors[anchor] ?? 0;
    return place && { ...place, url, whole: place, passages: place.passages.slice(start, start + 1) };
  }

  /** First the term that the query names, then the chapter that explains it, and internal names last. */
  function rank(query) {
    const scores = new Map(PLACES.map((place) => [place, score(query, place)]));
    const isInternal = (place) => place.kind === "internal";
    const found = PLACES.filter((place) => scores.get(place))
      .sort((a, b) => isInternal(a) - isInternal(b) || scores.get(b) - scores.get(a));
    const [term] = found.filter((place) => place.kind === "term" && shareOfName(query, place) >= 0.5)
      .sort((a, b) => shareOfName(query, b) - shareOfName(query, a));
    const explanation = term && placeAt(term.explained_at);
    const others = found.filter((place) => place !== term && place !== explanation?.whole);
    return [term, explanation, ...others].filter(Boolean);
  }

  /** Some words of the passage that answers best. A sentence beats a table's row. */
  function snippet(query, place) {
    const merit = (passage) =>
      query.filter((word) => stems(passage).includes(word)).length
      * (1 + !!mentions(query, stems(passage)) + isParameter(query, passage) + !passage.includes(" · "));
    // A section may open straight into its first subsection.
    const first = place.passages[0] ?? PLACES[PLACES.indexOf(place.whole ?? place) + 1]?.passages[0] ?? "";
    const best = isNamed(query, place) ? first : place.passages.reduce((a, b) => (merit(b) > merit(a) ? b : a), first);
    const pieces = best.match(/(?:\\\(.*?\\\)|\S)+/g) ?? []; // a formula is never cut
    const match = pieces.findIndex((piece) => stems(piece).some((word) => query.includes(word)));
    const sentence = pieces.findLastIndex((piece, i) => i < match && /[.?]$/.test(piece)) + 1;
    const start = match <= LEAD_WORDS ? 0 : Math.max(sentence, match - LEAD_WORDS);
    const end = start + SNIPPET_WORDS;
    return (start > sentence ? "… " : "") + pieces.slice(start, end).join(" ") + (end < pieces.length ? " …" : "");
  }

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function listItem(query, place) {
    const textContent = place.heading === place.page ? place.page : `${place.page} › ${place.heading}`;
    const item = element("li"), context = element("p", { className: "context" });
    for (const piece of snippet(query, place).split(/(\\\(.*?\\\)|[\p{L}\p{N}_]+)/u)) {
      const isMatch = query.includes(stems(piece)[0]);
      context.append(isMatch ? element("span", { className: "highlighted", textContent: piece }) : piece);
    }
    item.append(element("a", { href: place.url, textContent }), context);
    return item;
  }

  Search.query = (typed) => {
    Search._parseQuery(typed); // has the words highlighted on the page that is opened next
    const query = stems(typed).map(complete), found = query.length ? rank(query) : [];
    Search.output.append(...found.map((place) => listItem(query, place)));
    Search.stopPulse();
    Search.title.textContent = "Search results";
    Search.status.textContent = found.length
      ? `Found in ${found.length} ${found.length > 1 ? "places" : "place"}.`
      : "Nothing was found. Try fewer words. Code is not searched.";
    MathJax.startup.promise.then(() => MathJax.typesetPromise([Search.output]));
  };
})();
