"""One session's capture: reading on in its transcript, and writing its note."""

import datetime as dt
import os
import zlib
from pathlib import Path
from typing import NamedTuple

from memkit.capture import reader
from memkit.capture.compose import Draft
from memkit.capture.digest import Digest
from memkit.errors import StoreError
from memkit.store import files, sessions, transcript, writing
from memkit.store.notes import Note
from memkit.store.view import View
from memkit.text import dates, header, naming


def _checksum(text: str) -> str:
    return f"c{zlib.crc32(files.encode(header.update(text, {'checksum': None}))):08x}"


def untouched(path: Path) -> bool:
    text = files.read_exact(path)
    return header.read(text).get("checksum") == _checksum(text)


class Job(NamedTuple):
    """One session's transcript and the place of its note."""

    view: View
    path: Path
    session: str
    first: transcript.Opening

    @property
    def folder(self) -> Path:
        return self.view.projects.shelf(self.view.project) / "memory"

    @property
    def ending(self) -> str:
        """Ends the note's name, so that it can be found again and clashes with none from another machine."""
        return f"-{zlib.crc32(self.session.encode()):08x}"[:7]

    def earlier_note(self) -> str:
        """The note made before this machine's record of it was lost."""
        for place in ("captured", "archive/captured"):
            for name in os.listdir(self.folder / place) if (self.folder / place).is_dir() else ():
                if name.endswith(f"{self.ending}.md") and self.session in files.read_exact(self.folder / place / name):
                    return f"captured/{name}"
        return ""

    def moved(self) -> bool:
        return bool(self.view.select(self.view.with_archive, "session = ? AND kind != 'written'", self.session))

    def read(self, progress: sessions.Progress, answer: str) -> tuple[Digest, str]:
        """The digest brought up to date, and the last answer that the transcript may still lack."""
        state = files.read_state(sessions.file(self.view.store, self.session, "digest"))
        try:
            digest, resumed = Digest.from_json(str(state.get("digest"))), True
        except ValueError:
            digest, resumed = Digest(), False
            digest.offset, digest.cwd = progress.start, self.first.cwd
        if not digest.started:
            parents = (self.path.with_name(f"{id}.jsonl") for id in progress.parents.split() if sessions.valid(id))
            digest.inherited = frozenset().union(*(transcript.uuids(path) for path in parents if path.exists()))
        digest.apart = tuple(f"{folder}/" for folder in self.view.projects.hidden_folders(self.view.project))
        reader.read(digest, self.path)
        helpers = self.path.with_suffix("") / "subagents"
        if progress.start and not resumed:  # What they did before is in the earlier note, or was not to be kept.
            since = [path for path in helpers.glob("*.jsonl") if path.stat().st_mtime < digest.started]
            digest.helpers = {path.name: path.stat().st_size for path in since}
        reader.read_helpers(digest, helpers)
        pending = str(state.get("answer", "")) if state.get("turn") == digest.turn else ""
        return digest, "" if digest.withheld == digest.turn else transcript.clean(answer, 6000) or pending

    def write(self, name: str, digest: Digest, draft: Draft) -> tuple[str, Note | None]:
        view, project = self.view, self.view.project
        view.projects.prepare(project)
        title, body = view.store.scrub_line(draft.title, "A title", writing.MAX_TITLE), view.store.scrub(draft.body)
        date = dt.date.fromtimestamp(digest.started) if digest.started else dt.date.today()
        new = self.folder / "captured" / f"{date}-{naming.slug(title)}{self.ending}.md"
        path = self.folder / name if name else files.free_name(new)
        if not files.inside(path, view.store.memory):
            raise StoreError(f"{path} leads out of the store. Remove the link.")
        paths = [os.path.normpath(os.path.join(digest.cwd, file)) for file in draft.files]
        paths = [files.tilde(path.removeprefix(f"{(project and project.folder) or digest.cwd}/")) for path in paths]
        while len(" ".join(paths)) > min(1500, 7600 - len(body) - len(title)) and paths:
            paths.pop()
        fields: dict[str, header.Value] = {
            "project": project and project.name,
            "branch": digest.branch if digest.branch != "HEAD" else None,
            "tags": naming.tags((), title, f"{body} {' '.join(paths)}"),
            "type": draft.type,
            "session": self.session,
            "files": paths,
            "difficulty": float(draft.difficulty),
            "updated": dates.stamp(digest.ended) if digest.ended else None,
        }
        text = writing.render(title, date, body, fields)
        text = header.update(text, {"checksum": _checksum(text)})
        if text == files.read_exact(path):
            return name, None
        files.write(path, text, durable=bool(name))
        return str(path.relative_to(self.folder)), writing.reread(view, project, path)
