"""Keeping each session's captured note up to date: once, under one name, and never over anyone's edits."""

import os
import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from memkit.capture.compose import Draft, compose
from memkit.capture.digest import Digest
from memkit.capture.job import Job, untouched
from memkit.errors import NotFound
from memkit.store import files, sessions, transcript
from memkit.store.notes import Note
from memkit.store.root import Store
from memkit.store.view import View

WORTH_A_DIGEST = 1_000_000  # A finished transcript smaller than this is simply read again if it grows.


class Keeper:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.view = cache(lambda folder: View(store, Path(folder) if folder else None, None, None, False))
        self._seen: dict[Path, dict[Path, tuple[float, float]]] = {}  # by folder, each session's span of time

    def capture(
        self,
        path: Path,
        session: str | None = None,
        *,
        answer: str = "",
        asked: bool = False,
        wait: float = 60,
        rewrite: Callable[[Digest, Draft], Draft] | None = None,
    ) -> Note | None:
        """Take in what is new in a transcript, and return the note if that changed it.

        `answer` is Claude's last message, which may not be on disk yet. A scripted run is captured only if
        `asked` or under MEMKIT=on. `rewrite` makes a better note of the plain one, once for each growth.
        """
        if asked and not path.is_file():
            raise NotFound(f"There is no transcript at {path}. They lie in {self.store.root / 'projects'}.")
        first = transcript.opening(path) if path.is_file() else None
        if not first:
            return None
        named = re.fullmatch(r"[\da-f-]{36}", path.stem) or not first.session
        session = session or sessions.valid(path.stem if named else first.session)
        if not session or sessions.is_off(self.store, session):
            if asked:
                self.store.remark(f"{path.name} is not captured: it was forgotten, or ran with memory off.")
            return None
        record = sessions.load(self.store, session)
        view = self.view(record.folder or first.cwd)
        if record.project and not os.path.isdir(record.folder):  # A worktree that has been removed.
            view = View(self.store, None, record.project, None, False)
        wanted = asked or sessions.switch() == "on" or sessions.file(self.store, session, "capture").exists()
        taken_over = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli" and session in sessions.unfinished(self.store)
        if view.mode == "off" or (first.scripted and not wanted and not taken_over):
            return None
        self.store.keep_out_of_git(self.store.state)
        with files.locked(sessions.file(self.store, session, "lock"), wait) as held:
            return self._step(Job(view, path, session, first), answer, rewrite) if held else None

    def _step(self, job: Job, answer: str, rewrite: Callable[[Digest, Draft], Draft] | None) -> Note | None:
        progress, size = sessions.progress(self.store, job.session), job.path.stat().st_size
        if size < progress.offset or (size == progress.offset and not answer and not rewrite):
            return None  # A transcript that shrank would make a thinner note.
        if not progress.offset:
            progress = progress._replace(parents=" ".join(self._parents(job)), note=job.earlier_note())
        if progress.note and not (job.folder / progress.note).exists() and not job.moved():
            sessions.set_off(self.store, job.session)  # Deleted by hand, and meant to stay so.
            return None
        if progress.note and not untouched(job.folder / progress.note):
            # It is someone's own text now. What follows goes to a second note.
            progress = progress._replace(note="", start=progress.covered or size)
            sessions.file(self.store, job.session, "digest").unlink(missing_ok=True)

        digest, answer = job.read(progress, answer)
        draft = compose(digest, answer, always=progress.start > 0)
        plain = zlib.crc32(draft.body.encode()) if draft else 0
        if progress.note and plain == progress.rewritten:
            draft = None  # The summariser has had just this, and its version stays.
        elif draft and rewrite:
            draft, progress = rewrite(digest, draft), progress._replace(rewritten=plain)
        note = None
        with job.view.writing():
            if sessions.is_off(self.store, job.session) or job.view.mode == "off":
                return None
            if draft and (not progress.note or untouched(job.folder / progress.note)):
                name, note = job.write(progress.note, digest, draft)
                progress = progress._replace(note=name, covered=digest.offset)
            progress = progress._replace(offset=digest.offset, first=job.first.time, last=digest.ended)
            sessions.save(self.store, job.session, progress)
            if size > WORTH_A_DIGEST or job.session in sessions.unfinished(self.store):
                state = {"digest": digest.to_json(), "answer": answer, "turn": digest.turn}
                files.write_state(sessions.file(self.store, job.session, "digest"), state)
        self._seen.get(job.path.parent, {})[job.path] = (progress.first, progress.last)
        return note

    def _parents(self, job: Job) -> list[str]:
        """The sessions already dealt with that hold this one's first message: a fork copies its parent's."""
        if job.path.parent not in self._seen:
            spans = self._seen[job.path.parent] = {}
            for other in job.path.parent.glob("*.jsonl"):
                if (progress := sessions.progress(self.store, other.stem)).offset:
                    spans[other] = (progress.first, progress.last)
                elif sessions.is_off(self.store, other.stem):
                    spans[other] = (0, other.stat().st_mtime)
        near = [p for p, (first, last) in self._seen[job.path.parent].items() if first <= job.first.time <= last]
        return [p.stem for p in near if p != job.path and p.exists() and job.first.uuid in transcript.uuids(p)]
