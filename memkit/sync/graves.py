"""The record of what was forgotten on purpose. It holds only hashes, and outlasts the trash.

It tells a forgotten note from one that was renamed, and from a machine that has yet to hear of it.
"""

from collections.abc import Iterable

from memkit.store import files
from memkit.store.trash import Trash
from memkit.store.view import View
from memkit.sync.local import Blobs, blob
from memkit.sync.screen import mark


def in_trash(view: View) -> set[str]:
    """A grave for each: the marks of its path, its text and its project."""
    entries = [entry for entry in Trash(view).entries() if entry.reason != "replaced"]
    return {
        f"{mark(f'memory/{e.origin}')}:{blob(files.read_exact(e.path))[:8]}:{mark(e.project or '')}" for e in entries
    }


def holding(graves: Iterable[str], notes: Blobs, *, unchanged: bool = False) -> set[str]:
    """The paths of `notes` that have a grave, or with `unchanged`, a grave for that very text."""
    starts = {grave[: 25 if unchanged else 16] for grave in graves}
    return {path for path, id in notes.items() if starts and mark(path) + f":{id[:8]}" * unchanged in starts}


def over(graves: set[str], notes: Blobs) -> set[str]:
    """The graves that lie where these notes are."""
    marks = set(map(mark, notes)) if graves else set()
    return {grave for grave in graves if grave[:16] in marks}
