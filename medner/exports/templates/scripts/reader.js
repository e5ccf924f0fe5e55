
// The pages of a book and of a patient.

const PLACE = ["table", "doc_id", "start_char", "end_char"];

async function readerView({ read, doc, at, picture, types, status }) {
  const item = itemOf(read);
  const own = await load(read);
  const cited = (at ?? "").split("-").map((number) => (number === "" ? NaN : Number(number)));
  const isAsked = (passage) => (!doc || passage.doc === doc) && passage.start <= cited[0] && cited[0] < Math.max(passage.end, 1);
  const opening = own.outline.find(({ heading }) => heading) ?? own.outline[0];
  const passage = at ? own.outline.find(isAsked) : item.isBook && !picture && opening;
  const to = (other) => ({ read, doc: !item.isBook && other.doc, at: other.start, types, status });

  let content;
  if (passage) content = await passageView(item, own.outline, passage, cited, to);
  else if (at) content = note(say("not_there"));
  else content = item.isBook ? pictureView(own.picture) : factsView(read, own.facts);
  const whole = own.outline.filter(({ is_excerpt }) => !is_excerpt).length;
  const heading = make("h2", { lang: "zh" }, item.name, item.isBook && aside(item.about));
  const leftOut = whole < own.passages && note(say("partly_held", whole, own.passages));
  return make("div", { class: "reader" }, outlineView(item, own, passage, to), make("article", { class: "card" }, heading, leftOut, content));
}

function outlineView(item, own, current, to) {
  const hasPicture = own.picture?.links.length;
  const links = own.outline.map((passage, number) => [
    passage.volume && passage.volume !== own.outline[number - 1]?.volume && make("b", {}, passage.volume),
    make("a", { href: address(to(passage)), "aria-current": passage === current && "page" }, passage.heading || say("front")),
  ]);
  const first = item.isBook ? hasPicture && link({ read: item.key, picture: 1 }, say("picture")) : link({ read: item.key }, say("facts"));
  const summary = make("summary", {}, say(item.isBook ? "chapters" : "notes"));
  const isOpen = innerWidth > 860 || own.outline.length < 5;
  return make("details", { class: "card outline", open: isOpen && "open" }, summary, make("nav", { lang: "zh" }, first, links));
}

async function passageView(item, outline, passage, cited, to) {
  const shard = await load(passage.shard);
  const words = shard.texts[`${passage.doc}:${passage.start}`];
  const entities = entitiesOf(words, shard.descriptions);
  const neighbour = (step, name) => {
    const other = outline[outline.indexOf(passage) + step];
    return other ? link(to(other), say(name)) : make("span");
  };
  const citation = `${say("cite")}: ${[item.name, passage.volume, passage.heading].filter(Boolean).join(" › ")}`;
  return [
    filtersView(entities),
    passage.is_excerpt && note(say("excerpt")),
    markedText(charactersOf(words), entities, cited),
    make("div", { class: "turn" }, neighbour(-1, "previous"), link({ ...to(passage), types: "", status: "" }, citation), neighbour(1, "next")),
    make("div", { class: "cards", lang: "zh" }, words.cards.map((card) => cardView(item.key, card))),
  ];
}

function filtersView(entities) {
  const chosen = new Set(state().types?.split(",") ?? []);
  const change = (fields) => (history.replaceState(null, "", address({ ...state(), ...fields })), paintMarks());
  const chip = (value) => {
    const onclick = ({ target }) => {
      if (!chosen.delete(value)) chosen.add(value);
      target.setAttribute("aria-pressed", chosen.has(value));
      change({ types: [...chosen].join(",") });
      carryFilters();
    };
    return make("button", { class: "chip", value, style: `--hue:${index.types[value]}`, "aria-pressed": String(chosen.has(value)), onclick }, say(value));
  };
  const option = (value) => make("option", { value, selected: value === state().status && "selected" }, say(value));
  const onchange = ({ target }) => (change({ status: target.selectedIndex && target.value || "" }), carryFilters());
  const statuses = ["any_assertion", "present", "absent", "possible", "conditional", "family"].map(option);
  const types = Object.keys(index.types).filter((type) => chosen.has(type) || entities.some((entity) => entity.type === type));
  return make("div", { class: "filters" }, make("select", { id: "status", "aria-label": say("assertion"), onchange }, statuses), types.map(chip));
}

/** The filters hold from chapter to chapter. */
function carryFilters() {
  const { types, status } = state();
  for (const turn of document.querySelectorAll(".outline a, .turn > a:first-child, .turn > a:last-child")) {
    turn.href = address({ ...Object.fromEntries(new URLSearchParams(turn.hash.slice(1))), types, status });
  }
}

function cardView(key, { name, herbs, ...card }) {
  const title = name ?? say(card.table === "cases" ? "cases" : "unnamed");
  const herbRow = ({ herb, dose, preparation }) => make("tr", {}, make("td", {}, herb), make("td", {}, dose), make("td", { class: "quiet" }, preparation));
  const cells = Object.entries(card).filter(([column]) => !PLACE.includes(column));
  return make(
    "div",
    {},
    make("h4", {}, link(wordsOf(key, card), title)),
    herbs && make("table", {}, herbs.map(herbRow)),
    cells.map(([column, cell]) => make("p", {}, aside(say(column)), spelled(cell))),
  );
}

function factsView(key, tables) {
  const table = ([title, rows]) => {
    const columns = Object.keys(rows[0]).filter((column) => !PLACE.includes(column) && rows.some((row) => row[column] !== null));
    const named = ["name", "site", "role"].find((column) => columns.includes(column));
    const cell = (row, column) => (column === named ? link(wordsOf(key, row), spelled(row[column] ?? "…")) : spelled(row[column]));
    const header = make("tr", {}, columns.map((column) => make("th", {}, say(column))));
    const body = rows.map((row) => make("tr", {}, columns.map((column) => make("td", {}, cell(row, column)))));
    return [make("h3", {}, say(title)), make("div", { class: "facts", id: title, lang: "zh" }, make("table", {}, header, body))];
  };
  const filled = Object.entries(tables).filter(([, rows]) => rows.length);
  return filled.length ? filled.map((pair) => (pair[0] === "timeline" ? timelineView(key, pair[1]) : table(pair))) : note(say("none"));
}

/** A row for each date, so that the fact tables stay in sight. */
function timelineView(key, events) {
  const event = (row) => make("a", { href: address(wordsOf(key, row)), class: "type", title: say(row.type), style: `--hue:${index.types[row.type]}` }, row.name);
  const day = (date) => make("tr", {}, make("td", {}, date), make("td", {}, events.filter((row) => row.event_date === date).map(event)));
  const days = [...new Set(events.map((row) => row.event_date))].map(day);
  return [make("h3", {}, say("timeline")), make("div", { class: "facts", id: "timeline", lang: "zh" }, make("table", {}, days))];
}

/** As wide as a telephone's screen, so that its labels are never scaled down. */
function pictureView({ formulas, herbs, links, formulas_left_out, herbs_left_out }) {
  const height = 22 * Math.max(formulas.length, herbs.length);
  const y = (names, at) => Math.round(((at + 0.5) * height) / names.length);
  const paths = links.map(([formula, herb]) => {
    const [from, to] = [y(formulas, formula), y(herbs, herb)];
    return make("path", { "data-ends": `f${formula} h${herb}`, d: `M135 ${from}C200 ${from} 200 ${to} 265 ${to}` });
  });
  const nodes = (names, letter, type, x, side) =>
    names.map((name, at) => {
      const label = make("text", { x: 10 * side, y: 5, "text-anchor": side < 0 && "end" }, name.length > 9 ? `${name.slice(0, 8)}…` : name);
      const place = { transform: `translate(${x} ${y(names, at)})`, style: `--hue:${index.types[type]}` };
      return make("g", { "data-node": letter + at, tabindex: 0, ...place }, make("circle", { r: 5 }), label);
    });
  const drawing = make("svg", { class: "network", viewBox: `0 0 350 ${height}`, "aria-label": say("picture") }, paths, nodes(formulas, "f", "formula", 135, -1), nodes(herbs, "h", "herb", 265, 1));
  const follow = ({ target }) => {
    const node = target.closest("g")?.dataset.node;
    const lit = paths.filter((path) => path.classList.toggle("lit", path.dataset.ends.split(" ").includes(node)));
    const ends = lit.flatMap((path) => path.dataset.ends.split(" "));
    for (const group of drawing.querySelectorAll("g")) group.classList.toggle("lit", ends.includes(group.dataset.node));
  };
  for (const event of ["mousemove", "mouseleave", "focusin"]) drawing.addEventListener(event, follow);
  return [note(say("picture_note", formulas_left_out, herbs_left_out)), drawing];
}
