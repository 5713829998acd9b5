"""The lines of one BACKLOG.md. Every byte outside the item concerned stays as it is."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from memkit.errors import BadInput
from memkit.store import files, items, journal
from memkit.store.items import ACTIVE, DONE, HEADINGS, OPEN, STATUSES, Item
from memkit.store.notes import Note
from memkit.store.projects import from_folder_name
from memkit.store.root import BACKLOG, Store
from memkit.store.view import View
from memkit.text import edits, markdown


def _read(store: Store, shelf: Path) -> str:
    store.recover(shelf, [BACKLOG])
    return files.read_exact(shelf / BACKLOG)


def _write(store: Store, shelf: Path, text: str) -> None:
    journal.rewrite(shelf, {BACKLOG: text}, store.journal(shelf))


def _link(path: str) -> str:
    return " [notes](" + re.sub(r"[ ()<>%]", lambda match: f"%{ord(match[0]):02X}", path) + ")"


def relink(store: Store, shelf: Path, moves: Mapping[str, str | None]) -> None:
    """Make the links follow notes that moved, and drop those to notes that are gone."""
    text = new = _read(store, shelf)
    for old, now in moves.items():
        new = new.replace(_link(old), _link(now) if now else "")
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
        """The item that was just put there."""
        for item in self.items():
            if item.start == line:
                return item
        raise BadInput(f"{self.shelf / BACKLOG} would lose this item. Close its open code fence or comment first.")

    def cut(self, item: Item) -> list[str]:
        block = self.lines[item.start : item.end]
        del self.lines[item.start : item.end]
        return block

    def _section(self, status: str, heading: str) -> markdown.Section:
        """The section for a status or, for open items, the one with that heading. It is made if missing."""
        lines, end = self.lines, markdown.newline("".join(self.lines))
        meanings = {section: items.meaning(section.title) for section in markdown.sections(lines)}
        title = HEADINGS.get(status, heading)
        matching = [section for section, meaning in meanings.items() if meaning == status]
        if status == OPEN:
            taken = [range(section.start, section.end) for section, meaning in meanings.items() if meaning in HEADINGS]
            matching = [s for s in meanings if s.title == title and not any(s.start in span for span in taken)]
        if matching:
            return min(matching, key=lambda s: (s.level, not title.lower().startswith(markdown.words(s.title))))
        level = min((section.level for section, meaning in meanings.items() if meaning in HEADINGS), default=2)
        later = HEADINGS.keys() & STATUSES[STATUSES.index(status) + 1 :]
        at = next((s.start for s, meaning in meanings.items() if meaning in later and s.level == level), len(lines))
        new = [f"{'#' * level} {title}{end}", *([end] if at < len(lines) else [])]
        if at == len(lines) and not any(i == at for i, _ in markdown.prose([*lines, "x"])):
            at = markdown.header_end(lines)  # The file ends inside a fence that was never closed.
        edits.insert(lines, at, [end, *new] if at and lines[at - 1].strip() else new)
        return next(section for section in markdown.sections(lines) if section.start >= at)

    def paste(self, block: list[str], status: str, heading: str = "") -> int:
        """Put an item's lines under the heading for `status`. Returns where they start."""
        if not self.lines and not self._before:
            self.lines = markdown.split_lines(files.template(BACKLOG))
        section = self._section(ACTIVE if status == OPEN and not heading else status, heading)
        lines, end = self.lines, markdown.newline("".join(self.lines))
        there = [i for i in self.items() if section.body <= i.start < section.own and i.shape == "bullet"]
        block = [*block[:-1], block[-1] if block[-1].endswith(("\n", "\r")) else block[-1] + end]
        if block[0].startswith("#"):  # An item that is a heading goes last, a level below its new one.
            block[0] = "#" * (section.level + 1) + block[0].lstrip("#")
            at, gap = edits.last_filled(lines, section.body, section.end), [end]
        elif there:
            at, gap = there[0].start if status == DONE else there[-1].end, []
        else:
            at = max(index for index, line in markdown.prose(lines[: section.own]) if line.strip()) + 1
            gap = [end] if at > section.body else []
        if not gap and not there and at < section.own and lines[at].strip():
            block.append(end)
        edits.insert(lines, at, gap + block)
        return at + len(gap)

    def commit(self) -> None:
        text = self._bom + "".join(self.lines)
        if self._before and not self._before.endswith(("\n", "\r")):
            text = text.removesuffix("\n").removesuffix("\r")
        if text != self._before:
            _write(self.view.store, self.shelf, text)

    def link(self, note: Note | None) -> str:
        return _link(os.path.relpath(note.path, self.shelf)) if note else ""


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


def ticked(line: str, done: bool) -> str:
    """An item's first line with its box ticked or cleared. A plain bullet gets a box when it is done."""
    bullet, mark = re.match(items.BULLET, line), "x" if done else " "
    if not bullet or items.is_ticked(bullet[3]) == done:
        return line
    left, right = bullet.span(3)
    return line[:left] + mark + line[right:] if left > 0 else f"{bullet[0]}[{mark}] {line[bullet.end() :]}"
