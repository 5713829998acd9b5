"""Notes worth offering unasked. A wrong offer costs context and trust, so the usual answer is none."""

import math
import re
from collections.abc import Iterator, Set

from memkit.search import hits, index, ranking, words
from memkit.search.evidence import Evidence
from memkit.search.hits import Hit
from memkit.search.query import Query, Term
from memkit.store.catalog import Catalog
from memkit.store.filters import Filter
from memkit.store.notes import Note

POOL, MOST, WIDTH = 10, 3, 250

# A note is offered when its BM25 reaches LEAST and a SHARE of the prompt's weight, which counts only up to
# LONG_PROMPT, and when its score is CLOSE to the best note's.
LEAST, SHARE, LONG_PROMPT, CLOSE = 0.35, 0.2, 8, 0.4
# Two or three words in common with some note are often chance, unless they are rare and repeated there.
IN_COMMON, BEYOND_DOUBT = 4, 0.9

# The client sends these through the same hook as the user's words.
_NOT_TYPED = ("<task-notification", "<system-reminder", "<command-", "<local-command-", "<bash-", "[Request inter")

# Words that any failure may have. It takes another to tell one error from the next.
_STOCK = """assert assertion assertionerror bash code command denied directory err error errors exception exit
exited fail failed failing failure fatal file found line no non not npm out passed permission process returned sh
skipped status test tests timed timeout warning warnings zero zsh"""


def for_prompt(catalog: Catalog, prompt: str, *, where: Filter, skip: Set[str]) -> list[Hit]:
    """Up to three notes that the prompt clearly concerns."""
    if prompt[:200].lstrip().startswith(_NOT_TYPED):
        return []
    query = Query(prompt)
    query.phrases, query.only_period = [], False  # In a prompt, quotes demand nothing.
    query.in_header = False  # Every note of a project has its name and branch there.
    everyday = set(query.stems.of_all(words.EVERYDAY).values())
    telling = {
        term
        for term in query.terms
        if len(term.typed) > 1
        and not term.typed.isdigit()
        and term.typed not in words.STOP
        and query.stems[term.forms[0].replace(" ", "")] not in everyday
    }
    if not telling:
        return []
    keys = _likely(catalog, query, where, skip)
    ranked = list(ranking.rank(catalog, query, where, frozenset(), keys).values())

    # Weights on one scale for a store of any size: about 1 for a word that only one note has.
    size = index.size(catalog)
    for term in query.terms:
        rarity = min(1, math.log((size + 50) / (term.notes + 0.5), (size + 50) / 1.5))
        term.weight = rarity * (1 - term.notes / (size + 5)) * (1 if term in telling else 0.25)
    enough = max(LEAST, SHARE * min(sum(term.weight for term in query.terms), LONG_PROMPT))
    looks_back = re.search("did we|last time|remember(?! to)", query.text.lower())
    clear = [
        found.hit(ranked[0].score, WIDTH)
        for found in ranked[:MOST]
        if found.frequency() > enough
        and found.score > ranked[0].score - CLOSE
        and (looks_back or found.frequency() > BEYOND_DOUBT or _in_common(found, telling) >= IN_COMMON)
    ]
    return hits.succession(catalog, where, clear)


def _in_common(found: Evidence, telling: set[Term]) -> float:
    """The number of terms matched. An everyday one counts half, and another twice if it is in the title."""
    in_text, in_title = ({term for _, _, term in part} for part in (found.matches, found.in_title))
    return len(in_text & telling) + len(in_title & telling) + len(in_text - telling) / 2


def for_error(catalog: Catalog, command: str, error: str, *, where: Filter, skip: Set[str]) -> list[Hit]:
    """The note that records the same error as dealt with, if there is one."""
    from memkit.text import shell

    if not (action := shell.action(command)):
        return []
    error = error if len(error) < 8000 else f"{error[:4000]}\n{error[-4000:]}"
    lines = [shell.error_line(error, failed=True)]
    if error.count("\n") < 5:  # In a short message, the cause often comes before the last word on it.
        lines += [line for line in error.split("\n") if {*_signature(line[:200])} & {*_STOCK.split()}]
    wanted = list(dict.fromkeys(tail for line in lines for tail in _tails(line)))
    found = (_quoting(catalog, tail, action, where, skip) for tail in wanted[:6])
    return next(filter(None, found), [])


def _tails(line: str) -> Iterator[tuple[str, ...]]:
    """The line, and what is left without each label, such as "psql: ". Notes often leave those out."""
    parts = line.split(": ")
    for at, part in enumerate(parts[:5]):
        tail = _signature(": ".join(parts[at:]))[:12]
        if len(tail) > 1 + bool(at) and _telling(tail):
            yield tuple(tail)
        if not all(map(str.isalpha, _signature(part))):  # An error code is no mere label.
            return


def _quoting(catalog: Catalog, wanted: tuple[str, ...], action: str, where: Filter, skip: Set[str]) -> list[Hit]:
    query = Query(" ".join(f'"{word}"' for word in wanted))
    fixes = []
    for note in _likely(catalog, query, where, skip).values():
        found, still_open = Evidence(query, note), hits.read(note.path, "TODO")
        for start, end in dict.fromkeys(hits.line_around(found.text, match[0]) for match in found.matches):
            text = found.text[start:end]
            if f" {' '.join(wanted)} " in f" {' '.join(_signature(text[:4000]))} " and text not in still_open:
                found.passage = [match for match in found.matches if start <= match[0] < end]
                resolved = text in hits.read(note.path, "Resolved")
                fixes.append(((resolved, action in text, note.time, note.id), found.hit(width=WIDTH)))
    fixes.sort(key=lambda fix: fix[0], reverse=True)
    return hits.succession(catalog, where, [hit for _, hit in fixes])[:1]


def _likely(catalog: Catalog, query: Query, where: Filter, skip: Set[str]) -> dict[int, Note]:
    index.update(catalog, patient=False)
    index.weigh(catalog, query, repair=False)
    notes = catalog.by_key(index.candidates(catalog, query, where, frozenset(), POOL))
    return {key: note for key, note in notes.items() if note.id not in skip}


def _signature(line: str) -> list[str]:
    """The words of an error that stay the same next time: no paths, numbers or ids."""
    chunks = re.findall(r"[\w./\\~@-]+", words.fold(words.compose(line)))
    steady = (chunk for chunk in chunks if not re.search(r"[/\\]|\.[a-z]{1,4}$|[0-9a-f]{8}-", chunk))
    kept = words.split(" ".join(steady))
    # A few letters and then digits make an error code, such as TS2345.
    return [word for word in kept if re.fullmatch(r"\D+|(?:e|\D{0,3}[g-z]\D{0,3})\d{1,5}", word)]


def _telling(signature: list[str]) -> bool:
    return any(len(word) > 1 for word in set(signature) - words.STOP - set(_STOCK.split()))
