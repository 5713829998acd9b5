"""This machine's side: which files take part, and what they hold."""

from __future__ import annotations

import hashlib
import os
import re
import time
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memkit.errors import BadInput
from memkit.store import files
from memkit.store.places import SUFFIXES
from memkit.store.projects import LEDGER
from memkit.store.root import BACKLOG, Store
from memkit.store.view import View

if TYPE_CHECKING:
    from memkit.sync.screen import Screen

Blobs = dict[str, str]  # git's id for the text at each path
LISTS = (LEDGER, BACKLOG)  # These are merged within the file, in this order.


class Snapshot(NamedTuple):
    texts: dict[str, str]  # all that may be sent
    blobs: Blobs  # of the notes among them
    unreadable: set[str]
    stamp: int


def blob(text: str) -> str:
    data = files.encode(text)
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def folder(store: Store) -> Path:
    """Not in state/, which the sandbox can write: git's settings and a remote's address can name programs."""
    return store.state.with_name("sync")


def is_note(path: str) -> bool:
    """Whether a note at this path may be sent or received."""
    return path.endswith(SUFFIXES) and bool(re.fullmatch(r"memory(/(?!\.|node_modules/)[^/\0-\x1f]+)+", path))


def walk(store: Store) -> dict[str, int]:
    """Each file's time of change. Unlike a search, this follows no link and stops at a folder it cannot read."""
    found = {name: (store.root / name).stat().st_ctime_ns for name in LISTS if (store.root / name).exists()}
    pending = ["memory/"] if store.memory.exists() else []
    for below in pending:
        descriptor = os.open(store.root / below, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for entry in os.scandir(descriptor):
                name = entry.name
                if name.endswith(SUFFIXES) and entry.is_file(follow_symlinks=False):
                    try:
                        found[below + name] = entry.stat().st_ctime_ns
                    except FileNotFoundError:  # Deleted this instant.
                        continue
                elif name[0] != "." and entry.is_dir(follow_symlinks=False):
                    pending.append(f"{below}{name}/")
        finally:
            os.close(descriptor)
    return found


def stamp(view: View, times: dict[str, int]) -> int:
    """A number that changes whenever there may be something to send."""
    names = "\0".join([*times, *sorted(view.projects.hidden(None))])
    return hash((zlib.crc32(files.encode(names)), *times.values()))


def snapshot(view: View, screen: Screen) -> Snapshot:
    view.store.recover(view.store.root, [BACKLOG])
    times, texts, unreadable = walk(view.store), {}, set()
    # Once the file system's clock has moved on, an edit that we do not read is sure to change the stamp.
    newest = max(times.values(), default=0) / 1e9
    tick = 2 if newest.is_integer() else 0.02
    time.sleep(tick if abs(time.time() - newest) < tick else 0)
    for path in (path for path in times if path in LISTS or is_note(path)):
        try:
            if (text := files.read_exact(view.store.root / path)) or (view.store.root / path).stat():
                texts[path] = text  # `stat` has told an empty file from one that has just gone.
        except (BadInput, OSError) as error:
            if path in LISTS:
                raise
            unreadable.add(path)
            view.store.remark(f"Not synced: {error}")
    texts = screen.passed(texts)
    return Snapshot(texts, {p: blob(t) for p, t in texts.items() if p not in LISTS}, unreadable, stamp(view, times))
