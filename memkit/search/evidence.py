"""Where a query's terms occur in one note, and what that says for the note."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice, pairwise

from memkit.search import hits, words
from memkit.search.query import Query, Term
from memkit.store.notes import Note
from memkit.text import markdown

Match = tuple[int, int, Term]

PASSAGE, NEAR, USUAL_NOTE = 320, 30, 3000  # characters
MOST_MATCHES = 100  # of one term in one note: more would cost time and change little


def weight(matches: Iterable[Match]) -> float:
    return sum(term.weight for term in dict.fromkeys(term for _, _, term in matches))


def densest(matches: list[Match], width: int) -> list[Match]:
    """The first run of matches within `width` characters whose different terms weigh most."""
    inside: dict[Term, int] = {}
    best, run, total, first = 0.0, slice(0), 0.0, 0
    for last, (start, _, term) in enumerate(matches):
        while start - matches[first][0] > width:
            gone = matches[first][2]
            first += 1
            inside[gone] -= 1
            total -= 0 if inside[gone] else gone.weight
        total += 0 if inside.get(term) else term.weight
        inside[term] = inside.get(term, 0) + 1
        if total > best + 1e-9:
            best, run = total, slice(first, last + 1)
    return matches[run]


def find(query: Query, text: str, folded: str) -> list[Match]:
    found = [
        (start, end, term)
        for term in query.terms
        if term.notes
        for start, end in set(islice(term.spans(text, folded, query.stems), MOST_MATCHES))
    ]
    return sorted(found, key=lambda match: match[:2])


class Evidence:
    """One note read against one query. Every measure is a sum of term weights, so they can be added."""

    def __init__(self, query: Query, note: Note, section: str | None = None) -> None:
        self.query, self.note, self.score = query, note, 0.0
        self.text = words.compose(hits.read(note.path, section))
        self.folded = words.fold(self.text)
        self.matches = find(query, self.text, self.folded)
        if not query.in_header:
            self.matches = self.matches[bisect_left(self.matches, (len(markdown.split_header(self.text)[0]),)) :]
        self.passage = densest(self.matches, PASSAGE)
        self.gist = 0  # where to quote from if no word matches
        self.title = "" if section else words.compose(note.title)
        self.in_title = find(query, self.title, words.fold(self.title))

    def frequency(self) -> float:
        """BM25, with k1 = 3 and b = 0.75."""
        counts: dict[Term, int] = {}
        for _, _, term in self.matches or self.in_title:
            counts[term] = counts.get(term, 0) + 1
        damping = 3 * (0.25 + 0.75 * len(self.text) / USUAL_NOTE)
        return sum(term.weight * count / (count + damping) for term, count in counts.items())

    def aboutness(self) -> float:
        """The terms in the title, worth more the more of the title they are."""
        if not self.in_title:
            return 0
        length = sum(word not in words.STOP for word in words.split(self.title.lower()))
        return weight(self.in_title) * min(1, len({term for _, _, term in self.in_title}) / max(1, length))

    def nearness(self) -> float:
        """Each pair of terms that stand close together."""
        pairs = {
            frozenset((one, other)): min(one.weight, other.weight)
            for (start, end, one), (following, _, other) in pairwise(self.matches)
            if end <= following < start + NEAR and one is not other
        }
        return sum(pairs.values())

    def exactness(self) -> float:
        """The terms that occur as typed, and not only in another form."""
        return weight(
            (start, end, term)
            for start, end, term in self.matches
            if end - start <= len(term.typed) and self.folded.startswith(term.typed, start)
        )

    def wording(self) -> float:
        """Each two words that follow each other as in the query, even if one of them is a stop word."""
        weights = {term.typed: term.weight for _, _, term in self.matches}
        return sum(
            (weights.get(one, 0) + weights.get(other, 0)) / 2
            for one, other in self.query.pairs
            if (one in weights or other in weights) and f"{one} {other}" in self.folded
        )

    def body(self) -> int:
        """Where the text starts, after frontmatter and title."""
        start = len(markdown.split_header(self.text)[0])
        line = hits.line_around(self.text, len(self.text) - len(self.text[start:].lstrip()))
        return line[1] if self.text.startswith("# ", line[0]) else start

    def hit(self, top_score: float = 0.0, width: int = hits.SNIPPET) -> hits.Hit:
        """Show the best match, in the body if that is nearly as good. A wide snippet or a heading takes more lines."""
        text, body = self.text, self.body()
        best = self.passage
        if best and best[0][0] < body:
            later = densest(self.matches[bisect_left(self.matches, (body,)) :], PASSAGE)
            best = later if weight(later) >= weight(best) * 0.6 else best
        lines: dict[hits.Span, list[Match]] = {}
        for match in best:
            lines.setdefault(hits.line_around(text, match[0]), []).append(match)
        if lines:
            line = max(lines, key=lambda line: weight(lines[line]))
            best = densest(lines[line], width * 3 // 4)
            focus = best[0][0], best[-1][1]
        else:
            prose = re.compile(r"(?m)^[^#\r\n]").search(text, max(body, self.gist))
            start = prose.start() if prose else 0
            line, focus = hits.line_around(text, start), (start, start)
        if (width > hits.SNIPPET or text.startswith("##", line[0])) and line[1] - line[0] < width:
            line = line[0], len(text.rstrip())
        shown = hits.excerpt(text, line, focus, [match[:2] for match in self.matches], width)
        score = round(math.exp(self.score - top_score), 4)  # 1.0 for the top note, and for any that was not ranked
        return hits.Hit(self.note, score, text.count("\n", 0, focus[0]) + 1, *shown)
