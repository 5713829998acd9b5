"""`init` and `uninstall`. Each works out all its changes before it makes any."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from memkit.claude import settings, wiring
from memkit.errors import BadInput, require_mcp
from memkit.store import files
from memkit.store.root import BACKLOG, Store
from memkit.text import blocks

Step = tuple[str, Callable[[], object]]


class Setup:
    def __init__(self, store: Store) -> None:
        self.store, self.steps = store, list[Step]()
        self.backups = store.root / "memkit" / "backups"
        self.settings, self.instructions = store.root / "settings.json", store.root / "CLAUDE.md"
        self.templates = {store.root / BACKLOG: BACKLOG, store.config_file: "config.toml"}

    @property
    def changes(self) -> list[str]:
        return [what for what, _ in self.steps if what]

    def apply(self) -> None:
        for _, action in self.steps:
            action()

    def _plan(self, path: Path, what: str, action: Callable[..., object], *arguments: object) -> None:
        """A step with no description is one that the user need not hear of."""
        self.steps.append((what and f"{files.tilde(path)}: {what}", partial(action, *arguments)))

    def _absent(self, path: Path) -> Path:
        """Stands in for the backup of a file that was not there."""
        return self.backups / f"{path.name}.absent"

    def has_changed(self, path: Path) -> bool:
        return (self.backups / path.name).exists() or self._absent(path).exists()

    def _change(self, path: Path, text: str, what: str) -> None:
        """Plan to edit one of the user's files, keeping it as it was before memkit's first change."""
        if text == (old := files.read_exact(path)):
            return
        if not self.has_changed(path):
            self._plan(path, "", files.write, self.backups / path.name if path.exists() else self._absent(path), old)
            what += f" (backup in {files.tilde(self.backups)})" * path.exists()
        self._plan(path, what, files.write, path.resolve(), text)

    def _change_json(self, path: Path, found: settings.Json, what: str) -> None:
        if found != settings.read(path):
            self._change(path, settings.render(found, files.read_exact(path)), what)

    def _undo(self, path: Path, text: str, what: str, empty: bool) -> None:
        """Plan to give a file back, or to delete it if memkit made it and nothing else is in it."""
        if empty and self._absent(path).exists() and path.exists():
            self._plan(path, "removed", path.resolve().unlink)
        elif text != files.read_exact(path) and path.exists():
            self._plan(path, what, files.write, path.resolve(), text)
        for backup in (self.backups / path.name, self._absent(path)):
            self._plan(backup, "", partial(backup.unlink, missing_ok=True))

    def _undo_json(self, path: Path, found: settings.Json, what: str) -> None:
        text, backup = files.read_exact(path), self.backups / path.name
        if found != settings.read(path):
            as_before = backup.exists() and found == settings.read(backup)
            text = files.read_exact(backup) if as_before else settings.render(found, text)
        self._undo(path, text, what, not found)

    def plan_init(self) -> "Setup":
        store = self.store
        if not store.memory.is_dir():
            self._plan(store.memory, "created", files.make_folder, store.memory)
        self._plan(store.state, "", store.keep_out_of_git, store.state)
        for path, template in self.templates.items():
            if not path.exists():
                self._change(path, files.template(template), "created")
        has_plugin = wiring.has_plugin(settings.read(self.settings))
        for path, content in wiring.own_files(store).items():
            if path.parent.name == "scripts":
                self._plan_launcher(path, content)
            else:
                self._plan_skill(path, content, has_plugin)
        self._plan_instructions()
        self._plan_settings()
        return self

    def _plan_launcher(self, path: Path, content: str) -> None:
        old = files.read_exact(path)
        if os.path.lexists(path) and wiring.MARK not in old:
            backup = files.free_name(self.backups / path.name)
            self._plan(path, "", files.make_folder, self.backups)
            self._plan(path, f"yours is now {files.tilde(backup)}", shutil.move, path, backup)
        if old != content or not os.access(path, os.X_OK):
            self._plan(path, "installed", partial(files.write, path, content, mode=0o700))

    def _plan_skill(self, path: Path, content: str, has_plugin: bool) -> None:
        old = files.read_exact(path)
        if has_plugin:
            if wiring.MARK in old:
                self._plan(path, "removed; the plugin has it", path.unlink)
        elif os.path.lexists(path) and wiring.MARK not in old:
            self.store.remark(f"{files.tilde(path)} is your own, and stays.")
        elif old != content:
            self._plan(path, "installed", files.write, path, content)

    def _plan_instructions(self) -> None:
        path, text = self.instructions, files.read_exact(self.instructions)
        new = blocks.set_block(text, "instructions", wiring.instructions(self.store), path)
        old = blocks.get_block(text, "instructions", path)
        if old and old != blocks.get_block(new, "instructions", path):  # It may have been edited.
            kept = files.free_name(self.backups / "instructions.md")
            self._plan(kept, "the instructions as they were", files.write, kept, old)
        self._change(path, new, f"{'updated' if old else 'added'} the memory instructions")

    def _plan_settings(self) -> None:
        path, found, additions = self.settings, settings.read(self.settings), wiring.permissions(self.store)
        for event in wiring.EVENTS:
            wanted, present = wiring.hook_group(event), wiring.our_hooks(found, event)
            additions += [(("hooks", event), wanted)] * (not present)
            for _, hook in present:  # It may name an installation that has moved.
                hook["command"] = wanted["hooks"][0]["command"]
        for keys, value in additions:
            if value not in (values := settings.container(found, keys, list, path)):
                values.append(value)
        self._change_json(path, found, "added the hooks and permissions")

    def plan_desktop(self) -> None:
        require_mcp()
        path = wiring.desktop_settings()
        found = settings.read(path)
        servers = settings.container(found, ("mcpServers",), dict, path)
        if "memkit" in servers and not wiring.is_our_server(servers["memkit"]):
            raise BadInput(f"{path} has another server called memkit. Rename or remove that one first.")
        servers["memkit"] = wiring.desktop_server(self.store)
        self._change_json(path, found, "added the server; restart Claude Desktop")

    def _undo_desktop(self) -> None:
        path = wiring.desktop_settings()
        if self.has_changed(path):
            found = settings.read(path)
            if wiring.is_our_server(settings.at(found, ("mcpServers", "memkit"))):
                del found["mcpServers"]["memkit"]
                settings.drop(found, ("mcpServers",), None, settings.read(self.backups / path.name))
            self._undo_json(path, found, "removed the server")

    def plan_uninstall(self) -> "Setup":
        store, found = self.store, settings.read(self.settings)
        original = settings.read(self.backups / self.settings.name)
        if wiring.hook_commands(found) or self.has_changed(self.settings):
            for event in wiring.EVENTS:
                for group, hook in wiring.our_hooks(found, event):
                    group["hooks"].remove(hook)
                    settings.drop(found, ("hooks", event), None if group["hooks"] else group, original)
            for keys, value in wiring.permissions(store):
                if value not in settings.listed(original, keys):
                    settings.drop(found, keys, value, original)
        self._undo_json(self.settings, found, "removed the hooks and permissions")
        self._undo_desktop()
        text = blocks.set_block(files.read_exact(self.instructions), "instructions", "", self.instructions)
        self._undo(self.instructions, text, "removed the memory instructions", not text)
        for path, template in self.templates.items():
            text = files.read_exact(path)
            self._undo(path, text, "", text == files.template(template))

        own = wiring.own_files(store)
        for path in own:
            if wiring.MARK in files.read_exact(path):
                self._plan(path, "removed", path.unlink)
                backups = self.backups.glob(f"{path.stem}*{path.suffix}") if path.parent.name == "scripts" else ()
                if last := max(backups, key=lambda backup: (len(backup.name), backup.name), default=None):
                    self._plan(path, "yours is back", shutil.move, last, path)
        self._plan(store.root, "", self._tidy, {path.parent for path in own})
        return self

    def _tidy(self, folders: set[Path]) -> None:
        store = self.store
        shutil.rmtree(store.cache, ignore_errors=True)
        if store.state.is_dir() and set(os.listdir(store.state)) <= {".gitignore", "lock"}:
            shutil.rmtree(store.state)
        for folder in (*folders, store.root / "skills", self.backups, store.root / "memkit", store.memory):
            with suppress(OSError):  # Only those that are empty.
                folder.rmdir()
