"""Reading a backlog as people really keep it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from memkit.errors import BadInput
from memkit.text import display, edits, fold, markdown

MAX_LINES = 100_000
STATUSES = ACTIVE, OPEN, HOLD, DONE = "in progress", "open", "on hold", "done"
HEADINGS = {ACTIVE: "In Progress", HOLD: "On Hold", DONE: "Done (recent)"}
_NAMES = {
    OPEN: "not done|not yet done|not started|not completed|to be done|definition of done",
    DONE: "done|complete|completed|finished|closed|shipped|accomplished|resolved|concluído|feito|hecho|terminé"
    "|erledigt|готово|выполнено|完成|已完成",
    HOLD: "on hold|hold|blocked|paused|waiting|deferred|parked|icebox|someday|en pause|отложено",
    ACTIVE: "in progress|doing|wip|now|active|current|ongoing|en cours|em andamento|en progreso|в работе|进行中",
    "prose": "note|notes|legend|navigation|навигация|contents|table of contents|reference|references|links|about"
    "|definitions|tag definitions",
}
_MEANINGS = {name: meaning for meaning, names in _NAMES.items() for name in names.split("|")}
# Before a slash, these begin a pair of words or a path rather than a repository's name.
_NO_OWNERS = """and yes on read input client light dark audio visual front frontend api src lib docs test tests app
feat feature fix"""
BULLET = r"(\ufeff?[ \t\xa0]*)([-*+]|\d{1,9}[.)])(?:[ \t\xa0]+|(?=\[[ xX]\] ))"
BULLET += r"(?:\[( ?[xX✓✔] ?|[ \xa0~/>-]?)\](?:[ \t\xa0]+|$))?"
LINK = r" ?\[notes\]\(<?([^()<>]{1,400})>?\)"
STAMP = r"\s—\s(done\s\d{4}-\d\d-\d\d|on\shold:\s[^\n]*)$"


class Item(NamedTuple):
    text: str
    status: str  # in progress, open, on hold or done
    project: str | None
    links: list[str]
    stamp: str  # "done 2026-02-17" or "on hold: the reason"
    shape: str  # bullet, child, row or heading
    heading: str
    under: str  # the status that its heading stands for
    start: int  # its lines: the first, the one after its own words, and the one after its children
    own: int
    end: int

    @property
    def notes(self) -> list[str]:
        """The ids of the notes that it links to."""
        from urllib.parse import unquote

        paths = (unquote(link).rpartition("memory/")[2] for link in self.links)
        return [path.removeprefix("../../").removesuffix(".md") for path in paths]  # ../../ leaves a private store.

    def describe(self) -> str:
        extras = self.project and f"({self.project})", self.stamp and f"— {self.stamp}", *map("[{}]".format, self.notes)
        return " ".join(filter(None, (display.shorten(self.text, 300), *extras)))

    def as_dict(self) -> dict[str, Any]:
        fields = {"text": self.text, "status": self.status, "project": self.project, "notes": self.notes}
        return {**fields, "remark": self.stamp or None, "line": self.start + 1}


def meaning(title: str) -> str | None:
    """The status that a heading stands for. One more word may follow it, as in "Completed tasks"."""
    words = markdown.words(re.split(r"[(:—/]| - ", title, maxsplit=1)[0])
    words = words.removeprefix("recently ").removeprefix("recent ")
    longer = _MEANINGS.get(words.rpartition(" ")[0])
    return _MEANINGS.get(words) or (longer if longer != "prose" else None)


def is_ticked(box: str | None) -> bool:
    return (box or "").strip() in ("x", "X", "✓", "✔", "-")


def spellings(projects: Iterable[str]) -> dict[str, str | None]:
    """From the way that each project is marked in an item to its name."""
    return {fold(" ".join(name.split())): name for name in sorted(projects)} | {"global": None}


def split_project(text: str, known: Mapping[str, str | None]) -> tuple[str, str | None]:
    """An item's words, and the project in brackets after them. Other bracketed words are not projects."""
    if " (" not in text:
        return text, None
    for opening in reversed(list(re.finditer(r" \(", text))[-5:]) if text.endswith(")") else ():
        if (name := fold(text[opening.end() : -1])) in known:
            return text[: opening.start()], known[name]
    words, _, name = text.rpartition(" (")
    remote = re.fullmatch(r"([a-z][a-z0-9_.-]{2,}(/[a-z0-9_-]{3,})+|~/\S+)\)", name)
    if words and remote and name.partition("/")[0] not in _NO_OWNERS.split():
        return words, remote[1]
    # People type a full stop, a link or their own form of a stamp after the mark.
    marks = map(fold, re.findall(r" \(([^()]{1,200})\)(?=\.?$| \[[^]]{0,99}\]\(| [-–—]+ (?i:done|on hold))", text))
    return text, next(filter(None, map(known.get, marks)), None)


def _indent(line: str) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip(" \xa0\ufeff"))


class _Mark(NamedTuple):
    """What may be an item."""

    shape: str
    box: str | None  # what stands between its brackets
    start: int
    own: int
    end: int


def _bullets(lines: list[str], prose: dict[int, str], start: int, end: int) -> Iterator[_Mark]:
    """The bullets and table rows in a stretch with no headings."""
    top_end, indents = start, {index: _indent(lines[index]) for index in range(start, end) if lines[index].strip()}
    for index in range(start, end):
        line = prose.get(index, "")
        if (match := re.match(BULLET, line)) and line[match.end() :].strip(" -*_" if match[3] is None else " "):
            own = stop = index + 1
            for below in range(index + 1, end):
                wrapped = own == below and below in prose and not re.match(rf"{BULLET}|\s*([>|<]|---|$)", lines[below])
                if wrapped or indents.get(below, 0) > indents[index] + 1:
                    own, stop = own + wrapped, below + 1
                elif below in indents:
                    break
            yield _Mark("child" if index < top_end else "bullet", match[3], index, own, stop)
            top_end = max(top_end, stop)
        elif line.startswith("|") and prose.get(index - 1, "").startswith("|") and line.strip("|-: "):
            yield _Mark("row", None, index, index + 1, index + 1)


def _is_item(section: markdown.Section, prose: dict[int, str]) -> bool:
    """Whether a heading stands for one piece of work, which the text under it describes."""
    first = next((prose[i] for i in range(section.body, section.own) if prose.get(i, "").strip()), "-")
    described = not re.match(rf"{BULLET}|[-_|>(]|\*[^*]", first) and not first.rstrip("* ").endswith(":")
    plain = section.level > 1 and section.body == section.start + 1 and section.end == section.own
    return described and plain and not meaning(section.title)


def _marks(lines: list[str]) -> Iterator[tuple[_Mark, markdown.Section, str]]:
    """Each item's mark, its heading, and the status that this stands for.

    Where there are no boxes, plain bullets, table rows and headings with a description are items.
    """
    prose, sections = dict(markdown.prose(lines)), markdown.sections(lines)
    first = sections[0].start if sections else len(lines)
    stretches, parents = [], list[tuple[int, str | None]]()
    for section in [markdown.Section("", level=0, start=0, body=0, own=first, end=first), *sections]:
        parents = [parent for parent in parents if parent[0] < section.level]
        parents.append((section.level, meaning(section.title)))
        under = next((status for _, status in reversed(parents) if status), None)
        stretches.append((section, under, list(_bullets(lines, prose, section.body, section.own))))
    boxed = any(mark.box is not None for _, under, marks in stretches if not under for mark in marks)
    for section, under, marks in stretches:
        if any(mark.box is not None for mark in marks):
            marks = [mark for mark in marks if mark.box is not None or (under in HEADINGS and mark.shape == "bullet")]
        elif under == "prose" or (boxed and not under):
            continue
        elif _is_item(section, prose):
            end = edits.last_filled(lines, section.body, section.end)
            marks = [_Mark("heading", None, section.start, section.body, end)]
        else:
            marks = [mark for mark in marks if mark.shape != "child"]
        yield from ((mark, section, under if under in HEADINGS else OPEN) for mark in marks)


def parse(lines: list[str], projects: Iterable[str]) -> list[Item]:
    """The items of a backlog. A tick outranks the heading."""
    if len(lines) > MAX_LINES:
        raise BadInput(f"BACKLOG.md has over {MAX_LINES:,} lines. Move the old ones to a note under memory/archive/.")
    items, top, known = [], None, spellings(projects)
    for (shape, box, start, own, end), section, under in _marks(lines):
        text = " ".join(" ".join(lines[start:own]).split())
        if shape == "row":
            text = " — ".join(filter(None, map(str.strip, text.split("|"))))
        else:
            text = section.title if shape == "heading" else re.sub(f"^{BULLET}", "", text)
        links = re.findall(LINK, text)
        text, stamp, *_ = *re.split(STAMP, re.sub(LINK, "", text)), ""
        parent: Item | None = top if top and shape == "child" and start < top.end else None
        struck = text.startswith("~~") and text.count("~~") == 2
        if is_ticked(box) or struck or (parent and parent.status == DONE):
            status = DONE
        else:
            status = OPEN if under == DONE and box in (" ", "\xa0", "") else under
        text, project = split_project(text, known)
        project = project or (parent.project if parent else None)
        items.append(Item(text, status, project, links, stamp, shape, section.title, under, start, own, end))
        top = top if shape == "child" else items[-1]
    return items
