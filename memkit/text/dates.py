"""Dates as people write them, in the user's own time zone."""

import datetime as dt
import re

from memkit.errors import BadInput

_NAMES = "january february march april may june july august september october november december"
MONTHS, DAYS = _NAMES.split(), {"day": 1, "week": 7, "month": 30, "year": 365}
_SHORT = [name[:3] for name in MONTHS]
_YEAR, _MONTH = r"(?P<y>(?:19|20)\d\d)", rf"(?<![a-z])(?P<m>{'|'.join(_SHORT)})[a-z]{{0,6}}\.?"
_SPELLINGS = (
    rf"(?<!\d){_YEAR}[-/._年](?P<m>\d\d?)[-/._月](?P<d>\d\d?)(?!\d)",
    rf"(?<![\da-z]){_YEAR}(?P<m>[01]\d)(?P<d>[0-3]\d)(?![\da-su-z])",
    rf"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[ -](?:of )?{_MONTH},?[ -]{_YEAR}",
    rf"{_MONTH}[ -](?P<d>\d\d?)(?:st|nd|rd|th)?,?[ -]{_YEAR}",
    rf"(?<![\d.])(?P<d>\d\d?)(?P<mark>[-/.])(?P<m>\d\d?)(?P=mark){_YEAR}",
)


def moment(text: str) -> dt.datetime | None:
    """An ISO timestamp as local time."""
    try:
        return dt.datetime.fromisoformat(text).astimezone() if ":" in text else None
    except (ValueError, OverflowError, OSError):
        return None


def stamp(seconds: float) -> str:
    return dt.datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def find(text: str) -> dt.date | None:
    """The first date in a text. One that reads both ways, such as 01/02/2026, is an error."""
    if exact := moment(text):
        return exact.date()
    for spelling in _SPELLINGS:
        if match := re.search(spelling, text[:500].lower()):
            day, month = int(match["d"]), int(match["m"]) if match["m"].isdigit() else _SHORT.index(match["m"]) + 1
            if mark := match.groupdict().get("mark"):
                if month > 12:
                    day, month = month, day
                elif mark != "." and day != month and day <= 12:
                    raise BadInput(f"The date {match[0]} could be day or month first. Write it as YYYY-MM-DD.")
            try:
                return dt.date(int(match["y"]), month, day)
            except ValueError:
                continue
    return None


def span(year: str | int, month: str | int | None = None, day: str | None = None) -> tuple[dt.date, dt.date]:
    """The first and last day of a year, a month or a day."""
    first = dt.date(int(year), int(month or 1), int(day or 1))
    return first, first if day else (first + dt.timedelta(31 if month else 366)).replace(day=1) - dt.timedelta(1)


def parse(value: dt.date | str, *, last: bool = False) -> dt.date:
    """A date given as an argument. A month or year stands for its first day, or with `last` its last."""
    if isinstance(value, dt.date):
        return value.date() if isinstance(value, dt.datetime) else value
    text = {"today": "0d", "yesterday": "1d"}.get(value.strip().lower(), value.strip().lower())
    if ago := re.fullmatch(r"(\d{1,3}) ?(d|w|m|y)(?:ays?|eeks?|onths?|ears?)?(?: ago)?", text):
        return dt.date.today() - dt.timedelta(int(ago[1]) * next(DAYS[unit] for unit in DAYS if unit[0] == ago[2]))
    if part := re.fullmatch(r"((?:19|20)\d\d)(?:-(0?[1-9]|1[0-2]))?", text):
        return span(*part.groups())[last]
    if found := find(value.strip()):
        return found
    raise BadInput(f"{value[:60]!r} is not a date. Try 2026-02-17, 2026-02, yesterday or 7d.")
