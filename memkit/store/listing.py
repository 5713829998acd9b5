"""Notes in order: of time, or of how much they matter."""

from memkit.store import priority
from memkit.store.catalog import NEWEST, NO_BANK, Catalog
from memkit.store.filters import Filter
from memkit.store.notes import Note
from memkit.store.view import View


def recent(view: View, catalog: Catalog, where: Filter, limit: int, by_priority: bool, pinned: bool) -> list[Note]:
    then = f"ORDER BY {NEWEST} LIMIT {-1 if by_priority else min(limit, 2**31)}"
    keys = [key for (key,) in catalog.rows("key", where, NO_BANK + " AND pinned" * pinned, then=then)]
    standings = priority.across_projects(view, catalog, None if by_priority else keys)
    if by_priority:
        keys = sorted(keys, key=lambda key: -standings.get(key, (0.0,))[0])[:limit]
    notes = catalog.by_key(keys)
    for key in notes.keys() & standings.keys():
        notes[key] = notes[key]._replace(priority=round(standings[key].priority, 3), phase=standings[key].phase)
    return [notes[key] for key in keys]


def neighbours(view: View, catalog: Catalog, id: str, around: int) -> tuple[list[Note], Note, list[Note]]:
    """The notes of the same project just before one, that note, and those just after it."""
    note = view.find_in(catalog, id)
    project = view.owner_of(note.project)
    where = view.everything._replace(projects=project.names if project else frozenset({""}))
    side, place = NO_BANK + " AND (date, time, id) {} (?, ?, ?)", (str(note.date), note.time, note.id)
    before = catalog.select(where, side.format("<"), *place, limit=around)
    return before[::-1], note, catalog.select(where, side.format(">"), *place, limit=around, order="date, time, id")
