"""Memory banks: six standing documents, kept globally, for a project, or inside its repository."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memkit.errors import BadInput, public
from memkit.store import files, journal, places
from memkit.store.projects import Project, folder_name, from_folder_name, real
from memkit.store.root import Store
from memkit.store.trash import Trash
from memkit.store.view import View, pick
from memkit.text import edits

# Each document's file name, and the days for which its dated updates are kept.
DOCUMENTS = {
    "projectbrief": 90,
    "productContext": 90,
    "systemPatterns": 180,
    "techContext": 90,
    "activeContext": 30,
    "progress": 30,
}


class Bank(NamedTuple):
    scope: str  # global, project or repo
    folder: Path
    project: Project | None

    def paths(self) -> dict[str, Path]:
        """The documents that exist, the six first. A repository's links to elsewhere are not followed."""
        listed = (path for path in sorted(self.folder.glob("[!.]*")) if path.name.endswith(places.SUFFIXES))
        found = {_key(path.stem): path for path in listed if path.is_file() and self.fenced(path)}
        six = {name: found.pop(_key(name)) for name in DOCUMENTS if _key(name) in found}
        return six | {path.stem: path for path in found.values()}

    def target(self, name: str) -> Path:
        """Where a document is to be written."""
        path = self.paths().get(name, self.folder / f"{name}.md")
        if not self.fenced(path):
            raise BadInput(f"{path} links to a place outside the repository. Remove the link.")
        return path

    def fenced(self, path: Path) -> bool:
        top = self.project.folder if self.scope == "repo" and self.project else None
        return top is None or places.fenced(path, top)

    def rewrite(self, store: Store, texts: Mapping[Path, str]) -> None:
        journal.rewrite(self.folder, {path.name: text for path, text in texts.items()}, store.journal(self.folder))

    def as_dict(self) -> dict[str, Any]:
        project = self.project
        return {
            "scope": self.scope,
            "project": project and project.name,
            "repository": str(project.folder) if project and project.folder else None,
            "branch": project and project.branch,
            "path": str(self.folder),
            "documents": list(self.paths()),
        }


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower().removesuffix(".md"))


def document(name: str, others: Mapping[str, Path]) -> str:
    """The document meant by any spelling: active_context, "Active context", activeContext.md, active."""
    names = list({**DOCUMENTS, **others})
    return pick(_key(name), names, _key, f"There is no bank document {{}}. They are {', '.join(DOCUMENTS)}.")


@public
class Banks:
    def __init__(self, view: View) -> None:
        self._view = view

    def _own(self, project: Project | None) -> Bank:
        banks = self._view.projects.shelf(project) / "memory" / "banks"
        if project is None:
            return Bank("global", banks / "global", None)
        folders = [banks / folder_name(name) for name in (project.name, *sorted(project.names))]
        return Bank("project", next(filter(Path.is_dir, folders), folders[0]), project)

    def _in_repo(self, project: Project | None) -> Bank | None:
        if not project or not project.folder or project.folder == real("~"):
            return None
        banks = [Bank("repo", project.folder / name, project) for name in places.REPO_BANKS]
        return next((bank for bank in banks if DOCUMENTS.keys() & bank.paths()), banks[-1])

    def choose(self, *, project: str | None = None, is_global: bool = False, repo: bool = False) -> Bank:
        """The bank asked for. By default the repository's if it has one, else the project's; at home, the global."""
        view = self._view
        if repo and is_global:
            raise BadInput("Give either --repo or --global, not both.")
        owner = view.owner(project, is_global)
        if owner and not view.everything.admits(owner.name):
            raise BadInput(f"Memory for {owner.name} is {view.projects.mode(owner)}, so its bank is not open here.")
        inside = self._in_repo(owner)
        if repo and not inside:
            raise BadInput("This is not a project's folder. Go to the repository, or leave out --repo.")
        chosen = inside if inside and (repo or (not project and inside.paths())) else None
        bank = chosen or self._own(None if owner and owner.name == "~" else owner)
        if bank.scope != "repo" or (not view.agent and bank.fenced(bank.folder / "progress.md")):
            names = {f"{name}.md" for name in DOCUMENTS} | {path.name for path in bank.paths().values()}
            view.store.recover(bank.folder, [name for name in names if bank.fenced(bank.folder / name)])
        return bank

    def read(self, name: str | None = None, *, bank: Bank | None = None) -> dict[str, str]:
        """The text of every document that has been written, or of just the one named."""
        paths = (bank or self.choose()).paths()
        wanted = [document(name, paths)] if name else paths
        return {name: files.read_text(paths[name]) for name in wanted if name in paths}

    def update(self, changes: Mapping[str, str | Mapping[str, str]], *, bank: Bank | None = None) -> Bank:
        """Replace documents (a text) or their sections (a mapping), all or none. The old text goes to the trash."""
        with self._view.writing() as view:
            bank = bank or self.choose()
            texts: dict[Path, str] = {}
            for given, change in changes.items():
                name = document(given, bank.paths())
                path = bank.target(name)
                if not (change.strip() if isinstance(change, str) else change):
                    raise BadInput(f"There is no new text for {name}. To remove it, use `memkit forget`.")
                if isinstance(change, str):
                    texts[path] = view.store.scrub(change).rstrip("\n") + "\n"
                else:
                    old = texts.get(path) or files.read_exact(path) or files.template(f"bank/{name}.md")
                    texts[path] = self._with_sections(old, change)
            view.projects.prepare(bank.project)
            texts = {path: text for path, text in texts.items() if text != files.read_exact(path)}
            for note in view.find(*(str(path) for path in texts if path.exists())):
                Trash(view).keep_copy(note, "replaced")
            bank.rewrite(view.store, texts)
        return bank

    def _with_sections(self, text: str, sections: Mapping[str, str]) -> str:
        store = self._view.store
        for given, content in sections.items():
            name, content = store.scrub_line(given, "A section's name", 200).lstrip("# "), store.scrub(content)
            first, _, rest = content.lstrip().partition("\n")
            repeated = first.startswith("#") and first.strip("# ").casefold() == name.casefold()
            text = edits.edit_section(text, name, rest if repeated else content, replace=True)
        return text

    def describe(self, in_use: Bank | None = None) -> Sequence[dict[str, Any]]:
        """The bank in use, then the others, each with its repository and branch."""
        chosen = in_use or self.choose()
        others = [bank for bank in self.list() if bank.folder != chosen.folder]
        return [{**bank.as_dict(), "in_use": bank is chosen} for bank in (chosen, *others)]

    def list(self) -> list[Bank]:
        """Every bank that has a document and can be seen from here."""
        view, projects = self._view, self._view.projects
        names = [from_folder_name(path.name) for path in sorted(view.store.memory.glob("banks/*/"))]
        owners = [view.project, *projects.known(), *(projects.exactly(name) for name in names if name != "global")]
        banks = {self._own(None).folder: self._own(None)}
        for owner in owners:
            if owner and view.everything.admits(owner.name):
                if owner is not view.project and owner.folder:
                    owner = owner._replace(branch=projects.at(owner.folder).branch)
                for bank in filter(None, (self._own(owner), self._in_repo(owner))):
                    banks.setdefault(bank.folder, bank)
        return [bank for bank in banks.values() if bank.paths()]
