// What the book adds to a page of mdBook's: copying commands, and room for what is too wide.
"use strict";

(function copyOnlyCommands() {
  const wholeText = window.playground_text; // What mdBook's copy button calls.
  window.playground_text = (block, hidden) => {
    const text = wholeText(block, hidden);
    const prompted = text.match(/(?<=^\$ ).*/gm);
    if (text.startsWith("$ ")) return prompted.join("\n");
    // At zsh's prompt, a # starts no comment.
    return block.querySelector(".language-sh") ? text.replace(/ {2,}# .*/g, "").trimEnd() : text;
  };
})();

(function fitWhatIsWide() {
  const isWide = (node) => node.scrollWidth > node.clientWidth;

  function atEachWidth(node, fit) {
    let width = 0;
    new ResizeObserver(() => {
      if (width !== node.clientWidth) requestAnimationFrame(fit);
      width = node.clientWidth;
    }).observe(node);
  }

  for (const code of document.querySelectorAll("main pre > code")) {
    atEachWidth(code, () => (code.tabIndex = isWide(code) ? 0 : -1));
  }

  for (const frame of document.querySelectorAll("main .table-wrapper")) {
    const labels = [...frame.querySelectorAll("th")].map((head) => head.textContent);
    for (const cell of frame.querySelectorAll("td")) cell.dataset.label = labels[cell.cellIndex];
    atEachWidth(frame, () => {
      frame.classList.remove("tight", "stacked");
      if (isWide(frame)) frame.classList.add(frame.clientWidth < 600 ? "stacked" : "tight");
    });
  }

  for (const picture of document.querySelectorAll("main p > img:only-child")) {
    const frame = Object.assign(document.createElement("span"), { className: "picture" });
    const button = Object.assign(document.createElement("button"), { className: "enlarge" });
    picture.replaceWith(frame, button);
    frame.append(picture);
    const enlarge = (large) => {
      frame.classList.toggle("large", large);
      frame.tabIndex = large ? 0 : -1;
      button.textContent = large ? "Fit to the page" : "Enlarge";
    };
    const offer = () => (button.hidden = frame.clientWidth > 0.9 * picture.naturalWidth);
    picture.onclick = button.onclick = () => enlarge(!frame.matches(".large"));
    picture.onload = offer;
    atEachWidth(frame, offer);
    enlarge(false);
  }

  // On something that scrolls sideways, an arrow key scrolls it, and doesn't turn the page.
  document.body.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -40, ArrowRight: 40 }[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (event.target.matches("input")) return;
    const blocks = "main :is(pre, p:has(.picture))";
    const scroller = [event.target.closest(blocks), document.querySelector(`${blocks}:hover`)]
      .map((block) => block?.querySelector("code, .picture"))
      .find((node) => node && isWide(node));
    if (!scroller) return;
    scroller.scrollLeft += step;
    event.preventDefault();
    event.stopPropagation();
  });
})();
