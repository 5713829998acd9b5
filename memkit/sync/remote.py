"""The remote, reached through a bare repository that is only a cache of its newest commit.

Commits are made by `git fast-import`, to which no ignore rule, attribute, identity or signing setting applies.
"""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

from memkit.errors import BadInput, StoreError
from memkit.store import files

BRANCH = "refs/heads/memkit"  # Our own, so that whatever else the remote holds is left alone.
_SETTINGS = ("core.hooksPath=/dev/null", "core.sharedRepository=0600", "gc.autoDetach=false", "push.gpgSign=false")
_OTHER_REPOSITORY = r"GIT_(\w*DIR|WORK_TREE|INDEX_FILE|\w*OBJECT_DIR\w+|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH)"


def full_address(given: str) -> str:
    """An address that means the same from any folder."""
    if not given.strip() or given.startswith("-") or not given.isprintable():
        raise BadInput("REMOTE must be a git URL or a repository's path. Put ./ before a path that starts with -.")
    return given if re.match(r"[^/]+:", given) else os.path.abspath(os.path.expanduser(given))


class Remote:
    def __init__(self, address: str, folder: Path) -> None:
        self.address, self.folder = address, folder
        self.shown = self._masked(address)

    def _masked(self, text: str) -> str:
        """git quotes the address in its errors, and parts of one that it cannot parse."""
        for secret in re.findall(r"(?:://|^)[^:/@]*:(?!//)(.+)@", self.address) + re.findall(r"\?(.+)", self.address):
            text = text.replace(secret, "…")
        return re.sub(r"://[^']*@", "://", text)

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        env = {name: value for name, value in os.environ.items() if not re.fullmatch(_OTHER_REPOSITORY, name)}
        command = ["git", f"--git-dir={self.folder}", *(word for one in _SETTINGS for word in ("-c", one)), *arguments]
        try:
            done = subprocess.run(command, input=stdin, capture_output=True, env=env, cwd=self.folder.parent)
        except FileNotFoundError:
            raise BadInput("`memkit sync` needs git. Install it and try again.") from None
        if done.returncode:
            advice = "Check the address, your access and the network, then sync again."
            if arguments[0] not in ("ls-remote", "push"):  # The cache may be what is damaged.
                self.drop()
                advice = "Sync again, which fetches everything afresh."
            lines = self._masked(done.stderr.decode(errors="replace")).split("\n")
            said = [line.strip().removeprefix("fatal: ") for line in lines if not re.match(r"\s*$|hint:|To ", line)]
            raise StoreError(
                f"Could not sync with {self.shown} (git {arguments[0]}: {' '.join(said[:2])[:300]}). "
                f"Nothing is lost. {advice}"
            )
        return done.stdout

    def drop(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def tip(self) -> str:
        """The remote's newest commit; empty before the first sync."""
        found = re.search(rf"(?m)^(\w+)\t{BRANCH}$".encode(), self._git("ls-remote", "--", self.address, BRANCH))
        return found[1].decode() if found else ""

    def _head(self) -> str:
        return self._git("for-each-ref", "--format=%(objectname)", BRANCH).decode().strip()

    def fetch(self, tip: str) -> tuple[str, dict[str, str]]:
        """The newest commit, which may be later than `tip`, and the blob at the path of each plain file in it."""
        if any(self.folder.rglob("*.lock")):  # Left by a git that was killed.
            self.drop()
        self._git("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        if not tip:
            return "", {}
        if tip != self._head():
            options = "--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head"
            self._git("fetch", *options, "--", self.address, f"+{BRANCH}:{BRANCH}")
            tip = self._head()
        listing = self._git("ls-tree", "-rlz", tip).decode("utf-8", "surrogateescape")
        found = re.findall(r"(?<![^\0])100\d+ blob (\w+) +(\d+)\t([^\0]+)", listing)
        return tip, {path: blob for blob, size, path in found if int(size) <= files.MAX_BYTES}

    def read(self, blobs: Mapping[str, str]) -> dict[str, str]:
        """The text for each path."""
        data = self._git("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in blobs.values()).encode())
        texts, end = {}, -1
        for path in blobs:
            start = data.index(b"\n", end + 1) + 1
            size = data[end + 1 : start].split()[-1]
            if not size.isdigit():
                self.drop()
                raise StoreError(f"{self.folder} was damaged and has been removed. Nothing is lost; sync again.")
            end = start + int(size)
            texts[path] = data[start:end].decode("utf-8", "surrogateescape")
        return texts

    def push(self, parent: str, changes: Mapping[str, str | None]) -> str:
        """Send one commit, in which a path with no text is removed, and return its id."""
        stream = [f"commit {BRANCH}\ncommitter memkit <memkit@localhost> {int(time.time())} +0000\ndata 5\nSync\n"]
        stream += [f"from {parent}\n"] if parent else []
        stream += [f"D {path}\n" for path, text in changes.items() if text is None]
        for path, text in changes.items():
            if text is not None:
                stream.append(f"M 100644 inline {path}\ndata {len(files.encode(text))}\n{text}\n")
        self._git("fast-import", "--quiet", "--force", "--done", stdin=b"".join(map(files.encode, [*stream, "done\n"])))
        self._git("push", "--quiet", "--recurse-submodules=no", "--", self.address, f"{BRANCH}:{BRANCH}")
        return self._head()
