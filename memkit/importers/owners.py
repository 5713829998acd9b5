"""Which memkit project a source means by a folder's base name, or by lying where it does."""

import os
from functools import cached_property
from pathlib import Path

from memkit.errors import BadInput
from memkit.importers.records import Owner
from memkit.store import git, places, transcript
from memkit.store.projects import Project, real
from memkit.store.view import View


class Owners:
    def __init__(self, view: View) -> None:
        self._view, self._projects = view, view.projects
        self._found: dict[Owner, Project | None] = {None: None}
        self.unmatched: dict[str, list[str]] = {}  # names kept as they were, with the projects each could be

    def of(self, owner: Owner) -> Project | None:
        if owner and owner not in self._found:
            found = self._named(owner) if isinstance(owner, str) else self._around(owner)
            self._found[owner] = None if isinstance(owner, Path) and found and found.name == "~" else found
        return self._found[owner]

    def _around(self, folder: Path) -> Project | None:
        """A loose copy, in no repository and not where its tool keeps it, is taken to be the current project's."""
        if folder.parent.name == ".claude" or folder.name in places.REPO_BANKS:
            return self._projects.at(folder.parents[folder.parent.name == ".claude"])
        here = self._projects.at(folder)
        return here if git.find(folder) or here.names & self._projects.names() else self._view.project

    @cached_property
    def _candidates(self) -> list[tuple[str, Project]]:
        """Every project that this machine knows of, under each of its names and folders."""
        store, projects = self._view.store, self._projects
        folders = {real(folder) for folder in store.config.names}
        folders |= {Path(transcript.folder_of(history) or "/") for history in store.root.glob("projects/*/")}
        found = [(str(folder), projects.at(folder)) for folder in folders if os.path.isdir(folder)]
        for project in (*map(projects.exactly, projects.names()), self._view.project):
            # A bare name with no folder was left by an earlier import, and must not compete with the real project.
            if project and (project.folder or "/" in project.name):
                found += [(str(label), project) for label in (*project.names, project.folder, project.main) if label]
        return found

    def _named(self, given: str) -> Project:
        projects, store = self._projects, self._view.store
        whole = store.scrub_line(given, "A project's name", 200)
        for name in (whole, whole.partition("/")[0] or whole):  # A worktree is called parent/worktree.
            if chosen := [folder for folder, value in store.config.names.items() if value == name]:
                return projects.at(real(chosen[0]))
            if projects.mode(projects.exactly(name)) != "on":
                return projects.exactly(name)
            matches = [p for label, p in self._candidates if f"/{label}".lower().endswith(f"/{name}".lower())]
            if matches:
                break
        if matches and all(match.names & matches[0].names for match in matches):
            return matches[0]
        if any(projects.mode(match) != "on" for match in matches):
            raise BadInput(f"{name} could be a project that is private or off; say which under [names] in the config")
        name = "imported/global" if name.lower() == "global" else name  # Or its notes would reach every project.
        self.unmatched[name] = sorted({match.name for match in matches})
        return projects.exactly(name)
