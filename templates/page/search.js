// Search needs no index: it scans the notes in short slices, between which the page answers the keyboard.
const SLICE_MS = 12;
let terms = [];
let anyTerm = null;
let nextSlice;

const bare = (text) => text.normalize("NFD").replace(/(?<=[a-z])\p{M}+/giu, "").normalize().toLowerCase();
const LATIN = Array.from({ length: 0x180 }, (_, code) => String.fromCharCode(code));
const anyAccent = (letter) => `[${LATIN.filter((other) => bare(other) === letter).join("")}]`;

function setQuery(query = "") {
  const words = [...query.slice(0, 300).matchAll(/"([^"]+)"?|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);
  const patterns = words.map((word) => bare(word).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/[a-z]/g, anyAccent));
  terms = patterns.map((pattern) => new RegExp(pattern, "i"));
  anyTerm = words.length ? new RegExp(`(${patterns.join("|")})`, "i") : null;
}

// Text with its matches marked. A single letter is in nearly every word, so marking it would only distract.
const marked = (text) =>
  state.q?.length > 1 && anyTerm ? text.split(anyTerm).map((part, i) => (i % 2 ? el("mark", part) : part)) : text;

const passesFilters = (note) =>
  inProject(note) &&
  (!state.tag || note.tags?.includes(state.tag)) &&
  (!state.type || note.type === state.type) &&
  (!state.technology || note.technologies?.includes(state.technology)) &&
  (!state.day || note.date === state.day) &&
  (!state.file || note.files?.includes(state.file));

const label = (note) => (note.label ??= [note.title, note.tags, note.files, note.id].join("\n"));

// Notes with every term in their label come first, then the other notes, each newest first, and then the banks.
// A miss is yielded too, as false, so that the scan can be paused anywhere.
function* candidates() {
  const others = [];
  for (const note of terms.length ? notes.concat(banks) : notes) {
    if (!passesFilters(note)) continue;
    const labelled = !isBank(note) && terms.every((term) => term.test(label(note)));
    if (!labelled) others.push(note);
    yield labelled && note;
  }
  for (const note of others) yield terms.every((term) => term.test(label(note)) || term.test(note.text)) && note;
}

// Calls report(found, finished) after each slice. A new search ends the one before it.
function search(report) {
  clearTimeout(nextSlice);
  const found = [];
  const scan = candidates();
  (function slice() {
    const deadline = performance.now() + SLICE_MS;
    let step;
    for (let count = 1; !(step = scan.next()).done; count++) {
      if (step.value) found.push(step.value);
      if (count % 100 === 0 && performance.now() > deadline) break;
    }
    if (!step.done) nextSlice = setTimeout(slice);
    report(found, step.done);
  })();
}

function excerpt({ text }) {
  const start = anyTerm ? Math.max(text.search(anyTerm) - 40, 0) : 0;
  const words = text.slice(start, start + 400).replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1");
  const plain = words.replace(/^(#+ .*|```.*| *[-*>|] (\[.\])?)|[`*]/gm, (mark) => (anyTerm?.test(mark) ? mark : ""));
  return marked((start ? "…" : "") + plain.slice(0, 120));
}
