"""What memkit needs to know of a git repository. It is read from the files: starting git costs too much."""

import os
import re
from pathlib import Path
from typing import NamedTuple


class Repository(NamedTuple):
    worktree: Path
    main: Path
    remote: str
    branch: str | None


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace").strip() if path.is_file() else ""
    except OSError:
        return ""


def _remote(config: str) -> str:
    urls, remote = {}, None
    for line in config.split("\n"):
        key, _, value = line.strip().partition("=")
        if key.startswith("["):
            remote = key.split('"')[1] if key.lower().startswith('[remote "') else None
        elif remote and key.strip().lower() == "url" and remote not in urls:
            urls[remote] = value.strip().strip('"')
    return urls.get("origin") or next(iter(urls.values()), "")


def find(folder: Path) -> Repository | None:
    """The repository that holds `folder`. One of dotfiles at the home folder does not claim all below it."""
    home = Path(os.path.realpath(Path.home()))
    for top in (folder, *folder.parents):
        if top == home != folder:
            break
        git = top / ".git"
        if not os.path.exists(git):
            continue
        if git.is_file():
            git = top / _read(git).removeprefix("gitdir:").strip()
        if head := _read(git / "HEAD"):
            shared = _read(git / "commondir")
            common = (git / shared).resolve()
            main = top if not shared else common.parent if common.name == ".git" else common
            branch = head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else None
            return Repository(top, main, _remote(_read(common / "config")), branch)
    return None


def _split(url: str) -> tuple[str, str]:
    """A remote's host and path, never with credentials. Both are empty for a local path."""
    if url.startswith("file://") or not re.match(r"[^/]+:", url):
        return "", ""
    scheme, _, rest = url.lower().rpartition("://")
    host, _, path = rest.rpartition("@")[2].partition("?")[0].partition("/" if scheme else ":")
    return host.partition(":")[0], path.strip("/~").removesuffix(".git")


def host(url: str) -> str:
    return _split(url)[0]


def remote_name(url: str) -> str:
    """`acme/bridge` for any spelling of that remote."""
    host, path = _split(url)
    return f"{host}/{path}" if path and "/" not in path else path


def first_commit(folder: Path) -> str:
    """What tells a renamed or moved repository from an unrelated one. Empty if it cannot be had quickly."""
    import subprocess

    command = ["git", "-C", str(folder), "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=2)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout[:12]
