
// Data, words, addresses and elements. Users' text only ever enters the page as a text node.

const byId = (id) => document.getElementById(id);
const shards = new Map();
const waiting = new Map();
/** The items, types and words of this report. */
let index;

/** A sample has its shards in the page. An edition has a script for each, which calls arrive. */
function load(name) {
  if (!shards.has(name)) {
    const embedded = document.querySelector(`[data-shard="${CSS.escape(name)}"]`);
    shards.set(name, embedded ? Promise.resolve(JSON.parse(embedded.textContent)) : fetchShard(name));
  }
  return shards.get(name);
}

function fetchShard(name) {
  return new Promise((resolve, reject) => {
    if (!/^[\w-]+$/.test(name) || (index && !index.isEdition)) return reject();
    waiting.set(name, resolve);
    document.head.append(make("script", { src: `data/${name}.js`, onerror: reject }));
  });
}

function arrive(name, content) {
  waiting.get(name)(content);
}

/** A word of the interface, with numbers in the place of {0}, {1} and so on. */
function say(name, ...numbers) {
  const known = Object.hasOwn(index.words, name) ? index.words[name][+isChinese] : null;
  return (known ?? name.replaceAll("_", " ")).replace(/\{(\d)}/g, (_, n) => numbers[n].toLocaleString());
}

/** A cell of a table: a code such as `stopped` in words, and anything else as it is. */
function spelled(cell) {
  if (typeof cell === "boolean") return cell ? "✓" : "";
  if (Array.isArray(cell)) return cell.join("、");
  return /^[a-z_]{3,}$/.test(cell) && Object.hasOwn(index.words, cell) ? say(cell) : String(cell ?? "");
}

function make(tag, properties = {}, ...children) {
  const isDrawn = ["svg", "g", "path", "circle", "text"].includes(tag);
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value || value === 0) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** All that is shown is in the address, so that it survives a reload and can be cited. */
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (fields) =>
  `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0))}`;
const link = (fields, ...children) => make("a", { href: address(fields) }, children);
const section = (title, ...children) => make("section", { class: "card" }, make("h2", {}, title), children);
const note = (text) => make("p", { class: "quiet" }, text);
const aside = (text) => text && make("small", {}, text);
const itemOf = (key) => (index.byKey ??= new Map(index.items.map((item) => [item.key, item]))).get(key);

/** Where a fact or a card has its words. It carries no filter, which could hide them. */
const wordsOf = (key, row) => ({ read: key, doc: row.doc_id, at: `${row.start_char}-${row.end_char}` });
