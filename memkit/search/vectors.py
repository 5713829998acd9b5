"""Passages and their vectors, which are kept by content in a file of their own."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from memkit.search import hits
from memkit.search.model import Model, unit
from memkit.store import files
from memkit.store.root import VECTORS, Store
from memkit.text import markdown

SHORTEST, LONGEST = 200, 600  # characters
SCALE = 127  # A vector is stored at a byte a dimension.


def passages(text: str) -> Iterator[hits.Span]:
    """Cut at blank lines where possible. After an edit, the cuts soon fall where they did before."""
    start = len(markdown.split_header(text)[0])
    while start < len(text):
        limit = start + LONGEST
        ends = (
            text.find("\n\n", start + SHORTEST, limit),
            len(text) if len(text) <= limit else -1,
            text.find("\n", start + 350, limit),
            text.rfind(" ", start + SHORTEST, limit),
            limit,
        )
        end = next(end for end in ends if end > 0)
        if text[start:end].strip():
            yield start, end
        start = end


class Cache:
    """Gives a note's vectors, making at most `allowance` new ones. A file that fails is dropped."""

    def __init__(self, store: Store, model: Model, allowance: float) -> None:
        self.model, self.allowance, self.path = model, allowance, store.cache / VECTORS
        try:
            os.close(files.open_private(self.path))
            self._open(str(self.path))
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def _open(self, location: str) -> None:
        self.db = sqlite3.connect(location, timeout=1, isolation_level=None)
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.execute("CREATE TABLE IF NOT EXISTS vectors(digest PRIMARY KEY, vector)")

    def _give_up(self, error: Exception) -> None:
        if type(error) is sqlite3.DatabaseError:  # Damaged, as opposed to busy or read-only.
            with suppress(OSError):
                self.path.unlink()
        self._open(":memory:")

    def close(self) -> None:
        self.db.close()

    def of(self, text: str) -> bytes | None:
        """The vectors of all passages, end to end; None if the allowance ran out first."""
        found = []
        for start, end in passages(text):
            passage = text[start:end].strip()
            digest = hashlib.sha256(f"{self.model.identity}\n{passage}".encode()).digest()[:16]
            try:
                row = self.db.execute("SELECT vector FROM vectors WHERE digest = ?", [digest]).fetchone()
                if not row:
                    if self.allowance < 1:
                        return None
                    self.allowance -= 1
                    vector = unit(self.model.tokens(passage).mean(axis=0))
                    row = [(vector * SCALE).round().astype("int8").tobytes()]
                    self.db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (digest, *row))
            except sqlite3.Error as error:
                self._give_up(error)
                return self.of(text)
            found.append(row[0])
        return b"".join(found)
