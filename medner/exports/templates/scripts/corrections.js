
// Marking entities as wrong, and saving the marks as a file for `medner run --corrections`.

const CORRECTION_COLUMNS = ["term", "action", "to", "type", "context"];
// For this tab alone: every local page could read what localStorage keeps.
const correctionsKey = `medner ${location.pathname}`;
let corrections = JSON.parse(sessionStorage.getItem(correctionsKey) ?? "[]");

function contextOf({ characters, at, end }) {
  let last = at;
  while (characters[last]?.offset < end) last++;
  const words = (from, to) => characters.slice(Math.max(from, 0), to).map(({ character }) => character).join("");
  return words(at - 2, at).split("\n").at(-1) + words(at, last) + words(last, last + 2).split("\n")[0];
}

function correctionOf(entity) {
  return corrections.find(
    ({ term, type, context }) => term === entity.term && type === entity.type && (!context || context === contextOf(entity)),
  );
}

function setCorrections(lines) {
  corrections = lines;
  sessionStorage.setItem(correctionsKey, JSON.stringify(lines));
  byId("save").hidden = !lines.length;
  byId("save").textContent = say("save_corrections", lines.length);
  paintMarks();
}

async function openDetails(entity) {
  const dialog = byId("details");
  const known = correctionOf(entity);
  const page = index.isEdition && (await load("concepts")).find(({ id }) => id === entity.id)?.shard;
  const onlyHere = make("input", { type: "checkbox" });
  const types = Object.keys(index.types).filter((type) => type !== entity.type);
  const newType = make("select", { "aria-label": say("retype") }, types.map((value) => make("option", { value }, say(value))));
  const newConcept = make("input", { "aria-label": say("relink"), placeholder: say("concept"), size: 14 });
  const button = (name, change) => make("button", { value: name, onclick: () => (change(), dialog.close()) }, say(name));
  const others = corrections.filter((line) => line !== known);
  const action = (name, field) =>
    button(name, () => {
      const line = { term: entity.term, action: name, to: field?.value.trim() ?? "", type: entity.type };
      if (!field || line.to) setCorrections([...others, { ...line, context: onlyHere.checked ? contextOf(entity) : "" }]);
    });
  const row = (...children) => make("div", { class: "filters" }, children);
  dialog.replaceChildren(
    make("p", { lang: "zh" }, describe(entity)),
    row(page && link({ concept: page }, say("concept_page"))),
    make("h3", {}, say("wrong")),
    row(action("drop"), entity.id && action("unlink")),
    row(newType, action("retype", newType)),
    row(newConcept, action("relink", newConcept)),
    row(make("label", {}, onlyHere, ` ${say("only_here")}: ${contextOf(entity)}`)),
    row(known && button("undo", () => setCorrections(others)), button("close", () => {})),
  );
  byId("tip").hidden = true;
  dialog.showModal();
}

function saveCorrections() {
  // The apostrophe keeps a spreadsheet from running a cell, and medner takes it off again.
  const quoted = (cell) => `"${cell.replace(/^[=+@-]/, "'$&").replaceAll('"', '""')}"`;
  const lines = [CORRECTION_COLUMNS, ...corrections.map((line) => CORRECTION_COLUMNS.map((name) => quoted(line[name])))];
  const file = new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" });
  make("a", { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
}
