// The data, the address, and small builders. Text reaches the page only as text nodes, never as HTML.
"use strict";

const $ = (selector) => document.querySelector(selector);
const { today, notes: documents, items } = JSON.parse($("#data").dataset.json);
$("#data").remove();
const isBank = (note) => note.kind.endsWith("bank");
const notes = documents.filter((note) => !isBank(note));
const banks = documents.filter(isBank);
const byId = new Map(documents.map((note) => [note.id, note]));
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1).replace(/\.md(#.*)?$/, "");
const byName = new Map(documents.map((note) => [fileName(note.id), note]));
const noteAt = (path) => byId.get(path) ?? byName.get(fileName(path));

// All that is shown follows from the address (view, query, filters and note), so Back just works.
let state = {};
const address = (values) => `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
const inProject = (thing) => !state.project || thing.project === state.project;

// el("a.chip", { href }, "text") makes an element. Children may be nested in arrays, and empty ones are left out.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity).filter(Boolean)) {
    if (child.constructor === Object) Object.assign(node, child);
    else node.append(child);
  }
  return node;
}

const fill = (selector, ...children) => $(selector).replaceChildren(...el("div", children).childNodes);
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const dateFormat = (parts) => {
  const { format } = new Intl.DateTimeFormat("en", { timeZone: "UTC", ...parts });
  return (date) => format(new Date(date));
};
const longDate = dateFormat({ dateStyle: "medium" });
const filterLink = (name, values, ...children) =>
  el(name, { href: address({ project: state.project, ...values }) }, children);
const noteLink = (note, label = note.title) =>
  el("a", { href: address({ ...state, view: "", note: note.id }) }, label);
const empty = (title, advice, command) =>
  el("div.empty", el("h2", title), el("p", advice), command && el("pre", command));

// [value, count] pairs, the commonest first.
function tally(values) {
  const counts = new Map();
  for (const value of values) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

const projects = tally([...documents, ...items].map((thing) => thing.project)).map(([name]) => name);

function projectLabel(name) {
  const label = el("span.project", name);
  label.style.setProperty("--hue", 275 + projects.indexOf(name) * 137); // The golden angle keeps colours apart.
  return label;
}
