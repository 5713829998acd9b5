"""Questions about the notes, answered from a table of what their headers say."""

import datetime as dt
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from memkit.store.filters import Filter
from memkit.store.notes import Note, stem
from memkit.store.root import Store
from memkit.text import fold

NEWEST = "date DESC, time DESC, id DESC"
# Conditions on a note's kind: the store's own notes, those with a repository's, and all but bank documents.
OWN, OWN_OR_SHARED = "kind IN ('written', 'captured')", "kind IN ('written', 'captured', 'repo')"
NO_BANK, SUPERSEDING = "kind NOT LIKE '%bank'", "supersedes != ''"

_FIELDS = [field for field in Note._fields if field not in Note._field_defaults]
_LISTS = ("tags", "files", "supersedes")  # Stored with a line end around each value, so a filter matches whole ones.
_COLUMNS = ", ".join(_FIELDS)
_INSERT = f"INSERT INTO notes({_COLUMNS}, mark, sitting) VALUES (:{', :'.join(_FIELDS)}, :mark, :sitting)"
SCHEMA = f"""
CREATE TABLE notes(key INTEGER PRIMARY KEY AUTOINCREMENT, mark, sitting,
    {_COLUMNS.replace("project", "project COLLATE NOCASE")});
CREATE INDEX newest ON notes(date, time, id);
CREATE INDEX latest ON notes(time, id, project, kind, archived, sitting);
CREATE INDEX hardest ON notes(difficulty, time, id, project, kind, archived);
CREATE INDEX marks ON notes(mark);
CREATE INDEX sessions ON notes(session) WHERE session IS NOT NULL;
CREATE INDEX pins ON notes(pinned) WHERE pinned;
CREATE INDEX paths ON notes(path);
CREATE INDEX successors ON notes(supersedes) WHERE supersedes != '';
"""


def _note(values: Sequence[Any]) -> Note:
    row = dict(zip(_FIELDS, values, strict=True))
    row.update(path=Path(row["path"]), date=dt.date.fromisoformat(row["date"]), project=row["project"] or None)
    row.update(archived=bool(row["archived"]), pinned=bool(row["pinned"]))
    return Note(**row | {name: row[name].split("\n")[1:-1] for name in _LISTS})


def among(keys: Iterable[int]) -> str:
    return f"key IN ({','.join(map(str, keys))})"


class Catalog:
    def __init__(self, store: Store, db: sqlite3.Connection) -> None:
        self.store, self.db = store, db
        self.problems: list[str] = []  # a message for each file that could not be read as it was meant
        db.create_function("fold", 1, lambda text: text and fold(text), deterministic=True)

    def add(self, note: Note) -> int | None:
        """Returns the note's key."""
        row = note._asdict() | {name: "\n".join(["", *v, ""]) if (v := getattr(note, name)) else "" for name in _LISTS}
        row.update(path=str(note.path), date=str(note.date), project=note.project or "")
        return self.db.execute(_INSERT, row | {"mark": note.mark, "sitting": note.session or row["date"]}).lastrowid

    def rows(self, columns: str, where: Filter, also: str = "1", *values: object, then: str = "") -> sqlite3.Cursor:
        """Some columns of the notes that pass the filter and a further SQL condition."""
        condition, parameters = where.sql()
        query = f"SELECT {columns} FROM notes WHERE {condition} AND ({also}) {then}"
        return self.db.execute(query, [*parameters, *values])

    def select(
        self, where: Filter, also: str = "1", *values: object, order: str = NEWEST, limit: int = -1
    ) -> list[Note]:
        """Those notes themselves, newest first unless told otherwise."""
        order = order if limit >= 0 else f"+{order}"  # With no limit, an index that narrows beats one that sorts.
        rows = self.rows(_COLUMNS, where, also, *values, then=f"ORDER BY {order} LIMIT {min(limit, 2**31)}")
        return list(map(_note, rows))

    def by_key(self, keys: Iterable[int]) -> dict[int, Note]:
        return {row[0]: _note(row[1:]) for row in self.rows(f"key, {_COLUMNS}", Filter(archived=True), among(keys))}

    def successors(self, where: Filter) -> Callable[[str], str | None]:
        """A function from a note's id to the id of the note that supersedes it."""
        newer: dict[str, list[Note]] = {}
        for note in self.select(Filter(where.projects, archived=True, hidden=where.hidden), SUPERSEDING):
            for old in note.supersedes:
                newer.setdefault(stem(old).removesuffix(".md"), []).append(note)

        def successor(id: str) -> str | None:
            for note in newer.get(stem(id), ()):
                # A repository's note can supersede only its neighbours.
                if note.id != id and (not note.kind.startswith("repo") or id.split("/")[:2] == note.id.split("/")[:2]):
                    return note.id
            return None

        return successor
