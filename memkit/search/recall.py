"""Notes worth offering unasked. A wrong offer costs context and trust, so the usual answer is none."""

import re
from collections.abc import Set

from memkit.search import hits, index, ranking, words
from memkit.search.evidence import Evidence, weight
from memkit.search.hits import Hit
from memkit.search.query import Query
from memkit.store.catalog import Catalog
from memkit.store.filters import Filter

MOST, WIDTH = 3, 250

# The client sends these through the same hook as the user's words.
_NOT_TYPED = (
    "<task-notification",
    "<system-reminder",
    "<command-",
    "<local-command-",
    "<bash-",
    "[Request inter",
)

# Words that any failure may have. It takes another to tell one error from the next.
_STOCK = """assert assertion assertionerror bash code command denied directory err error errors exception exit
exited fail failed failing failure fatal file found line no non not npm out passed permission process returned sh
skipped status test tests timed timeout warning warnings zero zsh"""


def for_prompt(catalog: Catalog, prompt: str, *, where: Filter, skip: Set[str]) -> list[Hit]:
    """Up to three notes that the prompt clearly concerns."""
    if prompt[:200].lstrip().startswith(_NOT_TYPED):
        return []
    query = Query(prompt)
    query.phrases = []
    index.update(catalog, patient=False)
    index.weigh(catalog, query, repair=False)
    keys = index.candidates(catalog, query, where, frozenset(), ranking.POOL)
    ranked = list(ranking.rank(catalog, query, where, frozenset(), keys).values())
    clear = [found.hit(1.0, WIDTH) for found in ranked[:MOST] if weight(found.passage) > 10]
    return [hit for hit in hits.succession(catalog, where, clear) if hit.id not in skip]


def for_error(catalog: Catalog, command: str, error: str, *, where: Filter, skip: Set[str]) -> list[Hit]:
    """The note that records the same error as dealt with, if there is one."""
    from memkit.capture import shell

    action = shell.action(command)
    line = shell.error_line(error if len(error) < 8000 else f"{error[:4000]}\n{error[-4000:]}", failed=True)
    wanted = _signature(line)[:12]
    # A note often quotes a message without the label before it, such as "ValueError: ".
    message = _signature(line.partition(": ")[2])[:12]
    wanted = message if len(message) > 3 and _telling(message) else wanted
    if not action or len(wanted) < 2 or not _telling(wanted):
        return []
    query = Query(" ".join(f'"{word}"' for word in wanted))
    index.update(catalog, patient=False)
    index.weigh(catalog, query, repair=False)
    fixes = []
    for note in catalog.by_key(index.candidates(catalog, query, where, frozenset(), ranking.POOL)).values():
        found, still_open = Evidence(query, note), hits.read(note.path, "TODO")
        for start, end in dict.fromkeys(hits.line_around(found.text, match[0]) for match in found.matches):
            text = found.text[start:end]
            if f" {' '.join(wanted)} " in f" {' '.join(_signature(text[:4000]))} " and text not in still_open:
                found.passage = [match for match in found.matches if start <= match[0] < end]
                resolved = text in hits.read(note.path, "Resolved")
                fixes.append(((resolved, action in text, note.time, note.id), found.hit(1.0, WIDTH)))
    best = hits.succession(catalog, where, [hit for _, hit in sorted(fixes, key=lambda fix: fix[0])[::-1]])
    return [hit for hit in best[:1] if hit.id not in skip]


def _signature(line: str) -> list[str]:
    """The words of an error that stay the same next time: no paths, numbers or ids."""
    chunks = re.findall(r"[\w./\\~@-]+", words.fold(words.compose(line)))
    steady = (chunk for chunk in chunks if not re.search(r"[/\\]|\.[a-z]{1,4}$|[0-9a-f]{8}-", chunk))
    kept = words.split(" ".join(steady))
    # A few letters and then digits make an error code, such as TS2345.
    return [word for word in kept if re.fullmatch(r"\D+|(?:e|\D{0,3}[g-z]\D{0,3})\d{1,5}", word)]


def _telling(signature: list[str]) -> bool:
    return any(len(word) > 1 for word in set(signature) - words.STOP - set(_STOCK.split()))
