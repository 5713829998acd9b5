"""The store as a whole: its folders, its lock, and the gate that new text passes."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from memkit.errors import BadInput, StoreError
from memkit.store import config, files, journal
from memkit.text import encodable

BACKLOG, CATALOG, VECTORS = "BACKLOG.md", "notes.db", "vectors.db"
MAX_TEXT = 1_000_000
LOCK_SECONDS = 30


def default_root() -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")))


class Store:
    def __init__(self, root: Path, remark: Callable[[str], None]) -> None:
        self.root = root
        self.memory = root / "memory"
        self.private = self.memory / ".private"
        self.state = root / "memkit" / "state"
        self.cache = self.state / "cache"
        self.config_file = root / "memkit" / "config.toml"
        self.remark = remark
        self._held = False

    @cached_property
    def config(self) -> config.Config:
        return config.load(self.config_file)

    def keep_out_of_git(self, folder: Path) -> None:
        if not (folder / ".gitignore").exists():
            files.write(folder / ".gitignore", "*\n", durable=False)

    def refuse_links(self) -> None:
        """The sandbox can write state/, so a link there could lead our own writing and deleting anywhere."""
        for name in ("cache", "live", "sessions", "trash"):
            if os.path.islink(f"{self.state}/{name}"):
                raise StoreError(f"{self.state / name} is a link, which memkit did not make. Delete it.")

    def drop_cache(self, keep: str = "") -> None:
        self.refuse_links()
        for path in self.cache.glob("*"):
            if path.suffix != ".lock" and path.name != keep:
                path.unlink(missing_ok=True)

    def journal(self, folder: Path) -> Path:
        return (self.state if folder == self.root else folder) / ".journal"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold the one lock that every change to notes, backlogs and banks takes. It may be nested."""
        if self._held:
            yield
            return
        self.keep_out_of_git(self.state)
        with files.locked(self.state / "lock", LOCK_SECONDS) as self._held:
            if not self._held:
                raise StoreError(f"Another memkit has held {self.state / 'lock'} too long. Try again.")
            try:
                yield
            finally:
                self._held = False

    def recover(self, folder: Path, names: list[str]) -> None:
        """Finish a change to a backlog or bank that was interrupted."""
        if self.journal(folder).exists():
            if folder.is_relative_to(self.memory):  # The sandbox could have made both the journal and a link.
                names = [name for name in names if files.inside(folder / name, self.memory)]
            with self.lock():
                for name, text in journal.replay(folder, names, self.journal(folder)).items():
                    kept = files.free_name(folder / ("memory" if name == BACKLOG else "") / f"interrupted-{name}")
                    files.write(kept, text)
                    self.remark(f"{name} was edited after an interrupted change, which is now in {kept}.")

    def scrub(self, text: str) -> str:
        """Make text fit to store. Everything that memkit is given to write comes through here."""
        from memkit.text.redact import redact

        if len(text) > MAX_TEXT:
            raise BadInput(f"The text is over the limit of {MAX_TEXT:,} characters. Split it up.")
        text = encodable(text).removeprefix("\ufeff")
        text, removed = redact(text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n"))
        if removed:
            self.remark(f"Removed before writing: {', '.join(dict.fromkeys(removed))}.")
        return text

    def scrub_line(self, text: str, what: str, limit: int) -> str:
        line = self.scrub(" ".join(self.scrub(text).split()))  # Joining lines can put a value beside its name.
        if not 0 < len(line) <= limit:
            raise BadInput(f"{what} needs 1 to {limit:,} characters, and this has {len(line):,}.")
        return line
