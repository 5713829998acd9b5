"""The full-text index: an FTS5 table beside the catalog, which proposes the notes worth reading."""

import math
import os
import sqlite3
from collections.abc import Iterator
from itertools import accumulate

from memkit.errors import CacheCold
from memkit.search import hits, words
from memkit.search.query import Query, Term
from memkit.store.cache import FEW
from memkit.store.catalog import Catalog
from memkit.store.filters import Filter

QUICK_BYTES = 1_000_000  # indexed in a twentieth of a second
MOST_REPAIRS = 3

# What is added to a note's score, in which the best BM25 counts 1.
IN_PERIOD, IN_PROJECT, NOT_CAPTURED = 1.8, 0.15, 0.08

# The index `brief` has what a search asks about thousands of notes, in a fraction of the pages.
_SCHEMA = f"""
CREATE VIRTUAL TABLE text USING fts5(head, body, tokenize='{words.TOKENIZER}');
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(text, row);
CREATE INDEX brief ON notes(key, archived, project, kind, date, id);
CREATE TABLE embedded(key INTEGER PRIMARY KEY, model, vectors);
INSERT INTO text(text, rank) VALUES ('hashsize', 8000000);
"""
_HAVING = "(SELECT rowid FROM text WHERE text MATCH ?)"


def update(catalog: Catalog, *, patient: bool = True) -> None:
    """Index the notes that are new, which are those whose keys are higher than any indexed."""
    db = catalog.db
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'text'").fetchone():
        db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
    [last] = db.execute("SELECT rowid FROM text ORDER BY rowid DESC LIMIT 1").fetchone() or [0]
    pending = "SELECT key, path, title || tags FROM notes WHERE key > ? ORDER BY key LIMIT ?"
    dropped = db.execute("SELECT key FROM dropped").fetchall()
    if not patient:
        paths = [path for _, path, _ in db.execute(pending, (last, FEW + 1)) if os.path.exists(path)]
        if max(len(paths), len(dropped)) > FEW or sum(map(os.path.getsize, paths)) > QUICK_BYTES:
            raise CacheCold("The search index has yet to be built.")
    with db:
        for key in dropped:
            db.execute("DELETE FROM text WHERE rowid = ?", key)
            db.execute("DELETE FROM embedded WHERE key = ?", key)
            db.execute("DELETE FROM dropped WHERE key = ?", key)
        for key, path, head in db.execute(pending, (last, -1)):
            name = os.path.basename(path).rpartition(".")[0].lstrip("0123456789-")
            columns = (words.indexable(words.compose(text)) for text in (f"{head} {name}", hits.read(path)))
            db.execute("INSERT INTO text(rowid, head, body) VALUES (?, ?, ?)", (key, *columns))


def size(catalog: Catalog) -> int:
    return int(catalog.db.execute("SELECT count(*) FROM notes").fetchone()[0])


def weigh(catalog: Catalog, query: Query, *, repair: bool) -> None:
    """Give each term its weight. With `repair`, an unknown word is taken for a prefix, else for a typo."""
    total, repairs = size(catalog), MOST_REPAIRS * repair
    # Among other words, a quoted phrase that no note has is only words.
    query.phrases = [phrase for phrase in query.phrases if query.only_phrases or _count(catalog.db, phrase)]
    for term in query.terms:
        term.notes = _count(catalog.db, term)
        if not term.notes and repairs and term.typed.isalnum() and len(term.typed) > 2:
            repairs -= 1
            _repair(catalog.db, query, term)
        # The power keeps one rare word from outweighing several ordinary ones.
        term.weight = math.log(1 + (total - term.notes + 0.5) / (term.notes + 0.5)) ** 0.8
        if term.typed in words.EVERYDAY:  # In a handful of notes, "use" is as rare as "webhook".
            term.weight *= (total + 2) / (total + 10)


def _count(db: sqlite3.Connection, term: Term) -> int:
    return int(db.execute("SELECT count(*) FROM text WHERE text MATCH ?", [term.expression()]).fetchone()[0])


def _repair(db: sqlite3.Connection, query: Query, term: Term) -> None:
    term.prefix = True
    term.notes = _count(db, term)
    if term.notes or not (4 < len(term.typed) < 20 and term.typed.isalpha()):
        return
    slips = query.stems.of_all(sorted(words.slips(term.typed), key=lambda word: (-len(word), word)))
    spellings = {stem: word for word, stem in slips.items()}
    known = f"SELECT term FROM vocabulary WHERE term IN ({','.join('?' * len(spellings))}) ORDER BY doc DESC, 1"
    if found := db.execute(known, list(spellings)).fetchone():
        term.prefix, term.forms = False, [spellings[found[0]]]
        term.notes = _count(db, term)


def preference(query: Query, favour: frozenset[str]) -> tuple[str, list[str]]:
    """An SQL expression for what speaks for a note apart from its words, and its parameters."""
    period = query.period.sql() if query.period else "0"
    project = f"notes.project IN ({','.join('?' * len(favour))})"
    written = "notes.kind != 'captured'"
    return f"{IN_PERIOD} * {period} + {IN_PROJECT} * ({project}) + {NOT_CAPTURED} * ({written})", [*favour]


def admitted(query: Query, where: Filter) -> tuple[str, list[str]]:
    """The filter as SQL, with the quoted phrases."""
    condition, values = where.sql()
    for phrase in query.phrases:
        condition += f" AND +notes.key IN {_HAVING}"
        values.append(phrase.expression())
    return condition, values


def _matching(catalog: Catalog, query: Query, where: Filter, everything: bool) -> tuple[str, list[str]]:
    """The FROM and WHERE of a search.

    BM25 takes its time for each row, so in a large store only notes with one of the rarer terms get a score.
    """
    terms = sorted((term for term in query.terms if term.notes), key=lambda term: term.notes)
    budget = max(1000, size(catalog) // 4)
    rarer = max(1, sum(total <= budget for total in accumulate(term.notes for term in terms)))
    tests, values = "text MATCH ?", [" OR ".join(term.expression() for term in terms) or '""']
    if rarer < len(terms) and not everything:
        tests += f" AND +text.rowid IN {_HAVING}"
        values.append(" OR ".join(term.expression() for term in terms[:rarer]))
    condition, parameters = admitted(query, where)
    return (
        f"FROM text CROSS JOIN notes INDEXED BY brief ON key = text.rowid WHERE {tests} AND {condition}",
        values + parameters,
    )


def candidates(catalog: Catalog, query: Query, where: Filter, favour: frozenset[str], most: int) -> list[int]:
    """The keys of the `most` likeliest notes, best first."""
    liking, liked = preference(query, favour)
    order = f"ORDER BY bm25(text, 2, 1) * (1 + {liking}), date DESC, id LIMIT {min(most, 2**31)}"
    for everything in (False, True):  # A filter can leave too few of the notes with the rarer terms.
        source, values = _matching(catalog, query, where, everything)
        keys = [key for (key,) in catalog.db.execute(f"SELECT key {source} {order}", values + liked)]
        if len(keys) == most:
            break
    if query.period and query.only_period:
        condition, values = admitted(query, where)
        dated = f"SELECT key FROM notes WHERE {condition} AND {query.period.sql()} = 1 ORDER BY date DESC, path"
        keys = [*dict.fromkeys([key for (key,) in catalog.db.execute(dated, values)] + keys)][:most]
    return keys


def outside(catalog: Catalog, query: Query, where: Filter) -> Iterator[str]:
    """The paths of the matching notes that only their project keeps out."""
    if where.projects is not None:
        others = where._replace(projects=None, hidden=where.hidden | where.projects)
        source, values = _matching(catalog, query, others, everything=False)
        yield from (path for (path,) in catalog.db.execute(f"SELECT path {source}", values))
