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
    store, found = keeper.store, dict[str, list[Path]]()
    paths = [(path.stat(), path) for path in store.root.glob("projects/*/*.jsonl") if path.is_file()]
    for status, path in sorted(paths, key=lambda entry: entry[0].st_mtime):
        read = sessions.progress(store, path.stem).offset
        if status.st_size > read and not sessions.is_off(store, path.stem) and os.access(path, os.R_OK):
            first = transcript.opening(path)
            if first and (not first.scripted or read or os.environ.get("MEMKIT") == "on"):
                view = keeper.view(first.cwd)
                if view.mode != "off":
                    found.setdefault(view.project.name if view.project else "no project", []).append(path)
    return found
