"""The time that a query speaks of: "in March", "on 3 May 2026", "last week"."""

import re
from datetime import date, timedelta

from memkit.text.dates import DAYS, MONTHS, span

_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_ANY_YEAR = 4  # a leap year that no note has
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"


class Period:
    """A span of days, and the words of the query that named it."""

    def __init__(self, first: date, last: date, words: str) -> None:
        self.first, self.last, self.words = first, last, words

    def sql(self) -> str:
        """1 for a note inside the span and 0.5 for the week after it, as things get written up late."""
        late = self.last + timedelta(7)
        skip = 0
        if self.first.year == _ANY_YEAR:
            skip, late = len("YYYY-"), min(late, date(_ANY_YEAR, 12, 31))
        first, last, end = (day.isoformat()[skip:] for day in (self.first, self.last, late))
        day = f"substr(notes.date, {skip + 1}, {10 - skip})"
        return f"(({day} BETWEEN '{first}' AND '{last}') + ({day} BETWEEN '{first}' AND '{end}')) / 2.0"


def period(text: str, today: date) -> Period | None:
    """The first period named in a lower-case text. Cheap tests come first, since patterns compile slowly."""
    words = set(re.findall(r"[^\W_]+", text))
    try:
        return _calendar(text, words) or _relative(text, words, today)
    except (ValueError, OverflowError):  # 31 February is only words
        return None


def _calendar(text: str, words: set[str]) -> Period | None:
    for number, name in enumerate(MONTHS, 1):
        pattern = rf"\b(in |during )?(?:{_DAY} (?:of )?)?{name}\b(?: {_DAY})?(?:,? (\d{{4}})\b)?"
        match = re.search(pattern, text) if name in words else None
        if match and (name != "may" or any(match.groups())):
            return Period(*span(match[4] or _ANY_YEAR, number, match[2] or match[3]), match[0])
    if any(len(word) == 4 and word.startswith("20") for word in words):
        if match := re.search(r"(?<![\w-])(20\d\d)-(\d\d)(?:-(\d\d))?(?![\w-])", text):
            return Period(*span(*match.groups()), match[0])
        if match := re.search(r"\b(?:in|during) (20\d\d)\b", text):
            return Period(*span(match[1]), match[0])
    return None


def _start(unit: str, day: date) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return date(day.year, day.month if unit == "month" else 1, 1)


def _relative(text: str, words: set[str], today: date) -> Period | None:
    for word, back in (("yesterday", 1), ("today", 0)):
        if word in words:
            return Period(today - timedelta(back), today - timedelta(back), word)
    for unit in sorted(words & {"week", "month", "year"}):
        start = _start(unit, today)
        if f"this {unit}" in text:
            return Period(start, today, f"this {unit}")
        if f"last {unit}" in text:
            return Period(_start(unit, start - timedelta(1)), start - timedelta(1), f"last {unit}")
    pattern = rf"\b(\d{{1,3}}|{'|'.join(_COUNTS)}) ({'|'.join(DAYS)})s? ago\b"
    if "ago" in words and (match := re.search(pattern, text)):
        days = DAYS[match[2]]
        middle = today - timedelta(days * (_COUNTS.get(match[1]) or int(match[1])))
        return Period(middle - timedelta(days // 2), middle + timedelta(days // 2), match[0])
    return None
