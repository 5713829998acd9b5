"""Reading Markdown: its frontmatter, headings, sections and points."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.text import fold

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
    own: int  # where its own text ends, and any subsections begin
    end: int

    def text(self, lines: list[str]) -> str:
        return "".join(lines[self.body : self.end])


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
            keyed = any(re.match(r" {0,4}[\"']?[\w-]+[\"']? *:", line) for line in inner)
            return end + 1 if keyed or not inner else 0  # Otherwise it is prose between two rules.
    return 0


def split_header(text: str) -> tuple[str, str]:
    """The frontmatter with its rules, and the rest."""
    lines = split_lines(text) if text.lstrip("\ufeff \t\r\n").startswith("---") else []
    header = "".join(lines[: header_end(lines)])
    return header, text[len(header) :]


def prose(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines, without endings, that are not frontmatter, fenced code or comments."""
    closer = ""
    for index in range(header_end(lines), len(lines)):
        line = lines[index].rstrip("\r\n").lstrip("\ufeff")
        bare = line.strip()
        if closer:
            closes = closer in bare if closer == "-->" else bare.startswith(closer) and not bare.strip(closer)
            closer = "" if closes else closer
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
            yield title.rstrip("#").rstrip() if title.rstrip("#").endswith(" ") else title, level, index, index + 1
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
        found.append(Section(title, level, start, body, next_at[-1], next_at[level]))
        next_at[level:] = [start] * (7 - level)
    return found[::-1]


def words(title: str) -> str:
    """A heading without its case, emoji, numbering and punctuation."""
    return " ".join(re.findall(r"[^\W\d_]+", fold(title)))


def literal(title: str) -> str:
    """A heading without its case, emoji and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", fold(title))) or title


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
    return "\n".join(s.text(lines).strip() for s in named(lines, name)).strip()


def body(text: str) -> str:
    """A note without its frontmatter and title."""
    lines = split_lines(text)
    start = header_end(lines)
    _, level, first, after = next(headings(lines), ("", 0, 0, 0))
    if level == 1 and not "".join(lines[start:first]).strip():
        start = after
    return "".join(lines[start:]).strip()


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
