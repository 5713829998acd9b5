"""The transcripts that Claude Code still has, for backfill and `watch`."""

import os
from pathlib import Path

from memkit.capture.keeper import Keeper
from memkit.store import sessions, transcript
from memkit.store.view import View


def latest(view: View) -> list[Path]:
    """The transcript of the running session, or else of this project's last one, if there is any."""
    if view.session and (path := sessions.transcript(view.store, view.session)):
        return [path]
    paths = waiting(Keeper(view.store))
    return paths.get(view.project.name, [])[-1:] if view.project else []


def waiting(keeper: Keeper) -> dict[str, list[Path]]:
    """By project, the transcripts with something new in them, oldest first."""
    store, waiting = keeper.store, []
    for path in store.root.glob("projects/*/*.jsonl"):
        if path.is_file() and os.access(path, os.R_OK) and not sessions.is_off(store, path.stem):
            status, read = path.stat(), sessions.progress(store, path.stem).offset
            first = transcript.opening(path) if status.st_size > read else None
            if first and (not first.scripted or read or sessions.switch() == "on"):
                waiting.append((first.time, status.st_mtime, path, keeper.view(first.cwd)))
    found: dict[str, list[Path]] = {}
    for *_, path, view in sorted(waiting):  # A parent comes before its fork, and keeps what they share.
        if view.mode != "off":
            found.setdefault(view.project.name if view.project else "no project", []).append(path)
    return found
