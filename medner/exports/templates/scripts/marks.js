
// A passage's text with its entities marked, and what is said of each.

const entityOf = new WeakMap();

/** Its characters, each with its offset in the source. Offsets count code points. */
function charactersOf({ text, jumps }) {
  let next = 0;
  let offset = 0;
  return Array.from(text, (character, at) => {
    if (at === jumps[next]) offset = jumps[(next += 2) - 1];
    return { character, offset: offset++ };
  });
}

function entitiesOf({ entities }, descriptions) {
  const found = [];
  for (let at = 0; at < entities.length; at += 3) {
    found.push({ start: entities[at], end: entities[at + 1], ...JSON.parse(descriptions[entities[at + 2]]) });
  }
  return found;
}

/** Nested marks. Where two entities cross, the later one is marked in two parts. */
function markedText(characters, entities, [citedStart, citedEnd]) {
  const root = make("div", { class: "medner-text", lang: "zh" });
  let opened = [];
  let next = 0;
  let wasCited;
  let run;
  characters.forEach(({ character, offset }, at) => {
    const covering = opened.map(({ entity }) => entity).filter(({ end }) => end > offset);
    for (; entities[next]?.start <= offset; next++) {
      if (entities[next].end > offset) covering.push(Object.assign(entities[next], { characters, at }));
    }
    const isCited = offset >= citedStart && offset < citedEnd;
    let kept = 0;
    while (kept < opened.length && opened[kept].entity === covering[kept]) kept++;
    if (kept < Math.max(opened.length, covering.length) || isCited !== wasCited) {
      opened = opened.slice(0, kept);
      for (const entity of covering.slice(kept)) {
        opened.push({ entity, mark: (opened.at(-1)?.mark ?? root).appendChild(markFor(entity)) });
      }
      run = new Text();
      (opened.at(-1)?.mark ?? root).append(isCited ? make("span", { class: "cited" }, run) : run);
      wasCited = isCited;
    }
    run.appendData(character);
  });
  return root;
}

function markFor(entity) {
  const mark = make("mark", {
    style: `--hue:${index.types[entity.type]}`,
    "data-type": entity.type,
    "data-assertion": entity.assertion,
    "data-subject": entity.subject,
    "aria-describedby": "tip",
    tabindex: 0,
  });
  entityOf.set(mark, entity);
  return mark;
}

/** Dims the marks that the filters leave out, and outlines those marked as wrong. */
function paintMarks() {
  const { types, status } = state();
  for (const mark of document.querySelectorAll("#view mark[tabindex]")) {
    const entity = entityOf.get(mark);
    const statuses = [entity.assertion ?? "present", entity.subject];
    const isWanted = (!types || types.split(",").includes(entity.type)) && (!status || statuses.includes(status));
    mark.classList.toggle("off", !isWanted);
    mark.classList.toggle("wrong", Boolean(correctionOf(entity)));
    mark.tabIndex = isWanted ? 0 : -1;
  }
}

function describe(entity) {
  const { term, type, assertion, subject, temporality, side, value, unit, concept, id } = entity;
  const amount = value && (unit && /\d$/.test(value) ? `${value} ${unit}` : value);
  const said = [type, assertion, subject, temporality, side].filter(Boolean).map((word) => say(word));
  const more = Object.entries({ event_date: entity.event_date, ...entity.attributes }).filter(([, cell]) => cell);
  return [
    `${term}: ${[...said, amount].filter(Boolean).join(" · ")}`,
    ...new Map(more.map(([name, cell]) => [say(name), `${say(name)}: ${spelled(cell)}`])).values(),
    concept && `${concept} (${id})`,
  ].filter(Boolean).join("\n");
}

/** The details of every entity under the pointer or the focus, outermost first. */
function showTip({ target }) {
  const tip = byId("tip");
  const lines = [];
  for (let mark = target.closest?.("mark[tabindex]"); mark; mark = mark.parentElement.closest("mark")) {
    lines.unshift(describe(entityOf.get(mark)));
  }
  tip.hidden = !lines.length;
  tip.textContent = lines.join("\n\n");
  if (tip.hidden) return;
  const { left, top, bottom } = target.getBoundingClientRect();
  const fitsBelow = bottom + tip.offsetHeight + 8 < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(left, document.documentElement.clientWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${fitsBelow ? bottom + 8 : Math.max(8, top - tip.offsetHeight - 8)}px`;
}
