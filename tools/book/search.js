// What mdBook's search lacks: Chinese, and hits that are folded away or far below their heading.
"use strict";

(function findChinese() {
  const HAN = /\p{Script=Han}/u;
  const LEAD = 60; // Characters shown before a hit.
  const byWords = elasticlunr.Index.prototype.search;

  // The index drops Chinese, which has no spaces to split at. So read the sections themselves.
  elasticlunr.Index.prototype.search = function (query, options) {
    if (!HAN.test(query)) return byWords.call(this, query, options);
    const terms = query.toLowerCase().split(/\s+/);
    const hits = Object.entries(this.documentStore.docs).flatMap(([ref, doc]) => {
      const text = `${doc.title} ${doc.body}`.toLowerCase();
      if (!terms.every((term) => text.includes(term))) return [];
      const start = Math.max(0, doc.body.toLowerCase().indexOf(terms[0]) - LEAD);
      const body = doc.body.slice(start, start + 4 * LEAD);
      return [{ ref, doc: { ...doc, body }, score: +doc.breadcrumbs.startsWith("Glossary") }];
    });
    return hits.sort((a, b) => b.score - a.score);
  };

  // mdBook searches at a key's release, and an input method or a paste may bring none.
  const bar = document.getElementById("mdbook-searchbar");
  bar.addEventListener("input", () => bar.dispatchEvent(new Event("keyup")));
})();

(function showTheHit() {
  const query = new URLSearchParams(location.search).get("highlight");
  const heading = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!query || !heading) return;

  const section = [heading];
  let next = heading;
  while ((next = next.nextElementSibling) && !next.matches("h1, h2, h3")) section.push(next);

  // A hit may be another form of the word, which gets no mark.
  const words = query.toLowerCase().split(/\s+/).filter(elasticlunr.stopWordFilter);
  const forms = [...words, ...words.map(elasticlunr.stemmer)];
  const hasHit = (node) => forms.some((form) => node.textContent.toLowerCase().includes(form));
  const hits = section.filter(hasHit);
  for (const fold of hits.filter((node) => node.matches("details"))) fold.open = true;

  const first = hits[0]?.querySelector("mark") ?? hits[0];
  const reveal = () => first?.scrollIntoView({ block: "center", behavior: "instant" });
  // Until the page has loaded, the browser keeps going back to the heading.
  addEventListener("load", () => requestAnimationFrame(reveal));
})();
