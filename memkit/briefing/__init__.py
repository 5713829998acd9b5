"""The briefing: what a session should know at its start."""

import os
import re
from collections.abc import Sequence

from memkit.briefing.forms import body_of, entry_for, gist, indented, label, outlines
from memkit.briefing.layout import Entry, Part, arrange
from memkit.errors import MemkitError
from memkit.store import priority, sessions
from memkit.store.backlog import Backlog
from memkit.store.banks import Banks
from memkit.store.catalog import OWN, OWN_OR_SHARED, Catalog
from memkit.store.items import DONE
from memkit.store.notes import Note
from memkit.store.view import View
from memkit.text import display, markdown
from memkit.wording import FRAME, launcher, quoted, size


class Briefing:
    def __init__(self, view: View, catalog: Catalog) -> None:
        self.view, self.catalog, self.where = view, catalog, view.nearby
        self.successor = catalog.successors(self.where)
        process = os.environ.get("CLAUDE_PID")  # Before /clear, this very process was another session.
        running = sessions.running(view.store)
        self.running = [id for id in running if id != view.session and str(running[id].process) != process]
        self.shown: set[str] = set()  # the ids of notes that have their place

    def _of_session(self, session: str) -> list[Note]:
        """Its notes in this project, newest first. A global note that it saved on the way is a thing apart."""
        condition = f"session = ? AND +project != '' AND {OWN}"
        return self.catalog.select(self.where, condition, session, order="time DESC")

    def backlog(self) -> Part:
        try:
            items = Backlog(self.view).list(all_projects=True)
        except MemkitError as error:  # The rest of the briefing is still worth having.
            self.view.store.remark(str(error))
            items = []
        items = [i for i in items if self.where.admits(i.project) and i.status != DONE and i.shape != "child"]
        entries = []
        for item in sorted(items, key=lambda item: (item.status == "on hold", not item.project))[:100]:
            text = display.shorten(item.text, 160)
            notes = "".join(f" [{id}]" for id in item.notes[-1:])
            entries.append(Entry([f"- ({display.shorten(item.stamp, 90) or item.status}) {text}{notes}"]))
        return Part("Backlog", 25, entries, len(items), f"{launcher(self.view, 'backlog')} list")

    def _last_session(self) -> list[Note]:
        """The notes of the last finished session on this branch, in this worktree if it has had one."""
        project = self.view.project
        if not project:
            return []
        condition = f"{OWN} AND project != '' AND coalesce(branch = ? OR ? IS NULL, 1)"
        found = self.catalog.select(self.where, condition, project.branch, project.branch, order="time DESC", limit=100)
        found = [note for note in found if note.session not in self.running and not self.successor(note.id)]
        if not found:
            return []
        away = {s.session for s in sessions.starts(self.view.store) if s.worktree != str(project.folder)}
        last = next((note for note in found if note.session not in away), found[0])
        return self._of_session(last.session) if last.session else [last]

    def _story(self, notes: list[Note]) -> Entry:
        """One session, told once: by what was written down, else by its first captured note."""
        written = [note for note in notes if note.kind == "written" and not self.successor(note.id)]
        main = next((note for note in written if note.section("TODO")), written[0] if written else notes[-1])
        # A capture follows every save, so it is only newer if the user has spoken since.
        prompted = sessions.load(self.view.store, sessions.valid(main.session) or "").prompted
        newer = [main] if written and 0 < prompted <= main.time else notes[: notes.index(main) + 1]
        source = next((note for note in newer if note.section("TODO")), main)
        sections = gist(body_of(main), ["TODO", "Resolved", "Decisions", "Context", "Learned"])
        sections.pop("TODO", None)
        todo = {"TODO" if source is newer[0] else "TODO, from before the last turns": source.section("TODO")}
        later = [] if written else notes[:-1][:1]
        self.shown.update(note.id for note in (main, *later))
        return Entry(outlines(label(main) + "".join(f"\n  Continued in {label(n)}" for n in later), todo | sections))

    def handover(self, conversation: Sequence[str]) -> Part:
        own = next(filter(None, map(self._of_session, conversation)), [])
        notes = own or self._last_session()
        entries = [self._story(notes)] if notes else []
        for session in self.running:
            if found := self._of_session(session):
                self.shown.update(note.id for note in found)
                main = min(found, key=lambda note: note.kind != "written")
                entries.append(Entry([f"Still running in another session, so leave its TODO to it: {label(main)}"]))
        return Part("Where this conversation stands" if own else "Where the last session stopped", 32, entries)

    def active_context(self) -> Part:
        banks, entries = Banks(self.view), list[Entry]()
        for bank in (banks.choose(), banks.choose(is_global=True)):
            path = bank.paths().get("activeContext")
            for note in self.catalog.select(self.where, "path = ?", str(path)) if path and not entries else ():
                body, head = body_of(note), label(note)
                lines = markdown.split_lines(body)
                found = [s for s in markdown.sections(lines) if s.level < 3]
                parts = {s.title: text for s in found if (text := s.text(lines).strip())}
                # Standing sections first, then dated updates, the newest first.
                dated = sorted((title for title in parts if re.search(r"\d{4}-\d\d", title)), reverse=True)
                titles = [*[title for title in parts if title not in dated][: 3 if dated else 5], *dated][:5]
                forms = outlines(f"{head}, in short", {title: parts[title] for title in titles} or {"Note": body})
                if whole := indented(body):
                    entries.append(Entry([f"{head}\n{whole}", *forms], bank.scope == "repo"))
        return Part("Active context", 13, entries)

    def pinned(self) -> Part:
        notes = self.catalog.select(self.where, f"pinned AND {OWN}")
        notes = [note for note in notes if note.id not in self.shown and not self.successor(note.id)]
        self.shown.update(note.id for note in notes)
        entries = [entry_for(note, "pinned") for note in notes[:30]]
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
            entries.append(entry_for(note, priority.PHASES[len(entries)]))
        [total] = self.catalog.rows("count(*)", self.where, OWN_OR_SHARED).fetchone()
        rest = f"{launcher(self.view, 'search')} 'WORDS'"
        return Part("Other notes", 15, entries, total - len(self.shown), rest)


def write(view: View, catalog: Catalog, budget: int, conversation: Sequence[str]) -> str:
    """The briefing, or nothing if there is nothing to tell. It continues the first of `conversation` with a note."""
    source = Briefing(view, catalog)
    parts = [source.backlog(), source.handover(conversation), source.active_context(), source.pinned(), source.others()]
    parts = [part for part in parts if part.entries]
    name = quoted(display.shorten(view.project.name, 80)) if view.project else "none"
    opening = f"<memkit-briefing>\n{FRAME}\nProject: {name}. Read a note with {launcher(view, 'show')} 'ID'.\n"
    closing = "</memkit-briefing>"
    text = arrange(parts, budget, size(opening + closing))
    return opening + text + closing if text else ""
