"""A note in ever shorter forms: in full, in outline, as a line."""

from collections.abc import Sequence

from memkit.briefing.layout import Entry
from memkit.errors import MemkitError
from memkit.store.notes import Note
from memkit.text import display, markdown
from memkit.wording import origin

# How many points of each section, and how much of each, in ever shorter forms of a note.
_FORMS = ((12, 400), (6, 260), (4, 200), (2, 160), (1, 110))
_LINE = 110


def label(note: Note) -> str:
    return f"{note.date} {display.shorten(note.title, _LINE)} [{note.id}]{origin(note)}"


def body_of(note: Note) -> str:
    try:
        return markdown.body(note.text[:50_000])
    except MemkitError:  # Removed this instant.
        return ""


def outlines(head: str, sections: dict[str, str]) -> list[str]:
    """Ever shorter forms of some sections, each point on a line of its own."""
    points = {name: markdown.points(text) for name, text in sections.items()}
    forms = []
    for count, width in _FORMS:
        lines = [head]
        for name, found in points.items():
            most = count * 2 if name.startswith("TODO") else count
            if found:
                lines += [f"  {name}:", *(f"  - {display.shorten(point, width)}" for point in found[:most])]
            if len(found) > most:
                lines.append(f"  - ({len(found) - most} more)")
        forms.append("\n".join(lines))
    return [*forms, head]


def gist(body: str, names: Sequence[str]) -> dict[str, str]:
    found = {name: markdown.section_text(f"#\n{body}", name) for name in names}
    return found if any(found.values()) else {"Note": body}


def entry_for(note: Note, phase: str) -> Entry:
    head, foreign = f"- {label(note)}", note.kind == "repo"
    if phase == "line":
        return Entry([head], foreign)
    body = body_of(note)
    whole = [] if phase == "hint" else [f"{head}\n{indented(body)}".rstrip()]
    if phase == "pinned":
        return Entry(whole + outlines(head, gist(body, list(markdown.SECTIONS))), foreign)
    return Entry(whole + outlines(head, gist(body, ["Decisions", "TODO"]))[3:], foreign)


def indented(body: str) -> str:
    """A note's text below its entry, with its headings, less the empty ones, as labels."""
    lines = markdown.split_lines(body)
    for section in markdown.sections(lines):
        filled = section.text(lines).strip()
        lines[section.start : section.body] = [f"{section.title}:" * bool(filled), ""][: section.body - section.start]
    return "\n".join(f"  {line.rstrip()}" for line in lines if line.strip())
