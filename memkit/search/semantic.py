"""The semantic engine: the default engine's score, plus how close a note comes in meaning."""

import heapq
import math
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice

from memkit.search import hits, index, ranking, vectors, words
from memkit.search.evidence import Evidence
from memkit.search.hits import Results
from memkit.search.model import Model, Vectors, unit
from memkit.search.query import Query
from memkit.store.catalog import Catalog
from memkit.store.filters import Filter
from memkit.store.notes import Note
from memkit.store.root import Store

ALLOWANCE = 60  # passages that a search will stop to embed
BY_MEANING, RESCORED = 10, 8  # notes
RELATED = 0.25  # the least cosine for a note that is found by meaning alone
NEAREST_PASSAGE, WHOLE_NOTE, TOKENS = 3.3, 2.3, 3.5  # weights of cosines, beside the default engine's score

Closeness = tuple[float, float, int]  # the weighted sum, the nearest passage's cosine, and its number


def embed_all(store: Store, notes: Sequence[Note], progress: Callable[[str], None]) -> None:
    """Embed whatever is not yet embedded. This can take minutes, so it runs outside the catalog's lock."""
    with closing(vectors.Cache(store, Model(store), math.inf)) as cache:
        for done, note in enumerate(notes, 1):
            cache.of(words.compose(hits.read(note.path)))
            if done % 50 == 0 or done == len(notes):
                progress(f"Embedded {done:,} of {len(notes):,} notes")


def search(catalog: Catalog, text: str, where: Filter, limit: int, favour: frozenset[str]) -> Results:
    model = Model(catalog.store)
    query = ranking.prepare(catalog, text)
    keys = ranking.pool(catalog, query, where, favour, limit)
    # To the model, one string of random letters is much like another.
    if not keys and all(len(model.pieces(term.typed)) > 1 for term in query.terms):
        return ranking.results(catalog, query, where, [], limit)
    _catch_up(catalog, model, where)
    asked = model.tokens(query.text)
    close = _closeness(catalog, query, where, unit(asked.mean(axis=0)))
    usual = [close[key][0] for key in keys if key in close] or [0]
    if not where.section:  # Vectors stand for whole notes.
        related = (key for key in close if close[key][1] >= RELATED)
        keys += heapq.nlargest(max(BY_MEANING, limit), related, key=close.__getitem__)

    read = ranking.rank(catalog, query, where, favour, keys)
    for key, found in read.items():
        found.score += close[key][0] if key in close else sum(usual) / len(usual)
        if key in close and not where.section:
            found.gist = next(islice(vectors.passages(found.text), close[key][2], None), (0, 0))[0]
    order = sorted(read, key=lambda key: -read[key].score)
    gains = {key: _token_match(model, asked, read[key]) for key in order[:RESCORED]}
    for key, gain in gains.items():
        read[key].score += TOKENS * (gain - min(gains.values()))
    return ranking.results(catalog, query, where, sorted(read.values(), key=lambda found: -found.score), limit)


def _catch_up(catalog: Catalog, model: Model, where: Filter) -> None:
    """Put the vectors of each note in one row of the catalog, from which a search reads them quickly."""
    condition, values = where.sql()
    catalog.db.execute("DELETE FROM embedded WHERE model != ?", [model.identity])
    lacking = f"SELECT key, path FROM notes WHERE {condition} AND key NOT IN (SELECT key FROM embedded)"
    left = 0
    with closing(vectors.Cache(catalog.store, model, ALLOWANCE)) as cache:
        for key, path in catalog.db.execute(f"{lacking} ORDER BY time DESC, path", values).fetchall():
            found = cache.of(words.compose(hits.read(path)))
            if found is None:
                left += 1
            else:
                catalog.db.execute("INSERT INTO embedded VALUES (?, ?, ?)", (key, model.identity, found))
    if left:
        catalog.store.remark(f"Notes searched by their words only: {left:,}. `memkit model download` embeds them.")


def _closeness(catalog: Catalog, query: Query, where: Filter, meaning: Vectors) -> dict[int, Closeness]:
    import numpy as np  # Not at the top: the model's module first says what to do if it is missing.

    condition, values = index.admitted(query, where)
    close = {}
    rows = f"SELECT key, vectors FROM embedded JOIN notes USING (key) WHERE {condition} AND length(vectors)"
    for key, packed in catalog.db.execute(rows, values):
        matrix = np.frombuffer(packed, np.int8).reshape(-1, len(meaning)).astype(np.float32)
        cosines, whole = matrix @ meaning, matrix.sum(axis=0)
        nearest = int(cosines.argmax())
        best, overall = (float(cosines[nearest]) / vectors.SCALE, float(whole @ meaning / (whole @ whole) ** 0.5))
        close[key] = NEAREST_PASSAGE * best + WHOLE_NOTE * overall, best, nearest
    return close


def _token_match(model: Model, asked: Vectors, found: Evidence) -> float:
    """How well the query's tokens find counterparts in the note's best passages, by meaning and by words."""
    middle = (found.passage[0][0] + found.passage[-1][0]) // 2 if found.passage else -1
    chosen = [(s, e) for s, e in vectors.passages(found.text) if s == found.gist or s <= middle < e]
    best = [(unit(asked[1:-1]) @ unit(model.tokens(found.text[s:e])).T).max(axis=1) for s, e in chosen]
    return float(sum(map(max, zip(*best, strict=True))) / max(1, len(asked) - 2))
