"""Keeping private and off projects out of a sync, in both directions."""

import hashlib
from collections.abc import Mapping

from memkit.store import items, ledger
from memkit.store.ledger import LEDGER
from memkit.store.places import Place
from memkit.store.root import BACKLOG
from memkit.store.view import View
from memkit.sync.lists import ended
from memkit.text import header, markdown


def mark(project: str) -> str:
    """How the remote refers to a project that was withdrawn from it."""
    return hashlib.sha256(project.lower().encode("utf-8", "replace")).hexdigest()[:16]


class Screen:
    """Holds back the projects that are private or off here, and those whose mark is in `withdrawn`."""

    def __init__(self, view: View, withdrawn: set[str]) -> None:
        self._view, self._place = view, Place("written", view.store.memory)
        self._marks = withdrawn | set(map(mark, view.projects.hidden(None)))
        self.caught = set[str]()  # the names under which something was held back
        for project in view.projects.known():
            self._link(*project.names)

    def _link(self, *names: str) -> None:
        if self._marks.intersection(map(mark, names)):
            self._marks.update(map(mark, names))

    def _holds(self, *names: str | None) -> bool:
        held = {name for name in names if name and mark(name) in self._marks}
        self.caught |= held
        return bool(held)

    def _holds_note(self, path: str, text: str) -> bool:
        named = header.read(text).get("project", [])
        names = [" ".join(name.split()) for name in ([named] if isinstance(named, str) else named)]
        return self._holds(self._place.describe(path.removeprefix("memory/"))[2], *names)

    def _ledger(self, text: str) -> str:
        entries = ledger.parse(text)
        for entry in entries:
            self._link(entry.name, *entry.was)
        return ledger.render(entry for entry in entries if not self._holds(entry.name, *entry.was))

    def backlog(self, text: str) -> str:
        lines = markdown.split_lines(ended(text))
        found = items.parse(lines, self._view.projects.names() | self.caught)
        held = {index for item in found if self._holds(item.project) for index in range(item.start, item.end)}
        return "".join(line for index, line in enumerate(lines) if index not in held)

    def passed(self, texts: Mapping[str, str]) -> dict[str, str]:
        """What is left of these files. The ledger goes first, since it can tell of a project's other names."""
        lists = {LEDGER: self._ledger(texts.get(LEDGER, "")), BACKLOG: self.backlog(texts.get(BACKLOG, ""))}
        notes = {p: t for p, t in texts.items() if p not in lists and not (self._marks and self._holds_note(p, t))}
        return notes | {path: text for path, text in lists.items() if text}
