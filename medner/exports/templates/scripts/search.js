
// The shelf, the pages on concepts, and the search.

const MOST_LISTED = 200;
let simplified;

/** In one script and one letter case, without spaces. */
function plain(text) {
  if (!simplified) {
    const [others, standard] = index.scripts.map((characters) => [...characters]);
    simplified = new Map(others.map((character, at) => [character, standard[at]]));
  }
  return text.normalize("NFKC").toLowerCase().replace(/\s/g, "").replace(/[\u3400-\u9fff]/g, (han) => simplified.get(han) ?? han);
}

/** A titled list that says how much it leaves out. */
function listView(title, rows, show, most = MOST_LISTED) {
  if (!rows.length) return null;
  const leftOut = rows.length > most && aside(say("first_shown", most, rows.length));
  const entries = rows.slice(0, most).map((row) => make("div", {}, show(row)));
  return section([say(title), leftOut], make("div", { class: "list", id: `found-${title}`, lang: "zh" }, entries));
}

const itemView = ({ key, name, about, held, characters }) => [held ? link({ read: key }, name) : name, aside(held ? about : say(characters ? "not_held" : "empty_text"))];
const placeView = (key, start, end, name) => [link({ read: key, at: end ? `${start}-${end}` : start }, name), aside(itemOf(key).name)];

function conceptLink({ name, type, shard, place: [key, start, end] }) {
  return [link(shard ? { concept: shard } : { read: key, at: `${start}-${end}` }, name), aside(say(type))];
}

async function shelfView() {
  const books = index.items.filter(({ isBook }) => isBook);
  const patients = index.items.filter(({ isBook }) => !isBook);
  const heldBooks = books.filter(({ held }) => held).length;
  const isSample = patients.length < index.patients || index.items.some(({ held, characters }) => held < characters);
  const concepts = index.isEdition ? (await load("concepts")).filter(({ shard }) => shard) : [];
  return [
    isSample && note(say("sample", heldBooks, books.length, patients.length, index.patients)),
    listView("books", books, itemView, Infinity),
    listView("patients", patients, itemView, 2000),
    listView("concepts", concepts, conceptLink, 120),
  ];
}

async function conceptView({ concept }) {
  const { name, type, synonyms, periods } = await load(concept);
  const entry = (kind) => ([key, start, end, said, about]) => {
    const book = link({ read: key, at: `${start}-${end}` }, itemOf(key).name);
    return make("div", {}, book, " ", kind === "prescriptions" ? (said ?? say("unnamed")) : said, aside(about));
  };
  const list = (kind, { total, rows }) => [
    make("h3", {}, say(kind), rows.length < total && aside(say("first_shown", rows.length, total))),
    make("div", { class: kind === "mentions" && "list", lang: "zh" }, rows.map(entry(kind))),
  ];
  const period = ({ dynasty, ...lists }) => section(dynasty ?? say("unknown_dynasty"), Object.entries(lists).map((pair) => list(...pair)));
  return [section([name, aside(say(type))], note((synonyms ?? []).join("、"))), periods.map(period)];
}

async function searchView({ q }) {
  const query = plain(q);
  const has = (text) => plain(text ?? "").includes(query);
  // An id matches only from its start, or from that of its code: PT is in no medner:symptom/….
  const hasId = (id) => id && /\d|:/.test(query) && [id, id.split(":").at(-1)].some((form) => plain(form).startsWith(query));
  const items = index.items.filter(({ isBook, name, about }) => has(name) || (isBook && has(about)));
  const lists = [
    listView("books", items.filter(({ isBook }) => isBook), itemView),
    listView("patients", items.filter(({ isBook }) => !isBook), itemView),
    ...(await (index.isEdition ? searchEdition(has, hasId) : searchSample(query, has, hasId))),
  ];
  return lists.some(Boolean) ? lists : note(say("nothing_found"));
}

async function searchEdition(has, hasId) {
  const [concepts, { chapters, cards, ofPatients }] = await Promise.all([load("concepts"), load("search")]);
  const shortestFirst = (rows) => rows.filter(([name]) => has(name)).sort((a, b) => a[0].length - b[0].length);
  const isFound = ({ id, name, synonyms }) => has(name) || synonyms?.some(has) || hasId(id);
  return [
    listView("concepts", concepts.filter(isFound), conceptLink),
    listView("cards", shortestFirst(cards), ([name, key, start, end]) => placeView(key, start, end, name)),
    listView("chapters", shortestFirst(chapters), ([name, key, start]) => placeView(key, start, 0, name)),
    ...ofPatients.filter(isFound).slice(0, MOST_LISTED).map(patientsView),
  ];
}

/** Those of whom a concept is stated, and not denied. */
function patientsView({ name, total, places }) {
  const leftOut = total > places.length && aside(say("first_shown", places.length, total));
  const patient = ([read, doc, at]) => make("div", {}, link({ read, doc, at }, itemOf(read).name));
  return section([name, aside(say("patients_with", total)), leftOut], make("div", { class: "list patients" }, places.map(patient)));
}

/** A sample is small enough to go through: its headings, its cards, its entities and its text. */
async function searchSample(query, has, hasId) {
  const found = { chapters: [], cards: [], passages: [] };
  for (const { key } of index.items.filter(({ held }) => held)) {
    for (const passage of (await load(key)).outline) {
      const shard = await load(passage.shard);
      const words = shard.texts[`${passage.doc}:${passage.start}`];
      const add = (list, name, at) => found[list].push([link({ read: key, doc: passage.doc, at }, name), aside(itemOf(key).name)]);
      if (has(passage.heading) && itemOf(key).isBook) add("chapters", passage.heading, passage.start);
      for (const { table, doc_id, start_char, end_char, herbs = [], ...cells } of words.cards) {
        const said = [...Object.values(cells).flat(), ...herbs.flatMap(Object.values)].filter((cell) => /\P{ASCII}/u.test(cell));
        if (said.some(has)) add("cards", cells.name ?? say(table), `${start_char}-${end_char}`);
      }
      const characters = (words.characters ??= charactersOf(words).map((one) => ({ ...one, plain: plain(one.character) })));
      const entity = entitiesOf(words, shard.descriptions).find(({ concept, id }) => (concept && has(concept)) || hasId(id));
      const hit = findIn(characters, query) ?? (entity && [entity.start, entity.end]);
      if (hit) add("passages", around(characters, hit), hit.join("-"));
    }
  }
  return Object.entries(found).map(([title, rows]) => listView(title, rows, (row) => row));
}

/** The source offsets of the first occurrence. */
function findIn(characters, query) {
  const owners = characters.flatMap((one) => Array(one.plain.length).fill(one));
  const at = characters.map((one) => one.plain).join("").indexOf(query);
  return at < 0 ? null : [owners[at].offset, owners[at + query.length - 1].offset + 1];
}

function around(characters, [start, end]) {
  return characters.filter(({ offset }) => offset >= start - 4 && offset < end + 8).map(({ character }) => character).join("");
}
