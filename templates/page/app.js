// From the address to the screen, and from the keyboard to the address.
const TABS = { "": "Timeline", backlog: "Backlog", banks: "Banks", insights: "Insights" };
const SHEETS = new Map(Object.entries({ backlog: backlogView, banks: banksView, insights: insightsView }));
const FILTERS = ["project", "tag", "type"];
let listedFor;

const welcome = () => empty("Nothing remembered yet",
  ["After ", el("code", "memkit init"), ", sessions are kept here. Or write a note yourself, and browse again:"],
  "memkit save 'First note' --learned 'Notes are plain Markdown'");

const addressed = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function render() {
  const before = state;
  state = addressed();
  const sheet = SHEETS.get(state.view) ?? (!documents.length && welcome);
  const query = address({ ...state, note: "" });
  setQuery(state.q);
  if ($("#q").value !== (state.q ?? "")) $("#q").value = state.q ?? "";
  for (const key of FILTERS) {
    const select = $(`#${key}`);
    select.value = state[key] ?? "";
    if (select.selectedIndex < 0) select.add(new Option(state[key], state[key], false, true));
  }
  fill("nav", Object.entries(TABS).map(([view, title]) =>
    filterLink("a", { view }, { ariaCurrent: view === (state.view ?? "") ? "page" : null }, title)));
  $("#timeline").hidden = Boolean(sheet);
  $("#sheet").hidden = !sheet;
  $("#timeline").classList.toggle("open", byId.has(state.note));
  if (sheet) {
    fill("#sheet", sheet());
    if (state.view !== before.view) $("#sheet").scrollTop = 0;
  } else if (query !== listedFor) {
    [listedFor, reading] = [query, undefined];
    showList();
  } else showNote();
  document.title = `${byId.get(state.note)?.title ?? TABS[SHEETS.has(state.view) ? state.view : ""]} · memkit`;
  // The link that was followed may be gone now, and the keyboard needs somewhere to go on from.
  if (!document.activeElement.offsetParent) $(sheet ? "#sheet" : state.note ? "#reader" : "#list").focus();
}

// Small steps, such as a further letter, replace the address, so that Back does not retrace each one.
function go(changes, small) {
  history[small ? "replaceState" : "pushState"](null, "", address({ ...addressed(), ...changes }));
  render();
}

function move(by) {
  if ($("#timeline").hidden) {
    const links = [...$("#sheet").querySelectorAll("a")];
    return links[Math.max(links.indexOf(document.activeElement) + by, 0)]?.focus();
  }
  const onRow = document.activeElement.note;
  const index = results.indexOf(onRow ?? currentNote()) + (document.activeElement === $("#q") ? 0 : by);
  if (!results[index]) return;
  listUpTo(index + 2);
  // On a phone, the note would cover the list.
  if ($("#reader").offsetParent) go({ note: results[index].id }, state.note);
  $("#list").querySelectorAll(".row")[index].focus();
}

function read() {
  const note = document.activeElement.note ?? currentNote();
  if (note) go({ note: note.id }, note.id === state.note);
  $("#reader").focus();
}

function leave() {
  if ($("#reader").contains(document.activeElement)) {
    const entry = $("#list [aria-current]");
    if (!$("#list").offsetParent) go({ note: "" });
    (entry ?? $("#list")).focus();
  } else {
    document.activeElement.blur();
    location.hash = address({ view: state.view });
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function startSearch() {
  $("#q").focus();
  $("#q").select();
}

const KEYS = { "/": startSearch, j: () => move(1), k: () => move(-1), t: switchTheme, "?": () => $("#help").click() };

function action({ key, target }) {
  const inList = target.matches("#q, #list, .row") && !$("#timeline").hidden;
  const listKeys = inList ? { ArrowDown: () => move(1), ArrowUp: () => move(-1), Enter: read } : {};
  if (key === "Escape") return !$("#keys").matches(":popover-open") && leave;
  if (target.matches("input, select")) return listKeys[key];
  const tab = $("nav").children[key - 1];
  return tab ? () => tab.click() : listKeys[key] ?? KEYS[key];
}

addEventListener("keydown", (event) => {
  const act = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing) && action(event);
  if (!act) return;
  event.preventDefault();
  act();
});
addEventListener("hashchange", render);
$("#theme").onclick = switchTheme;
$("#q").oninput = ({ target }) => go({ q: target.value, view: "", note: "" }, state.q && !state.note);
$("#list").onscroll = ({ target }) => {
  if (target.scrollHeight - target.scrollTop < 3 * target.clientHeight) listUpTo(listed + screenful());
};
for (const key of FILTERS) {
  const counts = tally(notes.flatMap((note) => note[key === "tag" ? "tags" : key] ?? []));
  const names = key === "project" ? projects : counts.map(([name]) => name);
  fill(`#${key}`, new Option(`All ${key}s`, ""), names.slice(0, 300).sort().map((name) => new Option(name, name)));
  $(`#${key}`).onchange = ({ target }) => go({ [key]: target.value, note: "" });
}
render();
