"""What a search returns, and the piece of a note that it shows."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from memkit.errors import BadInput
from memkit.store import files
from memkit.store.catalog import Catalog
from memkit.store.filters import Filter
from memkit.store.notes import Note
from memkit.text import display, markdown

Span = tuple[int, int]
SNIPPET = 120


class Hit:
    """A note that matched. `score` is relative to the best hit's 1.0; `matches` are spans of `snippet`."""

    def __init__(self, note: Note, score: float, line: int, snippet: str, matches: list[Span]) -> None:
        self.note, self.score, self.line, self.snippet, self.matches = note, score, line, snippet, matches
        self.id, self.path, self.title = note.id, note.path, note.title
        self.date, self.project, self.tags = note.date, note.project, note.tags
        self.superseded_by: str | None = None

    def __repr__(self) -> str:
        return f"<Hit {self.id}:{self.line} {self.score} {self.snippet!r}>"


class Results(list[Hit]):
    """Hits, best first. `elsewhere` counts the matching notes that only their project kept out."""

    def __init__(self, hits: Iterable[Hit] = (), elsewhere: int = 0) -> None:
        super().__init__(hits)
        self.elsewhere = elsewhere


def read(path: Path | str, section: str | None = None) -> str:
    """A note's text. Lines outside `section` are left blank, so that line numbers hold."""
    try:
        text = files.read_text(path)
    except (OSError, BadInput):  # Changed since the catalog saw it; the next command will know.
        return ""
    if not section:
        return text
    lines = markdown.split_lines(text)
    inside = {number for part in markdown.named(lines, section) for number in range(part.body, part.end)}
    return "".join(line if number in inside else "\n" for number, line in enumerate(lines))


def line_around(text: str, at: int) -> Span:
    end = text.find("\n", at)
    return text.rfind("\n", 0, at) + 1, len(text) if end < 0 else end


def excerpt(text: str, within: Span, focus: Span, marks: Sequence[Span], width: int) -> tuple[str, list[Span]]:
    """About `width` characters of `within`, centred on `focus`, as one line; and where `marks` are in it."""
    start = max(within[0], min(focus[0], (sum(focus) - width) // 2, within[1] - width))
    end = min(within[1], start + width)
    if start > within[0]:  # Cut between words, where there is a gap nearby.
        start = text.find(" ", start, min(start + 15, focus[0])) + 1 or start
    if end < within[1]:
        end = max(text.rfind(" ", max(end - 15, focus[1]), end), 0) or end
    snippet, matches, done = "…" * (start > within[0]), [], start
    for first, last in sorted(marks, key=lambda mark: (mark[0], -mark[1])):
        if done <= first < end:
            snippet = (snippet + _tidy(text[done:first])).lstrip()
            done = min(last, end)
            match = _tidy(text[first:done])
            matches.append((len(snippet), len(snippet) + len(match)))
            snippet += match
    return (snippet + _tidy(text[done:end]).rstrip()).lstrip() + "…" * (end < within[1]), matches


def _tidy(text: str) -> str:
    return re.sub(r"\s+", " ", text if text.isprintable() else display.plain(text))


def succession(catalog: Catalog, where: Filter, hits: Sequence[Hit]) -> list[Hit]:
    """Label each superseded note, and lift its successor to just above it."""
    successor = catalog.successors(where)
    for hit in hits:
        hit.superseded_by = successor(hit.id)
    waiting = list(hits)
    ordered: list[Hit] = []
    while waiting:
        chain = [waiting.pop(0)]
        while chain[-1].superseded_by and (newer := [h for h in waiting if h.id == chain[-1].superseded_by]):
            waiting.remove(newer[0])
            newer[0].score = chain[0].score
            chain.append(newer[0])
        ordered += reversed(chain)
    return ordered
