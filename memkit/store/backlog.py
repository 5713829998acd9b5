"""Editing BACKLOG.md. Every byte outside the item concerned stays as it is."""

import datetime as dt
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from memkit.errors import NotFound, disk_errors
from memkit.store import files, items, journal, markdown
from memkit.store.items import ACTIVE, DONE, HEADINGS, HOLD, OPEN, Item
from memkit.store.notes import Note
from memkit.store.projects import Project, from_folder_name
from memkit.store.root import BACKLOG, Store
from memkit.store.view import View, pick

MAX_ITEM = 1000


def _read(store: Store, shelf: Path) -> str:
    store.recover(shelf, [BACKLOG])
    return files.read_exact(shelf / BACKLOG)


def _write(store: Store, shelf: Path, text: str) -> None:
    journal.rewrite(shelf, {BACKLOG: text}, store.journal(shelf))


def _escape(link: str) -> str:
    return re.sub(r"[ ()<>%]", lambda match: f"%{ord(match[0]):02X}", link)


def relink(store: Store, shelf: Path, moves: Mapping[str, str | None]) -> None:
    """Make the links follow notes that moved, and drop those to notes that are gone."""
    text = new = _read(store, shelf)
    for old, now in moves.items():
        new = new.replace(f" [notes]({_escape(old)})", f" [notes]({_escape(now)})" if now else "")
    if new != text:
        _write(store, shelf, new)


class Sheet:
    """One BACKLOG.md, read in order to be changed: the store's, or a private project's."""

    def __init__(self, view: View, shelf: Path) -> None:
        self.view, self.shelf = view, shelf
        self._before = _read(view.store, shelf)
        self._bom = "\ufeff" if self._before.startswith("\ufeff") else ""
        self.lines = markdown.split_lines(self._before[len(self._bom) :])

    def items(self) -> list[Item]:
        known = {*self.view.projects.names(), *(self.view.project.names if self.view.project else ())}
        owner = None if self.shelf == self.view.store.root else from_folder_name(self.shelf.name)
        return [item._replace(project=item.project or owner) for item in items.parse(self.lines, known)]

    def at(self, line: int) -> Item:
        return next(item for item in self.items() if item.start == line)

    def cut(self, item: Item) -> list[str]:
        block = self.lines[item.start : item.end]
        del self.lines[item.start : item.end]
        return block

    def paste(self, block: list[str], status: str) -> int:
        """Put an item's lines under the heading for `status`, made if missing. Returns where they start."""
        self.lines = lines = self.lines or markdown.split_lines(files.read_text(files.shipped(f"templates/{BACKLOG}")))
        end, status = markdown.newline("".join(lines)), ACTIVE if status == OPEN else status
        sections = markdown.sections(lines)
        meanings = [(section, items.meaning(section.title)) for section in sections]
        matching = [section for section, meaning in meanings if meaning == status]
        if not matching:
            later = list(HEADINGS)[list(HEADINGS).index(status) + 1 :]
            level = min((section.level for section, meaning in meanings if meaning in HEADINGS), default=2)
            at = next((s.start for s, meaning in meanings if meaning in later and s.level == level), len(lines))
            new = [f"{'#' * level} {HEADINGS[status]}{end}", *([end] if at < len(lines) else [])]
            if at == len(lines) and not any(i == at for i, _ in markdown.prose([*lines, "x"])):
                at = markdown.header_end(lines)  # The file ends inside a fence that was never closed.
            markdown.insert(lines, at, [end] * bool(at and lines[at - 1].strip()) + new)
            return self.paste(block, status)
        section = min(
            matching, key=lambda s: (s.level, not HEADINGS[status].lower().startswith(markdown.words(s.title)))
        )
        own = next((other.start for other in sections if other.start > section.start), section.end)
        there = [i for i in self.items() if section.body <= i.start < own and i.shape == "bullet"]
        block = [*block[:-1], block[-1] if block[-1].endswith(("\n", "\r")) else block[-1] + end]
        if block[0].startswith("#"):  # An item that is a heading goes last, a level below its new one.
            block[0] = "#" * (section.level + 1) + block[0].lstrip("#")
            at, gap = markdown.last_filled(lines, section.body, section.end), [end]
        elif there:
            at, gap = there[0].start if status == DONE else there[-1].end, []
        else:
            at = max(index for index, line in markdown.prose(lines[:own]) if line.strip()) + 1
            gap = [end] if at > section.body else []
        if not gap and not there and at < own and lines[at].strip():
            block.append(end)
        markdown.insert(lines, at, gap + block)
        return at + len(gap)

    def commit(self) -> None:
        text = self._bom + "".join(self.lines)
        if self._before and not self._before.endswith(("\n", "\r")):
            text = text.removesuffix("\n").removesuffix("\r")
        if text != self._before:
            _write(self.view.store, self.shelf, text)

    def link(self, note: Note | None) -> str:
        return f" [notes]({_escape(os.path.relpath(note.path, self.shelf))})" if note else ""


def reworded(block: list[str], item: Item, *, add: str = "", stamp: str | None = None) -> list[str]:
    """An item's lines with something added after its words, and its stamp changed if one is given."""
    block, last = list(block), item.own - item.start - 1
    if item.shape == "row":
        block[0] = f"- [ ] {item.text}" + block[0][len(block[0].rstrip("\r\n")) :]
    words = block[last].rstrip()
    ending, stamp = block[last][len(words) :], item.stamp if stamp is None else stamp
    words = re.sub(items.STAMP, "", words)
    block[last] = words + ("" if add in words else add) + (f" — {stamp}" if stamp else "") + ending
    return block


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
        near = [entry for entry in every if nearby.admits(entry[1].project)]
        name = name.strip()
        exact = [entry for entry in near if entry[1].text.casefold() == name.casefold()]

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

    @disk_errors()
    def add(self, text: str, *, project: str | None = None, is_global: bool = False, note: str | None = None) -> Item:
        """Add an item to In Progress. If the project has that very item open, it is not added again."""
        view = self._view
        text = view.store.scrub_line(text, "A backlog item", MAX_ITEM)
        text = re.sub(r"^(- )?\[ \] (?=.)", "", text).replace("<!--", "<\\!--").replace("[notes](", "[notes] (")
        with view.writing():
            owner, linked = view.owner(project, is_global), self._note(note)
            sheet = Sheet(view, view.projects.prepare(owner))
            for item in sheet.items():
                if item.status != DONE and item.text.casefold() == text.casefold() and _owns(owner, item):
                    return self.change(sheet, item, note=linked)
            mistakable = items.split_project(text, view.projects.names())[1] or text.endswith(" (global)")
            suffix = f" ({owner.name})" if owner else " (global)" if mistakable else ""
            text = text.removesuffix(suffix) if owner else text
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

    @disk_errors()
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
        if (
            status
            and (bullet := re.match(items.BULLET, block[0]))
            and (bullet[3] in ("x", "X", "-")) != (status == DONE)
        ):
            box, (left, right) = "x" if status == DONE else " ", bullet.span(3)
            block[0] = (
                block[0][:left] + box + block[0][right:]
                if left > 0
                else f"{bullet[0]}[{box}] {block[0][bullet.end() :]}"
            )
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

    @disk_errors()
    def list(self, *, project: str | None = None, all_projects: bool = False) -> list[Item]:
        """The items: in progress, open, on hold, then done."""
        scope, visible = self._view.scope(project, all_projects), self._view.everything
        every = [item for sheet in self.sheets() for item in sheet.items() if visible.admits(item.project)]
        found = [item for item in every if scope.admits(item.project)]
        if not project and (others := sum(item.status != DONE and not scope.admits(item.project) for item in every)):
            self._view.store.remark(f"{others} more open in other projects: add --all-projects.")
        return sorted(found, key=lambda item: (ACTIVE, OPEN, HOLD, DONE).index(item.status))


def _owns(project: Project | None, item: Item) -> bool:
    return item.project in project.names if project else not item.project
