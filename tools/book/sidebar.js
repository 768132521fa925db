// Lists each sitting's exercises in the sidebar, and keeps the reader's place there in view.
"use strict";

(function sidebar() {
  const box = document.querySelector(".sidebar-scrollbox");

  // The builder writes EXERCISES: for each page, the name, title and anchor of each exercise.
  for (const [page, exercises] of Object.entries(EXERCISES)) {
    const entry = [...box.querySelectorAll("a")].find((link) => link.href.endsWith(`/${page}`));
    const list = Object.assign(document.createElement("div"), { className: "exercises" });
    for (const { name, title, anchor } of exercises) {
      const link = { href: `${entry.href}#${anchor}`, textContent: name, title };
      list.append(Object.assign(document.createElement("a"), link));
    }
    entry.closest("li").append(list);
  }

  function keepInView() {
    const MARGIN = 80;
    const marker = box.querySelector(".current-header") ?? box.querySelector(".active");
    if (!marker) return;
    const { top, bottom } = marker.getBoundingClientRect();
    box.scrollTop += Math.min(0, top - MARGIN) + Math.max(0, bottom + MARGIN - innerHeight);
  }
  document.addEventListener("scroll", keepInView, { passive: true });
  document.getElementById("mdbook-sidebar").addEventListener("transitionend", keepInView);
  addEventListener("load", keepInView);
})();
