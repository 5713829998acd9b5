"""Where forgotten notes and replaced text wait until `trash empty`, the only thing that destroys."""

import datetime as dt
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memkit.errors import BadInput, public
from memkit.store import files, places, sessions
from memkit.store.notes import Note, set_fields, stem
from memkit.store.view import View


class Discarded(NamedTuple):
    id: str
    reason: str  # forgotten, replaced or shared
    project: str | None
    session: str | None
    origin: str  # relative to memory/, or the full path of a repository's file
    path: Path  # where the text is now

    @property
    def when(self) -> str:
        """The moment that it was discarded, which also tells one version of a note from another."""
        return self.path.stem


def drop_mentions(notes: list[Note], names: set[str]) -> None:
    """Take the names of notes that are destroyed or hidden out of the notes that superseded them."""
    for note in notes:
        kept = [id for id in note.supersedes if stem(id) not in names]
        if kept != note.supersedes and note.kind in ("written", "captured"):
            set_fields(note, supersedes=kept)


@public
class Trash:
    def __init__(self, view: View, before_emptying: Callable[[View], None] = lambda view: None) -> None:
        self._view, self._folder, self._before_emptying = view, view.store.state / "trash", before_emptying

    def _label(self, note: Note, reason: str) -> Path:
        """Record what is about to arrive, and return the path for it."""
        store, origin = self._view.store, note.path
        if origin.is_relative_to(store.private):
            origin = Path(*origin.relative_to(store.private).parts[2:])
        elif origin.is_relative_to(store.memory):
            origin = origin.relative_to(store.memory)
        path = files.free_name(self._folder / f"{dt.datetime.now():%Y-%m-%d-%H%M%S-%f}.md")
        entry = [note.id, reason, note.project, note.session, str(origin)]
        files.write(path.with_suffix(".json"), json.dumps({"entry": entry}))
        return path

    def keep_copy(self, note: Note, reason: str) -> None:
        files.write(self._label(note, reason), files.read_exact(note.path))

    def take(self, note: Note, reason: str) -> None:
        files.move(note.path, self._label(note, reason))

    def entries(self) -> list[Discarded]:
        """Of every project, newest first."""
        found = []
        for path in sorted(self._folder.glob("*.md"), reverse=True):
            match files.read_state(path.with_suffix(".json")).get("entry"):
                case [str(id), str(reason), str() | None as project, str() | None as session, str(origin)]:
                    found.append(Discarded(id, reason, project, session, origin, path))
        return found

    def put_back(self, entry: Discarded) -> Path:
        """Return an entry to its place. A version that it displaces takes its turn in the trash."""
        view = self._view
        project = view.owner_of(entry.project)
        target = Path(os.path.normpath(view.projects.shelf(project) / "memory" / entry.origin))
        allowed = [view.store.memory, *(place.folder for place in (places.repo_places(project) if project else ()))]
        if not target.name.endswith(places.SUFFIXES) or not any(map(target.is_relative_to, allowed)):
            raise BadInput(f"{entry.id} came from {entry.origin}. Restore it from there, or copy {entry.path}.")
        if entry.reason == "replaced" and target.exists():
            self.keep_copy(view.find(str(target))[0], "replaced")
            files.write(target.resolve(), files.read_exact(entry.path))
            entry.path.unlink()
        else:
            target = files.move(entry.path, target)
        entry.path.with_suffix(".json").unlink()
        return target

    def list(self) -> list[Discarded]:
        """What can be restored, newest first."""
        visible = self._view.everything
        return [entry for entry in self.entries() if visible.admits(entry.project)]

    def empty(self) -> int:
        """Destroy what is in the trash and every trace of it in memkit's files. Returns how many entries."""
        from memkit.store.sheet import relink

        store = self._view.store
        store.refuse_links()
        self._before_emptying(self._view)
        with self._view.writing() as view:
            entries = self.entries()
            for entry in entries:
                shelf = view.projects.shelf(view.owner_of(entry.project))
                if not (shelf / "memory" / entry.origin).exists():
                    relink(store, shelf, {f"memory/{entry.origin}": None})
            if names := {Path(entry.origin).stem for entry in entries if entry.reason == "forgotten"}:
                notes = view.select(view.with_archive)
                drop_mentions(notes, names - {note.path.stem for note in notes})
            sessions.drop_digests(store)
            for folder in (store.memory, store.state):  # What a killed writer may have left.
                for leftover in folder.rglob(files.TEMPORARY + "*"):
                    leftover.unlink(missing_ok=True)
            store.drop_cache()  # SQLite keeps deleted words in its file.
            for path in self._folder.glob("*"):
                path.unlink()
        return len(entries)
