"""Bringing another machine's changes to notes into this store, without losing a version."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from memkit.errors import BadInput
from memkit.store import files, notes, sessions
from memkit.store.places import Place
from memkit.store.sheet import relink
from memkit.store.trash import Trash
from memkit.store.view import View
from memkit.sync.local import Blobs, blob

MANY = 200  # More notes than this are flushed to disk together.


def _removal(base: Blobs, side: Blobs, forgotten: set[str]) -> Callable[[str, str], bool]:
    """A test of whether a path that `side` lacks is to go, given the other side's version of it.

    Forgetting outranks an edit and a move, such as into the archive. An edit outranks anything else.
    """
    gone = {id for path, id in base.items() if path not in side} - set(side.values())
    return lambda path, id: path in forgotten or (id == base[path] if path in base else id in gone)


def plan(base: Blobs, ours: Blobs, theirs: Blobs, forgotten: set[str]) -> tuple[list[str], list[str]]:
    """The paths to take from the remote, and those to remove here."""
    removed_here, removed_there = _removal(base, ours, forgotten), _removal(base, theirs, forgotten)
    differing = {path: id for path, id in theirs.items() if id != ours.get(path)}
    take = [p for p, id in differing.items() if (id != base.get(p) if p in ours else not removed_here(p, id))]
    return take, [path for path, id in ours.items() if path not in theirs and removed_there(path, id)]


class Receiver:
    """Changes notes under the store's lock. Hand edits take no lock, so a file is checked just before it changes."""

    def __init__(self, view: View, base: Blobs, ours: Blobs) -> None:
        self._view, self._store, self._base, self._ours = view, view.store, base, ours
        self._memory = os.path.realpath(view.store.memory)

    def _check(self, path: str) -> Path:
        file = self._store.root / path
        if os.path.realpath(file) != self._memory + path.removeprefix("memory"):
            raise BadInput("a link is in its way. Remove the link.")
        if (blob(files.read_exact(file)) if file.exists() else None) != self._ours.get(path):
            raise BadInput("the file of that name here has just changed, or is private. Sync again, or rename it.")
        return file

    def _note(self, path: str) -> notes.Note:
        return notes.read(Place("written", self._store.memory), path.removeprefix("memory/"))

    def _write(self, path: str, text: str, durable: bool) -> None:
        file, ours = self._check(path), self._ours.get(path)
        if ours and ours == self._base.get(path):
            Trash(self._view).keep_copy(self._note(path), "replaced")
        elif ours:
            copy = file.with_stem(f"{file.stem[:60]}-version-{ours[:6]}")
            if not copy.exists() or blob(files.read_exact(copy)) != ours:  # It is there after an interruption.
                files.write(copy := files.free_name(copy), files.read_exact(file))
            if path not in self._base:  # Two notes that only share a name: our links mean ours.
                relink(self._store, self._store.root, {path: str(copy.relative_to(self._store.root))})
            self._store.remark(f"{path} was written on two machines. This one's version is now {copy.name}.")
        files.write(self._check(path) if ours else file, text, durable=durable or bool(ours))

    def _remove(self, path: str, moved: bool) -> None:
        file = self._check(path)
        if moved:
            return file.unlink()
        note = self._note(path)
        sessions.set_off(self._store, note.session)  # Or capture would write it again.
        Trash(self._view).take(note, "forgotten")
        if self._ours[path] != self._base.get(path):
            self._store.remark(f"{note.id} was forgotten on another machine. Your changes to it are in the trash.")

    def apply(self, texts: Mapping[str, str], remove: list[str]) -> set[str]:
        """Write and remove notes. Returns the paths that had to be left as they were."""
        failed, arrived = set(), set()
        for path in (*texts, *remove):
            try:
                if path in texts:
                    self._write(path, texts[path], len(texts) <= MANY)
                    arrived.add(blob(texts[path]))
                else:
                    self._remove(path, self._ours[path] in arrived)
            except (BadInput, OSError) as error:
                failed.add(path)
                self._store.remark(f"{path} is not synced: {error}")
        if len(texts) > MANY:
            os.sync()
        return failed
