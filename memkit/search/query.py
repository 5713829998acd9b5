"""Typed text, read as terms, quoted phrases and a period. Any text is a valid query."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import pairwise

from memkit.search import dates, words
from memkit.text import encodable

LONGEST = 1000  # characters; of a longer text, the start and the end say what is wanted
MOST_TERMS = 48
_DOINGS = {"work", "worked", "working", "happen", "happened", "change", "changed", "done", "notes", "sessions"}


class Term:
    """One thing to look for, in any of its forms. A form is a word, or words that follow each other."""

    def __init__(self, typed: str, forms: list[str]) -> None:
        self.typed = typed
        self.forms = forms
        self.prefix = False
        self.notes = 0  # how many notes have it
        self.weight = 0.0

    def expression(self) -> str:
        """The term in FTS5's syntax. Forms hold only letters, digits and spaces, so quoting is enough."""
        return " OR ".join(f'"{form}"' + "*" * self.prefix for form in self.forms)

    def spans(self, text: str, folded: str, stems: words.Stems) -> Iterator[tuple[int, int]]:
        """Where the term occurs. Looking for each form's root is far quicker than splitting the text."""
        for form in self.forms:
            first, *rest = form.split()
            root = first if rest else stems.root(form)
            end = 0
            while (start := folded.find(root, end)) >= 0:
                end = start + len(root)
                if not words.is_edge(text, start):
                    continue
                if rest:
                    pattern = r"[\W_]{0,3}".join([first, *rest]) + r"(?!\d)" * form[-1].isdigit()
                    if match := re.compile(pattern).match(folded, start):
                        yield match.span()
                    continue
                while end < start + 60 and not words.is_edge(text, end):
                    end += 1
                found = folded[start:end]
                if found == form or self.prefix or stems[found] == stems[form]:
                    yield start, end
                elif text[end : end + 1].isupper() and folded.startswith(form, start):  # GitHub, as github
                    yield start, start + len(form)


class Query:
    """A query taken apart."""

    def __init__(self, text: str) -> None:
        self.text = text = " ".join(words.compose(clip(text)).split())
        self.stems = words.Stems()
        folded = words.fold(text)
        self.period = dates.period(folded, date.today())
        self.only_period, self.in_header = False, True
        if self.period:
            start = folded.index(self.period.words)
            rest = f"{text[:start]} {text[start + len(self.period.words) :]}"
            self.only_period = (words.STOP | _DOINGS).issuperset(words.split(words.fold(rest)))
            text = self.period.words if self.only_period else rest
        cut = re.split('["“]([^"“”]*)["”]', folded) if '"' in text or "“" in text else [folded]
        quoted = (words.split(words.indexable(part)) for part in cut[1::2])
        self.phrases = [Term(" ".join(phrase), [" ".join(phrase)]) for phrase in quoted if phrase]
        self.only_phrases = not words.split(" ".join(cut[::2]))
        self.pairs = list(dict.fromkeys(pairwise(words.split(words.fold(text)))))
        terms: dict[str, Term] = {}
        found = list(_terms(text))
        self.stems.of_all({word for term in found for form in term.forms for word in form.split()})
        for term in found:
            terms.setdefault(" ".join(self.stems[word] for word in term.forms[0].split()), term)
        telling = [term for term in terms.values() if term.typed not in words.STOP]
        self.terms = (telling or list(terms.values()))[:MOST_TERMS]


def clip(text: str) -> str:
    """The part of a text that is read, with whatever SQLite or a program's arguments cannot hold removed."""
    if len(text) > LONGEST:
        text = f"{text[: LONGEST // 2]}\n{text[-LONGEST // 2 :]}"
    return encodable(text).replace("\0", " ")


def _terms(text: str) -> Iterator[Term]:
    """Each word, and each identifier, path or version both whole and in parts."""
    for chunk in text.split():
        whole = words.split(chunk)
        pieces = [words.fold(part) for word in whole for part in words.parts(word)]
        if len(pieces) > 1 and chunk.isascii() and "'" not in chunk:
            yield Term(words.fold(chunk).strip('"`()[].,:;?!'), [" ".join(pieces), "".join(pieces)])
        for word in pieces + [words.fold(word) for word in whole if len(whole) > 1]:
            typed = next((word + mark for mark in ("++", "#") if word + mark in chunk.lower()), word)
            yield Term(typed, words.IRREGULAR.get(word, [word]))
