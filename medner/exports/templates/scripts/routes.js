
// Shows what the address asks for.

async function show() {
  const asked = state();
  const hash = location.hash;
  const isOverview = "counts" in asked;
  const view = asked.read ? readerView : asked.concept ? conceptView : asked.q?.trim() ? searchView : shelfView;
  const content = isOverview ? [] : await view(asked).catch(() => note(say("not_there")));
  if (hash !== location.hash) return;
  byId("details").close();
  byId("tip").hidden = true;
  byId("overview").hidden = !isOverview;
  byId("view").hidden = isOverview;
  byId("view").replaceChildren(...[content].flat(Infinity).filter(Boolean));
  paintMarks();
  if (document.activeElement === byId("search") && view !== readerView) return;
  byId("search").value = asked.q ?? "";
  bringIntoView();
}

function bringIntoView() {
  const outline = document.querySelector(".outline");
  const current = outline?.querySelector("[aria-current]");
  if (current) outline.scrollTop = current.offsetTop - outline.clientHeight / 2;
  const cited = document.querySelector(".cited");
  scrollTo(0, 0);
  cited?.scrollIntoView({ block: "center" });
  // The next Tab goes to the text, and not through all the chapters.
  const first = cited?.closest("mark") ?? document.querySelector("#view article") ?? byId("view");
  if (first.tabIndex < 0) first.tabIndex = -1;
  first.focus({ preventScroll: true });
}

function activate(event) {
  const mark = event.target.closest("mark[tabindex]");
  const isSelecting = event.type === "click" && String(getSelection());
  if (!mark || isSelecting || (event.key && !["Enter", " "].includes(event.key))) return;
  event.preventDefault();
  openDetails(entityOf.get(mark));
}

load("index").then((loaded) => {
  index = loaded;
  const [search, view] = [byId("search"), byId("view")];
  search.placeholder = search.ariaLabel = say("search_hint");
  let typing;
  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      history["q" in state() ? "replaceState" : "pushState"](null, "", address({ q: search.value }));
      show();
    }, 150);
  };
  view.onclick = view.onkeydown = activate;
  for (const event of ["mouseover", "focusin"]) document.addEventListener(event, showTip);
  addEventListener("keydown", ({ key }) => key === "Escape" && (byId("tip").hidden = true));
  byId("save").onclick = saveCorrections;
  setCorrections(corrections);
  onhashchange = show;
  show();
});
