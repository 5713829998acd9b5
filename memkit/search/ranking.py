"""The default engine: the index proposes notes, and reading them decides their order."""

import math
from collections.abc import Iterable
from itertools import islice

from memkit.search import hits, index, words
from memkit.search.evidence import Evidence, find, weight
from memkit.search.hits import Results
from memkit.search.query import Query
from memkit.store.catalog import Catalog, among
from memkit.store.filters import Filter

POOL = 25  # notes read, unless more are asked for

# Beside BM25's 1. Fitted once to all the labelled sets together: see docs/search.md.
TITLE, NEARNESS, WORDING, EXACTNESS, BEST_PASSAGE, LENGTH, NEWEST = 0.6, 0.5, 0.3, 0.2, 0.15, 0.34, 0.04


def search(catalog: Catalog, text: str, where: Filter, limit: int, favour: frozenset[str]) -> Results:
    query = prepare(catalog, text)
    ranked = rank(catalog, query, where, favour, pool(catalog, query, where, favour, limit))
    return results(catalog, query, where, list(ranked.values()), limit)


def prepare(catalog: Catalog, text: str) -> Query:
    query = Query(text)
    index.update(catalog)
    index.weigh(catalog, query, repair=True)
    return query


def pool(catalog: Catalog, query: Query, where: Filter, favour: frozenset[str], limit: int) -> list[int]:
    size = max(POOL, limit)
    if not where.section:
        return index.candidates(catalog, query, where, favour, size)
    keys = index.candidates(catalog, query, where, favour, index.size(catalog) + 1)
    inside = (key for key in keys if _in_section(query, str(catalog.by_key([key])[key].path), where))
    return list(islice(inside, min(size, len(keys))))


def _in_section(query: Query, path: str, where: Filter) -> bool:
    text = words.compose(hits.read(path, where.section))
    folded = words.fold(text)
    quoted = all(any(phrase.spans(text, folded, query.stems)) for phrase in query.phrases)
    return quoted and bool(find(query, text, folded))


def rank(
    catalog: Catalog, query: Query, where: Filter, favour: frozenset[str], keys: Iterable[int]
) -> dict[int, Evidence]:
    """Read and score the notes with these keys. The answer is in order, best first."""
    read = {key: Evidence(query, note, where.section) for key, note in catalog.by_key(keys).items()}
    liking, values = index.preference(query, favour)
    liked = f"SELECT key, {liking} FROM notes WHERE {among(read)}"
    frequency = {key: found.frequency() for key, found in read.items()}
    unit = max(frequency.values(), default=0) or 1
    days = {day: place for place, day in enumerate(sorted({found.note.date for found in read.values()}))}
    for key, preference in catalog.db.execute(liked, values):
        found = read[key]
        said = (
            frequency[key]
            + TITLE * found.aboutness()
            + NEARNESS * found.nearness()
            + WORDING * found.wording()
            + EXACTNESS * found.exactness()
            + BEST_PASSAGE * weight(found.passage)
        )
        recency = NEWEST * days[found.note.date] / len(days)
        found.score = said / unit + preference + recency - LENGTH * math.log(len(found.text) + 300)
    return dict(sorted(read.items(), key=lambda item: (-item[1].score, item[1].note.path)))


def results(catalog: Catalog, query: Query, where: Filter, ranked: list[Evidence], limit: int) -> Results:
    """Hits for the first `limit` notes, and for any later note that may supersede one of them."""
    shown = [found for place, found in enumerate(ranked) if place < limit or found.note.supersedes]
    others = index.outside(catalog, query, where)
    elsewhere = sum(not where.section or _in_section(query, path, where) for path in others)
    return Results((found.hit(ranked[0].score) for found in shown), elsewhere)
