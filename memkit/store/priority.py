"""How much each note matters now, and so how much of it a briefing shows. No file changes by this."""

import time
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, repeat
from typing import NamedTuple

from memkit.store import files, sessions
from memkit.store.catalog import OWN_OR_SHARED, Catalog, among
from memkit.store.filters import Filter
from memkit.store.notes import Note
from memkit.store.root import Store
from memkit.store.view import View

PHASES = ["full"] * 3 + ["hint"] * 5 + ["line"] * 20  # by rank; all further notes are only counted
CONTENDERS, KEPT_USES = 200, 5000
FRESH, FRESH_SECONDS = 3, 3 * 86400


class Standing(NamedTuple):
    priority: float
    phase: str


def _uses(store: Store) -> dict[str, tuple[int, float]]:
    stored = files.read_state(store.state / "uses.json").items()
    return {key: (v[0], v[1]) for key, v in stored if type(v) is list and list(map(type, v)) == [int, float]}


def count_use(store: Store, notes: list[Note]) -> None:
    with suppress(OSError), files.locked(store.state / "uses.lock", 0.2):  # A read-only store can still be read.
        store.keep_out_of_git(store.state)
        uses = dict(sorted(_uses(store).items(), key=lambda entry: entry[1][1])[-KEPT_USES:])
        for note in notes:
            uses[note.mark] = (uses.get(note.mark, (0, 0))[0] + 1, time.time())
        files.write_state(store.state / "uses.json", uses)


def standings(view: View, catalog: Catalog, where: Filter, wanted: Iterable[int] | None) -> dict[int, Standing]:
    """By catalog key, best first, for the notes of one project. With `wanted`, only those and the contenders."""
    condition, values = where.sql()
    source = f"FROM notes WHERE {condition} AND {OWN_OR_SHARED}"
    uses, now = _uses(view.store), time.time()

    # Sessions are known from the hooks and from the notes; notes that name none count one to a day.
    latest = f"SELECT sitting, time {source} AND kind != 'repo' ORDER BY time DESC LIMIT {sessions.KEPT_STARTS}"
    began = dict(catalog.db.execute(f"SELECT sitting, max(time) FROM ({latest}) GROUP BY 1", values))
    began |= {start.session: start.time for start in sessions.starts(view.store) if where.admits(start.project)}
    began.pop(view.session, None)
    times = sorted(began.values())

    if wanted is not None:  # Only a note that is new, hard or used can rank high.
        source = f"""FROM notes WHERE key IN (
            SELECT * FROM (SELECT key {source} ORDER BY time DESC, id DESC LIMIT {CONTENDERS})
            UNION SELECT * FROM (SELECT key {source} ORDER BY difficulty DESC, time DESC, id DESC LIMIT {CONTENDERS})
            UNION SELECT key {source} AND ({among(wanted)} OR mark IN ({"?," * len(uses)} ''))
        )"""
        values = [*values * 3, *uses]
    query = f"SELECT key, mark, kind, time, difficulty {source} ORDER BY time DESC, id DESC"
    scored, fresh = [], 0
    for key, name, kind, when, difficulty in catalog.db.execute(query, values):
        count, used = uses.get(name, (0, 0))
        since = len(times) - bisect_right(times, max(used, when))
        priority = 0.4 * difficulty + 0.3 / (1 + since) + 0.3 * min(count / 10, 1)
        # What was written down lately comes first, however hard and well used the older notes are.
        first = fresh < FRESH and kind == "written" and abs(now - when) < FRESH_SECONDS
        fresh += first
        scored.append((-priority - first, priority, key))
    scored.sort(key=lambda entry: entry[0])
    phases = chain(PHASES, repeat("count"))
    return {key: Standing(priority, phase) for (_, priority, key), phase in zip(scored, phases, strict=False)}


def across_projects(view: View, catalog: Catalog, wanted: list[int] | None = None) -> dict[int, Standing]:
    """Each note's standing in its own project. Global notes rank with the current project's."""
    rows = catalog.rows("DISTINCT project", Filter(archived=True), "1" if wanted is None else among(wanted))
    names = [name for (name,) in rows]
    nearby = view.nearby
    groups = {nearby if nearby.admits(name) else nearby._replace(projects=frozenset({name})) for name in names}
    return {key: found for where in groups for key, found in standings(view, catalog, where, wanted).items()}
