"""The briefing: what a session should know at its start, within a budget."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memkit.errors import MemkitError
from memkit.store import markdown, priority, sessions
from memkit.store.backlog import Backlog
from memkit.store.banks import Banks
from memkit.store.catalog import Catalog
from memkit.store.items import DONE
from memkit.store.notes import Note
from memkit.store.view import View
from memkit.wording import FRAME, launcher, origin, quoted, size

# How many points of each section, and how much of each, in ever shorter forms of a note.
_FORMS = ((12, 400), (6, 260), (4, 200), (2, 160), (1, 110))
_LINE = 110


class Entry(NamedTuple):
    forms: Sequence[str]  # the fullest first
    foreign: bool = False  # from a repository, which someone else may have written


class Part(NamedTuple):
    title: str
    share: int
    entries: list[Entry]
    total: int  # with those that are only counted
    rest: str = ""  # the command that shows them


def label(note: Note) -> str:
    return f"{note.date} {markdown.shorten(note.title, _LINE)} [{note.id}]{origin(note)}"


def _body(note: Note) -> str:
    try:
        return markdown.body(note.text[:50_000])
    except MemkitError:  # Removed this instant.
        return ""


def _outlines(head: str, sections: dict[str, str]) -> list[str]:
    """Ever shorter forms of some sections, each point on a line of its own."""
    points = {name: markdown.points(text) for name, text in sections.items()}
    forms = []
    for count, width in _FORMS:
        lines = [head]
        for name, found in points.items():
            most = count * 2 if name.startswith("TODO") else count
            lines += [f"  {name}:"] * bool(found) + [f"  - {markdown.shorten(point, width)}" for point in found[:most]]
            lines += [f"  - ({len(found) - most} more)"] * (len(found) > most)
        forms.append("\n".join(lines))
    return [*forms, head]


def _gist(body: str, names: Sequence[str]) -> dict[str, str]:
    found = {name: markdown.section_text(f"#\n{body}", name) for name in names}
    return found if any(found.values()) else {"Note": body}


def _entry(note: Note, phase: str) -> Entry:
    head, forms = f"- {label(note)}", []
    if phase != "line":
        body = _body(note)
        forms = [f"{head}\n{_indented(body)}".rstrip()] * (phase != "hint")
        wanted = list(markdown.SECTIONS) if phase == "pinned" else ["Decisions", "TODO"]
        forms += _outlines(head, _gist(body, wanted))[0 if phase == "pinned" else 3 : -1]
    return Entry([*forms, head], note.kind == "repo")


def _indented(body: str) -> str:
    """A note's text below its entry, with its headings, less the empty ones, as labels."""
    lines = markdown.split_lines(body)
    for section in markdown.sections(lines):
        filled = "".join(lines[section.body : section.end]).strip()
        lines[section.start : section.body] = [f"{section.title}:" * bool(filled), ""][: section.body - section.start]
    return "\n".join(f"  {line.rstrip()}" for line in lines if line.strip())


class Briefing:
    def __init__(self, view: View, catalog: Catalog) -> None:
        self.view, self.catalog, self.where = view, catalog, view.nearby
        self.successor = catalog.successors(self.where)
        self.running = {id: record for id, record in sessions.running(view.store).items() if id != view.session}
        if process := os.environ.get("CLAUDE_PID"):  # Before /clear, this very process was another session.
            self.running = {id: record for id, record in self.running.items() if str(record.process) != process}
        self.shown: set[str] = set()  # the ids of notes that have their place

    def _of_session(self, session: str) -> list[Note]:
        """Its notes in this project, newest first. A global note that it saved on the way is a thing apart."""
        condition = "session = ? AND +project != '' AND kind IN ('written', 'captured')"
        return self.catalog.select(self.where, condition, session, order="time DESC")

    def backlog(self) -> Part:
        try:
            items = [i for i in Backlog(self.view).list(all_projects=True) if self.where.admits(i.project)]
        except MemkitError as error:  # The rest of the briefing is still worth having.
            self.view.store.remark(str(error))
            items = []
        items = [item for item in items if item.status != DONE and item.shape != "child"]
        entries = []
        for item in sorted(items, key=lambda item: (item.status == "on hold", not item.project))[:100]:
            text = markdown.shorten(item.text, 160)
            notes = "".join(f" [{id}]" for id in item.notes[-1:])
            entries.append(Entry([f"- ({markdown.shorten(item.stamp, 90) or item.status}) {text}{notes}"]))
        return Part("Backlog", 25, entries, len(items), f"{launcher(self.view, 'backlog')} list")

    def _last_session(self) -> list[Note]:
        """The notes of the last finished session on this branch, in this worktree if it has had one."""
        project = self.view.project
        if not project:
            return []
        condition = "kind IN ('written', 'captured') AND project != '' AND coalesce(branch = ? OR ? IS NULL, 1)"
        found = self.catalog.select(self.where, condition, project.branch, project.branch, order="time DESC", limit=100)
        found = [note for note in found if note.session not in self.running and not self.successor(note.id)]
        away = {s.session for s in sessions.starts(self.view.store) if s.worktree != str(project.folder)}
        last = next((note for note in found if note.session not in away), found[0] if found else None)
        return [] if not last else self._of_session(last.session) if last.session else [last]

    def _story(self, notes: list[Note]) -> Entry:
        """One session, told once: by what was written down, else by its first captured note."""
        written = [note for note in notes if note.kind == "written" and not self.successor(note.id)]
        main = next((note for note in written if note.section("TODO")), written[0] if written else notes[-1])
        # A capture follows every save, so it is only newer if the user has spoken since.
        prompted = sessions.load(self.view.store, sessions.valid(main.session) or "").prompted
        newer = [main] if written and 0 < prompted <= main.time else notes[: notes.index(main) + 1]
        source = next((note for note in newer if note.section("TODO")), main)
        sections = _gist(_body(main), ["TODO", "Resolved", "Decisions", "Context", "Learned"])
        sections.pop("TODO", None)
        todo = {"TODO" if source is newer[0] else "TODO, from before the last turns": source.section("TODO")}
        later = [] if written else notes[:-1][:1]
        self.shown.update(note.id for note in (main, *later))
        return Entry(_outlines(label(main) + "".join(f"\n  Continued in {label(n)}" for n in later), todo | sections))

    def handover(self, conversation: Sequence[str]) -> Part:
        own = next(filter(None, map(self._of_session, conversation)), [])
        notes = own or self._last_session()
        entries = [self._story(notes)] if notes else []
        for session in self.running:
            found = self._of_session(session)
            self.shown.update(note.id for note in found)
            if found:
                main = min(found, key=lambda note: note.kind != "written")
                entries.append(Entry([f"Still running in another session, so leave its TODO to it: {label(main)}"]))
        return Part("Where this conversation stands" if own else "Where the last session stopped", 32, entries, 0)

    def active_context(self) -> Part:
        banks, entries = Banks(self.view), list[Entry]()
        for bank in (banks.choose(), banks.choose(is_global=True)):
            path = bank.paths().get("activeContext")
            for note in self.catalog.select(self.where, "path = ?", str(path)) if path and not entries else ():
                body, head = _body(note), label(note)
                lines = markdown.split_lines(body)
                found = [s for s in markdown.sections(lines) if s.level < 3]
                parts = {s.title: text for s in found if (text := "".join(lines[s.body : s.end]).strip())}
                # Standing sections first, then dated updates, the newest first.
                dated = sorted((title for title in parts if re.search(r"\d{4}-\d\d", title)), reverse=True)
                titles = [*[title for title in parts if title not in dated][: 3 if dated else 5], *dated][:5]
                forms = _outlines(f"{head}, in short", {title: parts[title] for title in titles} or {"Note": body})
                if whole := _indented(body):
                    entries.append(Entry([f"{head}\n{whole}", *forms], bank.scope == "repo"))
        return Part("Active context", 13, entries, 0)

    def pinned(self) -> Part:
        notes = self.catalog.select(self.where, "pinned AND kind IN ('written', 'captured')")
        notes = [note for note in notes if note.id not in self.shown and not self.successor(note.id)]
        self.shown.update(note.id for note in notes)
        entries = [_entry(note, "pinned") for note in notes[:30]]
        return Part("Pinned", 15, entries, len(notes), "memkit recent --pinned")

    def others(self) -> Part:
        standings = priority.standings(self.view, self.catalog, self.where, ())
        top = list(standings)[:100]
        notes, entries = self.catalog.by_key(top), list[Entry]()
        told = set()  # A session shows once, by its written note if it has one.
        for note in (notes[key] for key in top):
            if note.id in self.shown or len(entries) == len(priority.PHASES) or self.successor(note.id):
                continue
            if note.kind == "captured" and note.session:
                twins = self._of_session(note.session)
                if note.session in told or any(n.kind == "written" or n.id in self.shown for n in twins):
                    continue
                told.add(note.session)
            entries.append(_entry(note, priority.PHASES[len(entries)]))
        total = self.catalog.count(self.where, "kind IN ('written', 'captured', 'repo')")
        rest = f"{launcher(self.view, 'search')} 'WORDS'"
        return Part("Other notes", 15, entries, total - len(self.shown), rest)


def _fit(part: Part, room: int, foreign_room: int) -> tuple[str, int]:
    """The part in at most `room`, and how much is left for text from a repository."""
    heading, more = f"\n## {part.title}\n", f"(%d more: {part.rest.replace('%', '%%')})\n"
    room -= size(heading) + (size(more % part.total) if part.total else 0)
    lines: list[str] = []
    for index, (forms, foreign) in enumerate(part.entries):
        # A full note may not push out the one-line forms of those just after it.
        spare = room - sum(size(entry.forms[-1]) + 1 for entry in part.entries[index + 1 : index + 7])
        for form in map(quoted, forms):
            cost = size(form) + 1
            if cost <= (room if form == quoted(forms[-1]) else spare) and (not foreign or cost <= foreign_room):
                lines.append(form + "\n")
                room, foreign_room = room - cost, foreign_room - cost * foreign
                break
    lines += [more % (part.total - len(lines))] * (part.total > len(lines) and room >= 0)
    return (heading + "".join(lines) if lines else ""), foreign_room


def _rooms(parts: list[Part], budget: int) -> Iterator[int]:
    """Each part's share of the budget, where what one does not need goes to the others."""
    needs = {part.title: size(_fit(part, budget, budget // 4)[0]) + size(part.rest) + 20 for part in parts}
    rooms, shares = {}, sum(part.share for part in parts)
    for part in sorted(parts, key=lambda part: needs[part.title] / part.share):
        rooms[part.title] = min(needs[part.title], budget * part.share // shares)
        budget, shares = budget - rooms[part.title], shares - part.share
    return (rooms[part.title] for part in parts)


def write(view: View, catalog: Catalog, budget: int, conversation: Sequence[str] = ()) -> str:
    """The briefing, or nothing if there is nothing to tell. It continues the first of `conversation` with a note."""
    source = Briefing(view, catalog)
    parts = [source.backlog(), source.handover(conversation), source.active_context(), source.pinned(), source.others()]
    parts = [part for part in parts if part.entries]
    name = quoted(markdown.shorten(view.project.name, 80)) if view.project else "none"
    opening = f"<memkit-briefing>\n{FRAME}\nProject: {name}. Read a note with {launcher(view, 'show')} 'ID'.\n"
    closing = "</memkit-briefing>"
    text, spare, foreign_room = "", 0, budget // 4
    for part, room in zip(parts, _rooms(parts, budget - size(opening + closing)), strict=True):
        fitted, foreign_room = _fit(part, room + spare, foreign_room)
        text, spare = text + fitted, room + spare - size(fitted)
    return opening + text + closing if text else ""
