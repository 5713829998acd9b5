"""Rewriting files in place, wholly or not at all.

Claude Code's sandbox allows no temporary file beside BACKLOG.md, and a rename covers only one file of a bank.
So the old and new texts go to a journal first, from which the next command finishes an interrupted change.
"""

import json
import os
from collections.abc import Collection
from itertools import takewhile
from operator import eq
from pathlib import Path

from memkit.store import files


def _overwrite(path: Path, text: str) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        file.write(files.encode(text))
        file.truncate()
        os.fsync(file.fileno())


def rewrite(folder: Path, texts: dict[str, str], journal: Path) -> None:
    """Give the named files of `folder` their new texts. The caller holds the store's lock."""
    for name, text in texts.items():
        files.readable(folder / name, text)
    files.make_folder(folder)
    old = {name: files.read_exact(folder / name) for name in texts}
    files.write(journal, json.dumps({name: [old[name], new] for name, new in texts.items()}))
    try:
        for name, new in texts.items():
            _overwrite(folder / name, new)
    except OSError:
        for name, text in old.items():
            if not text:
                (folder / name).unlink(missing_ok=True)
            elif files.read_exact(folder / name) != text:
                _overwrite(folder / name, text)
        journal.unlink()
        raise
    journal.unlink()


def replay(folder: Path, names: Collection[str], journal: Path) -> dict[str, str]:
    """Finish an interrupted `rewrite` of any of `names`.

    A file that was edited by hand since is left alone; the text meant for it is returned.
    """
    unapplied = {}
    for name, texts in files.read_state(journal).items():
        match texts:
            case [str(old), str(new)] if name in names:
                now, before, after = map(files.encode, (files.read_exact(folder / name), old, new))
                written = sum(takewhile(bool, map(eq, now, after)))  # how many bytes agree from the start
                if now[written:] == before[written:] or now == after:
                    _overwrite(folder / name, new)
                else:
                    unapplied[name] = new
    journal.unlink(missing_ok=True)
    return unapplied
