"""Reading a backlog as people really keep it."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from memkit.text import markdown

ACTIVE, OPEN, HOLD, DONE = "in progress", "open", "on hold", "done"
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
BULLET = r"(\ufeff?[ \t\xa0]*)([-*+]|\d{1,9}[.)])[ \t\xa0]+(?:\[([ \xa0xX~/>-]?)\](?:[ \t\xa0]+|$))?"
LINK = r" ?\[notes\]\(<?([^()<>]{1,400})>?\)"
STAMP = r" — (done \d{4}-\d\d-\d\d|on hold: [^\n]*)$"


class Item(NamedTuple):
    text: str
    status: str  # in progress, open, on hold or done
    project: str | None
    links: list[str]
    stamp: str  # "done 2026-02-17" or "on hold: the reason"
    shape: str  # bullet, child, row or heading
    under: str  # the status that its heading stands for
    start: int  # its lines: the first, the one after its own words, and the one after its children
    own: int
    end: int

    @property
    def notes(self) -> list[str]:
        """The ids of the notes that it links to."""
        from urllib.parse import unquote

        return [unquote(link).rpartition("memory/")[2].removesuffix(".md") for link in self.links]

    def describe(self) -> str:
        extras = [
            self.project and f"({self.project})",
            self.stamp and f"— {self.stamp}",
            *map("[{}]".format, self.notes),
        ]
        return " ".join(filter(None, (markdown.shorten(self.text, 300), *extras)))

    def as_dict(self) -> dict[str, Any]:
        fields = {"text": self.text, "status": self.status, "project": self.project, "notes": self.notes}
        return {**fields, "remark": self.stamp or None, "line": self.start + 1}


def meaning(title: str) -> str | None:
    """The status that a heading stands for. One more word may follow it, as in "Completed tasks"."""
    words = (
        markdown.words(re.split(r"[(:—/]| - ", title, maxsplit=1)[0]).removeprefix("recently ").removeprefix("recent ")
    )
    longer = _MEANINGS.get(words.rpartition(" ")[0])
    return _MEANINGS.get(words) or (longer if longer != "prose" else None)


def split_project(text: str, known: Collection[str]) -> tuple[str, str | None]:
    """An item's words, and the project in brackets after them. Other bracketed words are not projects."""
    if not text.endswith(")"):
        return text, None
    for name in ("global", *known):
        if text.endswith(ending := f" ({' '.join(name.split())})"):
            return text.removesuffix(ending), None if name == "global" else name
    words, _, name = text[:-1].rpartition(" (")
    remote = re.fullmatch(r"[a-z][a-z0-9_.-]{2,}(/[a-z0-9_-]{3,})+|~/\S+", name)
    common = re.match(
        r"(and|yes|on|read|input|client|light|dark|audio|visual|front|frontend|api|src|lib|docs|tests?|app|feat|feature|fix)/",
        name,
    )
    return (words, name) if words and remote and not common else (text, None)


def indent(line: str) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip(" \xa0\ufeff"))


def _bullets(
    lines: list[str], prose: dict[int, str], start: int, end: int
) -> Iterator[tuple[str, str | None, int, int, int]]:
    """Shape, box and line range of each bullet and table row in a stretch with no headings."""
    top_end = start
    for index in range(start, end):
        line = prose.get(index, "")
        if (match := re.match(BULLET, line)) and line[match.end() :].strip(" -*_" if match[3] is None else " "):
            own = stop = index + 1
            for below in range(index + 1, end):
                text = lines[below]
                wrapped = own == below and below in prose and not re.match(rf"{BULLET}|\s*([>|<]|---|$)", text)
                if wrapped or (text.strip() and indent(text) > indent(line) + 1):
                    own, stop = own + wrapped, below + 1
                elif text.strip():
                    break
            yield "child" if index < top_end else "bullet", match[3], index, own, stop
            top_end = max(top_end, stop)
        elif line.startswith("|") and prose.get(index - 1, "").startswith("|") and line.strip("|-: "):
            yield "row", None, index, index + 1, index + 1


def parse(lines: list[str], known: Collection[str]) -> list[Item]:
    """The items of a backlog. A tick outranks the heading. Where there are no boxes, plain bullets, table rows
    and headings with a description are items."""
    prose, sections = dict(markdown.prose(lines)), markdown.sections(lines)
    ends = [*(section.start for section in sections), len(lines)]
    stretches, parents = [], list[tuple[int, str | None]]()
    for section, end in zip([markdown.Section("", 0, 0, 0, 0), *sections], ends, strict=True):
        parents = [parent for parent in parents if parent[0] < section.level]
        parents.append((section.level, meaning(section.title)))
        under = next((status for _, status in reversed(parents) if status), None)
        stretches.append((section, end, under, list(_bullets(lines, prose, section.body, end))))
    boxed = any(box is not None for _, _, under, found in stretches if not under for _, box, *_ in found)

    items, parent = [], Item("", OPEN, None, [], "", "", OPEN, 0, 0, 0)
    for section, end, under, found in stretches:
        if any(box is not None for _, box, *_ in found):
            found = [entry for entry in found if entry[1] is not None or (under in HEADINGS and entry[0] == "bullet")]
        elif under == "prose" or (boxed and not under):
            continue
        else:
            first = next((prose[i] for i in range(section.body, end) if prose.get(i, "").strip()), "-")
            described = not re.match(rf"{BULLET}|[-_|>(]|\*[^*]", first) and not first.rstrip("* ").endswith(":")
            if (
                described
                and section.level > 1
                and section.body == section.start + 1
                and section.end == end
                and not meaning(section.title)
            ):
                found = [
                    ("heading", None, section.start, section.start + 1, markdown.last_filled(lines, section.body, end))
                ]
            found = [entry for entry in found if entry[0] != "child"]
        place = under if under in HEADINGS else OPEN
        for shape, box, start, own, stop in found:
            text = " ".join(" ".join(lines[start:own]).split())
            if shape == "row":
                text = " — ".join(filter(None, map(str.strip, text.split("|"))))
            else:
                text = section.title if shape == "heading" else re.sub(f"^{BULLET}", "", text)
            links = re.findall(LINK, text)
            text, stamp, *_ = *re.split(STAMP, re.sub(LINK, "", text)), ""
            dropped = box == "-" or (text.startswith("~~") and text.count("~~") == 2)
            within = shape == "child" and start < parent.end and parent.status == DONE
            status = (
                DONE
                if box in ("x", "X") or dropped or within
                else OPEN
                if place == DONE and box in (" ", "\xa0", "")
                else place
            )
            text, project = split_project(text, known)
            project = project or (parent.project if shape == "child" and start < parent.end else None)
            items.append(Item(text, status, project, links, stamp, shape, place, start, own, stop))
            parent = parent if shape == "child" else items[-1]
    return items
