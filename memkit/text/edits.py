"""Changing the sections of a Markdown text. An edit leaves every other byte as it was."""

import re
from collections.abc import Iterable

from memkit.text.markdown import SECTIONS, headings, named, newline, split_lines


def bullets(texts: Iterable[str]) -> str:
    return "\n".join("- " + text.strip().removeprefix("- ").replace("\n", "\n  ") for text in texts)


def contained(text: str) -> str:
    """Text that cannot end its section early or swallow the next: headings and open fences are escaped."""
    if [title for title, *_ in headings(split_lines(f"x\n\n{text}\n\n# end\n"))] == ["end"]:
        return text
    return re.sub(r"(?m)^([ \t]*)(#|```|~~~|<!--|---|===)", r"\1\\\2", text)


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
        stop = last_filled(lines, section.body, section.end if replace else section.own)
        if replace:
            for other in reversed([other for other in found if other.start >= section.end]):
                del lines[other.start : other.end]
            start = next((i for i in range(section.body, stop) if lines[i].strip()), stop)
            del lines[start:stop]
            insert(lines, start, new)
        else:
            gap = [end] if new and stop > section.body and not new[0].startswith("- ") else []
            insert(lines, stop, gap + new)
    elif new:
        order = list(SECTIONS)
        later = order[order.index(name) + 1 :] if name in order else []
        at = min((s.start for other in later for s in named(lines, other) if s.level < 3), default=len(lines))
        before = [end] if at and lines[at - 1].strip() else []
        insert(lines, at, [*before, f"## {name}{end}", *new, *([end] if at < len(lines) else [])])
    return "".join(lines)
