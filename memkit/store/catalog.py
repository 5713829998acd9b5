"""The cache of what the notes' headers say, brought up to date from the files before every use."""

import datetime as dt
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from memkit.errors import BadInput, CacheCold
from memkit.store import files, notes
from memkit.store.filters import Filter
from memkit.store.notes import Note
from memkit.store.places import Place
from memkit.store.root import Store

T = TypeVar("T")
Scans = dict[Place, tuple[list[str], list[int]]]

VERSION = 4  # Raise it with any change to what is cached, the search's tables included.
FEW = 200  # More changed files than this is a build, which an impatient caller does not wait for.
TICK = 0.02  # seconds
NEWEST = "date DESC, time DESC, id DESC"
_COLUMNS = ", ".join(f"notes.{field}" for field in Note._fields[:-2])
_SCHEMA = """
CREATE TABLE places(place PRIMARY KEY, digest);
CREATE TABLE files(place, name, stamp, key, problem, PRIMARY KEY(place, name)) WITHOUT ROWID;
CREATE TABLE notes(key INTEGER PRIMARY KEY AUTOINCREMENT, id, path, kind, archived, title, date, time,
    project COLLATE NOCASE, branch, session, type, difficulty, pinned, tags, files, supersedes, mark, sitting);
CREATE TABLE dropped(key INTEGER PRIMARY KEY);
CREATE INDEX problems ON files(problem) WHERE problem IS NOT NULL;
CREATE INDEX newest ON notes(date, time, id);
CREATE INDEX latest ON notes(time, id, project, kind, archived, sitting);
CREATE INDEX hardest ON notes(difficulty, time, id, project, kind, archived);
CREATE INDEX marks ON notes(mark);
CREATE INDEX sessions ON notes(session) WHERE session IS NOT NULL;
CREATE INDEX pins ON notes(pinned) WHERE pinned;
CREATE INDEX paths ON notes(path);
CREATE INDEX successors ON notes(supersedes) WHERE supersedes != '';
"""


def _row(note: Note) -> Sequence[object]:
    # Lists are stored with a line end around each value, so that a filter can match whole values.
    lists = ("\n".join(["", *values, ""]) if values else "" for values in note[13:16])
    stored = note._replace(project=note.project or "")
    return (
        note.id,
        str(note.path),
        *note[2:5],
        str(note.date),
        *stored[6:13],
        *lists,
        note.mark,
        note.session or str(note.date),
    )


def _note(row: Sequence[Any]) -> Note:
    note = Note(*row[:-3], *(values.split("\n")[1:-1] for values in row[-3:]))
    return note._replace(
        path=Path(row[1]),
        archived=bool(note.archived),
        date=dt.date.fromisoformat(row[5]),
        project=note.project or None,
        pinned=bool(note.pinned),
    )


def _settle(path: Path) -> bool:
    """Wait for the file system's clock to move on, so that any further edit will show in the stamp.

    Returns False where that would take too long, because it counts whole seconds.
    """
    changed = os.stat(path).st_ctime
    age = abs(time.time() - changed)
    if age < TICK:
        time.sleep(TICK - age)
    return age > 2 or not changed.is_integer()


class Catalog:
    def __init__(self, store: Store, location: Path | str) -> None:
        self.store = store
        self.db = sqlite3.connect(location, timeout=0.1)
        self.db.create_function("casefold", 1, lambda text: text and text.casefold(), deterministic=True)

    def close(self) -> None:
        self.db.close()

    def refresh(self, scans: Scans, patient: bool) -> None:
        self.db.execute("PRAGMA synchronous = OFF")
        # Dates are local, so the cache is good for one time zone.
        version = zlib.crc32(f"{VERSION} {time.tzname} {time.timezone}".encode()) >> 1
        found = self.db.execute("PRAGMA user_version").fetchone()[0]
        if found != version:
            if found:
                raise sqlite3.DatabaseError("the cache is of another version")
            self.db.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {version}; COMMIT;")
        known = {place: (number, digest) for number, place, digest in self.db.execute("SELECT rowid, * FROM places")}
        with self.db:
            for place, (names, stamps) in scans.items():
                label = ascii(tuple(map(str, place)))
                digest = hash((zlib.crc32(files.encode("\0".join(names))), *stamps))
                number, cached = known.pop(label, (None, None))
                if digest != cached:
                    number = number or self.db.execute("INSERT INTO places VALUES (?, 0)", [label]).lastrowid or 0
                    if not self._update(number, place, dict(zip(names, stamps, strict=True)), patient):
                        digest = 0
                    self.db.execute("UPDATE places SET digest = ? WHERE rowid = ?", (digest, number))
            for number, _ in known.values():
                self._drop(number, self._stamps(number))
                self.db.execute("DELETE FROM places WHERE rowid = ?", [number])

    def _stamps(self, number: int) -> dict[str, int]:
        return dict(self.db.execute("SELECT name, stamp FROM files WHERE place = ?", [number]))

    def _drop(self, number: int, names: Iterable[str]) -> None:
        for name in names:
            query = "DELETE FROM files WHERE place = ? AND name = ? RETURNING key"
            [key] = self.db.execute(query, (number, name)).fetchall()
            if key[0]:
                self.db.execute("DELETE FROM notes WHERE key = ?", key)
                self.db.execute("INSERT INTO dropped VALUES (?)", key)

    def _update(self, number: int, place: Place, stamps: dict[str, int], patient: bool) -> bool:
        """Read what is new or changed. Returns whether every stamp can be trusted next time."""
        cached, settled = self._stamps(number), True
        changed = [name for name, stamp in stamps.items() if cached.get(name) != stamp]
        if len(changed) > FEW and not patient:
            raise CacheCold("Many notes have changed.")
        self._drop(number, [name for name, stamp in cached.items() if stamps.get(name) != stamp])
        for name in sorted(changed):
            key, stamp, problems = None, stamps[name], list[str]()
            try:
                if not _settle(place.folder / name):
                    stamp, settled = 0, False
                if ".sync-conflict-" in name or "conflicted copy" in name or "/~$" in f"/{name}":
                    raise BadInput(f"{place.folder / name}, a sync or editor copy. Merge or delete it.")
                row = _row(notes.read(place, name, problems.append))
                key = self.db.execute(f"INSERT INTO notes VALUES (NULL{', ?' * len(row)})", row).lastrowid
                problems = [f"{place.folder / name}: {problem}" for problem in problems]
            except UnicodeEncodeError:
                name = ascii(name)
                problems = [f"Skipped {name}: its name is not UTF-8. Rename it."]
            except (BadInput, OSError) as error:
                problems = [f"Skipped: {error}"]
            row = (number, name, stamp, key, problems[0] if problems else None)
            self.db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", row)
        return settled

    def problems(self) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT problem FROM files WHERE problem IS NOT NULL ORDER BY 1")]

    def select(
        self, where: Filter, also: str = "1", *values: object, order: str = NEWEST, limit: int = -1
    ) -> list[Note]:
        """The notes that pass the filter and a further SQL condition, newest first unless told otherwise."""
        condition, parameters = where.sql()
        order = order if limit >= 0 else f"+{order}"  # With no limit, an index that narrows beats one that sorts.
        query = f"SELECT {_COLUMNS} FROM notes WHERE {condition} AND ({also}) ORDER BY {order} LIMIT ?"
        return list(map(_note, self.db.execute(query, [*parameters, *values, min(limit, 2**31)])))

    def keys(self, where: Filter, also: str, limit: int) -> list[int]:
        condition, parameters = where.sql()
        query = f"SELECT key FROM notes WHERE {condition} AND ({also}) ORDER BY {NEWEST} LIMIT ?"
        return [key for (key,) in self.db.execute(query, [*parameters, min(limit, 2**31)])]

    def count(self, where: Filter, also: str) -> int:
        condition, parameters = where.sql()
        return int(
            self.db.execute(f"SELECT count(*) FROM notes WHERE {condition} AND ({also})", parameters).fetchone()[0]
        )

    def by_key(self, keys: Iterable[int]) -> dict[int, Note]:
        query = f"SELECT key, {_COLUMNS} FROM notes WHERE key IN ({','.join(map(str, keys))})"
        return {row[0]: _note(row[1:]) for row in self.db.execute(query)}

    def successors(self, where: Filter) -> Callable[[str], str | None]:
        """A function from a note's id to the id of the note that supersedes it.

        File names are compared, since a note keeps its name when it is archived, shared or made private.
        """
        scope = Filter(where.projects, archived=True, hidden=where.hidden)
        newer: dict[str, list[Note]] = {}
        for note in self.select(scope, "supersedes != ''"):
            for old in note.supersedes:
                newer.setdefault(old.rpartition("/")[2].removesuffix(".md"), []).append(note)

        def successor(id: str) -> str | None:
            for note in newer.get(id.rpartition("/")[2], ()):
                # A repository's note can supersede only its neighbours.
                if note.id != id and (not note.kind.startswith("repo") or id.split("/")[:2] == note.id.split("/")[:2]):
                    return note.id
            return None

        return successor


def consult(store: Store, places: list[Place], cache: Path | None, work: Callable[[Catalog], T], patient: bool) -> T:
    """Run `work` on a current catalog: the cached one, else a rebuilt one, else one in memory."""
    scans = {place: place.scan() for place in places}

    def attempt(location: Path | str) -> T:
        with closing(Catalog(store, location)) as catalog:
            catalog.refresh(scans, patient)
            result = work(catalog)
            catalog.db.commit()
            for problem in catalog.problems()[:3]:
                store.remark(problem)
            return result

    if cache and places:
        with suppress(OSError, sqlite3.Error):
            store.keep_out_of_git(store.state)
            with files.locked(cache.with_suffix(".lock"), 1 if patient else 0.05) as held:
                for _ in range(2 if held else 0):
                    os.close(os.open(cache, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600))
                    try:
                        return attempt(cache)
                    except (sqlite3.Error, UnicodeDecodeError):  # Damaged, outdated or held by another program.
                        cache.unlink()
                        Path(f"{cache}-journal").unlink(missing_ok=True)
    return attempt(":memory:")
