"""Writing what a reader found: each record once, and never over anything."""

import os
from collections import Counter, defaultdict
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from memkit.errors import BadInput
from memkit.importers.owners import Owners
from memkit.importers.records import Document, Entry, Record, Skipped, key
from memkit.store import files, places, writing
from memkit.store.banks import Banks
from memkit.store.projects import Project
from memkit.store.view import View
from memkit.text import dates, display, header, markdown, naming

# Each run adds a file of keys here. They outlast the notes, so that one that was removed does not come back.
RECEIPTS = "memory/.imported"


@dataclass
class Report:
    """What an import did, counted in notes and bank documents."""

    source: str
    imported: int = 0
    already: int = 0
    projects: Counter[str] = field(default_factory=Counter)
    unmatched: dict[str, list[str]] = field(default_factory=dict)  # names kept as they were, and what each could be
    skipped: list[Skipped] = field(default_factory=list)


class Intake:
    def __init__(self, view: View, tool: str, report: Report, override: list[Project | None]) -> None:
        self._view, self._tool, self._report, self._override = view, tool, report, override
        self._owners, self._receipts = Owners(view), defaultdict[Path, set[str]](set)
        self.known, self._recorded = set[str](), set[str]()
        for shelf in (view.store.root, *view.projects.shelves):
            # The notes' own names tell what another machine, or a run that was killed, has written.
            self.known.update(name[-15:-3] for name in places.Place("written", shelf / "memory").scan().names)
            for path in (shelf / RECEIPTS).glob("*.txt"):
                self._recorded.update(path.read_text("ascii", "replace").split())
        self.known |= self._recorded

    def take(self, records: list[Record]) -> None:
        """Scrub a batch, and only then take the lock, so that a running session's hooks get their turn."""
        view, report, ready = self._view, self._report, []
        for record in records:
            try:
                if isinstance(record, Skipped):
                    raise BadInput(record.reason)
                project = self._project(record)
                if isinstance(record, Entry) and record.keys[-1] in self.known:
                    report.already += 1
                    self._receipts[view.projects.shelf(project)].update(record.keys)
                else:
                    ready.append((record, project, *self._render(record, project)))
            except (BadInput, OSError) as error:
                report.skipped.append(Skipped(record.name, str(error)))
        with view.writing() if ready else nullcontext():
            shelves = {project: view.projects.prepare(project) for project in {entry[1] for entry in ready}}
            for record, project, name, text in ready:
                self._write(record, project, shelves[project], name, text)

    def _write(self, record: Entry | Document, project: Project | None, shelf: Path, name: str, text: str) -> None:
        owner, report = project and project.name, self._report
        if isinstance(record, Entry):
            keys, path = record.keys, shelf / "memory" / name
        else:  # A private project's bank opens only from inside that project.
            bank = Banks(View(self._view.store, None, owner, None, False)).choose(project=owner, is_global=not owner)
            keys, path = [key(owner, name, text)], bank.target(name)
        if keys[-1] in self.known or (path.exists() and files.read_exact(path) == text):
            report.already += 1
        elif path.exists():
            report.skipped.append(Skipped(record.name, "memkit has another version, which stays"))
        else:
            files.write(path, text, durable=False)
            if isinstance(record, Document):
                os.utime(path, (record.path.stat().st_mtime,) * 2)  # Its file's time is its only date.
                if project and record.path.parent in (place.folder for place in places.repo_places(project)):
                    self._view.store.remark(f"memkit prefers {record.path.parent} to the copy while it is there.")
            self.known.update(keys)
            self._receipts[shelf].update(keys)
            report.imported += 1
            report.projects[owner or "global"] += 1

    def finish(self) -> None:
        self._report.unmatched = {} if self._override else self._owners.unmatched
        if self._report.imported:
            os.sync()  # One flush for all the notes, before anything says that they are there.
        for shelf, keys in self._receipts.items():
            if new := sorted(keys - self._recorded):
                files.write(shelf / RECEIPTS / f"{self._tool}-{os.urandom(4).hex()}.txt", "\n".join(new) + "\n")

    def _project(self, record: Entry | Document) -> Project | None:
        own = self._owners.of(record.owner)
        project = self._override[0] if self._override else own
        mode = self._view.projects.mode(own)
        if own and (mode == "off" or (mode == "private" and not (project and project.names & own.names))):
            raise BadInput(f"memory for {own.name} is {mode}")
        return project

    def _render(self, record: Entry | Document, project: Project | None) -> tuple[str, str]:
        """A record's file name and text."""
        scrub = self._view.store.scrub
        if isinstance(record, Document):
            if not (text := scrub(files.read_text(record.path))).strip():
                raise BadInput("empty")
            return self._line(record.title), text
        body = scrub(record.body)
        title = self._line(record.title) or display.shorten("".join(markdown.points(body)[:1]), 100)
        if not (title or body.strip()):
            raise BadInput("empty")
        fields: dict[str, header.Value] = {"project": project and project.name}
        for name, value in record.fields.items():
            if isinstance(value, list):
                top = f"{project.folder}/" if project and project.folder else ""
                fields[name] = list(dict.fromkeys(self._line(files.tilde(item.removeprefix(top))) for item in value))
            else:
                fields[name] = self._line(value) if isinstance(value, str) else value
        fields.setdefault("updated", dates.stamp(record.when.timestamp()))
        fields["source"] = self._line(f"{self._tool} {record.name}")
        date, title = record.when.date(), title or self._line(record.name)
        name = os.path.join(record.folder, f"{date}-{naming.slug(title)}-{record.keys[-1]}.md")
        return name, writing.render(title, date, body, fields)

    def _line(self, text: str) -> str:
        scrub = self._view.store.scrub
        return display.shorten(scrub(" ".join(scrub(text).split())), writing.MAX_TITLE)
