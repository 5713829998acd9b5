"""One sync: merge the remote's newest commit into the files, then send the difference as one commit on top of it.

No commit waits here to be sent, so each holds only what may be sent at that moment.
"""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from memkit.errors import BadInput, StoreError
from memkit.store import files, ledger
from memkit.store.ledger import LEDGER
from memkit.store.root import BACKLOG
from memkit.store.sheet import Sheet
from memkit.store.view import View
from memkit.sync import graves, lists, local, notes
from memkit.sync.local import Blobs
from memkit.sync.remote import Remote
from memkit.sync.screen import Screen, mark
from memkit.text import markdown

RECORD = ".memkit-sync.json"  # on the remote: an id for every push, the marks of withdrawn projects, and graves
ATTEMPTS = 5
FEW = 5  # Fewer missing notes than this are taken as deleted on purpose, unless they are all there were.


class Base(NamedTuple):
    """What this machine and the remote last had in common. It holds only for a remote that has had `push`."""

    push: str
    notes: Blobs
    backlog: str
    withdrawn: list[str]
    mine: list[str]  # those of the withdrawn projects that were private or off here


def _except(blobs: Blobs, left: set[str], old: Blobs) -> Blobs:
    return {path: id for path, id in blobs.items() if path not in left} | {p: old[p] for p in left & old.keys()}


class Exchange:
    def __init__(self, view: View, remote: Remote, forgotten: Iterable[str]) -> None:
        self.view, self.store, self.remote = view, view.store, remote
        self.forgotten = {*forgotten, *graves.in_trash(view)}
        self.file = local.folder(view.store) / "base.json"
        self.sent, self.received, self.removed = list[str](), list[str](), list[str]()

    def fetch(self, tip: str) -> None:
        self.tip, tree = self.remote.fetch(tip)
        self.tree = {path: id for path, id in tree.items() if path in local.LISTS or local.is_note(path)}
        try:
            record = json.loads(self.remote.read({RECORD: tree[RECORD]})[RECORD]) if tip else {}
            self.pushes = list(map(str, record["pushes"])) if tip else []
            self.withdrawn = set(map(str, record["withdrawn"])) if tip else set()
            self.graves = set(map(str, record["graves"])) if tip else set()
        except (KeyError, TypeError, ValueError):
            raise BadInput(
                f"The branch memkit of {self.remote.shown} has no valid {RECORD}. Rename it, or use another remote."
            ) from None

    def run(self) -> list[object] | None:
        """Returns the commit and the stamp at which both sides agree, if they do."""
        for attempt in range(1, ATTEMPTS + 1):
            with self.view.writing():
                changes, settled = self._prepare(*self._merge())
            try:
                self.tip = self.remote.push(self.tip, changes) if changes else self.tip
                break
            except StoreError:
                tip = self.remote.tip()
                if attempt == ATTEMPTS or (tip == self.tip and attempt > 1):  # Then it is no race with another machine.
                    raise
                self.fetch(tip)
        if changes:  # The push has arrived, so the base before it, which may name forgotten notes, can go.
            self._save(Base(*files.read_state(self.file)["bases"][0]))
        self.sent = sorted(changes.keys() - {RECORD})
        return None if settled is None else [self.tip, settled]

    def _save(self, *bases: Base, arriving: Blobs | None = None) -> None:
        files.write(self.file, json.dumps({"bases": bases, "arriving": arriving or {}}))

    def _load(self) -> tuple[Base, Blobs]:
        """The newest base that the remote knows of. With none, nothing counts as removed on either side."""
        saved, bases = files.read_state(self.file), []
        for fields in saved.get("bases") or ():
            match fields:
                case [str(), dict(), str(), list(), list()]:
                    bases.append(Base(*fields))
                    if bases[-1].push in self.pushes:
                        return bases[-1], saved.get("arriving", {})
        last = bases[0] if bases else Base("", {}, "", [], [])
        return last._replace(push="".join(self.pushes[-1:]), notes={}, backlog=""), {}

    def _spare_missing(self, base: Blobs, ours: Blobs, theirs: Blobs) -> None:
        """Take notes out of the base if they look wiped rather than forgotten, so that they are fetched again."""
        present, shared = set(ours.values()), base.keys() & theirs.keys()
        missing = {p for p in shared - ours.keys() if base[p] not in present and not (self.store.root / p).exists()}
        missing -= graves.holding(self.forgotten, base)
        if len(missing) > len(shared) / 2 and (len(missing) >= FEW or not shared & ours.keys()):
            self.store.remark(
                f"{len(missing):,} missing notes are fetched again. To remove notes, use `memkit forget`."
            )
            for path in missing:
                del base[path]

    def _merge_lists(self, base: str, theirs: dict[str, str], screen: Screen) -> None:
        entries = ledger.read(self.store.root)
        merged = lists.merge_ledger(entries, ledger.parse(theirs.get(LEDGER, "")))
        if merged != entries:
            ledger.write(self.store.root, merged)
            self.received.append(LEDGER)
            self.view.reload()
        sheet = Sheet(self.view, self.store.root)
        ours = lists.ended("".join(sheet.lines))
        base = screen.backlog(base) if ours.strip() else ""  # An emptied file is filled again.
        if theirs.get(BACKLOG, base) != base:
            text = lists.merge_backlog(base, ours, theirs[BACKLOG], self.store.remark)
            if text != ours:
                sheet.lines = markdown.split_lines(text)
                sheet.commit()
                self.received.append(BACKLOG)

    def _receive(self, base: Base, here: local.Snapshot, theirs: Blobs, texts: dict[str, str]) -> set[str]:
        """Take in the remote's notes. Returns the paths that have to stay as they are on both sides."""
        self._spare_missing(base.notes, here.blobs, theirs)
        as_before = {path: base.notes[path] for path in here.unreadable & base.notes.keys()}
        # A note here that lies on a grave of our own has been restored.
        known = self.graves | self.forgotten
        forgotten = graves.holding(known, base.notes) | graves.holding(self.graves, here.blobs, unchanged=True)
        forgotten -= graves.holding(self.forgotten, here.blobs)
        take, remove = notes.plan(base.notes, here.blobs | as_before, theirs, forgotten)
        if take:  # After an interruption, what has arrived must not look like our own work.
            self._save(base, arriving={path: theirs[path] for path in take})
        failed = notes.Receiver(self.view, base.notes, here.blobs).apply({path: texts[path] for path in take}, remove)
        self.received += [path for path in take if path not in failed]
        self.removed += [path for path in remove if path not in failed]
        return failed | here.unreadable

    def _merge(self) -> tuple[Base, local.Snapshot, set[str]]:
        """Change the files. Returns the base that this makes, the files afterwards, and the paths left out."""
        base, arriving = self._load()
        hidden = set(map(mark, self.view.projects.hidden(None)))
        # A project that we withdrew is back as soon as it is on here.
        withdrawn = {*(self.withdrawn if self.tip else base.withdrawn)} - set(base.mine) | hidden
        outgoing, incoming = Screen(self.view, withdrawn), Screen(self.view, withdrawn)
        before = here = local.snapshot(self.view, outgoing)
        differing = {p: id for p, id in self.tree.items() if p in local.LISTS or id != here.blobs.get(p)}
        texts = incoming.passed(self.remote.read(differing))
        for name in sorted(name for name in outgoing.caught if mark(name) in withdrawn - hidden):
            self.store.remark(f"{name} is private or off on another machine, so what this one has of it stays here.")

        theirs = {p: id for p, id in self.tree.items() if p not in local.LISTS and (p in texts or p not in differing)}
        base.notes.update({path: id for path, id in arriving.items() if here.blobs.get(path) == id})
        left = self._receive(base, here, theirs, texts)
        self._merge_lists(base.backlog, texts, incoming)
        if self.received or self.removed:
            here = local.snapshot(self.view, outgoing)
            # What went missing meanwhile waits for the next sync, which can tell whether it was wiped.
            left |= here.unreadable | ({*before.blobs, *self.received} - {*self.removed, *here.texts})
        common = _except(theirs, left, base.notes)
        mine = sorted({*base.mine, *hidden})
        return Base("".join(self.pushes[-1:]), common, texts.get(BACKLOG, ""), sorted(withdrawn), mine), here, left

    def _prepare(self, base: Base, here: local.Snapshot, left: set[str]) -> tuple[dict[str, str | None], int | None]:
        """Save the base. Returns what is to be sent, and the files' stamp unless something is left out."""
        ours = here.blobs | {path: local.blob(here.texts[path]) for path in local.LISTS if path in here.texts}
        changes = {p: here.texts.get(p) for p in ours | self.tree if ours.get(p) != self.tree.get(p) and p not in left}
        push, mine = os.urandom(6).hex(), [one for one in base.mine if one in base.withdrawn]
        self.forgotten |= graves.in_trash(self.view)
        restored, hidden = graves.over(self.forgotten, here.blobs), tuple(map(mark, self.view.projects.hidden(None)))
        self.kept = self.forgotten - restored
        buried = (self.graves | {grave for grave in self.kept if not grave.endswith(hidden)}) - restored
        if changes or set(base.withdrawn) != self.withdrawn or buried != self.graves:
            record = {"withdrawn": base.withdrawn, "pushes": [*self.pushes, push], "graves": sorted(buried)}
            changes[RECORD] = json.dumps(record, indent=0)
            # Saved beforehand: whether a push arrived is known only from the remote, which will have its id.
            common = _except(here.blobs, left, base.notes)
            self._save(Base(push, common, here.texts.get(BACKLOG, ""), base.withdrawn, mine), base)
        else:
            self._save(base._replace(mine=mine))
        return changes, None if left else here.stamp
