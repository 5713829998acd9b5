"""Merging the two files that every machine writes to: the backlog item by item, the ledger as a union."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from memkit.store import items
from memkit.store.ledger import Entry
from memkit.store.sheet import reworded
from memkit.text import markdown


class Part(NamedTuple):
    """A heading, an item's own lines, or any other line."""

    parent: Hashable  # the key of the heading or item that it is under; None for a heading
    lines: list[str]
    item: items.Item | None = None

    @property
    def state(self) -> object:
        return self.parent, self.item and (self.item.status, self.item.stamp)


def ended(text: str) -> str:
    """A backlog as it is compared and sent: with no BOM, and with a line end after its last line."""
    text = text.removeprefix("\ufeff")
    return text if text[-1:] in "\r\n" else text + markdown.newline(text)


def _parts(text: str) -> dict[Hashable, Part]:
    """A backlog's parts in order, each under a key that survives ticking, moving and linking."""
    lines = markdown.split_lines(text)
    sections = {section.start: section for section in markdown.sections(lines)}
    found = {item.start: item for item in items.parse(lines, ()) if item.shape != "heading"}
    # Twins are numbered from the end, where the older one lies when a finished item is added again.
    left = Counter((item.text, item.project) for item in found.values() if item.shape != "child")
    heading: Hashable = "what comes before the first heading"
    parts, seen = {heading: Part(None, [])}, Counter[Hashable]()
    key, owner, index, owned = heading, heading, 0, 0
    while index < len(lines):
        item, parent = found.get(index), owner if index < owned else heading
        end = item.own if item else sections[index].body if index in sections else index + 1
        if index in sections:
            above = (s.title for s in sections.values() if s.level > 1 and s.start < index < s.end)
            seen[name := (*above, sections[index].title)] += 1
            key = heading = (name, seen[name])
            parent = None
        elif item and item.shape != "child":
            left[item.text, item.project] -= 1
            key = owner = (item.text, item.project, left[item.text, item.project])
            owned = item.end
        else:
            seen[words := (parent, item.text if item else lines[index].rstrip())] += 1
            key = (words, seen[words])
        parts[key], index = Part(parent, lines[index:end], item), end
    return parts


def _choose(base: Part | None, ours: Part | None, theirs: Part | None, remark: Callable[[str], None]) -> Part | None:
    """The version to keep. A change outranks a removal, and a tick any other change."""
    was, here, there = (part and part[:2] for part in (base, ours, theirs))
    if was in (here, there) or here == there or not ours or not theirs:
        return theirs if here == was else ours if there == was else theirs or ours
    if not ours.item or not theirs.item:
        return theirs
    changed = [part for part in (ours, theirs) if not base or part.state != base.state]
    best = max(changed or [ours], key=lambda part: bool(part.item and part.item.status == items.DONE))
    item, other = (ours.item, theirs.item) if best is ours else (theirs.item, ours.item)
    if len(changed) == 2 and (item.status, item.stamp) != (other.status, other.stamp):
        kept, lost = (one.stamp or one.status for one in (item, other))
        remark(f"{item.text!r} was changed on two machines: kept {kept!r} over {lost!r}.")
    for link in other.links:
        if link not in item.links:
            best = best._replace(lines=reworded(best.lines, item, add=f" [notes]({link})"))
    return best


def _children(parts: dict[Hashable, Part]) -> dict[Hashable, list[Hashable]]:
    below = defaultdict(list)
    for key, part in parts.items():
        below[part.parent].append(key)
    return below


def _weave(base: list[Hashable], ours: list[Hashable], theirs: list[Hashable]) -> list[Hashable]:
    """Both sides' keys: in their order unless we changed it, and the rest each after its neighbour."""
    common = set(base) & set(ours)
    reordered = [key for key in base if key in common] != [key for key in ours if key in common]
    first, second = (ours, theirs) if reordered else (theirs, ours)
    places, last = {key: (place, 0) for place, key in enumerate(first)}, (-1, 0)
    for key in second:
        last = places.setdefault(key, (last[0], last[1] + 1))
    return sorted(places, key=places.__getitem__)


def merge_backlog(base: str, ours: str, theirs: str, remark: Callable[[str], None]) -> str:
    """Both sides' changes to `base`. Each text has been `ended`."""
    was, here, there = sides = [_parts(text) for text in (base, ours, theirs)]
    chosen = {key: _choose(was.get(key), here.get(key), there.get(key), remark) for key in here | there}
    orders = [_children(side) for side in sides]

    def under(parent: Hashable) -> str:
        pieces = []
        for key in _weave(*(order[parent] for order in orders)):
            part = chosen[key] or here.get(key) or there[key]
            if part.parent == parent:
                rest = under(key)
                if chosen[key] or rest.strip():  # What one side removed stays if the other put something under it.
                    pieces += [*part.lines, rest]
        return "".join(pieces)

    return under(None)


def merge_ledger(ours: list[Entry], theirs: list[Entry]) -> list[Entry]:
    """One entry for each project and folder. What is new goes last, since the last name is the current one."""
    merged: dict[tuple[str, str], Entry] = {}
    for entry in theirs + ours:
        old = merged.setdefault(key := (entry.name, entry.folder), entry)
        if not set(entry.was) <= set(old.was) or entry.commit > old.commit:
            del merged[key]
            merged[key] = Entry(*key, max(old.commit, entry.commit), sorted({*old.was, *entry.was}), entry.host)
    return list(merged.values())
