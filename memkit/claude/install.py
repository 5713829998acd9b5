"""`init` and `uninstall`. Each works out all its changes before it makes any."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from memkit.claude import settings, wiring
from memkit.errors import BadInput, disk_errors, require_mcp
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

    @disk_errors()
    def apply(self) -> None:
        for _, action in self.steps:
            action()

    def _absent(self, path: Path) -> Path:
        """Stands in for the backup of a file that was not there."""
        return self.backups / f"{path.name}.absent"

    def original(self, path: Path) -> str:
        return files.read_exact(self.backups / path.name)

    def change(self, path: Path, text: str, what: str) -> None:
        """Plan to edit one of the user's files, keeping it as it was before memkit's first change."""
        old = files.read_exact(path)
        if text == old:
            return
        first = not (self.backups / path.name).exists() and not self._absent(path).exists()

        def action() -> None:
            if first:
                files.write(self.backups / path.name if path.exists() else self._absent(path), old)
            files.write(path.resolve(), text)

        kept = f" (backup in {files.tilde(self.backups)})" if first and path.exists() else ""
        self.steps.append((f"{files.tilde(path)}: {what}{kept}", action))

    def undo(self, path: Path, text: str, what: str, empty: bool) -> None:
        """Plan to give a file back, or to delete it if memkit made it and nothing else is in it."""
        if empty and self._absent(path).exists() and path.exists():
            self.steps.append((f"{files.tilde(path)}: removed", path.resolve().unlink))
        elif text != files.read_exact(path) and path.exists():
            self.steps.append((f"{files.tilde(path)}: {what}", partial(files.write, path.resolve(), text)))
        for backup in (self.backups / path.name, self._absent(path)):
            self.steps.append(("", partial(backup.unlink, missing_ok=True)))

    def undo_json(self, path: Path, found: settings.Json, what: str) -> None:
        original, text = self.original(path), files.read_exact(path)
        if found != settings.parse(text, path):
            text = (
                original
                if (self.backups / path.name).exists() and found == settings.parse(original, path)
                else settings.render(found, text)
            )
        self.undo(path, text, what, not found)

    @disk_errors()
    def plan_init(self) -> "Setup":
        store, text = self.store, files.read_exact(self.settings)
        found = settings.parse(text, self.settings)
        if not store.memory.is_dir():
            self.steps.append((f"{files.tilde(store.memory)}: created", partial(files.make_folder, store.memory)))
        self.steps.append(("", partial(store.keep_out_of_git, store.state)))
        for path, template in self.templates.items():
            if not path.exists():
                self.change(path, files.template(template), "created")

        for path, content in wiring.own_files(store).items():
            old, program = files.read_exact(path), path.parent.name == "scripts"
            if not program and wiring.has_plugin(found):
                self.steps += [(f"{files.tilde(path)}: removed; the plugin has it", path.unlink)] * (wiring.MARK in old)
                continue
            write = partial(files.write, path, content, mode=0o700 if program else None)
            if os.path.lexists(path) and wiring.MARK not in old:
                if not program:
                    store.remark(f"{files.tilde(path)} is your own, and stays.")
                    continue
                backup = files.free_name(self.backups / path.name)
                self.steps.append(("", partial(files.make_folder, self.backups)))
                self.steps.append(
                    (f"{files.tilde(path)}: yours is now {files.tilde(backup)}", partial(shutil.move, path, backup))
                )
            if old != content or (program and not os.access(path, os.X_OK)):
                self.steps.append((f"{files.tilde(path)}: installed", write))

        block = blocks.set_block(
            files.read_exact(self.instructions), "instructions", wiring.instructions(store), self.instructions
        )
        old = blocks.get_block(files.read_exact(self.instructions), "instructions", self.instructions)
        if old and old != blocks.get_block(block, "instructions", self.instructions):  # It may have been edited.
            kept = files.free_name(self.backups / "instructions.md")
            self.steps.append((f"{files.tilde(kept)}: the instructions as they were", partial(files.write, kept, old)))
        self.change(self.instructions, block, f"{'updated' if old else 'added'} the memory instructions")
        additions = wiring.permissions(store)
        for event in wiring.EVENTS:
            wanted, present = wiring.hook_group(event), wiring.our_hooks(found, event)
            additions += [(("hooks", event), wanted)] * (not present)
            for _, hook in present:  # It may name an installation that has moved.
                hook["command"] = wanted["hooks"][0]["command"]
        for keys, value in additions:
            if value not in (values := settings.container(found, keys, list, self.settings)):
                values.append(value)
        if found != settings.parse(text, self.settings):
            self.change(self.settings, settings.render(found, text), "added the hooks and permissions")
        return self

    @disk_errors()
    def plan_desktop(self) -> None:
        require_mcp()
        path = wiring.desktop_settings()
        found = settings.parse(text := files.read_exact(path), path)
        servers, ours = settings.container(found, ("mcpServers",), dict, path), wiring.desktop_server(self.store)
        if "memkit" in servers and not wiring.is_our_server(servers["memkit"]):
            raise BadInput(f"{path} has another server called memkit. Rename or remove that one first.")
        if servers.get("memkit") != ours:
            servers["memkit"] = ours
            self.change(path, settings.render(found, text), "added the server; restart Claude Desktop")

    def _undo_desktop(self) -> None:
        path = wiring.desktop_settings()
        if any(self.backups.glob(f"{path.name}*")):
            found = settings.parse(files.read_exact(path), path)
            if wiring.is_our_server(settings.at(found, ("mcpServers", "memkit"))):
                del found["mcpServers"]["memkit"]
                settings.drop(found, ("mcpServers",), None, settings.parse(self.original(path), path))
            self.undo_json(path, found, "removed the server")

    @disk_errors()
    def plan_uninstall(self) -> "Setup":
        store = self.store
        found = settings.parse(files.read_exact(self.settings), self.settings)
        original = settings.parse(self.original(self.settings), self.settings)
        if wiring.hook_commands(found) or any(self.backups.glob("settings.json*")):
            for event in wiring.EVENTS:
                for group, hook in wiring.our_hooks(found, event):
                    group["hooks"].remove(hook)
                    settings.drop(found, ("hooks", event), None if group["hooks"] else group, original)
            for keys, value in wiring.permissions(store):
                if value not in settings.listed(original, keys):
                    settings.drop(found, keys, value, original)
        self.undo_json(self.settings, found, "removed the hooks and permissions")
        self._undo_desktop()
        text = blocks.set_block(files.read_exact(self.instructions), "instructions", "", self.instructions)
        self.undo(self.instructions, text, "removed the memory instructions", not text)
        for path, template in self.templates.items():
            text = files.read_exact(path)
            self.undo(path, text, "", text == files.template(template))

        own = wiring.own_files(store)
        for path in own:
            if wiring.MARK in files.read_exact(path):
                self.steps.append((f"{files.tilde(path)}: removed", path.unlink))
                backups = self.backups.glob(f"{path.stem}*{path.suffix}") if path.parent.name == "scripts" else ()
                if last := max(backups, key=lambda backup: (len(backup.name), backup.name), default=None):
                    self.steps.append((f"{files.tilde(path)}: yours is back", partial(shutil.move, last, path)))
        self.steps.append(("", partial(self._tidy, {path.parent for path in own})))
        return self

    def _tidy(self, folders: set[Path]) -> None:
        store = self.store
        shutil.rmtree(store.cache, ignore_errors=True)
        if store.state.is_dir() and set(os.listdir(store.state)) <= {".gitignore", "lock"}:
            shutil.rmtree(store.state)
        for folder in (*folders, store.root / "skills", self.backups, store.root / "memkit", store.memory):
            with suppress(OSError):  # Only those that are empty.
                folder.rmdir()
