// What the notes add up to.
const DAY = 86_400_000;
const shortMonth = dateFormat({ month: "short" });
const after = (date, days) => new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);
const panel = (title, ...content) => el("section.card", el("h2", title), content);

// Runs of consecutive days, oldest first.
function streaks(days) {
  const runs = [];
  for (const day of days) {
    if (runs.at(-1)?.end === after(day, -1)) runs.at(-1).length++;
    else runs.push({ length: 1 });
    runs.at(-1).end = day;
  }
  return runs;
}

// The 53 weeks up to the last note, or up to the end of a chosen year.
function calendar(counts, days) {
  const years = [...new Set(days.map((day) => day.slice(0, 4)))].slice(-12);
  const last = years.includes(state.year) ? `${state.year}-12-31` : days.findLast((day) => day <= today) ?? today;
  const length = 52 * 7 + ((new Date(last).getUTCDay() + 6) % 7) + 1;
  const dates = Array.from({ length }, (_, index) => after(last, index + 1 - length));
  const most = Math.max(...dates.map((day) => counts.get(day) ?? 0));
  const cells = dates.map((day, index) => {
    const count = counts.get(day);
    const cell = count ? filterLink("a", { day }, { title: `${longDate(day)}: ${counted(count, "note")}` }) : el("i");
    if (count) cell.style.setProperty("--share", `${25 + 75 * (count / most) ** 0.7}%`);
    return [index % 7 === 0 && el("small", day.slice(8) <= "07" && index < 51 * 7 && shortMonth(day)), cell];
  });
  const choices = years.map((year) => filterLink("a.chip", { view: "insights", year }, year));
  const title = [`Activity, ${month(dates[6])} to ${month(last)}`, years.length > 1 && el("span.chips", choices)];
  return panel(title, el("div.wide", el("div.calendar", cells)));
}

function ranking(title, key, values) {
  const top = tally(values).slice(0, 8);
  return top.length && panel(title, top.map(([name, count]) => {
    const bar = filterLink("a.bar", { [key]: name }, el("span", { title: name }, name), el("small", number(count)));
    bar.style.setProperty("--share", `${(100 * count) / top[0][1]}%`);
    return bar;
  }));
}

function milestones(shown, [busiest, count], longest) {
  const reached = [1, 10, 25, 100, 500, 1000, 5000, 10_000, 100_000].filter((place) => place <= shown.length);
  const events = reached.slice(-5).map((place) =>
    [shown.at(-place).date, place > 1 ? `${number(place)}th note: ` : "First note: ", noteLink(shown.at(-place))]);
  if (count > 1) events.push([busiest, "Busiest day: ", filterLink("a", { day: busiest }, counted(count, "note"))]);
  if (longest.length > 1) events.push([longest.end, `Longest streak: ${longest.length} days in a row`]);
  events.sort((a, b) => b[0].localeCompare(a[0]));
  const entry = ([date, ...what]) => el("p.event", el("small", longDate(date)), el("span", what));
  return panel("Milestones", events.map(entry));
}

function insightsView() {
  const shown = notes.filter(inProject);
  if (!shown.length) return welcome();
  const perDay = tally(shown.map((note) => note.date));
  const days = perDay.map(([day]) => day).sort();
  const runs = streaks(days);
  const longest = runs.reduce((best, run) => (run.length >= best.length ? run : best));
  const current = runs.find((run) => run.end === today || run.end === after(today, -1));
  const every = (key) => shown.flatMap((note) => note[key] ?? []);
  const figures = {
    Notes: number(shown.length),
    "Active days": number(days.length),
    "Longest streak": counted(longest.length, "day"),
    "Current streak": counted(current?.length ?? 0, "day"),
  };
  return [
    el("div.figures", Object.entries(figures).map(([name, n]) => el("div.card", el("b", n), el("small", name)))),
    calendar(new Map(perDay), days),
    el("div.cards", ranking("Tags", "tag", every("tags")), ranking("Technologies", "technology", every("technologies")),
      milestones(shown, perDay[0], longest), ranking("Most-touched files", "file", every("files")),
      ranking("Projects", "project", every("project")), ranking("Types", "type", every("type"))),
  ];
}
