// The timeline, and the note that is being read.
const TYPING_MS = 150;
const month = dateFormat({ month: "long", year: "numeric" });
const weekday = dateFormat({ weekday: "short" });
const KINDS = { captured: "captured", auto: "auto memory", repo: "repository", "repo-bank": "repository" };
const SHORTFALL = documents.some((note) => note.cut) && "Some text did not fit here; memkit search covers it all.";
let results = [];
let listed = 0;
let reading;
let nextNote;

const screenful = () => Math.ceil(innerHeight / 50);
const currentNote = () => byId.get(state.note) ?? results[0];
const period = (note) => note && (isBank(note) ? "Banks" : month(note.date));
const badges = (note) => [note.pinned && "pinned", note.successor && "superseded", KINDS[note.kind]]
  .map((text) => text && el("i.badge", text));

function row(note, previous) {
  const entry = el("a.row", { href: address({ ...state, note: note.id }), note },
    el("time", { title: longDate(note.date) }, el("b", `${+note.date.slice(8)}`), weekday(note.date)),
    el("div", el("h3", marked(note.title)), el("p", excerpt(note)),
      el("div.facts", projectLabel(note.project), note.type && el("span", note.type), badges(note))));
  return [period(note) !== period(previous) && el("h2", period(note)), entry];
}

// Rows are made only as they are scrolled to, so the size of the store does not matter.
function listUpTo(count) {
  for (; listed < Math.min(count, results.length); listed++) {
    $("#list").append(...row(results[listed], results[listed - 1]).filter(Boolean));
  }
}

function showList() {
  $("#list").scrollTop = 0;
  fill("#list");
  listed = 0;
  fill("#narrowed", ["day", "file", "technology"].map((key) =>
    state[key] && el("a.chip", { href: address({ ...state, [key]: "" }), title: "Remove" }, `${state[key]} ×`)));
  search((found, finished) => {
    results = found;
    listUpTo(screenful());
    $("#count").textContent = counted(found.length, "note") + (finished ? "" : "…");
    const advice = ["Try fewer words, or ", el("a", { href: "#" }, "clear the filters"), ". "];
    if (finished && !found.length) fill("#list", empty("No notes match", [advice, SHORTFALL]));
    // Laying out a long note takes longer than searching, so it waits for a pause in the typing.
    clearTimeout(nextNote);
    if (document.activeElement === $("#q")) nextNote = setTimeout(showNote, TYPING_MS);
    else showNote();
  });
}

function related(note) {
  const files = new Set(note.files);
  const others = notes.filter((other) => other !== note);
  const shared = (other) => other.files?.filter((file) => files.has(file)).length;
  const neighbours = others.filter((other) => other.project === note.project && shared(other));
  const entry = (other) => el("li", noteLink(other), el("small", longDate(other.date)));
  const tasks = items.filter((item) => item.notes?.some((id) => fileName(id) === fileName(note.id)));
  return Object.entries({
    Supersedes: others.filter((other) => other.successor === note.id).map(entry),
    "Same session": others.filter((other) => note.session && other.session === note.session).slice(0, 8).map(entry),
    "Same files": neighbours.sort((a, b) => shared(b) - shared(a)).slice(0, 4).map(entry),
    Backlog: tasks.map((item) => el("li", filterLink("a", { view: "backlog" }, item.text), el("small", item.status))),
  }).map(([title, entries]) => entries.length && el("section", el("h2", title), el("ul", entries)));
}

const noteBody = (note) => [
  markdown(note.text),
  note.cut && el("p.notice", "Not all of this note is in the page. Run ", el("code", `memkit show ${note.id}`)),
];

function showNote() {
  const note = currentNote();
  for (const entry of $("#list").children) entry.ariaCurrent = note && entry.note === note ? "true" : null;
  if (note && note === reading) return;
  reading = note;
  if (!note) return fill("#reader");
  const successor = byId.get(note.successor);
  fill("#reader",
    el("a.back", { href: address({ ...state, note: "" }) }, "← All notes"),
    el("div.facts", projectLabel(note.project), [longDate(note.date), note.branch].map((f) => f && el("span", f)),
      note.type && filterLink("a", { type: note.type }, note.type), badges(note)),
    el("h1", marked(note.title)),
    el("div.chips", note.tags?.map((tag) => filterLink("a.chip", { tag }, `#${tag}`)),
      note.files?.slice(0, 12).map((file) => filterLink("a.chip.file", { file }, file))),
    successor && el("p.notice", "Superseded by ", noteLink(successor)),
    noteBody(note),
    el("aside", related(note)),
    el("p.quiet", el("code", note.id)));
  $("#reader").scrollTop = 0;
  if (state.note) $("#list [aria-current]")?.scrollIntoView({ block: "nearest" });
}
