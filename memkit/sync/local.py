"""This machine's side: which files take part, and what they hold."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memkit.errors import BadInput
from memkit.store import files
from memkit.store.ledger import LEDGER
from memkit.store.places import SUFFIXES, Place, Scan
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


def walk(store: Store) -> Scan:
    """The files that may take part. A folder that cannot be read must not pass for one that was emptied."""
    names, stamps = Place("written", store.memory).scan(strict=True)
    lists = {name: (store.root / name).stat().st_ctime_ns for name in LISTS if (store.root / name).exists()}
    return Scan([*lists, *map("memory/".__add__, names)], [*lists.values(), *stamps])


def stamp(view: View, scan: Scan) -> int:
    """A number that changes whenever there may be something to send."""
    return scan._replace(names=[*scan.names, *sorted(view.projects.hidden(None))]).digest()


def snapshot(view: View, screen: Screen) -> Snapshot:
    view.store.recover(view.store.root, [BACKLOG])
    scan, texts, unreadable = walk(view.store), {}, set()
    for name in (name for name in scan.names if name in LISTS or is_note(name)):
        try:
            files.settled((path := view.store.root / name).stat().st_ctime, patience=2)
            if (text := files.read_exact(path)) or path.stat():  # This tells an empty file from one just gone.
                texts[name] = text
        except (BadInput, OSError) as error:
            if name in LISTS:
                raise
            unreadable.add(name)
            view.store.remark(f"Not synced: {error}")
    texts = screen.passed(texts)
    return Snapshot(texts, {p: blob(t) for p, t in texts.items() if p not in LISTS}, unreadable, stamp(view, scan))
