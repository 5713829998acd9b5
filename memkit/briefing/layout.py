"""Fitting the parts of a briefing into its budget."""

from collections.abc import Sequence
from typing import NamedTuple

from memkit.wording import quoted, size


class Entry(NamedTuple):
    forms: Sequence[str]  # the fullest first
    foreign: bool = False  # from a repository, which someone else may have written


class Part(NamedTuple):
    title: str
    share: int
    entries: list[Entry]
    total: int = 0  # with those that are only counted
    rest: str = ""  # the command that shows them

    def more(self, count: int) -> str:
        return f"({count} more: {self.rest})\n"


def _fit(part: Part, room: int, foreign_room: int) -> tuple[str, int]:
    """The part in at most `room`, and how much is left for text from a repository."""
    heading = f"\n## {part.title}\n"
    room -= size(heading) + (size(part.more(part.total)) if part.total else 0)
    lines: list[str] = []
    for index, (forms, foreign) in enumerate(part.entries):
        # A full note may not push out the one-line forms of those just after it.
        spare = room - sum(size(entry.forms[-1]) + 1 for entry in part.entries[index + 1 : index + 7])
        for form in map(quoted, forms):
            cost = size(form) + 1
            if cost <= (room if form == quoted(forms[-1]) else spare) and (not foreign or cost <= foreign_room):
                lines.append(form + "\n")
                room, foreign_room = room - cost, foreign_room - cost * foreign
                break
    if part.total > len(lines) and room >= 0:
        lines.append(part.more(part.total - len(lines)))
    return (heading + "".join(lines) if lines else ""), foreign_room


def _rooms(parts: list[Part], budget: int) -> list[int]:
    """Each part's share of the budget, where what one does not need goes to the others."""
    needs = {part.title: size(_fit(part, budget, budget // 4)[0]) + size(part.rest) + 20 for part in parts}
    rooms, shares = {}, sum(part.share for part in parts)
    for part in sorted(parts, key=lambda part: needs[part.title] / part.share):
        rooms[part.title] = min(needs[part.title], budget * part.share // shares)
        budget, shares = budget - rooms[part.title], shares - part.share
    return [rooms[part.title] for part in parts]


def arrange(parts: list[Part], budget: int, frame: int) -> str:
    """The parts in what the `frame` leaves of the budget. A repository's text gets a quarter at most."""
    text, spare, foreign_room = "", 0, budget // 4
    for part, room in zip(parts, _rooms(parts, budget - frame), strict=True):
        fitted, foreign_room = _fit(part, room + spare, foreign_room)
        text, spare = text + fitted, room + spare - size(fitted)
    return text
