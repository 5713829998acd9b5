// The backlog as a board, and the banks.
const COLUMNS = { "in progress": "In progress", open: "Open", "on hold": "On hold", done: "Done" };

function itemCard(item) {
  const linked = (item.notes ?? []).map(noteAt).filter(Boolean);
  return el("div.card", el("p", inline(item.text ?? "")), item.stamp && el("small", item.stamp),
    linked.map((note) => noteLink(note)), el("div.facts", projectLabel(item.project)));
}

function backlogView() {
  const shown = items.filter(inProject);
  if (!shown.length) {
    return empty("The backlog is empty", "Claude adds open work as it goes. So can you:", "memkit backlog add 'Voice'");
  }
  return el("div.board", Object.entries(COLUMNS).map(([status, title]) => {
    const cards = shown.filter((item) => item.status === status).map(itemCard);
    const heading = el("h2", title, el("small", number(cards.length)));
    heading.dataset.name = title;
    return (cards.length || status !== "open") && el("section", heading, cards);
  }));
}

function banksView() {
  const shown = banks.filter(inProject);
  if (!shown.length) {
    const advice = "A bank holds what stays true of a project: its goals, its design and where the work stands.";
    return empty("No banks yet", advice, "echo 'What it is for' | memkit bank update projectbrief --stdin");
  }
  const card = (note) => el("div.card", el("h3", noteLink(note), badges(note)), noteBody(note));
  return tally(shown.map((note) => note.project)).map(([project]) =>
    [el("h1", projectLabel(project)), el("div.cards", shown.filter((note) => note.project === project).map(card))]);
}
