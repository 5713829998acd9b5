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


def remote_name(url: str) -> str:
    """`acme/bridge` for any spelling of that remote, never with credentials. Empty for a local path."""
    if url.startswith("file://") or not re.match(r"[^/]+:", url):
        return ""
    scheme, _, rest = url.rpartition("://")
    rest = rest.rpartition("@")[2].partition("?")[0]
    host, _, path = rest.partition("/" if scheme else ":")
    path = path.strip("/~").removesuffix(".git")
    return (path if "/" in path else f"{host.partition(':')[0]}/{path}").lower()


def first_commit(folder: Path) -> str:
    """What tells a renamed or moved repository from an unrelated one. Empty if it cannot be had quickly."""
    import subprocess

    command = ["git", "-C", str(folder), "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=2)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout[:12]
