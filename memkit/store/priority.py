"""How much each note matters now, and so how much of it a briefing shows. No file changes by this."""

import json
import time
import zlib
from bisect import bisect_right
from contextlib import suppress
from typing import NamedTuple

from memkit.store import files, sessions
from memkit.store.catalog import Catalog
from memkit.store.notes import Note
from memkit.store.root import Store
from memkit.store.view import View

PHASES = ["full"] * 3 + ["hint"] * 5 + ["line"] * 20  # by rank; all further notes are only counted
FRESH, FRESH_SECONDS = 3, 3 * 86400


class Standing(NamedTuple):
    priority: float
    phase: str


def mark(id: str) -> str:
    """Stands for a note in this machine's state. It survives moves, and gives nothing of the title away."""
    return f"{zlib.crc32(id.rpartition('/')[2].encode()):08x}"


def _uses(store: Store) -> dict[str, tuple[int, float]]:
    stored = files.read_state(store.state / "uses.json").items()
    return {key: (v[0], v[1]) for key, v in stored if type(v) is list and list(map(type, v)) == [int, float]}


def count_use(store: Store, notes: list[Note]) -> None:
    with suppress(OSError), files.locked(store.state / "uses.lock", 0.2):  # A read-only store can still be read.
        store.keep_out_of_git(store.state)
        uses = _uses(store)
        for note in notes:
            uses[mark(note.id)] = (uses.get(mark(note.id), (0, 0))[0] + 1, time.time())
        files.write(store.state / "uses.json", json.dumps(uses), durable=False)


def with_standing(note: Note, standing: Standing | None) -> Note:
    return note._replace(priority=round(standing.priority, 3), phase=standing.phase) if standing else note


def standings(view: View, catalog: Catalog, nearby: bool = False) -> dict[int, Standing]:
    """By catalog key, best first within each project. Global notes rank with the current project's."""
    here = {name.lower() for name in view.nearby.projects or ()}
    condition, values = (view.nearby if nearby else view.everything).sql()
    columns = "lower(project), key, id, kind, time, difficulty, coalesce(session, date)"
    condition += " AND kind IN ('written', 'captured', 'repo')"
    query = f"SELECT {columns} FROM notes WHERE {condition} ORDER BY time DESC, id DESC"
    groups: dict[str, list[tuple[int, str, str, float, float, str]]] = {}
    for row in catalog.db.execute(query, values):
        groups.setdefault("" if row[0] in here else row[0], []).append(row[1:])

    uses, starts, now, found = _uses(view.store), sessions.starts(view.store), time.time(), {}
    for project, rows in groups.items():
        # Sessions are known from the hooks and from the notes; notes that name none count one to a day.
        began = {session: when for _, _, kind, when, _, session in rows if kind != "repo"}
        began |= {s.session: s.time for s in starts if s.project.lower() in ({project} if project else here)}
        began.pop(view.session or "", None)
        times, scored = sorted(began.values()), []
        fresh = [row[0] for row in rows[:200] if row[2] == "written" and now - row[3] < FRESH_SECONDS][:FRESH]
        for key, id, _, when, difficulty, _ in rows:
            count, used = uses.get(mark(id), (0, 0)) if uses else (0, 0)
            since = len(times) - bisect_right(times, used if used > when else when)
            scored.append((0.4 * difficulty + 0.3 / (1 + since) + (0.03 * count if count < 10 else 0.3), key))
        # What was written down lately comes first, however hard and well used the older notes are.
        scored.sort(key=lambda entry: -entry[0] - (entry[1] in fresh))
        for rank, (priority, key) in enumerate(scored):
            found[key] = Standing(priority, PHASES[rank] if rank < len(PHASES) else "count")
    return found
