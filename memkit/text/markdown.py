"""Headings, sections and marked blocks. An edit leaves every other byte as it was."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.errors import BadInput

# What people call the usual sections.
SECTIONS = {
    "Context": "context|contexte|contexto|kontext|background|summary|overview|goal|goals|objective|목표|背景",
    "Decisions": "decisions|decision|key decisions|decisions made|decisiones|décisions|decisioni|решения|决定",
    "Resolved": "resolved|fixed|fixes|completed|work done|accomplished|accomplishments|challenges solutions",
    "Learned": "learned|learnt|learnings|key learnings|lessons|lessons learned|gotchas",
    "TODO": "todo|todos|to do|next|next steps|next step|next session|follow up|follow ups|open items"
    "|remaining work|próximo paso|próximos pasos|prochaines étapes|открытые todo|下一步",
}
_ALIASES = {alias: name.lower() for name, aliases in SECTIONS.items() for alias in aliases.split("|")}


class Section(NamedTuple):
    """A heading with all under it, subsections included, as line indexes."""

    title: str
    level: int
    start: int
    body: int
    end: int


def split_lines(text: str) -> list[str]:
    """Lines with their own endings. Unlike `splitlines`, form feeds and U+2028 do not end one."""
    return io.StringIO(text, newline="").readlines()


def newline(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def header_end(lines: list[str]) -> int:
    """The index of the first line after the frontmatter; 0 when there is none."""
    start = next((index for index, line in enumerate(lines) if line.strip("\ufeff \t\r\n")), 0)
    if not lines or lines[start].strip("\ufeff \t\r\n") != "---":
        return 0
    for end in range(start + 1, len(lines)):
        if lines[end].rstrip() in ("---", "..."):
            inner = lines[start + 1 : end]
            keyed = any(re.match(r"[\"']?[\w-]+[\"']? *:", line) for line in inner)
            return end + 1 if keyed or not inner else 0  # Otherwise it is prose between two rules.
    return 0


def prose(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines, without endings, that are not frontmatter, fenced code or comments."""
    closer = ""
    for index in range(header_end(lines), len(lines)):
        line = lines[index].rstrip("\r\n").lstrip("\ufeff")
        bare = line.strip()
        if closer:
            if closer in bare if closer == "-->" else bare.startswith(closer) and not bare.strip(closer):
                closer = ""
        elif bare.startswith("~~~") or (bare.startswith("```") and "`" not in bare.lstrip("`")):
            closer = bare[: len(bare) - len(bare.lstrip(bare[0]))]
        elif bare.startswith("<!--"):
            closer = "" if "-->" in bare else "-->"
        else:
            yield index, line


def headings(lines: list[str]) -> Iterator[tuple[str, int, int, int]]:
    """Each heading's title, level, first line and the line after it."""
    lone, last = "", -2  # A one-line paragraph, which an underline makes a heading.
    for index, line in prose(lines):
        bare = line.strip()
        level = len(bare) - len(bare.lstrip("#"))
        if 0 < level < 7 and not bare[level : level + 1].strip() and not line.startswith(("  ", "\t")):
            title, bare = bare[level:].strip(), ""
            yield (title.rstrip("#").rstrip() if title.rstrip("#").endswith(" ") else title, level, index, index + 1)
        elif lone and last == index - 1 and len(bare) > 2 and bare[0] in "=-" and not line.rstrip().strip(bare[0]):
            yield lone, 1 if bare[0] == "=" else 2, index - 1, index + 1
            bare = ""
        lone = bare if last != index - 1 and line[:1] not in " \t-*+>|" and not bare[:1].isdigit() else ""
        if bare:
            last = index


def sections(lines: list[str]) -> list[Section]:
    found: list[Section] = []
    next_at = [len(lines)] * 7  # For each level, where the next heading of that or a higher rank is.
    for title, level, start, body in reversed(list(headings(lines))):
        found.append(Section(title, level, start, body, next_at[level]))
        next_at[level:] = [start] * (7 - level)
    return found[::-1]


def words(title: str) -> str:
    """A heading without its case, emoji, numbering and punctuation."""
    return " ".join(re.findall(r"[^\W\d_]+", title.casefold()))


def literal(title: str) -> str:
    """A heading without its case, emoji and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", title.casefold())) or title


def canonical(title: str) -> str:
    """What a heading means: "🎯 Next Steps (later)" and "TODO" give the same answer."""
    return _ALIASES.get(words(re.split(r"[(:—]| - ", title, maxsplit=1)[0])) or literal(title)


def named(lines: list[str], name: str, *, sure: bool = False) -> list[Section]:
    """The sections of that name or, for a usual name, of that meaning. A document's title does not count.

    With `sure`, another name will do only if it is the one section that is plainly meant.
    """
    found = sections(lines)
    if [section.level for section in found].count(1) == 1 and found[0].level == 1:
        del found[0]
    wanted = literal(name)
    exact = [section for section in found if literal(section.title) == wanted]
    if exact or wanted not in _ALIASES:
        return exact
    alike = [section for section in found if canonical(section.title) == _ALIASES[wanted]]
    plain = len(alike) == 1 and literal(alike[0].title) in _ALIASES and _ALIASES[wanted] != "context"
    return alike if plain or not sure else []


def section_text(text: str, name: str) -> str:
    lines = split_lines(text)
    return "\n".join("".join(lines[s.body : s.end]).strip() for s in named(lines, name)).strip()


def body(text: str) -> str:
    """A note without its frontmatter and title."""
    lines = split_lines(text)
    start = header_end(lines)
    first = next(headings(lines), None)
    if first and first[1] == 1 and not "".join(lines[start : first[2]]).strip():
        start = first[3]
    return "".join(lines[start:]).strip()


def contained(text: str) -> str:
    """Text that cannot end its section early or swallow the next: headings and open fences are escaped."""
    if [title for title, *_ in headings(split_lines(f"x\n\n{text}\n\n# end\n"))] == ["end"]:
        return text
    return re.sub(r"(?m)^([ \t]*)(#|```|~~~|<!--|---|===)", r"\1\\\2", text)


def points(text: str, *, ticked: bool = False) -> list[str]:
    """The bullets and paragraphs of a section, one line each, without code and, unless asked, ticked boxes."""
    found: list[list[str]] = []
    last = -2
    for index, line in prose(["x\n", *split_lines(text)]):
        bullet = re.match(r"\s*(?:[-*+]|\d{1,9}[.)])\s+(?:\[ \] )?", line)
        if index and line.strip(" -*_=") and not line.startswith("#"):
            if bullet or index != last + 1:
                found.append([])
            found[-1].append(line[bullet.end() if bullet else 0 :].strip())
            last = index
    return [re.sub(r"^\[[xX]\] ", "", " ".join(p)) for p in found if ticked or p[0][:3].lower() != "[x]"]


def last_filled(lines: list[str], start: int, end: int) -> int:
    """`end`, moved back over blank lines, but not before `start`."""
    while end > start and not lines[end - 1].strip():
        end -= 1
    return end


def insert(lines: list[str], at: int, new: list[str]) -> None:
    """Put whole lines in, minding a file that ends with no line end."""
    if at and new and not lines[at - 1].endswith(("\n", "\r")):
        lines[at - 1] += newline("".join(lines))
    lines[at:at] = new


def edit_section(text: str, name: str, content: str, *, replace: bool) -> str:
    """Add to a section or replace its content. A missing section is made, in the usual order."""
    lines, end = split_lines(text), newline(text)
    new = split_lines((content.strip("\n") + "\n").replace("\n", end)) if content.strip() else []
    if found := named(lines, name, sure=replace):
        section = found[0]
        stop = last_filled(lines, section.body, section.end)
        if replace:
            for other in reversed([other for other in found if other.start >= section.end]):
                del lines[other.start : other.end]
            start = next((i for i in range(section.body, stop) if lines[i].strip()), stop)
            del lines[start:stop]
            insert(lines, start, new)
        else:
            own = next((s.start for s in sections(lines) if s.start > section.start), section.end)
            stop = last_filled(lines, section.body, own)
            gap = [end] if new and stop > section.body and not new[0].startswith("- ") else []
            insert(lines, stop, gap + new)
    elif new:
        order = list(SECTIONS)
        later = order[order.index(name) + 1 :] if name in order else []
        at = min((s.start for other in later for s in named(lines, other) if s.level < 3), default=len(lines))
        before = [end] if at and lines[at - 1].strip() else []
        insert(lines, at, [*before, f"## {name}{end}", *new, *([end] if at < len(lines) else [])])
    return "".join(lines)


def _block(text: str, name: str, where: object) -> tuple[int, int, int, int] | None:
    marks = list(re.finditer(rf"(?m)(?:^|(?<=\ufeff))<!-- memkit:{name}:(begin|end) -->", text))
    if not marks:
        return None
    if [mark[1] for mark in marks] != ["begin", "end"]:
        raise BadInput(f"{where} needs one memkit:{name}:begin line, then one :end line. Mend or remove them.")
    return *marks[0].span(), *marks[1].span()


def get_block(text: str, name: str, where: object) -> str:
    span = _block(text, name, where)
    return text[span[1] : span[2]].strip() if span else ""


def set_block(text: str, name: str, content: str, where: object) -> str:
    """Keep `content` between marker comments. No content removes the block, exactly undoing its addition."""
    end, span = newline(text), _block(text, name, where)
    content = re.sub(r"(?m)^<!-- memkit:", " <!-- memkit:", content.strip())
    block = f"<!-- memkit:{name}:begin -->\n{content}\n<!-- memkit:{name}:end -->".replace("\n", end)
    if span:
        before, after = text[: span[0]], text[span[3] :]
        if content:
            return before + block + after
        if not before:
            return after.lstrip("\r\n")
        own = "\r\n" if text[span[1]] == "\r" else "\n"
        return before.removesuffix(own).removesuffix(own) + after
    if not content or not text:
        return block + end if content else text
    final = next((ending for ending in ("\r\n", "\n") if text.endswith(ending)), "")
    return text.removesuffix(final) + end * 2 + block + final


def plain(text: str) -> str:
    """Text without the control characters that could steer a terminal."""
    return re.sub("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", text)


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width else line[: max(width - 1, 0)].rstrip() + "…"
