"use strict";
// The reader. Every document is in the page already: this only shows, hides and highlights.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const [search, assertion, tip, nothing, pages] = ["search", "status", "tip", "nothing", "pages"].map(
  (id) => document.getElementById(id),
);
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
// Without white space, so that a word is found across a book's line wrap.
const plain = (text) => text.replace(/\s/g, "").toLowerCase();

const buttons = all("#documents button");
const documents = all("article").map((article, index) => ({
  article,
  button: buttons[index],
  text: plain(article.querySelector("h3").textContent + article.querySelector(".passages").textContent),
  marks: all("mark", article).map((element) => {
    const details = element.title;
    element.dataset.details = details;
    element.removeAttribute("title");
    return { element, words: plain(element.textContent + details.replace(/.*/, "")), ...element.dataset };
  }),
}));
let current = documents[0];

function filter() {
  const query = plain(search.value);
  const types = all(".chip").filter(isPressed).map((chip) => chip.value);
  const narrowed = types.length > 0 || assertion.value !== "";
  for (const { button, text, marks } of documents) {
    let hits = 0;
    for (const mark of marks) {
      const wanted =
        (!types.length || types.includes(mark.type)) &&
        (!assertion.value || [mark.assertion, mark.subject].includes(assertion.value)) &&
        mark.words.includes(query);
      mark.element.classList.toggle("off", !wanted);
      hits += wanted;
    }
    button.hidden = !hits && (narrowed || !text.includes(query));
    button.querySelector(".hits").textContent = hits;
  }
  show(current?.button.hidden === false ? current : documents.find(({ button }) => !button.hidden));
}

function show(chosen) {
  current = chosen;
  nothing.hidden = Boolean(chosen);
  for (const other of documents) {
    other.article.hidden = other !== chosen;
    other.button.setAttribute("aria-current", other === chosen);
  }
  if (!chosen) return;
  const found = occurrences(chosen.article, search.value.trim().toLowerCase());
  CSS.highlights?.set("found", new Highlight(...found));
  const first = chosen.article.querySelector("mark:not(.off)") ?? found[0];
  const passages = chosen.article.querySelector(".passages");
  if (first && (found.length || chosen.article.querySelector(".off"))) {
    passages.scrollTop += first.getBoundingClientRect().top - passages.getBoundingClientRect().top - 80;
  }
}

/** A range for each occurrence, even one that runs across marks. */
function occurrences(article, query) {
  const places = [];
  let text = "";
  const walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
  while (query && walker.nextNode()) {
    const node = walker.currentNode;
    for (let at = 0; at < node.length; at++) places.push([node, at]);
    text += node.data.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  }
  const ranges = [];
  for (let at = 0; query && (at = text.indexOf(query, at)) >= 0; at += query.length) {
    const [node, offset] = places[at + query.length - 1];
    const range = new Range();
    range.setStart(...places[at]);
    range.setEnd(node, offset + 1);
    ranges.push(range);
  }
  return ranges;
}

/** The details of every entity under the pointer, outermost first. */
function describe(target) {
  const lines = [];
  for (let mark = target.closest("mark"); mark; mark = mark.parentElement.closest("mark")) {
    lines.unshift(`${plain(mark.textContent)}: ${mark.dataset.details}`);
  }
  tip.hidden = !lines.length;
  tip.textContent = lines.join("\n\n");
  const { left, top, bottom } = target.getBoundingClientRect();
  const fits = bottom + tip.offsetHeight + 8 < innerHeight;
  tip.style.left = `${Math.min(left, innerWidth - 440)}px`;
  tip.style.top = `${fits ? bottom + 8 : top - tip.offsetHeight - 8}px`;
}

function follow(network, node) {
  const lit = new Set();
  for (const path of all("path", network)) {
    const ends = path.dataset.ends.split(" ");
    if (path.classList.toggle("lit", ends.includes(node))) ends.forEach((end) => lit.add(end));
  }
  for (const group of all("g", network)) group.classList.toggle("lit", lit.has(group.dataset.node));
}

search.oninput = assertion.onchange = filter;
pages.onmouseover = ({ target }) => describe(target);
pages.onmouseleave = () => (tip.hidden = true);
for (const chosen of documents) {
  chosen.button.onclick = () => show(chosen);
  const [tabs, views] = [all(".tabs button", chosen.article), all(".view", chosen.article)];
  for (const tab of tabs) {
    tab.onclick = () =>
      tabs.forEach((other, index) => {
        other.setAttribute("aria-pressed", other === tab);
        views[index].hidden = other !== tab;
      });
  }
}
for (const chip of all(".chip")) {
  chip.onclick = () => {
    chip.setAttribute("aria-pressed", !isPressed(chip));
    filter();
  };
}
for (const link of all("[data-search]")) {
  link.onclick = () => {
    search.value = link.textContent;
    filter();
  };
}
for (const network of all(".network")) {
  network.onmousemove = network.onmouseleave = ({ target }) =>
    follow(network, target.closest("g")?.dataset.node);
}
filter();
