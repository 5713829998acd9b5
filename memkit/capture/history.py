"""The transcripts that Claude Code still has, for backfill and `watch`."""

import os
import signal
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from memkit.capture.keeper import Keeper
from memkit.errors import MemkitError, disk_errors
from memkit.store import sessions, transcript
from memkit.store.root import Store
from memkit.store.view import View

BATCH, WORKERS = 20, 4


def latest(view: View) -> list[Path]:
    """The transcript of the running session, or else of this project's last one, if there is any."""
    if view.session and (path := sessions.transcript(view.store, view.session)):
        return [path]
    paths = waiting(view.store)
    return paths.get(view.project.name, [])[-1:] if view.project else []


def waiting(store: Store) -> dict[str, list[Path]]:
    """By project, the transcripts with something new in them, oldest first."""
    keeper, unread = Keeper(store), []
    for path in store.root.glob("projects/*/*.jsonl"):
        if path.is_file() and os.access(path, os.R_OK) and not sessions.is_off(store, path.stem):
            status, read = path.stat(), sessions.progress(store, path.stem).offset
            first = transcript.opening(path) if status.st_size > read else None
            if first and (not first.scripted or read or sessions.switch() == "on"):
                unread.append((first.time, status.st_mtime, path, keeper.view(first.cwd)))
    found: dict[str, list[Path]] = {}
    for *_, path, view in sorted(unread):  # A parent comes before its fork, and keeps what they share.
        if view.mode != "off":
            found.setdefault(view.project.name if view.project else "no project", []).append(path)
    return found


def _batches(paths: list[Path]) -> list[list[Path]]:
    """Groups that can be captured side by side. Only sessions of one folder that overlap in time can be forks."""
    batches: list[list[Path]] = []
    latest: dict[Path, tuple[list[Path], float]] = {}
    for path in paths:
        first, (batch, until) = transcript.opening(path), latest.get(path.parent, ([], 0))
        if not batch or (len(batch) >= BATCH and first and first.time > until):
            batches.append(batch := [])
        batch.append(path)
        latest[path.parent] = batch, max(until, path.stat().st_mtime)
    return batches


def _capture_batch(root: Path, paths: list[Path]) -> list[bool | str]:
    keeper, outcomes = Keeper(Store(root, lambda remark: None)), list[bool | str]()
    for path in paths:
        try:
            with disk_errors():
                outcomes.append(bool(keeper.capture(path)))
        except MemkitError as error:
            outcomes.append(f"Skipped {path.name}: {error}")
    return outcomes


def backfill(root: Path, paths: list[Path]) -> Iterator[bool | str]:
    """For each transcript, whether it made a note, or why it failed. Writing notes is slow enough to share out."""
    batches, capture = _batches(paths), partial(_capture_batch, root)
    workers = min(WORKERS, os.cpu_count() or 1, len(batches), 1 + len(paths) // BATCH)
    if workers < 2:
        yield from chain.from_iterable(map(capture, batches))
        return
    from multiprocessing import get_context

    with get_context("fork").Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        yield from chain.from_iterable(pool.imap_unordered(capture, batches))
