"""What was resolved and decided, as Markdown for a release note or a stand-up."""

from itertools import groupby
from typing import Any

from memkit.store.catalog import OWN_OR_SHARED, Catalog
from memkit.store.filters import Filter
from memkit.text import markdown


def entries(catalog: Catalog, where: Filter) -> list[dict[str, Any]]:
    """Newest day first. A session counts once, by its written notes if it has any."""
    notes = catalog.select(where, OWN_OR_SHARED, order="date DESC, lower(type), time DESC")
    written = {note.session for note in notes if note.kind == "written"} - {None}
    successor = catalog.successors(where)
    found = []
    for note in notes:
        if note.kind != "captured" or note.session not in written:
            text = note.text
            resolved = markdown.points(markdown.section_text(text, "Resolved"), ticked=True)
            decisions = "" if successor(note.id) else markdown.section_text(text, "Decisions")
            decided = markdown.points(decisions, ticked=True)
            if resolved or decided:
                found.append({**note.as_dict(), "resolved": resolved, "decided": decided})
    return found


def render(found: list[dict[str, Any]]) -> str:
    lines, several = [], len({entry["project"] for entry in found}) > 1
    for date, day in groupby(found, lambda entry: entry["date"]):
        lines += [f"## {date}", ""]
        for type, group in groupby(day, lambda entry: (entry["type"] or "other").capitalize()):
            lines += [f"### {type}", ""]
            for entry in group:
                lines.append(f"- {entry['title']}" + (f" ({entry['project']})" if several and entry["project"] else ""))
                lines += [f"  - {point}" for point in entry["resolved"]]
                lines += [f"  - Decided: {point}" for point in entry["decided"]]
            lines.append("")
    return "\n".join(lines).strip()
