"""Keeping the catalog in step with the files, which is done before every use."""

import os
import re
import sqlite3
import time
import zlib
from array import array
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from memkit.errors import BadInput, CacheCold
from memkit.store import files, notes
from memkit.store.catalog import SCHEMA, Catalog
from memkit.store.places import Place, Scan
from memkit.store.root import Store

T = TypeVar("T")

VERSION = 5  # Raise it with any change to what is cached, the search's tables included.
FEW = 200  # More changed files than this is a build, which an impatient caller does not wait for.
_COPY = r"\.sync-conflict-|conflicted copy|\(Case Conflict[ \d]*\)|_conflict-\d{8}-\d{6}\.|/~\$"

# A print stands for one version of one file. A place's prints are also packed together, to be compared at once.
_SCHEMA = f"""{SCHEMA}
CREATE TABLE places(place PRIMARY KEY, digest);
CREATE TABLE packed(place INTEGER PRIMARY KEY, prints);
CREATE TABLE files(print INTEGER PRIMARY KEY, key, problem);
CREATE INDEX problems ON files(problem) WHERE problem IS NOT NULL;
CREATE TABLE dropped(key INTEGER PRIMARY KEY);
"""


def _refresh(catalog: Catalog, scans: dict[Place, Scan], patient: bool) -> None:
    db = catalog.db
    db.execute("PRAGMA synchronous = OFF")
    # Dates are local, so the cache is good for one time zone.
    version = zlib.crc32(f"{VERSION} {time.tzname} {time.timezone}".encode()) >> 1
    if not (found := db.execute("PRAGMA user_version").fetchone()[0]):
        db.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {version}; COMMIT;")
    elif found != version:
        raise sqlite3.DatabaseError("the cache is of another version")
    known = {place: (number, digest) for number, place, digest in db.execute("SELECT rowid, * FROM places")}
    with db:
        for place, scan in scans.items():
            label, digest = ascii(tuple(map(str, place))), scan.digest()
            number, cached = known.pop(label, (None, None))
            if digest != cached:
                number = number or db.execute("INSERT INTO places VALUES (?, 0)", [label]).lastrowid or 0
                settled = _update(catalog, number, place, scan, patient)
                db.execute("UPDATE places SET digest = ? WHERE rowid = ?", (digest * settled, number))
        for number, _ in known.values():
            _drop(db, _packed(db, number))
            db.execute("DELETE FROM packed WHERE place = ?", [number])
            db.execute("DELETE FROM places WHERE rowid = ?", [number])
    catalog.problems = [row[0] for row in db.execute("SELECT problem FROM files WHERE problem IS NOT NULL ORDER BY 1")]


def _packed(db: sqlite3.Connection, number: int) -> set[int]:
    [packed] = db.execute("SELECT prints FROM packed WHERE place = ?", [number]).fetchone() or [b""]
    return set(array("q", packed))


def _drop(db: sqlite3.Connection, prints: set[int]) -> None:
    for gone in prints:
        for key in db.execute("DELETE FROM files WHERE print = ? RETURNING key", [gone]).fetchall():
            db.execute("INSERT INTO dropped SELECT key FROM notes WHERE key = ?", key)
            db.execute("DELETE FROM notes WHERE key = ?", key)


def _update(catalog: Catalog, number: int, place: Place, scan: Scan, patient: bool) -> bool:
    """Read what is new or changed. Returns whether every stamp can be trusted next time."""
    db, prints, settled = catalog.db, scan.prints(number), True
    before = _packed(db, number)
    new = [at for at, one in enumerate(prints) if one not in before]
    if len(new) > FEW and not patient:
        raise CacheCold("Many notes have changed.")
    before.difference_update(prints)
    _drop(db, before)
    for name, at in sorted((scan.names[at], at) for at in new):
        path, key, problems = place.folder / name, None, list[str]()
        try:
            if not files.settled(os.stat(path).st_ctime):
                prints[at], settled = ~prints[at], False  # No scan gives this, so the file is read again.
            if re.search(_COPY, f"/{name}"):
                raise BadInput(f"{path}, a sync or editor copy. Merge or delete it.")
            key = catalog.add(notes.read(place, name, problems.append))
            problems = [f"{path}: {problem}" for problem in problems]
        except UnicodeEncodeError:
            problems = [f"Skipped {ascii(str(path))}: its path is not UTF-8. Rename it."]
        except (BadInput, OSError) as error:
            problems = [f"Skipped: {error}"]
        db.execute("INSERT INTO files VALUES (?, ?, ?)", (prints[at], key, next(iter(problems), None)))
    db.execute("REPLACE INTO packed VALUES (?, ?)", (number, array("q", prints).tobytes()))
    return settled


def consult(store: Store, places: list[Place], cache: Path | None, work: Callable[[Catalog], T], patient: bool) -> T:
    """Run `work` on a current catalog: the cached one, else a rebuilt one, else one in memory."""
    scans = {place: place.scan() for place in places}

    def attempt(location: Path | str) -> T:
        with closing(sqlite3.connect(location, timeout=0.1)) as db:
            _refresh(catalog := Catalog(store, db), scans, patient)
            result = work(catalog)
            db.commit()
            for problem in catalog.problems[:3]:
                store.remark(problem)
            if catalog.problems[3:]:
                store.remark(f"`memkit doctor` lists {len(catalog.problems) - 3:,} more such files.")
            return result

    if cache and places:
        with suppress(OSError, sqlite3.Error):
            store.keep_out_of_git(store.state)
            with files.locked(cache.with_suffix(".lock"), 1 if patient else 0.05) as held:
                for _ in range(2 if held else 0):
                    os.close(files.open_private(cache))
                    try:
                        return attempt(cache)
                    except (sqlite3.Error, UnicodeDecodeError):  # Damaged, outdated or held by another program.
                        cache.unlink()
                        Path(f"{cache}-journal").unlink(missing_ok=True)
    return attempt(":memory:")
