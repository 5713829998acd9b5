"""Adding, naming and moving backlog items."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Sequence

from memkit.errors import NotFound, public
from memkit.store import items
from memkit.store.items import ACTIVE, DONE, HOLD, STATUSES, Item
from memkit.store.notes import Note
from memkit.store.projects import owns
from memkit.store.sheet import Sheet, reworded, ticked
from memkit.store.view import View, pick
from memkit.text import fold

MAX_ITEM = 1000


@public
class Backlog:
    """The open and finished work. An item is named by any unambiguous part of its text."""

    def __init__(self, view: View) -> None:
        self._view = view

    def sheets(self) -> Sequence[Sheet]:
        view = self._view
        shelves = [view.projects.shelf(view.project)] if view.mode == "private" else []
        return [Sheet(view, shelf) for shelf in (*shelves, view.store.root)]

    def find(self, name: str) -> tuple[Sheet, Item]:
        """The item meant: one of this project before others', and an unfinished one first."""
        visible, nearby = self._view.everything, self._view.nearby
        every = [(s, item) for s in self.sheets() for item in s.items() if visible.admits(item.project)]
        newest = {(item.text, item.project): item for _, item in reversed(every) if item.status == DONE}
        every = [(s, item) for s, item in every if item.status != DONE or newest[item.text, item.project] is item]
        near = [entry for entry in every if nearby.admits(entry[1].project)]
        exact = [entry for entry in near if fold(entry[1].text) == fold(name.strip())]
        counts = Counter((item.text, item.project) for _, item in every)

        def label(entry: tuple[Sheet, Item]) -> str:
            item = entry[1]
            line = f" [line {item.start + 1}]" * (counts[item.text, item.project] > 1)
            return f"{item.text} ({item.project}){line}" if item.project else item.text + line

        missing = "No backlog item has {} in it. See `memkit backlog list`."
        for group in (exact, near) if self._view.agent and self._view.project else (exact, near, every):
            for choices in ([entry for entry in group if entry[1].status != DONE], group):
                try:
                    return pick(name, choices, label, missing)
                except NotFound:
                    continue
        raise NotFound(missing.format(repr(name[:100])))

    def add(self, text: str, *, project: str | None = None, is_global: bool = False, note: str | None = None) -> Item:
        """Add an item to In Progress. If the project has that very item open, it is not added again."""
        text = self._view.store.scrub_line(text, "A backlog item", MAX_ITEM)
        text = re.sub(r"^(- )?\[ \] (?=.)", "", text).replace("<!--", "<\\!--").replace("[notes](", "[notes] (")
        with self._view.writing() as view:
            owner, linked = view.owner(project, is_global), self._note(note)
            sheet = Sheet(view, view.projects.prepare(owner))
            text = text.removesuffix(f" ({owner.name})") if owner else text
            for item in sheet.items():
                if item.status != DONE and fold(item.text) == fold(text) and owns(owner, item.project):
                    return self.change(sheet, item, note=linked)
            mistakable = items.split_project(text, items.spellings(view.projects.names())) != (text, None)
            suffix = f" ({owner.name})" if owner else " (global)" if mistakable else ""
            line = f"- [ ] {text.replace(' — done ', ' - done ').replace(' — on hold: ', ' - on hold: ')}{suffix}"
            start = sheet.paste([line + sheet.link(linked)], ACTIVE)
            view.reload()
            added = sheet.at(start)
            sheet.commit()
            return added

    def start(self, item: str, *, note: str | None = None) -> Item:
        return self._move(item, ACTIVE, "", note)

    def hold(self, item: str, *, reason: str | None = None, note: str | None = None) -> Item:
        stamp = f"on hold: {self._view.store.scrub_line(reason, 'A reason', MAX_ITEM)}" if reason else ""
        return self._move(item, HOLD, stamp, note)

    def done(self, item: str, *, note: str | None = None) -> Item:
        return self._move(item, DONE, f"done {dt.date.today()}", note)

    def _note(self, id: str | None) -> Note | None:
        return self._view.find(id)[0] if id else None

    def _move(self, name: str, status: str, stamp: str, note: str | None) -> Item:
        with self._view.writing():
            sheet, item = self.find(name)
            same = item.status == status and (status == DONE or not stamp)
            return self.change(sheet, item, status, None if same else stamp, self._note(note))

    def change(
        self, sheet: Sheet, item: Item, status: str = "", stamp: str | None = None, note: Note | None = None
    ) -> Item:
        if note and note.path.is_relative_to(self._view.store.private) and sheet.shelf == self._view.store.root:
            note = None  # Even the name of a private note stays out of the common backlog.
        if not status and not note:
            return item
        block, start = reworded(sheet.cut(item), item, add=sheet.link(note), stamp=stamp), item.start
        if status:
            block[0] = ticked(block[0], status == DONE)
        # A subtask is ticked where it stands; to start or hold it alone, it becomes an item of its own.
        stays = not status or item.under == status or (item.shape == "child" and status == DONE)
        if stays and item.shape != "row":
            sheet.lines[start:start] = block
        else:
            margin = block[0][: len(block[0]) - len(block[0].lstrip(" \t"))]
            start = sheet.paste([line.removeprefix(margin) for line in block], status or item.status)
        changed = sheet.at(start)
        sheet.commit()
        return changed

    def list(self, *, project: str | None = None, all_projects: bool = False) -> list[Item]:
        """The items: in progress, open, on hold, then done."""
        scope, visible = self._view.scope(project, all_projects), self._view.everything
        every = [item for sheet in self.sheets() for item in sheet.items() if visible.admits(item.project)]
        found = [item for item in every if scope.admits(item.project)]
        if not project and (others := sum(item.status != DONE and not scope.admits(item.project) for item in every)):
            self._view.store.remark(f"{others} more open in other projects: add --all-projects.")
        return sorted(found, key=lambda item: STATUSES.index(item.status))
