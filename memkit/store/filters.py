"""Which notes a search or listing covers."""

import datetime as dt
from typing import NamedTuple

from memkit.text import encodable, fold


class Filter(NamedTuple):
    projects: frozenset[str] | None = None  # None is all of them; the empty name stands for global notes
    tags: tuple[str, ...] = ()
    type: str | None = None
    since: dt.date | None = None
    until: dt.date | None = None
    file: str | None = None
    section: str | None = None  # applied by the search itself, which has the text
    archived: bool = False  # whether archived notes are included
    hidden: frozenset[str] = frozenset()  # private and off projects

    def admits(self, project: str | None) -> bool:
        """The project part of the filter, for what is not in the catalog."""
        name = fold(project or "")
        return name not in map(fold, self.hidden) and (self.projects is None or name in map(fold, self.projects))

    def sql(self) -> tuple[str, list[str]]:
        """A condition on the table `notes`, and its parameters."""
        terms = ["1" if self.archived else "NOT notes.archived"]
        values: list[str] = []

        def add(term: str, *parameters: str) -> None:
            terms.append(term)
            values.extend(map(encodable, parameters))

        if self.projects is not None:
            add(f"notes.project IN ({','.join('?' * len(self.projects))})", *self.projects)
        if self.hidden:
            add(f"notes.project NOT IN ({','.join('?' * len(self.hidden))})", *self.hidden)
        for tag in self.tags:
            add("instr(fold(notes.tags), ?)", f"\n{fold(tag.removeprefix('#'))}\n")
        if self.type:
            add("fold(notes.type) = ?", fold(self.type))
        if self.since:
            add("notes.date >= ?", self.since.isoformat())
        if self.until:
            add("notes.date <= ?", self.until.isoformat())
        if self.file:  # A whole path, its last parts, or a folder on the way.
            add("instr(replace(notes.files, char(10), '/'), ?)", f"/{self.file.strip('/')}/")
        return " AND ".join(terms), values
